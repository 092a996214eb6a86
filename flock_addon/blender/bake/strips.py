"""Retiming a keyed boid: an NLA strip plays its action at the take's time. The keys stay on the take's frames."""

import numpy as np
from bpy.types import ID, FCurve, Keyframe, NlaStrip, NlaTrack, Object

from ...flight.timing import LINGER, Timing
from .. import versions
from ..keys import BEZIER, CONSTANT, LINEAR, read_keys, set_keys

TRACK = "Flock Time"
LAST_FRAME = 1_048_574  # of Blender's timeline
FAR = 1024  # frames to the outermost keys, whose slope single precision would spoil if they were near
SHUT = 0.75  # of a frame after each, when no centred shutter is open
FREE = 0  # a handle type


def time_keys(timing: Timing) -> tuple[np.ndarray, np.ndarray] | None:
    """The keys of a strip's time; None if the flock is not retimed."""
    return bends(timing) if timing.is_retimed else None


def bends(timing: Timing) -> tuple[np.ndarray, np.ndarray]:
    """The frames where the pace changes, and the take's frame on each."""
    inner = timing.frames[1:-1][np.abs(np.diff(timing.take, 2)) > 1e-9]
    frames = np.unique([timing.frames[0] - FAR, timing.frames[1], *inner, timing.frames[-1] + FAR])
    return frames, timing.take_at(frames)


def play_at(owner: ID, frames: np.ndarray, times: np.ndarray) -> None:
    """Plays its action by a strip, at those times on those frames."""
    owner.animation_data_create().action_influence = 0
    _key_strip(_strip_of(owner), "strip_time", frames, times).extrapolation = "LINEAR"
    owner.update_tag()


def fade(owner: ID, frames: np.ndarray, shares: np.ndarray) -> None:
    """Keys the influence of the strip that `play_at` made. At 0, every value is at its default."""
    (strip := _strip_of(owner)).use_animated_influence = True
    _key_strip(strip, "influence", frames, shares)


def _key_strip(strip: NlaStrip, path: str, frames: np.ndarray, values: np.ndarray) -> FCurve:
    curve = next(curve for curve in strip.fcurves if curve.data_path == path)
    curve.keyframe_points.clear()
    set_keys(curve, frames, values)
    return curve


def retime(boid: Object, keys: tuple[np.ndarray, np.ndarray] | None) -> None:
    """Plays the boid's action at the keyed times. With no keys, it plays as any object's does."""
    animation = boid.animation_data
    if not animation or not animation.action:
        return
    track: NlaTrack | None = animation.nla_tracks.get(TRACK)
    if (was_retimed := bool(track)) != bool(keys):
        _shape_curves(boid, is_retimed=bool(keys))
        # The action stays the active one, so that its keys can be seen and edited.
        animation.action_influence = 0 if keys else 1
    if track and not (keys and [strip.action for strip in track.strips] == [animation.action]):
        animation.nla_tracks.remove(track)
    if keys:
        play_at(boid, *keys)
        _die_between_shutters(boid, *keys)
    if keys or was_retimed:
        animation.action.update_tag()  # or Blender 4.2 goes on playing the keys as they were
        boid.update_tag(refresh={"OBJECT", "TIME"})


def pushed_down(boid: Object) -> list[NlaStrip]:
    """The artist's own strips that play a baked flight."""
    tracks = boid.animation_data.nla_tracks if boid.animation_data else ()
    playing = (
        strip for track in tracks if track.name != TRACK and not track.mute for strip in track.strips if not strip.mute
    )
    return [
        strip
        for strip in playing
        if strip.action and any(curves.find('["flock_speed"]') for _, curves in versions.curves_by_slot(strip.action))
    ]


def remove(boid: Object) -> None:
    """Takes the strips from a boid that is about to get another action. Its present action is not changed."""
    animation = boid.animation_data_create()
    for strip in pushed_down(boid):  # or the old flight would mix with the new
        strip.mute, animation.action_blend_type, animation.action_influence = True, "REPLACE", 1
    if TRACK in animation.nla_tracks:
        animation.nla_tracks.remove(animation.nla_tracks[TRACK])
        animation.action_influence = 1


def _strip_of(owner: ID) -> NlaStrip:
    """Flock's strip on this data-block, which is made if there is none."""
    animation = owner.animation_data_create()
    if TRACK in animation.nla_tracks:
        return animation.nla_tracks[TRACK].strips[0]
    track = animation.nla_tracks.new()
    track.name = TRACK
    strip = track.strips.new(TRACK, -LAST_FRAME, versions.action_of(owner))
    if versions.HAS_SLOTS:
        strip.action_slot = animation.action_slot
    strip.use_sync_length, strip.frame_end, strip.use_animated_time = False, LAST_FRAME, True
    return strip


def _shape_curves(boid: Object, is_retimed: bool) -> None:
    for curve in versions.curves_of(boid):
        if curve.data_path in ("location", "rotation_quaternion") and len(curve.keyframe_points) > 1:
            (_round_corners if is_retimed else _straighten)(curve, boid)
        elif curve.data_path in ("hide_viewport", "hide_render"):
            _move_deaths(curve, is_retimed)


def _round_corners(curve: FCurve, boid: Object) -> None:
    """Straight keys become a Catmull-Rom spline. Keys that the artist has shaped stay as they are."""
    points = curve.keyframe_points
    keys, kinds = read_keys(curve)
    straight = kinds == LINEAR
    gaps, rises = np.diff(keys.astype(float), axis=0).T
    slopes = np.where(kinds[:-1] == CONSTANT, np.nan, rises / np.maximum(gaps, 1e-6))
    ends = slopes[[-1, 0]] * _sign_over_seam(curve, boid) if curve.modifiers else [np.nan, np.nan]
    into, out = np.append(ends[0], slopes), np.append(slopes, ends[1])
    into, out = np.where(np.isnan(into), out, into), np.where(np.isnan(out), into, out)
    tangents = np.stack([np.ones(len(keys)), np.nan_to_num(into + out) / 2], axis=1) / 3
    for side, reach in (("left", -np.append(gaps[0], gaps)), ("right", np.append(gaps, gaps[-1]))):
        handles, types = np.empty_like(keys), np.empty_like(kinds)
        points.foreach_get(f"handle_{side}", handles.ravel())
        points.foreach_get(f"handle_{side}_type", types)
        is_reshaped = straight | (kinds == CONSTANT)
        handles[is_reshaped], types[is_reshaped] = (keys + reach[:, None] * tangents)[is_reshaped], FREE
        points.foreach_set(f"handle_{side}_type", types)
        points.foreach_set(f"handle_{side}", handles.ravel())
    points.foreach_set("interpolation", np.where(straight, BEZIER, kinds).astype(np.int32))


def _sign_over_seam(curve: FCurve, boid: Object) -> float:
    """A loop may end on the negative of the quaternion that it began with."""
    if curve.data_path != "rotation_quaternion":
        return 1
    parts = [other.keyframe_points for other in versions.curves_of(boid) if other.data_path == curve.data_path]
    return 1 if sum(points[0].co.y * points[-1].co.y for points in parts) >= 0 else -1


def _straighten(curve: FCurve, _: Object) -> None:
    points, (_keys, kinds) = curve.keyframe_points, read_keys(curve)
    types = np.empty_like(kinds)
    points.foreach_get("handle_right_type", types)
    points.foreach_set("interpolation", np.where((kinds == BEZIER) & (types == FREE), LINEAR, kinds).astype(np.int32))


def _move_deaths(curve: FCurve, is_retimed: bool) -> None:
    for key in _deaths(curve):
        key.co.x = np.ceil(key.co.x) - (1 - LINGER) * is_retimed


def _die_between_shutters(boid: Object, frames: np.ndarray, takes: np.ndarray) -> None:
    """Moves a boid's death out of the shutter: Cycles draws garbage for a deforming object that vanishes in it."""
    curve = next((curve for curve in versions.curves_of(boid) if curve.data_path == "hide_render"), None)
    for key in _deaths(curve) if curve else ():
        last = np.ceil(key.co.x) - 1
        shown = np.floor(np.interp(last + LINGER, takes, frames))
        goes = np.interp(shown + SHUT, frames, takes) if (np.diff(takes) >= 0).all() else last
        key.co.x = np.clip(goes, last + LINGER, last + 1)


def _deaths(curve: FCurve) -> list[Keyframe]:
    pairs = zip(curve.keyframe_points, curve.keyframe_points[1:], strict=False)
    return [key for before, key in pairs if key.co.y and not before.co.y]
