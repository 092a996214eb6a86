"""What a boid that has landed is sitting on, for drawing its legs and wings."""

from functools import cached_property

import numpy as np

from ....flight.footing import Support
from ....shot.model import Shot
from ...clock import Clock
from .shape import STEEPEST, PerchShape

GRIP_SPANS = 0.2  # toes close round a perch that is narrower than about this


class Supports:
    def __init__(self, shot: Shot, index: int) -> None:
        self.flock, self.clock = shot.flocks[index], Clock(shot.first_birth_frame, shot.fps)
        self.perches = [perch for perch in shot.perches if perch.acts_on(self.flock.name)]

    @cached_property
    def _shapes(self) -> list[PerchShape]:
        return [PerchShape(perch, self.clock) for perch in self.perches]

    def __call__(self, frame: int, places: np.ndarray) -> Support:
        count, time = places.shape[1], self.clock.time(frame)
        found, least = (
            Support(np.zeros(count, bool), np.zeros(count, bool), np.zeros((2, count))),
            np.full(count, np.inf),
        )
        for shape in self._shapes:
            closest = shape.bvh.closest(shape.pose.at(time).to_local(places), 1e9) if shape.bvh else None
            if closest and len(at := np.flatnonzero(closest.distance < least)):
                least[at], found.floats[at] = closest.distance[at], shape.perch.water
                is_thin = shape.crosswise(closest.point[:, at], GRIP_SPANS * self.flock.span).any(axis=0)
                normal = shape.normals(closest.triangle[at], time)
                found.grips[at] = is_thin & (not shape.perch.water)
                found.gradient[:, at] = (
                    normal[:2] * ~is_thin / -np.copysign(np.maximum(abs(normal[2]), STEEPEST), normal[2])
                )
        return found
