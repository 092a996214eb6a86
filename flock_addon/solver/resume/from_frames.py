"""A state worked out from locked frames, for a shot that has changed since they were flown.

A boid's memory is rebuilt in four ways: the goals that it passed are on record, paths and patterns are retraced
along its trail, for the last half second the solver runs with each boid pinned to that trail, and its species' memory
comes from the lock's checkpoint, if there is one.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ..constraints import stopped
from ..model import FlockModel, Model
from ..modes import usual_mode
from ..perception.neighbours import PERCEPTION
from ..spawn import Spawner
from ..state import Boids, FlockState, Previous, Shown, State
from ..steering.behaviour import World
from ..steering.contract import ARBITRATION
from ..step import advance
from .trail import Past, Trail, in_their_lanes

PINNED_STEPS = 12


class Reconstruction:
    def __init__(self, model: Model, pasts: Sequence[Past], passed: list[np.ndarray | None]) -> None:
        self.model, self.lock = model, model.shot.frame_start + len(pasts[0].state) - 1
        self.passed = [np.zeros((0, 3), np.int32) if rows is None else rows for rows in passed]
        self._time = model.clock.time(self.lock)
        self._step, pairs = math.ceil(self._time), zip(model.flocks, pasts, strict=True)
        self._flocks = [(flock, Trail(past, flock.flock, model.clock, model.shot.frame_start)) for flock, past in pairs]

    def state(self, shown: list[Shown]) -> Generator[None, None, State]:
        start, states = self._step - PINNED_STEPS, []
        for (flock, trail), last_shown in zip(self._flocks, shown, strict=True):
            boids = flock.with_state(self._survivors(flock, trail), None, start)
            if trail.past.passed is None:
                yield from self._finding_passed(flock, trail, boids)
            yield from self._retracing(flock, trail, boids, start)
            births = np.concatenate([self._births(spawner, trail) for spawner in flock.spawners])
            states.append(FlockState(boids, Previous.of(boids), last_shown, births))
        for step in range(start, self._step):
            pinned = tuple(
                replace(state, boids=self._unharmed(flock, trail.posed(state.boids, step)))
                for state, (flock, trail) in zip(states, self._flocks, strict=True)
            )
            states = list(advance(self.model, pinned, step, range(len(pinned))))
            yield None
        survivors = [
            trail.posed(state.boids.rearranged(np.arange(len(state.previous))), self._time)
            for state, (_, trail) in zip(states, self._flocks, strict=True)
        ]
        world = World(self._step, survivors)
        flocks = tuple(self._released(*pair, state, world) for pair, state in zip(self._flocks, states, strict=True))
        return State(self._step, self.lock + 1, flocks)

    def _survivors(self, flock: FlockModel, trail: Trail) -> Boids:
        """Those who are on the locked frame."""
        groups, times = [], self.model.frame_times
        for spawner in flock.spawners:
            ids = trail.survivors[(spawner.ids.start <= trail.survivors) & (trail.survivors < spawner.ids.stop)]
            nowhere, rows = np.zeros((3, len(ids))), trail.first_rows[ids]
            born = np.where(rows, times[rows], np.minimum(spawner.times[ids - spawner.first_id], times[0]))
            boids = trail.posed(spawner.boids_at(ids, born, self._step, nowhere, nowhere), self._time)
            groups.append(in_their_lanes(boids.but(size=trail.past.size[ids].astype(np.float32)), flock.flock.span))
        return reduce(Boids.joined, groups)

    def _births(self, spawner: Spawner, trail: Trail) -> np.ndarray:
        """Nobody is born twice, and nobody is lost, even if the stream's timing has changed."""
        times = spawner.times.copy()
        if spawner.period:
            return times
        waits = trail.past.seen_later[spawner.ids] | (times > self._time)
        waits[: np.flatnonzero(trail.seen[spawner.ids]).max(initial=-1) + 1] = False
        first = int(waits.argmax()) if waits.any() else len(times)
        if first < len(times) and not self._time < times[first]:
            times[first:] = np.linspace(self._step + 1, max(times[-1], self._step + 1), len(times) - first)
        times[:first], times[first:] = -np.inf, np.maximum(times[first:], self._step)
        return times

    def _steps_until(self, end: int) -> range:
        return range(math.ceil(self.model.frame_times[0]), end)

    def _retracing(self, flock: FlockModel, trail: Trail, boids: Boids, end: int) -> Iterator[None]:
        """Writes into the boids' attributes, which nobody else holds yet."""
        behaviours = [behaviour for behaviour in flock.arbiter.behaviours if behaviour.has_progress]
        for step in self._steps_until(end) if behaviours and len(boids) else ():
            then, present = trail.posed(boids, step), trail.has_begun(boids.ids, step)
            for behaviour in behaviours:
                then[ARBITRATION].winner[:] = behaviour.rank
                behaviour.retrace(then, boids[behaviour.slot], present, World(step, []))
            yield None

    def _finding_passed(self, flock: FlockModel, trail: Trail, boids: Boids) -> Iterator[None]:
        """For a take that has no record: the goals that its boids passed, if they stand where they stood."""
        if not (goals := flock.goals) or not goals.itinerary.has_chain:
            return
        boids = boids.copy()
        boids[ARBITRATION].winner[:] = goals.rank
        for step in self._steps_until(math.floor(self._time)):
            before = trail.posed(boids, step)
            goals.bid(before, before[goals.slot], World(step, []))
            boids = goals.arrive(before, trail.posed(before, step + 1), step + 1)
            rows = goals.passed(boids, self.model.clock.frame(step + 1))
            self.passed[flock.index] = np.concatenate([self.passed[flock.index], rows])
            yield None

    def _unharmed(self, flock: FlockModel, boids: Boids) -> Boids:
        """Whatever the new shot would have done to them before the lock did not happen."""
        nobody = np.zeros(len(boids), bool)
        boids = boids.but(leaving=nobody, crushed=nobody)
        for behaviour in flock.arbiter.behaviours:
            boids = behaviour.without_kills(boids)
        if goals := flock.goals:
            bound_for = goals.bound_after(self.passed[flock.index])[boids.ids]
            boids = boids.having(goals.slot, replace(boids[goals.slot], bound_for=bound_for))
        return boids

    def _released(self, flock: FlockModel, trail: Trail, state: FlockState, world: World) -> FlockState:
        """The state on the first step from the lock. Where that is after the lock, boids carry on as they were."""
        step, arbiter, on_lock = world.step, flock.arbiter, world.flocks[flock.index]
        locked = on_lock.copy()
        locked.mode[:] = usual_mode(flock.flock)
        for behaviour in arbiter.behaviours if len(locked) else ():
            behaviour.resume(locked, locked[behaviour.slot], world, self._time)
        locked = replace(self._unharmed(flock, locked), leaving=locked.leaving & ~locked.crushed)
        locked = self._remembering(flock, trail.past, locked)
        before, boids = (arbiter.carry(trail.posed(locked, at, at_lock=True), at) for at in (step - 1, step))
        if flock.colliders and step > self._time:
            swept = flock.colliders.sweep(locked.position, boids.position, self._time, step, flock.colliders.skin)
            boids, _ = stopped(flock, boids, np.arange(len(boids)), swept)
        if len(newborn := state.boids.rearranged(np.arange(len(before), len(state.boids)))):
            fresh = replace(
                newborn, activity=0 * newborn.activity, mode=np.full_like(newborn.mode, usual_mode(flock.flock))
            )
            boids = boids.joined(flock.with_state(fresh, boids, step))
        if not arbiter.behaviours:  # nothing is left that would end a landing, a chase or a flight from a threat
            boids = boids.but(activity=0 * boids.activity)
        return FlockState(boids, Previous.of(before), state.shown, state.births)

    def _remembering(self, flock: FlockModel, past: Past, boids: Boids) -> Boids:
        """With the lanes, neighbours, turns and roles that they had, so that a turn under way goes on."""
        checkpoint = next(
            (kept for kept in past.checkpoints if (kept.frame, kept.step) == (self.lock, self._step)), None
        )
        if (
            not checkpoint
            or (stored := checkpoint.part("boids", boids)) is None
            or not np.isin(boids.ids, stored.ids).all()
        ):
            return boids
        for slot in (PERCEPTION, *(trait.slot for trait in flock.traits)):
            if (part := checkpoint.part(slot.name, boids[slot])) is None:
                return boids
            stored = stored.having(slot, part)
        order = np.argsort(stored.ids)
        stored = stored.rearranged(order[stored.ids[order].searchsorted(boids.ids)])
        return boids.but(lane=stored.lane, parts=boids.parts | stored.parts)
