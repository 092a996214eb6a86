"""The ground that walkers can get to, as a grid of spots. A bridge and the road under it are two layers."""

import math

import numpy as np

from ...resumable_task import Work
from ...spatial.vectors import length
from ..collision.bodies import Body
from ..collision.ground import Ground
from .graph import Graph

MOST_COLUMNS = 80_000
LAYERS = 4
LEAST_MARGIN = 50  # radii
SIDES = np.array([[1, 0, -1, 0], [0, 1, 0, -1], [0, 0, 0, 0]])
NONE = -1


class GroundMap(Graph):
    def __init__(
        self, ground: Ground, walls: Body, starts: np.ndarray, ends: np.ndarray, detour: float, step: int
    ) -> None:
        """It reaches so many lengths of the journey beyond its ends, and is empty until it has been `spreading`."""
        self.ground, self.walls, self.step = ground, walls, step
        ends = np.concatenate([starts, ends], axis=1)[:2]
        margin = detour * max(float(np.ptp(ends, axis=1).max()), LEAST_MARGIN * ground.height)
        size = np.ptp(ends, axis=1) + 2 * margin
        self.cell = max(ground.height, math.sqrt(size.prod() / MOST_COLUMNS))
        self.origin, self.shape = ends.min(axis=1, keepdims=True) - margin, np.ceil(size / self.cell).astype(int) + 1
        self.columns = int(self.shape.prod())
        self.heights = np.full((LAYERS, self.columns), np.nan)
        self.is_closed = True  # whether walls and cliffs end it all round
        self._starts = starts

    def spreading(self) -> Work["GroundMap"]:
        beside = yield from self._flooding(self._starts)

        # Only the spots that were reached are kept. NONE indexes the last entry of a table.
        spots = np.flatnonzero(~np.isnan(self.heights))
        self._numbers = np.full(self.heights.size + 1, NONE)
        self._numbers[spots] = numbers = np.arange(len(spots))
        self.points, beside = self._points(spots), self._numbers[np.c_[beside[:, spots], np.full(4, NONE)]]
        east, north, west, _ = beside
        # A diagonal needs both ways round its square.
        diagonals = (np.where(side[north] == north[side], north[side], NONE) for side in (east, west))
        b = np.concatenate([row[:-1] for row in (east, north, *diagonals)])
        a, b = np.tile(numbers, 4)[b != NONE], b[b != NONE]
        yield from self.linking(len(spots), a, b, length(self.points[:, a] - self.points[:, b]).astype(np.float32))
        rim = np.flatnonzero((beside[:, :-1] == NONE).any(axis=0))
        ways = self.shortest_ways(rim, np.full(len(rim), self.cell / 2), np.ones(len(spots), np.float32))
        self.room: np.ndarray = (yield from ways)[0]
        return self

    def _flooding(self, starts: np.ndarray) -> Work[np.ndarray]:
        """Side × spot: the spot that one step leads to."""
        beside, is_done = np.full((4, self.heights.size), NONE), np.zeros(self.heights.size, bool)
        wave = self._reached(starts, self._points(self._column(starts)) - starts)
        while len(wave := np.unique(wave[(wave != NONE) & ~is_done[wave]])):
            is_done[wave] = True
            reached = self._reached(np.tile(self._points(wave), 4), SIDES.repeat(len(wave), axis=1) * self.cell)
            beside[:, wave], wave = reached.reshape(4, -1), reached
            yield
        return beside

    def _reached(self, start: np.ndarray, offset: np.ndarray) -> np.ndarray:
        offset[2] = 0
        end, is_stopped = self.ground.stride(start, offset, self.step)
        is_stopped |= self.walls.mesh.bvh.first_crossing(start, self.ground.sighted(start, end)).triangle >= 0
        column = self._column(end)
        is_inside = np.abs(self._points(column)[:2] - end[:2]).max(axis=0) < self.cell / 2
        self.is_closed &= bool((is_inside | is_stopped).all())
        spots, waiting = np.full(len(column), NONE), np.flatnonzero(is_inside & ~is_stopped)
        for layer, heights in enumerate(self.heights):
            new = waiting[np.isnan(heights[column[waiting]])]
            heights[column[new]] = end[2, new]
            fits = np.abs(heights[column[waiting]] - end[2, waiting]) < self.ground.height
            spots[waiting[fits]], waiting = layer * self.columns + column[waiting[fits]], waiting[~fits]
        return spots

    def _column(self, points: np.ndarray) -> np.ndarray:
        x, y = np.clip(np.round((points[:2] - self.origin) / self.cell), 0, self.shape[:, None] - 1).astype(np.int64)
        return x * self.shape[1] + y

    def _points(self, spots: np.ndarray) -> np.ndarray:
        across = np.array(np.divmod(spots % self.columns, self.shape[1]))
        return np.array([*(self.origin + across * self.cell), self.heights.take(spots)])

    def spot_for(self, points: np.ndarray) -> np.ndarray:
        """The nearest to each, or NONE if that is on another layer or behind a wall."""
        column = self._column(points)
        rise = np.nan_to_num(np.abs(self.heights[:, column] - points[2]), nan=np.inf)
        spots = self._numbers[rise.argmin(axis=0) * self.columns + column]
        spots[rise.min(axis=0) > self.cell + self.ground.height] = NONE
        if len(near := np.flatnonzero(spots != NONE)) and len(near := near[self.room[spots[near]] < self.cell]):
            met = self.walls.mesh.bvh.first_crossing(points[:, near], self.points[:, spots[near]])
            spots[near[met.triangle >= 0]] = NONE
        return spots
