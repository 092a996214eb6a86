"""Drawing panels and menus without a window, into the real layout of a popover that is never shown."""

from contextlib import contextmanager
from types import FunctionType, MethodType

import bpy

from scripts.clean_profile import MODULE

CONTAINERS = ("row", "column", "box", "split", "grid_flow")


class Overlay:
    """An object with a few of its attributes replaced."""

    def __init__(self, real, **replaced):
        vars(self).update(replaced, _real=real)

    def __getattr__(self, name):
        return getattr(self._real, name)


class Instance(Overlay):
    """Of a panel, menu or list class, which only Blender's own drawing can instantiate."""

    def __getattr__(self, name):
        found = super().__getattr__(name)
        return MethodType(found, self) if isinstance(found, FunctionType) else found


class Widget(str):
    """The text that the artist reads, with the layout call's options as attributes."""

    def __new__(cls, text, layout, **options):
        widget = super().__new__(cls, text)
        vars(widget).update(options, layout=layout)
        return widget

    @property
    def is_usable(self):
        return all(layout.enabled and layout.active for layout in self.layout.with_parents())

    def press(self):
        names = set(self.arguments.bl_rna.properties.keys()) - {"rna_type"}
        arguments = {name: getattr(self.arguments, name) for name in names if self.arguments.is_property_set(name)}
        return operator_named(self.operator)(**arguments)


def operator_named(name):
    group, member = name.split(".")
    return getattr(getattr(bpy.ops, group), member)


class Layout:
    """Passes calls on to a real layout, which refuses bad icons and arguments, and lists the widgets.

    Blender only prints a warning for an unknown property, operator or menu, so those are looked up here.
    """

    def __init__(self, real, context, widgets, parent=None):
        vars(self).update(real=real, context=context, widgets=widgets, parent=parent)

    def __setattr__(self, name, value):
        setattr(self.real, name, value)

    def __getattr__(self, name):
        if name not in CONTAINERS:
            found = getattr(self.real, name)
            assert name == "separator" or not callable(found), f"teach Layout to list what {name} draws"
            return found

        def container(**options):
            if "heading" in options:
                self._add(options["heading"])
            return Layout(getattr(self.real, name)(**options), self.context, self.widgets, self)

        return container

    def with_parents(self):
        return [self, *(self.parent.with_parents() if self.parent else ())]

    def _add(self, default, **options):
        """A widget with no text is listed by its name in brackets."""
        text = options.pop("text", default)
        self.widgets.append(Widget(text or f"[{default}]", self, **options))

    def label(self, **options):
        self.real.label(**options)
        self._add("", **options)

    def progress(self, **options):
        self.real.progress(**options)
        self._add("", **options)

    def prop(self, owner, name, **options):
        label = owner.bl_rna.properties[name].name
        self.real.prop(getattr(owner, "_real", owner), name, **options)
        self._add(label, **options, owner=owner, name=name)

    def prop_search(self, owner, name, data, items, **options):
        assert data.bl_rna.properties[items].type == "COLLECTION"
        self.real.prop_search(owner, name, data, items, **options)
        self._add(owner.bl_rna.properties[name].name, **options, owner=owner, name=name)

    def operator(self, name, **options):
        label = operator_named(name).get_rna_type().name
        arguments = self.real.operator(name, **options)
        self._add(label, **options, operator=name, arguments=arguments)
        return arguments

    def operator_menu_enum(self, name, argument, **options):
        about = operator_named(name).get_rna_type()
        self.real.operator(name, **options)  # Blender 4 crashes on the real menu button when it has no window
        self._add(about.name, **options, choices=[item.name for item in about.properties[argument].enum_items])

    def menu(self, name, **options):
        self.real.label(**options)  # as in operator_menu_enum
        self._add(getattr(bpy.types, name).bl_label, **options, menu=name)

    def popover(self, panel, **options):
        self.real.label(**options)  # as in operator_menu_enum
        self._add(getattr(bpy.types, panel).bl_label, **options)

    def panel(self, name, default_closed):
        """Always open. A popover cannot hold a real one."""
        return self.row(), self.column()

    def template_list(self, kind, list_id, data, items, owner, index, **options):
        assert owner.bl_rna.properties[index].type == "INT"
        self.real.template_list(kind, list_id, data, items, owner, index, **options)
        listing = Instance(getattr(bpy.types, kind), list_id=list_id, bitflag_filter_item=1)
        flags, order = listing.filter_items(self.context, data, items)
        assert sorted(order) == list(range(len(flags)))
        for _, flag, item in sorted(zip(order, flags, getattr(data, items), strict=True)):
            if flag:
                row = Layout(self.real.row(), self.context, [])
                listing.draw_item(self.context, row, data, item, 0, owner, index)
                name, *beside = row.widgets
                self._add(f"• {getattr(name.owner, name.name)}", icon=name.icon, beside=beside)


@contextmanager
def in_the_sidebar(width=3000):
    """The context that a sidebar has. At this width no message wraps."""
    (window,) = bpy.context.window_manager.windows
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "UI")
    with bpy.context.temp_override(window=window, area=area, region=region):
        preferences = bpy.context.preferences
        scaled = Overlay(preferences, system=Overlay(preferences.system, ui_scale=1))  # it is 0 without a window
        yield Overlay(bpy.context, region=Overlay(region, width=width), preferences=scaled)


def drawn(draw, context):
    """The widgets from `draw(layout)`."""
    layout = Layout(bpy.context.window_manager.popover_begin__internal().layout, context, [])
    draw(layout)
    return layout.widgets


def widgets_of(cls, context):
    """Header first."""

    def draw(layout):
        for name in ("draw_header", "draw_header_preset", "draw"):
            if hasattr(cls, name):
                getattr(cls, name)(Instance(cls, layout=layout), context)

    return drawn(draw, context)


def classes_of(base):
    ours = [cls for cls in base.__subclasses__() if cls.__module__.startswith(MODULE)]
    return [found for cls in ours for found in ([cls] if cls.is_registered else classes_of(cls))]


def sidebar(width=3000):
    """The widgets of each panel that shows, by its title."""

    def shows(panel):
        parent = getattr(panel, "bl_parent_id", "")
        return panel.poll(context) and (not parent or shows(getattr(bpy.types, parent)))

    with in_the_sidebar(width) as context:
        panels = [panel for panel in classes_of(bpy.types.Panel) if panel.bl_region_type == "UI" and shows(panel)]
        return {panel.bl_label: widgets_of(panel, context) for panel in panels}


def widget(panel, text):
    (found,) = (each for each in sidebar()[panel] if each == text)
    return found


def menu_entry(panel, menu, text):
    with in_the_sidebar() as context:
        (found,) = (each for each in widgets_of(getattr(bpy.types, widget(panel, menu).menu), context) if each == text)
    return found
