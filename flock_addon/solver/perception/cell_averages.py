"""Those round a boid who are too many to tell apart. They are those who share its cell."""

from collections.abc import Iterable

import numpy as np

from ..rng import Rng


def cells_of(points: np.ndarray, width: float, rng: Rng, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cell, and its place in that. The cells shift at each look, so none leaves a mark on the flock."""
    scaled = points * np.float32(1 / width) + rng.shared("throng", 3, step)
    corner = np.floor(scaled)
    # The numbers repeat: far cells that share one only blur each other.
    side = 16 if points.shape[1] < 30_000 else 32
    x, y, z = corner.astype(np.intp) & (side - 1)
    return (z * side + y) * side + x, scaled - corner


def cell_means(cell: np.ndarray, rows: Iterable[np.ndarray]) -> np.ndarray:
    totals, counts = np.array([np.bincount(cell, row) for row in rows], np.float32), np.bincount(cell)
    return totals.take(cell, axis=1, mode="clip") / counts.take(cell).astype(np.float32)
