"""A seamless loop, in two passes.

The first flies the shot once, unseen. Its last state, with the clock put back, starts the second, which is the take.
Late in that, every boid flies back onto its trail from the first pass. The state is then swapped for the first pass's
own, and so the rest is the very flight that led to the first frame.
"""

import math
from dataclasses import replace

import numpy as np

from .behaviours.homing import HomeTrail, Homing
from .clock import STEPS_PER_SECOND
from .model import Model
from .state import State

HOMING_STEPS = 9 * STEPS_PER_SECOND
SHORTEST_HOMING = 3 * STEPS_PER_SECOND
EXACT_STEPS = 2  # on the trail before the swap


class Loop:
    def __init__(self, model: Model) -> None:
        self.model, self.first_step = model, math.ceil(model.frame_times[0])
        self.last_step = self.first_step + model.period  # of the first pass
        behaviours = [own for flock in model.flocks for own in flock.director.behaviours]
        self.homings = [own for own in behaviours if isinstance(own, Homing)]
        busy = [times for own in behaviours for times in own.busy_times()]
        first, self.swap_step = _quiet_steps(self.first_step, math.floor(model.frame_times[-1]) - 1, busy)
        closed = self.swap_step - EXACT_STEPS
        self.trails = [HomeTrail.blank(first, closed, self.swap_step, own.flock.count) for own in model.flocks]
        self.start: State | None = None  # of the second pass
        self.swap: State | None = None

    def record(self, state: State) -> None:
        """Each step of the first pass."""
        for trail, own in zip(self.trails, state.flocks, strict=True):
            if trail.first <= state.step <= trail.last:
                trail.record(own.boids, state.step)
        if state.step == self.swap_step:
            self.swap = state
        if state.step == self.last_step:
            flocks = tuple(replace(own, boids=own.boids.put_back(self.model.period)) for own in state.flocks)
            self.start = State(self.first_step, self.model.shot.frame_start, flocks)
            self.home_on(self.trails)

    def home_on(self, trails: list[HomeTrail]) -> None:
        for homing, trail in zip(self.homings, trails, strict=True):
            homing.trail = trail

    def closed(self, state: State) -> State:
        """Each step of the second pass."""
        if not self.swap or state.step != self.swap_step:
            return state
        pairs = zip(self.swap.flocks, state.flocks, strict=True)
        return replace(state, flocks=tuple(replace(first, shown=own.shown) for first, own in pairs))


def _quiet_steps(first: int, last: int, busy: list[tuple[float, float]]) -> tuple[int, int]:
    """The latest stretch in which nothing else is asked of the flocks, or else the longest."""
    steps = np.arange(first, last + 1)
    is_busy = np.any([steps == first, *((start < steps) & (steps < end) for start, end in busy)], axis=0)
    quiet = np.minimum(steps - np.maximum.accumulate(np.where(is_busy, steps, first)), HOMING_STEPS)
    if quiet.max() < SHORTEST_HOMING:
        return max(first, last - HOMING_STEPS), last
    end = len(steps) - 1 - int(quiet[::-1].argmax())
    return first + end - int(quiet[end]), first + end
