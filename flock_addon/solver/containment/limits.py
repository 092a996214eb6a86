"""The least steering that still keeps each boid inside its edges.

Any body must be able to stop closing on an edge before it gets there. One that cannot move sideways must also keep
room for a level turn away, to the left or to the right. That is what keeps it out of corners.
"""

import math
from typing import NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import GRAVITY, TINY, clipped, dot, hypot, length, ramp
from .edges import Edges

REACTION = 0.12  # seconds before a steering force takes full effect
EASY_SHARE = 0.45  # of its hardest turn or braking: with this much needed, a boid begins
CRAMPED_SHARE = 0.5  # with more needed for a turn, it slows down
RECOVERY = 0.1  # of cruise, at which a boid comes back from beyond an edge
SIDES = np.array([1, -1], np.float32)[:, None, None]  # left and right


class Limits(NamedTuple):
    """For the boids `who`: the least steering force along each of some axes."""

    who: np.ndarray
    axes: np.ndarray  # 3 × axis × boid
    least: np.ndarray

    def applied(self, force: np.ndarray, max_force: float) -> np.ndarray:
        """As little changed as will do. What the limits need comes first, and the rest gets what is left."""
        wanted, needed = force[:, self.who], np.zeros((3, len(self.who)), np.float32)
        for axis, least in zip(self.axes.transpose(1, 0, 2), self.least, strict=True):
            if np.count_nonzero(least > -max_force):
                wanted += axis * np.maximum(least - dot(wanted, axis), 0)
                needed += axis * np.maximum(least - dot(needed, axis), 0) * (least > 0)
        needed *= max_force / np.maximum(length(needed), max_force)
        rest = wanted - needed
        along, squared = dot(needed, rest), dot(rest, rest) + TINY
        share = (np.sqrt(np.abs(along * along + squared * (max_force**2 - dot(needed, needed)))) - along) / squared
        force = force.copy()
        force[:, self.who] = needed + rest * np.minimum(share, 1)
        return force


def hardest_turn(flock: Flock, speed: np.ndarray | float) -> np.ndarray:
    return np.minimum(flock.acceleration * GRAVITY, speed * math.radians(flock.turn_rate))


def stopping(distance: np.ndarray, closing: np.ndarray, braking: float, cruise: float) -> np.ndarray:
    """The least force along an edge's normal that holds the closing speed to one that `braking` takes out in time."""
    lag = braking * REACTION
    fastest = np.sqrt(2 * braking * np.maximum(distance, 0) + lag * lag)
    allowed = fastest - lag + clipped(distance / (2 * REACTION), -RECOVERY * cruise, 0)
    return (closing - allowed) / REACTION + braking * ramp(closing / fastest)


def stopping_reach(closing: float, braking: float, max_force: float) -> float:
    """Beyond this distance, `stopping` allows any force at this closing speed."""
    return (max(closing, 0) + REACTION * (max_force + 2 * braking)) ** 2 / (2 * braking)


def turning_radii(flock: Flock, edges: Edges, left: np.ndarray, speed: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Side × boid: the widest level turn that gets away from the edges ahead.

    An edge that a boid is not yet closing on counts if the turn must go on until it does. Only edges that need a
    turn tighter than `reach` make it go on.
    """
    x, y, _ = edges.normal
    steepness = hypot(x, y) + TINY
    aside, ahead = (x * left[0] + y * left[1]) / steepness, (x * left[1] - y * left[0]) / steepness
    drift = clipped(edges.speed / (speed * steepness), -0.9, 0.9)
    # It closes on an edge from when it has turned by `begins` until `ends`.
    half = np.arccos(-drift)
    begins = (np.arctan2(-aside, -ahead) * SIDES + half) % (2 * np.pi) - 2 * half
    ends = begins + 2 * half
    swept = np.sqrt(1 - drift * drift) - aside * SIDES + drift * ends
    room = edges.distance - np.maximum(drift - ahead, 0) * (speed * steepness * REACTION)
    is_wall = steepness > math.sin(math.radians(0.7 * min(flock.climb_angle, 60)))
    radius = np.maximum(room, 0.5 * flock.radius) / np.maximum(swept * steepness * is_wall, 1e-4)
    turned = (ends * ramp(4 - 4 * radius / reach) * (begins < 0)).max(axis=1, keepdims=True)
    counts = np.where(begins < 0, 1, ramp(2 * (turned - begins) - 0.2))
    return (radius / np.maximum(counts, 1e-4)).min(axis=1)
