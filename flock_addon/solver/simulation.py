"""The step loop, and frames sampled from it."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..flight.arrays import Cast, Frame
from ..resumable_task import Unfinished, time_limit
from ..shot.model import Shot
from ..spatial.quaternions import normalised
from .clock import STEP, STEPS_PER_SECOND
from .constraints import sweep_frame
from .loop import Loop
from .model import FlockModel, Model
from .modes import FLUTTERING
from .state import Boids, FlockState, Shown, State
from .step import advance
from .wind import DRIFT

Frames = Iterator[Frame | None]
CLOSING_SHARE = 0.95  # of a loop's work, which is done before its first frame


class Simulation:
    """A model and a state. Setting `state` to one that was kept flies on from there, bit for bit."""

    def __init__(self, shot: Shot, like: "Simulation | None" = None) -> None:
        """`like` is for `fork`."""
        self.shot = shot
        self.model: Model = like.model if like else Model(shot)
        self.loop: Loop | None = like.loop if like else Loop(self.model) if shot.loop else None
        self.state = self.model.first_state()
        self.flying: Container[int] = range(len(shot.flocks))  # the other flocks stay as they are
        self.patience: float = like.patience if like else math.inf  # seconds of finding routes, before a pause
        self.unseen_step = -math.inf  # how far others have flown on its behalf
        # Results, like the frames: nothing in the flight depends on them.
        self._seen: set[int] = set()
        self.passed: list[dict[int, np.ndarray]] = [{} for _ in shot.flocks]  # by step
        self.winners: list[dict[int, frozenset[str]]] = [{} for _ in shot.flocks]  # by step

    def fork(self, state: State | None = None) -> "Simulation":
        """Another run of this shot, from that state or from the start. It shares the model, which is slow to build."""
        fork = Simulation(self.shot, self)
        fork.state = state or fork.state
        return fork

    @property
    def warnings(self) -> tuple[str, ...]:
        names = (flock.label(at) for at, flock in enumerate(self.shot.flocks))
        unseen = (name for at, name in enumerate(names) if at not in self._seen and self.shot.flocks[at].count)
        return (
            *self.model.warnings,
            *(
                f"Flock {name} is born after the last frame or gone before the first. Change its emitters' Timing"
                for name in unseen
            ),
        )

    @property
    def progress(self) -> float:
        share = (self.step_reached - self.model.first_step) / max(self.model.last_step - self.model.first_step, 1)
        return share + (self.loop.progress - share) * CLOSING_SHARE if self.loop else share

    @property
    def step_reached(self) -> float:
        return min(max(self.state.step, self.unseen_step), self.model.last_step)

    def cast(self) -> Cast:
        return self.model.cast()

    def passed_by(self, flock: int) -> np.ndarray:
        """In order, each time that a boid flew on from a goal: its id, the frame, and the goal's index in the shot."""
        steps = sorted(step for step in self.passed[flock] if step <= self.state.step)
        return np.concatenate([np.zeros((0, 3), np.int32), *(self.passed[flock][step] for step in steps)])

    def winners_of(self, flock: int) -> set[str]:
        """The keys in the shot, such as "paths[0]", of all that has won a boid of this flock."""
        return set().union(*self.winners[flock].values())

    def frames(self, flying_on: Callable[["Simulation"], Frames] | None = None) -> Frames:
        """Each frame in turn, and None after each step, so that a caller is never kept waiting through a pre-roll.

        The frames still to be flown may come from another `flying_on` than its own.
        """
        if self.loop and not self.loop.playbacks:
            yield from self.loop.closing(self._flown_step)
        yield from (flying_on or Simulation.flying_on)(self)

    def flying_on(self) -> Frames:
        for is_frame in self.steps():
            yield self.frame_of([flock.shown for flock in self.state.flocks]) if is_frame else None

    def _flown_step(self, state: State) -> State:
        """The same state, if it ran out of patience. A step changes nothing, so it can be tried again."""
        with suppress(Unfinished), time_limit(self.patience):
            state = State(state.step + 1, state.frame, advance(self.model, state.flocks, state.step, self.flying))
            for flock, flock_state in zip(self.model.flocks, state.flocks, strict=True):
                self._record_passing(flock, flock_state.boids, state.step)
                self._record_winners(flock, flock_state.boids, state.step)
        return state

    def steps(self) -> Iterator[bool]:
        """Says after each piece of work whether the state now shows a new frame."""
        while (state := self.state).frame <= self.shot.frame_end:
            if state.step < self.model.frame_times[state.frame - self.shot.frame_start]:
                self.state = self.loop.played_step(state) if self.loop else self._flown_step(state)
                yield False
                continue
            pairs = zip(self.model.flocks, state.flocks, strict=True)
            flocks = tuple(
                self._shown(flock, flock_state) if flock.index in self.flying else flock_state
                for flock, flock_state in pairs
            )
            self.state = State(state.step, state.frame + 1, flocks)
            yield True

    def frame_of(self, shown: Sequence[Shown]) -> Frame:
        self._seen.update(at for at, flock in enumerate(shown) if len(flock.ids))
        return Frame(
            columns=np.concatenate([s.ids + f.first_column for s, f in zip(shown, self.model.flocks, strict=True)]),
            positions=np.concatenate([s.position for s in shown], axis=1, dtype=np.float32).T,
            rotations=np.concatenate([s.rotation for s in shown], axis=1).T,
            activities=np.concatenate([s.activity for s in shown]),
            overrides=[(at, *pair) for at, s in enumerate(shown) for pair in enumerate(s.overrides) if pair[1]],
        )

    def _record_passing(self, flock: FlockModel, boids: Boids, step: int) -> None:
        if flock.goals and flock.goals.itinerary.has_chain:
            self.passed[flock.index][step] = flock.goals.passed(boids, self.model.clock.frame(step))

    def _record_winners(self, flock: FlockModel, boids: Boids, step: int) -> None:
        """A loop flies each step once in every lap."""
        by_step = self.winners[flock.index]
        if flock.index in self.flying and (found := flock.arbiter.winners(boids)):
            by_step[step] = found.union(by_step.get(step, ()))

    def _shown(self, flock: FlockModel, state: FlockState) -> FlockState:
        """With the boids as they are on the next frame, which may lie between the last two steps."""
        row = self.state.frame - self.shot.frame_start
        time = float(self.model.frame_times[row])
        boids, before, share = state.boids, state.previous, time - self.state.step + 1
        position, rotation = boids.position, boids.rotation
        if share < 1:
            boids, share = boids.block(slice(len(before))), max(share, 0)
            gain = boids.velocity - before.velocity
            if DRIFT in boids:  # one that starts to land adds its drift to its velocity, which is no gain
                gain = np.where(
                    (boids.mode == FLUTTERING) & boids.applied_force.any(axis=0), boids.applied_force * STEP, gain
                )
            bow = gain * (share * (1 - share) * STEP / 2)
            position = before.position + (boids.position - before.position) * share - bow
            rotation = normalised(before.rotation + (boids.rotation - before.rotation) * share)
        indices = ((boids.born <= time) & ~boids.crushed).nonzero()[0]
        shown = Shown(boids.ids, position, rotation, boids.activity)
        if len(indices) < len(boids):
            shown = shown.picked(indices)
        if flock.colliders and row and self.shot.fps != STEPS_PER_SECOND:
            state = sweep_frame(flock, state, indices, shown, (float(self.model.frame_times[row - 1]), time))
            shown = state.shown
        if row and any(state.overrides):  # those of a pre-roll are not seen
            shown = replace(shown, overrides=state.overrides)
        return FlockState(state.boids, state.previous, shown, state.births)
