"""What all bodies share: the result of a step, and turning the body."""

import math
from typing import NamedTuple

import numpy as np

from ...spatial.quaternions import matrix_of, multiply, normalised
from ...spatial.vectors import TINY, across, dot, hypot
from ..clock import STEP
from ..state import Boids

ROLL_BLEND = 1 - math.exp(-STEP / 0.15)
FASTEST_ROLL = math.radians(260) * STEP
ROLL_CHANGE = math.radians(3800) * STEP**2


class Moved(NamedTuple):
    position: np.ndarray
    velocity: np.ndarray
    heading: np.ndarray
    effort: np.ndarray
    rotation: np.ndarray
    roll: np.ndarray


def advanced(boids: Boids, velocity: np.ndarray) -> np.ndarray:
    return boids.position + (boids.velocity + velocity) * (STEP / 2)


def oriented(
    boids: Boids, nose: np.ndarray, lift: np.ndarray, degrees_a_second: float, ease: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Swings the nose round and then rolls the back towards `lift`, so that vertical flight cannot flip it."""
    axes = matrix_of(boids.rotation)
    left, tail, back = dot(axes, nose[:, None])
    left += 1e-6  # so that a nose dead astern still has a side to swing round by
    aside = hypot(left, back)
    swing = np.minimum(np.arctan2(aside, -tail) * ease, math.radians(degrees_a_second) * STEP) / 2

    lean, _, rise = dot(axes, across(lift, nose)[:, None])
    roll = np.arctan2(lean, rise) * ROLL_BLEND * np.minimum(1.5 * hypot(lean, rise), 1)
    roll = np.minimum(np.maximum(roll, boids.roll - ROLL_CHANGE), boids.roll + ROLL_CHANGE)
    roll = np.minimum(np.maximum(roll, -FASTEST_ROLL), FASTEST_ROLL)

    scale, w, cos, sin = np.sin(swing) / (aside + TINY), np.cos(swing), np.cos(roll / 2), np.sin(roll / 2)
    x, z = back * -scale, left * scale
    change = np.array([w * cos, x * cos - z * sin, w * sin, z * cos + x * sin])
    return normalised(multiply(boids.rotation, change)), roll
