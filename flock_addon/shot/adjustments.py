"""The settings of what changes a take after it is flown: pins and nudges."""

from dataclasses import dataclass

import numpy as np

from ..errors import FlockError
from .flocks import MAX_BOIDS
from .kinds import MAX_COORDINATE, Number, Vector
from .placed import FRAME, Influence
from .settings import REQUIRED, setting


@dataclass(frozen=True, eq=False)
class Pin(Influence):
    frame: int = setting(FRAME, REQUIRED, "Frame", "The boid is here on this frame")
    index: int | None = setting(
        Number(0, MAX_BOIDS, whole=True), None, "Boid",
        "The boid's number, from 0. Without it, Flock chooses the one that is best placed",
    )  # fmt: skip


@dataclass(frozen=True, eq=False)
class Nudge(Influence):
    offset: np.ndarray = setting(Vector("m"), [0, 0, 0], "Move", "How far the boids are moved, on the world's axes")
    spread: float = setting(
        Number(0.25, 10, usual=2), 1, "Spread", "How many times as wide the flock is. Below 1, it is tighter"
    )
    radius: float = setting(
        Number(0, MAX_COORDINATE, "m"), 0, "Radius",
        "Only the boids that are this near on the Start frame are changed. 0 is the whole flock",
    )  # fmt: skip
    frame_start: int | None = setting(FRAME, None, "Start", "The change is complete on this frame. It eases in before")
    frame_end: int | None = setting(FRAME, None, "End", "The change holds until this frame. It eases out after")

    def check(self, prefix: str) -> None:
        if self.frame_start is not None and self.frame_end is not None and self.frame_end < self.frame_start:
            raise FlockError(f"{prefix}frame_end: {self.frame_end} is before frame_start, {self.frame_start}")
