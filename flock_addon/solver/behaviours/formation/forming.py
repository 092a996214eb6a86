"""Gathering into a shape, holding it, and letting it go."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ....shot.direction import Formation
from ....spatial.partition import matched
from ....spatial.vectors import dot, length
from ...clock import STEP, STEPS_PER_SECOND
from ...guidance.arrival_timing import TOLERANCE, too_late
from ...guidance.rendezvous import Plan, Reference, Rendezvous, steps_to_reach
from ...navigation.destination import Destination
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import NOWHERE, Proposal
from ...steering.triggered import Triggered
from .places import Places

GATHERING_SECONDS = 4.5  # besides the flight to the shape and across it
SOONEST_STEPS = 18


@dataclass(slots=True)
class FormationState(Plan):
    place: np.ndarray = attribute(np.int32, first=-1)
    sense: np.ndarray = attribute(np.int8)  # see Places.at


class Forming(Triggered[FormationState]):
    section, state = "formations", FormationState

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return super().build(setup) if setup.flock.count else []

    @classmethod
    def precedence(cls, item: Any, place: int, flock: Any) -> float | None:
        """A later shape overrides an earlier, so one with no frame to dissolve on holds until the next gathers."""
        return -np.inf if item.frame_start is None else item.frame_start

    def __init__(self, formation: Formation, key: str, setup: Setup) -> None:
        super().__init__(formation, key, setup)
        self.setup, self.formed, self.rendezvous = setup, self.opens, Rendezvous(setup)
        others = [other for other, _ in setup.items("formations") if other is not formation]
        times = [setup.clock.time(frame) for other in others for frame in other.frames if frame is not None]
        self.opens = max((time for time in times if time < self.formed), default=-np.inf)
        if self.closes == np.inf:
            self.closes = min((time for time in times if time > self.formed), default=np.inf)
        first = max(self.formed, setup.clock.time(setup.shot.frame_start))
        self.places = Places(formation, key, setup, first, self.closes)
        self.destinations = [Destination(f"formation {formation.label(key)}", self.places.centre, self.flock.gap)]

    def busy_times(self) -> list[tuple[float, float]]:
        return [(self.formed, self.closes)] if self.closes < np.inf else []

    def on_birth(self, newborn: Boids, state: FormationState, living: Boids, step: int) -> Boids:
        return newborn

    def delays(self, boids: Boids, state: FormationState) -> np.ndarray:
        """All set out together, so that they can share out the places."""
        return super().delays(boids, state) * state.engaged

    def _steps_needed(self, boids: Boids, step: int) -> float:
        metres = float(np.median(self.destinations[0].distance(boids.position, step))) + self.places.extent
        return (metres / self.flock.speed + GATHERING_SECONDS) * STEPS_PER_SECOND

    def triggers(self, boids: Boids, state: FormationState, world: World) -> np.ndarray:
        step = world.step
        is_due = self.is_open(step) and (state.engaged.any() or step + self._steps_needed(boids, step) > self.formed)
        return super().triggers(boids, state, world) & is_due

    def _track(self, state: FormationState) -> Reference:
        return lambda time, who: self.places.at(time, state.place[who], state.sense[who])

    def begin(self, boids: Boids, state: FormationState, who: np.ndarray, step: int) -> None:
        state.place[who], places, position = -1, self.places, boids.position[:, who]
        free = np.setdiff1d(np.arange(self.flock.count), state.place[state.engaged])
        # Neighbours in the list are neighbours in the shape, so any even stride fills it evenly.
        shift = self.rng.uniform(boids.ids[who[:1]], f"{self.key} shift")[0].astype(float)
        chosen = free[((np.arange(len(who)) + shift) * (len(free) / len(who))).astype(int)]
        is_first = state.engaged.sum() == len(who)
        sense = np.full(
            len(who), self._sense(boids, who, step) if is_first else state.sense[state.place >= 0][:1], np.int8
        )
        wanted = self.formed if self.formed > -np.inf else step + self._steps_needed(boids, step)
        wanted = max(wanted, step + SOONEST_STEPS)
        order = matched(position, places.at(wanted, chosen, sense))
        state.place[who], state.sense[who] = chosen[order], sense
        steps = steps_to_reach(self.flock, boids, who, self._track(state)(wanted, who), self.destinations[0], step)
        if step + steps > wanted + TOLERANCE:
            wanted = step + steps + STEPS_PER_SECOND
            if is_first and self.settings.frame_start is not None:
                state.sense[who] = 0
                too_late(self.setup, self.destinations[0].label, self.settings.frame_start, wanted)
        self.rendezvous.plan(self.flock, boids, state, who, self._track(state), step, wanted)

    def _sense(self, boids: Boids, who: np.ndarray, step: int) -> int:
        """It passes through from the side that it is on, or is just coming from."""
        places = self.places
        seconds = (self.formed - step) * STEP
        coming = places.centre(places.formed) - boids.position[:, who] + boids.velocity[:, who] * (seconds < 2)
        onward = dot(coming, places.pose.at(places.formed).turned(places.normal)).mean()
        return (1 if onward >= 0 else -1) * bool(places.can_pass and self.formed > -np.inf)

    def propose(self, boids: Boids, state: FormationState, who: np.ndarray, world: World) -> Proposal:
        proposal = self.rendezvous.follow(self.flock, boids, state, who, self._track(state), world.step)
        is_far = length(boids.position[:, who] - self.places.centre(world.step)) > self.places.extent + self.flock.speed
        proposal.destination = np.where(is_far & state.engaged[who], 0, NOWHERE)
        return proposal

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        self.rendezvous.trust(boids, boids[self.slot], self._track(boids[self.slot]), distances, step)
