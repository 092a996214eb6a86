"""Choosing whom to fly behind in a V, and when to give up the lead."""

from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import capped, dot, level_left, unit
from ..clock import STEP
from ..perception.neighbours import LOOK_STEPS, PERCEPTION
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import View, WeightedRule
from .trait import Surroundings, Trait

ASTERN, ABEAM = 0.78, 0.72  # gaps
LOPSIDED = 0.27  # the flank at which it crosses to the shorter arm
REST_SECONDS = 4.0  # for which a tired leader drops back
DROPPING_BACK = 0.4  # of cruise speed a second, against the pull back to cruise


@dataclass(slots=True)
class VState(Attributes):
    arm: np.ndarray = attribute(np.float32)  # 1 in the left arm, -1 in the right, 0 with nobody to follow
    guide: np.ndarray = attribute(np.int32)  # which of its neighbours it follows
    place: np.ndarray = attribute(np.float32, 3, turns=True)  # where it should be, from that one
    flank: np.ndarray = attribute(np.float32)  # how far it lies left of the V's middle
    led: np.ndarray = attribute(np.float32)  # seconds in the lead; below 0 while it rests


V_FORMATION = Slot("v_formation", VState)


@dataclass
class VFormation(Trait):
    slot = V_FORMATION
    lead_time: float  # seconds for which one leads

    def __post_init__(self) -> None:
        self.lead_time /= max(self.flock.restlessness, 0.01)

    def rules(self) -> list[WeightedRule]:
        return [("cohesion", self._slipstreaming)]

    def _slipstreaming(self, view: View) -> np.ndarray:
        """Keeps just behind and outside the wing tip of the one ahead, where the air rises."""
        state, near, flock, column = view.boids[V_FORMATION], view.neighbours, view.flock, np.arange(len(view.boids))
        closing = capped((near.offset[:, state.guide, column] + state.place) * 1.1, 0.3 * flock.speed)
        follow = (closing + near.relative_velocity[:, state.guide, column]) * (3.0 * np.abs(state.arm))
        rest = view.heading * (state.led < 0) * (-DROPPING_BACK * flock.speed)
        return (follow + rest) * view.sociability

    def update(self, boids: Boids, surroundings: Surroundings) -> VState | None:
        if not surroundings.is_look:
            return None
        state, perception, gap = boids[V_FORMATION], boids[PERCEPTION], self.flock.gap
        others, column, led = perception.neighbours, np.arange(len(boids)), state.led
        offset = surroundings.points[:, others] - surroundings.points[:, None]
        line = unit(boids.velocity[:, others].sum(axis=1) + boids.velocity)
        left = level_left(line)
        ahead = dot(offset, line[:, None]) * (led[others] >= 0)
        foremost = ahead.argmax(axis=0)
        follows = (ahead[foremost, column] > 0) & (led >= 0)
        # It keeps to its side of the leader, unless too many of the rest are on that side. A few, it can count.
        aside = -dot(offset, left[:, None])
        if len(boids) <= len(others) + 1:
            flank = np.sign(aside).mean(axis=0) * (len(others) / len(boids))
        else:
            flank = -dot(perception.far_offset, left) / (perception.far_distance + gap)
        flank = state.flank * 0.9 + 0.1 * flank
        arms = state.arm
        side = np.where(arms * arms[others[foremost, column]] == 0, aside[foremost, column], arms)
        side = np.where(np.abs(flank) > LOPSIDED, flank, side)
        arm = np.copysign(np.float32(1), side) * follows
        # Taking the next one up its own arm makes a queue, so no two want the same place.
        in_arm = (ahead > 0) & (arm[others] == arm)
        guide = np.where(in_arm.any(axis=0), np.where(in_arm, ahead, np.inf).argmin(axis=0), foremost)

        has_company = others[0] != column
        led = np.where(follows, 0, led + LOOK_STEPS * STEP * has_company)
        is_tired = led > self.lead_time * (0.7 + 0.6 * boids.randoms[1])
        led = np.where(is_tired, -REST_SECONDS, led).astype(np.float32)
        place = (left * (ABEAM * arm) - line * ASTERN) * gap
        return VState(arm, guide.astype(np.int32), place, flank, led)
