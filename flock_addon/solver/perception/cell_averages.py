"""Averages over the boids in each cell of a coarse grid: a cheap measure of a boid's wider surroundings."""

from collections.abc import Iterable

import numpy as np

from ..rng import Rng

DRIFT = (
    np.array([[0.8192], [0.6710], [0.5497]]) / 3
)  # cells a step; looks then cover the shifts more evenly than chance


def cells_of(points: np.ndarray, width: float, rng: Rng, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cell, and its place in that. The grid keeps shifting, so that it does not show in the flock."""
    scaled = points * np.float32(1 / width) + ((rng.shared("throng", 3) + step * DRIFT) % 1).astype(np.float32)
    corner = np.floor(scaled)
    # Cell numbers wrap round. Far cells that share a number are averaged together, which does little harm.
    side = 16 if points.shape[1] < 30_000 else 32
    x, y, z = corner.astype(np.intp) & (side - 1)
    return (z * side + y) * side + x, scaled - corner


def cell_means(cell: np.ndarray, rows: Iterable[np.ndarray]) -> np.ndarray:
    totals, counts = np.array([np.bincount(cell, row) for row in rows], np.float32), np.bincount(cell)
    return totals.take(cell, axis=1, mode="clip") / counts.take(cell).astype(np.float32)
