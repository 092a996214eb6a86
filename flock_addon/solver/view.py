"""All that a rule may know."""

import numpy as np

from ..shot.flocks import Flock
from ..spatial.vectors import GRAVITY, TINY, cross, dot, hypot, length, level_left
from .bounds import Bounds
from .clock import STEP
from .collision.colliders import Proximity
from .perception import Neighbours
from .state import Boids
from .steering import SteeringTarget


class View:
    """One block of a flock on one step."""

    def __init__(
        self,
        flock: Flock,
        boids: Boids,
        step: int,
        neighbours: Neighbours,
        target: SteeringTarget | None,
        proximity: Proximity | None,
        bounds: Bounds | None,
    ) -> None:
        self.flock, self.instincts, self.boids = flock, flock.instincts, boids
        self.step, self.seconds = step, step * STEP
        self.neighbours, self.target, self.proximity, self.bounds = neighbours, target, proximity, bounds
        self.most_pull = flock.acceleration * GRAVITY
        self.speed = np.maximum(length(boids.velocity), TINY)
        self.heading = boids.heading
        self.left = level_left(self.heading)
        self.up = cross(self.heading, self.left)
        self.pace = np.float32(1) if target is None else target.pace
        self.sociable = np.float32(1) if target is None else target.sociable
        self.aimless = np.ones_like(self.speed) if target is None else (length(target.way) == 0).astype(np.float32)

    def turn_towards(self, direction: np.ndarray) -> np.ndarray:
        """A vector across the heading, as long as the angle to `direction` times the length of `direction`."""
        ahead, left, up = dot(direction, self.heading), dot(direction, self.left), dot(direction, self.up)
        amount = np.arctan2(hypot(left, up), ahead) * length(direction)
        # To turn about, wheel on the level, and keep to the side that is already begun.
        behind = np.maximum(-ahead, 0)
        side = left + behind * (dot(self.boids.effort, self.left) * (0.5 / self.most_pull) + 0.15)
        left = left + np.copysign(behind, side) * 2
        return (self.left * left + self.up * up) * (amount / np.maximum(hypot(left, up), TINY))
