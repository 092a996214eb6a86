"""What keeps a murmuration thin, sharp at its edge and whole. A boid sees the crowd round it as cell averages."""

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import GRAVITY, length, ramp, unit
from ..perception.cell_averages import cell_means, cells_of
from ..perception.neighbours import PERCEPTION, destinations_differ
from ..state import Boids
from ..steering.contract import ARBITRATION
from .trait import Surroundings

CELL_GAPS = 7
FEWEST_IN_CELL = 8  # with fewer, it is open sky
MATCHING = 1.5  # per second, to the velocity in its cell
INWARD = np.array([[2.8], [2.8], [7.5]], np.float32)  # g, for each cell's width by which the crowd is off centre
PRESSURE, EASY_SEARCH = 23.0, 1.4  # the same, outward, as its search radius falls from so many gaps to none
FAR_OUT = np.array([[1.6], [1.6], [0.8]], np.float32)  # widths from its flockmates, past which it makes its way back


def crowd_pull(flock: Flock, width: float, boids: Boids, surroundings: Surroundings) -> np.ndarray:
    """Into the crowd, or out of a crush; along with the crowd; and over to flockmates that it sees across open sky."""
    points, perception = surroundings.points, boids[PERCEPTION]
    grid = CELL_GAPS * flock.gap, surroundings.rng, surroundings.step
    offset = points.take(perception.far_sample, axis=1) - points
    (cell, inside), (halfway, _) = cells_of(points, *grid), cells_of(points + offset * 0.5, *grid)
    is_cut_off = np.bincount(cell, minlength=halfway.max() + 1).take(halfway) < FEWEST_IN_CELL
    is_cut_off &= length(offset) < flock.rejoin_range
    if ARBITRATION in boids:
        is_cut_off &= ~destinations_differ(boids, slice(None), perception.far_sample)
    middle, velocity, beyond = np.split(cell_means(cell, (*inside, *boids.velocity, *(unit(offset) * is_cut_off))), 3)

    pressed = np.maximum(1 - perception.search_radius / (EASY_SEARCH * flock.gap), 0)
    inward = (middle - 0.5) * (INWARD - PRESSURE * pressed) * (flock.instincts.sheet_pull * GRAVITY)
    inward -= inward.mean(axis=1, keepdims=True)  # or the shifting grid would shake a small flock about
    matching = (velocity - boids.velocity) * (MATCHING * min(surroundings.weights["alignment"], 1))
    far = perception.far_offset / (FAR_OUT * width)
    # Across a fold, a few are seen over open sky. Across a split, most are.
    rejoining = far * (1 - 1 / np.maximum(length(far), 1)) + beyond * (1.5 * ramp(4 * length(beyond) - 0.4))
    return inward + matching + rejoining * (flock.instincts.rejoin_pull * GRAVITY)
