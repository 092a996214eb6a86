"""Who is in one flock's bake, and when."""

from dataclasses import dataclass

import numpy as np

from ...flight.wings import Wingbeat

INSTANCER = "Boids"


@dataclass(frozen=True)
class Troupe:
    name: str
    columns: np.ndarray  # each boid's id: its column in the flight
    sizes: np.ndarray
    frame_start: int
    frame_count: int
    fps: float
    beat: Wingbeat

    def name_of(self, key: str) -> str:
        """The name of a baked object, by its key in the ledger."""
        return f"{self.name[:40]} {key.zfill(4)}"
