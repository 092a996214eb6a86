"""Ways to make for a point. A way is the direction that a boid wants, over the seconds in which it wants it."""

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import TINY, UP, cross, dot, length, level_left, ramp, unit

LONGEST_LEAD = 1.5  # seconds ahead of a moving goal
CHURN = 0.08  # turns of a mill from top to bottom and back, for each turn round it
LANE_SHARE = 0.75  # of a goal's radius over which the swarm spreads


def in_lane(direction: np.ndarray, lane: np.ndarray) -> np.ndarray:
    """Each boid's own place across a stream of unit radius."""
    left = level_left(direction)
    return left * lane[0] + cross(direction, left) * lane[1]


def approach(
    flock: Flock, offset: np.ndarray, lane: np.ndarray, heading: np.ndarray, drift: np.ndarray, radius: float
) -> np.ndarray:
    seconds = length(offset) / flock.speed
    ahead = unit(offset)
    aside = in_lane(ahead, lane) * (LANE_SHARE * radius)
    way = unit(offset + aside + drift * np.minimum(seconds, LONGEST_LEAD))
    # A goal inside the turning circle would be orbited for ever: fly on and come round again.
    turning = 1.2 * flock.turning_radius * (flock.body != "hoverer")
    too_tight = length(unit(ahead - heading * dot(ahead, heading)) * turning - offset) < turning - radius
    return np.where(too_tight, heading, way) / turn_time(flock, seconds)


def turn_time(flock: Flock, seconds_away: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(seconds_away * 0.3, 0.12), flock.instincts.goal_time)


def circle(flock: Flock, offset: np.ndarray, lane: np.ndarray, drift: np.ndarray, radius: float) -> np.ndarray:
    ring = max(radius, 1.7 * flock.turning_radius) * (0.95 - 0.3 * lane[0])
    return _onto_ring(flock, offset, ring, lane[1] * ring * 0.4, drift)


def mill_size(flock: Flock, radius: float) -> float:
    return max(radius, 1.7 * flock.turning_radius, 0.56 * flock.spacing * flock.span * flock.count ** (1 / 3))


def mill(
    flock: Flock, offset: np.ndarray, mood: np.ndarray, drift: np.ndarray, size: float, seconds: float
) -> np.ndarray:
    """Round a funnel or a ball, in which each slowly rises on the inside and sinks on the outside."""
    angle, depth = 2 * np.pi * mood[0] + seconds * CHURN * flock.speed / size, np.sqrt(mood[1])
    outward, height = depth * np.cos(angle), depth * -np.sin(angle)
    if flock.instincts.mill == "funnel":
        ring, height = 0.8 + 0.45 * height + 0.22 * outward, 1.5 * height
    else:
        ring, height = 0.35 * np.sqrt(ramp(1 - height * height)) + 0.35 + 0.4 * outward, 0.95 * height
    # They come in as a stream, and fan out only at the mill.
    height = height * np.maximum(ramp(3 - length(offset) / size), 0.2)
    return _onto_ring(flock, offset, np.maximum(size * ring, flock.turning_radius), size * height, drift)


def _onto_ring(flock: Flock, offset: np.ndarray, ring: np.ndarray, height: np.ndarray, drift: np.ndarray) -> np.ndarray:
    speed, rise = flock.speed, offset[2] + height
    flat = np.hypot(offset[0], offset[1])
    right = -level_left(offset)
    # On the ring, aim inward by as much as steering lags; from afar, aim at its tangent.
    lag = np.minimum(speed * flock.instincts.goal_time / ring, 1.2)
    tangent = np.arccos(np.minimum(ring / np.maximum(flat, TINY), 1))
    inward = np.minimum(lag * ring / np.maximum(flat, ring) + 1.5 * (flat / ring - 1), np.maximum(tangent, 1.4 * lag))
    level = right * np.cos(inward) + cross(UP, right) * np.sin(inward)
    follow = drift / speed * ramp(2 - flat / ring / 2)
    return unit(level + UP * (rise / np.maximum(flat, ring)) + follow) / flock.instincts.goal_time
