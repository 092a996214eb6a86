"""How far each guide's followers may be from it: enough to mingle with the next guide's, and clear of obstacles."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..flight.arrays import has_landed
from ..flight.wings import ABSENT
from ..shot.flocks import Flock
from ..shot.model import Shot
from ..spatial.neighbours import Sight, nearest_in_view
from ..spatial.vectors import length
from ..take import Job
from .draws import LAG_SECONDS
from .edge import edge_of
from .free_space import FreeSpace
from .splicing import spliced

SAMPLES_PER_SECOND = 6
SEARCH_EVERY = 6  # samples
NEIGHBOURS, OVERLAP = 6, 1.9  # the reach, over the distance to the last of those neighbours
LEAST_GAPS, MOST_GAPS = 1.5, 10
SETTLING_SAMPLES = 9  # on each side, over which the spread is averaged
EDGE_SAMPLES = 4  # and the edge, twice over, so that it turns smoothly
STEEPEST = 0.25  # the change of reach, over the distance flown
AWAY_SECONDS = (0.3, 2.0)  # from sitting, between which followers dwindle or grow
PADDING = (1, 2)  # samples before the first and after the last


@dataclass(frozen=True)
class Sampling:
    """The reach is a quadratic B-spline through a few samples a second."""

    frame_count: int
    fps: float
    loops: bool

    @property
    def rows(self) -> float:
        """From one sample to the next. A loop holds a whole number of them."""
        rows = max(round(self.fps / SAMPLES_PER_SECOND), 1)
        return self.frame_count / math.ceil(self.frame_count / rows) if self.loops else rows

    @property
    def count(self) -> int:
        return round(self.frame_count / self.rows) if self.loops else self.nearest(self.frame_count - 1) + 1

    def nearest(self, row: float) -> int:
        return math.floor(row / self.rows + 0.5)

    def padded(self, samples: np.ndarray, before: int, after: int) -> np.ndarray:
        return np.pad(samples, [(before, after)] + [(0, 0)] * (samples.ndim - 1), "wrap" if self.loops else "edge")

    def shaping(self, head_rows: int, tail_rows: int) -> tuple[slice, slice]:
        """The padded samples that shape the first so many rows, and the last."""
        end = self.count + sum(PADDING)
        tail = self.nearest(self.frame_count - tail_rows) if tail_rows else end
        return slice(0, self.nearest(head_rows - 1) + 3), slice(tail, end)


def spread_of(points: np.ndarray, flock: Flock) -> np.ndarray:
    """The reach in open air. Points have x, y and z first."""
    count, most = min(NEIGHBOURS, points.shape[1] - 1), MOST_GAPS * flock.gap
    if count < 1:
        return np.full(points.shape[1], 2 * LEAST_GAPS * flock.gap, np.float32)
    points = np.ascontiguousarray(points, np.float32)
    guess = np.full(points.shape[1], 1.25 * flock.gap, np.float32)
    near = nearest_in_view(points, points, Sight(count, most / OVERLAP), guess)
    first, last = (
        np.where(neighbour == np.arange(len(neighbour)), most, OVERLAP * length(points - points[:, neighbour]))
        for neighbour in near[[0, -1]]
    )
    # At the edge, a boid's neighbours are further off. To go by those inside keeps the edge sharp.
    spread = np.maximum(np.minimum(last, last[near].min(axis=0)), first)
    return np.maximum(np.minimum(spread, 2.5 * np.median(spread)), LEAST_GAPS * flock.gap).astype(np.float32)


def measuring(
    shot: Shot, index: int, sampling: Sampling, first_frame: int,
    rows: Iterable[tuple[np.ndarray, np.ndarray]], kept: tuple[np.ndarray, np.ndarray] | None = None,
) -> Job[np.ndarray]:  # fmt: skip
    """Padded sample × guide × the reach, how much of its followers is shown from 0 to 1, the cruise speed and the edge.

    Each row is the guides' positions and states. A lock has `kept` the first samples and perhaps the last. A reach
    below 0 is the distance by which the last follower catches up, to be out of a moving obstacle's way.
    """
    flock, space = shot.flocks[index], FreeSpace(shot, index)
    spreads: dict[int, np.ndarray] = {}
    edges: dict[int, np.ndarray] = {}
    rooms, sitting = {}, {}
    for row, (positions, state) in zip(range(sampling.frame_count), rows, strict=False):
        living, at = np.flatnonzero(state != ABSENT), sampling.nearest(row) % sampling.count
        if at not in rooms:
            rooms[at], sitting[at] = np.full(len(state), np.inf, np.float32), np.zeros(len(state), bool)
            spreads[at] = spreads.get(at - 1, np.full(len(state), np.nan, np.float32)).copy()
            edges[at] = edges.get(at - 1, np.zeros((len(state), 3), np.float32)).copy()
            if len(living) and (at % SEARCH_EVERY == 0 or np.isnan(spreads[at][living]).any()):
                spreads[at][living] = spread_of(positions[living].T, flock.at(first_frame + row))
                edges[at][living] = edge_of(positions[living].T, spreads[at][living]).T
        sitting[at] |= has_landed(state)
        room = space.room(positions[living].T, first_frame + row, spreads[at][living])
        rooms[at][living] = np.fmin(rooms[at][living], room)
        yield row / sampling.frame_count
    spread, edge, room, sits = (
        np.array([by_row[at] for at in sorted(by_row)]) for by_row in (spreads, edges, rooms, sitting)
    )
    spread, seconds = _settled(spread, sampling, SETTLING_SAMPLES, LEAST_GAPS * flock.gap), sampling.rows / sampling.fps
    # Each was held until the next search, so on average it is late.
    edge = sampling.padded(edge, 0, SEARCH_EVERY // 2)[SEARCH_EVERY // 2 :]
    edge = _settled(_settled(edge, sampling, EDGE_SAMPLES), sampling, EDGE_SAMPLES)
    step, room = STEEPEST * flock.speed * seconds, _least_around(_caught_up(room, sampling), sampling)
    reach = _eased(np.minimum(spread, room), step, sampling)
    away = _eased(np.where(sits, 0, np.float32(AWAY_SECONDS[1])), seconds, sampling) if sits.any() else np.inf
    shown = np.broadcast_to(np.interp(away, AWAY_SECONDS, (0, 1)), reach.shape)
    cruise = [[flock.at(first_frame + at * sampling.rows).speed] for at in range(len(reach))]
    parts = reach, shown, np.broadcast_to(cruise, reach.shape), *edge.transpose(2, 0, 1)
    samples = np.stack([sampling.padded(part, *PADDING) for part in parts], axis=2, dtype=np.float32)
    return _under_lock(samples, kept, sampling.padded(_eased(room, step, sampling), *PADDING)) if kept else samples


def _under_lock(samples: np.ndarray, kept: tuple[np.ndarray, np.ndarray], room: np.ndarray) -> np.ndarray:
    def reach(part: np.ufunc) -> np.ndarray:
        new, head, ending = (part(rows[..., 0], 0) for rows in (samples, *kept))
        return part(spliced(new, head, ending, SETTLING_SAMPLES), 0)

    joined, free = spliced(samples, *kept, SETTLING_SAMPLES), slice(len(kept[0]), len(samples) - len(kept[1]))
    joined[free, :, 0] = np.minimum(reach(np.maximum) + reach(np.minimum), room)[free]
    return joined


def _caught_up(room: np.ndarray, sampling: Sampling) -> np.ndarray:
    """Followers must stay caught up for as long as they would otherwise lag."""
    later = math.ceil(LAG_SECONDS * sampling.fps / sampling.rows)
    padded = sampling.padded(room, later, 0)
    least = np.min([padded[at : at + len(room)] for at in range(later + 1)], axis=0)
    return np.where(least < 0, least, room)


def _settled(samples: np.ndarray, sampling: Sampling, each_side: int, unknown: float = 0) -> np.ndarray:
    """A moving mean of what is known."""
    width, padded = 2 * each_side + 1, sampling.padded(samples, each_side + 1, each_side)
    sums, counts = (
        np.cumsum(values, axis=0, dtype=np.float32) for values in (np.nan_to_num(padded), ~np.isnan(padded))
    )
    sums, counts = sums[width:] - sums[:-width], counts[width:] - counts[:-width]
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.float32(unknown))


def _least_around(room: np.ndarray, sampling: Sampling) -> np.ndarray:
    """A sample shapes the spline as far as its neighbours' rows."""
    padded = sampling.padded(room, 1, 1)
    return np.minimum(np.minimum(padded[:-2], padded[2:]), room)


def _eased(values: np.ndarray, step: float, sampling: Sampling) -> np.ndarray:
    """Lowered until none is more than a step above the next or the last."""
    values, order = values.copy(), [*range(len(values))] * (1 + sampling.loops)
    for way in (order, order[::-1]):
        for before, at in zip(way, way[1:], strict=False):
            np.minimum(values[at], values[before] + step, out=values[at])
    return values
