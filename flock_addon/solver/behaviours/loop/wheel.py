"""One wide oval, flown once in a lap: all that a flock has time for in a short loop."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....spatial.vectors import UP, dot, level_left, unit, yawed
from ...clock import STEP, period_of
from ...state import Boids
from ...steering.behaviour import Setup
from ...steering.contract import Proposal

WHEELING_CIRCLES = 2.5  # of the tightest turn: a shorter loop leaves no time for a way out and a way back
FORMATION_CIRCLES = 4.5  # a V turns with its heading in a wheel, which it does not on a bent trail
TURN_SECONDS = 0.4  # in which the flock comes onto its heading
MOST_OVAL, EASY_TURN = 0.3, 0.75  # the share by which the turn tightens twice a lap, and of the tightest turn
SAMPLES = 24


def circles_in_loop(setup: Setup) -> float:
    """How many of its tightest turns the flock could fly."""
    return period_of(setup.shot) * STEP / setup.flock.circle_seconds


def needs_wheel(setup: Setup) -> bool:
    most = FORMATION_CIRCLES if setup.flock.instincts.led_as == "formation" else WHEELING_CIRCLES
    return not setup.flock.abilities.can_stop and circles_in_loop(setup) < most


@dataclass(frozen=True)
class Wheel:
    setup: Setup
    first: int
    heading: np.ndarray  # on that step
    sense: int  # 1 is to the left

    @classmethod
    def starting(cls, setup: Setup, boids: Boids, step: int) -> Self:
        """To the side with more room, or else the way that the flock is turning."""
        heading = unit(boids.heading.mean(axis=1, keepdims=True) * (1 - UP) + 0.01 * level_left(boids.heading[:, :1]))
        sense = 1 if dot(boids.applied_force, level_left(boids.heading)).mean() >= 0 else -1
        wheels = (cls(setup, step, heading, side) for side in (sense, -sense))
        return min(wheels, key=lambda wheel: wheel._hazards(boids))

    def _way(self, time: float | np.ndarray) -> np.ndarray:
        angle = 2 * math.pi * (time - self.first) / period_of(self.setup.shot)
        oval = min(max(EASY_TURN * circles_in_loop(self.setup) - 1, 0), MOST_OVAL)
        return yawed(self.heading + 0 * angle, self.sense * (angle - oval / 2 * np.sin(2 * angle))).astype(np.float32)

    def _hazards(self, boids: Boids) -> float:
        setup, stride = self.setup, period_of(self.setup.shot) / SAMPLES
        ways = self._way(self.first + stride * (np.arange(SAMPLES) + 0.5))
        places = boids.position.mean(axis=1, keepdims=True) + ways.cumsum(axis=1) * (setup.flock.speed * stride * STEP)
        hazards = 0.0
        if bounds := setup.bounds(self.first):
            hazards += bounds.way_in(places, 0 * ways, boids.emitter[:1].repeat(SAMPLES))[1].mean() / setup.flock.speed
        if setup.colliders:
            hazards += (~setup.colliders.is_clear(np.roll(places, 1, axis=1), places, self.first)).sum()
        return float(hazards)

    def proposal(self, heading: np.ndarray, step: int) -> Proposal:
        """All turn by one angle, which leaves them free to find their places among one another."""
        mean, wanted = heading.mean(axis=1, keepdims=True), self._way(step + TURN_SECONDS / STEP)
        angle = np.arctan2(dot(wanted, level_left(mean)), dot(wanted, unit(mean * (1 - UP))))
        way = unit(heading - mean * UP + 0.2 * mean * (1 - UP))
        return Proposal(yawed(way, np.clip(angle, -1, 1)) / TURN_SECONDS, streaming=0.0)
