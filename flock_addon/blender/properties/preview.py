"""The preview's options. Blender neither saves nor undoes what the window manager holds."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.types import Context, PropertyGroup

from .. import props
from ..handlers import redraw_views
from ..preview import live


def _is_on(_: PropertyGroup) -> bool:
    return live.scheduler_in(bpy.context) is not None


def _switch(_: PropertyGroup, on: bool) -> None:
    if on:
        live.start(bpy.context)
    else:
        live.stop()


def _redraw(_: PropertyGroup, context: Context) -> None:
    redraw_views()


def _recount(options: "bpy.types.FlockPreview", _: Context) -> None:
    if live.current:
        live.current.scheduler.most_boids = options.most_boids
        live.wake()


class FlockPreview(PropertyGroup):
    enabled: props.switch(
        "Preview",
        "Show the flight in the viewport without baking, and fly it again after each change",
        get=_is_on,
        set=_switch,
    )
    most_boids: props.integer(
        "Most Boids",
        "The preview flies at most this many. Up to that, it matches the bake exactly",
        default=5000,
        min=100,
        max=50_000,
        update=_recount,
    )
    trail: props.number(
        "Trails",
        "How much of its flight trails behind each boid",
        default=0.5,
        min=0,
        max=5,
        subtype="TIME_ABSOLUTE",
        update=_redraw,
    )
    show_paths: props.switch(
        "Flight Lines", "Draw where a few boids have been and will go", default=True, update=_redraw
    )
    show_guides: props.switch(
        "Guides", "Draw goal radii, volumes and the widths of paths", default=True, update=_redraw
    )
    show_markers: props.switch(
        "Mark Lone Boids",
        "Draw a ring round each boid of a baked flock of three or fewer, while it is small in the viewport",
        default=True,
        update=_redraw,
    )
    show_cues: props.switch(
        "Cues", "Show the active flock's frames as markers on the timeline, where you can drag them", default=True
    )
    show_view_cone: props.switch("View Cone", "Draw how far and wide one boid sees", update=_redraw)
    boid: props.integer(
        "Boid",
        "The number of the boid whose view is drawn. While that boid is absent, the next one is used",
        min=0,
        update=_redraw,
    )
