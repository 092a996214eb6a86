"""Counts of what happened in a flight: arrivals, near misses and crossings. Each gives an answer for every flock."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..flight.arrays import Activity, Flight
from ..shot.flocks import Flock
from ..shot.model import Shot
from ..solver.behaviours.goal.itinerary import FREE, Itinerary, Stop
from ..solver.clock import STEP, Clock, PoseTrack, Track
from ..solver.collision.colliders import Colliders
from ..solver.collision.ground import ground_and_colliders
from ..solver.guidance.circling import circling_radius
from ..solver.guidance.line_following import lead_of
from ..spatial.vectors import length, nearest_approach
from .over_time import on_the_move, places, sampled_rows
from .structure import nearest

NEAR_MISS_BOID_FRAMES = 200_000
WHEEL_REACH = 2  # boids who wheel round a goal have arrived within this many of its radii, or of their circle's


class Arrivals(NamedTuple):
    arrived: int | None  # at a last goal, or at the end of a path where they vanish; None if the flock has neither
    seen: int  # the boids that are alive on any frame


class NearMisses(NamedTuple):
    """Numbers of boids, each counted once. They are lower bounds unless every frame was checked."""

    with_flockmates: int  # came within a wingspan of one
    with_obstacles: int  # came within half a wingspan of one, so that a wing could touch it
    worst_frame: int | None  # the checked frame with the most of both
    frames_checked: int


def arrivals(shot: Shot, flight: Flight) -> list[Arrivals]:
    found, clock, times = [], _clock(shot), _times(shot)
    ever_alive = np.logical_or.reduce(flight.alive)
    for flock, columns in _flocks(shot, flight):
        columns, reached = columns[ever_alive[columns]], []
        # A boid's last frame may fall short of the step on which it vanishes.
        slack = flock.speed * flock.top_speed * (1 / shot.fps + STEP)
        for goal in Itinerary(shot.goals, flock, clock).stops:
            if goal.leads_to == FREE:
                reached.append(_reached(goal, flock, flight, columns, times, slack))
        for path in shot.paths:
            if path.on_arrival == "vanish" and path.acts_on(flock.name):
                pose, radius = PoseTrack(path, clock), Track(path.radius, clock)
                ends = np.concatenate([pose.at(time).to_world(path.points[-1][:, None]) for time in times], axis=1)
                widths = np.array([radius.at(time) for time in times]) * (path.radii[-1] if path.radii else 1)
                reached.append(_vanished_near(flight, columns, ends, widths + lead_of(flock) + slack))
        found.append(Arrivals(int(np.any(reached, axis=0).sum()) if reached else None, len(columns)))
    return found


def near_misses(shot: Shot, flight: Flight) -> list[NearMisses]:
    """From a sample of frames, leaving out boids on a perch, and the obstacles of those who land or take off."""
    found, times = [], _times(shot)
    for flock, columns in _flocks(shot, flight):
        colliders, rows = _colliders(shot, flock), sampled_rows(flight, columns, NEAR_MISS_BOID_FRAMES).tolist()
        crowded, grazed = np.zeros((2, len(flight.flock)), bool)
        most, worst_frame = 0, None
        for row in rows:
            if not len(flying := on_the_move(flight, columns, row)):
                continue
            points = places(flight, flying, row)
            is_crowded = nearest(points, 1, flock.span, flock.span)[0] != np.arange(len(flying))
            is_grazing = _grazing(colliders, points, times[row])
            last_second = flight.state[max(row - round(flight.fps), 0) : row + 1, flying[is_grazing]]
            is_grazing[is_grazing] = ~(last_second >= Activity.LANDING).any(axis=0)
            crowded[flying[is_crowded]] = grazed[flying[is_grazing]] = True
            if (count := int((is_crowded | is_grazing).sum())) > most:
                most, worst_frame = count, row + flight.frame_start
        found.append(NearMisses(int(crowded.sum()), int(grazed.sum()), worst_frame, len(rows)))
    return found


def crossings(shot: Shot, flight: Flight) -> list[int | None]:
    """How many moves from one frame to the next pass through an obstacle; None for a flock that has no obstacles."""
    found: list[int | None] = []
    times = _times(shot)
    for flock, columns in _flocks(shot, flight):
        colliders, total = _colliders(shot, flock), 0
        for row in range(len(times) - 1) if colliders else ():
            if colliders and len(moving := columns[flight.alive[row, columns] & flight.alive[row + 1, columns]]):
                start, end = places(flight, moving, row), places(flight, moving, row + 1)
                total += int(_crossing(colliders, start, end, times[row], times[row + 1]).sum())
        found.append(total if colliders else None)
    return found


def _flocks(shot: Shot, flight: Flight) -> Iterator[tuple[Flock, np.ndarray]]:
    return ((flock, np.flatnonzero(flight.flock == index)) for index, flock in enumerate(shot.flocks))


def _clock(shot: Shot) -> Clock:
    return Clock(shot.first_birth_frame, shot.fps)


def _times(shot: Shot) -> list[float]:
    return _clock(shot).times(np.arange(shot.frame_start, shot.frame_end + 1)).tolist()


def _colliders(shot: Shot, flock: Flock) -> Colliders | None:
    return ground_and_colliders(shot.obstacles, flock, _clock(shot))[1]


def _reached(
    goal: Stop, flock: Flock, flight: Flight, columns: np.ndarray, times: list[float], slack: float
) -> np.ndarray:
    centres = np.concatenate([goal.centre(time) for time in times], axis=1)
    radii = np.array([goal.radius.at(time) for time in times])
    counted = np.array([[1], [1], [not flock.abilities.on_ground]])  # walkers make for the spot under a goal
    if goal.on_arrival == "vanish":
        return _vanished_near(flight, columns, centres, radii + slack, counted)
    if goal.on_arrival == "circle" or (goal.on_arrival == "stay" and not flock.abilities.can_stop):
        radii = WHEEL_REACH * np.maximum(radii, circling_radius(flock, 0))
    reached = np.zeros(len(columns), bool)
    for row, radius in enumerate(radii):
        due, later = np.flatnonzero(~reached & flight.alive[row, columns]), min(row + 1, len(radii) - 1)
        start, end = ((places(flight, columns[due], at) - centres[:, at, None]) * counted for at in (row, later))
        stride = (end - start) * flight.alive[later, columns[due]]
        reached[due] = nearest_approach(start, stride) <= radius
    return reached


def _vanished_near(
    flight: Flight, columns: np.ndarray, centres: np.ndarray, radii: np.ndarray, counted: np.ndarray | int = 1
) -> np.ndarray:
    last = len(flight.alive) - 1 - flight.alive[::-1, columns].argmax(axis=0)
    drift = length(np.diff(centres, axis=1, append=centres[:, -1:]))
    distance = length((flight.positions[last, columns].T - centres[:, last]) * counted)
    return ~flight.alive[-1, columns] & (distance <= (radii + drift)[last])


def _grazing(colliders: Colliders | None, points: np.ndarray, time: float) -> np.ndarray:
    grazing = np.zeros(points.shape[1], bool)
    if colliders:
        colliders.go_to(int(time))
        for body in colliders.bodies:
            local, radius = body.to_local(points, time), colliders.flock.radius
            near = body.within(local, local, radius, time)
            grazing[near] |= body.bvh(time).closest(local[:, near], radius).triangle >= 0
    return grazing


def _crossing(colliders: Colliders, start: np.ndarray, end: np.ndarray, first: float, last: float) -> np.ndarray:
    """In each obstacle's own space, so that one which sweeps through a boid counts too."""
    crossed, longest = np.zeros(start.shape[1], bool), float(length(end - start).max())
    colliders.go_to(int(last))
    for body in colliders.bodies:
        origin, target = body.carried(start, first, last, longest + colliders.skin), body.to_local(end, last)
        near = body.within(origin, target, 0, last)
        crossed[near] |= body.bvh(last).first_crossing(origin[:, near], target[:, near]).triangle >= 0
    return crossed
