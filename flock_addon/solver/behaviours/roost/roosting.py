"""Going to roost: the flock flies over the place in its own way, and a part at a time dives in by a funnel."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ....shot.direction import Roost
from ....spatial.vectors import TINY, UP, hypot, length, ramp, unit, yawed
from ...clock import STEPS_PER_SECOND
from ...collision.colliders import safe_distance
from ...guidance.circling import circling, circling_radius
from ...navigation.destination import Destination
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import Proposal, gathered
from ...steering.triggered import Engagement, Triggered

PARTS = 4  # in which the flock goes down
DIVE_PACE, DIVE_SHARE = 1.2, 0.85  # of cruise, and of its steepest dive
TURN_SECONDS = 0.3
SPREAD = 0.55  # of the roost's radius, over which they come in


@dataclass(slots=True)
class RoostState(Engagement):
    is_diving: np.ndarray = attribute(bool)


class Roosting(Triggered[RoostState]):
    section, state = "roosts", RoostState

    def __init__(self, roost: Roost, key: str, setup: Setup) -> None:
        super().__init__(roost, key, setup)
        flock, self.girth = self.flock, self.flock.girth(self.flock.count)
        self.hidden_below = max(0.5 * roost.height, 1.15 * safe_distance(flock))
        self.waiting_height = roost.height + max(1.2 * self.girth, 2.5 * flock.speed)
        # With two destinations, those who wait are not drawn down after those who dive.
        label = f"roost {roost.label(key)}"
        self.destinations = [
            Destination(label, self._overhead, 0.5 * self.waiting_height),
            Destination(label, lambda time: self.pose.at(time).origin + UP * roost.height, roost.radius, False),
        ]

    def _overhead(self, time: float) -> np.ndarray:
        return self.pose.at(time).origin + UP * self.waiting_height

    def begin(self, boids: Boids, state: RoostState, who: np.ndarray, step: int) -> None:
        state.is_diving[who] = False

    def resume(self, boids: Boids, state: RoostState, world: World, time: float) -> None:
        super().resume(boids, state, world, time)
        is_low = boids.position[2] < self._overhead(world.step)[2] - 0.5 * self.waiting_height
        state.is_diving[:] = state.engaged & is_low & (boids.heading[2] < -0.1)

    def propose(self, boids: Boids, state: RoostState, who: np.ndarray, world: World) -> Proposal:
        step, offset = world.step, (self._overhead(world.step) - boids.position[:, who]).astype(np.float32)
        self._release(state, who, offset, step)
        waiting, diving, parts = np.flatnonzero(~state.is_diving[who]), np.flatnonzero(state.is_diving[who]), []
        if len(waiting):
            still = np.zeros((3, 1), np.float32)
            above = circling(self.flock, boids, who[waiting], offset[:, waiting], still, self.settings.radius, step)
            is_far = length(offset[:, waiting]) > 2 * circling_radius(self.flock, self.settings.radius)
            parts.append((waiting, replace(above, destination=0, wariness=1.0 * ~is_far)))
        if len(diving):
            parts.append((diving, self._dive(boids, who[diving], step)))
        return gathered(parts, len(who))

    def _release(self, state: RoostState, who: np.ndarray, offset: np.ndarray, step: int) -> None:
        """Those who are lowest and nearest go first, so that the flock drains through one spout."""
        steps = self.settings.duration * STEPS_PER_SECOND

        def gone(time: int) -> int:
            turns = PARTS * time / steps
            return math.floor(self.flock.count * (turns - math.sin(2 * math.pi * turns) / (2 * math.pi)) / PARTS)

        distance = hypot(offset[0], offset[1])
        is_near = length(offset) < 1.5 * circling_radius(self.flock, self.settings.radius) + 0.3 * self.waiting_height
        ready = np.flatnonzero(is_near & ~state.is_diving[who])
        if (due := gone(step + 1) - gone(step)) > 0:
            state.is_diving[who[ready[np.argsort((distance - offset[2])[ready], kind="stable")[:due]]]] = True

    def _dive(self, boids: Boids, who: np.ndarray, step: int) -> Proposal:
        """Straight at its place if that is not too steep, and else down a cone that ends there."""
        flock, lane = self.flock, boids.lane[:, who] * (SPREAD * self.settings.radius)
        place = self.pose.at(step).origin + np.vstack([lane, np.full(len(who), 0.5 * self.hidden_below)])
        offset = place - boids.position[:, who]
        distance, steepest = hypot(offset[0], offset[1]) + TINY, math.radians(DIVE_SHARE * min(flock.climb_angle, 70))
        run = np.maximum(distance, np.abs(offset[2]) / math.tan(steepest))
        way = unit(yawed(offset * (1 - UP), -np.arccos(ramp(distance / run))) * (run / distance) + UP * offset[2])
        return Proposal(way / TURN_SECONDS, min(DIVE_PACE, flock.top_speed), 1, sociability=0.5, confinement=0.0)

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        who = np.flatnonzero(boids[self.slot].is_diving & self.has_won(boids))
        distances[who] = np.maximum(boids.position[2, who] - self.pose.at(step).origin[2] - self.hidden_below, 0)

    def arrive(self, before: Boids, after: Boids, step: int) -> Boids:
        x, y, z = after.position - self.pose.at(step).origin
        is_hidden = (z < self.hidden_below) & (hypot(x, y) < self.settings.radius)
        return after.but(leaving=after.leaving | (is_hidden & self.has_won(after)))
