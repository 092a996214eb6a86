"""Closing a loop: each boid flies back to its own trail from the time before, and once there it keeps to it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ....flight.arrays import Activity
from ....spatial.quaternions import normalised
from ....spatial.vectors import GRAVITY, length, ramp, smoothstep, unit
from ...clock import STEP, STEPS_PER_SECOND
from ...guidance.rendezvous import Plan, Reference, Rendezvous
from ...modes import FLUTTERING
from ...state import Boids, attribute
from ...steering.behaviour import Behaviour, Bid, Setup, World
from ...steering.contract import Proposal
from ...wind import ground_velocity
from .recorded_trail import RecordedTrail

MERGING_STEPS, LEAST_MERGING = 36, 14  # over which the last of the distance to the trail fades
NEAR_SECONDS, EASY_PULL = 0.1, 0.5  # to merge: seconds of flight from its trail, and cruise speeds a second
OFF_PLAN_SECONDS = 0.2
HARDEST_PULLS = (LEAST_MERGING, MERGING_STEPS, 2 * MERGING_STEPS), (2, 1, 0.4)  # by steps left, of its usual hardest
SPARE_STEPS = 3 * STEPS_PER_SECOND  # by which it may be due early
LAST_STEPS = 4  # before the loop is closed, on which a boid that has not made it is hidden
EASING_STEPS = 8


@dataclass(slots=True)
class LoopClosureState(Plan):
    is_on_trail: np.ndarray = attribute(bool)
    merging: np.ndarray = attribute(np.float64, 2, is_time=True)  # from when, and until when
    offset: np.ndarray = attribute(np.float32, 3)  # from the trail, as it began to merge
    lag: np.ndarray = attribute(np.float32, 3)
    twist: np.ndarray = attribute(np.float32, 4)


class LoopClosure(Behaviour[LoopClosureState]):
    state, activity = LoopClosureState, Activity.CRUISING

    def __init__(self, setup: Setup) -> None:
        super().__init__("loop_closure", setup)
        self.setup, self.rendezvous = setup, Rendezvous(setup)
        self.trail: RecordedTrail | None = None  # until the shot has been flown once

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return [cls(setup)] if setup.shot.loop else []

    def _trail_from(self, step: int) -> RecordedTrail | None:
        return self.trail if self.trail and self.trail.first <= step < self.trail.last else None

    def on_birth(self, newborn: Boids, state: LoopClosureState, living: Boids, step: int) -> Boids:
        """Born where it was the time before."""
        if not (trail := self._trail_from(step - 1)) or step < trail.flown_from:
            return newborn
        state.is_on_trail, state.merging[:] = trail.holds(newborn.ids, step), [[step - 1], [step]]
        return self._on_trail(newborn, state, trail, step)

    def bid(self, boids: Boids, state: LoopClosureState, world: World) -> Bid:
        """One that is on its trail is left to the other behaviours, so that it still arrives at their goals."""
        step, wanted = world.step, np.zeros(len(boids), bool)
        if trail := self._trail_from(step):
            can_fly = trail.holds(boids.ids, step) & (trail.until[boids.ids] > step) & ~trail.has_landed[boids.ids]
            can_fly &= boids.mode != FLUTTERING
            state.is_on_trail &= can_fly & ~self._is_held_up(boids, state, trail, step)
            if step >= trail.flown_from:
                self._merge(boids, state, trail, np.flatnonzero(can_fly & ~state.is_on_trail), step)
            wanted = can_fly & trail.stays[boids.ids] & ~state.is_on_trail
            self._plan(boids, state, trail, wanted, step)
        else:
            state.is_on_trail[:] = False
        state.engaged, state.degree = wanted, ramp(state.degree + np.float32(1 / EASING_STEPS)) * wanted
        who = np.flatnonzero(wanted)
        return Bid(who, smoothstep(state.degree[who]))

    def _is_held_up(self, boids: Boids, state: LoopClosureState, trail: RecordedTrail, step: int) -> np.ndarray:
        """An obstacle has stopped it, and its trail has gone on."""
        began, ends = state.merging
        done = ramp((step - began) / np.maximum(ends - began, 1))
        place = trail.at(step, boids.ids) + _faded(state.offset, state.lag, done, (ends - began) * STEP)
        return length(place - boids.position) > 0.4 * self.flock.speed * STEP

    def _plan(self, boids: Boids, state: LoopClosureState, trail: RecordedTrail, wanted: np.ndarray, step: int) -> None:
        """For those who set out, and for those who missed their first chance."""
        latest = trail.closed - LEAST_MERGING
        missed = (state.times[1] == step) & (latest - step > 1.5 * STEPS_PER_SECOND)
        if len(new := np.flatnonzero(wanted & (~state.engaged | missed))):
            spare = max(latest - step - round(2 * self.flock.circle_seconds * STEPS_PER_SECOND), 0)
            due = trail.calmest(latest - min(SPARE_STEPS, (latest - step) // 4, spare), latest)
            self.rendezvous.plan(self.flock, boids, state, new, _track(trail, boids), step, due)

    def _merge(self, boids: Boids, state: LoopClosureState, trail: RecordedTrail, who: np.ndarray, step: int) -> None:
        steps, ids = min(MERGING_STEPS, trail.closed - step), boids.ids[who]
        if steps < 1:
            return
        offset = boids.position[:, who] - trail.at(step, ids)
        lag, seconds = ground_velocity(boids)[:, who] - trail.velocity(step, ids), steps * STEP
        pull = np.maximum(*(length(6 * offset / seconds**2 + share * lag / seconds) for share in (2, 4)))
        near = (length(offset) < NEAR_SECONDS * self.flock.speed) & (pull < EASY_PULL * self.flock.speed)
        if trail.closed - step <= 2 * MERGING_STEPS:
            # A hard pull is better than a jump, for one that is off its plan or out of time.
            is_behind = np.full(len(who), steps <= LEAST_MERGING)
            if len(at := np.flatnonzero(state.engaged[who])):
                error = self.rendezvous.error(boids, state, who[at], _track(trail, boids), step)
                is_behind[at] |= error > OFF_PLAN_SECONDS * self.flock.speed
            hardest = self.flock.acceleration * GRAVITY * np.interp(trail.closed - step, *HARDEST_PULLS)
            near |= is_behind & trail.stays[ids] & (pull < hardest)
        if self.setup.colliders and near.any():
            times = np.linspace(0, steps, 9)
            fading = (_faded(offset[:, near], lag[:, near], time / steps, seconds) for time in times)
            places = [trail.at(step + time, ids[near]) + left for time, left in zip(times, fading, strict=True)]
            starts, ends = np.concatenate(places[:-1], axis=1), np.concatenate(places[1:], axis=1)
            near[near] = self.setup.colliders.is_clear(starts, ends, step).reshape(8, -1).all(axis=0)
        who, rotation = who[near], boids.rotation[:, who[near]]
        state.is_on_trail[who], state.merging[:, who] = True, [[step], [step + steps]]
        state.offset[:, who], state.lag[:, who] = offset[:, near], lag[:, near]
        state.twist[:, who] = rotation - trail.rotation(step, ids[near], rotation)

    def propose(self, boids: Boids, state: LoopClosureState, who: np.ndarray, world: World) -> Proposal:
        assert self.trail
        return self.rendezvous.follow(self.flock, boids, state, who, _track(self.trail, boids), world.step)

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        if self.trail:
            self.rendezvous.trust(boids, boids[self.slot], _track(self.trail, boids), distances, step)

    def carry(self, boids: Boids, step: int) -> Boids:
        if not (trail := self._trail_from(step - 1)):
            return boids
        boids = self._on_trail(boids, state := boids[self.slot], trail, step)
        if step != trail.closed - LAST_STEPS:
            return boids
        is_seated = length(boids.position - trail.at(step, boids.ids)) < self.flock.radius
        return self._without_strays(boids, trail, ~state.is_on_trail & ~is_seated)

    def _on_trail(self, boids: Boids, state: LoopClosureState, trail: RecordedTrail, step: int) -> Boids:
        """A cubic takes out what is left of the offset, so that neither place nor velocity jumps."""
        if not len(who := np.flatnonzero(state.is_on_trail)):
            return boids
        (began, ends), ids = state.merging[:, who], boids.ids[who]
        done, seconds = ramp((step - began) / (ends - began)), (ends - began) * STEP
        left, offset, lag = 1 - done, state.offset[:, who], state.lag[:, who]
        position, velocity = boids.position.copy(), boids.velocity.copy()
        heading, rotation = boids.heading.copy(), boids.rotation.copy()
        position[:, who] = trail.at(step, ids) + _faded(offset, lag, done, seconds)
        wanted = trail.velocity(step, ids) + (lag * (1 - 3 * done) - offset * (6 * done / seconds)) * left
        velocity[:, who] += wanted - ground_velocity(boids)[:, who]
        moving = who[length(velocity[:, who]) > 0.02 * self.flock.speed]
        heading[:, moving] = unit(velocity[:, moving])
        twist = state.twist[:, who] * smoothstep(left)
        rotation[:, who] = normalised(trail.rotation(step, ids, rotation[:, who] - twist) + twist)
        return boids.but(position=position, velocity=velocity, heading=heading, rotation=rotation)

    def _without_strays(self, boids: Boids, trail: RecordedTrail, strays: np.ndarray) -> Boids:
        """Hides boids that missed their trail; they reappear on it. A few that were about to vanish get no warning."""
        lost, extra = strays & trail.stays[boids.ids], strays & ~trail.stays[boids.ids]
        if count := int(lost.sum() + extra.sum() * (extra.sum() > 0.15 * len(boids))):
            name, frame = self.flock.label(self.setup.index), round(self.setup.clock.frame(trail.closed))
            self.setup.warnings[
                f"In flock {name}, {count:,} of the boids cannot get back in time to close the loop, and will jump"
                f" near frame {frame}. Make the loop longer, or the flock's flight shorter"
            ] = None
        return boids.but(leaving=boids.leaving | strays)


def _faded(offset: np.ndarray, lag: np.ndarray, done: Any, seconds: Any) -> np.ndarray:
    return (offset * (1 + 2 * done) + lag * (seconds * done)) * (1 - done) ** 2


def _track(trail: RecordedTrail, boids: Boids) -> Reference:
    return lambda time, who: trail.at(time, boids.ids[who])
