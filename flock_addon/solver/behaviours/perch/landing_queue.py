"""Coming down to a roost in a tree: the flock circles it, and a few boids at a time are given a seat ahead."""

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import dot, length
from ...clock import STEP
from ...collision.colliders import Colliders, safe_distance
from ...rng import Rng
from ...state import Boids
from .shape import PerchShape
from .spots import Spots

SECONDS, HURRIED_SECONDS = 13.0, 3.0  # for all to get a seat: without Landed By, and with it
LEAST_RATE = 4  # birds a second
AHEAD_SECONDS = 0.9
DEPTH_PREFERENCE = 0.8  # the deepest seats fill first, so that nobody must pass those who sit
MOST_CHOICES = 600


class LandingQueue:
    def __init__(self, shape: PerchShape, spots: Spots, flock: Flock, colliders: Colliders | None, rng: Rng) -> None:
        self.shape, self.spots, self.colliders, self.rng = shape, spots, colliders, rng
        self.seconds = SECONDS if shape.perch.arrive_frame is None else HURRIED_SECONDS
        self.rate = max(flock.count / self.seconds, LEAST_RATE) * STEP
        self._top = float(dot(spots.points - spots.centre, shape.side).max())
        self.radius = min(1.5 * (spots.extent + 2 * safe_distance(flock)), 10 * flock.turning_radius)
        self.radius = max(self.radius, 3 * flock.turning_radius)

    def middle(self, step: int) -> np.ndarray:
        """Of the wheel: on the tree's axis, at its top."""
        return self.shape.pose.at(step).to_world(self.spots.centre) + self.shape.up * self._top

    def next_to_land(self, boids: Boids, who: np.ndarray, free: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
        """Those of `who` whose turn it is, and a `free` spot for each."""
        spots, pose = self.spots, self.shape.pose.at(step)
        reach = spots.extent + 1.5 * self.radius
        who = who[length(boids.position[:, who] - pose.to_world(spots.centre)) < reach]
        due = min(int((step + 1) * self.rate // 1) - int(step * self.rate // 1), len(free))
        who = who[np.argsort(self.rng.uniform(boids.ids[who], f"peel {step}")[0], kind="stable")[:due]]
        if not len(who):
            return who, who
        free = free[: MOST_CHOICES + len(who)]
        gates = self.shape.feet(spots.points[:, free], spots.elements[free], step) + pose.turned(spots.gates[:, free])
        ahead = boids.position[:, who] + boids.velocity[:, who] * AHEAD_SECONDS
        costs = length(gates[:, None] - ahead[..., None]) - DEPTH_PREFERENCE * length(spots.gates[:, free])
        chosen = np.zeros(len(who), np.intp)
        for at, cost in enumerate(costs):
            cost[chosen[:at]] = np.inf
            chosen[at] = cost.argmin()
        return who, free[chosen]
