"""A tree over instances, whose leaves lead into the trees of the meshes that they share.

Boxes are tested in each instance's own axes but at the world's scale, and triangles in the world. So no matrix is
inverted, and an instance may be stretched, sheared, mirrored or flat.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..parallel import blocks, run_all
from .bvh import (
    BRANCHES,
    BVH,
    NOWHERE,
    PADDING,
    Closest,
    Crossing,
    box_levels,
    children_of,
    descend,
    group_starts,
    least_of_each,
    median_order,
)
from .triangles import closest_points, crossing_shares, normals
from .vectors import dot, length, unit

QUERY_BLOCK, RAY_BLOCK = 2048, 512
ROUNDS = (4, 16, np.inf)  # a long line tries so many of the instances on it, nearest first, before any further ones
CROWD = 24  # boxes still open for one point
SHEARS = ((0, 1), (0, 2), (1, 2))


class Instances(NamedTuple):
    corners: np.ndarray  # corner × axis × triangle
    matrices: np.ndarray  # instance × 3 × 4


class Triangles:
    """Indexed as a BVH's are, `[:, indices]`, and placed when asked for. The plain ones are numbered first."""

    def __init__(self, plain: np.ndarray, meshes: list[np.ndarray], matrices: list[np.ndarray]) -> None:
        sizes, copies = np.array([mesh.shape[1] for mesh in meshes], np.int64), list(map(len, matrices))
        self.plain, self.shared = plain, np.concatenate(meshes, axis=1)
        self.matrices = np.ascontiguousarray(np.concatenate(matrices).T)  # column × row × instance
        self.is_mirrored = np.linalg.det(self.matrices[:3].T) < 0
        counts = np.repeat(sizes, copies)
        self.firsts = plain.shape[1] + np.cumsum(counts) - counts
        self.mesh_firsts = np.repeat(np.cumsum(sizes) - sizes, copies)

    def __getitem__(self, key: tuple[slice, np.ndarray]) -> np.ndarray:
        rows, index = key[0], np.maximum(key[1], 0)
        found, is_plain = np.empty((9, len(index))), index < self.plain.shape[1]
        instance = self.firsts.searchsorted(index[~is_plain], side="right") - 1
        found[:, is_plain] = self.plain[:, index[is_plain]]
        found[:, ~is_plain] = self.placed(instance, index[~is_plain] - self.firsts[instance])
        return found[rows]

    def placed(self, instance: np.ndarray, triangle: np.ndarray) -> np.ndarray:
        local = self.shared.take(self.mesh_firsts[instance] + triangle, axis=1).reshape(3, 3, 1, -1)
        matrix = self.matrices.take(instance, axis=2)
        corner, first, second = matrix[0] * local[:, 0] + matrix[1] * local[:, 1] + matrix[2] * local[:, 2]
        flips = self.is_mirrored[instance]
        return np.concatenate([corner + matrix[3], np.where(flips, second, first), np.where(flips, first, second)])


class _Search:
    """What is known so far of the surface nearest to each point. No point's answer depends on another's."""

    def __init__(self, points: np.ndarray, limit: np.ndarray, roughness: float) -> None:
        self.limit, self.roughness = limit.astype(np.float32), roughness
        self.slack = (PADDING + 1e-6 * np.abs(points).max(axis=0)).astype(np.float32)
        self.seen = np.full(len(limit), np.inf, np.float32)  # the distance of the nearest point met on the way down
        self.offset, self.instance = np.zeros(points.shape), np.full(len(limit), -1)  # to it, in that one's axes
        self.passed = np.full(len(limit), np.inf, np.float32)  # the squared distance of the nearest box left out

    def meet(self, asker: np.ndarray, offset: np.ndarray) -> None:
        """Points of the surface, in the world's axes."""
        best = least_of_each(asker, distance := length(offset))
        best = best[distance[best] < self.seen[asker[best]]]
        at = asker[best]
        self.seen[at], self.offset[:, at], self.instance[at] = distance[best], offset[:, best], -1

    def worth_opening(self, boxes: np.ndarray, asker: np.ndarray, instance: np.ndarray | None) -> np.ndarray:
        """The boxes are relative to the points."""
        gap = np.maximum(boxes[0], -boxes[1])
        np.maximum(gap, 0, out=gap)
        gap, reached, firsts = dot(gap, gap), dot(boxes[2], boxes[2]), group_starts(asker)
        askers, best = asker[firsts], least_of_each(asker, reached.min(axis=0))
        child = reached[:, best].argmin(axis=0)
        distance = np.sqrt(reached[child, best])
        nearer = np.flatnonzero(distance < self.seen[askers])
        at, best = askers[nearer], best[nearer]
        self.seen[at], self.offset[:, at] = distance[nearer], boxes[2][:, child[nearer], best]
        self.instance[at] = -1 if instance is None else instance[best]
        bound = np.minimum(self.seen / (1 + self.roughness), self.limit) * 1.0001 + self.slack
        keep = gap <= (bound * bound)[asker]
        if self.roughness:
            gap[keep] = np.inf
            self.passed[askers] = np.minimum(self.passed[askers], np.minimum.reduceat(gap.min(axis=0), firsts))
        return keep


class InstancedBVH:
    roughness = 0.2  # an exact distance from afar would have to try every leaf on the near side of a crown

    def __init__(self, corners: np.ndarray, shared: Sequence[Instances]) -> None:
        """`corners` are of the plain triangles, of which there may be none."""
        self.plain = BVH(corners) if corners.shape[2] else None
        # Boxes are padded in a mesh's own units, so those are made about metres.
        scales = [2.0 ** np.frexp(np.median(np.abs(group.matrices[..., :3]).max(axis=(1, 2))))[1] for group in shared]
        trees = [BVH(group.corners * scale) for group, scale in zip(shared, scales, strict=True)]
        matrices = [group.matrices / [scale, scale, scale, 1] for group, scale in zip(shared, scales, strict=True)]
        plain = self.plain.triangles if self.plain else np.zeros((9, 0))
        self.triangles = Triangles(plain, [tree.triangles for tree in trees], matrices)
        mesh = np.repeat(np.arange(len(trees)), list(map(len, matrices)))
        self._join(trees, mesh)

        low, high = (
            np.concatenate(side, axis=1)[:, mesh] for side in zip(*((t.low, t.high) for t in trees), strict=True)
        )
        points = np.array([_central_point(tree) for tree in trees]).T[:, mesh]
        linear, origin = self.triangles.matrices[:3], self.triangles.matrices[3]
        centre, points = (origin + dot(linear, local[:, None]) for local in ((low + high) / 2, points))
        half = dot(np.abs(linear), (high - low)[:, None] / 2)
        self._order = median_order(centre.astype(np.float32))
        self._top = box_levels(centre - half, centre + half, points, self._order)
        self.low, self.high = (centre - half).min(axis=1, keepdims=True), (centre + half).max(axis=1, keepdims=True)
        if self.plain:
            self.low, self.high = np.minimum(self.low, self.plain.low), np.maximum(self.high, self.plain.high)

        axes, stretch = np.linalg.qr(linear.T)
        signs = np.where(np.diagonal(stretch, axis1=1, axis2=2) < 0, -1, 1)
        self._axes, stretch = (axes * signs[:, None]).transpose(1, 2, 0).copy(), stretch * signs[..., None]
        self._scale = np.diagonal(stretch, axis1=1, axis2=2).T.astype(np.float32, order="C")
        shear = np.array([stretch[:, row, column] for row, column in SHEARS], np.float32)
        self._shear = shear * (np.abs(shear) * np.maximum(-low, high).max(axis=0) > PADDING / 10)
        self._is_sheared = bool(self._shear.any())

    def _join(self, trees: list[BVH], mesh: np.ndarray) -> None:
        """All meshes in one set of levels, leaves last. With the deepest first, children follow by index."""
        depths = np.array([len(tree.levels) for tree in trees])
        deepest_first, starts, roots = np.argsort(-depths, kind="stable"), depths.max() - depths, 0 * depths
        self._levels = []
        for depth in range(depths.max()):
            present = deepest_first[starts[deepest_first] <= depth]
            parts = [trees[at].levels[depth - starts[at]] for at in present]
            is_root = starts[present] == depth
            roots[present[is_root]] = np.cumsum(list(map(len, parts)))[is_root] - 1
            self._levels.append(np.concatenate(parts))
        self._samples = [np.concatenate([trees[at].order for at in deepest_first])]  # a triangle in each box
        for level in reversed(self._levels[:-1]):
            self._samples.insert(0, self._samples[0].reshape(-1, BRANCHES).max(axis=1)[: BRANCHES * len(level)])
        self._start, self._root = starts[mesh], roots[mesh]

    def closest(self, points: np.ndarray, limit: np.ndarray | float) -> Closest:
        limits = np.broadcast_to(limit, points.shape[1]).astype(float)
        nothing = Closest(limits, points.copy(), np.full(len(limits), -1))
        distance, point, triangle = self.plain.closest(points, limits) if self.plain else nothing
        triangle = triangle.astype(np.int64)

        def search(part: slice) -> None:
            asker, found = self._nearest(points[:, part], _Search(points[:, part], distance[part], 0))
            near = found.distance <= distance[part][asker]
            at = asker[near] + part.start
            distance[at], point[:, at], triangle[at] = found.distance[near], found.point[:, near], found.triangle[near]

        run_all(search, blocks(len(limits), QUERY_BLOCK))
        return Closest(distance, point, triangle)

    def room(self, points: np.ndarray, limit: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Never more than the distance to the nearest surface, and the unit vector away from one about that near."""
        limits = np.broadcast_to(limit, points.shape[1]).astype(float)
        room, away = self.plain.room(points, limits) if self.plain else (limits, np.zeros(points.shape))

        def search(part: slice) -> None:
            block, known = points[:, part], _Search(points[:, part], room[part], self.roughness)
            asker, found = self._nearest(block, known)
            turned = dot(self._axes.take(known.instance, axis=2).transpose(1, 0, 2), known.offset[:, None])
            seen, outward = known.seen.astype(float), -unit(np.where(known.instance < 0, known.offset, turned))
            nearer = np.flatnonzero(found.distance < seen[asker] + known.slack[asker])
            seen[asker[nearer]] = found.distance[nearer]
            outward[:, asker[nearer]] = unit(block[:, asker] - found.point)[:, nearer]
            touching = np.flatnonzero(found.distance < 1e-6)
            outward[:, asker[touching]] = normals(self.triangles[:, found.triangle[touching]])
            least = np.minimum(seen, np.sqrt(known.passed) / 1.00005 - known.slack / 2)
            at = np.flatnonzero(least < room[part])
            room[at + part.start], away[:, at + part.start] = least[at], outward[:, at]

        run_all(search, blocks(len(limits), QUERY_BLOCK))
        return room, away

    def first_crossing(self, starts: np.ndarray, ends: np.ndarray) -> Crossing:
        nothing = Crossing(np.full(starts.shape[1], np.inf), np.full(starts.shape[1], -1))
        share, triangle = self.plain.first_crossing(starts, ends) if self.plain else nothing
        triangle, strides = triangle.astype(np.int64), ends - starts

        def search(part: slice) -> None:
            asker, instance, enter = self._instances_on(starts[:, part], strides[:, part])
            asker += part.start
            rank = np.arange(len(asker)) - asker.searchsorted(asker)
            for least, most in zip((0, *ROUNDS), ROUNDS, strict=False):
                if len(due := np.flatnonzero((rank >= least) & (rank < most) & (enter <= share[asker] + 1e-5))):
                    at, found = self._pierced(starts, strides, asker[due], instance[due])
                    first = found.share < share[at]
                    share[at[first]], triangle[at[first]] = found.share[first], found.triangle[first]

        run_all(search, blocks(len(share), RAY_BLOCK))
        return Crossing(share, triangle)

    def _nearest(self, points: np.ndarray, known: _Search) -> tuple[np.ndarray, Closest]:
        """Those whose search got down to triangles, and the nearest of each one's."""
        asker, node = np.arange(points.shape[1]), np.zeros(points.shape[1], np.intp)
        rounded = points.astype(np.float32)
        for level in self._top:
            if len(asker):
                boxes = children_of(level, node)
                boxes -= rounded.take(asker, axis=1)[:, None]
                asker, node = descend(asker, node, known.worth_opening(boxes, asker, None))
        walk = _Walk(self, self._order[node], points.take(asker, axis=1))
        for boxes in walk:
            walk.open(known.worth_opening(boxes, asker[walk.pair], walk.instance[walk.pair]))
            # The middle of a long triangle says little of its distance, and so leaves a crowd of boxes open.
            askers = asker[walk.pair]
            if walk.depth < len(self._levels) - 1 and len(tried := np.flatnonzero(np.bincount(askers)[askers] > CROWD)):
                at = points.take(askers[tried], axis=1)
                known.meet(askers[tried], closest_points(walk.triangles(tried)[0], at) - at)
        asker, (triangles, numbers) = asker[walk.pair], walk.triangles()
        at = points.take(asker, axis=1)
        point = closest_points(triangles, at)
        best = least_of_each(asker, distance := length(point - at))
        return asker[best], Closest(distance[best], point[:, best], numbers[best])

    def _instances_on(self, starts: np.ndarray, strides: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each line with the instances whose boxes it enters, and where, in that order."""
        asker, node = np.arange(starts.shape[1]), np.zeros(starts.shape[1], np.intp)
        rounded, pace, pad = starts.astype(np.float32), _pace(strides), _pad(starts, strides)
        for level in self._top:
            boxes = children_of(level, node)
            boxes -= rounded.take(asker, axis=1)[:, None]
            enter, is_met = _entered(boxes, pace.take(asker, axis=1), pad[asker])
            asker, node = descend(asker, node, is_met)
        enter = enter.T[is_met.T]
        order = np.lexsort((enter, asker))
        return asker[order], self._order[node[order]], enter[order]

    def _pierced(
        self, starts: np.ndarray, strides: np.ndarray, asker: np.ndarray, instance: np.ndarray
    ) -> tuple[np.ndarray, Crossing]:
        starts, strides = starts.take(asker, axis=1), strides.take(asker, axis=1)
        walk = _Walk(self, instance, starts)
        pace, pad = _pace(dot(self._axes.take(instance, axis=2), strides[:, None])), _pad(walk.origin, strides)
        for boxes in walk:
            walk.open(_entered(boxes, pace.take(walk.pair, axis=1), pad[walk.pair])[1])
        asker, (triangles, numbers) = asker[walk.pair], walk.triangles()
        share = crossing_shares(triangles, starts.take(walk.pair, axis=1), strides.take(walk.pair, axis=1))
        best = least_of_each(asker, share)
        return asker[best], Crossing(share[best], numbers[best])


class _Walk:
    """Pairs of a point and an instance, going down the meshes' trees together."""

    def __init__(self, tree: InstancedBVH, instance: np.ndarray, points: np.ndarray) -> None:
        self.tree, self.instance, self.depth = tree, instance, 0
        offset = points - tree.triangles.matrices[3].take(instance, axis=1)
        self.origin = dot(tree._axes.take(instance, axis=2), offset[:, None]).astype(np.float32)
        self.pair, self.node = np.zeros((2, 0), np.intp)

    def __iter__(self) -> Iterator[np.ndarray]:
        """The next level's boxes, relative to the points."""
        tree = self.tree
        starts, scale = tree._start[self.instance], tree._scale.take(self.instance, axis=1)
        for depth, level in enumerate(tree._levels):
            self.depth = depth
            if len(new := np.flatnonzero(starts == depth)):
                order = np.argsort(pair := np.concatenate([self.pair, new]), kind="stable")
                self.pair, self.node = pair[order], np.concatenate([self.node, tree._root[self.instance[new]]])[order]
            if len(self.pair):
                children = children_of(level, self.node)
                self.is_real = children[0, 0] < NOWHERE
                boxes = children * scale.take(self.pair, axis=1)[:, None]
                for (row, column), shear in zip(SHEARS, tree._shear, strict=True) if tree._is_sheared else ():
                    low, high, point = children[:, column] * shear[self.instance[self.pair]]
                    boxes[:, row] += [np.minimum(low, high), np.maximum(low, high), point]
                boxes -= self.origin.take(self.pair, axis=1)[:, None]
                # A flat instance would bring the padding of a tree back from nowhere.
                np.copyto(boxes[:, 0], NOWHERE, where=~self.is_real)
                yield boxes

    def open(self, keep: np.ndarray) -> None:
        self.pair, self.node = descend(self.pair, self.node, keep & self.is_real)

    def triangles(self, which: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """One from each open box, and its number. At the end, a box holds no other."""
        instance, triangle = self.instance[self.pair[which]], self.tree._samples[self.depth][self.node[which]]
        return self.tree.triangles.placed(instance, triangle), self.tree.triangles.firsts[instance] + triangle


def _central_point(tree: BVH) -> np.ndarray:
    return tree.closest((tree.low + tree.high) / 2, 1e9).point[:, 0]


def _pace(strides: np.ndarray) -> np.ndarray:
    return (1 / np.where(np.abs(strides) < 1e-12, 1e-12, strides)).astype(np.float32)


def _pad(starts: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Covers float32's rounding."""
    return (PADDING + 1e-6 * (np.abs(starts) + np.abs(strides)).max(axis=0)).astype(np.float32)


def _entered(boxes: np.ndarray, pace: np.ndarray, pad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along each line enters each box, and whether it does. The boxes are relative to the lines' starts."""
    low, high = (boxes[0] - pad) * pace[:, None], (boxes[1] + pad) * pace[:, None]
    enter, leave = np.maximum(np.minimum(low, high).max(axis=0), 0), np.maximum(low, high).min(axis=0)
    return enter, (boxes[0, 0] < NOWHERE / 2) & (enter <= np.minimum(leave, 1))


Tree = BVH | InstancedBVH
