"""Goals: which one each boid is bound for, how it gets there, and what happens when it arrives."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ....flight.arrays import Activity
from ....spatial.vectors import capped, dot, length, nearest_approach, ramp, unit
from ...clock import Track
from ...guidance.circling import circling, circling_radius
from ...guidance.flock_shape import column_share, loosened, place_in_flock, slack
from ...guidance.seek import LANE_SHARE, approach, in_lane
from ...modes import CAN_STOP, offsets_to
from ...state import Attributes, Boids, attribute
from ...steering.behaviour import Behaviour, Bid, Setup, World
from ...steering.contract import Proposal, faded, gathered
from .itinerary import FREE, UNDECIDED, Itinerary, Stop
from .timetable import Timetable

WIDENING = 0.15  # by which the way to a goal widens for each metre from it
Way = Callable[[Stop, Boids, np.ndarray, np.ndarray, int], Proposal]  # for some boids, from their offsets to the stop


@dataclass(slots=True)
class GoalState(Attributes):
    bound_for: np.ndarray = attribute(np.int32, first=UNDECIDED)  # the goal after the last that it passed
    noticed: np.ndarray = attribute(np.int32, first=FREE)  # the one that it flies to on this step
    has_passed: np.ndarray = attribute(bool)  # that one, on this step
    pacing: np.ndarray = attribute(np.float32, 2)
    last_mark: np.ndarray = attribute(
        np.float64, first=-np.inf, is_time=True
    )  # due time of the last timed goal reached


class Goals(Behaviour[GoalState]):
    """All of a flock's goals are one behaviour, with the flock's Goal weight."""

    section, state, activity = "goals", GoalState, Activity.CRUISING

    def __init__(self, itinerary: Itinerary, setup: Setup) -> None:
        super().__init__("goals", setup)
        self.itinerary, self.weight = itinerary, Track(self.flock.weights.goal, setup.clock)
        self.destinations = itinerary.destinations()
        self.timetable = Timetable(itinerary, self.destinations, setup)
        self._warn_of_goals_out_of_turn(setup)

    def _warn_of_goals_out_of_turn(self, setup: Setup) -> None:
        stops, homes = self.itinerary.stops, [spawner.centre(spawner.first_step) for spawner in setup.spawners]
        for index, (held, stop) in enumerate(pairwise(stops), 1):
            is_for_ever = (
                held.on_arrival in ("circle", "stay") and held.closes == np.inf and not held.reach.values.any()
            )
            is_further = all(length(held.centre(0) - home) < length(stop.centre(0) - home) for home in homes)
            is_called = stop.opens > held.opens or index not in self.itinerary.starts or len(stop.location.times) > 1
            if is_for_ever and is_further and not is_called:
                setup.warnings[
                    f"Flock {self.flock.label(setup.index)} stays at goal {held.label} and never flies on to goal"
                    f" {stop.label}. Give the first an End frame"
                ] = None

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        itinerary = Itinerary(setup.shot.goals, setup.flock, setup.clock)
        return [cls(itinerary, setup)] if itinerary.stops else []

    @classmethod
    def precedence(cls, item: Any, place: int, flock: Any) -> float | None:
        return -place

    def winning_items(self, boids: Boids) -> list[str]:
        stops = np.bincount(boids[self.slot].noticed[self.has_won(boids)]).nonzero()[0]
        return [f"goals[{at}]" for at in self.itinerary.shot_indices[stops].tolist()]

    def bid(self, boids: Boids, state: GoalState, world: World) -> Bid:
        weight, state.noticed = float(self.weight.at(world.step)), self.noticed(boids, state, world.step)
        return Bid(np.flatnonzero((state.noticed != FREE) & (weight > 0)), min(weight, 1), max(weight, 1))

    def noticed(self, boids: Boids, state: GoalState, step: int) -> np.ndarray:
        """The undecided take the nearest start. A start that opened later calls any boid away from an earlier one."""
        itinerary, chosen = self.itinerary, np.full(len(boids), FREE, np.int32)
        nearest, latest = np.full(len(boids), np.inf), np.full(len(boids), -np.inf)
        for index, first in enumerate(itinerary.stops):
            if (current := itinerary.in_place_of(index, step)) == FREE:
                continue
            stop, is_candidate = itinerary.stops[current], state.bound_for == index
            if index in itinerary.starts:
                is_candidate |= state.bound_for == UNDECIDED
                if first.opens > -np.inf:
                    is_candidate |= ~np.isin(state.bound_for, [FREE, *itinerary.onward_from(index)])
            distance, opens = length(boids.position - stop.centre(step)), itinerary.opening_of[current]
            is_candidate &= (opens > latest) | ((opens == latest) & (distance < nearest))
            is_candidate &= distance <= (float(stop.reach.at(step)) or np.inf)
            chosen[is_candidate], nearest[is_candidate], latest[is_candidate] = current, distance[is_candidate], opens
        return chosen

    def _followers(self, noticed: np.ndarray) -> Iterator[tuple[Stop, np.ndarray]]:
        for index, stop in enumerate(self.itinerary.stops):
            if len(members := np.flatnonzero(noticed == index)):
                yield stop, members

    def propose(self, boids: Boids, state: GoalState, who: np.ndarray, world: World) -> Proposal:
        noticed = state.noticed[who]
        parts, step, is_untimed = [], world.step, np.ones(len(who), bool)
        for timer, at, metres, missing in self.timetable.journeys(boids, state.noticed, state.last_mark, who, step):
            timing = timer.pace(self.flock, boids, who[at], metres, state.pacing, missing, step)
            passing = partial(self._passing_through, latitude=timing.among(who[at], len(boids)).latitude)
            way = self._by_stop(passing, boids, state, who[at], step)
            # A hoverer's darting is as fast as its travel, so it must give that up to be on time.
            precision = 0.8 * (1 - timing.latitude) * self.flock.abilities.can_strafe
            parts.append(
                (at, replace(way, pace=timing.pace, veer=timing.veer, precision=np.maximum(way.precision, precision)))
            )
            is_untimed[at] = False
        if len(untimed := is_untimed.nonzero()[0]):
            parts.append((untimed, self._by_stop(self._toward, boids, state, who[untimed], step)))
        proposal = gathered(parts, len(who))
        proposal.destination = noticed
        return proposal

    def _by_stop(self, way: Way, boids: Boids, state: GoalState, who: np.ndarray, step: int) -> Proposal:
        parts = []
        for stop, at in self._followers(state.noticed[who]):
            offset = offsets_to(stop.meeting_place(step), boids, who[at]).astype(np.float32)
            parts.append((at, way(stop, boids, who[at], offset, step)))
        return gathered(parts, len(who))

    def _toward(self, stop: Stop, boids: Boids, who: np.ndarray, offset: np.ndarray, step: int) -> Proposal:
        if stop.on_arrival not in ("circle", "stay"):
            return self._passing_through(stop, boids, who, offset, step)
        stops = CAN_STOP.take(boids.mode[who]) & (stop.on_arrival == "stay")
        ways = ((np.flatnonzero(stops), self._stopping), (np.flatnonzero(~stops), self._circling))
        parts = [(at, way(stop, boids, who[at], offset.take(at, axis=1), step)) for at, way in ways if len(at)]
        return gathered(parts, len(who))

    def _circling(self, stop: Stop, boids: Boids, who: np.ndarray, offset: np.ndarray, step: int) -> Proposal:
        radius = stop.radius_at(step)
        proposal = circling(self.flock, boids, who, offset, stop.drift(step), radius, step)
        proposal.wariness = ramp(3.5 - length(offset) / circling_radius(self.flock, radius))
        return proposal

    def _stopping(self, stop: Stop, boids: Boids, who: np.ndarray, offset: np.ndarray, step: int) -> Proposal:
        flock, weight = self.flock, float(self.weight.at(step))
        keeping_up = length(stop.drift(step)) / flock.speed
        # With a frame to make, the first must not stop in the way of the rest.
        depth = 0.8 if stop.arrive_frame is None else 0.2
        pace = ramp((length(offset) - depth * stop.radius_at(step)) / (0.6 * flock.speed) + keeping_up)
        # At a moderate weight it must still come to a full stop.
        return Proposal(
            unit(offset) / flock.instincts.goal_time, 1 + (pace - 1) * float(faded(weight) / min(weight, 1))
        )

    def _passing_through(
        self, stop: Stop, boids: Boids, who: np.ndarray, offset: np.ndarray, step: int,
        latitude: np.ndarray | None = None,
    ) -> Proposal:  # fmt: skip
        flock, radius, distance, ahead = self.flock, stop.radius_at(step), length(offset), unit(offset)
        smallness = float(ramp(1.2 - radius / (2 * flock.span)))  # such a goal takes a straight line at its middle
        aside = in_lane(ahead, boids.lane.take(who, axis=1)) * (LANE_SHARE * radius * (1 - smallness))
        freedom = slack(flock, boids, radius + WIDENING * distance, step) * (
            1 - smallness * ramp(3 - distance / flock.speed)
        )
        if flock.instincts.led_as in ("group", "formation"):
            place = capped(
                place_in_flock(boids, who, ahead), 0.7 * radius + 2 * WIDENING * np.maximum(distance - radius, 0)
            )
            aside += (place - aside) * freedom
        elif flock.instincts.led_as == "column":
            aside *= column_share(flock, radius)
        way = approach(flock, boids, who, offset, radius, aside, stop.drift(step))
        proposal = Proposal(way, room=ramp((distance / flock.speed - 1.5) / 3))
        proposal.precision = smallness * ramp(2 - distance / flock.speed)
        # Near the goal the species' own turns fade out, so that it does not miss.
        tolerance = math.radians(flock.instincts.tolerance) * ramp((distance - 0.5 * radius) / (3 * flock.speed))
        if latitude is not None:
            tolerance, proposal.room = tolerance * latitude[who], proposal.room * latitude[who]
        return loosened(proposal, boids.heading.take(who, axis=1), offset + aside, tolerance, freedom)

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        for stop, who in self._followers(np.where(self.has_won(boids), boids[self.slot].noticed, FREE)):
            offset = stop.centre(step) - boids.position.take(who, axis=1)
            ahead = dot(offset, boids.heading.take(who, axis=1))
            depth = stop.radius_at(step) ** 2 - dot(offset, offset) + ahead**2
            on_course = (depth > 0) & (ahead > 0) & (stop.on_arrival == "vanish")
            distances[who[on_course]] = (ahead - np.sqrt(np.abs(depth)))[on_course]

    def arrive(self, before: Boids, after: Boids, step: int) -> Boids:
        """The whole step counts, so no goal is skipped."""
        last = after[self.slot]
        state, leaving = last.copy(), after.leaving.copy()
        state.has_passed[:] = False
        for stop, who in self._followers(np.where(self.has_won(after), state.noticed, FREE)):
            start, end = offsets_to(stop.centre(step - 1), before, who), offsets_to(stop.centre(step), after, who)
            arrived = who[nearest_approach(start, end - start) <= stop.radius_at(step)]
            if len(timed := arrived[last.last_mark[arrived] < stop.due]):
                self.timetable.note_arrivals(stop, after, last.noticed, last.last_mark, len(timed), step)
                state.last_mark[timed], state.pacing[:, timed] = stop.due, 0
            if stop.on_arrival == "vanish":
                leaving[arrived] = True
            elif stop.on_arrival == "next":
                state.bound_for[arrived], state.has_passed[arrived] = stop.following, True
        return after.but(leaving=leaving, parts=after.parts | {self.key: state})

    def passed(self, boids: Boids, frame: float) -> np.ndarray:
        """For each who flew on from a goal on the last step: its id, the frame, and the goal's index in the shot."""
        state = boids[self.slot]
        ids, goals = boids.ids[state.has_passed], self.itinerary.shot_indices[state.noticed[state.has_passed]]
        return np.array([ids, np.full(len(ids), math.ceil(frame - 1e-4)), goals], np.int32).T

    def resume(self, boids: Boids, state: GoalState, world: World, time: float) -> None:
        state.last_mark[:] = max((stop.due for stop in self.itinerary.stops if stop.due <= time), default=-np.inf)

    def bound_after(self, passed: np.ndarray) -> np.ndarray:
        """By id: the goal after the last that it passed, from rows of id, frame and the goal's index in the shot."""
        bound_for = np.full(self.flock.count, UNDECIDED, np.int32)
        onward = np.full(max(self.itinerary.shot_indices.max(), passed[:, 2].max(initial=0)) + 1, UNDECIDED, np.int32)
        for index, (at, stop) in enumerate(zip(self.itinerary.shot_indices, self.itinerary.stops, strict=True)):
            onward[at] = stop.following if stop.on_arrival == "next" else index
        passed = passed[onward[passed[:, 2]] != UNDECIDED][::-1]
        ids, latest = np.unique(passed[:, 0], return_index=True)
        bound_for[ids] = onward[passed[latest, 2]]
        return bound_for
