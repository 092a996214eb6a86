"""What all bodies share: the result of a step, and turning the body."""

import math
from typing import NamedTuple

import numpy as np

from ...spatial.quaternions import matrix_of, multiply, normalised
from ...spatial.vectors import TINY, across, clipped, hypot
from ..clock import STEP
from ..state import Boids

ROLL_BLEND = 1 - math.exp(-STEP / 0.15)
FASTEST_ROLL = math.radians(260) * STEP
ROLL_CHANGE = math.radians(3800) * STEP**2


class Moved(NamedTuple):
    position: np.ndarray
    velocity: np.ndarray
    heading: np.ndarray
    applied_force: np.ndarray
    rotation: np.ndarray
    roll: np.ndarray


def advanced(boids: Boids, velocity: np.ndarray) -> np.ndarray:
    return boids.position + (boids.velocity + velocity) * (STEP / 2)


def oriented(
    boids: Boids, nose: np.ndarray, lift: np.ndarray, degrees_a_second: float, ease: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Swings the nose round and then rolls the back towards `lift`, so that vertical flight cannot flip it."""
    axes = matrix_of(boids.rotation)
    left, tail, back = np.add.reduce(axes * nose[:, None])
    left += 1e-6  # so that a nose dead astern still has a side to swing round by
    # Turns are tangents of half their angle, sine ÷ (1 + cosine), since np.arctan2 costs as much as twenty products.
    widest = math.tan(min(math.radians(degrees_a_second) * STEP / 2, 1.5))
    scale = ease / np.maximum(1 - tail, hypot(left, back) * (ease / widest))

    lean, rise = np.add.reduce(axes[:, ::2] * across(lift, nose)[:, None])
    lean += 1e-6  # and a body on its back a side to roll by
    reach = hypot(lean, rise)
    roll = lean * np.minimum(reach * (3 * ROLL_BLEND), 2 * ROLL_BLEND) / (reach + rise + TINY)
    roll = clipped(clipped(roll, boids.roll - ROLL_CHANGE, boids.roll + ROLL_CHANGE), -FASTEST_ROLL, FASTEST_ROLL)

    # Each turn is a quaternion whose w is 1. Half a step's roll is small enough to be its own tangent.
    back, left, y = back * scale, left * scale, roll * 0.5
    change = np.empty((4, len(y)), y.dtype)
    change[0], change[1], change[2], change[3] = 1, -back - left * y, y, left - back * y
    return normalised(multiply(boids.rotation, change)), roll
