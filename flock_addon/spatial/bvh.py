"""A tree of boxes over triangles, which many queries descend together."""

from typing import NamedTuple

import numpy as np

from ..parallel import blocks, run_all
from .triangles import closest_points, crossing_shares, normals
from .vectors import dot

BRANCHES = 4
QUERY_BLOCK = 3072
NOWHERE = 1e12
PADDING = 1e-3


class Closest(NamedTuple):
    distance: np.ndarray  # the limit, where nothing is within it
    point: np.ndarray
    triangle: np.ndarray  # −1 where nothing is within the limit


class Crossing(NamedTuple):
    share: np.ndarray  # infinite where the segment is clear
    triangle: np.ndarray


class BVH:
    roughness = 0.0  # the share by which a surface may be further off than `room` says

    def __init__(self, corners: np.ndarray, order: np.ndarray | None = None) -> None:
        """`corners` is corner × axis × triangle. The `order` of another pose of the same mesh saves sorting."""
        self.triangles = np.concatenate([corners[0], corners[1] - corners[0], corners[2] - corners[0]])
        low, high = corners.min(axis=0), corners.max(axis=0)
        self.low, self.high = low.min(axis=1, keepdims=True), high.max(axis=1, keepdims=True)
        self.order = median_order((low + high).astype(np.float32)) if order is None else order
        self.levels = box_levels(low, high, corners.mean(axis=0), self.order)

    def closest(self, points: np.ndarray, limit: np.ndarray | float) -> Closest:
        limits = np.zeros(points.shape[1]) + limit
        found = Closest(limits.copy(), points.copy(), np.full(len(limits), -1))

        def search(part: slice) -> None:
            asker, triangle = self._near_pairs(
                points[:, part].astype(np.float32), (limits[part] ** 2).astype(np.float32)
            )
            if not len(asker):
                return
            asking = points[:, part].take(asker, axis=1)
            point = closest_points(self.triangles.take(triangle, axis=1), asking)
            distance = np.sqrt(dot(point - asking, point - asking))
            best = least_of_each(asker, distance)
            best = best[distance[best] <= limits[part][asker[best]]]
            at = asker[best] + part.start
            found.distance[at], found.point[:, at], found.triangle[at] = distance[best], point[:, best], triangle[best]

        run_all(search, blocks(len(limits), QUERY_BLOCK))
        return found

    def room(self, points: np.ndarray, limit: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The distance to the nearest surface, and the unit vector away from it."""
        closest = self.closest(points, limit)
        away = (points - closest.point) / np.maximum(closest.distance, 1e-9)
        touching = np.flatnonzero(closest.distance < 1e-6)
        away[:, touching] = normals(self.triangles[:, closest.triangle[touching]])
        return closest.distance, away

    def first_crossing(self, starts: np.ndarray, ends: np.ndarray) -> Crossing:
        found, strides = Crossing(np.full(starts.shape[1], np.inf), np.full(starts.shape[1], -1)), ends - starts

        def search(part: slice) -> None:
            asker, triangle = self._pierced_pairs(
                starts[:, part].astype(np.float32), strides[:, part].astype(np.float32)
            )
            if not len(asker):
                return
            asker += part.start
            triangles = self.triangles.take(triangle, axis=1)
            share = crossing_shares(triangles, starts.take(asker, axis=1), strides.take(asker, axis=1))
            best = least_of_each(asker, share)
            best = best[np.isfinite(share[best])]
            found.share[asker[best]], found.triangle[asker[best]] = share[best], triangle[best]

        run_all(search, blocks(starts.shape[1], QUERY_BLOCK))
        return found

    def _near_pairs(self, points: np.ndarray, bound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        asker, node = np.arange(len(bound)), np.zeros(len(bound), np.intp)
        # A search that starts with a close bound gains nothing from the points of large nodes.
        is_close = bound.max() < 1e-3 * float(dot(self.high - self.low, self.high - self.low)[0])
        tightening_from = len(self.levels[-1]) // BRANCHES if is_close else 0
        slack = PADDING + 1e-6 * float(np.abs(points).max())
        for level in self.levels:
            if not len(asker):
                break
            offsets = children_of(level, node)
            offsets -= points.take(asker, axis=1)[:, None]
            gap = np.maximum(np.maximum(offsets[0], -offsets[1]), 0)
            if len(level) >= tightening_from:
                firsts = group_starts(asker)
                reached = np.minimum.reduceat(dot(offsets[2], offsets[2]).min(axis=0), firsts)
                bound[asker[firsts]] = np.minimum(bound[asker[firsts]], (np.sqrt(reached) * 1.0001 + slack) ** 2)
            asker, node = descend(asker, node, dot(gap, gap) <= bound[asker])
        return asker, self.order[node]

    def _pierced_pairs(self, starts: np.ndarray, strides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        asker, node = np.arange(starts.shape[1]), np.zeros(starts.shape[1], np.intp)
        pace = 1 / np.where(np.abs(strides) < 1e-12, 1e-12, strides)
        for level in self.levels:
            if not len(asker):
                break
            shares = children_of(level, node)[:2]
            is_real = shares[0, 0] < NOWHERE
            shares -= starts.take(asker, axis=1)[:, None]
            shares *= pace.take(asker, axis=1)[:, None]
            enter, leave = np.minimum(shares[0], shares[1]).max(axis=0), np.maximum(shares[0], shares[1]).min(axis=0)
            asker, node = descend(asker, node, is_real & (np.maximum(enter, 0) <= np.minimum(leave, 1)))
        return asker, self.order[node]


def box_levels(low: np.ndarray, high: np.ndarray, points: np.ndarray, order: np.ndarray) -> list[np.ndarray]:
    """From the root down."""
    # Each node holds its box, and a point on one of its triangles that bounds the distance from above.
    # The padding covers float32's rounding of boxes and queries; the last, exact test is in float64.
    pad = PADDING + 1e-6 * np.maximum(-low, high)
    nodes = np.concatenate([low - pad, high + pad, points], dtype=np.float32).take(order, axis=1)
    nodes[:, order < 0] = np.repeat([NOWHERE, -NOWHERE, NOWHERE], 3)[:, None]
    levels: list[np.ndarray] = []
    while nodes.shape[1] > 1:
        children = np.ascontiguousarray(nodes.reshape(9, -1, BRANCHES).transpose(0, 2, 1))
        levels.insert(0, np.ascontiguousarray(children.reshape(9 * BRANCHES, -1).T))
        low, high = children[:3].min(axis=1), children[3:6].max(axis=1)
        off_centre = children[6:] - (low + high)[:, None] / 2
        central = dot(off_centre, off_centre).argmin(axis=0)
        nodes = np.concatenate([low, high, children[6:, central, np.arange(len(central))]])
    return levels


def median_order(centres: np.ndarray) -> np.ndarray:
    """Triangle indices, halved again and again along the longest side; −1 pads them to a full tree."""
    count, size = centres.shape[1], BRANCHES
    while size < count:
        size *= BRANCHES
    # Copies spread the padding evenly through space, and are struck out at the end.
    order, width = np.arange(size, dtype=np.int64) * count // size, size
    while width > BRANCHES:
        rows = centres.take(order, axis=1).reshape(3, -1, width)
        longest = np.ptp(rows, axis=2).argmax(axis=0)
        halves = np.argsort(rows[longest, np.arange(len(longest))], axis=1, kind="stable")
        order, width = np.take_along_axis(order.reshape(-1, width), halves, axis=1).ravel(), width // 2
    padded, firsts = np.full(size, -1), np.unique(order, return_index=True)[1]
    padded[firsts] = order[firsts]
    return padded


def children_of(level: np.ndarray, node: np.ndarray) -> np.ndarray:
    """(low, high, point) × axis × child × node. Stored a node to a row, for the cache's sake."""
    return level.take(node, axis=0).T.copy().reshape(3, 3, BRANCHES, -1)


def descend(asker: np.ndarray, node: np.ndarray, keep: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept = np.flatnonzero(keep.T)
    pair = kept >> 2
    return asker[pair], node[pair] * BRANCHES + (kept & 3)


def group_starts(asker: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([[True], asker[1:] != asker[:-1]]))


def least_of_each(asker: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each run of one asker, the index of its first least value."""
    if not len(asker):
        return asker
    if len(firsts := group_starts(asker)) == len(asker):
        return firsts
    least = np.repeat(np.minimum.reduceat(values, firsts), np.diff(firsts, append=len(asker)))
    ties = np.flatnonzero(values == least)
    return ties[group_starts(asker[ties])]
