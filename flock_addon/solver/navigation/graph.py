"""Places joined by links, and the cheapest ways over them."""

import numpy as np

from ...resumable_task import Work
from ...spatial.vectors import length, spread_ranges


class Graph:
    def linking(self, count: int, a: np.ndarray, b: np.ndarray, lengths: np.ndarray) -> Work[None]:
        """Each link is given once, and leads both ways."""
        order = np.sort((np.concatenate([a, b]).astype(np.int64) << 32) | np.arange(2 * len(a))) & (2**32 - 1)
        yield
        self.links, self.link_lengths = np.concatenate([b, a])[order], np.concatenate([lengths, lengths])[order]
        yield
        self.link_counts = np.bincount(a, minlength=count) + np.bincount(b, minlength=count)
        self.link_starts = np.cumsum(self.link_counts) - self.link_counts

    def shortest_ways(
        self, seeds: np.ndarray, head_start: np.ndarray, cost_per_metre: np.ndarray
    ) -> Work[tuple[np.ndarray, np.ndarray]]:
        """Dijkstra's search, a wave at a time: each place's cost to a seed, and the next place on its way."""
        cost, onward = np.full(len(cost_per_metre), np.inf, np.float32), np.arange(len(cost_per_metre), dtype=np.int32)
        cost[seeds] = head_start
        is_open, wave = np.zeros(len(cost_per_metre), bool), seeds
        is_open[seeds] = True
        while len(wave):
            # The cheaper part of the front is nearly final; any that improve later are simply opened again.
            due = cost[wave] <= np.partition(cost[wave], len(wave) // 3)[len(wave) // 3]
            active, counts = wave[due], self.link_counts[wave[due]]
            is_open[active] = False
            link, origin = spread_ranges(self.link_starts[active], counts), np.repeat(active, counts)
            target = self.links[link]
            offer = cost[origin] + self.link_lengths[link] * (cost_per_metre[origin] + cost_per_metre[target]) / 2
            better = np.flatnonzero(offer < cost[target])
            better = better[np.lexsort((offer[better], target[better]))]
            better = better[np.diff(target[better], prepend=-1) > 0]
            target = target[better]
            cost[target], onward[target] = offer[better], origin[better]
            wave = np.concatenate([wave[~due], target[~is_open[target]]])
            is_open[target] = True
            yield
        return cost, onward


def extra_distances(points: np.ndarray, onward: np.ndarray) -> np.ndarray:
    """By how much each place's way is longer than a straight line. It zigzags, so it is measured in strides of 8."""
    for _ in range(3):
        onward = onward[onward]
    metres = length(points - points.take(onward, axis=1))
    while (onward[onward] != onward).any():
        metres, onward = metres + metres[onward], onward[onward]
    return np.maximum(metres - length(points - points.take(onward, axis=1)), 0)
