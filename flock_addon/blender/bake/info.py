"""Who is in one flock's bake, and when."""

from dataclasses import dataclass

import numpy as np

from ...flight.wings import Wingbeat

INSTANCER = "Boids"
LEAD_IN, ID_SHIFT = "lead_in", "id_shift"  # keys in the manifest


@dataclass(frozen=True)
class BakeInfo:
    name: str
    columns: np.ndarray  # each boid's column in the flight, kept under a lock. It seeds the boid's random draws
    sizes: np.ndarray
    frame_start: int
    frame_count: int
    fps: float
    beat: Wingbeat
    loops: bool
    lead_in: int = 0  # how many of the frames come before the take's first
    id_shift: int = 0  # from a boid's column to its flock_id, where another flock has those numbers

    @property
    def row_count(self) -> int:
        """A loop stores one more frame, which closes it."""
        return self.frame_count + self.loops

    @property
    def frames(self) -> np.ndarray:
        """The frame of each stored row."""
        return self.frame_start + np.arange(self.row_count)

    @property
    def seconds(self) -> float:
        return self.frame_count / self.fps

    def row_at(self, take: float) -> int:
        """The stored row that is nearest to a frame of the take."""
        row = round(take) - self.frame_start
        return row % self.frame_count if self.loops else min(max(row, 0), self.frame_count - 1)

    def name_of(self, key: str) -> str:
        """The name of a baked object, by its key in the manifest."""
        return f"{self.name[:40]} {key.zfill(4)}"
