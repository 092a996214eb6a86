"""Circling up together and gliding off. Rising air keeps them circling, and draws the circles to its middle."""

from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import UP, dot, length, level_left, ramp
from ..clock import STEP
from ..perception.neighbours import LOOK_STEPS, PERCEPTION
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import View, WeightedRule
from ..wind import DRIFT
from .trait import Surroundings, Trait

LOOK_SECONDS = LOOK_STEPS * STEP
MEMORY_SECONDS, EASING_SECONDS = 7.0, 1.5
USEFUL_LIFT = 0.25  # m/s of rising air, on average round a circle
SINK = 0.08  # of cruise, in a glide
CIRCLE_SECONDS = 0.9, 1.9  # of flight: the radii of the innermost and outermost circles
STRAGGLING_SECONDS = 4.0  # by which the last starts to circle, or to glide, after the first
LEVEL = 1 - UP


@dataclass(slots=True)
class SoaringState(Attributes):
    centre: np.ndarray = attribute(np.float64, 3)  # of its circle
    lift: np.ndarray = attribute(np.float32)  # a running mean of the air's rise
    circling: np.ndarray = attribute(np.float32)  # from 0 in a glide to 1
    climb: np.ndarray = attribute(np.float32)  # the rate that it wants, through the air
    sense: np.ndarray = attribute(np.float32, first=1)  # 1 circles to the left, and -1 to the right


SOARING = Slot("soaring", SoaringState)


@dataclass
class Soaring(Trait):
    slot = SOARING
    circle_time: float  # seconds for which they circle in still air
    glide_time: float

    def __post_init__(self) -> None:
        self.circle_time *= min(self.flock.restlessness, 1.5)

    def rules(self) -> list[WeightedRule]:
        return [(None, self._soaring)]

    def _radius(self, boids: Boids) -> np.ndarray:
        inner, outer = CIRCLE_SECONDS
        room = max(self.flock.speed * outer, 1.2 * self.flock.girth(self.flock.count))
        return np.maximum(
            room * (inner / outer + (1 - inner / outer) * boids.randoms[0]), 1.3 * self.flock.turning_radius
        )

    def _soaring(self, view: View) -> np.ndarray:
        boids, state, radius = view.boids, view.boids[SOARING], self._radius(view.boids)
        offset = ((state.centre - boids.position) * LEVEL).astype(np.float32)
        distance = length(offset) + self.flock.span
        inward = np.clip(1.3 * (distance / radius - 1), -0.8, 1.3)
        way = offset * (np.sin(inward) / distance) - level_left(offset) * (np.cos(inward) * state.sense)
        turn = state.sense * view.speed / np.maximum(radius, distance) * ramp(dot(way, view.heading))
        turn = np.clip(turn + 0.9 * dot(view.turn_towards(way), view.left), -0.9, 0.9)
        force = view.left * (turn * view.speed * state.circling) + view.up * (1.5 * state.climb - boids.velocity[2])
        return force * view.freedom

    def update(self, boids: Boids, surroundings: Surroundings) -> SoaringState | None:
        if not surroundings.is_look:
            return None
        state, flock, here = boids[SOARING], self.flock, boids.position
        air = boids[DRIFT].velocity if DRIFT in boids else np.zeros((3, 1))
        felt = np.maximum(air[2], 0).astype(np.float32)
        lift = state.lift + (felt - state.lift) * (LOOK_SECONDS / MEMORY_SECONDS)

        start, side = surroundings.rng.shared("soaring", 2)[:, 0]
        seconds = surroundings.seconds - STRAGGLING_SECONDS * boids.randoms[1] - start * self.glide_time / 2
        circles = seconds % (self.circle_time + self.glide_time) < self.circle_time * min(
            surroundings.weights["wander"], 1
        )
        sense = np.full(len(boids), 1 if side < 0.5 else -1, np.float32)

        # The middle of the places where it has been, by how hard the air rose there.
        share = np.minimum((felt + 0.02) / (lift + 0.02), 4) * (LOOK_SECONDS / MEMORY_SECONDS)
        centre = state.centre + (here - state.centre) * share + air * (LOOK_SECONDS * (lift < USEFUL_LIFT))
        beside = here + level_left(boids.heading) * (sense * self._radius(boids))
        centre = np.where(state.circling > 0, centre, beside)
        # It joins the circle of another who climbs about as well, or better.
        other = boids[PERCEPTION].far_sample
        joins = (state.circling[other] > 0) & (lift[other] >= 0.6 * lift)
        joins &= length(here[:, other] - here) <= flock.rejoin_range
        centre += (centre[:, other] - centre) * (joins * (0.1 * min(surroundings.weights["cohesion"], 1)))
        lift = np.maximum(lift, 0.7 * lift[other] * joins)

        is_lifted = np.maximum(lift, felt / 3) > USEFUL_LIFT
        circling = ramp(state.circling + ((circles | is_lifted) * np.float32(2) - 1) * (LOOK_SECONDS / EASING_SECONDS))
        # In still air it gains by circling what it loses in a glide.
        sink = SINK * flock.speed * min(self.circle_time / self.glide_time, 1) * min(surroundings.weights["wander"], 1)
        gain = np.where(felt > USEFUL_LIFT, np.float32(-0.3), np.float32(self.glide_time / max(self.circle_time, 1e-3)))
        return SoaringState(centre, lift, circling, sink * (gain * circling + circling - 1), sense)
