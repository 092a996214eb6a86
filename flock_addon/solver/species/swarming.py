"""Swarming on the spot: short darts any way, which lean back towards where its swarm has been seen."""

from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import dot, length, unit
from ..clock import STEP
from ..perception.neighbours import LOOK_STEPS, PERCEPTION
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import View, WeightedRule
from ..volumes.bounds import WAY_IN_GAIN
from .trait import Surroundings, Trait

MEMORY = 0.04  # a slow running mean, so that the swarm's middle does not drift
LIFTING = 0.3  # of the swarm's width, each time that a boid looks and finds a surface near
TALL = np.array([[1], [1], [0.55]], np.float32)


@dataclass(slots=True)
class SwarmingState(Attributes):
    middle: np.ndarray = attribute(np.float64, 3)  # of its swarm, as it remembers it
    dart: np.ndarray = attribute(np.float32, 3)


SWARMING = Slot("swarming", SwarmingState)


@dataclass
class Swarming(Trait):
    slot = SWARMING
    dart_time: float  # seconds between darts

    def __post_init__(self) -> None:
        self.dart_time /= max(self.flock.restlessness, 0.2)

    def rules(self) -> list[WeightedRule]:
        return [(None, self._darting)]

    def _darting(self, view: View) -> np.ndarray:
        boids = view.boids
        return (boids[SWARMING].dart * boids.cruise - boids.velocity) * (view.freedom * (4 / view.instincts.goal_time))

    def update(self, boids: Boids, surroundings: Surroundings) -> SwarmingState | None:
        if not surroundings.is_look:
            return None
        flock, state, here, rng = self.flock, boids[SWARMING], boids.position, surroundings.rng
        other, is_new = boids[PERCEPTION].far_sample, ~state.dart.any(axis=0)
        is_near = length(here[:, other] - here) <= flock.rejoin_range
        middle = state.middle + (here[:, other] - state.middle) * MEMORY * (
            is_near & (boids.emitter[other] == boids.emitter)
        )
        # One that is new, or is going somewhere, starts from where it is.
        middle += (here - middle) * np.maximum(is_new, surroundings.target.commitment if surroundings.target else 0)
        if surroundings.bounds and surroundings.bounds.homes is None:  # a swarm goes along with its volume
            inward, overshoot = surroundings.bounds.core().way_in(middle, np.zeros_like(state.dart), boids.emitter)
            middle += inward * (overshoot / WAY_IN_GAIN)
        if near := surroundings.proximity:  # and rises off a surface, such as a perch that it has left
            middle += near.normal * (LIFTING * flock.girth(len(boids)))
        homeward = (middle - here) * (TALL * (1.9 * surroundings.weights["cohesion"] / flock.girth(len(boids))))
        has_strayed = dot(homeward, state.dart) < -1
        odds = LOOK_STEPS * STEP * surroundings.weights["wander"] / self.dart_time
        changes = is_new | has_strayed | (rng.uniform(boids.ids, f"dart {surroundings.step}")[0] < odds)
        fresh = unit(rng.direction(boids.ids, f"darting {surroundings.step}") + homeward).astype(np.float32)
        return SwarmingState(middle, np.where(changes, fresh, state.dart))
