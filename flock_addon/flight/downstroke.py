"""Whether a boid near its seat has room to beat its wings. One that has not holds them high."""

import math

import numpy as np

from .arrays import Activity, Flight, has_landed
from .footing import Supports

# Radii above its sitting height, from which a downstroke misses the perch. In a flare the wings beat forwards.
DEPTH, FLARING_DEPTH = 0.5, 0.3
REACH = 0.8  # radii to the side at which a low wing tip meets a slope
NEAR = 8  # radii from the seat, beyond which the perch is not under it
LOWEST = 0.36, 0.72  # the shares of a beat between which the wing tips are low
FLARE_SECONDS = 0.7  # before it touches, a boid shows as landing for no longer than this


class Downstrokes:
    def __init__(
        self, flight: Flight, columns: np.ndarray, radius: float, rate: float, loops: bool, supports: Supports | None
    ) -> None:
        self.supports = supports
        self.flight, self.columns, self.radii, self.loops = flight, columns, radius * flight.size[columns], loops
        self.lags = [share * flight.fps / rate for share in LOWEST]
        self._seat = np.full((len(columns), 3), np.inf, np.float32)  # the last, or the next once it flares
        self._gradient, self._state = np.zeros((2, len(columns))), np.zeros(len(columns), np.uint8)

    def have_room(self, row: int, state: np.ndarray, wait: np.ndarray) -> np.ndarray:
        """For a beat that each would begin so many frames after this row. Call it for each row in turn."""
        flight, landed = self.flight, has_landed(state)
        self._seat[landed] = flight.positions[row, self.columns[landed]]
        flaring = np.flatnonzero(state == Activity.LANDING)
        for ahead in reversed(range(math.ceil(FLARE_SECONDS * flight.fps) + 1) if len(flaring) else ()):
            then = self._row(row + ahead)
            down = flaring[has_landed(flight.state[then, self.columns[flaring]])]
            self._seat[down] = flight.positions[then, self.columns[down]]
        is_new = ~landed & (state != self._state) & (has_landed(self._state) | (state == Activity.LANDING))
        if self.supports and len(at := np.flatnonzero(is_new & np.isfinite(self._seat[:, 0]))):
            self._gradient[:, at] = self.supports(flight.frame_start + row, self._seat[at].T.astype(float)).gradient
        self._state, has_room = state, np.ones(len(state), bool)
        who = np.flatnonzero(np.isfinite(self._seat[:, 0]) & (wait < 1))
        east, north = self._gradient[:, who]
        depth = np.where(state[who] == Activity.LANDING, FLARING_DEPTH, DEPTH) + REACH * np.hypot(east, north)
        for lag in self.lags:
            whole, share = np.divmod(row + lag + wait[who], 1)
            first, second = (flight.positions[self._row(whole.astype(int) + on), self.columns[who]] for on in (0, 1))
            x, y, z = (first + (second - first) * share[:, None] - self._seat[who]).T / self.radii[who]
            has_room[who] &= (np.abs(z - east * x - north * y) > depth) | (np.hypot(x, y) > NEAR)
        return has_room & ~landed

    def _row(self, row: np.ndarray | int) -> np.ndarray | int:
        count = len(self.flight.alive)
        return row % count if self.loops else np.minimum(row, count - 1)
