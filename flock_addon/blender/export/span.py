"""The frames of the timeline that an export holds."""

import math
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...errors import FlockError
from ...flight.timing import Timing
from .. import manifest
from ..bake.retiming import played_timing
from ..stretching import stretched

CLOSE = 0.02  # of a frame


@dataclass(frozen=True, eq=False)
class Span:
    frames: np.ndarray
    shift: int  # from the timeline's frames to the file's
    pace: float  # the frames of animation that Time Stretching plays in one of the timeline
    losses: list[str]

    @property
    def file_frames(self) -> np.ndarray:
        return self.frames + self.shift

    def in_file(self, played: Timing) -> Timing:
        frames = np.arange(self.frames[0] - 1, self.frames[-1] + 2)
        return Timing(frames + self.shift, played.take_at(frames * self.pace), played.gliding_at(frames * self.pace))


def span_of(scene: Scene, flocks: list[Object], start_at_zero: bool, has_negative_frames: bool) -> Span:
    pace, losses = stretched(scene, 1), []
    ranges = np.array([_range_of(scene, flock, pace) for flock in flocks])
    first, last = round(ranges[:, 0].min()), round(ranges[:, 1].max())
    for flock in (flock for flock in flocks if manifest.stored(flock).loop):
        length = manifest.stored(flock).frame_end - manifest.stored(flock).frame_start + 1
        played = float(np.diff(played_timing(flock).take_at(np.array([first, last]) * pace))[0])
        if abs(math.remainder(played, length)) > CLOSE:
            losses.append(f"At its Time Scale, the loop of '{flock.name}' does not close on frame {last}")
    if first < 0 and not (start_at_zero or has_negative_frames):
        first = 0
        losses.append("Frames before 0 are left out")
    if last < first:
        raise FlockError("The bake ends before frame 0, and frames before 0 are left out")
    return Span(np.arange(first, last + 1), -first if start_at_zero else 0, pace, losses)


def _range_of(scene: Scene, flock: Object, pace: float) -> tuple[float, float]:
    """A loop ends on its first frame again, so that it lasts exactly one cycle."""
    bake, played = manifest.stored(flock), played_timing(flock)
    if bake.loop:
        closing = float(played.take_at(bake.frame_start)) + bake.frame_end - bake.frame_start + 1
        if (last := played.frame_reaching(closing, bake.frame_start)) is not None:
            return bake.frame_start / pace, last / pace
    if played.is_retimed:
        return scene.frame_start, scene.frame_end
    return bake.frame_start / pace, bake.frame_end / pace
