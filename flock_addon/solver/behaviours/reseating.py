"""Spots for those who sit on a perch, or are about to, on a locked frame. Another seed would find other spots."""

import numpy as np

from ...flight.arrays import Activity
from ...shot.direction import Perch
from ...spatial.neighbours import apart
from ...spatial.vectors import length
from ..clock import Pose
from ..state import Boids
from .spots import Spots, nearest_seats

LANDING_SECONDS = 0.45  # a boid in its flare is about this far, at its speed, from its spot


def reseat(
    perch: Perch, spots: Spots, pose: Pose, boids: Boids, flocks: list[Boids]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those who belong to this perch, and their seats and normals on its own axes."""
    sitting, landing = (np.flatnonzero(boids.activity == state) for state in (Activity.PERCHED, Activity.LANDING))
    who = np.concatenate([sitting, landing])
    is_landing = np.arange(len(who)) >= len(sitting)
    aims = pose.to_local(boids.position[:, who] + boids.velocity[:, who] * (LANDING_SECONDS * is_landing))
    taken = [pose.to_local(flock.position[:, flock.activity == Activity.PERCHED]) for flock in flocks]
    taken_seats = np.concatenate(taken, axis=1)
    if not len(who) or not (nearest := nearest_seats(perch, pose, aims)):
        return who[:0], aims[:, :0], aims[:, :0]
    seats, normals = np.where(is_landing, nearest[0] + nearest[1] * spots.height, aims), nearest[1]
    belongs = length(nearest[0] - aims) < np.where(is_landing, 1.5 * spots.flare, 2 * spots.height + spots.gap / 4)
    crowded = np.zeros(len(who), bool)
    if len(landers := np.flatnonzero(belongs & is_landing)):
        crowded[landers] = ~apart(seats[:, landers], taken_seats, 0.99 * spots.gap)
    free = spots.clear_of(np.concatenate([taken_seats, seats[:, belongs & is_landing & ~crowded]], axis=1))
    for at in np.flatnonzero(crowded):
        belongs[at] = free.any()
        if belongs[at]:
            spot = np.where(free, length(spots.points - seats[:, at, None]), np.inf).argmin()
            seats[:, at], normals[:, at], free[spot] = spots.points[:, spot], spots.normals[:, spot], False
    return who[belongs], seats[:, belongs], normals[:, belongs]
