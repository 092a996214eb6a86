"""The distance to a mesh at the cost of a table look-up. It is worked out only where boids come."""

import numpy as np

from ..resumable_task import done
from .cells import Cells, Lattice
from .instanced import Tree
from .vectors import dot, length

BRICK_LEVEL = 4
BRICK = 2**BRICK_LEVEL
SPLIT_ROOM = 0.95  # in sides
KEY_BITS = 20
UNMEASURED = -1
OFF_GRID = np.array([[0.137], [0.291], [0.419]])  # keeps centres off walls that stand on round numbers


class DistanceField:
    """Bricks of cells. Each cell holds the plane that touches its nearest surface, its room and its side."""

    level = BRICK_LEVEL

    def __init__(self, bvh: Tree, cell: float, reach: float) -> None:
        self.lattice, self.reach = Lattice(bvh, OFF_GRID * cell, cell), reach
        self._keys = np.array([np.iinfo(np.int64).max])
        self._starts, self._masks = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self._table, self._planes = _Growing(np.zeros(0, np.int32)), _Growing(np.zeros((0, 6), np.float32))

    def signed(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unit normals, and distances along them that are negative on the far side of the surface."""
        planes = self._look_up(points)
        return planes[:3], dot(planes[:3], points) - planes[3]

    def free_radius(self, points: np.ndarray) -> np.ndarray:
        """Never more than the true distance: the cell's room, less the way from its centre. Takes float64."""
        room, side = self._look_up(points)[4:]
        scaled = (points - self.lattice.origin) * (1 / self.lattice.unit) / side
        return room - (length(scaled - np.floor(scaled) - 0.5) + 0.01) * side * self.lattice.unit

    def _look_up(self, points: np.ndarray) -> np.ndarray:
        scaled = (points - self.lattice.origin.astype(points.dtype)) * (1 / self.lattice.unit)
        cell = np.floor(scaled).astype(np.int64)
        brick = cell >> self.level
        keys = _keys_of(brick)
        slot = self._keys.searchsorted(keys)
        missing = self._keys.take(slot) != keys
        if missing.any():
            self._add_bricks(brick[:, missing][:, np.unique(keys[missing], return_index=True)[1]])
            slot = self._keys.searchsorted(keys)
        x, y, z = cell & (2**self.level - 1)
        within = ((((x << self.level) + y) << self.level) + z) & self._masks.take(slot)
        rows = self._rows(self._starts.take(slot) + within, cell)
        return self._planes.array.take(rows, axis=0).T

    def _rows(self, entries: np.ndarray, cell: np.ndarray) -> np.ndarray:
        return self._table.array.take(entries)

    def _add_bricks(self, bricks: np.ndarray) -> None:
        lattice, keys = self.lattice, _keys_of(bricks)
        roots = lattice.measured(bricks * BRICK, np.full(len(keys), BRICK_LEVEL), 2 * BRICK * lattice.unit + self.reach)
        cells = done(lattice.refining(roots, self._wants_split))
        entries = np.where(self._wants_split(roots), BRICK**3, 1)
        starts, table = np.cumsum(entries) - entries, np.empty(entries.sum(), np.int32)
        x, y, z = cells.corner & (BRICK - 1)
        first = starts[keys.searchsorted(_keys_of(cells.corner >> BRICK_LEVEL))] + (x * BRICK + y) * BRICK + z
        for level in range(BRICK_LEVEL + 1):
            on_level = np.flatnonzero(cells.level == level)
            x, y, z = np.indices((2**level % BRICK or 1,) * 3).reshape(3, -1)
            table[first[on_level, None] + (x * BRICK + y) * BRICK + z] = on_level[:, None] + self._planes.size
        self._add_planes(cells)
        self._add_tables(keys, entries, table)

    def _add_planes(self, cells: Cells) -> np.ndarray:
        """Returns their rows."""
        offset = dot(cells.away, self.lattice.centres(cells.corner, cells.level)) - cells.room
        self._planes.append(np.array([*cells.away, offset, cells.room, 2**cells.level]).T)
        return np.arange(self._planes.size - len(cells), self._planes.size)

    def _add_tables(self, keys: np.ndarray, entries: np.ndarray, table: np.ndarray) -> None:
        at = self._keys.searchsorted(keys)
        self._keys, self._masks = np.insert(self._keys, at, keys), np.insert(self._masks, at, entries - 1)
        self._starts = np.insert(self._starts, at, np.cumsum(entries, dtype=np.int64) - entries + self._table.size)
        self._table.append(table)

    def _wants_split(self, cells: Cells) -> np.ndarray:
        return cells.room < SPLIT_ROOM * self.lattice.sides(cells.level)


class SparseField(DistanceField):
    """Measures only the cells that are asked for. In a forest, whole bricks would be costly and mostly unused."""

    level = 3

    def _add_bricks(self, bricks: np.ndarray) -> None:
        roots = self._measured(bricks << self.level, self.level)
        is_split = self._wants_split(roots)
        entries, rows = np.where(is_split, 8**self.level, 1), np.where(is_split, UNMEASURED, self._add_planes(roots))
        self._add_tables(_keys_of(bricks), entries, np.repeat(rows.astype(np.int32), entries))

    def _rows(self, entries: np.ndarray, cell: np.ndarray) -> np.ndarray:
        table = self._table.array
        if len(missing := np.flatnonzero(table.take(entries) == UNMEASURED)):
            new, firsts = np.unique(entries[missing], return_index=True)
            table[new] = self._add_planes(self._measured(cell[:, missing[firsts]], 0))
        return table.take(entries)

    def _measured(self, corner: np.ndarray, level: int) -> Cells:
        limit = 4 * 2**self.level * self.lattice.unit + self.reach
        return self.lattice.measured(corner, np.full(corner.shape[1], level), limit)


def _keys_of(brick: np.ndarray) -> np.ndarray:
    x, y, z = brick & (2**KEY_BITS - 1)
    return (x << 2 * KEY_BITS) | (y << KEY_BITS) | z


class _Growing:
    """An array with spare room at its end."""

    def __init__(self, array: np.ndarray) -> None:
        self.array, self.size = array, 0

    def append(self, rows: np.ndarray) -> None:
        end = self.size + len(rows)
        if end > len(self.array):
            self.array = np.resize(self.array, (2 * end, *self.array.shape[1:]))
        self.array[self.size : end], self.size = rows, end
