"""A share of each flock's followers, from the frames at hand. A bake knows the whole flight, and spaces them better."""

from collections.abc import Iterator
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from ...followers import motion
from ...followers.draws import Draws
from ...followers.edge import edge_of
from ...followers.free_space import FreeSpace
from ...followers.reach import spread_of
from ...shot.model import Shot
from .cache import FrameCache, Snapshot, Take

MOST_FOLLOWERS = 5000
SPREAD_SECONDS = 2  # between measurements of it, and of the edge
DRAWS = Draws.made()
_SPACES: WeakKeyDictionary[Shot, dict[int, FreeSpace]] = WeakKeyDictionary()


def shown_counts(take: Take, shot: Shot) -> list[int]:
    """For each flock. The take may be a lighter version of the shot, or from before a flock was added."""
    guides = np.bincount(take.flock, minlength=len(take.flocks)).tolist()
    wanted = [
        count * flock.follower_count // max(flock.count, 1) for count, flock in zip(guides, shot.flocks, strict=False)
    ]
    return [count * MOST_FOLLOWERS // max(sum(wanted), MOST_FOLLOWERS) for count in wanted]


def followers(cache: FrameCache, frame: int, shot: Shot) -> Iterator[tuple[np.ndarray, motion.Placed]]:
    """For each flock, the guides of those in the air, and how they are placed."""
    take = cache.snapshots[frame].take
    for index, count in enumerate(shown_counts(take, shot)):
        if count:
            boids = np.flatnonzero(take.flock == index)
            ranks, guides = np.divmod(np.arange(count), len(boids))
            boids, row = boids[:count], frame - take.frames[0]
            spread, edge = _shape_at(cache, take, index, frame)
            lagging = take.frames[0] + motion.tap_rows(row, take.fps, take.loops)
            taps = [_tap(cache, cache.snapshots[frame], boids, at, shot, index, spread, edge[boids]) for at in lagging]
            draws = DRAWS.of(take.columns[boids[guides]], ranks)
            followers = motion.placed(taps, guides, draws, row / take.fps, shot.flocks[index].radius)
            is_shown = followers.scale > 0
            yield boids[guides][is_shown], motion.Placed(*(array[is_shown] for array in followers))


def _snapshot(cache: FrameCache, frame: int, otherwise: Snapshot) -> Snapshot:
    found = cache.snapshots.get(cache.wrapped(frame))
    return found if found and found.take is otherwise.take else otherwise


def _tap(
    cache: FrameCache, now: Snapshot, boids: np.ndarray, frame: float, shot: Shot, index: int,
    spread: float, edge: np.ndarray,
) -> motion.Tap:  # fmt: skip
    before, after = (_snapshot(cache, int(np.floor(frame)) + step, now) for step in (0, 1))
    start, stride = before.positions[boids], np.nan_to_num(after.positions[boids] - before.positions[boids])
    is_present, flock = ~np.isnan(start[:, 0]), shot.flocks[index]
    positions, reach = np.nan_to_num(start + stride * (frame % 1)), np.full(len(boids), spread)
    room = _free_space(shot, index).room(positions[is_present].T, frame, reach[is_present])
    reach[is_present] = np.minimum(room, spread)
    rotations = np.where(is_present[:, None], before.rotations[boids], np.array([1, 0, 0, 0], np.float32))
    # The preview's frames do not say who has landed, but their speed does.
    earlier = _snapshot(cache, int(np.floor(frame)) - 1, after).positions[boids]
    pace = np.nan_to_num(np.linalg.norm(start - earlier, axis=1) * now.take.fps / flock.speed, nan=1)
    shown = np.clip(4 * pace - 1, 0, 1) if shot.perches else np.ones(len(boids))
    cruise = np.full(len(boids), flock.speed)
    return motion.Tap(positions, rotations, is_present, reach, 0 * reach, shown, cruise, edge, edge)


def _shape_at(cache: FrameCache, take: Take, index: int, frame: int) -> tuple[float, np.ndarray]:
    """One spread for the whole flock, and each boid's edge. Both change smoothly."""
    step, now = max(round(SPREAD_SECONDS * take.fps), 1), cache.snapshots[frame]
    past = (frame - take.frames[0]) % step
    ends = (_snapshot(cache, min(frame - past + at, take.frames[-1]), now) for at in (0, step))
    (spread, edge), (next_spread, next_edge) = (_shape(end, index) for end in ends)
    return spread + (next_spread - spread) * past / step, edge + (next_edge - edge) * (past / step)


@lru_cache(maxsize=16)
def _shape(snapshot: Snapshot, index: int) -> tuple[float, np.ndarray]:
    flock, living, edge = snapshot.take.flocks[index], snapshot.living, np.zeros_like(snapshot.positions)
    if not len(guides := living[snapshot.take.flock[living] == index]):
        return 2 * flock.gap, edge
    spread = spread_of(points := snapshot.positions[guides].T, flock)
    edge[guides] = edge_of(points, spread).T
    return float(np.median(spread)), edge


def _free_space(shot: Shot, index: int) -> FreeSpace:
    spaces = _SPACES.setdefault(shot, {})
    if index not in spaces:
        spaces[index] = FreeSpace(shot, index)
    return spaces[index]
