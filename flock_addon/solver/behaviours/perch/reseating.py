"""Spots for those who sit on a perch, or are about to, on a locked frame. Another seed would find other spots."""

import numpy as np

from ....flight.arrays import Activity, has_landed
from ....spatial.neighbours import apart
from ....spatial.vectors import length
from ...state import Boids
from .glide import Glide
from .shape import PerchShape
from .spots import Spots


def reseat(
    shape: PerchShape, spots: Spots, glide: Glide, boids: Boids, flocks: list[Boids], time: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those who belong to this perch, their seats and their elements."""
    sitting, landing = np.flatnonzero(has_landed(boids.activity)), np.flatnonzero(boids.activity == Activity.LANDING)
    who, pose, lift = np.concatenate([sitting, landing]), shape.pose.at(time), shape.up * spots.height
    if not len(who) or not shape.bvh:
        return who[:0], np.zeros((3, 0)), who[:0]
    is_landing, bvh = np.arange(len(who)) >= len(sitting), shape.bvh_at(time)
    velocity = boids.velocity[:, who] * is_landing
    stopping = velocity * (length(velocity) / (2 * glide.braking))
    aims = pose.to_local(boids.position[:, who] - lift * boids.size[who] + stopping)
    nearest = bvh.closest(aims, 1e9)
    seats = np.where(is_landing, nearest.point, aims) - shape.shift(nearest.point, nearest.triangle, time, bvh)
    elements = nearest.triangle
    belongs = nearest.distance < np.where(is_landing, 0.3 * glide.length, spots.height + spots.gap / 4)

    taken = np.concatenate(
        [pose.to_local(other.position[:, has_landed(other.activity)] - lift) for other in flocks], axis=1
    )
    under = bvh.closest(taken, 1e9)
    taken -= shape.shift(under.point, under.triangle, time, bvh)
    crowded = np.zeros(len(who), bool)
    if len(landers := np.flatnonzero(belongs & is_landing)):
        crowded[landers] = ~apart(seats[:, landers], taken, 0.99 * spots.gap)
    free = spots.clear_of(np.concatenate([taken, seats[:, belongs & is_landing & ~crowded]], axis=1))
    for at in np.flatnonzero(crowded):
        belongs[at] = free.any()
        if belongs[at]:
            spot = np.where(free, length(spots.points - seats[:, at, None]), np.inf).argmin()
            seats[:, at], elements[at], free[spot] = spots.points[:, spot], spots.elements[spot], False
    return who[belongs], seats[:, belongs], elements[belongs]
