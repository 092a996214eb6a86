"""Which goal each boid is bound for, which way that lies, and what happens when it arrives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..shot.flocks import Flock
from ..shot.placed import Goal
from .boids import FREE, UNDECIDED, Boids
from .clock import STEPS_PER_SECOND, Clock, Track
from .vectors import TINY, UP, cross, dot, length, level_left, ramp, unit
from .world.scenery import TIGHT, berth

LONGEST_LEAD = 1.5  # seconds ahead of a moving goal
LANE_SHARE = 0.75  # of the goal's radius over which the swarm spreads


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
        led_to = {target.following for target in self.targets}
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
        for index, target in enumerate(self.targets):
            heeds = boids.goal == index
            if index in self.starts:
                heeds |= boids.goal == UNDECIDED
            distance = length(boids.position - target.centre(time))
            heeds &= (distance < nearest) & (distance <= (float(target.reach.at(time)) or np.inf))
            chosen[heeds], nearest[heeds] = index, distance[heeds]
        return chosen

    def followers(self, chosen: np.ndarray) -> Iterator[tuple[int, Target, np.ndarray]]:
        for index, target in enumerate(self.targets):
            if len(members := np.flatnonzero(chosen == index)):
                yield index, target, members

    def ways(self, boids: Boids, chosen: np.ndarray, time: int) -> np.ndarray:
        """The direction that each boid wants, divided by the seconds in which it wants it; zero with no goal."""
        ways = np.zeros_like(boids.velocity)
        turn_time = self.flock.instincts.goal_time
        for _, target, members in self.followers(chosen):
            offset = (target.centre(time) - boids.position.take(members, axis=1)).astype(np.float32)
            lane, velocity = boids.lane.take(members, axis=1), boids.velocity.take(members, axis=1)
            drift = ((target.centre(time) - target.centre(time - 1)) * STEPS_PER_SECOND).astype(np.float32)
            radius = float(target.radius.at(time))
            if target.on_arrival == "circle":
                way = self._circle(offset, lane, drift, radius) / turn_time
            else:
                way = self._approach(offset, lane, velocity, drift, radius)
            if len(routed := np.flatnonzero(boids.narrows[members])):
                offset = (boids.gate - boids.position).take(members[routed], axis=1)
                is_hole = boids.narrows[members[routed]] < TIGHT * berth(self.flock)
                way[:, routed] = unit(offset) / self._turn_time(np.where(is_hole, length(offset) / self.flock.speed, np.inf))
            ways[:, members] = way
        return ways

    def distance_left(self, boids: Boids, chosen: np.ndarray | None, time: int) -> np.ndarray:
        """How far each boid has to fly before it vanishes; a wall behind its goal is no concern."""
        distance = np.full(len(boids), np.inf, np.float32)
        for _, target, members in self.followers(chosen) if chosen is not None else ():
            offset = target.centre(time) - boids.position.take(members, axis=1)
            ahead = dot(offset, unit(boids.velocity.take(members, axis=1)))
            depth = float(target.radius.at(time)) ** 2 - dot(offset, offset) + ahead**2
            on_course = (depth > 0) & (ahead > 0) & (target.on_arrival == "vanish")
            distance[members[on_course]] = (ahead - np.sqrt(np.abs(depth)))[on_course]
        return distance

    def _approach(
        self, offset: np.ndarray, lane: np.ndarray, velocity: np.ndarray, drift: np.ndarray, radius: float
    ) -> np.ndarray:
        seconds = length(offset) / self.flock.speed
        ahead = unit(offset)
        left = level_left(ahead)
        aside = (left * lane[0] + cross(ahead, left) * lane[1]) * (LANE_SHARE * radius)
        way, heading = unit(offset + aside + drift * np.minimum(seconds, LONGEST_LEAD)), unit(velocity)
        # A goal inside the turning circle would be orbited for ever: fly on and come round again.
        turning = 1.2 * self.flock.turning_radius
        too_tight = length(unit(ahead - heading * dot(ahead, heading)) * turning - offset) < turning - radius
        return np.where(too_tight, heading, way) / self._turn_time(seconds)

    def _turn_time(self, seconds_away: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(seconds_away * 0.3, 0.12), self.flock.instincts.goal_time)

    def _circle(self, offset: np.ndarray, lane: np.ndarray, drift: np.ndarray, radius: float) -> np.ndarray:
        speed, turn_time = self.flock.speed, self.flock.instincts.goal_time
        ring = max(radius, 1.7 * self.flock.turning_radius) * (0.95 - 0.3 * lane[0])
        rise = offset[2] + lane[1] * ring * 0.4
        flat = np.hypot(offset[0], offset[1])
        right = -level_left(offset)
        # On the ring, aim inward by as much as steering lags; from afar, aim at its tangent.
        lag = np.minimum(speed * turn_time / ring, 1.2)
        tangent = np.arccos(np.minimum(ring / np.maximum(flat, TINY), 1))
        inward = np.minimum(
            lag * ring / np.maximum(flat, ring) + 1.5 * (flat / ring - 1), np.maximum(tangent, 1.4 * lag)
        )
        level = right * np.cos(inward) + cross(UP, right) * np.sin(inward)
        follow = drift / speed * ramp(2 - flat / ring / 2)
        return unit(level + UP * (rise / np.maximum(flat, ring)) + follow)

    def arrive(self, before: Boids, after: Boids, chosen: np.ndarray, time: int) -> Boids:
        """Applies the arrivals of the step that ends at `time`. The whole step counts, so no goal is skipped."""
        goal, leaving, narrows = after.goal.copy(), after.leaving.copy(), after.narrows.copy()
        for _, target, members in self.followers(chosen):
            start = before.position.take(members, axis=1) - target.centre(time - 1)
            stride = after.position.take(members, axis=1) - target.centre(time) - start
            closest = start + stride * ramp(-dot(start, stride) / np.maximum(dot(stride, stride), TINY))
            arrived = members[length(closest) <= float(target.radius.at(time))]
            if target.on_arrival == "vanish":
                leaving[arrived] = True
            elif target.on_arrival == "next":
                goal[arrived], narrows[arrived] = target.following, 0
        return replace(after, goal=goal, leaving=leaving, narrows=narrows)
