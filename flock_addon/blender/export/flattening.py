"""World transforms as plain keys, whatever made them: parents, constraints, drivers or retiming."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

from .. import versions
from ..as_rendered import temporarily
from ..bake.keyframes import EARLY_BIRTH
from ..keys import CONSTANT, add_keys
from ..pending import PendingData
from ..scratch_scene import new_scratch_scene
from .placing import Holders, placement

LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)


def world_transforms(context: Context, holders: dict[Object, Holders], frames: np.ndarray) -> np.ndarray:
    """Objects × frames × location, rotation and scale. The objects, each with what instances it, are in no scene."""
    objects = list(holders)
    transforms = np.empty((len(objects), len(frames), 10), np.float32)
    with PendingData() as pending, ExitStack() as stack:
        for modifier in [modifier for obj in objects for modifier in obj.modifiers if modifier.show_viewport]:
            stack.enter_context(temporarily(modifier, "show_viewport", False))
        # What they follow may be simulated, which only the real scene does.
        if any(map(_follows, objects)) or any(holders.values()):
            scene, layer = context.scene, context.view_layer
            stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        else:
            scene = _stretched_like(context.scene, pending)
            layer = scene.view_layers[0]
        collection = bpy.data.collections.new("Flock export")
        stack.callback(bpy.data.collections.remove, collection)
        for obj in objects:
            obj.hide_viewport = False
            collection.objects.link(obj)
        scene.collection.children.link(collection)
        for at, frame in enumerate(frames.tolist()):
            scene.frame_set(frame)
            places = {chain: placement(chain, layer.depsgraph) for chain in set(holders.values())}
            matrices = (places[holders[obj]] @ obj.evaluated_get(layer.depsgraph).matrix_world for obj in objects)
            parts = (matrix.decompose() for matrix in matrices)
            transforms[:, at] = [(*location[:], *rotation[:], *scale[:]) for location, rotation, scale in parts]
    return transforms


def flatten(obj: Object, frames: np.ndarray, track: np.ndarray, present: np.ndarray, pending: PendingData) -> Any:
    """Gives it only those transforms, and returns its new curves.

    Exporters skip an object that is hidden when they look, so the absent are hidden by their scale alone.
    """
    obj.animation_data_clear()
    obj.constraints.clear()
    obj.parent, obj.rotation_mode, obj.hide_viewport, obj.hide_render = None, "QUATERNION", False, False
    obj.delta_location, obj.delta_rotation_quaternion, obj.delta_scale = (0, 0, 0), (1, 0, 0, 0), (1, 1, 1)
    curves, track = versions.animate(obj, pending.action(obj.name)), track[_rows_while_absent(present)]
    turns = track[:, ROTATION]
    turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    for path, values in (("location", track[:, LOCATION]), ("rotation_quaternion", turns)):
        for axis in range(values.shape[1]):
            add_keys(curves, path, axis, frames, values[:, axis])
    scales = track[:, SCALE] * present[:, None]
    rows = np.flatnonzero(np.r_[True, ~np.isclose(scales[1:], scales[:-1], rtol=1e-5, atol=0).all(axis=1)])
    # After an absence of one frame, it is still on its way to where it is born.
    early = present[rows] & (rows > 0) & ~(present[np.maximum(rows - 2, 0)] & ~present[rows - 1])
    for axis in range(3):
        add_keys(curves, "scale", axis, frames[rows] - EARLY_BIRTH * early, scales[rows, axis], CONSTANT)
    return curves


def _rows_while_absent(present: np.ndarray) -> np.ndarray:
    """An absent boid stays a frame where it was last seen, and then waits where it will next be."""
    rows, seen = np.arange(len(present)), np.flatnonzero(present)
    if not len(seen):
        return rows
    coming = seen[np.minimum(seen.searchsorted(rows), len(seen) - 1)]
    return np.where(~present & np.r_[False, present[:-1]], rows - 1, coming)


def _follows(obj: Object) -> bool:
    if obj.constraints or obj.rigid_body or obj.parent_type != "OBJECT":
        return True
    return obj.parent is not None and _follows(obj.parent)


def _stretched_like(scene: Scene, pending: PendingData) -> Scene:
    scratch_scene = new_scratch_scene(scene, [], pending)
    scratch_scene.render.frame_map_old = scene.render.frame_map_old
    scratch_scene.render.frame_map_new = scene.render.frame_map_new
    return scratch_scene
