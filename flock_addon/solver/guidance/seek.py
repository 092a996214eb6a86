"""Seeking a point. The result is the desired direction, divided by the seconds in which to turn to it."""

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import cross, dot, length, level_left, ramp, unit
from ..modes import CAN_STRAFE
from ..state import Boids

LONGEST_LEAD = 1.5  # seconds ahead of a moving goal
LANE_SHARE = 0.75  # of a goal's radius over which a stream spreads


def in_lane(direction: np.ndarray, lane: np.ndarray) -> np.ndarray:
    """Each boid's own place across a stream of unit radius."""
    left = level_left(direction)
    return left * lane[0] + cross(direction, left) * lane[1]


def approach(
    flock: Flock, boids: Boids, who: np.ndarray, offset: np.ndarray, radius: float,
    aside: np.ndarray | int = 0, drift: np.ndarray | int = 0,
) -> np.ndarray:  # fmt: skip
    """Into a ball that may `drift`, with each boid aiming so far `aside` of its middle."""
    seconds, ahead, heading = length(offset) / flock.speed, unit(offset), boids.heading.take(who, axis=1)
    way = unit(offset + aside + drift * np.minimum(seconds, LONGEST_LEAD))
    # A goal inside the turning circle would be orbited for ever: fly on and come round again.
    # It flies well past before it turns back, or the goal would soon be inside the circle again.
    turning = flock.turning_radius * (1.2 + ramp(-4 * dot(ahead, heading))) * ~CAN_STRAFE.take(boids.mode.take(who))
    too_tight = length(unit(ahead - heading * dot(ahead, heading)) * turning - offset) < turning - radius
    return np.where(too_tight, heading, way) / turn_time(flock, seconds)


def turn_time(flock: Flock, seconds_away: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(seconds_away * 0.3, 0.12), flock.instincts.goal_time)
