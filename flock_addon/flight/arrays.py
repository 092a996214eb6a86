"""A flight as arrays, and how frames of living boids become full rows of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np

ARRAYS = ("positions", "rotations", "alive", "state")
BYTES_PER_BOID_FRAME = 30


class Activity(IntEnum):
    """The values of `Flight.state`. They are stored in files, so they never change."""

    CRUISING = 0
    PATROLLING = 1
    CHASING = 2
    FLEEING = 3
    LANDING = 4
    PERCHED = 5
    WALKING = 6
    PECKING = 7
    HOPPING = 8


class Constraint(IntEnum):
    """What overrode a boid's move, in `Flight.overrides`. They are stored in files, so they never change."""

    WIND = 0
    GROUND = 1
    PERCH = 2
    LOOP = 3  # only in flights from before 0.3
    OBSTACLE = 4


def no_overrides() -> np.ndarray:
    return np.zeros((0, 4), np.int32)


def has_landed(state: np.ndarray) -> np.ndarray:
    return (state >= Activity.PERCHED.value) & (state <= Activity.HOPPING.value)


@dataclass(frozen=True, eq=False)
class Flight:
    """F frames of N boids. A boid keeps its column for the whole shot."""

    positions: np.ndarray  # F × N × 3, metres
    rotations: np.ndarray  # F × N × 4, quaternions w, x, y, z; the nose is local −Y and the back local +Z
    alive: np.ndarray  # F × N
    state: np.ndarray  # F × N, an Activity
    flock: np.ndarray  # N, index into the shot's flocks
    size: np.ndarray  # N, about 1: each boid's share of its flock's wingspan
    fps: float
    frame_start: int
    warnings: tuple[str, ...]
    # Rows of a frame, a flock, a Constraint, and how many times that overrode a move since the frame before.
    overrides: np.ndarray = field(default_factory=no_overrides)

    def of(self, columns: np.ndarray, rows: slice = slice(None)) -> "Flight":
        """Some of its boids, on some of its frames. Overrides are counted by flock, so they are left out."""
        arrays: dict[str, Any] = {name: getattr(self, name)[rows].take(columns, axis=1) for name in ARRAYS}
        first = self.frame_start + rows.indices(len(self.alive))[0]
        arrays["overrides"] = no_overrides()
        return replace(self, flock=self.flock[columns], size=self.size[columns], frame_start=first, **arrays)

    def then(self, later: "Flight") -> "Flight":
        """With the next frames of the same boids."""
        arrays: dict[str, Any] = {name: np.concatenate([getattr(self, name), getattr(later, name)]) for name in ARRAYS}
        return replace(self, **arrays)


@dataclass(frozen=True)
class Cast:
    """What is known of every boid before it flies."""

    flock: np.ndarray
    size: np.ndarray
    waiting_place: np.ndarray


@dataclass(frozen=True)
class Frame:
    """The living only."""

    columns: np.ndarray
    positions: np.ndarray
    rotations: np.ndarray
    activities: np.ndarray
    overrides: Sequence[tuple[int, int, int]] = ()  # a flock, a Constraint and a count


class Rows:
    """The latest row of each array. The unborn wait at their emitter, and the gone stay where they were last."""

    def __init__(self, cast: Cast) -> None:
        self.positions = cast.waiting_place.copy()
        self.rotations = np.zeros((len(cast.flock), 4), np.float32)
        self.rotations[:, 0] = 1
        self.alive = np.zeros(len(cast.flock), bool)
        self.state = np.zeros(len(cast.flock), np.uint8)
        self._count = 0
        self._overrides: list[tuple[int, ...]] = []

    def overrides(self, frame_start: int) -> np.ndarray:
        """Of all the frames so far, as in a Flight."""
        return np.array([(frame_start + row, *rest) for row, *rest in self._overrides], np.int32).reshape(-1, 4)

    def update(self, frame: Frame) -> None:
        """It works axis by axis, as the solver holds them: numpy is slow over short rows."""
        columns, positions, rotations = frame.columns, frame.positions.T, frame.rotations.T
        at: slice | np.ndarray = slice(None)
        if len(columns) < len(self.alive) or np.count_nonzero(columns[1:] < columns[:-1]):
            at = columns.astype(np.intp)
            self.alive[:] = False
        before = (self.rotations if isinstance(at, slice) else self.rotations.take(at, axis=0)).T
        agreement = sum((before[axis] * rotations[axis] for axis in (1, 2, 3)), before[0] * rotations[0])
        if np.count_nonzero(agreement < 0):
            rotations = rotations * np.where(agreement < 0, np.float32(-1), np.float32(1))
        for rows, new in ((self.rotations, rotations), (self.positions, positions)):
            packed = rows if isinstance(at, slice) else np.empty(new.shape[::-1], np.float32)
            for axis, values in enumerate(new):
                packed[:, axis] = values
            if packed is not rows:
                _whole_rows(rows)[at] = _whole_rows(packed)
        self.state[at], self.alive[at] = frame.activities, True
        self._overrides += [(self._count, *counted) for counted in frame.overrides]
        self._count += 1


def _whole_rows(array: np.ndarray) -> np.ndarray:
    """Each row as one item, which numpy scatters several times faster."""
    return array.view(f"V{array.shape[1] * array.itemsize}")[:, 0]
