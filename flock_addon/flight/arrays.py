"""A flight as arrays, and how frames of living boids become full rows of them."""

from dataclasses import dataclass
from enum import IntEnum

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


class Rows:
    """The latest row of each array. The unborn wait at their emitter, and the gone stay where they were last."""

    def __init__(self, cast: Cast) -> None:
        self.positions = cast.waiting_place.copy()
        self.rotations = np.zeros((len(cast.flock), 4), np.float32)
        self.rotations[:, 0] = 1
        self.alive = np.zeros(len(cast.flock), bool)
        self.state = np.zeros(len(cast.flock), np.uint8)

    def update(self, frame: Frame) -> None:
        is_all = len(frame.columns) == len(self.alive)
        if is_all and (frame.columns[1:] > frame.columns[:-1]).all():
            # Axis by axis, as the solver holds them: numpy is slow over short rows.
            before, now = self.rotations.T, frame.rotations.T.astype(np.float32, copy=False)
            if (is_opposed := np.add.reduce(before.copy() * now) < 0).any():
                now = np.where(is_opposed, -now, now)
            for rows, new in ((before, now), (self.positions.T, frame.positions.T)):
                for axis, values in enumerate(new):
                    rows[axis] = values
            self.state[:], self.alive[:] = frame.activities, True
            return
        rotations = np.array(frame.rotations, np.float32, order="C")
        agreement = (self.rotations.take(frame.columns, axis=0) * rotations).T
        rotations[agreement[0] + agreement[1] + agreement[2] + agreement[3] < 0] *= -1
        _whole_rows(self.positions)[frame.columns] = _whole_rows(np.ascontiguousarray(frame.positions))
        _whole_rows(self.rotations)[frame.columns] = _whole_rows(rotations)
        self.state[frame.columns] = frame.activities
        self.alive[:] = False
        self.alive[frame.columns] = True


def _whole_rows(array: np.ndarray) -> np.ndarray:
    """Each row as one item, which numpy scatters several times faster."""
    return array.view(f"V{array.shape[1] * array.itemsize}")[:, 0]
