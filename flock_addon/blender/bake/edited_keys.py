"""Finding the keyed boids whose flight the artist has edited."""

import numpy as np
from bpy.types import Object

from .. import versions
from ..keys import changes_in, keys_of
from . import as_baked, keyframes, strips
from .as_baked import Channels

TRANSFORM = ("location", "rotation_quaternion")


def edited_frames(boid: Object) -> list[int] | None:
    """The frames of its edited keys. None if more than their values has changed, so that all of it is the artist's."""
    action, curves = boid.animation_data and boid.animation_data.action, versions.curves_of(boid)
    if strips.pushed_down(boid):  # a bake mutes the strip, and its action stays
        return []
    if not action or boid.rotation_mode != "QUATERNION":
        return None
    if not as_baked.has_note(action):
        return [] if any(curve.data_path == '["flock_speed"]' for curve in curves) else None
    for curve in (curve for curve in curves if curve.data_path in TRANSFORM):
        if curve.mute or any(modifier.type != "CYCLES" for modifier in curve.modifiers):
            return None
    return as_baked.edited_frames(action, *_channels(boid))


def note_as_baked(boid: Object, frames: np.ndarray) -> None:
    """For a boid that has no note: its keys, as they are now, count as the bake's."""
    if (action := boid.animation_data and boid.animation_data.action) and not action.library:
        if not action.get(as_baked.LIFE):
            rows = changes_in(alive := keyframes.life(boid, frames))
            as_baked.note_life(action, frames[rows], alive[rows])
        flight, scale = _channels(boid)
        as_baked.note_keys(action, flight, scale if keyframes.has_life_keys(boid) else {})


def _channels(boid: Object) -> tuple[Channels, Channels]:
    """The keys of the boid's flight and wings, and those of its scale."""
    flight, scale = {}, {}
    for curve in versions.curves_of(boid):
        path = curve.data_path
        if path in TRANSFORM or path in keyframes.WING_PATHS:
            flight[keyframes.WING_PATHS.get(path, path), curve.array_index] = keys_of(curve)
        elif path == "scale":
            scale[path, curve.array_index] = keys_of(curve)
    return flight, scale
