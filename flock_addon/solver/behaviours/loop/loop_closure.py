"""Steering a loop shut: each boid flies back to its own trail of the lap before."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from ....flight.arrays import Activity
from ....spatial.vectors import length, ramp, smoothstep
from ...clock import STEP
from ...guidance.recorded_trail import RecordedTrail
from ...guidance.rendezvous import OFF_PLAN_SECONDS, REPLAN_STEPS, Plan, Reference, Rendezvous
from ...modes import FLUTTERING
from ...state import Boids
from ...steering.behaviour import Behaviour, Bid, Setup, World
from ...steering.contract import Proposal
from ...wind import ground_velocity
from .way_back import way_back

EASING_STEPS = 8
SPARE_STEPS = 24  # by which a boid is due on its trail before the join
SHORTEST_WAY = 36  # steps, below which a rendezvous alone will do
WINDING, SPARE_SECONDS = 1.6, 3  # times the straight way back, and on top of that and a turn
NEAR_SECONDS = 0.25  # of flight
PRECISION = 0.8  # the way back keeps to the volumes, and the trail has the flocking in it


class Course(NamedTuple):
    """What one lap is to close onto."""

    trail: RecordedTrail
    since: np.ndarray  # by id: the step from which it may be steered
    latest: int  # the step on which a flock that is near sets out
    join: int  # the step by which all are to be on the trail
    steers_newborn: bool = False  # those who are born in this lap


class LoopClosure(Behaviour[Plan]):
    """`solver/loop.py` gives it a course for a lap. With none, the flock is left alone."""

    state, activity = Plan, Activity.CRUISING

    def __init__(self, setup: Setup) -> None:
        super().__init__("loop_closure", setup)
        self.setup, self.rendezvous = setup, Rendezvous(setup)
        # A goal or a path may lead through a window, where a boid must trust its trail.
        is_led = any(item.on_arrival != "circle" for item, _ in setup.items("goals"))
        self.wariness = float(not (is_led or setup.items("paths") or setup.items("networks")))
        self.course: Course | None = None
        self._bent = RecordedTrail.blank(0, 0, 0)  # the course's trail, with each boid's way back to it
        self._last_plan: list[Any] = []  # the step, and for whom; a list, since keyed settings copy a behaviour

    def steer_onto(self, course: Course) -> None:
        self.course, self._last_plan = course, [None, None]
        self._bent = replace(course.trail, position=course.trail.position.copy())

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return [cls(setup)] if setup.shot.loop else []

    def bid(self, boids: Boids, state: Plan, world: World) -> Bid:
        step, wanted = world.step, boids.mode != FLUTTERING
        if (course := self.course) and step < course.join:
            wanted &= (course.since[boids.ids] <= step) & (course.steers_newborn | (boids.born < course.trail.first))
            is_under_way = state.engaged & (state.times[1] > course.trail.first)
            wanted &= is_under_way.any() or self._must_set_out(course, boids, np.flatnonzero(wanted), step)
            is_new = wanted & ~is_under_way
            self._plan(course, boids, state, wanted, is_new, step)
        else:
            wanted[:] = False
        state.engaged, state.degree = wanted, ramp(state.degree + np.float32(1 / EASING_STEPS)) * wanted
        who = np.flatnonzero(wanted)
        return Bid(who, smoothstep(state.degree[who]))

    def _must_set_out(self, course: Course, boids: Boids, who: np.ndarray, step: int) -> bool:
        if step >= course.latest or step % REPLAN_STEPS or not len(who):
            return step >= course.latest
        metres = np.percentile(length(course.trail.at(course.join, boids.ids[who]) - boids.position[:, who]), 90)
        seconds = WINDING * metres / self.flock.speed + self.flock.circle_seconds + SPARE_SECONDS
        return bool(step + seconds / STEP > course.join)

    def _plan(
        self, course: Course, boids: Boids, state: Plan, wanted: np.ndarray, is_new: np.ndarray, step: int
    ) -> None:
        """For those who set out, and those whom something has put off their way. A rendezvous gets round obstacles."""
        due, track = course.join - min(SPARE_STEPS, (course.join - step) // 8), self._track(boids)
        if self._last_plan[0] != step:  # a step that paused to find a route is tried again
            is_due = is_new.copy()
            if step % REPLAN_STEPS == 0 and due - step > SHORTEST_WAY and len(who := np.flatnonzero(wanted & ~is_new)):
                is_due[who] = (
                    self.rendezvous.error(boids, state, who, track, step) > OFF_PLAN_SECONDS * self.flock.speed
                )
            self._last_plan[:] = step, (who := np.flatnonzero(is_due))
            who = who[~self._is_near(boids, who, step)]
            if len(who) and due - step > SHORTEST_WAY:
                first = max(step - 1, course.trail.first)
                offsets = way_back(self.setup, course.trail, self._bent, boids, who, step, due, is_new.sum() > 1)
                rows = slice(first - course.trail.first, due + 1 - course.trail.first)
                self._bent.position[rows][..., boids.ids[who]] += offsets[first - step + 1 :]
        if len(who := self._last_plan[1]):
            self.rendezvous.plan(self.flock, boids, state, who, track, step, due)

    def _is_near(self, boids: Boids, who: np.ndarray, step: int) -> np.ndarray:
        """Whether each is so near its trail, and flies so much like it, that it needs no way back."""
        track, position = self._track(boids), boids.position[:, who]
        here, velocity = track(step, who), (track(step + 1, who) - track(step - 1, who)) / (2 * STEP)
        distance = length(here - position) + length(velocity - ground_velocity(boids)[:, who]) * OFF_PLAN_SECONDS
        return distance < NEAR_SECONDS * self.flock.speed

    def propose(self, boids: Boids, state: Plan, who: np.ndarray, world: World) -> Proposal:
        pull = self.rendezvous.pull(boids, state, who, self._track(boids), world.step)
        return replace(
            self.rendezvous.steering(boids, who, pull), sociability=0.0, precision=PRECISION, wariness=self.wariness
        )

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        if self.course:
            self.rendezvous.trust(boids, boids[self.slot], self._track(boids), distances, step)

    def _track(self, boids: Boids) -> Reference:
        return lambda time, who: self._bent.at(time, boids.ids[who])
