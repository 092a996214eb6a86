"""How the boids of a flock that walks step, worked out from a finished flight."""

import numpy as np

from .arrays import Flight
from .footing import EASING_RATE, FOLDED, towards

STANDING, WALKING, RUNNING = 0.0, 1.0, 2.0  # gaits
STIRRING = 0.1  # radii a second
# Animals of every size change gait at about the same Froude number: the speed squared over gravity and leg length.
RUNS_ABOVE, WALKS_BELOW = 0.5, 0.35  # here with the radius for a length
PIVOTING_STRIDE = 0.5  # radii that the feet step for each radian of a turn on the spot
GRAVITY = 9.81


class Pacing:
    """As a Footing, for boids that are always on their feet."""

    def __init__(self, flight: Flight, columns: np.ndarray, radius: float, luck: np.ndarray, loops: bool) -> None:
        self.flight, self.columns, self.loops, self.step = flight, columns, loops, 1 / float(flight.fps)
        self.radii, self._none = radius * flight.size[columns], np.zeros(len(columns), np.float32)
        self.settle = self.launch = self.hang = self.bow = self.lift = self.gait = self._stepped = self._none
        self.grip = self.afloat = self._none
        self.stride = 10 * luck  # so that they are out of step

    def advance(
        self, row: int, positions: np.ndarray, rotations: np.ndarray, state: np.ndarray, new: np.ndarray
    ) -> None:
        flight, columns, count = self.flight, self.columns, len(self.flight.alive)
        self.settle, self.stride = self._none + np.float32(FOLDED), self.stride + self._stepped
        self.lift = (1 - 1 / flight.size[columns]).astype(np.float32)  # the flight has all sizes at one height
        ahead = (row + 1) % count if self.loops else min(row + 1, count - 1)
        if ahead == row:
            return
        way = np.linalg.norm(flight.positions[ahead, columns] - positions, axis=1) / self.radii
        turn = 2 * np.arccos(np.minimum(np.abs((flight.rotations[ahead, columns] * rotations).sum(axis=1)), 1))
        goes_on = flight.alive[row, columns] & flight.alive[ahead, columns]
        self._stepped = np.where(goes_on, np.maximum(way, PIVOTING_STRIDE * turn), self._stepped).astype(np.float32)
        pace = self._stepped / self.step
        runs = pace**2 * self.radii / GRAVITY > np.where(self.gait > WALKING, WALKS_BELOW, RUNS_ABOVE)
        wanted = np.select([runs, pace > STIRRING], [RUNNING, WALKING], STANDING).astype(np.float32)
        self.gait = np.where(new, wanted, towards(self.gait, wanted, EASING_RATE * self.step))
