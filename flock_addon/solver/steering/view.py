"""All that a rule may know."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import GRAVITY, TINY, axes_of, dot, length, summed
from ..clock import STEP
from ..collision.avoidance import AVOIDANCE
from ..collision.colliders import Proximity
from ..collision.walls import WALLS
from ..containment.edges import Edges
from ..modes import MODES
from ..perception.neighbours import PERCEPTION, Neighbours
from ..state import Boids
from ..volumes.bounds import Bounds
from .contract import SteeringTarget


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
        modes = boids.mode.tobytes()
        self.modes = [mode for mode in range(len(MODES)) if mode in modes]
        self.max_force = flock.acceleration * GRAVITY
        self.speed = length(boids.velocity) + TINY
        self.heading = boids.heading
        self.axes = axes_of(self.heading)
        _, self.left, self.up = self.axes
        self.perception, self.avoidance = boids[PERCEPTION], boids[AVOIDANCE] if proximity else None
        whole = np.float32(1)
        self.pace = whole if target is None else target.pace
        self.sociability = whole if target is None else target.sociability
        self.wariness = whole if target is None else target.wariness
        self.freedom = whole if target is None else 1 - target.commitment  # how far the species makes its own turns
        self.gathering = whole if target is None else 1 - target.streaming  # how strongly it steers by far flockmates

    @cached_property
    def turning_speed(self) -> np.ndarray:
        """The speed that scales turning forces. It has a floor, so that a stopped boid can still turn."""
        cruise = self.boids.cruise
        return cruise if self.flock.abilities.on_ground else np.maximum(self.speed, 0.4 * cruise)

    @cached_property
    def walls(self) -> Edges | None:
        return self.boids[WALLS].edges(self.boids.position) if WALLS in self.boids else None

    def per_mode(self, work: Callable[[int], tuple[np.ndarray, ...]]) -> tuple[np.ndarray, ...]:
        """Does the work for each mode of locomotion that is in use, and gives each boid its own mode's result."""
        first, *others = self.modes
        results = work(first)
        for mode in others:
            results = tuple(np.where(self.boids.mode == mode, *pair) for pair in zip(work(mode), results, strict=True))
        return results

    def turn_towards(self, direction: np.ndarray) -> np.ndarray:
        """A vector across the heading, as long as the angle to `direction` times the length of `direction`."""
        ahead, left, up = summed(self.axes * direction)
        aside = left * left + up * up
        amount = np.arctan2(np.sqrt(aside), ahead) * np.sqrt(aside + ahead * ahead)
        # To turn about, wheel on the level, and keep to the side that is already begun.
        behind = np.maximum(-ahead, 0)
        side = left + behind * (dot(self.boids.applied_force, self.left) * (0.5 / self.max_force) + 0.15)
        left = left + np.copysign(behind, side) * 2
        up = up - 2 * behind * self.heading[2]  # the shortest way about would steepen a climb or a dive
        return (self.left * left + self.up * up) * (amount / np.sqrt(left * left + up * up + TINY**2))


Rule = Callable[[View], np.ndarray | None]  # gives a steering force, in m/s²
WeightedRule = tuple[str | None, Rule]  # with the name of its weight, if it has one
