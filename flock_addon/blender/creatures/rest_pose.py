"""The pose that every clip starts from. Blender leaves a channel as the last action to key it left it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Object, ShapeKey

from .. import versions
from . import clips

PLACEMENTS = ("location", "rotation_euler", "rotation_quaternion", "scale")


def rest_pose(player: ID, copy: ID, actions: dict[Action, Any], is_placed: bool) -> list[Callable[[], None]]:
    """Calls that put back, on the copy, each channel that some clip keys. The actions are the player's, with slots.

    An object that `is_placed` stays as it stands in the scene.
    """
    curves = [clips.curves_in(clip, slot) for clip, slot in actions.items()]
    calls = _placement_resets(copy, curves) if isinstance(copy, Object) and not is_placed else []
    for path in _keyed_paths(player, {curve.data_path for clip in curves for curve in clip}):
        with suppress(ValueError):  # a channel for something that was deleted
            copy.path_resolve(path)
            calls += _resets(copy, path)
    return calls


def _placement_resets(part: Object, keyed: list[list[FCurve]]) -> list[Callable[[], None]]:
    """An object has no rest pose, so each channel goes to where its clips start from or come back to."""
    calls: list[Callable[[], None]] = []
    for path in {curve.data_path for clip in keyed for curve in clip if curve.data_path.endswith(PLACEMENTS)}:
        if path not in part.bl_rna.properties:
            continue
        now, default = np.array(getattr(part, path)[:]), np.array(part.bl_rna.properties[path].default_array[:])
        plays = [_played(curves, now) for clip in keyed if (curves := [c for c in clip if c.data_path == path])]
        if path == "rotation_quaternion":
            rest = _rest_turn(plays, now)
        else:
            rest = [_rest_value([play[:, at] for play in plays], path, now[at], default[at]) for at in range(len(now))]
        calls.append(partial(setattr, part, path, rest))
    return calls


def _played(curves: list[FCurve], unkeyed: np.ndarray) -> np.ndarray:
    """Some frames of one property in a clip, with NaN for the channels of a vector that it leaves alone."""
    clip: Any = curves[0].id_data
    frames = np.linspace(clip.frame_range[0], clip.frame_range[1], 25)
    values = np.tile(unkeyed if len(unkeyed) == 4 else unkeyed * np.nan, (len(frames), 1))
    for curve in curves:
        values[:, curve.array_index] = [curve.evaluate(frame) for frame in frames]
    return values


def _rest_turn(plays: list[np.ndarray], now: np.ndarray) -> list[float]:
    is_left = any(((play.min(axis=0) - 1e-3 <= now) & (now <= play.max(axis=0) + 1e-3)).all() for play in plays)
    turns = [now, *(play[at] for play in plays for at in (0, -1) if is_left)]
    return list(max(turns, key=lambda turn: abs(turn[0])))


def _rest_value(plays: list[np.ndarray], path: str, now: float, default: float) -> float:
    keyed = [play for play in plays if np.isfinite(play[0])]
    if not any(play.min() - 1e-4 <= now <= play.max() + 1e-4 for play in keyed):
        return now  # no clip left it there
    if path.endswith("location"):
        return float(keyed[0][0])
    # A part that one clip turns about an axis which another leaves alone, as a wing is folded, was made unturned.
    if len(keyed) < len(plays) and all(np.ptp(play) < 0.2 * abs(play[0] - default) < 0.6 for play in keyed):
        return default
    values = [now, *(play[at] for play in keyed for at in (0, -1))]
    return float(min(values, key=lambda value: abs(value - default)))


def _keyed_paths(player: ID, keyed: set[str]) -> set[str]:
    if not (getattr(player, "pose", None) or isinstance(player, bpy.types.Key)):
        return keyed
    # An action that was taken off the rig has left its pose all the same.
    paths = {c.data_path for clip in bpy.data.actions for _, curves in versions.curves_by_slot(clip) for c in curves}
    return keyed | {path for path in paths if path.startswith(clips.DEFORMING)}


def _resets(copy: ID, path: str) -> list[Callable[[], None]]:
    if path.endswith('"]'):
        start, _, name = path[:-2].rpartition('["')
        owner: Any = copy.path_resolve(start) if start else copy
        if isinstance(owner, ID | bpy.types.PoseBone) and isinstance(owner.get(name), float):
            return [partial(owner.__setitem__, name, owner.id_properties_ui(name).as_dict()["default"])]
        return []
    start, _, name = path.rpartition(".")
    owner = copy.path_resolve(start) if start else copy
    if isinstance(owner, ShapeKey) and name == "value":
        return [partial(setattr, owner, name, 0)]
    if isinstance(owner, bpy.types.PoseBone) and clips.is_placement(name):
        return [partial(setattr, owner, name, owner.bl_rna.properties[name].default_array[:])]
    if isinstance(owner, bpy.types.LatticePoint) and name == "co_deform":
        return [partial(setattr, owner, name, owner.co[:])]
    return []
