"""The preview's options and panel. Blender neither saves nor undoes what the window manager holds."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty
from bpy.types import Context, Panel, PropertyGroup, UILayout

from ..ui.layout import SidebarPanel, paragraph, properties
from . import live, wording

CLOSED: set[Any] = {"DEFAULT_CLOSED"}


def _is_on(_: PropertyGroup) -> bool:
    return live.rehearsal_in(bpy.context) is not None


def _switch(_: PropertyGroup, on: bool) -> None:
    if on:
        live.start(bpy.context)
    else:
        live.stop()


def _redraw(_: PropertyGroup, context: Context) -> None:
    live.redraw()


def _recount(options: PropertyGroup, _: Context) -> None:
    if live.current:
        live.current.rehearsal.most_boids = options.most_boids
        live.wake()


LOOK: dict[str, Any] = {"options": set(), "update": _redraw}


class FlockPreview(PropertyGroup):
    enabled: BoolProperty(
        name="Preview",
        description="Show the flight in the viewport without baking, and fly it again after each change",
        get=_is_on,
        set=_switch,
        options=set(),
    )
    most_boids: IntProperty(
        name="Most Boids",
        description="Up to this many, the preview is the take that Bake gives. Of more, it flies only a share",
        default=5000,
        min=100,
        max=50_000,
        options=set(),
        update=_recount,
    )
    trail: FloatProperty(
        name="Trails",
        description="How much of its flight trails behind each boid",
        default=0.5,
        min=0,
        max=5,
        subtype="TIME_ABSOLUTE",
        **LOOK,
    )
    show_paths: BoolProperty(
        name="Flight Lines", description="Draw where a few boids have been and will go", default=True, **LOOK
    )
    show_guides: BoolProperty(
        name="Guides", description="Draw goal radii, volumes and the widths of paths", default=True, **LOOK
    )
    show_view_cone: BoolProperty(name="View Cone", description="Draw how far and wide one boid sees", **LOOK)
    boid: IntProperty(
        name="Boid", description="Whose view is drawn; while it is unborn or gone, the next one's", min=0, **LOOK
    )


class FLOCK_PT_preview(SidebarPanel, Panel):
    bl_label, bl_order = "Preview", 4

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) or live.rehearsal_in(context) is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        rehearsal, row = live.rehearsal_in(context), layout.row()
        row.use_property_split, row.scale_y = False, 1.4
        row.prop(context.window_manager.flock_preview, "enabled", toggle=True, icon="HIDE_OFF")
        if not rehearsal:
            return
        if rehearsal.error:
            box = layout.box()
            box.alert = True
            paragraph(box, context, rehearsal.error, "ERROR")
            return
        layout.label(text=wording.state(rehearsal), translate=False)
        if share := wording.share(rehearsal):
            paragraph(layout, context, share, "INFO")
        for warning in wording.warnings(rehearsal):
            paragraph(layout.box(), context, warning, "ERROR")


class FLOCK_PT_preview_options(SidebarPanel, Panel):
    bl_label, bl_parent_id, bl_options = "Display", "FLOCK_PT_preview", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        options = context.window_manager.flock_preview
        boid = ["boid"] if options.show_view_cone else []
        properties(layout, options, "most_boids", "trail", "show_paths", "show_guides", "show_view_cone", *boid)
