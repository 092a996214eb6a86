"""What makes one follower differ from the next: a table of random draws, which nodes and numpy both read."""

import math
from dataclasses import dataclass

import numpy as np

from ..flight.wings import Wingbeat, luck

ROWS = 4093  # a prime. A guide's followers take consecutive rows
LAG_SECONDS = 0.2  # the most by which a follower is behind its guide
LAG_GROWTH_SECONDS = 1.2  # a take has no past, so the lag grows from nothing at its start
TAPS = 4  # moments at which the guides are read. A follower lies between two of them
NEAREST, FURTHEST = 0.3, 0.8  # of the reach, from the guide
SWAY = (1 - FURTHEST) / 3**0.5  # of the reach, on each axis
MOST_SWAY = 1.5  # radii
SWAY_RATES = (1.0, 2.6)  # radians a second
EDGE_SECONDS = 0.2  # before and after, at which a follower is mirrored at the edge. Its way leads from one to the other
ROCKING = 0.15  # radians


@dataclass(frozen=True)
class Draws:
    offset: np.ndarray  # row × 3, in reaches
    sway_rate: np.ndarray
    sway_phase: np.ndarray
    lag: np.ndarray  # in taps
    random: np.ndarray  # from 0 to 1, as are the rest
    loop: np.ndarray
    variant: np.ndarray
    size: np.ndarray

    @classmethod
    def made(cls, loop_seconds: float = 0) -> "Draws":
        """In a loop, each sways a whole number of times."""
        numbers = luck(np.arange(14 * ROWS), 11).reshape(14, ROWS)
        height, angle, volume, lag, *shares = numbers[:8]
        height, angle = 2 * height - 1, 2 * np.pi * angle
        direction = np.array([np.cos(angle) * np.sqrt(1 - height**2), np.sin(angle) * np.sqrt(1 - height**2), height])
        distance = np.cbrt(NEAREST**3 + (FURTHEST**3 - NEAREST**3) * volume)
        rate = np.interp(numbers[8:11], (0, 1), SWAY_RATES)
        if loop_seconds:
            rate = np.round(rate * loop_seconds / (2 * np.pi)) * (2 * np.pi / loop_seconds)
        arrays = (direction * distance).T, rate.T, 2 * np.pi * numbers[11:].T, (TAPS - 1) * (0.1 + 0.899 * lag), *shares
        return cls(*(np.ascontiguousarray(array, np.float32) for array in arrays))

    def of(self, ids: np.ndarray, ranks: np.ndarray) -> "Draws":
        """For followers, each by its guide's id and its rank among that guide's followers."""
        rows = (first_rows(ids) + ranks) % ROWS
        return Draws(*(array[rows] for array in vars(self).values()))


def first_rows(ids: np.ndarray) -> np.ndarray:
    return (luck(ids, 12) * ROWS).astype(np.int32)


def rest_rows(beat: Wingbeat, fps: float) -> float:
    """By so many each tap glides later than the last. Wings that shape the flight must keep in step with it."""
    return fps * (LAG_SECONDS / (TAPS - 1) if beat.closes else beat.rest_period / TAPS)


def rows_behind(beat: Wingbeat, fps: float) -> int:
    """How far back in their guides' flight followers read."""
    return math.ceil(max(LAG_SECONDS * fps, (TAPS - 1) * rest_rows(beat, fps))) + 1
