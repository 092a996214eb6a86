"""Flying on from locked frames, which are all that it needs: no state of the solver is ever stored.

What a boid remembers is won back in three ways: the goals that it passed are on record, paths and patterns are
retraced along its trail, and for the last half second the solver runs with each boid pinned to that trail.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ...flight.arrays import Cast, Frame
from ...flight.wings import ABSENT
from ...shot.model import Shot
from ..behaviours.behaviour import Moment
from ..behaviours.director import filed, notes_of
from ..simulation import Shown, Simulation, State
from ..spawn import Spawner
from ..state import UNDECIDED, Boids
from ..step import FlockSolver, FlockState
from .trail import Past, Trail, in_their_lanes

PINNED_STEPS = 12
KEPT_FRAME_COST = 0.2  # of a step, for the progress bar


class Resumed(Simulation):
    """Gives the locked frames as they are, and then new ones. There is a Past for each of the shot's flocks."""

    def __init__(self, shot: Shot, pasts: Sequence[Past]) -> None:
        super().__init__(shot)
        self.pasts, self.lock = pasts, shot.frame_start + len(pasts[0].state) - 1
        self._lock_time = self.clock.time(self.lock)
        self._lock_step, self._kept = math.ceil(self._lock_time), 0
        self.passed = [[] if past.passed is None else [past.passed[past.passed[:, 1] <= self.lock]] for past in pasts]

    @property
    def progress(self) -> float:
        done = KEPT_FRAME_COST * self._kept + max(self.state.step - self._lock_step, 0) * (self.state.frame > self.lock)
        return done / (KEPT_FRAME_COST * len(self.pasts[0].state) + self.last_step - self._lock_step)

    def cast(self) -> Cast:
        return replace(super().cast(), size=np.concatenate([past.size for past in self.pasts]))

    def frames(self) -> Iterator[Frame | None]:
        for row in range(len(self.pasts[0].state)):
            shown = tuple(self._kept_frame(past, row) for past in self.pasts)
            self._kept = row + 1
            yield self._frame_of(shown)
        if self.lock < self.shot.frame_end:
            yield from self._remembering(shown)
            yield from super().frames()

    def _kept_frame(self, past: Past, row: int) -> Shown:
        ids = np.flatnonzero(past.state[row] != ABSENT).astype(np.int32)
        position, rotation = (array[row].take(ids, axis=0).T for array in (past.positions, past.rotations))
        time = float(self._frame_times[row])
        return Shown(time, ids, position.astype(float), rotation, past.state[row, ids].view(np.uint8))

    def _remembering(self, shown: tuple[Shown, ...]) -> Iterator[None]:
        trails = [
            Trail(past, swarm.flock, self.clock, self.shot.frame_start)
            for swarm, past in zip(self.flocks, self.pasts, strict=True)
        ]
        pairs, start = list(zip(self.flocks, trails, strict=True)), self._lock_step - PINNED_STEPS
        states = []
        for swarm, trail in pairs:
            boids = swarm.director.enrolled(self._survivors(swarm, trail), None, start)
            if trail.past.passed is None and self._has_chain(swarm):
                yield from self._finding_passed(swarm, trail, boids)
            yield from self._retracing(swarm, trail, boids, start)
            states.append(replace(swarm.empty_state(), boids=boids))
        goals = [self._bound_for(swarm) for swarm in self.flocks]
        for step in range(start, self._lock_step):
            pinned = tuple(
                replace(state, boids=_unharmed(trail.posed(state.boids, step), goal), caught={})
                for state, trail, goal in zip(states, trails, goals, strict=True)
            )
            states = [swarm.advance(pinned, step) for swarm in self.flocks]
            yield None
        survivors = [
            trail.posed(state.boids.rearranged(np.arange(len(state.before))), self._lock_time)
            for state, trail in zip(states, trails, strict=True)
        ]
        moment = Moment(self._lock_step, survivors, {})
        flocks = tuple(self._released(*pair, states[at], goals[at], moment) for at, pair in enumerate(pairs))
        self.state = State(self._lock_step, self.lock + 1, flocks, shown)

    def _survivors(self, swarm: FlockSolver, trail: Trail) -> Boids:
        """Those who are on the locked frame. It leaves the spawners with only the unborn to give."""
        groups = []
        for spawner in swarm.spawners:
            ids = trail.survivors[np.isin(trail.survivors, spawner.first_id + np.arange(len(spawner.times)))]
            nowhere, rows = np.zeros((3, len(ids))), trail.first_rows[ids]
            boids = trail.posed(spawner.boids_at(ids, self._lock_step, nowhere, nowhere), self._lock_time)
            born = np.where(rows, self._frame_times[rows], np.minimum(boids.born, self._frame_times[0]))
            groups.append(in_their_lanes(replace(boids, born=born), swarm.flock.span))
            self._postpone_births(spawner, trail)
        return reduce(Boids.joined, groups)

    def _postpone_births(self, spawner: Spawner, trail: Trail) -> None:
        """Nobody is born twice, and nobody is lost, even if the stream's timing has changed."""
        own, times = slice(spawner.first_id, spawner.first_id + len(spawner.times)), spawner.times.copy()
        waits = trail.past.seen_later[own] | (times > self._lock_time)
        waits[: np.flatnonzero(trail.seen[own]).max(initial=-1) + 1] = False
        first = int(waits.argmax()) if waits.any() else len(times)
        if first < len(times) and not self._lock_time < times[first]:
            times[first:] = np.linspace(self._lock_step + 1, max(times[-1], self._lock_step + 1), len(times) - first)
        times[:first], times[first:] = -np.inf, np.maximum(times[first:], self._lock_step)
        spawner.times = times

    def _steps_until(self, end: int) -> range:
        return range(math.ceil(self._frame_times[0]), end)

    def _retracing(self, swarm: FlockSolver, trail: Trail, boids: Boids, end: int) -> Iterator[None]:
        """Writes into the boids' notes, which nobody else holds yet."""
        behaviours = [behaviour for behaviour in swarm.director.behaviours if behaviour.has_progress]
        for step in self._steps_until(end) if behaviours and len(boids) else ():
            then, present = trail.posed(boids, step), trail.has_begun(boids.ids, step)
            for behaviour in behaviours:
                behaviour.retrace(then, notes_of(behaviour, boids), present, Moment(step, [], {}))
            yield None

    def _finding_passed(self, swarm: FlockSolver, trail: Trail, boids: Boids) -> Iterator[None]:
        """For a take that has no record: the goals that its boids passed, if they stand where they stood."""
        for step in self._steps_until(math.floor(self._lock_time)):
            before, after = trail.posed(boids, step), trail.posed(boids, step + 1)
            boids = swarm.itinerary.arrive(before, after, swarm.itinerary.noticed(before, step), step + 1)
            self._record_passing(swarm, before, boids, step)
            yield None

    def _bound_for(self, swarm: FlockSolver) -> np.ndarray:
        """By id: the goal after the last that it passed."""
        goals, passed = np.full(swarm.flock.count, UNDECIDED, np.int32), self.passed_by(swarm.index)
        onward = np.full(len(self.shot.goals), UNDECIDED, np.int32)
        for index, (at, target) in enumerate(zip(self._goals_of(swarm), swarm.itinerary.targets, strict=True)):
            onward[at] = target.following if target.on_arrival == "next" else index
        passed = passed[onward[passed[:, 2]] != UNDECIDED][::-1]
        ids, latest = np.unique(passed[:, 0], return_index=True)
        goals[ids] = onward[passed[latest, 2]]
        return goals

    def _released(
        self, swarm: FlockSolver, trail: Trail, state: FlockState, goals: np.ndarray, moment: Moment
    ) -> FlockState:
        """The state on the first step from the lock. Where that is after the lock, boids carry on as they were."""
        step, director, locked = moment.step, swarm.director, moment.flocks[swarm.index]
        unclaimed = replace(locked, activity=locked.activity.copy())
        for behaviour in director.behaviours if len(locked) else ():
            notes = {name: array.copy() for name, array in notes_of(behaviour, locked).items()}
            behaviour.resume(unclaimed, notes, moment, self._lock_time)
            locked = replace(locked, notes=locked.notes | filed(behaviour, notes))
        locked = replace(_unharmed(locked, goals), leaving=locked.leaving & ~locked.crushed)
        before, boids = (director.moved(trail.posed(locked, at, at_lock=True), at) for at in (step - 1, step))
        if swarm.colliders and step > self._lock_time:
            swept = swarm.colliders.sweep(locked.position, boids.position, self._lock_time, step, swarm.colliders.skin)
            boids = swarm.stopped(boids, np.arange(len(boids)), swept)
        if len(newborn := state.boids.rearranged(np.arange(len(before), len(state.boids)))):
            boids = boids.joined(director.enrolled(replace(newborn, activity=0 * newborn.activity), boids, step))
        return replace(state, boids=boids, before=before, caught={})


def _unharmed(boids: Boids, goals: np.ndarray) -> Boids:
    """Whatever the new shot would have done to them before the lock did not happen."""
    nobody = np.zeros(len(boids), bool)
    return replace(boids, goal=goals[boids.ids], leaving=nobody, crushed=nobody)
