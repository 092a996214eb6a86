"""Watching, following and chasing an animated object or another flock."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from ....flight.arrays import Activity
from ....shot.direction import Encounter
from ....spatial.neighbours import Sight, nearest_in_view
from ....spatial.vectors import across, dot, length, nearest_approach, unit
from ...clock import STEP, STEPS_PER_SECOND, PoseTrack
from ...guidance.seek import approach, in_lane
from ...modes import offsets_to
from ...navigation.destination import Destination
from ...perception.neighbours import LOOK_STEPS
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import NOWHERE, Proposal
from ...steering.triggered import Engagement, Triggered

UNLIMITED = 1e5  # metres
LOSING = 1.3  # of the reach, at which what was noticed is lost again
REST_SECONDS = 3  # after a catch
LONGEST_FORECAST = 3.0  # seconds


def interception(offset: np.ndarray, drift: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """To where it can be met: match its speed across the line of sight, and close with the rest."""
    sight = unit(offset)
    sideways = across(drift, sight)
    closing = np.sqrt(np.maximum(speed**2 - dot(sideways, sideways), 0.1 * speed**2))
    seconds = length(offset) / np.maximum(closing - dot(drift, sight), 0.05 * speed)
    return offset + drift * np.minimum(seconds, 3 * LONGEST_FORECAST)


@dataclass(slots=True)
class Watching(Engagement):
    subject: np.ndarray = attribute(np.int32, first=-1)  # its id
    place: np.ndarray = attribute(np.float64, 3)
    drift: np.ndarray = attribute(np.float32, 3)


StateT = TypeVar("StateT", bound=Watching)


class Encountering(Triggered[StateT]):
    """Tracks one subject for each boid: the object, or the nearest boid of the other flock that it has seen."""

    actions: ClassVar[tuple[str, ...]] = ()
    section, keeps_subject = "encounters", False

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return [cls(item, key, setup) for item, key in cls.ranked(setup) if item.other_flock != setup.flock.name]

    @classmethod
    def precedence(cls, item: Any, place: int, flock: Any) -> float | None:
        return place if item.action in cls.actions else None

    def __init__(self, encounter: Encounter, key: str, setup: Setup, other: int | None = None) -> None:
        super().__init__(encounter, key, setup)
        names = [flock.name for flock in setup.shot.flocks]
        self.other = other if encounter.other_flock is None else names.index(encounter.other_flock)
        self.other_count = 1 if self.other is None else setup.shot.flocks[self.other].count
        self.cosine = math.cos(math.radians(self.flock.view_angle / 2))
        self.destination = 0 if self.keeps_subject else NOWHERE
        if self.keeps_subject:
            self.destinations = [self._place(f"encounter {encounter.label(key)}", setup)]

    def _place(self, label: str, setup: Setup) -> Destination:
        if self.other is None:
            return Destination(label, lambda time: self.pose.at(time).origin, self.flock.gap)
        home = PoseTrack(setup.shot.flocks[self.other].emitters[0], setup.clock).at(0).origin
        return Destination(label, lambda time: home, self.flock.gap, quarry=lambda boids: boids[self.slot].place)

    def on_birth(self, newborn: Boids, state: StateT, living: Boids, step: int) -> Boids:
        return newborn

    def triggers(self, boids: Boids, state: StateT, world: World) -> np.ndarray:
        step, reach = world.step, float(self.reach.at(world.step)) or UNLIMITED
        if self.other is None:
            ids, places = np.zeros(1, np.int32), self.pose.at(step).origin
            drifts = (places - self.pose.at(step - 1).origin) * STEPS_PER_SECOND
        else:
            others = world.flocks[self.other]
            here = np.flatnonzero(~others.leaving)
            ids, places, drifts = others.ids[here], others.position[:, here], others.velocity[:, here]
        if not len(ids):
            state.subject[:] = -1
            return np.zeros(len(boids), bool)
        index_of = np.full(self.other_count + 1, -1)
        index_of[ids] = np.arange(len(ids))
        index = index_of[state.subject]
        index[length(places[:, index] - boids.position) > LOSING * reach] = -1
        # One whose subject has just gone looks for the next at once, or it would begin to give up.
        is_look = step % LOOK_STEPS == 0 or (self.keeps_subject and (state.subject[index < 0] >= 0).any())
        if is_look and (looking := (index < 0) | (not self.keeps_subject)).any():
            points = (np.concatenate([places, boids.position], axis=1) - places[:, :1]).astype(np.float32)
            headings = np.concatenate([np.zeros(places.shape, np.float32), boids.heading], axis=1)
            askers, guess = np.concatenate([np.zeros(len(ids), bool), looking]), np.full(points.shape[1], min(reach, 5))
            found = nearest_in_view(points, headings, Sight(1, reach, self.cosine), guess, askers, len(ids))[
                0, len(ids) :
            ]
            index = np.where(found < len(ids), found, index)
        sees = index >= 0
        state.subject[:], state.drift[:] = np.where(sees, ids[index], -1), drifts[:, index] * sees
        state.place = np.where(sees, places[:, index], state.place)
        return sees

    def offsets(self, boids: Boids, state: StateT, who: np.ndarray) -> np.ndarray:
        return offsets_to(state.place[:, who], boids, who)


class Following(Encountering[Watching]):
    state, actions, keeps_subject = Watching, ("follow",), True

    def propose(self, boids: Boids, state: Watching, who: np.ndarray, world: World) -> Proposal:
        """Each has a place of its own in the leader's wake."""
        flock, drift = self.flock, state.drift[:, who]
        gap = flock.gap
        size, ahead = 0.5 * gap * flock.count ** (1 / 3), unit(drift)
        place = in_lane(ahead, boids.lane[:, who]) * size - ahead * (2 * gap + 3 * size * boids.randoms[0, who])
        wanted = drift + (self.offsets(boids, state, who) + place) / 1.2
        pace = np.minimum(length(wanted) / flock.speed, flock.top_speed)
        return Proposal(unit(wanted) / flock.instincts.goal_time, pace, self.destination)


@dataclass(slots=True)
class ChaseState(Watching):
    rested: np.ndarray = attribute(np.float64, first=-np.inf, is_time=True)  # the step from which it will chase again
    caught: np.ndarray = attribute(np.int32, first=-1)  # on this step


class Chasing(Encountering[ChaseState]):
    state, actions, keeps_subject = ChaseState, ("seek", "pursue"), True
    activity, interrupts = Activity.CHASING, True

    def kills(self, boids: Boids, flock_index: int) -> np.ndarray:
        caught = boids[self.slot].caught
        return caught[(caught >= 0) & (self.settings.prey_vanishes and self.other == flock_index)]

    def without_kills(self, boids: Boids) -> Boids:
        return boids.having(self.slot, replace(boids[self.slot], caught=np.full(len(boids), -1, np.int32)))

    def triggers(self, boids: Boids, state: ChaseState, world: World) -> np.ndarray:
        sees = super().triggers(boids, state, world) & (state.rested <= world.step)
        offset, stride = self.offsets(boids, state, np.arange(len(boids))), (state.drift - boids.velocity) * STEP
        caught = (
            sees
            & state.engaged
            & self.has_won(boids)
            & (nearest_approach(offset, stride) <= self.settings.catch_radius)
        )
        state.caught = np.where(caught, state.subject, np.int32(-1))
        state.rested[caught], state.engaged[caught] = world.step + REST_SECONDS * STEPS_PER_SECOND, False
        state.subject[caught | ~sees] = -1
        return sees & ~caught

    def propose(self, boids: Boids, state: ChaseState, who: np.ndarray, world: World) -> Proposal:
        flock, offset, drift = self.flock, self.offsets(boids, state, who), state.drift[:, who]
        if self.settings.action == "pursue":
            offset = interception(offset, drift, np.maximum(length(boids.velocity[:, who]), flock.speed))
        way = approach(flock, boids, who, offset, self.settings.catch_radius)
        return Proposal(way * 1.5 * (state.subject[who] >= 0), flock.top_speed, self.destination, sociability=0.1)
