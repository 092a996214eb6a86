"""One flock's flight once round a loop."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ...guidance.recorded_trail import RecordedTrail
from ...state import Boids, Counts

NEVER = -1


@dataclass
class Lap:
    trail: RecordedTrail
    born_on: np.ndarray  # by id: the row, or NEVER
    overrides: dict[int, Counts] = field(default_factory=dict)  # by row
    longest_life: float = 0  # in steps, of those who arrived and vanished

    @classmethod
    def blank(cls, first: int, steps: int, count: int) -> Self:
        return cls(RecordedTrail.blank(first, steps, count), np.full(count, NEVER))

    def record(self, boids: Boids, step: int, overrides: Counts) -> None:
        row = step - self.trail.first
        self.trail.record(boids, step)
        self.born_on[boids.ids[boids.born >= step]] = row
        if any(overrides):
            self.overrides[row] = overrides
        if (arrives := boids.leaving & ~boids.crushed).any():
            self.longest_life = max(self.longest_life, step + 1 - math.floor(boids.born[arrives].min()))

    def overrides_until(self, join: int, earlier: "Lap") -> dict[int, Counts]:
        """With those of the earlier lap after that step."""
        last = join - self.trail.first
        before = {row: counts for row, counts in self.overrides.items() if row <= last}
        return before | {row: counts for row, counts in earlier.overrides.items() if row > last}

    @property
    def stays(self) -> np.ndarray:
        """Those who are there all the time, and are not born anew."""
        return self.trail.is_there.all(axis=0) & (self.born_on == NEVER)
