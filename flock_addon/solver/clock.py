"""The solver's own time, which no frame rate or frame range can change."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..shot.keyed import Keyed
from ..shot.model import Shot
from ..shot.placed import Placed
from ..spatial.quaternions import matrix_of, normalised
from ..spatial.vectors import transformed

STEPS_PER_SECOND = 24
STEP = 1 / STEPS_PER_SECOND


@dataclass
class Clock:
    """Time is counted in steps from the shot's first birth."""

    origin_frame: int
    fps: float
    furthest_read: float = -np.inf  # the latest time for which any Track was asked; later keys have changed nothing

    def note_read(self, time: float) -> None:
        if time > self.furthest_read:
            self.furthest_read = time

    def times(self, frames: np.ndarray) -> np.ndarray:
        # Rounded, so that one moment is one number whatever frame rate named it.
        return np.round((frames - self.origin_frame) * STEPS_PER_SECOND / self.fps, 6)

    def time(self, frame: float) -> float:
        return float(self.times(np.array(frame)))

    def frame(self, time: float) -> float:
        return self.origin_frame + time * self.fps / STEPS_PER_SECOND


def period_of(shot: Shot) -> int:
    """The steps in a loop, or 0. To make them a whole number, a loop's time runs up to half a step fast or slow."""
    return round(shot.frame_count * STEPS_PER_SECOND / shot.fps) * shot.loop


class Track:
    """A keyed value on the solver's clock."""

    def __init__(self, keyed: Keyed, clock: Clock) -> None:
        self.times: list[float] = clock.times(keyed.frames).tolist()
        self.values, self.clock = keyed.values, clock

    def at(self, time: float) -> np.ndarray:
        self.clock.note_read(time)
        if len(self.times) == 1:
            return self.values[0]
        after = bisect_right(self.times, time)
        if after in (0, len(self.times)):
            return self.values[max(after - 1, 0)]
        share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        return self.values[after - 1] + (self.values[after] - self.values[after - 1]) * share


@dataclass(frozen=True)
class Pose:
    matrix: np.ndarray
    origin: np.ndarray  # 3 × 1

    @cached_property
    def _is_turned(self) -> bool:
        return self.matrix.tolist() != [[1, 0, 0], [0, 1, 0], [0, 0, 1]]

    def turned(self, directions: np.ndarray) -> np.ndarray:
        return transformed(self.matrix, directions) if self._is_turned else directions

    def to_world(self, points: np.ndarray) -> np.ndarray:
        return self.turned(points) + self.origin

    def unturned(self, directions: np.ndarray) -> np.ndarray:
        return transformed(self.matrix.T, directions) if self._is_turned else directions

    def to_local(self, points: np.ndarray) -> np.ndarray:
        return self.unturned(points - self.origin)


def same_hemisphere(rotation: Keyed) -> Keyed:
    """q and −q are one rotation; this picks the signs that blend the short way."""
    turns = rotation.values.copy()
    turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    return Keyed(rotation.frames, turns)


class PoseTrack:
    def __init__(self, placed: Placed, clock: Clock) -> None:
        self.location = Track(placed.location, clock)
        self.rotation = Track(same_hemisphere(placed.rotation), clock)
        self._first_matrix = matrix_of(normalised(self.rotation.values[0]))
        is_still = len(self.location.times) == len(self.rotation.times) == 1
        self._still = Pose(self._first_matrix, self.location.values[0][:, None]) if is_still else None

    def at(self, time: float) -> Pose:
        if self._still:
            self.location.clock.note_read(time)
            return self._still
        matrix = matrix_of(normalised(self.rotation.at(time))) if len(self.rotation.times) > 1 else self._first_matrix
        return Pose(matrix, self.location.at(time)[:, None])
