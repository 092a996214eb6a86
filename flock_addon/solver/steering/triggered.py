"""A behaviour that each boid enters and leaves by itself: its triggers, its delay, and how far each has eased in."""

from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from ...flight.arrays import Activity
from ...spatial.vectors import length, ramp, smoothstep
from ..clock import STEP, PoseTrack, Track
from ..navigation.navigator import ROUTE
from ..state import Attributes, Boids, attribute
from .behaviour import Behaviour, Bid, Setup, World


@dataclass(slots=True)
class Engagement(Attributes):
    engaged: np.ndarray = attribute(bool)
    waited: np.ndarray = attribute(np.float32)  # seconds since it was due to enter or leave
    degree: np.ndarray = attribute(np.float32)  # how far it has blended in, from 0 to 1


StateT = TypeVar("StateT", bound=Engagement)


class Triggered(Behaviour[StateT]):
    """A subclass names its `section` of the shot and its `state`, and says what a boid in it wants (`propose`)."""

    def __init__(self, settings: Any, key: str, setup: Setup) -> None:
        super().__init__(key, setup)
        self.settings, clock = settings, setup.clock
        self.pose = PoseTrack(settings, clock)
        self.weight, self.reach = Track(settings.weight, clock), Track(settings.reach, clock)
        first, last = settings.frames
        self.opens = -np.inf if first is None else clock.time(first)
        self.closes = np.inf if last is None else clock.time(last)

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return [cls(settings, key, setup) for settings, key in cls.ranked(setup)]

    @classmethod
    def ranked(cls, setup: Setup) -> list[tuple[Any, str]]:
        """Its items with their keys, by rising priority."""
        items = setup.items(cls.section)
        ranks = ((cls.precedence(item, at, setup.flock), at) for at, (item, _) in enumerate(items))
        return [items[at] for _, at in sorted((rank, at) for rank, at in ranks if rank is not None)]

    def on_birth(self, newborn: Boids, state: StateT, living: Boids, step: int) -> Boids:
        """With no trigger to wait for, a boid is born in it."""
        if self.settings.chance == 1 and not self.reach.at(step) and self.is_open(step):
            state.engaged[:], state.degree[:] = True, 1
            self.begin(newborn, state, np.arange(len(newborn)), step)
        return newborn

    def is_open(self, step: int) -> bool:
        return self.opens <= step < self.closes and float(self.weight.at(step)) > 0

    def triggers(self, boids: Boids, state: StateT, world: World) -> np.ndarray:
        """Who should be in it, frames and chance aside."""
        reach = float(self.reach.at(world.step)) or np.inf
        return state.engaged | (length(boids.position - self.pose.at(world.step).origin) <= reach)

    def begin(self, boids: Boids, state: StateT, who: np.ndarray, step: int) -> None:
        """Sets up those who enter."""

    def sees_destination(self, boids: Boids, who: np.ndarray) -> np.ndarray:
        return self.has_won(boids, who) & (boids[ROUTE].in_sight[who] if ROUTE in boids else True)

    def bid(self, boids: Boids, state: StateT, world: World) -> Bid:
        step, weight = world.step, float(self.weight.at(world.step))
        self._switch(boids, state, self.triggers(boids, state, world) & self.is_open(step), step)
        state.degree = ramp(state.degree + (state.engaged * np.float32(2) - 1) * (STEP / self.settings.blend))
        who = np.flatnonzero(state.degree)
        return Bid(who, smoothstep(state.degree[who]) * min(weight, 1), max(weight, 1))

    def retrace(self, boids: Boids, state: StateT, present: np.ndarray, world: World) -> None:
        """The boids' activity says who was in it."""
        held = np.where(state.engaged, boids.activity != Activity.CRUISING, boids.activity == self.activity)
        held &= present & self.triggers(boids, state, world) & self.is_open(world.step)
        if len(entering := np.flatnonzero(held & ~state.engaged)):
            self.begin(boids, state, entering, world.step)
        state.engaged[:], state.degree[:] = held, held
        if held.any():
            self.propose(boids, state, np.flatnonzero(held), world)

    def resume(self, boids: Boids, state: StateT, world: World, time: float) -> None:
        """Puts back those who were in it, whatever chance would now say."""
        held = (boids.activity == self.activity) & self.triggers(boids, state, world) & self.is_open(world.step)
        if len(entering := np.flatnonzero(held & ~state.engaged)):
            self.begin(boids, state, entering, world.step)
        state.engaged[held], state.degree[held] = True, 1

    def _switch(self, boids: Boids, state: StateT, wanted: np.ndarray, step: int) -> None:
        settings, engaged = self.settings, state.engaged
        pending, due = state.waited > 0, wanted != engaged
        if settings.chance < 1 or settings.quit_chance:
            draw = self.rng.uniform(boids.ids, f"{self.key} {step}")[0]
            enters, quits = (draw < 1 - (1 - chance) ** STEP for chance in (settings.chance, settings.quit_chance))
            due = np.where(engaged, due | quits | pending, due & (enters | pending))
        state.waited = (state.waited + np.float32(STEP)) * due
        if not due.any():
            return
        switches = state.waited > self.delays(boids, state)
        state.engaged, state.waited = engaged ^ switches, state.waited * ~switches
        if len(entering := np.flatnonzero(switches & ~engaged)):
            self.begin(boids, state, entering, step)

    def delays(self, boids: Boids, state: StateT) -> np.ndarray:
        return self.settings.delay * (0.25 + 1.5 * self.rng.uniform(boids.ids, f"{self.key} delay")[0])
