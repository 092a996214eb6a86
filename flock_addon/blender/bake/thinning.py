"""Replacing a stretch of some F-curves with as few keys as keep them close to given values."""

from enum import Enum, auto
from typing import Any

import numpy as np
from bpy.types import FCurve, Keyframe

from ..keys import BEZIER, CONSTANT, LINEAR, changes_in
from ..meshes import read_array

POINTS = ("co", "handle_left", "handle_right")
NUMBERS = ("back", "amplitude", "period")
CHOICES = ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")
FLAGS = ("select_control_point", "select_left_handle", "select_right_handle")
Keys = dict[str, np.ndarray]  # each of those, for every key


class Style(Enum):
    PATH = auto()  # automatic handles, so that the curve stays smooth when the artist moves a key
    CURVED = auto()  # set handles, so that the curve keeps its shape when a key is inserted on it
    STRAIGHT = auto()


def thin(
    curves: list[FCurve], frames: np.ndarray, values: np.ndarray, tolerance: np.ndarray, style: Style, rows: slice
) -> None:
    """Replaces the keys on these `rows` of the frames. `values` has a column for each curve.

    All curves get keys on the same frames. A frame whose tolerance is 0 gets a key, and so does each
    end of a hold or a jump.
    """
    old = [_read(curve) for curve in curves]
    jumps = np.isin(frames, old[0]["co"][old[0]["interpolation"] == CONSTANT, 0])
    slopes, is_corner = _slopes(values, jumps)
    frames, values, tolerance, slopes, is_set, jumps = (
        array[rows].copy() for array in (frames, values, tolerance, slopes, is_corner, jumps)
    )
    is_set[[0, -1]] = True
    is_key = is_set | (tolerance == 0)
    while True:
        at = np.flatnonzero(is_key)
        for column, curve in enumerate(curves):
            new = _keys(frames[at], values[at, column], is_set[at] | (style != Style.PATH), jumps[at], style)
            _write(curve, _spliced(old[column], new, slopes[at, column]))
        shown = np.array([[curve.evaluate(frame) for curve in curves] for frame in frames.tolist()])
        excess = np.linalg.norm(shown - values, axis=1) / np.maximum(tolerance, 1e-9) * ~is_key
        if excess.max() <= 1:
            return
        for first, last in zip(at, at[1:], strict=False):
            if excess[first:last].max() > 1:
                # Near the middle, since keys that crowd together make a curve swing.
                margin = max((last - first) // 3, 1)
                is_key[np.clip(first + excess[first:last].argmax(), first + margin, last - margin)] = True


def _slopes(values: np.ndarray, jumps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On each frame; and whether a hold or a jump begins or ends there."""
    rises = np.where(jumps[:-1, None], np.nan, np.diff(values.astype(float), axis=0))
    unknown = np.full((1, values.shape[1]), np.nan)
    into, out = np.concatenate([unknown, rises]), np.concatenate([rises, unknown])
    into, out = np.where(np.isnan(into), out, into), np.where(np.isnan(out), into, out)
    was_still, is_still = (np.abs(rises).max(axis=1) == 0 for rises in (into, out))
    is_corner = changes_in(is_still) | jumps | np.roll(jumps, 1)
    return np.nan_to_num(into + out) / 2 * ~(was_still | is_still)[:, None], is_corner


def _number(name: str, item: str) -> int:
    choice: Any = Keyframe.bl_rna.properties[name]
    return choice.enum_items[item].value


def _keys(frames: np.ndarray, values: np.ndarray, is_set: np.ndarray, jumps: np.ndarray, style: Style) -> Keys:
    handles = np.where(is_set, _number("handle_left_type", "ALIGNED"), _number("handle_left_type", "AUTO"))
    keys = {name: np.zeros(len(frames)) for name in (*NUMBERS, *CHOICES, *FLAGS)}
    keys |= dict.fromkeys(POINTS, np.stack([frames, values], axis=1))
    keys["handle_left_type"] = keys["handle_right_type"] = handles
    keys["interpolation"] = np.where(jumps, CONSTANT, LINEAR if style == Style.STRAIGHT else BEZIER)
    keys["type"] += _number("type", "KEYFRAME" if style == Style.PATH else "GENERATED")
    return keys


def _spliced(old: Keys, new: Keys, slopes: np.ndarray) -> Keys:
    frames, (first, last) = old["co"][:, 0], new["co"][[0, -1], 0]
    keys = {name: np.concatenate([old[name][frames < first], new[name], old[name][frames > last]]) for name in old}
    rows = (frames < first).sum() + np.arange(len(slopes))
    if (frames > last).any() and (frames <= last).any():
        keys["interpolation"][rows[-1]] = old["interpolation"][frames <= last][-1]
    gaps = np.diff(keys["co"][:, 0]) / 3 if len(keys["co"]) > 1 else np.ones(1)
    tangents = np.stack([np.ones(len(slopes)), slopes], axis=1)
    keys["handle_left"][rows] -= np.append(gaps[0], gaps)[rows, None] * tangents
    keys["handle_right"][rows] += np.append(gaps, gaps[-1])[rows, None] * tangents
    return keys


def _kind(name: str) -> type:
    return np.int32 if name in CHOICES else bool if name in FLAGS else np.float32


def _read(curve: FCurve) -> Keys:
    names = (*POINTS, *NUMBERS, *CHOICES, *FLAGS)
    return {name: read_array(curve.keyframe_points, name, _kind(name), *[2] * (name in POINTS)) for name in names}


def _write(curve: FCurve, keys: Keys) -> None:
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(keys["co"]))
    for name, values in keys.items():
        curve.keyframe_points.foreach_set(name, values.astype(_kind(name)).ravel())
    curve.update()
