"""One state of a boid's state machine: its triggers, its delay, and the degree to which each boid is in it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...flight.arrays import Activity
from ...shot.flocks import Flock
from ...shot.model import Shot
from ...spatial.vectors import length, ramp
from ..clock import STEP, Clock, PoseTrack, Track
from ..rng import Rng
from ..state import Boids
from ..steering import SteeringTarget

Catches = dict[int, np.ndarray]  # ids, by the index of their flock
Notes = dict[str, np.ndarray]


class Moment(NamedTuple):
    step: int
    flocks: list[Boids]
    caught: Catches


@dataclass(frozen=True)
class Stage:
    shot: Shot
    index: int
    clock: Clock

    @property
    def flock(self) -> Flock:
        return self.shot.flocks[self.index]


class Wish(NamedTuple):
    way: np.ndarray
    pace: Any = 1.0
    sociable: Any = 1.0


class Behaviour:
    """Subclasses say what draws a boid in (`triggers`), what it remembers, and what it then wants (`wish`)."""

    activity = Activity.PATROLLING
    has_progress = False  # whether how far a boid has got depends on all its flight so far

    def __init__(self, settings: Any, key: str, stage: Stage) -> None:
        self.settings, self.key, self.flock, clock = settings, key, stage.flock, stage.clock
        self.rng, self.pose = Rng(stage.shot.seed, stage.index), PoseTrack(settings, clock)
        self.weight, self.reach = Track(settings.weight, clock), Track(settings.reach, clock)
        first, last = settings.frames
        self.opens = -np.inf if first is None else clock.time(first)
        self.closes = np.inf if last is None else clock.time(last)

    def fresh_notes(self, count: int) -> Notes:
        return {
            "engaged": np.zeros(count, bool),
            "waited": np.zeros(count, np.float32),
            "degree": np.zeros(count, np.float32),
        }

    def enrol(self, newborn: Boids, notes: Notes, living: Notes | None, step: int) -> Boids:
        """With no trigger to wait for, a boid is born in the state."""
        if self.settings.chance == 1 and not self.reach.at(step) and self.is_open(step):
            notes["engaged"][:], notes["degree"][:] = True, 1
            self.begin(newborn, notes, np.arange(len(newborn)), step)
        return newborn

    def is_open(self, step: int) -> bool:
        return self.opens <= step < self.closes and float(self.weight.at(step)) > 0

    def triggers(self, boids: Boids, notes: Notes, moment: Moment) -> np.ndarray:
        """Who should be in the state, frames and chance aside."""
        reach = float(self.reach.at(moment.step)) or np.inf
        return notes["engaged"] | (length(boids.position - self.pose.at(moment.step).origin) <= reach)

    def begin(self, boids: Boids, notes: Notes, who: np.ndarray, step: int) -> None:
        """Takes notes on those who enter the state."""

    def wish(self, boids: Boids, notes: Notes, who: np.ndarray, moment: Moment) -> Wish:
        raise NotImplementedError

    def finish(self, boids: Boids, notes: Notes, target: SteeringTarget, step: int) -> Boids:
        return boids

    def moved(self, boids: Boids, notes: Notes, step: int) -> Boids:
        return boids

    def act(self, boids: Boids, notes: Notes, target: SteeringTarget, moment: Moment) -> Boids:
        """Writes into `notes` and `target`, which are this step's own copies, as is `boids.activity`."""
        step, settings, weight = moment.step, self.settings, float(self.weight.at(moment.step))
        self._switch(boids, notes, self.triggers(boids, notes, moment) & self.is_open(step), step)
        notes["degree"] = ramp(notes["degree"] + (notes["engaged"] * np.float32(2) - 1) * (STEP / settings.blend))
        if len(who := np.flatnonzero(notes["degree"])):
            wish, degree = self.wish(boids, notes, who, moment), notes["degree"][who]
            share = degree * degree * (3 - 2 * degree) * min(weight, 1)
            target.way[:, who] += (wish.way * max(weight, 1) - target.way[:, who]) * share
            target.pace[who] += (wish.pace - target.pace[who]) * share
            target.sociable[who] += (wish.sociable - target.sociable[who]) * share
            if self.activity:
                boids.activity[who[degree > 0.5]] = self.activity
        return self.finish(boids, notes, target, step)

    def retrace(self, boids: Boids, notes: Notes, present: np.ndarray, moment: Moment) -> None:
        """One step of a locked flight, for a state that `has_progress`. The boids' activity says who was in it."""
        engaged = notes["engaged"]
        held = np.where(engaged, boids.activity != Activity.CRUISING, boids.activity == self.activity)
        held &= present & self.triggers(boids, notes, moment) & self.is_open(moment.step)
        if len(entering := np.flatnonzero(held & ~engaged)):
            self.begin(boids, notes, entering, moment.step)
        engaged[:], notes["degree"][:] = held, held
        if held.any():
            self.wish(boids, notes, np.flatnonzero(held), moment)

    def resume(self, boids: Boids, notes: Notes, moment: Moment, time: float) -> None:
        """On a locked frame, puts back in the state those who were in it, whatever chance would now say."""
        held = (boids.activity == self.activity) & self.triggers(boids, notes, moment) & self.is_open(moment.step)
        if len(entering := np.flatnonzero(held & ~notes["engaged"])):
            self.begin(boids, notes, entering, moment.step)
        notes["engaged"][held], notes["degree"][held] = True, 1

    def _switch(self, boids: Boids, notes: Notes, wanted: np.ndarray, step: int) -> None:
        settings, engaged = self.settings, notes["engaged"]
        pending = notes["waited"] > 0
        due = wanted != engaged
        if settings.chance < 1 or settings.quit_chance:
            luck = self.rng.uniform(boids.ids, f"{self.key} {step}")[0]
            enters, quits = (luck < 1 - (1 - chance) ** STEP for chance in (settings.chance, settings.quit_chance))
            due = np.where(engaged, due | quits | pending, due & (enters | pending))
        notes["waited"] = (notes["waited"] + np.float32(STEP)) * due
        if not due.any():
            return
        switches = notes["waited"] > self.delays(boids, notes)
        notes["engaged"], notes["waited"] = engaged ^ switches, notes["waited"] * ~switches
        if len(entering := np.flatnonzero(switches & ~engaged)):
            self.begin(boids, notes, entering, step)

    def delays(self, boids: Boids, notes: Notes) -> np.ndarray:
        return self.settings.delay * (0.25 + 1.5 * self.rng.uniform(boids.ids, f"{self.key} delay")[0])
