"""The step loop, and frames sampled from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..flight.arrays import Cast, Frame
from ..shot.model import Shot
from ..spatial.quaternions import normalised
from .clock import STEP, STEPS_PER_SECOND, Clock
from .spawn import sizes_of
from .state import Boids
from .step import FlockSolver, FlockState

FRAME_SKIN = 0.25  # of the steps' skin, which so leaves room for a frame's chord to cut inside the curve


@dataclass(frozen=True)
class Shown:
    """Those of one flock who are on a frame."""

    time: float
    ids: np.ndarray
    position: np.ndarray
    rotation: np.ndarray
    activity: np.ndarray

    def picked(self, which: np.ndarray) -> "Shown":
        arrays = (self.ids, self.position, self.rotation, self.activity)
        return Shown(self.time, *(array.take(which, axis=-1) for array in arrays))


@dataclass(frozen=True)
class State:
    """All that changes. It is immutable, so keeping one is enough to resume from it."""

    step: int
    frame: int  # the next to give
    flocks: tuple[FlockState, ...]
    shown: tuple[Shown | None, ...]


class Simulation:
    def __init__(self, shot: Shot) -> None:
        self.shot, self.clock = shot, Clock(shot.first_birth_frame, shot.fps)
        self._warnings: dict[str, None] = {}
        self._seen: set[int] = set()
        self.flocks = [FlockSolver(shot, index, self.clock, self._warnings) for index in range(len(shot.flocks))]
        self.first_step = min(spawner.first_step for swarm in self.flocks for spawner in swarm.spawners) - 1
        self._frame_times = self.clock.times(np.arange(shot.frame_start, shot.frame_end + 1))
        self.last_step = math.ceil(self._frame_times[-1])
        empty = tuple(swarm.empty_state() for swarm in self.flocks)
        self.state = State(self.first_step, shot.frame_start, empty, (None,) * len(empty))
        self.passed: list[list[np.ndarray]] = [[] for _ in self.flocks]

    @property
    def warnings(self) -> tuple[str, ...]:
        names = (flock.label(at) for at, flock in enumerate(self.shot.flocks))
        unseen = (name for at, name in enumerate(names) if at not in self._seen and self.shot.flocks[at].count)
        return (
            *self._warnings,
            *(f"Flock {name} is born after the last frame or gone before the first" for name in unseen),
        )

    @property
    def progress(self) -> float:
        return (self.state.step - self.first_step) / max(self.last_step - self.first_step, 1)

    def cast(self) -> Cast:
        spawners = [spawner for swarm in self.flocks for spawner in swarm.spawners]
        homes = np.concatenate([spawner.centre(spawner.first_step) for spawner in spawners], axis=1).T
        return Cast(
            flock=np.repeat(np.arange(len(self.flocks), dtype=np.int32), [flock.count for flock in self.shot.flocks]),
            size=np.concatenate([sizes_of(swarm.flock, swarm.rng) for swarm in self.flocks]),
            waiting_place=np.repeat(homes.astype(np.float32), [spawner.emitter.count for spawner in spawners], axis=0),
        )

    def passed_by(self, flock: int) -> np.ndarray:
        """In order, each time that a boid flew on from a goal: its id, the frame, and the goal's index in the shot."""
        return np.concatenate([np.zeros((0, 3), np.int32), *self.passed[flock]])

    def frames(self) -> Iterator[Frame | None]:
        """Each frame in turn, and None after each step, so that a caller is never kept waiting through a pre-roll."""
        while self.state.frame <= self.shot.frame_end:
            state = self.state
            time = float(self._frame_times[state.frame - self.shot.frame_start])
            if state.step < time:
                flocks = tuple(swarm.advance(state.flocks, state.step) for swarm in self.flocks)
                self.state = replace(state, step=state.step + 1, flocks=flocks)
                for swarm, own in zip(self.flocks, flocks, strict=True):
                    self._record_passing(swarm, own.before, own.boids, state.step)
                yield None
                continue
            triples = zip(self.flocks, state.flocks, state.shown, strict=True)
            flocks, shown = zip(*(self._show(*triple, time) for triple in triples), strict=True)
            self.state = State(state.step, state.frame + 1, flocks, shown)
            yield self._frame_of(shown)

    def _frame_of(self, shown: tuple[Shown, ...]) -> Frame:
        self._seen.update(at for at, own in enumerate(shown) if len(own.ids))
        return Frame(
            columns=np.concatenate([s.ids + swarm.first_column for s, swarm in zip(shown, self.flocks, strict=True)]),
            positions=np.concatenate([s.position for s in shown], axis=1, dtype=np.float32).T,
            rotations=np.concatenate([s.rotation for s in shown], axis=1).T,
            activities=np.concatenate([s.activity for s in shown]),
        )

    def _has_chain(self, swarm: FlockSolver) -> bool:
        return any(target.on_arrival == "next" for target in swarm.itinerary.targets)

    def _goals_of(self, swarm: FlockSolver) -> np.ndarray:
        return np.flatnonzero([goal.acts_on(swarm.flock.name) for goal in self.shot.goals])

    def _record_passing(self, swarm: FlockSolver, before: Boids, after: Boids, step: int) -> None:
        if self._has_chain(swarm) and len(who := np.flatnonzero(before.goal != after.goal[: len(before)])):
            goals = self._goals_of(swarm)[swarm.itinerary.noticed(before.rearranged(who), step)]
            frames = np.full(len(who), math.ceil(self.clock.frame(step + 1) - 1e-4))
            self.passed[swarm.index].append(np.array([before.ids[who], frames, goals], np.int32).T)

    def _show(self, swarm: FlockSolver, state: FlockState, last: Shown | None, time: float) -> tuple[FlockState, Shown]:
        boids, before, share = state.boids, state.before, time - self.state.step + 1
        position, rotation = boids.position, boids.rotation
        if share < 1:
            boids = boids.block(slice(len(before)))
            share = max(share, 0)
            bow = (boids.velocity - before.velocity) * (share * (1 - share) * STEP / 2)
            position = before.position + (boids.position - before.position) * share - bow
            rotation = normalised(before.rotation + (boids.rotation - before.rotation) * share)
        visible = (boids.born <= time) & ~boids.crushed
        indices = np.flatnonzero(visible)
        shown = Shown(time, boids.ids, position, rotation, boids.activity)
        if len(indices) < len(visible):
            shown = shown.picked(indices)
        if swarm.colliders and last and self.shot.fps != STEPS_PER_SECOND:
            return _guard_chords(swarm, state, indices, last, shown)
        return state, shown


def _guard_chords(
    swarm: FlockSolver, state: FlockState, indices: np.ndarray, last: Shown, shown: Shown
) -> tuple[FlockState, Shown]:
    """Frames are joined by straight lines, which must be as safe as the steps that they were sampled from."""
    assert swarm.colliders
    _, then, now = np.intersect1d(last.ids, shown.ids, assume_unique=True, return_indices=True)
    skin = swarm.colliders.skin * FRAME_SKIN
    swept = swarm.colliders.sweep(last.position[:, then], shown.position[:, now], last.time, shown.time, skin)
    position = shown.position.copy()
    position[:, now] = swept.end
    kept = np.delete(np.arange(len(shown.ids)), now[swept.crushed])
    state = replace(state, boids=swarm.stopped(state.boids, indices[now], swept))
    return state, replace(shown, position=position).picked(kept)
