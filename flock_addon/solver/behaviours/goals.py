"""Which goal each boid is bound for, which way that lies, and what happens when it arrives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...flight.arrays import Activity
from ...shot.flocks import Flock
from ...shot.placed import Goal
from ...spatial.vectors import TINY, dot, length, ramp, unit
from ..clock import STEP, STEPS_PER_SECOND, Clock, Track
from ..collision.colliders import TIGHT, safe_distance
from ..state import FREE, UNDECIDED, Boids
from ..steering import SteeringTarget
from .manoeuvres import approach, circle, mill, mill_size, turn_time

CAN_STOP = ("hoverer", "walker", "swimmer")


@dataclass(frozen=True)
class Target:
    """A goal as one flock sees it."""

    label: str
    on_arrival: str
    following: int
    location: Track
    radius: Track
    reach: Track

    def centre(self, time: float) -> np.ndarray:
        return self.location.at(time)[:, None]


class Itinerary:
    def __init__(self, goals: tuple[Goal, ...], flock: Flock, clock: Clock) -> None:
        self.flock = flock
        own = {at: goal for at, goal in enumerate(goals) if goal.acts_on(flock.name)}
        names = [goal.name for goal in own.values()]
        self.targets = []
        for index, (at, goal) in enumerate(own.items()):
            following = FREE
            if goal.on_arrival == "next" and goal.next is None and index + 1 < len(own):
                following = index + 1
            elif goal.on_arrival == "next" and goal.next in names:
                following = names.index(goal.next)
            tracks = (Track(keyed, clock) for keyed in (goal.location, goal.radius, goal.reach))
            self.targets.append(Target(goal.label(f"goals[{at}]"), goal.on_arrival, following, *tracks))
        self.starts = self._starts()

    def _starts(self) -> list[int]:
        """Goals that no other leads to, and the first of each closed loop."""
        led_to = {stop.following for stop in self.targets}
        starts, covered = [], {FREE}
        for index in sorted(range(len(self.targets)), key=lambda index: index in led_to):
            if index not in covered:
                starts.append(index)
            while index not in covered:
                covered.add(index)
                index = self.targets[index].following
        return starts

    def noticed(self, boids: Boids, time: int) -> np.ndarray:
        """Per boid: the index of the goal that it heeds now, or FREE. The undecided take the nearest start."""
        chosen, nearest = np.full(len(boids), FREE, np.int32), np.full(len(boids), np.inf)
        for index, stop in enumerate(self.targets):
            heeds = boids.goal == index
            if index in self.starts:
                heeds |= boids.goal == UNDECIDED
            distance = length(boids.position - stop.centre(time))
            heeds &= (distance < nearest) & (distance <= (float(stop.reach.at(time)) or np.inf))
            chosen[heeds], nearest[heeds] = index, distance[heeds]
        if self.flock.hunts:
            chosen[boids.activity == Activity.CHASING.value] = FREE  # it must not vanish at its prey's goal
        return chosen

    def followers(self, chosen: np.ndarray) -> Iterator[tuple[int, Target, np.ndarray]]:
        for index, stop in enumerate(self.targets):
            if len(members := np.flatnonzero(chosen == index)):
                yield index, stop, members

    def lead(self, boids: Boids, chosen: np.ndarray, target: SteeringTarget, weight: float, time: int) -> None:
        flock = self.flock
        for _, stop, members in self.followers(chosen):
            offset = self._offsets(stop, boids, members, time).astype(np.float32)
            lane, heading = boids.lane.take(members, axis=1), boids.heading.take(members, axis=1)
            drift = ((stop.centre(time) - stop.centre(time - 1)) * STEPS_PER_SECOND).astype(np.float32)
            radius = float(stop.radius.at(time))
            if stop.on_arrival == "stay" and flock.body in CAN_STOP:
                keeping_up = length(drift) / flock.speed
                target.pace[members] = ramp((length(offset) - 0.8 * radius) / (0.6 * flock.speed) + keeping_up)
                way = unit(offset) / flock.instincts.goal_time
            elif stop.on_arrival in ("circle", "stay") and flock.instincts.mill == "ring":
                way = circle(flock, offset, lane, drift, radius)
            elif stop.on_arrival in ("circle", "stay"):
                size = mill_size(flock, radius)
                way = mill(flock, offset, boids.mood.take(members, axis=1), drift, size, time * STEP)
                target.leeway[members] = length(offset) - size
            else:
                way = approach(flock, offset, lane, heading, drift, radius)
                target.leeway[members] = length(offset)
            if len(routed := np.flatnonzero(boids.narrows[members])):
                offset = (boids.gate - boids.position).take(members[routed], axis=1)
                target.leeway[members[routed]] = 0
                is_hole = boids.narrows[members[routed]] < TIGHT * safe_distance(flock)
                way[:, routed] = unit(offset) / turn_time(
                    flock, np.where(is_hole, length(offset) / flock.speed, np.inf)
                )
            target.way[:, members] = way * weight

    def _offsets(self, stop: Target, boids: Boids, members: np.ndarray, time: int) -> np.ndarray:
        """To the goal. Walkers make for the spot under it."""
        offset = stop.centre(time) - boids.position.take(members, axis=1)
        offset[2] *= self.flock.body != "walker"
        return offset

    def distance_left(self, boids: Boids, chosen: np.ndarray | None, time: int) -> np.ndarray:
        """How far each boid has to fly before it vanishes; a wall behind its goal is no concern."""
        distance = np.full(len(boids), np.inf, np.float32)
        for _, stop, members in self.followers(chosen) if chosen is not None else ():
            offset = stop.centre(time) - boids.position.take(members, axis=1)
            ahead = dot(offset, boids.heading.take(members, axis=1))
            depth = float(stop.radius.at(time)) ** 2 - dot(offset, offset) + ahead**2
            on_course = (depth > 0) & (ahead > 0) & (stop.on_arrival == "vanish")
            distance[members[on_course]] = (ahead - np.sqrt(np.abs(depth)))[on_course]
        return distance

    def arrive(self, before: Boids, after: Boids, chosen: np.ndarray, time: int) -> Boids:
        """Applies the arrivals of the step that ends at `time`. The whole step counts, so no goal is skipped."""
        goal, leaving, narrows = after.goal.copy(), after.leaving.copy(), after.narrows.copy()
        for _, stop, members in self.followers(chosen):
            start = self._offsets(stop, before, members, time - 1)
            stride = self._offsets(stop, after, members, time) - start
            closest = start + stride * ramp(-dot(start, stride) / np.maximum(dot(stride, stride), TINY))
            arrived = members[length(closest) <= float(stop.radius.at(time))]
            if stop.on_arrival == "vanish":
                leaving[arrived] = True
            elif stop.on_arrival == "next":
                goal[arrived], narrows[arrived] = stop.following, 0
        return replace(after, goal=goal, leaving=leaving, narrows=narrows)
