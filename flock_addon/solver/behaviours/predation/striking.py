"""A strike on a frame: the prey is brought to the place, and the hunter dives through it."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ....flight.arrays import Activity
from ....shot.direction import Strike
from ....spatial.vectors import UP, cross, length, level_left, unit
from ...clock import STEP, STEPS_PER_SECOND
from ...guidance.arrival_timing import TOLERANCE, too_late
from ...guidance.rendezvous import Plan, Reference, Rendezvous, steps_to_reach
from ...navigation.destination import Destination
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import NOWHERE, Proposal
from ...steering.triggered import Triggered

SPARE_SECONDS = 5.0  # to turn round, with a margin
FOLLOW_THROUGH = 8  # steps
DIVING_PACE = 0.7  # of the way from cruise to top speed, which leaves some either way
DIVING_SECONDS, DIVING_ANGLE = 1.3, 0.55  # the angle is a share of its steepest


@dataclass(slots=True)
class StrikeState(Plan):
    place: np.ndarray = attribute(np.float64, 3)  # where it is at the strike
    velocity: np.ndarray = attribute(np.float32, 3)  # and how it is flying then
    moment: np.ndarray = attribute(np.float64, is_time=True)  # which is later than asked if it cannot make that


class Meeting(Triggered[StrikeState]):
    """Those who are to be at the strike. Until they must set out, they fly as they like."""

    section, state, is_hunter = "strikes", StrikeState, False

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return super().build(setup) if setup.flock.count else []

    @classmethod
    def precedence(cls, item: Any, place: int, flock: Any) -> float | None:
        return -item.arrive_frame if flock.hunts == cls.is_hunter else None

    def __init__(self, strike: Strike, key: str, setup: Setup) -> None:
        super().__init__(strike, key, setup)
        self.setup, self.time, self.rendezvous = setup, setup.clock.time(strike.arrive_frame), Rendezvous(setup)
        self.place = self.pose.at(self.time).origin
        self.destinations = [Destination(f"strike {strike.label(key)}", lambda time: self.place, self.flock.gap)]
        times = (setup.clock.time(other.arrive_frame) for other, _ in setup.items("strikes"))
        self.opens = max((time + FOLLOW_THROUGH for time in times if time < self.time), default=-np.inf)
        if not any(other.hunts and other.count and strike.acts_on(other.name) for other in setup.shot.flocks):
            setup.warnings[f"Strike {strike.label(key)} has no hunter; add a flock that hunts, such as a falcon"] = None

    def busy_times(self) -> list[tuple[float, float]]:
        return [(self.time - SPARE_SECONDS * STEPS_PER_SECOND, self.time + STEPS_PER_SECOND)]

    def on_birth(self, newborn: Boids, state: StrikeState, living: Boids, step: int) -> Boids:
        return newborn

    def delays(self, boids: Boids, state: StrikeState) -> np.ndarray:
        return np.zeros(len(boids))

    def triggers(self, boids: Boids, state: StrikeState, world: World) -> np.ndarray:
        step = world.step
        if step >= self.time:
            return state.engaged & (step < state.moment + FOLLOW_THROUGH * self.is_hunter)
        seconds = float(np.median(self.destinations[0].distance(boids.position, step))) / self.flock.speed
        is_due = state.engaged.any() or seconds + SPARE_SECONDS > (self.time - step) * STEP
        return super().triggers(boids, state, world) & is_due

    def _track(self, state: StrikeState) -> Reference:
        return lambda time, who: state.place[:, who] + state.velocity[:, who] * ((time - state.moment[who]) * STEP)

    def _pass(self, level: np.ndarray) -> tuple[np.ndarray, float]:
        """Its velocity at the strike, and the steps for which it has flown so."""
        return level * self.flock.speed, 0

    def begin(self, boids: Boids, state: StrikeState, who: np.ndarray, step: int) -> None:
        """The flock keeps its shape, and its middle passes through the place."""
        position, flock = boids.position[:, who], self.flock
        middle = np.median(position, axis=1, keepdims=True)
        onward = self.place - middle + boids.velocity[:, who].mean(axis=1, keepdims=True)
        state.velocity[:, who], run_up = self._pass(cross(level_left(onward), UP))
        state.place[:, who], state.moment[who] = self.place + position - middle, self.time
        run_up = min(run_up, 0.4 * (self.time - step))
        steps = steps_to_reach(
            flock, boids, who, self._track(state)(self.time - run_up, who), self.destinations[0], step
        )
        if step + steps + run_up > self.time + TOLERANCE and steps > FOLLOW_THROUGH:
            state.moment[who] = moment = step + steps + run_up + STEPS_PER_SECOND
            too_late(self.setup, self.destinations[0].label, self.settings.arrive_frame, moment)
        self.rendezvous.plan(flock, boids, state, who, self._track(state), step, state.moment[who[0]] - run_up)

    def propose(self, boids: Boids, state: StrikeState, who: np.ndarray, world: World) -> Proposal:
        proposal = self.rendezvous.follow(self.flock, boids, state, who, self._track(state), world.step)
        is_far = length(boids.position[:, who] - state.place[:, who]) > self.flock.speed
        return replace(proposal, destination=np.where(is_far & state.engaged[who], 0, NOWHERE))


class BeingStruck(Meeting):
    activity = Activity.CRUISING

    def propose(self, boids: Boids, state: StrikeState, who: np.ndarray, world: World) -> Proposal:
        """Only the middle is steered, so the flock goes on changing its shape."""
        pull = self.rendezvous.pull(boids, state, who, self._track(state), world.step)
        proposal = self.rendezvous.steering(boids, who, pull.mean(axis=1, keepdims=True) * 0.9 + pull * 0.1)
        return replace(proposal, destination=np.where(state.engaged[who], 0, NOWHERE), streaming=0.0)


class Striking(Meeting):
    """Climbs to a pitch above the place, and stoops from there."""

    is_hunter, activity, interrupts = True, Activity.CHASING, True

    def _pass(self, level: np.ndarray) -> tuple[np.ndarray, float]:
        angle, pace = DIVING_ANGLE * math.radians(self.flock.climb_angle), 1 + (self.flock.top_speed - 1) * DIVING_PACE
        way = unit(level * math.cos(angle) - UP * math.sin(angle))
        return way * (pace * self.flock.speed), 0.4 * DIVING_SECONDS * STEPS_PER_SECOND

    def _track(self, state: StrikeState) -> Reference:
        """Before the dive it is level, at cruise."""

        def at(time: float, who: np.ndarray) -> np.ndarray:
            velocity, seconds = state.velocity[:, who], (time - state.moment[who]) * STEP
            level = unit(velocity * (1 - UP)) * self.flock.speed
            before = np.logaddexp(0, -(seconds + DIVING_SECONDS) / 0.25) * 0.25
            return state.place[:, who] + velocity * seconds + (velocity - level) * before

        return at
