"""Arrays of vectors with x, y and z on the first axis, where numpy is fastest."""

import numpy as np
from numpy.typing import ArrayLike

GRAVITY = 9.81
TINY = 1e-9
UP = np.array([[0], [0], [1]], np.float32)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    product = a * b
    total = product[0] + product[1]
    total += product[2]
    return total


def summed(a: np.ndarray) -> np.ndarray:
    """Over the axis before the last."""
    return np.add.reduce(a, -2)


def length(a: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(a, a))


def hypot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """np.hypot guards against overflow, at several times the cost."""
    return np.sqrt(a * a + b * b)


def unit(a: np.ndarray) -> np.ndarray:
    """Zero stays zero."""
    return a / np.sqrt(dot(a, a) + TINY**2)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    (ax, ay, az), (bx, by, bz) = a, b
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def across(a: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The part of `a` at right angles to a unit direction."""
    return a - direction * dot(a, direction)


def capped(a: np.ndarray, most: np.ndarray | float) -> np.ndarray:
    return a * (most / np.maximum(length(a), most + TINY))


def clipped(value: np.ndarray, low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """np.clip costs several times as much on small arrays."""
    return np.minimum(np.maximum(value, low), high)


def ramp(value: np.ndarray | float) -> np.ndarray:
    return np.minimum(np.maximum(value, 0), 1)


def smoothstep(value: np.ndarray) -> np.ndarray:
    share = ramp(value)
    return share * share * (3 - 2 * share)


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.arctan2(length(cross(a, b)), dot(a, b))


def nearest_approach(start: np.ndarray, stride: np.ndarray) -> np.ndarray:
    """The least distance from the origin of each move."""
    return length(start + stride * ramp(-dot(start, stride) / np.maximum(dot(stride, stride), TINY)))


def level_left(heading: np.ndarray) -> np.ndarray:
    """The level unit vector to the left of a heading; +Y for a vertical one."""
    x, y, flat = _level(heading)
    left = np.zeros(heading.shape, flat.dtype)
    left[0], left[1] = -y, x
    return left


def _level(heading: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its direction on the level, and its length there."""
    x, y = heading[0] + 1e-12, heading[1]
    flat = hypot(x, y)
    return x / flat, y / flat, flat


def axes_of(heading: np.ndarray) -> np.ndarray:
    """Ahead, left and up, for a unit heading with level wings."""
    axes, (x, y, flat), down = np.zeros((3, *heading.shape), heading.dtype), _level(heading), -heading[2]
    axes[0], axes[1, 0], axes[1, 1] = heading, -y, x
    axes[2, 0], axes[2, 1], axes[2, 2] = down * x, down * y, flat
    return axes


def yawed(a: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    """Turned to the left, about the vertical."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([a[0] * cos - a[1] * sin, a[0] * sin + a[1] * cos, a[2]])


def transformed(matrix: np.ndarray, a: np.ndarray) -> np.ndarray:
    """matrix @ a, spelled out because BLAS may round differently on another number of cores."""
    return np.array([row[0] * a[0] + row[1] * a[1] + row[2] * a[2] for row in matrix.tolist()])


def spread_ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """All of range(start, start + count), end to end."""
    ends = np.cumsum(counts)
    return np.repeat(starts - ends + counts, counts) + np.arange(ends[-1] if len(ends) else 0)
