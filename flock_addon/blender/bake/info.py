"""Who is in one flock's bake, and when."""

from dataclasses import dataclass

import numpy as np

from ...flight.wings import Wingbeat

INSTANCER = "Boids"


@dataclass(frozen=True)
class BakeInfo:
    name: str
    columns: np.ndarray  # each boid's id: its column in the flight, or under a lock the id that it had
    sizes: np.ndarray
    frame_start: int
    frame_count: int
    fps: float
    beat: Wingbeat

    @property
    def frames(self) -> np.ndarray:
        return self.frame_start + np.arange(self.frame_count)

    def name_of(self, key: str) -> str:
        """The name of a baked object, by its key in the manifest."""
        return f"{self.name[:40]} {key.zfill(4)}"
