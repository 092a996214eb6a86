"""The way that one flock flew the time before, which leads into a loop's first frame."""

import math
from dataclasses import dataclass

import numpy as np

from ....spatial.quaternions import normalised
from ....spatial.vectors import length
from ...clock import STEP, STEPS_PER_SECOND
from ...collision.avoidance import AVOIDANCE
from ...modes import FLUTTERING
from ...state import Boids
from ...wind import ground_velocity

BYTES_PER_BOID_STEP = 20
NEVER = np.iinfo(np.int32).max
CALM_STEPS = 2 * STEPS_PER_SECOND


@dataclass
class RecordedTrail:
    """From step `first` to the last. Boids must be exactly on it from step `closed`."""

    first: int
    closed: int
    positions: np.ndarray  # step × 3 × id
    rotations: np.ndarray
    strain: np.ndarray  # by step: how hard the flock is to join
    since: np.ndarray  # by id: the first and the last step that it is there
    until: np.ndarray
    has_landed: np.ndarray
    flown_from: int  # any earlier part is made up, to lead into locked frames

    @classmethod
    def blank(cls, first: int, closed: int, last: int, count: int) -> "RecordedTrail":
        steps = last - first + 1
        positions, rotations = np.zeros((steps, 3, count), np.float32), np.zeros((steps, 4, count), np.float16)
        since, until = np.full(count, NEVER), np.full(count, -NEVER)
        return cls(first, closed, positions, rotations, np.zeros(steps), since, until, np.zeros(count, bool), first)

    @property
    def last(self) -> int:
        return self.first + len(self.positions) - 1

    @property
    def stays(self) -> np.ndarray:
        return self.until == self.last

    def holds(self, ids: np.ndarray, step: int) -> np.ndarray:
        return (self.since[ids] <= step) & (step <= self.until[ids])

    def record(self, boids: Boids, step: int, speed: float) -> None:
        """With a step to spare at each end of a life, so that it has a velocity there."""
        row, ids, stride = step - self.first, boids.ids, ground_velocity(boids) * STEP
        new = (self.until[ids] != step - 1) | (boids.born > step - 1)
        self.positions[max(row - 1, 0)][:, ids[new]] = (boids.position - stride)[:, new]
        self.positions[min(row + 1, len(self.positions) - 1)][:, ids] = boids.position + stride
        self.positions[row][:, ids], self.rotations[row][:, ids] = boids.position, boids.rotation
        self.since[ids[new]], self.until[ids], self.has_landed[ids] = step, step, boids.mode == FLUTTERING
        if len(ids):
            dodging = boids[AVOIDANCE].escape.any(axis=0).mean() if AVOIDANCE in boids else 0
            self.strain[row] = (length(boids.applied_force) ** 2).mean() / speed**2 + 4 * dodging

    def calmest(self, earliest: int, latest: int) -> int:
        """The step on which it is easiest to join."""
        steps = np.arange(max(min(earliest, latest), self.first), max(latest, self.first) + 1)
        costs = [self.strain[max(row - CALM_STEPS, 0) : row + 1].mean() for row in steps - self.first]
        return int(steps[np.argmin(costs * np.linspace(1.3, 1, len(steps)))]) if any(costs) else latest

    def at(self, time: float, ids: np.ndarray) -> np.ndarray:
        row = min(max(math.floor(time) - self.first, 0), len(self.positions) - 2)
        before, after = (self.positions[at].take(ids, axis=1).astype(float) for at in (row, row + 1))
        return before + (after - before) * (time - self.first - row)

    def velocity(self, step: int, ids: np.ndarray) -> np.ndarray:
        return (self.at(step + 1, ids) - self.at(step - 1, ids)) / (2 * STEP)

    def rotation(self, step: int, ids: np.ndarray, like: np.ndarray) -> np.ndarray:
        rotation = normalised(self.rotations[step - self.first].take(ids, axis=1).astype(np.float32))
        return rotation * np.copysign(1, (rotation * like).sum(axis=0))
