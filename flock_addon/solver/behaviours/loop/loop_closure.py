"""Steering a loop shut: each boid flies back to its own trail of the lap before."""

import math
from typing import NamedTuple, Self

import numpy as np

from ....flight.arrays import Activity
from ....spatial.vectors import UP, dot, level_left, ramp, smoothstep, unit, yawed
from ...clock import STEP, period_of
from ...guidance.recorded_trail import RecordedTrail
from ...guidance.rendezvous import Plan, Reference, Rendezvous
from ...modes import FLUTTERING
from ...state import Boids
from ...steering.behaviour import Behaviour, Bid, Setup, World
from ...steering.contract import Proposal

EASING_STEPS = 8
SPARE_STEPS = 24  # by which a boid is due on its trail before the join
WHEELING_CIRCLES = 2.5  # of the tightest turn: a shorter loop leaves no time for a way out and a way back
WHEEL_SECONDS = 0.5  # in which a wheeling flock comes onto its heading
OVAL = 0.3  # the share by which a wheel's turn tightens and opens, twice a lap


class Course(NamedTuple):
    """What one lap is to close onto."""

    trail: RecordedTrail
    since: np.ndarray  # by id: the step from which it is steered
    join: int  # the step by which all are to be on the trail
    steers_newborn: bool = False  # those who are born in this lap


class LoopClosure(Behaviour[Plan]):
    """`solver/loop.py` sets `course` or `wheels` for a lap. With neither, the flock is left alone."""

    state, activity = Plan, Activity.CRUISING

    def __init__(self, setup: Setup) -> None:
        super().__init__("loop_closure", setup)
        self.setup, self.rendezvous, self.period = setup, Rendezvous(setup), period_of(setup.shot)
        self.course: Course | None = None
        self.wheels = False

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return [cls(setup)] if setup.shot.loop else []

    @property
    def circles(self) -> float:
        """How many of its tightest turns the flock could fly in the loop."""
        return math.inf if self.flock.abilities.can_stop else self.period * STEP / self.flock.circle_seconds

    def bid(self, boids: Boids, state: Plan, world: World) -> Bid:
        step, wanted = world.step, boids.mode != FLUTTERING
        if (course := self.course) and step < course.join:
            wanted &= (course.since[boids.ids] <= step) & (course.steers_newborn | (boids.born < course.trail.first))
            if len(new := np.flatnonzero(wanted & ~(state.engaged & (state.times[1] > course.trail.first)))):
                due = course.join - min(SPARE_STEPS, (course.join - step) // 8)
                self.rendezvous.plan(self.flock, boids, state, new, _track(course, boids), step, due)
        else:
            wanted &= self.wheels & (boids.born < step - self.period + 1)
        state.engaged, state.degree = wanted, ramp(state.degree + np.float32(1 / EASING_STEPS)) * wanted
        who = np.flatnonzero(wanted)
        return Bid(who, smoothstep(state.degree[who]))

    def propose(self, boids: Boids, state: Plan, who: np.ndarray, world: World) -> Proposal:
        if self.course:
            return self.rendezvous.follow(self.flock, boids, state, who, _track(self.course, boids), world.step)
        return self._wheeling(boids, who, world.step)

    def _wheeling(self, boids: Boids, who: np.ndarray, step: int) -> Proposal:
        """Once round in a lap, to the side that the flock is turning already."""
        heading = boids.heading[:, who]
        sense = math.copysign(1, dot(boids.applied_force[:, who], level_left(heading)).mean())
        oval = min(OVAL, max(0.7 * self.circles - 1, 0) + 0.1) * math.sin(4 * math.pi * step / self.period)
        rate = sense * 2 * math.pi / (self.period * STEP) * (1 + oval)
        way = unit(heading.mean(axis=1, keepdims=True) * (1 - UP) + 0.01 * heading)
        return Proposal(yawed(way, rate * WHEEL_SECONDS) / WHEEL_SECONDS, streaming=0.0)

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        if self.course:
            self.rendezvous.trust(boids, boids[self.slot], _track(self.course, boids), distances, step)


def _track(course: Course, boids: Boids) -> Reference:
    return lambda time, who: course.trail.at(time, boids.ids[who])
