"""A ring and a name on the boids of a very small flock, such as a falcon, which would be a speck beside its prey."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...errors import FlockError
from .. import manifest
from ..takes.heroes import visible_boids
from . import drawing
from .figures import FEW, FEW_PIXELS

_drawers: list[Any] = []


def marked(context: Context) -> Iterator[tuple[Object, np.ndarray]]:
    """Each such baked flock, with where its boids are."""
    for flock in filter(None, map(manifest.owner_of, manifest.all_bakes())):
        if 0 < manifest.stored(flock).count <= FEW and context.scene.objects.get(flock.name) == flock:
            with suppress(FlockError):  # part of its bake is deleted
                yield flock, visible_boids(context.scene, flock)[1]


def _draw() -> None:
    context = bpy.context
    if not (context.space_data.overlay.show_overlays and context.window_manager.flock_preview.show_markers):
        return
    region, view = context.region, context.region_data
    assert view
    for flock, places in marked(context):
        wing = view.view_rotation @ Vector((flock.flock.settings.radius, 0, 0))
        for place in map(Vector, places):
            middle, tip = (location_3d_to_region_2d(region, view, point) for point in (place, place + wing))
            if middle and tip and (tip - middle).length < FEW_PIXELS / 2 * context.preferences.system.ui_scale:
                drawing.draw_marker(context, middle, flock.name)


def register() -> None:
    _drawers.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_drawers.pop(), "WINDOW")
