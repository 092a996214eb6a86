"""Smoothing over time, which is the axis before the last."""

import numpy as np

from ..shot.flocks import Flock
from ..solver.guidance.bending import GENTLE_DRIFT, GENTLE_PULL, PEAK_DRIFT, PEAK_PULL
from ..spatial.vectors import GRAVITY, TINY, length, ramp

SHORTEST_EASE = 1.0  # seconds


def gentle_seconds(flock: Flock, distance: float) -> float:
    """How long a boid needs to move so far off its trail, if that is to pass for its own flight."""
    by_pull = (PEAK_PULL * distance / (GENTLE_PULL * flock.acceleration * GRAVITY)) ** 0.5
    return max(by_pull, PEAK_DRIFT * distance / (GENTLE_DRIFT * flock.speed), SHORTEST_EASE)


def eased(share: np.ndarray) -> np.ndarray:
    """From 0 to 1, with no pull at either end."""
    share = ramp(share).astype(np.float32)
    return share * share * share * (10 + share * (6 * share - 15))


def rows_from(is_held: np.ndarray) -> np.ndarray:
    """The number of rows to the nearest on which a boid is held."""
    if not is_held.any():
        return np.full((len(is_held), 1), np.inf, np.float32)
    at = np.arange(len(is_held), dtype=np.float32)[:, None]
    since = at - np.maximum.accumulate(np.where(is_held, at, -np.inf))
    return np.minimum(since, np.minimum.accumulate(np.where(is_held, at, np.inf)[::-1])[::-1] - at)


def widened(values: np.ndarray, rows: int) -> np.ndarray:
    """The largest value within so many rows."""
    values, reach = values.copy(), 0
    while reach < rows:
        shift = min(reach + 1, rows - reach)
        values[shift:] = np.maximum(values[shift:], values[:-shift])
        values[:-shift] = np.maximum(values[:-shift], values[shift:])
        reach += shift
    return values


def blurred(values: np.ndarray, rows: int) -> np.ndarray:
    """A bell-shaped mean that reaches at most so many rows each way."""
    half = rows // 3
    padding = [(0, 0)] * (values.ndim - 2) + [(3 * half + 3, 3 * half), (0, 0)]
    sums = np.pad(values, padding, "edge")
    for _ in range(3):
        sums = np.cumsum(sums, axis=-2, dtype=float)
        sums = (sums[..., 2 * half + 1 :, :] - sums[..., : -2 * half - 1, :]) / (2 * half + 1)
    return sums.astype(np.float32)


def swerves(pushes: np.ndarray, rows: int) -> np.ndarray:
    """Smooth offsets that go as far as the pushes ask, and begin about twice so many rows before."""
    size, rows = length(pushes), max(rows, 3)
    direction = blurred(pushes, 2 * rows) / (blurred(size, 2 * rows) + TINY)
    return blurred(direction * widened(size, rows), rows)
