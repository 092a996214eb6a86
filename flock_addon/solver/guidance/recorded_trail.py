"""The way that some boids flew, step by step."""

import math
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ...flight.arrays import has_landed
from ..modes import FLUTTERING
from ..state import Boids

BYTES_PER_BOID_STEP = 43


@dataclass
class RecordedTrail:
    """Each array has a row for each step from `first`, and the boid last."""

    first: int
    position: np.ndarray
    velocity: np.ndarray  # through the air
    rotation: np.ndarray
    activity: np.ndarray
    is_there: np.ndarray
    is_free: np.ndarray  # there, and not at a perch

    @classmethod
    def blank(cls, first: int, steps: int, count: int) -> Self:
        position, velocity, rotation = (np.zeros((steps, rows, count), np.float32) for rows in (3, 3, 4))
        activity, is_there, is_free = (np.zeros((steps, count), kind) for kind in (np.uint8, bool, bool))
        return cls(first, position, velocity, rotation, activity, is_there, is_free)

    def __len__(self) -> int:
        return len(self.position)

    def arrays(self) -> list[np.ndarray]:
        return [getattr(self, item.name) for item in fields(self)[1:]]

    def record(self, boids: Boids, step: int) -> None:
        is_there = ~boids.crushed
        is_free = is_there & (boids.mode != FLUTTERING) & ~has_landed(boids.activity)
        values = boids.position, boids.velocity, boids.rotation, boids.activity, is_there, is_free
        ids = slice(None) if np.array_equal(boids.ids, np.arange(self.is_there.shape[1])) else boids.ids  # for speed
        for array, value in zip(self.arrays(), values, strict=True):
            array[step - self.first][..., ids] = value

    def at(self, time: float, ids: np.ndarray) -> np.ndarray:
        """Beyond either end, they go straight on."""
        row = min(max(math.floor(time) - self.first, 0), len(self) - 2)
        before = self.position[row].take(ids, axis=1).astype(float)
        share = time - self.first - row
        return before + (self.position[row + 1].take(ids, axis=1) - before) * share if share else before

    def part(self, rows: np.ndarray, ids: np.ndarray) -> Self:
        """A copy of these boids on these rows, which follow one another."""
        arrays = (np.stack([array[row].take(ids, axis=-1) for row in rows]) for array in self.arrays())
        return type(self)(self.first + int(rows[0]), *arrays)

    def write(self, rows: np.ndarray, ids: np.ndarray, part: Self) -> None:
        for array, values in zip(self.arrays(), part.arrays(), strict=True):
            np.moveaxis(array, -1, 1)[rows[:, None], ids] = np.moveaxis(values, -1, 1)
