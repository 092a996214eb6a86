"""A seamless loop. It is flown lap after lap, unseen, and the take is made of the last two laps.

The first lap is a run-in. In the next, every boid that stays is steered back to its trail of the lap before. What is
left of the gap is bent out of the recorded trail, and the boid flies the bent one. If any cannot, another lap is flown.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np

from ..errors import FlockError
from ..memory import require_memory
from .behaviours.loop.joining import join_onto, spliced
from .behaviours.loop.lap import Lap
from .behaviours.loop.loop_closure import Course, LoopClosure
from .behaviours.loop.playback import Playback
from .behaviours.loop.wheel import wheel_for
from .clock import STEP, STEPS_PER_SECOND
from .guidance.recorded_trail import BYTES_PER_BOID_STEP, RecordedTrail
from .model import Model
from .state import NO_COUNTS, FlockState, State

CLOSURE_SECONDS, CLOSURE_CIRCLES = 9, 4  # whichever is longer
SHORTEST_CLOSURE = 3 * STEPS_PER_SECOND
MOST_CLOSING_LAPS = 3
SURE_SECONDS, SURE_CIRCLES = 10, 1.5  # a loop that is longer than both closes in any ordinary set
SPARE_LIFE = 1.25

Stepper = Callable[[State], State]  # flies a step, or gives the same state while it is still finding routes


class OpenLoopError(FlockError):
    """Some boids cannot close the loop."""


class Loop:
    def __init__(self, model: Model) -> None:
        self.model, self.first_step = model, math.ceil(model.frame_times[0])
        self.last_step = self.first_step + model.period - 1
        behaviours = [behaviour for flock in model.flocks for behaviour in flock.arbiter.behaviours]
        self.closures = [behaviour for behaviour in behaviours if isinstance(behaviour, LoopClosure)]
        busy = [times for behaviour in behaviours for times in behaviour.busy_times()]
        seconds = max([CLOSURE_SECONDS, *(CLOSURE_CIRCLES * flock.flock.circle_seconds for flock in model.flocks)])
        self.closing_steps = round(seconds * STEPS_PER_SECOND)
        self.quiet_from, self.join = _quiet_steps(self.first_step, self.last_step, self.closing_steps, busy)
        self.steered_from = max(self.quiet_from, self.join - self.closing_steps)
        boids = model.shot.boid_count
        needed = 4 * boids * model.period * BYTES_PER_BOID_STEP
        require_memory(needed, f"The looped trails of {boids:,} boids", "Lower the count")
        self.playbacks: list[Playback] = []  # one for each flock, once the loop is closed
        self.plain: list[Playback] = []  # the same, before any lock has led it elsewhere
        self.steps_flown = 0

    @property
    def progress(self) -> float:
        """The number of laps is not known in advance."""
        return 1 if self.playbacks else 1 - 0.45 ** (self.steps_flown / self.model.period)

    def closing(self, stepper: Stepper) -> Generator[None, None, None]:
        laps, state = yield from self._run_in(stepper)
        wheels = [self._wheel(*each) for each in zip(self.closures, laps, state.flocks, strict=True)]
        if any(wheels):
            self.steer_onto([self._course(lap, wheel) for lap, wheel in zip(laps, wheels, strict=True)])
            laps, state = yield from self._whole_lap(stepper, state)
        for attempt in range(MOST_CLOSING_LAPS):
            # A wheel that cannot be flown truly gives way to what was flown.
            pairs = zip(laps, wheels, strict=True)
            self.steer_onto([self._course(lap, None if attempt else wheel) for lap, wheel in pairs])
            earlier, (laps, state) = laps, (yield from self._whole_lap(stepper, state))
            trails = [spliced(*pair, self.join) for pair in zip(earlier, laps, strict=True)]
            for closure, before, lap, trail in zip(self.closures, earlier, laps, trails, strict=True):
                ease = self.join - self.steered_from
                ids, settling = np.flatnonzero(lap.stays), self.model.period - 1 - ease
                if not (yield from join_onto(closure.setup, trail, before.trail, ids, self.join, ease, settling)):
                    break
            else:
                self.plain = self.playbacks = [
                    Playback(trail, lap.overrides_until(self.join, before), flock.births)
                    for trail, before, lap, flock in zip(trails, earlier, laps, state.flocks, strict=True)
                ]
                return
        flock = closure.flock
        seconds = max(SURE_SECONDS, SURE_CIRCLES * flock.circle_seconds, 1.5 * self.model.period * STEP)
        raise self._refusal(closure, "cannot fly back to where it began", seconds)

    def played_step(self, state: State) -> State:
        step, pairs = max(state.step + 1, self.first_step), zip(self.playbacks, state.flocks, strict=True)
        return State(step, state.frame, tuple(playback.on(step, flock) for playback, flock in pairs))

    def steer_onto(self, courses: list[Course]) -> None:
        for closure, course in zip(self.closures, courses, strict=True):
            closure.steer_onto(course)

    def flying(self, stepper: Stepper, state: State, last: int) -> Generator[None, None, tuple[list[Lap], State]]:
        """Records from this state up to the `last` step, which ends any course. Gives the state on the step after."""
        laps = [
            Lap.blank(self.first_step, last + 1 - self.first_step, flock.flock.count) for flock in self.model.flocks
        ]
        while state.step <= last:
            for lap, flock in zip(laps, state.flocks, strict=True):
                if state.step >= self.first_step:
                    lap.record(flock.boids, state.step, flock.overrides)
            before = replace(state, flocks=tuple(replace(flock, overrides=NO_COUNTS) for flock in state.flocks))
            while (state := stepper(before)) is before:
                yield None
            self.steps_flown += 1
            yield None
        for closure in self.closures:
            closure.course = None
        return laps, state

    def _whole_lap(self, stepper: Stepper, state: State) -> Generator[None, None, tuple[list[Lap], State]]:
        """Its last state has the clock put back, to start the next."""
        laps, state = yield from self.flying(stepper, state, self.last_step)
        for closure, lap in zip(self.closures, laps, strict=True):
            if lap.longest_life >= self.model.period:
                problem = "has boids that do not vanish before they are to be born again"
                raise self._refusal(closure, problem, SPARE_LIFE * lap.longest_life * STEP)
        flocks = tuple(replace(flock, boids=flock.boids.put_back(self.model.period)) for flock in state.flocks)
        return laps, State(self.first_step, state.frame, flocks)

    def _run_in(self, stepper: Stepper) -> Generator[None, None, tuple[list[Lap], State]]:
        """One lap, and another if a flock is still filling up or landing."""
        laps, state = yield from self._whole_lap(stepper, self.model.first_state())
        if any(map(self._is_unsettled, laps, state.flocks)):
            laps, state = yield from self._whole_lap(stepper, state)
        return laps, state

    def _is_unsettled(self, lap: Lap, state: FlockState) -> bool:
        """Whether some came late who will still be there when their turn comes again."""
        trail, row = lap.trail, self.steered_from - self.first_step
        is_full = len(state.boids) == len(state.births) and (lap.born_on > row).any()
        return bool(is_full or (trail.is_free[row] & trail.is_there[-1] & ~trail.is_free[-1]).any())

    def _flies_through(self, lap: Lap) -> np.ndarray:
        """Those who are in the air at the join, and have been there since the closing began."""
        rows = slice(self.steered_from - self.first_step, None)
        return lap.trail.is_there[rows].all(axis=0) & lap.trail.is_free[self.join - self.first_step]

    def _wheel(self, closure: LoopClosure, lap: Lap, state: FlockState) -> RecordedTrail | None:
        if self.quiet_from > self.first_step or self.join < self.last_step:
            return None
        boids = state.boids.picked(np.flatnonzero(self._flies_through(lap)[state.boids.ids]))
        is_directed = len(self.model.flocks[closure.setup.index].arbiter.behaviours) > 1
        return wheel_for(closure.setup, boids, lap.trail, is_directed)

    def _course(self, lap: Lap, wheel: RecordedTrail | None) -> Course:
        since = np.where(self._flies_through(lap), np.maximum(lap.born_on + self.first_step, self.quiet_from), np.inf)
        return Course(wheel or lap.trail, since, self.first_step if wheel else self.steered_from, self.join)

    def _refusal(self, closure: LoopClosure, problem: str, seconds: float) -> OpenLoopError:
        shot = self.model.shot
        return OpenLoopError(
            f"In a loop of {shot.frame_count:,} frames, flock {closure.flock.label(closure.setup.index)} {problem}."
            f" Make the loop {math.ceil(seconds * shot.fps):,} frames long, or turn Loop off"
        )


def _quiet_steps(first: int, last: int, wanted: int, busy: list[tuple[float, float]]) -> tuple[int, int]:
    """The latest long stretch in which nothing else is asked of the flocks, or else the longest."""
    steps = np.arange(first, last + 1)
    is_busy = np.any([steps == first, *((start < steps) & (steps < end) for start, end in busy)], axis=0)
    quiet = steps - np.maximum.accumulate(np.where(is_busy, steps, first))
    if quiet.max() < SHORTEST_CLOSURE:
        return max(first, last - wanted), last
    end = len(steps) - 1 - int(np.minimum(quiet, wanted)[::-1].argmax())
    return first + end - int(quiet[end]), first + end
