"""Boids as keyed objects, for Blender's exporter to step through. It is slow, but it runs the artist's modifiers."""

from typing import Any

import numpy as np
from bpy.types import Mesh, NodeTree, Object

from ...take import Job, finish
from .. import versions
from ..bake import clock, keyframes
from ..bake.info import INSTANCER
from ..creatures.poses import Variant
from ..creatures.shape_keys import mesh_with_shape_keys
from ..keys import CONSTANT, add_keys
from ..pending import PendingData
from ..units import metres_per_unit
from .cast import Cast
from .morphs import morphs_of
from .source import Source
from .tracks import LOCATION, ROTATION, prepare, scale_steps


def keying(source: Source) -> Job[list[Object]]:
    objects: list[Object] = []
    for cast in source.casts:
        if INSTANCER not in cast.objects:
            levels = np.zeros(len(cast.objects), np.int32)
            set_clock(keyframes.attach_creature(cast.info, cast.objects, cast.asset, levels, source.pending), cast)
        for key, obj in cast.objects.items():
            if key == INSTANCER:
                _flatten(source, obj, cast.frames, np.ones(len(cast.frames), bool))
            else:
                _key_boid(source, cast, int(key), obj)
            objects.append(obj)
            yield len(objects) / len(source.tracks)
    return objects


def looping_mesh(body: Variant, number: int, cast: Cast, pending: PendingData) -> Mesh:
    shapes, (weights,) = finish(morphs_of(body, [cast.looping_drive(number, cast.subframes)], cast.asset.radius, False))
    keys = ((*shape, cast.subframes, column) for shape, column in zip(shapes.items(), weights.T, strict=True))
    return mesh_with_shape_keys(body, keys, pending)


def set_clock(tree: NodeTree, cast: Cast) -> None:
    clock.set_wing_speed(tree, cast.flock.flock.look.wing_speed)
    clock.set_timing(tree, cast.timing)


def _key_boid(source: Source, cast: Cast, column: int, boid: Object) -> None:
    boid.name, takes = cast.name_of(column), cast.timing.take_at(cast.frames)
    wings = keyframes.read_wings(boid, takes)
    curves = _flatten(source, boid, cast.frames, keyframes.presence(boid, takes))
    if not source.plan.wings:
        boid.modifiers.remove(boid.modifiers[keyframes.MODIFIER])
        return
    for identifier, values in zip(keyframes.WING_INPUTS.values(), wings, strict=True):
        versions.set_input(boid.modifiers[keyframes.MODIFIER], identifier, 0.0)
        if values.any():
            add_keys(curves, versions.input_path(keyframes.MODIFIER, identifier), 0, cast.frames, values)


def _flatten(source: Source, obj: Object, frames: np.ndarray, present: np.ndarray) -> Any:
    """Gives it only the keys of its track, and returns its new curves.

    Exporters skip an object that is hidden when they look, so the absent are hidden by their scale alone.
    """
    obj.animation_data_clear()
    obj.constraints.clear()
    obj.parent, obj.rotation_mode, obj.hide_viewport, obj.hide_render = None, "QUATERNION", False, False
    obj.delta_location, obj.delta_rotation_quaternion, obj.delta_scale = (0, 0, 0), (1, 0, 0, 0), (1, 1, 1)
    curves, track = versions.animate(obj, source.pending.action(obj.name)), source.tracks[obj]
    prepare(track[None], present[None], metres_per_unit(source.scene))
    for path, values in (("location", track[:, LOCATION]), ("rotation_quaternion", track[:, ROTATION])):
        for axis in range(values.shape[1]):
            add_keys(curves, path, axis, frames, values[:, axis])
    times, scales = scale_steps(frames, track)
    for axis in range(3):
        add_keys(curves, "scale", axis, times, scales[:, axis], CONSTANT)
    return curves
