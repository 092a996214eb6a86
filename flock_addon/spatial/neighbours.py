"""The nearest few points in view of each point: arrays in, arrays out.

Each point searches a ball about as wide as its answer was last time, and widens it until the ball holds enough.
Balls of like size share a grid of upright columns sorted by height, so the work follows neither density nor extent.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..parallel import blocks, run_all
from .vectors import dot

WIDENING = 2.5  # from one grid's columns to the next's
FEW_PAIRS = 12_000  # up to here, trying every pair is quicker than building a grid
MOST_IN_COLUMN = 64  # a fuller stretch of column is sampled: the bound on cost, and the only inexactness
SEARCH_BLOCK = 4096  # the sort key has room for no more
HEIGHT_STEPS = 16  # in a column's width
HEIGHT_BITS, COLUMN_BITS = 30, 16
AROUND = np.array([[-1], [0], [1]])


@dataclass(frozen=True)
class Sight:
    count: int
    distance: float
    cosine: float = -1.0  # of half the view angle
    spare: int = 0  # how many fewer will do, rather than search again


def nearest_in_view(
    points: np.ndarray,
    headings: np.ndarray,
    sight: Sight,
    guess: np.ndarray,
    askers: np.ndarray | None = None,
    among: int | None = None,
) -> np.ndarray:
    """Indices, count × points, nearest first. A point's own index fills the places that nobody takes.

    `guess` is a likely distance to the furthest of them. Only `askers` look, and only at the first `among` points.
    """
    size = points.shape[1]
    found = np.arange(size, dtype=np.int32)[None].repeat(sight.count, axis=0)
    radius = np.minimum(np.maximum(guess, sight.distance / 1000), sight.distance).astype(np.float32)
    waiting = np.ones(size, bool) if askers is None else askers.copy()
    for width in _widths(radius[waiting], sight.distance) if np.count_nonzero(waiting) else ():
        due = waiting & (radius <= width)
        if not (count := np.count_nonzero(due)):
            continue
        sought = points[:, :among]
        if count * sought.shape[1] <= FEW_PAIRS:
            grid, radius[due] = _Crowd(sought), np.minimum(radius[due] * 2, sight.distance)
        else:
            grid = _Grid(sought, float(width))
        ids = grid.order[due[grid.order]] if among is None else np.flatnonzero(due)
        search = partial(grid.search, points=points, headings=headings, radius=radius, sight=sight, found=found)
        run_all(search, [ids[block] for block in blocks(len(ids), SEARCH_BLOCK)])
        waiting &= ~due | ((found[-1 - sight.spare] == np.arange(size)) & (radius < np.float32(sight.distance)))
        if not np.count_nonzero(waiting):
            break
        radius = np.where(due, np.minimum(np.maximum(radius * 1.6, width * 1.1), np.float32(sight.distance)), radius)
    return found


def _widths(radius: np.ndarray, most: float) -> list[np.float32]:
    """A ladder of column widths, with one rung that just suits nearly everybody. The top one comes twice,
    because a ball that fails there has yet to grow to the full distance."""
    ordered = np.sort(radius)
    least, usual, widest = (float(ordered[at]) for at in (0, len(radius) * 199 // 200, -1))
    usual = (widest if widest < 1.5 * usual else usual) * 1.01
    rungs = [usual * WIDENING**rung for rung in range(-8, 9)]
    return [np.float32(width) for width in rungs if least <= width < most] + [np.float32(most)] * 2


def _column_key(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Far-apart columns may share a key, which only adds candidates that the distance test drops."""
    mask = 2**COLUMN_BITS - 1
    return ((x & mask) << (COLUMN_BITS + HEIGHT_BITS)) + ((y & mask) << HEIGHT_BITS)


class _Crowd:
    """Tries every pair."""

    def __init__(self, points: np.ndarray) -> None:
        self.order, self.points = np.arange(points.shape[1]), points

    def _candidates(self, own: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.repeat(np.arange(len(radius)), len(self.order)), np.tile(self.order, len(radius))

    def search(
        self,
        ids: np.ndarray,
        points: np.ndarray,
        headings: np.ndarray,
        radius: np.ndarray,
        sight: Sight,
        found: np.ndarray,
    ) -> None:
        """Fills `found` for these points."""
        own = points.take(ids, axis=1)
        asker, other = self._candidates(own, radius[ids])
        offset = self.points.take(other, axis=1, mode="clip")
        offset -= own.take(asker, axis=1, mode="clip")
        squared = dot(offset, offset)
        near = np.flatnonzero(squared <= (radius[ids] ** 2).take(asker, mode="clip"))
        asker, other, squared = asker.take(near), self.order.take(other.take(near)), squared.take(near)
        seen = other != ids[asker]
        if sight.cosine > -1:
            ahead = dot(
                offset.take(near, axis=1, mode="clip"), headings.take(ids, axis=1).take(asker, axis=1, mode="clip")
            )
            seen &= ahead >= sight.cosine * np.sqrt(squared)
        # One sort of unique keys ranks by asker, then distance (a positive float's bits rise with it), then slot.
        slots = np.flatnonzero(seen)
        asker = asker[slots].astype(np.int64, copy=False)  # numpy 1 on Windows counts in 32 bits
        ranked = np.sort((asker << 51) | (squared[slots].view(np.int32).astype(np.int64) << 20 >> 22 << 22) | slots)
        counts = np.bincount(asker, minlength=len(ids))
        rank = np.arange(sight.count)[:, None]
        if len(ranked):
            picks = ranked.take(np.cumsum(counts) - counts + rank, mode="clip") & (2**22 - 1)
            found[:, ids] = np.where(rank < counts, other[picks], ids)


class _Grid(_Crowd):
    """Tries only the pairs in nearby stretches of column."""

    def __init__(self, points: np.ndarray, width: float) -> None:
        self.width = width
        column = np.floor(points[:2] / np.float32(width)).astype(np.int64)
        keys = _column_key(column[0], column[1]) + self._height_key(points[2])
        self.order = np.argsort(keys, kind="stable")
        self.keys = keys[self.order]
        self.points = points.take(self.order, axis=1)

    def _height_key(self, z: np.ndarray) -> np.ndarray:
        half = 2 ** (HEIGHT_BITS - 1)
        steps = np.floor(z * np.float32(HEIGHT_STEPS / self.width))
        return np.minimum(np.maximum(steps, -half / 2), half / 2).astype(np.int64) + half

    def _candidates(self, own: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of asker and grid place, from the stretch that each ball cuts from the nine columns round it."""
        scaled = own[:2] / np.float32(self.width)
        column = np.floor(scaled)
        inside = (scaled - column) * self.width
        gap = np.array([inside, np.zeros_like(inside), self.width - inside]) ** 2
        left = ((radius * 1.001) ** 2 - gap[:, None, 0] - gap[None, :, 1]).ravel()
        cut = np.flatnonzero(left >= 0)
        asker = cut % len(radius)
        x, y = column.astype(np.int64)
        keys = _column_key((x + AROUND)[:, None], (y + AROUND)[None]).ravel()[cut]
        height, half = own[2].take(asker), np.sqrt(left[cut])
        starts = self.keys.searchsorted(keys + self._height_key(height - half))
        counts = self.keys.searchsorted(keys + self._height_key(height + half), side="right") - starts
        taken = np.minimum(counts, MOST_IN_COLUMN)
        starts += ((counts - taken) >> 1) - (np.cumsum(taken) - taken)
        return asker.repeat(taken), starts.repeat(taken) + np.arange(taken.sum())


def apart(tried: np.ndarray, living: np.ndarray, gap: float) -> np.ndarray:
    """Which tries have no living boid, and no earlier try, within the gap."""
    low, high = tried.min(axis=1, keepdims=True) - gap, tried.max(axis=1, keepdims=True) + gap
    nearby = living[:, ((living >= low) & (living <= high)).all(axis=0)]
    points = np.concatenate([nearby, tried], axis=1).astype(np.float32)
    own = np.arange(points.shape[1])
    near = nearest_in_view(points, points, Sight(4, gap), np.full(len(own), gap), askers=own >= nearby.shape[1])
    return ((near >= own).all(axis=0) & (near[-1] == own))[nearby.shape[1] :]
