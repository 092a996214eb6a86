"""A hunter's stoops through a flock, and the hole that the flock opens round it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....flight.arrays import Activity
from ....shot.direction import Encounter
from ....shot.flocks import Flock
from ....shot.settings import Group
from ....spatial.vectors import TINY, UP, across, dot, length, ramp, unit
from ...clock import STEP
from ...guidance.seek import in_lane
from ...perception.neighbours import PERCEPTION
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import Proposal
from .encounters import Encountering, Watching, interception

PITCH_HEIGHT, PITCH_DISTANCE = 1.3, 1.8  # where a stoop begins, in seconds of cruise from the prey
CLIMBING, DIVING = 0, 1  # the first phases of a stoop; in the third it holds its line through the flock
LONGEST = np.array([6.0, 5.0, 1.0])  # seconds in each
COMMITTED = 0.8  # seconds from the prey, within which it holds its line
WARNING = 1.1  # seconds of a hunter's course that its prey avoid
TURN_SECONDS = 0.5  # for which they expect its turn to go on
HOLE = 5.0  # the room that they give it, in its own wingspans


def _other_flocks(setup: Setup) -> dict[int, Flock]:
    """An encounter that the artist has set up with one stands in for the hunt."""
    directed = {encounter.other_flock for encounter, _ in setup.items("encounters")}
    return {at: other for at, other in enumerate(setup.shot.flocks) if other.count and other.name not in directed}


@dataclass(slots=True)
class StoopState(Watching):
    phase: np.ndarray = attribute(np.int8)
    spent: np.ndarray = attribute(np.float32)  # seconds in it


class Stooping(Encountering[StoopState]):
    """Climbs above the flock, picks one bird, and dives through where it is going to be."""

    state, keeps_subject = StoopState, True
    activity, interrupts = Activity.CHASING, True

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        flock, others = setup.flock, _other_flocks(setup)
        prey = [at for at, other in others.items() if flock.hunts and not other.hunts and other.radius < flock.radius]
        # The last that has anybody in sight wins.
        return [cls(at, setup) for at in sorted(prey, key=lambda at: others[at].count * others[at].radius ** 2)]

    def __init__(self, prey: int, setup: Setup) -> None:
        super().__init__(Group(Encounter).read({"reach": 0}, ""), f"stooping {prey}", setup, prey)

    def propose(self, boids: Boids, state: StoopState, who: np.ndarray, world: World) -> Proposal:
        flock, offset, drift = self.flock, self.offsets(boids, state, who), state.drift[:, who]
        phase, spent, heading = state.phase[who], state.spent[who] + STEP, boids.heading[:, who]
        seconds, speed = length(offset) / flock.speed, np.maximum(length(boids.velocity[:, who]), flock.speed)
        meeting = interception(offset, drift, speed)
        aim = dot(unit(meeting), heading)
        is_poised = (spent > 2) & (-offset[2] > 0.6 * PITCH_HEIGHT * flock.speed) & (seconds > 1.5) & (seconds < 3.5)
        # A victim will dodge to the rim of the hole, so it is the line that is held, not the victim.
        is_lined_up = (length(meeting) < COMMITTED * speed) & (aim > 0.96)
        changes = np.choose(phase, [is_poised, is_lined_up, False]) | (spent > LONGEST[phase])
        state.phase[who], state.spent[who] = (phase + changes) % 3, spent * ~changes
        if len(picking := who[changes & (phase == CLIMBING)]):
            state.subject[picking] = self._victims(boids.ids[picking], world)

        pitch = offset + drift + (UP * PITCH_HEIGHT - unit(offset * (1 - UP)) * PITCH_DISTANCE) * flock.speed
        climb = unit(unit(pitch * (1 - UP)) + UP * np.clip(pitch[2] / flock.speed, -0.6, 0.8))
        way = np.choose(phase, [climb * 0.9, unit(meeting) * 3, heading]) / flock.instincts.goal_time
        # At speed it could not turn tightly enough, so it comes round first.
        haste = np.choose(phase, [0.05, ramp(4 * aim - 2.8), 1])
        return Proposal(way, 1 + (flock.top_speed - 1) * haste, self.destination, sociability=0.1)

    def resume(self, boids: Boids, state: StoopState, world: World, time: float) -> None:
        """One that is coming down on the flock goes on for whoever is most nearly on its line."""
        super().resume(boids, state, world, time)
        assert self.other is not None
        prey, speeds = world.flocks[self.other], length(boids.velocity)
        for at in np.flatnonzero((boids.heading[2] < 0) & (len(prey) > 0)):
            meeting = interception(prey.position - boids.position[:, at, None], prey.velocity, speeds[at])
            aims = dot(unit(meeting), boids.heading[:, at, None])
            if aims.max() > 0.5 or boids.position[2, at] > prey.position[2].max():
                state.phase[at], state.spent[at], state.subject[at] = DIVING, 0, prey.ids[aims.argmax()]

    def _victims(self, hunters: np.ndarray, world: World) -> np.ndarray:
        """For each, whichever of a few birds is deepest in the flock."""
        assert self.other is not None
        prey = world.flocks[self.other]
        if not len(prey):
            return np.full(len(hunters), -1)
        few = (self.rng.uniform(hunters, f"victim {world.step}", 8) * (len(prey) - 0.5)).astype(np.intp)
        return prey.ids[few[prey[PERCEPTION].far_distance[few].argmin(axis=0), np.arange(len(hunters))]]


class Parting(Encountering[Watching]):
    """Only those on a hunter's track leave it, so the flock opens round it and closes behind."""

    state = Watching
    activity, interrupts = Activity.FLEEING, True

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        flock, others = setup.flock, _other_flocks(setup).items()
        return [
            cls(at, setup) for at, other in others if other.hunts and not flock.hunts and other.radius > flock.radius
        ]

    def __init__(self, hunter: int, setup: Setup) -> None:
        other = setup.shot.flocks[hunter]
        self.safe_distance = HOLE * other.span
        reach = WARNING * other.speed * other.top_speed + self.safe_distance
        settings = Group(Encounter).read({"reach": reach, "delay": 0.04, "blend": 0.15}, "")
        super().__init__(settings, f"parting {hunter}", setup, hunter)

    def _pass(self, boids: Boids, state: Watching, who: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the hunter to each boid when they will be nearest, and the seconds until then."""
        away, closing = -self.offsets(boids, state, who), state.drift[:, who] - boids.velocity[:, who]
        seconds = np.clip(dot(away, closing) / (dot(closing, closing) + TINY), 0, WARNING)
        return away - closing * seconds, seconds

    def _turns(self, subjects: np.ndarray, world: World) -> np.ndarray:
        """The sideways acceleration of these hunters."""
        assert self.other is not None
        hunters, turns = world.flocks[self.other], np.zeros((3, self.other_count), np.float32)
        turns[:, hunters.ids] = across(hunters.applied_force, hunters.heading)
        return turns[:, subjects]

    def triggers(self, boids: Boids, state: Watching, world: World) -> np.ndarray:
        sees = super().triggers(boids, state, world)
        who = np.flatnonzero(sees)
        # A hunter that is turning will come along the chord of its curve.
        seconds = self._pass(boids, state, who)[1]
        state.drift[:, who] += self._turns(state.subject[who], world) * (np.minimum(seconds, TURN_SECONDS) / 2)
        sees[who] = length(self._pass(boids, state, who)[0]) < self.safe_distance
        return sees

    def propose(self, boids: Boids, state: Watching, who: np.ndarray, world: World) -> Proposal:
        flock, heading, miss = self.flock, boids.heading[:, who], self._pass(boids, state, who)[0]
        away = unit(miss + 0.01 * in_lane(heading, boids.lane[:, who])) * ramp(
            1.6 - 1.2 * length(miss) / self.safe_distance
        )
        onward = dot(away, heading)
        way = (heading * (1 - onward) + away) * (3 / flock.instincts.goal_time)
        return Proposal(way, 1 + onward * (flock.top_speed - 1), sociability=0.6, wariness=1.0)
