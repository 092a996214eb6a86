"""Giving an object of an earlier bake the flight and creature of a drafted one, and changing nothing else on it."""

from typing import Any

import bpy
import numpy as np
from bpy.types import AnimData, FCurve, NodeTree, Object

from .. import versions
from ..keys import CONSTANT, changes_in, copy_curve, set_keys, values_on
from ..manifest import MEMBER
from . import as_baked, edited_keys, instances, keyframes, stand_ins, strips
from .info import INSTANCER
from .keyframes import HIDDEN, LIFE_PATHS, MADE_SIZE, VISIBILITY, has_life_keys

PROPERTIES = (MEMBER, HIDDEN, MADE_SIZE, "flock_id", "flock_random", "flock_speed", "flock_state")
FLIGHT_PATHS = ("location", "rotation_quaternion", keyframes.HOLD, '["flock_', f'modifiers["{keyframes.MODIFIER}"]')
PLACEMENT_PATHS = ("location", "rotation_", "scale", "delta_", "constraints")


def refill(obj: Object, drafted: Object, old_trees: set[NodeTree], is_new: bool, is_locked: bool) -> None:
    was_boid, is_boid = (boid.get(MEMBER) != INSTANCER for boid in (obj, drafted))
    is_same_boid = was_boid and is_boid and not is_new
    locked_edits = edited_keys.edited_frames(obj) if is_same_boid and is_locked else None
    if was_boid or is_boid:
        _exchange_flight(obj, drafted, keeps_scale=is_same_boid)
    if locked_edits:
        as_baked.note_edits(versions.action_of(obj), locked_edits)
    had_stand_in = stand_ins.has_one(obj)
    obj.data = drafted.data
    _exchange_modifier(obj, drafted, old_trees)
    if had_stand_in or stand_ins.has_one(drafted):
        obj.show_only_shape_key = False
        for made in drafted.modifiers:
            obj.modifiers[made.name].show_viewport = made.show_viewport
    obj.update_tag(refresh={"OBJECT", "DATA", "TIME"})


def artists_curves(obj: Object) -> list[FCurve]:
    """The curves that the bake did not write. Of an instancer, only those that would mean the same on a boid."""
    if obj.get(MEMBER) == INSTANCER:
        return [curve for curve in versions.curves_of(obj) if not curve.data_path.startswith(PLACEMENT_PATHS)]
    baked = FLIGHT_PATHS + LIFE_PATHS * has_life_keys(obj)
    return [curve for curve in versions.curves_of(obj) if not curve.data_path.startswith(baked)]


def switched_off(obj: Object) -> list[str]:
    """Which of its visibilities the artist has turned off, as against its keys or Hide Boid."""
    keyed = {curve.data_path for curve in versions.curves_of(obj) if not curve.mute}
    return [path for path in VISIBILITY if getattr(obj, path) and path not in keyed and not obj.get(HIDDEN)]


def hidden_by_keys(obj: Object) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each visibility that the artist has keyed, the frames from which it is on or off, whatever its life."""
    found = {}
    for curve in versions.curves_of(obj):
        if curve.data_path in VISIBILITY and not curve.is_empty:
            first, last = curve.range()[:]
            frames = np.arange(int(np.floor(first)), int(np.ceil(last)) + 1)
            frames = frames[keyframes.life(obj, frames)]
            if (is_hidden := values_on(curve, frames) > 0).any():
                found[curve.data_path] = frames[changes_in(is_hidden)], is_hidden[changes_in(is_hidden)]
    return found


def _hide_by_keys(boid: Object, curves: Any, path: str, since: np.ndarray, is_hidden: np.ndarray) -> None:
    """Adds the artist's visibility keys to those of the boid's birth and death."""
    curve = curves.find(path) or curves.new(path)
    frames = np.array([key.co.x for key in curve.keyframe_points])
    frames = np.union1d(frames, since.clip(frames[0], frames[-1]) if curve.modifiers else since)
    values = is_hidden[np.maximum(since.searchsorted(frames, side="right") - 1, 0)] | ~keyframes.life(boid, frames)
    curve.keyframe_points.clear()
    set_keys(curve, frames, values, CONSTANT)


def _exchange_flight(obj: Object, drafted: Object, keeps_scale: bool) -> None:
    curves, off, was_hidden = artists_curves(obj), switched_off(obj), obj.get(HIDDEN)
    hidden = hidden_by_keys(obj) if has_life_keys(obj) or has_life_keys(drafted) else {}
    scale, size = obj.scale[:], obj.get(MADE_SIZE, max(obj.scale[:]))
    keeps_scale = keeps_scale and size and not any(curve.data_path == "scale" for curve in versions.curves_of(obj))
    if obj.animation_data:
        strips.remove(obj)
        obj.animation_data.action = None
        if obj.get(MEMBER) == INSTANCER:
            _drop_placement_animation(obj.animation_data)
    for name in PROPERTIES:
        obj.pop(name, None)
        if drafted.get(name) is not None:
            obj[name] = drafted[name]
    obj.rotation_mode = drafted.rotation_mode
    obj.location, obj.rotation_quaternion, obj.rotation_euler = (0, 0, 0), (1, 0, 0, 0), (0, 0, 0)
    obj.scale = drafted.scale
    if keeps_scale:
        _keep_scale(obj, drafted, scale, size)
    if drafted.animation_data:
        versions.play(obj, versions.action_of(drafted), versions.slot_of(drafted.animation_data))
        ((_, new_curves),) = versions.curves_by_slot(versions.action_of(drafted))
    elif curves or hidden:
        new_curves = versions.animate(obj, bpy.data.actions.new(obj.name))
    for path in VISIBILITY:
        setattr(obj, path, path in off)
    for curve in versions.curves_of(obj) if off else ():
        curve.mute = curve.data_path in off
    for path, keys in hidden.items():
        _hide_by_keys(obj, new_curves, path, *keys)
    for curve in curves:
        if not new_curves.find(curve.data_path, index=curve.array_index):
            copy_curve(curve, new_curves).mute &= not (was_hidden and curve.data_path in VISIBILITY)
        elif curve.data_path == "scale" and not any(other.data_path == "delta_scale" for other in curves):
            _key_delta_scale(curve, new_curves, drafted.scale.x)


def _key_delta_scale(scale: FCurve, curves: Any, size: float) -> None:
    """Moves the artist's scale keys to Delta Scale, when the boid's birth or death needs the scale curve."""
    for key in copy_curve(scale, curves, "delta_scale").keyframe_points:
        for point in (key.co, key.handle_left, key.handle_right):
            point.y /= size


def _keep_scale(boid: Object, drafted: Object, scale: tuple[float, ...], size: float) -> None:
    """Keeps the factor by which the artist scaled the boid. Under a lock, the drafted size includes it."""
    is_locked = max(scale) == drafted.scale.x
    factors = [part / (max(scale) if is_locked else size) for part in scale]
    if has_life_keys(drafted):
        boid.delta_scale = [delta * factor for delta, factor in zip(boid.delta_scale[:], factors, strict=True)]
    elif is_locked:
        boid.scale, boid[MADE_SIZE] = scale, size
    else:
        boid.scale = [drafted.scale.x * factor for factor in factors]


def _drop_placement_animation(animation: AnimData) -> None:
    for track in list(animation.nla_tracks):
        animation.nla_tracks.remove(track)
    for driver in [driver for driver in animation.drivers if driver.data_path.startswith(PLACEMENT_PATHS)]:
        animation.drivers.remove(driver)


def _exchange_modifier(obj: Object, drafted: Object, old_trees: set[NodeTree]) -> None:
    names = (keyframes.MODIFIER, instances.MODIFIER)
    old = [
        modifier
        for modifier in obj.modifiers
        if modifier.name in names or getattr(modifier, "node_group", None) in old_trees
    ]
    place = obj.modifiers.find(old[0].name) if old else 0
    shown = (old[0].show_viewport, old[0].show_render) if old else (True, True)
    for modifier in old:
        obj.modifiers.remove(modifier)
    if not drafted.modifiers:  # it shares its wings
        return
    (made,) = drafted.modifiers
    modifier = obj.modifiers.new(made.name, "NODES")
    modifier.node_group, (modifier.show_viewport, modifier.show_render) = made.node_group, shown
    if made.name == keyframes.MODIFIER:
        keyframes.set_constants(obj)
    if len(obj.modifiers) > 1:
        obj.modifiers.move(obj.modifiers.find(modifier.name), place)
