"""Giving a keyed boid more frames at either end, and changing nothing between."""

from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...flight.wings import ABSENT, Moment
from .. import versions
from ..keys import CONSTANT, LINEAR, changes_in
from . import as_baked, keyframes
from .refilling import FLIGHT_PATHS


def add_rows(boid: Object, frames: np.ndarray, rows: Moment, had: tuple[int, int]) -> None:
    """Keys the rows that lie outside `had`, the first and last frame that the boid has already."""
    alive = rows.state != ABSENT
    curves = versions.collection_of_curves(boid)
    is_new = ((frames < had[0]) | (frames > had[1])) & alive
    tracks = {("location", axis): rows.positions[:, axis] for axis in range(3)}
    tracks |= {("rotation_quaternion", axis): rows.rotations[:, axis] for axis in range(4)}
    tracks |= {('["flock_speed"]', 0): rows.speed, ('["flock_state"]', 0): rows.state}
    for name, identifier in keyframes.WING_INPUTS.items():
        tracks[versions.input_path(keyframes.MODIFIER, identifier), 0] = getattr(rows, name)
    for (path, index), values in tracks.items():
        kind = CONSTANT if path == '["flock_state"]' else LINEAR
        if curve := curves.find(path, index=index):
            _add_keys(curve, frames[is_new], values[is_new], kind)
        elif values[is_new].any():
            _add_keys(curves.new(path, index=index), frames[alive], values[alive], kind)
    if len(gone := frames[(frames > had[1]) & ~alive]):
        _end_life(boid, curves, int(gone[0]))


def _end_life(boid: Object, curves: Any, frame: int) -> None:
    ends = {(path, 0): (0, 1) for path in keyframes.VISIBILITY}
    for (path, index), (before, after) in (
        ends | {("scale", axis): (boid.scale[axis], 0) for axis in range(3)}
    ).items():
        curve = curves.find(path, index=index) or curves.new(path, index=index)
        before = before if curve.is_empty else curve.evaluate(frame - 1)
        _add_keys(curve, np.array([frame - 1, frame]), np.array([before, after]), CONSTANT)
    frames = np.arange(versions.action_of(boid).frame_range[0] // 1 - 1, frame + 1).astype(int)
    alive = keyframes.life(boid, frames) & (frames < frame)
    as_baked.note_life(versions.action_of(boid), frames[changes_in(alive)], alive[changes_in(alive)])


def repeat(boid: Object, first: int, again: int) -> None:
    """Makes the boid's flight, wings and life cycle, so that frame `again` shows frame `first`."""
    for curve in versions.curves_of(boid):
        is_life = curve.data_path in keyframes.LIFE_PATHS and keyframes.has_life_keys(boid)
        if (is_life or curve.data_path.startswith(FLIGHT_PATHS)) and not (curve.modifiers or curve.is_empty):
            value, (start, end) = curve.evaluate(first), curve.range()[:]
            if end < again:
                curve.keyframe_points[-1].interpolation = "CONSTANT"
            missing = np.array([first] * (start > first) + [again] * (end < again))
            _add_keys(curve, missing, np.full(len(missing), value), CONSTANT)
            curve.modifiers.new("CYCLES")


def _add_keys(curve: FCurve, frames: np.ndarray, values: np.ndarray, kind: int) -> None:
    points, count = curve.keyframe_points, len(curve.keyframe_points)
    if not len(frames):
        return
    for key in (points[0], points[-1]) if count else ():
        if key.interpolation == "BEZIER":  # or a new neighbour would bend the curve that leads to it
            kinds = {key.handle_left_type, key.handle_right_type}
            # Retiming takes a free handle for one of its own.
            key.handle_left_type = key.handle_right_type = "FREE" if kinds & {"FREE", "VECTOR"} else "ALIGNED"
    points.add(len(frames))
    for key, frame, value in zip(points[count:], frames.tolist(), values.tolist(), strict=True):
        key.co, key.interpolation = (frame, value), "CONSTANT" if kind == CONSTANT else "LINEAR"
    curve.update()
