"""The nearest few points in view of each point: arrays in, arrays out.

Each point searches a ball about as wide as its answer was last time, and widens it until the ball holds enough.
Among many points, balls of like size share a grid of columns, so the work follows neither density nor extent.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..parallel import blocks, run_all
from .candidates import AllPairs, Columns, Index, Slabs
from .vectors import clipped, dot

WIDENING = 2.5  # from one grid's columns to the next's
FEW_PAIRS, FEW_ASKERS = 4000, 3  # up to either, trying every pair is quickest
FEW_POINTS = 3000  # up to here, slabs are quicker than columns
SEARCH_BLOCK, MOST_PAIRS = 4096, 2**21  # the sort key has room for no more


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
    size, sought, furthest = points.shape[1], points[:, :among], np.float32(sight.distance)
    found = np.arange(size, dtype=np.int32)[None].repeat(sight.count, axis=0)
    radius = clipped(guess, furthest / 1000, furthest).astype(np.float32)
    waiting = np.arange(size) if askers is None else askers.nonzero()[0]
    if not len(waiting) or not sought.shape[1]:
        return found

    def search(index: Index, ids: np.ndarray, most: int) -> np.ndarray:
        """Gives those who must look further."""
        rank = partial(_rank, index, points=points, headings=headings, radius=radius, sight=sight, found=found)
        run_all(rank, [ids[block] for block in blocks(len(ids), most)])
        return ids[(found[-1 - sight.spare].take(ids) == ids) & (radius.take(ids) < furthest)]

    if sought.shape[1] <= FEW_POINTS:
        usual = float(np.add.reduce(radius.take(waiting))) / len(waiting)
        index = AllPairs(sought) if _are_few(len(waiting), sought) else Slabs(sought, usual)
        while len(waiting := search(index, waiting, min(MOST_PAIRS // sought.shape[1], SEARCH_BLOCK))):
            radius[waiting] = np.minimum(radius[waiting] * WIDENING, furthest)
        return found
    for width in _widths(radius[waiting], sight.distance):
        is_due = radius.take(waiting) <= width
        if not len(due := waiting[is_due]):
            continue
        if _are_few(len(due), sought):
            failed = search(AllPairs(sought), due, SEARCH_BLOCK)
        else:
            columns = Columns(sought, float(width))
            failed = search(columns, columns.in_order(due, size), SEARCH_BLOCK)
        radius[failed] = np.minimum(np.maximum(radius[failed] * 1.6, width * 1.1), furthest)
        waiting = np.concatenate([waiting[~is_due], failed])
    return found


def _are_few(askers: int, sought: np.ndarray) -> bool:
    pairs = askers * sought.shape[1]
    return pairs <= (MOST_PAIRS if askers <= FEW_ASKERS else FEW_PAIRS)


def _widths(radius: np.ndarray, most: float) -> list[np.float32]:
    """A ladder of column widths, with one rung that just suits nearly everybody. The top one comes twice,
    because a ball that fails there has yet to grow to the full distance."""
    ordered = np.sort(radius)
    least, usual, widest = (float(ordered[at]) for at in (0, len(radius) * 199 // 200, -1))
    usual = (widest if widest < 1.5 * usual else usual) * 1.01
    rungs = [usual * WIDENING**rung for rung in range(-8, 9)]
    return [np.float32(width) for width in rungs if least <= width < most] + [np.float32(most)] * 2


def _rank(
    index: Index,
    ids: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    radius: np.ndarray,
    sight: Sight,
    found: np.ndarray,
) -> None:
    """Fills `found` for these points."""
    asking, radius = points.take(ids, axis=1), radius.take(ids)
    asker, other = index.candidates(asking, radius)
    offset = index.points.take(other, axis=1, mode="clip")
    offset -= asking.take(asker, axis=1, mode="clip")
    squared = dot(offset, offset)
    near = (squared <= (radius * radius).take(asker, mode="clip")).nonzero()[0]
    asker, other, squared = asker.take(near), index.order.take(other.take(near)), squared.take(near)
    seen = other != ids.take(asker)
    if sight.cosine > -1:
        facing = headings.take(ids, axis=1).take(asker, axis=1, mode="clip")
        seen &= dot(offset.take(near, axis=1, mode="clip"), facing) >= sight.cosine * np.sqrt(squared)
    # One sort of unique keys ranks by asker, then distance (a positive float's bits rise with it), then slot.
    slots = seen.nonzero()[0]
    if not len(slots):
        return
    asker = asker.take(slots).astype(np.int64, copy=False)  # numpy 1 on Windows counts in 32 bits
    ranked = (squared.take(slots).view(np.int32) >> 2).astype(np.int64) << 22
    ranked |= asker << 51
    ranked |= slots
    ranked.sort()
    counts = np.bincount(asker, minlength=len(ids))
    rank = np.arange(sight.count)[:, None]
    picks = ranked.take(counts.cumsum() - counts + rank, mode="clip") & (2**22 - 1)
    for row, nearest in zip(found, np.where(rank < counts, other.take(picks), ids).astype(np.int32), strict=True):
        row[ids] = nearest


def nearest_among(points: np.ndarray, others: np.ndarray, sight: Sight, guess: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of indices of the others that are nearest to each point, and which of those are anybody."""
    both, count = np.concatenate([others, points], axis=1), others.shape[1]
    both, askers = (both - points[:, :1]).astype(np.float32), np.arange(both.shape[1]) >= count
    near = nearest_in_view(both, both, sight, np.full(len(askers), guess), askers, count)[:, count:]
    return near * (near < count), near < count


def clear_of(points: np.ndarray, others: np.ndarray, gap: float) -> np.ndarray:
    """Which points have none of the others within the gap."""
    return ~nearest_among(points, others, Sight(1, gap), gap)[1][0] if points.shape[1] else np.ones(0, bool)


def apart(tried: np.ndarray, living: np.ndarray, gap: float) -> np.ndarray:
    """Which tries have no living boid, and no earlier try, within the gap."""
    low, high = tried.min(axis=1, keepdims=True) - gap, tried.max(axis=1, keepdims=True) + gap
    nearby = living[:, ((living >= low) & (living <= high)).all(axis=0)]
    points = np.concatenate([nearby, tried], axis=1).astype(np.float32)
    itself = np.arange(points.shape[1])
    near = nearest_in_view(points, points, Sight(4, gap), np.full(len(itself), gap), askers=itself >= nearby.shape[1])
    return ((near >= itself).all(axis=0) & (near[-1] == itself))[nearby.shape[1] :]
