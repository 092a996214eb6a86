"""Fleeing a threat, and passing the fright on."""

import math
from dataclasses import dataclass

import numpy as np

from ....flight.arrays import Activity
from ....spatial.vectors import TINY, dot, length, ramp, unit
from ...clock import STEP
from ...guidance.seek import in_lane
from ...perception.neighbours import PERCEPTION
from ...state import Boids, attribute
from ...steering.behaviour import Bid, World
from ...steering.contract import Proposal
from .encounters import LONGEST_FORECAST, Encountering, Watching

FRIGHT_SECONDS = 1.2  # for a fright to fade to a third
LEAST_FRIGHT = 0.25
WARNING_SECONDS = 1.0  # of a threat's track that a school keeps clear
HOLE = 2.0  # gaps of room that it gives the threat's body
HUDDLING = 0.4  # the share of its steering that a frightened fish gives to keeping with the rest


@dataclass(slots=True)
class FrightState(Watching):
    fright: np.ndarray = attribute(np.float32)


class Fleeing(Encountering[FrightState]):
    state, actions = FrightState, ("flee", "evade")
    activity, interrupts = Activity.FLEEING, True

    def triggers(self, boids: Boids, state: FrightState, world: World) -> np.ndarray:
        """Those who see it are frightened, and those who flee frighten their neighbours, a little less each time."""
        sees, neighbours = super().triggers(boids, state, world), boids[PERCEPTION].neighbours
        fright = np.where(sees, np.float32(1), state.fright * math.exp(-STEP / FRIGHT_SECONDS))
        if state.engaged.any():
            shown = (fright * state.engaged * self.settings.alarm)[neighbours]
            loudest = neighbours[shown.argmax(axis=0), np.arange(len(boids))]
            warned = np.flatnonzero(shown.max(axis=0) > fright)
            state.place[:, warned], fright[warned] = state.place[:, loudest[warned]], shown.max(axis=0)[warned]
        state.fright = fright
        return fright > LEAST_FRIGHT

    def bid(self, boids: Boids, state: FrightState, world: World) -> Bid:
        who, share, strength = super().bid(boids, state, world)
        if self.flock.body == "swimmer":
            share = share * (HUDDLING + (1 - HUDDLING) * self._peril(boids, state, who, world.step)[1])
        return Bid(who, share, strength)

    def _peril(self, boids: Boids, state: FrightState, who: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The way off the track of the threat's body, and how far each is on that track, from 0 to 1."""
        pose, half = self.pose.at(step), self.settings.body / 2
        spine = pose.matrix[:, [half.argmax()]] * (half.max() - np.median(half))
        away, closing = -self.offsets(boids, state, who), state.drift[:, who] - boids.velocity[:, who]
        for stretch, least, most in ((closing, 0, WARNING_SECONDS), (spine, -1, 1)):
            away = away - stretch * np.clip(dot(away, stretch) / (dot(stretch, stretch) + TINY), least, most)
        peril = ramp(2 - 2 * (length(away) - np.median(half)) / (HOLE * self.flock.gap))
        return unit(away + 0.01 * in_lane(unit(closing), boids.lane[:, who])), peril * (state.subject[who] >= 0)

    def _parting(self, boids: Boids, state: FrightState, who: np.ndarray, step: int) -> Proposal:
        """A school does not scatter. It opens round the threat, and the rest of it draws together."""
        flock, (aside, peril) = self.flock, self._peril(boids, state, who, step)
        way = aside * (3 * peril) + unit(boids[PERCEPTION].far_offset[:, who]) * (1 - peril)
        pace = 1 + (flock.top_speed - 1) * 0.6 * peril
        return Proposal(way / flock.instincts.goal_time, pace, streaming=0.0, wariness=1.0)

    def propose(self, boids: Boids, state: FrightState, who: np.ndarray, world: World) -> Proposal:
        if self.flock.body == "swimmer":
            return self._parting(boids, state, who, world.step)
        flock, away, fright = self.flock, -self.offsets(boids, state, who), state.fright[who]
        if self.settings.action == "evade":
            # Off its track rather than along it, for what cannot be outflown can be sidestepped.
            drift = state.drift[:, who]
            seconds = np.clip(dot(away, drift) / (dot(drift, drift) + TINY), 0, LONGEST_FORECAST)
            away = unit(away - drift * seconds + 0.01 * in_lane(unit(drift), boids.lane[:, who])) + 0.3 * unit(away)
        way = unit(away) * (2 * fright / flock.instincts.goal_time)
        return Proposal(way, 1 + (flock.top_speed - 1) * fright, sociability=0.6, wariness=1.0)
