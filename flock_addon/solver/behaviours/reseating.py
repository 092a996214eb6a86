"""Spots for those who sit on a perch, or are about to, on a locked frame. Another seed would find other spots."""

from typing import TYPE_CHECKING

import numpy as np

from ...flight.arrays import Activity
from ...spatial.bvh import BVH
from ...spatial.neighbours import apart
from ...spatial.vectors import length
from ..state import Boids
from .spots import nearest_seats

if TYPE_CHECKING:
    from .perching import Perching

LANDING_SECONDS = 0.45  # a boid in its flare is about this far, at its speed, from its spot


def reseat(perching: "Perching", boids: Boids, flocks: list[Boids], time: float) -> np.ndarray:
    """Remakes the perch's spots, with those of the boids that it returns first and in the same order."""
    pose, gap = perching.pose.at(time), 0.99 * perching.gap
    sitting, landing = (np.flatnonzero(boids.activity == state) for state in (Activity.PERCHED, Activity.LANDING))
    who = np.concatenate([sitting, landing])
    is_landing = np.arange(len(who)) >= len(sitting)
    aims = pose.to_local(boids.position[:, who] + boids.velocity[:, who] * (LANDING_SECONDS * is_landing))
    taken = [pose.to_local(flock.position[:, flock.activity == Activity.PERCHED]) for flock in flocks]
    taken_spots, spots, normals = np.concatenate(taken, axis=1), perching.spots, perching.normals
    free = _clear_of(spots, taken_spots, gap)
    spots, normals = spots[:, free], normals[:, free]
    if not len(who) or not (seats := nearest_seats(perching.settings, pose, aims)):
        perching.use_spots(spots, normals)
        return who[:0]
    own, own_normals = np.where(is_landing, seats[0] + seats[1] * perching.height, aims), seats[1]
    belongs = length(seats[0] - aims) < np.where(is_landing, 1.5 * perching.flare, 2 * perching.height + gap / 4)
    crowded = np.zeros(len(who), bool)
    if len(landers := np.flatnonzero(belongs & is_landing)):
        crowded[landers] = ~apart(own[:, landers], taken_spots, gap)
    free = _clear_of(spots, own[:, belongs & is_landing & ~crowded], gap)
    for at in np.flatnonzero(crowded):
        belongs[at] = free.any()
        if belongs[at]:
            nearest = np.where(free, length(spots - own[:, at, None]), np.inf).argmin()
            own[:, at], own_normals[:, at], free[nearest] = spots[:, nearest], normals[:, nearest], False
    perching.use_spots(
        np.concatenate([own[:, belongs], spots[:, free]], axis=1),
        np.concatenate([own_normals[:, belongs], normals[:, free]], axis=1),
    )
    return who[belongs]


def _clear_of(spots: np.ndarray, taken: np.ndarray, gap: float) -> np.ndarray:
    if not spots.size or not taken.size:
        return np.ones(spots.shape[1], bool)
    return BVH(np.array([taken] * 3)).closest(spots, gap).triangle < 0
