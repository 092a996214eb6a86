"""A flock's Time Scale, Time Offset and Gliding over the timeline, from their keys."""

import hashlib
import math

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ..flight.timing import Timing
from . import versions

PATHS = {name: f"flock.look.{name}" for name in ("time_scale", "time_offset", "gliding")}
SAMPLES_PER_FRAME = 4
PROBES = 16


def timing_of(flock: Object, frame_start: int) -> Timing:
    """Time Scale is a speed, counted from the take's first frame."""
    scale, offset, gliding = settings = _settings(flock)
    first, last = _span(settings, frame_start)
    frames = np.arange(first, last + 1)
    moments = first + (np.arange((last - first) * SAMPLES_PER_FRAME) + 0.5) / SAMPLES_PER_FRAME
    paces = np.maximum(_values(scale, moments), 0).reshape(-1, SAMPLES_PER_FRAME).mean(axis=1)
    played = np.concatenate([[0], np.cumsum(paces)])
    take = frame_start + played - played[frame_start - first] - _values(offset, frames)
    return Timing(frames, take, np.clip(_values(gliding, frames), 0, 1))


def fingerprint(flock: Object, frame_start: int) -> str:
    """Changes when the timing does, and is quick enough to ask for after every edit."""
    settings = _settings(flock)
    span = _span(settings, frame_start)
    facts: list[object] = [span, unfollowed(flock)]
    for setting in settings:
        facts.append(_values(setting, np.linspace(*span, PROBES)).tolist())  # tells of F-curve modifiers
        for key in setting.keyframe_points if isinstance(setting, FCurve) else ():
            facts.append((key.co[:], key.handle_left[:], key.handle_right[:], key.interpolation, key.easing))
    return hashlib.sha1(repr(facts).encode()).hexdigest()


def unfollowed(flock: Object) -> list[str]:
    """The settings that a driver or an NLA strip animates. They go unused, since only one frame is known."""
    if not (animation := flock.animation_data):
        return []
    tracks = (track for track in animation.nla_tracks if not track.mute)
    actions = (strip.action for track in tracks for strip in track.strips if strip.action and not strip.mute)
    in_strips = [curve for action in actions for _, curves in versions.curves_by_slot(action) for curve in curves]
    keyed = {curve.data_path for curve in versions.curves_of(flock)}
    paths = {curve.data_path for curve in in_strips} - keyed | {c.data_path for c in animation.drivers if not c.mute}
    return [name for name, path in PATHS.items() if path in paths]


def _settings(flock: Object) -> list[FCurve | float]:
    look, unused = flock.flock.look, unfollowed(flock)
    curves = {curve.data_path: curve for curve in versions.curves_of(flock) if not curve.mute and not curve.is_empty}
    return [
        look.bl_rna.properties[name].default if name in unused else curves.get(path, getattr(look, name))
        for name, path in PATHS.items()
    ]


def _span(settings: list[FCurve | float], frame_start: int) -> tuple[int, int]:
    """From before the first change to after the last. Curves that never settle are followed over the scenes' frames."""
    frames: list[float] = [frame_start]
    for curve in (setting for setting in settings if isinstance(setting, FCurve)):
        frames += curve.range()[:]
        if curve.modifiers or curve.extrapolation != "CONSTANT":
            frames += [frame for scene in bpy.data.scenes for frame in (scene.frame_start, scene.frame_end)]
    return math.floor(min(frames)) - 1, math.ceil(max(frames)) + 1


def _values(setting: FCurve | float, frames: np.ndarray) -> np.ndarray:
    if isinstance(setting, FCurve):
        return np.array([setting.evaluate(frame) for frame in frames.tolist()])
    return np.full(len(frames), float(setting))
