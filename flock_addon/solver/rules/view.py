"""All that a rule may know."""

import numpy as np

from ...shot.flocks import Flock
from ..boids import Boids
from ..bounds import Bounds
from ..clock import STEP
from ..orders import Orders
from ..perception import Neighbours
from ..vectors import GRAVITY, TINY, cross, dot, hypot, length, level_left
from ..world.scenery import Nearness


class View:
    """One block of a flock on one step."""

    def __init__(
        self,
        flock: Flock,
        boids: Boids,
        step: int,
        neighbours: Neighbours,
        orders: Orders | None,
        nearness: Nearness | None,
        bounds: Bounds | None,
    ) -> None:
        self.flock, self.instincts, self.boids = flock, flock.instincts, boids
        self.step, self.seconds = step, step * STEP
        self.neighbours, self.orders, self.nearness, self.bounds = neighbours, orders, nearness, bounds
        self.most_pull = flock.acceleration * GRAVITY
        self.speed = np.maximum(length(boids.velocity), TINY)
        self.heading = boids.heading
        self.left = level_left(self.heading)
        self.up = cross(self.heading, self.left)
        self.pace = np.float32(1) if orders is None else orders.pace
        self.sociable = np.float32(1) if orders is None else orders.sociable
        self.aimless = np.ones_like(self.speed) if orders is None else (length(orders.way) == 0).astype(np.float32)

    def turn_towards(self, direction: np.ndarray) -> np.ndarray:
        """A vector across the heading, as long as the angle to `direction` times the length of `direction`."""
        ahead, left, up = dot(direction, self.heading), dot(direction, self.left), dot(direction, self.up)
        amount = np.arctan2(hypot(left, up), ahead) * length(direction)
        # To turn about, wheel on the level, and keep to the side that is already begun.
        behind = np.maximum(-ahead, 0)
        side = left + behind * (dot(self.boids.effort, self.left) * (0.5 / self.most_pull) + 0.15)
        left = left + np.copysign(behind, side) * 2
        return (self.left * left + self.up * up) * (amount / np.maximum(hypot(left, up), TINY))
