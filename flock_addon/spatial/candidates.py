"""Ways to find the points that may lie in each of some balls. Each gives pairs of a ball and a place in `order`."""

import numpy as np

SLABS, SLABS_IN_RADIUS = 128, 8
BIT_VALUES = 2.0 ** np.arange(32)
FIRST_SLABS = np.array([[0], [1], [2]])
MOST_IN_COLUMN = 64  # a fuller stretch of column is sampled: the bound on cost, and the only inexactness
HEIGHT_STEPS = 16  # in a column's width
COLUMN_BITS = 10
AROUND = np.array([[-1], [0], [1]])


class AllPairs:
    """For a handful of balls."""

    def __init__(self, points: np.ndarray) -> None:
        self.points, self.order = points, np.arange(points.shape[1])

    def candidates(self, centres: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(radius)).repeat(len(self.order)), self.order[None].repeat(len(radius), axis=0).ravel()


class Slabs:
    """For few points, and balls of any size. Space is sliced along each axis, and each slice has a bit for each point.

    The slices' numbers repeat, which only adds candidates that the distance test drops.
    """

    def __init__(self, points: np.ndarray, usual_radius: float) -> None:
        self.points, self.order = points, np.arange(points.shape[1])
        self.scale, words = SLABS_IN_RADIUS / usual_radius, -(-points.shape[1] // 32)
        self.row_bits = 32 * words
        word = ((self._slab(points) & (SLABS - 1)) * 3 + FIRST_SLABS) * words + (self.order >> 5)
        values = BIT_VALUES.take(self.order & 31)[None].repeat(3, axis=0)
        bits = np.bincount(word.ravel(), values.ravel(), SLABS * 3 * words).astype("<u4").reshape(SLABS, -1)
        # Running sums, twice round: the points in any run of slabs are the difference of two rows.
        sums = bits.cumsum(axis=0, dtype="<u4")
        self.before = np.concatenate([sums - bits, sums + (sums[-1] - bits)]).reshape(-1, words)

    def _slab(self, points: np.ndarray) -> np.ndarray:
        return np.floor(points * self.scale).astype(np.int64)

    def candidates(self, centres: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those in the box round each ball."""
        radius = radius * 1.001
        first = self._slab(centres - radius)
        count = np.minimum(self._slab(centres + radius) - first + 1, SLABS)
        first = (first & (SLABS - 1)) * 3 + FIRST_SLABS
        within = self.before.take(first + 3 * count, axis=0, mode="clip")
        within -= self.before.take(first, axis=0, mode="clip")
        x, y, z = within
        x &= y
        x &= z
        eights = x.view(np.uint8).ravel()
        filled = (eights != 0).nonzero()[0]
        ones = np.unpackbits(eights.take(filled), bitorder="little").view(bool).nonzero()[0]
        pairs = (filled << 3).take(ones >> 3, mode="clip")
        pairs |= ones & 7
        balls = pairs // self.row_bits
        pairs -= balls * self.row_bits
        return balls, pairs


class Columns:
    """For many points, and balls whose radius is at most `width`: upright columns, each sorted by height."""

    def __init__(self, points: np.ndarray, width: float) -> None:
        # A key ends with its point's index, since sorting values is several times as fast as sorting indices.
        self.width, index_bits = width, points.shape[1].bit_length()
        self.height_bits = min(63 - 2 * COLUMN_BITS - index_bits, 24)
        x, y = np.floor(points[:2] / np.float32(width)).astype(np.int64)
        self.lowest, self.top = points[2].min(), 2**self.height_bits - 1
        self.rise = np.float32(1 / max(width / HEIGHT_STEPS, float(points[2].max() - self.lowest) / self.top))
        keys = (self._column_key(x, y) + self._height_key(points[2])) << index_bits
        keys |= np.arange(len(keys))
        keys.sort()
        self.keys, self.order = keys >> index_bits, keys & (2**index_bits - 1)
        self.points = points.take(self.order, axis=1)

    def in_order(self, ids: np.ndarray, size: int) -> np.ndarray:
        """So that one search after another reads the same memory."""
        if size > len(self.order):
            return np.sort(ids)
        is_chosen = np.zeros(size, bool)
        is_chosen[ids] = True
        return self.order[is_chosen[self.order]]

    def _height_key(self, z: np.ndarray) -> np.ndarray:
        return ((z - self.lowest) * self.rise).clip(0, self.top).astype(np.int64)

    def _column_key(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Far-apart columns may share a key, which only adds candidates that the distance test drops."""
        mask = 2**COLUMN_BITS - 1
        return ((x & mask) << (COLUMN_BITS + self.height_bits)) + ((y & mask) << self.height_bits)

    def candidates(self, centres: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those in the stretch that each ball cuts from the nine columns round it."""
        scaled = centres[:2] / np.float32(self.width)
        column = np.floor(scaled)
        inside = (scaled - column) * self.width
        gap = np.array([inside, np.zeros_like(inside), self.width - inside]) ** 2
        left = ((radius * 1.001) ** 2 - gap[:, None, 0] - gap[None, :, 1]).ravel()
        cut = np.flatnonzero(left >= 0)
        ball = cut % len(radius)
        x, y = column.astype(np.int64)
        keys = self._column_key((x + AROUND)[:, None], (y + AROUND)[None]).ravel().take(cut)
        height, half = centres[2].take(ball), np.sqrt(left.take(cut))
        starts = self.keys.searchsorted(keys + self._height_key(height - half))
        counts = self.keys.searchsorted(keys + self._height_key(height + half), side="right") - starts
        taken = np.minimum(counts, MOST_IN_COLUMN)
        starts += ((counts - taken) >> 1) - (np.cumsum(taken) - taken)
        return ball.repeat(taken), starts.repeat(taken) + np.arange(taken.sum())


Index = AllPairs | Slabs | Columns
