"""A strike on a frame: the prey is brought to the place, and the hunter dives through it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...flight.arrays import Activity
from ...shot.direction import Strike
from ...spatial.vectors import UP, dot, length, unit
from ..clock import STEP
from ..navigation.destination import Destination
from ..state import Boids, attribute
from ..steering import NOWHERE, Proposal
from .behaviour import Setup, World
from .form import place_in_flock, slack
from .hunting import PITCH_DISTANCE, PITCH_HEIGHT
from .manoeuvres import approach
from .marks import SLOWNESS, Leg, Mark, birthplace
from .triggered import Engagement, Triggered

SPARE_SECONDS = 3.5  # to come round, and to keep something in hand
TIPPING_SECONDS = 0.3
FOLLOW_THROUGH = 10  # steps
DIVING_PACE = 0.65  # of the way from cruise to top speed, which leaves some either way


@dataclass(slots=True)
class StrikeState(Engagement):
    pacing: np.ndarray = attribute(np.float32, 2)
    pitch: np.ndarray = attribute(np.float64, 3)  # where a hunter's dive begins
    is_diving: np.ndarray = attribute(bool)
    is_through: np.ndarray = attribute(bool)


class Meeting(Triggered[StrikeState]):
    """Those who are to be at the strike. Until they must set out, they fly as they like."""

    state, is_hunter = StrikeState, False

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        items = setup.items("strikes") if setup.flock.hunts == cls.is_hunter and setup.flock.count else []
        return [cls(own, key, setup) for own, key in sorted(items, key=lambda item: -item[0].arrive_frame)]

    def __init__(self, strike: Strike, key: str, setup: Setup) -> None:
        super().__init__(strike, key, setup)
        time, label = setup.clock.time(strike.arrive_frame), f"strike {strike.label(key)}"
        self.place = self.pose.at(time).origin
        self.destinations = [Destination(label, lambda time: self.place, self.flock.gap)]
        leg = Leg(time, birthplace(setup.spawners), self.place, None)
        self.mark = Mark(label, strike.arrive_frame, leg, setup.spawners, setup)
        if not any(other.hunts and other.count and strike.acts_on(other.name) for other in setup.shot.flocks):
            setup.warnings[f"Strike {strike.label(key)} has no hunter; add a flock that hunts, such as a falcon"] = None

    def enrol(self, newborn: Boids, own: StrikeState, living: Boids, step: int) -> Boids:
        return newborn

    def _seconds_needed(self, boids: Boids, step: int) -> float:
        return float(np.median(self.destinations[0].distance(boids.position, step))) / self.flock.speed

    def triggers(self, boids: Boids, own: StrikeState, world: World) -> np.ndarray:
        left, is_under_way = (self.mark.time - world.step) * STEP, own.engaged.any()
        if left < 0 and not (is_under_way and self.mark.missing(boids, ~own.is_through, world.step) > 0):
            return own.engaged & (left > -FOLLOW_THROUGH * STEP)
        own.is_through &= is_under_way
        is_due = is_under_way or self._seconds_needed(boids, world.step) + SPARE_SECONDS > left
        return super().triggers(boids, own, world) & is_due

    def _timed(
        self, proposal: Proposal, boids: Boids, own: StrikeState, who: np.ndarray, metres: np.ndarray, step: int,
        more_seconds: np.ndarray,
    ) -> Proposal:  # fmt: skip
        missing, at = self.mark.missing(boids, ~own.is_through, step), np.flatnonzero(~own.is_through[who])
        if len(at):
            there = (metres[at] < 1.5 * length(boids.velocity[:, who[at]]) * STEP) & (more_seconds[at] == 0)
            own.is_through[who[at[there]]] = True
            self.mark.note_arrivals(missing, int(there.sum()), step + 1)
            timing = self.mark.pace(self.flock, boids, who[at], metres[at], own.pacing, missing, step, more_seconds[at])
            proposal.pace, proposal.veer, _ = timing.among(at, len(who))
        proposal.direction = np.where(own.is_through[who], boids.heading[:, who], proposal.direction)
        return proposal


class BeingStruck(Meeting):
    """The flock's middle passes through the place."""

    priority, activity = 5.2, Activity.CRUISING

    def propose(self, boids: Boids, own: StrikeState, who: np.ndarray, world: World) -> Proposal:
        flock, position = self.flock, boids.position[:, who]
        offset, middle = self.place - position, np.median(position, axis=1, keepdims=True)
        onward = unit(boids.velocity[:, who].mean(axis=1, keepdims=True))
        # Once over the place it holds its line.
        ahead = unit(self.place - middle + onward * (0.3 * flock.speed))
        freedom = slack(flock, boids, np.inf, world.step)
        way = unit(
            ahead * flock.speed + 0.3 * (offset - ahead * dot(offset, ahead) + place_in_flock(boids, who, ahead))
        )
        metres = dot(offset, ahead) + self.destinations[0].roundabout(position, world.step)
        proposal = Proposal(way * (1.5 / flock.instincts.goal_time), destination=0, streaming=1 - freedom)
        return self._timed(proposal, boids, own, who, metres, world.step, 0 * metres)


class Striking(Meeting):
    """Climbs to a pitch above the place, and stoops from there."""

    priority, is_hunter, activity, interrupts = 6.5, True, Activity.CHASING, True

    def _pitch(self, position: np.ndarray) -> np.ndarray:
        aside = unit((position - self.place) * (1 - UP) + 1e-6)
        return self.place + (UP * PITCH_HEIGHT + aside * PITCH_DISTANCE) * self.flock.speed

    def _seconds_needed(self, boids: Boids, step: int) -> float:
        return float(length(self._pitch(boids.position) - boids.position).max()) / self.flock.speed + 1.5

    def begin(self, boids: Boids, own: StrikeState, who: np.ndarray, step: int) -> None:
        own.pitch[:, who], own.is_diving[who] = self._pitch(boids.position[:, who]), False

    def propose(self, boids: Boids, own: StrikeState, who: np.ndarray, world: World) -> Proposal:
        flock, position = self.flock, boids.position[:, who]
        to_pitch, to_place = own.pitch[:, who] - position, self.place - position
        pace, dive = 1 + (flock.top_speed - 1) * DIVING_PACE, length(self.place - own.pitch[:, who])
        # It tips over as it comes to the pitch, or from wherever it is once there is no more time to climb.
        is_late = length(to_place) / (flock.speed * pace) + TIPPING_SECONDS > (self.mark.time - world.step) * STEP
        tips = who[~own.is_diving[who] & ((length(to_pitch) < 1.5 * flock.turning_radius) | is_late)]
        own.is_diving[tips], own.pacing[SLOWNESS, tips] = True, 1 / pace
        is_diving = own.is_diving[who]
        offset = np.where(is_diving, to_place, to_pitch).astype(np.float32)
        way = approach(flock, boids, who, offset, flock.turning_radius)
        proposal = Proposal(way, destination=np.where(is_diving, 0, NOWHERE), sociability=0.1, precision=is_diving)
        later = ~is_diving * (dive / (flock.speed * pace) + TIPPING_SECONDS)
        return self._timed(proposal, boids, own, who, length(offset), world.step, later)
