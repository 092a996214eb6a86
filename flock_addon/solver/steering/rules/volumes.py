"""Staying inside volumes, or within range of home."""

import math

import numpy as np

from ....spatial.vectors import clipped, dot, length, ramp, unit
from ...volumes.bounds import Bounds
from ..view import View

SIDE_GAIN, MOST_SIDE_BIAS = 5, 1.5
SPARE_ROOM = 1.6  # times what a turn needs


def _hardest_turn(view: View) -> float:
    return min(view.max_force, view.flock.speed * math.radians(view.flock.turn_rate))


def _seconds_needed(view: View) -> float:
    return 2.6 * view.flock.speed / _hardest_turn(view) + 0.25


def _seconds_preferred(view: View, bounds: Bounds) -> float:
    """The look-ahead for an early, wide turn where there is room. A hunter turns late, to leave room for its dives."""
    return 0 if view.flock.hunts else min(0.7 * bounds.room / view.flock.speed, view.instincts.edge_time)


def has_room_to_spare(view: View) -> bool:
    return view.bounds is None or _seconds_preferred(view, view.bounds) > SPARE_ROOM * _seconds_needed(view)


def containment(view: View) -> np.ndarray | None:
    """Turns back when the point ahead is outside."""
    flock, boids, bounds = view.flock, view.boids, view.bounds
    if bounds is None:
        return None
    hardest, seconds = _hardest_turn(view), max(_seconds_needed(view), _seconds_preferred(view, bounds))
    inward, overshoot = bounds.way_in(boids.position, boids.velocity * seconds, boids.emitter)
    if not np.count_nonzero(overshoot > 0):
        return None
    hold = bounds.hold(view.target)
    aside = _groups_side(view, inward) if view.instincts.led_as in ("group", "formation") else None
    if view.target and np.any(hold):
        # One that is pressed against a side has already begun to turn into it, and must turn about the other way.
        roomier = _roomier_side(view, bounds, flock.speed**2 / hardest)
        aside = view.left * roomier + (0 if aside is None else aside * (1 - np.abs(roomier)))
    if aside is not None:
        inward = unit(inward + aside * ramp(-dot(inward, view.heading)))
    turn = view.turn_towards(inward)
    depth = overshoot * (1.2 / (flock.speed * seconds))
    pull = np.minimum(depth / np.maximum(1 - depth, 0.05) * (4 * flock.speed / seconds), hardest)
    # A boid that a behaviour steers out of the volume gets a strong force back at once.
    ordered_out = ramp(-2 * dot(unit(view.target.direction), inward)) * view.target.commitment if view.target else 0
    pull = np.maximum(pull, 0.75 * hardest * ramp(15 * depth) * ordered_out)
    return turn * (pull * hold / np.maximum(length(turn), 0.7))


def _groups_side(view: View, inward: np.ndarray) -> np.ndarray:
    """Along the edge, the way that a group leans: one that meets it head on must all turn the same way.

    The side is measured along the edge. Measured from each boid's heading, it would undo the first boids' turn.
    """
    along = np.array([inward[1], -inward[0], 0 * inward[2]])
    mates = 2 * view.boids.velocity + view.perception.far_velocity + view.neighbours.drift
    return along * clipped(dot(mates, along) * (SIDE_GAIN / view.flock.speed), -MOST_SIDE_BIAS, MOST_SIDE_BIAS)


def _roomier_side(view: View, bounds: Bounds, turn_radius: float) -> np.ndarray:
    """From 1, where only a turn to the left stays inside, to -1, where only one to the right does."""
    boids, across = view.boids, view.left * (2 * turn_radius)
    left, right = (bounds.way_in(boids.position, stride, boids.emitter)[1] for stride in (across, -across))
    return np.clip((right - left) / turn_radius, -1, 1)
