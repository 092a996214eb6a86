"""The preview's options. Blender neither saves nor undoes what the window manager holds."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty
from bpy.types import Context, PropertyGroup

from ..preview import live, markers


def _is_on(_: PropertyGroup) -> bool:
    return live.scheduler_in(bpy.context) is not None


def _switch(_: PropertyGroup, on: bool) -> None:
    if on:
        live.start(bpy.context)
    else:
        live.stop()


def _redraw(_: PropertyGroup, context: Context) -> None:
    live.redraw()


def _recount(options: "bpy.types.FlockPreview", _: Context) -> None:
    if live.current:
        live.current.scheduler.most_boids = options.most_boids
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
        description="The preview flies at most this many. Up to that, it matches the bake exactly",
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
    show_markers: BoolProperty(
        name="Mark Lone Boids",
        description="Draw a ring round each boid of a baked flock of three or fewer, while it is small in the viewport",
        default=True,
        **LOOK,
    )
    show_view_cone: BoolProperty(name="View Cone", description="Draw how far and wide one boid sees", **LOOK)
    boid: IntProperty(
        name="Boid",
        description="The number of the boid whose view is drawn. While that boid is absent, the next one is used",
        min=0,
        **LOOK,
    )


CLASSES = [FlockPreview]


def register() -> None:
    bpy.types.WindowManager.flock_preview = bpy.props.PointerProperty(type=FlockPreview)  # type: ignore[assignment]
    live.ON_LOAD.add()
    markers.register()


def unregister() -> None:
    live.stop()
    live.ON_LOAD.remove()
    markers.unregister()
    del bpy.types.WindowManager.flock_preview
