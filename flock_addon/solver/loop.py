"""A seamless loop, in two passes.

The first flies the shot once, unseen. Its last state, with the clock put back, starts the second, which is the take.
Late in that, every boid flies back onto its trail from the first pass. The state is then swapped for the first pass's
own, and so the rest is the very flight that led to the first frame.
"""

import math
from dataclasses import replace

import numpy as np

from ..memory import require_memory
from .behaviours.loop.loop_closure import LoopClosure
from .behaviours.loop.recorded_trail import BYTES_PER_BOID_STEP, RecordedTrail
from .clock import STEPS_PER_SECOND
from .model import Model
from .modes import FLUTTERING
from .state import FlockState, State

CLOSURE_SECONDS, CLOSURE_CIRCLES = 9, 4  # whichever is longer
SHORTEST_CLOSURE = 3 * STEPS_PER_SECOND
EXACT_STEPS = 2  # on the trail before the swap


class Loop:
    def __init__(self, model: Model) -> None:
        self.model, self.first_step = model, math.ceil(model.frame_times[0])
        self.last_step = self.first_step + model.period  # of the first pass
        behaviours = [behaviour for flock in model.flocks for behaviour in flock.arbiter.behaviours]
        self.closures = [behaviour for behaviour in behaviours if isinstance(behaviour, LoopClosure)]
        busy = [times for behaviour in behaviours for times in behaviour.busy_times()]
        seconds = max([CLOSURE_SECONDS, *(CLOSURE_CIRCLES * flock.flock.circle_seconds for flock in model.flocks)])
        last = math.floor(model.frame_times[-1]) - 1
        first, self.swap_step = _quiet_steps(self.first_step, last, round(seconds * STEPS_PER_SECOND), busy)
        boids, steps = model.shot.boid_count, self.swap_step - first + 1
        require_memory(boids * steps * BYTES_PER_BOID_STEP, f"The looped trails of {boids:,} boids", "Lower the count")
        self.trails = self._blank_trails(first)
        self.start: State | None = None  # of the second pass
        self.swap: State | None = None
        self._has_run_in = False

    def _blank_trails(self, first: int) -> list[RecordedTrail]:
        closed = self.swap_step - EXACT_STEPS
        return [RecordedTrail.blank(first, closed, self.swap_step, flock.flock.count) for flock in self.model.flocks]

    def recorded(self, state: State) -> State:
        """Each step of the first pass. A flock that is still filling up or landing gets one more."""
        for trail, flock_state, flock in zip(self.trails, state.flocks, self.model.flocks, strict=True):
            if trail.first <= state.step <= trail.last:
                trail.record(flock_state.boids, state.step, flock.flock.speed)
        if state.step == self.swap_step:
            self.swap = state
        if state.step < self.last_step:
            return state
        flocks = tuple(replace(flock, boids=flock.boids.put_back(self.model.period)) for flock in state.flocks)
        start = State(self.first_step, self.model.shot.frame_start, flocks)
        if not self._has_run_in and any(map(_is_unsettled, self.trails, flocks)):
            self._has_run_in, self.trails = True, self._blank_trails(self.trails[0].first)
            return self.recorded(start)
        self.start = start
        self.close_onto(self.trails)
        return state

    def close_onto(self, trails: list[RecordedTrail]) -> None:
        for closure, trail in zip(self.closures, trails, strict=True):
            closure.trail = trail

    def closed(self, state: State) -> State:
        """Each step of the second pass."""
        if not self.swap or state.step != self.swap_step:
            return state
        pairs = zip(self.swap.flocks, state.flocks, strict=True)
        return replace(
            state,
            flocks=tuple(replace(first, shown=second.shown, overrides=second.overrides) for first, second in pairs),
        )


def _is_unsettled(trail: RecordedTrail, state: FlockState) -> bool:
    """Whether some came late who will still be there when their turn comes again."""
    boids = state.boids
    is_full = len(boids) == len(state.births) and (trail.since > trail.first).any()
    has_changed = trail.stays[boids.ids] & trail.has_landed[boids.ids] != (boids.mode == FLUTTERING)
    return bool(is_full or has_changed.any())


def _quiet_steps(first: int, last: int, wanted: int, busy: list[tuple[float, float]]) -> tuple[int, int]:
    """The latest stretch in which nothing else is asked of the flocks, or else the longest."""
    steps = np.arange(first, last + 1)
    is_busy = np.any([steps == first, *((start < steps) & (steps < end) for start, end in busy)], axis=0)
    quiet = np.minimum(steps - np.maximum.accumulate(np.where(is_busy, steps, first)), wanted)
    if quiet.max() < SHORTEST_CLOSURE:
        return max(first, last - wanted), last
    end = len(steps) - 1 - int(quiet[::-1].argmax())
    return first + end - int(quiet[end]), first + end
