"""All pairs within one short reach. For points that keep apart, such as seats, it is quicker than `neighbours`."""

from itertools import product

import numpy as np

from .vectors import dot, spread_ranges

PRIMES = np.array([[73_856_093], [19_349_663], [83_492_791]], np.int64)


class Grid:
    """Cells are twice as wide as the reach, so a ball touches two along each axis. They are hashed into a table."""

    def __init__(self, points: np.ndarray, reach: float) -> None:
        self.points, self.reach, self.mask = points, reach, 2 ** (2 * points.shape[1]).bit_length() - 1
        cells = self._cells(points)
        is_spread = (cells != cells[:, :1]).any(axis=1)  # along other axes there is only one cell to look in
        self.primes = PRIMES * is_spread[:, None]
        self.around = dot(np.array([*product(*(range(1 + each) for each in is_spread.tolist()))]).T, self.primes)
        keys = dot(cells, self.primes) & self.mask
        self.order = np.sort(keys << 32 | np.arange(len(keys))) & (2**32 - 1)
        self.counts = np.bincount(keys, minlength=self.mask + 1)
        self.starts = self.counts.cumsum() - self.counts

    def _cells(self, points: np.ndarray) -> np.ndarray:
        return np.floor(points * (0.5 / self.reach)).astype(np.int64)

    def pairs(self, askers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An asker, a point, and the offset from the one to the other. A pair may come twice."""
        keys = ((dot(self._cells(askers - self.reach), self.primes) + self.around[:, None]) & self.mask).ravel()
        counts = self.counts.take(keys)
        filled = counts.nonzero()[0]
        counts = counts.take(filled)
        asker = (filled % max(askers.shape[1], 1)).repeat(counts)
        other = self.order.take(spread_ranges(self.starts.take(keys.take(filled)), counts))
        offset = self.points.take(other, axis=1) - askers.take(asker, axis=1)
        near = (dot(offset, offset) <= self.reach**2).nonzero()[0]
        return asker.take(near), other.take(near), offset.take(near, axis=1)
