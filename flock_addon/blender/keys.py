"""F-curves as arrays."""

from typing import Any

import numpy as np
from bpy.types import FCurve

from .meshes import read_array

CONSTANT, LINEAR, BEZIER = 0, 1, 2
KEY_FIELDS = ("co", "interpolation", "easing", "handle_left_type", "handle_right_type", "handle_left", "handle_right")


def add_keys(
    curves: Any, path: str, index: int, frames: np.ndarray, values: np.ndarray, kind: Any = LINEAR
) -> np.ndarray:
    return set_keys(curves.new(path, index=index), frames, values, kind)


def set_keys(curve: FCurve, frames: np.ndarray, values: np.ndarray, kind: Any = LINEAR) -> np.ndarray:
    """On an empty curve. The kind of interpolation is one for all keys, or one for each. Returns the keys."""
    keys = np.empty((len(frames), 2), np.float32)
    keys[:, 0], keys[:, 1] = frames, values
    curve.keyframe_points.add(len(keys))
    curve.keyframe_points.foreach_set("co", keys.ravel())
    curve.keyframe_points.foreach_set("interpolation", np.full(len(keys), kind, np.int32))
    # No update(): the keys are in order, and working out handles that straight lines never use takes as long again.
    return keys


def copy_curve(curve: FCurve, curves: Any, path: str = "") -> FCurve:
    copy = curves.new(path or curve.data_path, index=curve.array_index)
    copy.extrapolation, copy.mute = curve.extrapolation, curve.mute
    copy.keyframe_points.add(len(curve.keyframe_points))
    for key, new in zip(curve.keyframe_points, copy.keyframe_points, strict=True):
        for name in KEY_FIELDS:
            setattr(new, name, getattr(key, name))
    for modifier in curve.modifiers:
        new = copy.modifiers.new(modifier.type)
        for name, field in modifier.bl_rna.properties.items():
            if not field.is_readonly:
                setattr(new, name, getattr(modifier, name))
    return copy


def read_keys(curve: FCurve) -> tuple[np.ndarray, np.ndarray]:
    """Each key's frame and value, and its kind of interpolation."""
    return keys_of(curve), read_array(curve.keyframe_points, "interpolation", np.int32)


def keys_of(curve: FCurve) -> np.ndarray:
    return read_array(curve.keyframe_points, "co", np.float32, 2)


def changes_in(values: np.ndarray) -> np.ndarray:
    """Flags the first value, and each that differs from the one before."""
    return np.concatenate([[True], values[1:] != values[:-1]])


def values_on(curve: FCurve, frames: np.ndarray) -> np.ndarray:
    keys, kinds = read_keys(curve)
    if len(keys) and not curve.modifiers and curve.extrapolation == "CONSTANT":
        if (kinds == LINEAR).all():
            return np.interp(frames, *keys.T).astype(np.float32)
        if (kinds == CONSTANT).all():
            return keys[np.maximum(keys[:, 0].searchsorted(frames, side="right") - 1, 0), 1]
    return np.array([curve.evaluate(frame) for frame in frames.tolist()], np.float32)
