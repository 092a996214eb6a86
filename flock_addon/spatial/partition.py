"""Splitting points into equal groups, by halving along the longest side."""

from collections.abc import Iterator

import numpy as np


def _halvings(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The starts and sizes of the groups on each level, until each holds one."""
    bounds = np.array([0, count])
    while len(bounds) <= count:
        yield bounds[:-1], np.diff(bounds)
        bounds = np.union1d(bounds, (bounds[1:] + bounds[:-1]) // 2)


def _split(guide: np.ndarray, others: list[np.ndarray], leaf: int) -> list[np.ndarray]:
    """An order for each set of points, in which runs of `leaf` lie together. All are cut along the guide's axes."""
    sets, count = [guide, *others], guide.shape[1]
    orders = [np.arange(count) for _ in sets]
    for starts, sizes in _halvings(count // leaf):
        points, group = guide[:, orders[0]], np.repeat(np.arange(len(starts)), sizes * leaf)
        sides = np.maximum.reduceat(points, starts * leaf, axis=1) - np.minimum.reduceat(points, starts * leaf, axis=1)
        axis = sides.argmax(axis=0)[group]
        orders = [order[np.lexsort((points[axis, order], group))] for points, order in zip(sets, orders, strict=True)]
    return orders


def evenly_picked(points: np.ndarray, count: int) -> np.ndarray:
    """The indices of so many that stand for equal shares of the points. Neighbours in the list lie near."""
    leaves = _split(points, [], points.shape[1] // count)[0].reshape(count, -1)
    members = points[:, leaves]
    return leaves[np.arange(count), ((members - members.mean(axis=2, keepdims=True)) ** 2).sum(axis=0).argmin(axis=1)]


def matched(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each source, a target of its own, such that the ways there seldom cross."""
    target_order, source_order = _split(targets, [sources], 1)
    return target_order[np.argsort(source_order)]
