"""What the panels have in common."""

import textwrap
from collections.abc import Iterable
from typing import Any

from bpy.types import Context, Object, Panel, UILayout, UIList

from .. import roles
from ..scene.directors import directors_of, directs
from ..scene.role_table import ROLES
from ..takes import winners

ICONS: dict[str, Any] = {role.key: role.icon for role in ROLES if role.key != "NONE"} | {"OBSTACLE": "MOD_PHYSICS"}
PIXELS_PER_LETTER = 6.6
CLOSED: set[Any] = {"DEFAULT_CLOSED"}


class SidebarPanel(Panel):
    """Write `fill`. Shown once the scene has a flock."""

    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Flock"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return roles.active_flock(context) is not None

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.fill(self.layout, context)

    def fill(self, layout: UILayout, context: Context) -> None:
        raise NotImplementedError


def members(context: Context, kind: str) -> list[Object]:
    if kind == "OBSTACLE":
        return roles.in_order([obj for obj in context.scene.objects if obj.flock.is_obstacle])
    if kind == "DIRECTION":
        flock = roles.active_flock(context)
        return directors_of(context.scene, flock, besides=context.active_object) if flock else []
    if kind == "EMITTER":
        flock, flocks = roles.active_flock(context), roles.with_role(context.scene, "FLOCK")
        emitters = roles.with_role(context.scene, kind)
        return [obj for obj in emitters if obj.flock.emitter.flock == flock or obj.flock.emitter.flock not in flocks]
    return roles.with_role(context.scene, kind)


class FLOCK_UL_objects(UIList):
    """The scene's objects of the kind that the list's id names."""

    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Object, icon: int, owner: Any, name: str
    ) -> None:
        if self.list_id == "DIRECTION":
            _direction_row(layout, context, item)
        else:
            layout.prop(item, "name", text="", emboss=False, icon=ICONS[self.list_id])

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        pass

    def filter_items(self, context: Context, data: Any, name: str) -> tuple[list[int], list[int]]:  # type: ignore[override]
        rank = {obj: at for at, obj in enumerate(members(context, self.list_id))}
        objects, rest = list(getattr(data, name)), iter(range(len(rank), len(getattr(data, name))))
        order = [rank[obj] if obj in rank else next(rest) for obj in objects]
        return [self.bitflag_filter_item * (obj in rank) for obj in objects], order


def is_idle(obj: Object, flock: Object | None) -> bool:
    """Whether it was in the flock's bake, and never won a boid."""
    return flock is not None and not roles.is_muted(obj) and winners.has_won(obj, winners.read(flock)) is False


def _direction_row(layout: UILayout, context: Context, obj: Object) -> None:
    flock, row = roles.active_flock(context), layout.row(align=True)
    is_for_others = flock is not None and not directs(obj, flock)
    name = row.row()
    name.active = not (is_for_others or obj.flock.is_muted)
    name.prop(obj, "name", text="", emboss=False, icon=ICONS.get(obj.flock.role, "FORCE_WIND"))
    if is_for_others or is_idle(obj, flock):
        note = row.row()
        note.alignment, note.active = "RIGHT", False
        note.label(text="Other flocks" if is_for_others else "Led no boid")
    row.prop(
        obj.flock, "is_muted", text="", emboss=False, icon="CHECKBOX_DEHLT" if obj.flock.is_muted else "CHECKBOX_HLT"
    )


def object_list(layout: UILayout, context: Context, kind: str, add: str, label: str, menu: str = "") -> Object | None:
    """A list with add and remove buttons, or one wide button while it is empty. Returns the one to show.

    `add` names an operator or a menu, and `menu` an argument of that operator to choose.
    """
    objects, scene = members(context, kind), context.scene
    row = layout.row()
    if objects:
        index = "flock_index" if kind == "FLOCK" else "active_index"
        most = 8 if kind == "DIRECTION" else 4
        row.template_list("FLOCK_UL_objects", kind, scene, "objects", scene.flock, index, rows=2, maxrows=most)
    buttons, text = row.column(align=True), "" if objects else label
    if menu:
        buttons.operator_menu_enum(add, menu, text=text, icon="ADD")
    elif "_MT_" in add:
        buttons.menu(add, text=text, icon="ADD")
    else:
        buttons.operator(add, text=text, icon="ADD")
    if not objects:
        return None
    shown = roles.active_flock(context) if kind == "FLOCK" else context.active_object
    shown = shown if shown in objects else objects[0] if len(objects) == 1 else None
    remove = buttons.row(align=True)
    remove.enabled = shown is not None and (kind == "OBSTACLE" or shown.flock.role != "NONE")
    button = remove.operator("flock.remove", text="", icon="REMOVE")
    button.name, button.as_obstacle = shown.name_full if shown else "", kind == "OBSTACLE"
    return shown


def properties(layout: UILayout, group: Any, *names: str) -> None:
    column = layout.column()
    for name in names:
        column.prop(group, name)


def optional_property(layout: UILayout, group: Any, name: str, label: str) -> None:
    """With the check box `use_<name>` beside it."""
    row = layout.row(heading=label)
    row.prop(group, f"use_{name}", text="")
    value = row.row()
    value.active = getattr(group, f"use_{name}")
    value.prop(group, name, text="")


def optional_frames(layout: UILayout, settings: Any) -> None:
    for name in settings.optional:
        optional_property(layout, settings, name, settings.declared[name].label)


def section(layout: UILayout, name: str, title: str) -> UILayout | None:
    """A part of a panel that is closed at first. None while it is closed."""
    header, body = layout.panel(f"flock_{name}", default_closed=True)
    header.label(text=title)
    return body


def flock_choice(layout: UILayout, context: Context, obj: Object) -> None:
    flocks, links = roles.with_role(context.scene, "FLOCK"), obj.flock.flocks
    if len(flocks) < 2 and not links:
        return
    split = layout.split(factor=0.4)
    split.alignment = "RIGHT"
    split.label(text="Acts On")
    column = split.column(align=True)
    for flock in flocks:
        chosen = not links or any(link.flock == flock for link in links)
        button = column.operator("flock.toggle_flock", text=flock.name, depress=chosen, translate=False)
        button.owner, button.flock = obj.name_full, flock.name_full


def paragraph(layout: UILayout, context: Context, text: str, icon: str) -> None:
    width = int((context.region.width / context.preferences.system.ui_scale - 85) / PIXELS_PER_LETTER)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for at, line in enumerate(textwrap.wrap(text, max(width, 10))):
        column.label(text=line, icon="BLANK1" if at else icon, translate=False)  # type: ignore[arg-type]


def info_lines(layout: UILayout, context: Context, lines: Iterable[str]) -> None:
    for at, line in enumerate(lines):
        paragraph(layout, context, line, "BLANK1" if at else "INFO")


def warning_boxes(layout: UILayout, context: Context, *warnings: str) -> None:
    for warning in warnings:
        paragraph(layout.box(), context, warning, "ERROR")
