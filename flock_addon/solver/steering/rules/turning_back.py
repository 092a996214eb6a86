"""The early, wide turn that a flock likes to make before the edge of its space. `containment.py` is the late one."""

from typing import Any

import numpy as np

from ....spatial.vectors import clipped, dot, length, ramp, summed, unit
from ...collision.colliders import safe_distance
from ...collision.walls import MOST_WALLS, wall_reach
from ...containment.limits import hardest_turn
from ...volumes.spaces import back_in
from ..view import View

SIDE_GAIN, MOST_SIDE_BIAS = 5, 1.5
GENTLE_SHARE = 0.5  # of its hardest turn, which leaves it enough to dodge its neighbours
SPARE_ROOM = 1.6  # times what a turn needs


def _seconds_needed(view: View) -> float:
    return 2.6 * view.flock.speed / float(hardest_turn(view.flock, view.flock.speed)) + 0.25


def _seconds_ahead(view: View, room: np.ndarray | float) -> np.ndarray | float:
    """Longer where there is room. A hunter turns late, to leave room for its dives."""
    liked = np.minimum(0.7 * room / view.flock.speed, 0 if view.flock.hunts else view.instincts.edge_time)
    return np.maximum(liked, _seconds_needed(view))


def has_room_to_spare(view: View) -> bool:
    return not view.bounds or float(_seconds_ahead(view, view.bounds.room)) > SPARE_ROOM * _seconds_needed(view)


def from_bounds(view: View) -> np.ndarray | None:
    boids, bounds = view.boids, view.bounds
    if bounds is None:
        return None
    seconds = float(_seconds_ahead(view, bounds.room))
    inward, overshoot = bounds.way_in(boids.position, boids.velocity * seconds, boids.emitter)
    share = GENTLE_SHARE if bounds.homes is None else 1  # nothing else keeps a boid within its Roam Distance
    return _turning_back(view, inward, overshoot, seconds, bounds.hold(view.target), share)


def from_walls(view: View) -> np.ndarray | None:
    if not (walls := view.walls):
        return None
    margin, reach = 1.5 * safe_distance(view.flock), wall_reach(view.flock)
    seconds = _seconds_ahead(view, reach - summed(np.maximum(reach - walls.distance, 0)) / MOST_WALLS)
    excess = walls.excess(view.boids.velocity * seconds, margin)
    overshoot, outward = length(excess), -(walls.normal / (walls.distance + margin)).sum(axis=1)
    return _turning_back(view, back_in(excess, overshoot, outward), overshoot, seconds, view.wariness, GENTLE_SHARE)


def _turning_back(
    view: View, inward: np.ndarray, overshoot: np.ndarray, seconds: np.ndarray | float, hold: Any, share: float
) -> np.ndarray | None:
    """For boids that would be so far outside after so many seconds."""
    if not np.count_nonzero(overshoot > 0):
        return None
    speed, hardest = view.flock.speed, float(hardest_turn(view.flock, view.flock.speed))
    if view.instincts.led_as in ("group", "formation"):
        inward = unit(inward + _groups_side(view, inward) * ramp(-dot(inward, view.heading)))
    turn = view.turn_towards(inward)
    depth = overshoot * (1.2 / (speed * seconds))
    pull = np.minimum(depth / np.maximum(1 - depth, 0.05) * (4 * speed / seconds), share * hardest)
    return turn * (pull * hold / np.maximum(length(turn), 0.7))


def _groups_side(view: View, inward: np.ndarray) -> np.ndarray:
    """Along the edge, the way that a group leans: one that meets it head on must all turn the same way.

    The side is measured along the edge. Measured from each boid's heading, it would undo the first boids' turn.
    """
    along = np.array([inward[1], -inward[0], 0 * inward[2]])
    mates = 2 * view.boids.velocity + view.perception.far_velocity + view.neighbours.drift
    return along * clipped(dot(mates, along) * (SIDE_GAIN / view.flock.speed), -MOST_SIDE_BIAS, MOST_SIDE_BIAS)
