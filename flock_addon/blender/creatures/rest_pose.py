"""The pose that every clip starts from. Blender leaves a channel as the last action to key it left it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import bpy
from bpy.types import ID, ShapeKey

from .. import versions
from . import clips


def rest_pose(player: ID, copy: ID) -> list[Callable[[], None]]:
    """Calls that put back, on the copy, each bone channel, shape key and custom property that some clip keys."""
    calls = []
    for path in _keyed_paths(player):
        with suppress(ValueError):  # a channel for something that was deleted
            copy.path_resolve(path)
            calls += _resets(copy, path)
    return calls


def _keyed_paths(player: ID) -> set[str]:
    own = {curve.data_path for clip in clips.owned(player) for curve in clips.curves_for(player, clip)}
    if not (getattr(player, "pose", None) or isinstance(player, bpy.types.Key)):
        return own
    # An action that was taken off the rig has left its pose all the same.
    paths = {c.data_path for clip in bpy.data.actions for _, curves in versions.curves_by_slot(clip) for c in curves}
    return own | {path for path in paths if path.startswith(clips.DEFORMING)}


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
