"""The free space round still obstacles as a graph of cubes: small near surfaces and near the journey's ends."""

import numpy as np

from ...memory import require_memory
from ...parallel import blocks, run_all, thread_count
from ...resumable_task import Work
from ...spatial.cells import Cells, Lattice
from ...spatial.instanced import Tree
from ...spatial.vectors import TINY, dot, length, ramp
from .graph import Graph

DEPTH = 20  # levels that a Morton code holds
FINEST = 0.75  # wingspans; used only where no way is found with twice that
FOCUS = 18  # cubes at a surface may be this many times smaller than their distance from the nearest end
LONG_WAY = 4000  # wingspans; a longer line gets larger cubes, and no more of them
MOST_FIRST_CELLS = 2_000_000
BYTES_PER_CELL = 1300  # at the peak, while they are linked
SQUEEZE = 0.6  # wingspans of room that a boid's centre needs
_AROUND = np.indices((3, 3, 3)).reshape(3, -1) - 1
NEIGHBOURHOOD = _AROUND[:, np.isin(np.abs(_AROUND).sum(axis=0), (1, 2))]


class NavOctree(Graph):
    """Made by `around` or `finer_round`."""

    def __init__(self, lattice: Lattice, top_level: int, cells: Cells, span: float, coarseness: float = 1) -> None:
        advice = "Turn off Find Routes (find_routes), or use fewer obstacles between the emitters and the goals"
        require_memory(len(cells) * BYTES_PER_CELL, f"The routes' {len(cells):,} cells", advice)
        codes = _morton(_spread_bits(cells.corner))
        order = np.argsort(codes, kind="stable")
        self.lattice, self.top_level, self.span, self.coarseness = lattice, top_level, span, coarseness
        self.cells, self.codes = cells.picked(order), codes[order]
        self.centres, self.sides = lattice.centres(self.cells.corner, self.cells.level), lattice.sides(self.cells.level)

    def _linked(self) -> Work["NavOctree"]:
        yield
        a, b = self.touching = yield from self._touching_pairs()
        # Two cubes are linked when their empty balls overlap enough for a boid to pass; no ray is needed.
        ball = np.sqrt(np.maximum(self.cells.room**2 - (SQUEEZE * self.span) ** 2, 0)).astype(np.float32)
        ball[ball == 0] = -np.inf
        local = (self.centres - self.centres.mean(axis=1, keepdims=True)).astype(np.float32)
        yield
        gap = length(local.take(a, axis=1) - local.take(b, axis=1))
        yield
        linked = ball[a] + ball[b] >= gap
        yield from self.linking(len(self.cells), a[linked], b[linked], gap[linked])
        return self

    @classmethod
    def around(cls, bvh: Tree, ends: np.ndarray, span: float, coarseness: float) -> Work["NavOctree"]:
        """Covers the ends (the goal first) and the obstacles, but no more of a vast ground than a detour could use."""
        near_low, near_high = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
        furthest = 4 * float(length(near_high - near_low)[0]) + 1000 * span
        low = np.minimum(near_low, np.maximum(bvh.low, near_low - furthest))
        high = np.maximum(near_high, np.minimum(bvh.high, near_high + furthest))
        width = 1.3 * float((high - low).max()) + 100 * span
        unit = max(FINEST * span, width / 2**DEPTH)
        top_level = int(np.ceil(np.log2(width / unit)))
        lattice = Lattice(bvh, (low + high) / 2 - unit * (2 ** (top_level - 1) + 0.37), unit)

        def wants_split(cells: Cells) -> np.ndarray:
            centres, sides = lattice.centres(cells.corner, cells.level), lattice.sides(cells.level)
            distance = (
                np.min([_distance_from(ends[:, :1], end[:, None], centres, span) for end in ends.T], axis=0) - sides / 2
            )
            wanted = np.maximum(distance / FOCUS, 2 * unit) * (1.4 * coarseness)
            return sides > np.where(cells.room < 0.87 * sides, wanted, 6 * wanted)

        root = lattice.measured(np.zeros((3, 1), np.int64), np.array([top_level]), 1e9)
        cells = yield from lattice.refining(root, wants_split, MOST_FIRST_CELLS)
        return (yield from cls(lattice, top_level, cells, span, coarseness)._linked())

    def finer_round(self, region: np.ndarray, most_cells: int) -> Work["NavOctree | None"]:
        """Halves the cubes at surfaces in and near a region; None if they are as fine as can be, or too many."""
        a, b = self.touching
        coarse = (self.cells.room < self.sides) & (self.cells.level > 0)
        for hop in range(5):
            grown = region.copy()
            grown[a[region[b]]] = grown[b[region[a]]] = True
            region = grown
            yield
            if hop == 0 and not (region & coarse).any():
                return None
        split = region & coarse
        split &= self.cells.level >= self.cells.level[split].max() - 2
        if len(self.cells) + 7 * split.sum() > most_cells:
            return None
        cells = Cells.joined([self.cells.picked(~split), (yield from self.lattice.halving(self.cells.picked(split)))])
        return (yield from NavOctree(self.lattice, self.top_level, cells, self.span)._linked())

    def _touching_pairs(self) -> Work[tuple[np.ndarray, np.ndarray]]:
        """Each pair of cubes that share a face or an edge, found once, from the smaller."""
        cells, indices = self.cells, np.arange(len(self.cells), dtype=np.int64)
        side = 1 << cells.level
        shifted = [cells.corner + shift * side for shift in (-1, 0, 1)]
        bits, inside = [_spread_bits(c) for c in shifted], [(c >= 0) & (c < 2**self.top_level) for c in shifted]

        def towards(direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            x, y, z = direction + 1
            other = self.codes.searchsorted(_morton((bits[x][0], bits[y][1], bits[z][2])), side="right") - 1
            rise = np.where(inside[x][0] & inside[y][1] & inside[z][2], cells.level[other] - cells.level, -1)
            pairs = (indices << 32) | other
            return pairs[(rise == 0) & (indices < other)], pairs[rise > 0]

        found = []
        for part in blocks(NEIGHBOURHOOD.shape[1], thread_count()):
            yield
            found += run_all(towards, list(NEIGHBOURHOOD.T[part]))
        equal, larger = zip(*found, strict=True)
        yield
        repeated = np.sort(np.concatenate(larger))
        yield
        pairs = np.concatenate([*equal, repeated[np.diff(repeated, prepend=-1) > 0]])
        return (pairs >> 32).astype(np.int32), (pairs & (2**32 - 1)).astype(np.int32)

    def cell_at(self, points: np.ndarray) -> np.ndarray:
        """The cube that holds each point, or for one outside them all, the nearest."""
        corner = np.clip((points - self.lattice.origin) / self.lattice.unit, 0, 2**self.top_level - 1).astype(np.int64)
        return self.codes.searchsorted(_morton(_spread_bits(corner)), side="right") - 1

    def room_at(self, points: np.ndarray) -> np.ndarray:
        """About the distance to the nearest surface."""
        cell = self.cell_at(points)
        return np.abs(
            dot(points - self.centres.take(cell, axis=1), self.cells.away.take(cell, axis=1)) + self.cells.room[cell]
        )

    def cell_for(self, points: np.ndarray) -> np.ndarray:
        """A linked cube at or beside each point, on the point's own side of any wall; −1 if there is none."""
        found, waiting = np.full(points.shape[1], -1), np.arange(points.shape[1])
        for _ in range(3):
            cell = self.cell_at(points)
            away = self.cells.away.take(cell, axis=1)
            height = dot(points - self.centres.take(cell, axis=1), away) + self.cells.room[cell]
            good = (height > 0) & (self.link_counts[cell] > 0)
            found[waiting[good]] = cell[good]
            again = ~good
            if not again.any():
                break
            points = (points + away * np.copysign(0.7 * self.sides[cell], height))[:, again]
            waiting = waiting[again]
        return found


def _distance_from(goal: np.ndarray, start: np.ndarray, points: np.ndarray, span: float) -> np.ndarray:
    """From the nearer end; the straight line between them, where the way most likely runs, counts as nearly as near."""
    line = goal - start
    beside = length(points - start - line * ramp(dot(points - start, line) / (dot(line, line) + TINY)))
    far = length(line)
    handicap = np.minimum(far / 6, np.sqrt(9 * span * far * np.maximum(far / (LONG_WAY * span), 1)))
    return np.minimum(length(points - start), beside + handicap)


def _spread_bits(corner: np.ndarray) -> np.ndarray:
    """Two zeros after every bit."""
    bits = corner & (2**DEPTH - 1)
    masks = (0x1F00000000FFFF, 0x1F0000FF0000FF, 0x100F00F00F00F00F, 0x10C30C30C30C30C3, 0x1249249249249249)
    for shift, mask in zip((32, 16, 8, 4, 2), masks, strict=True):
        bits = (bits | (bits << shift)) & mask
    return bits


def _morton(bits: np.ndarray | tuple[np.ndarray, ...]) -> np.ndarray:
    return (bits[0] << 2) | (bits[1] << 1) | bits[2]
