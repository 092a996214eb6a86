"""Cubes of empty space that know their nearest surface, and split where it is near."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..parallel import blocks, thread_count
from ..resumable_task import Work
from .bvh import QUERY_BLOCK
from .instanced import Tree
from .vectors import length

OCTANTS = np.indices((2, 2, 2)).reshape(3, 1, 8)


@dataclass(frozen=True)
class Cells:
    corner: np.ndarray  # on the lattice
    level: np.ndarray  # the side is 2**level lattice units
    room: np.ndarray  # from the centre to the nearest surface
    away: np.ndarray  # unit vector from that surface to the centre

    def __len__(self) -> int:
        return len(self.level)

    def picked(self, which: np.ndarray) -> "Cells":
        # Unlike indexing, take keeps rows contiguous; a later take from a strided array would copy all of it.
        at = np.flatnonzero(which) if which.dtype == bool else which
        return Cells(self.corner.take(at, axis=1), self.level[at], self.room[at], self.away.take(at, axis=1))

    @staticmethod
    def joined(groups: list["Cells"]) -> "Cells":
        names = ("corner", "level", "room", "away")
        return Cells(*(np.concatenate([getattr(group, name) for group in groups], axis=-1) for name in names))


@dataclass(frozen=True)
class Lattice:
    bvh: Tree
    origin: np.ndarray
    unit: float

    def sides(self, level: np.ndarray) -> np.ndarray:
        return self.unit * 2.0**level

    def centres(self, corner: np.ndarray, level: np.ndarray) -> np.ndarray:
        return self.origin + corner * self.unit + self.sides(level) / 2

    def measured(self, corner: np.ndarray, level: np.ndarray, limit: np.ndarray | float) -> Cells:
        return Cells(corner, level, *self.bvh.room(self.centres(corner, level), limit))

    def _halved(self, cells: Cells) -> Cells:
        level = np.repeat(cells.level - 1, 8)
        corner = (cells.corner[:, :, None] + (OCTANTS << (cells.level - 1)[:, None])).reshape(3, -1)
        # The parent's nearest point is no nearer than the child's own, and prunes the search.
        nearest = np.repeat(self.centres(cells.corner, cells.level) - cells.away * cells.room, 8, axis=1)
        # The search prunes in float32. Were it to miss that point, empty space would seem full and split without end.
        limit = length(self.centres(corner, level) - nearest) * (1 + 1e-6) + 1e-4
        return self.measured(corner, level, limit + np.repeat(cells.room, 8) * self.bvh.roughness)

    def halving(self, cells: Cells) -> Work[Cells]:
        parts = []
        for part in blocks(len(cells), QUERY_BLOCK // 8 * thread_count()):
            parts.append(self._halved(cells.picked(np.arange(part.start, part.stop))))
            yield
        return Cells.joined(parts)

    def refining(self, cells: Cells, wants_split: Callable[[Cells], np.ndarray], most: float = np.inf) -> Work[Cells]:
        """Stops short of the finest cubes rather than make more than `most`."""
        leaves, count = [], len(cells)
        while (split := wants_split(cells) & (cells.level > 0)).any() and (count := count + 7 * split.sum()) <= most:
            leaves.append(cells.picked(~split))
            yield
            cells = yield from self.halving(cells.picked(split))
        return Cells.joined([*leaves, cells])
