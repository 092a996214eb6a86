"""Obstacles with instances, as one flock takes them: real copies in a light set, and shared in a heavy one."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ...shot.flocks import Flock
from ...shot.placed import Obstacle
from ...spatial.vectors import cross, dot, unit
from ..clock import Clock, PoseTrack
from .footprint import load_of, require_memory_for, worth_sharing

MOST_LEANS, MOST_LEANING_TRIANGLES = 24, 1_000_000  # each group has a copy of the mesh
PROBES = unit(np.indices((3, 3, 3)).reshape(3, -1)[:, :13] - 1.0)


def obstacles_for(obstacles: tuple[Obstacle, ...], flock: Flock, clock: Clock) -> tuple[Obstacle, ...]:
    """Each keeps its place in the list. Refuses what would not fit in memory."""
    acting = {at: obstacle for at, obstacle in enumerate(obstacles) if obstacle.acts_on(flock.name)}
    shared = set(compress(acting, worth_sharing((item.triangle_count, item.copies) for item in acting.values())))
    for at in sorted(shared) if flock.abilities.on_ground else ():
        acting[at], *others = _by_lean(acting[at], clock)
        for other in others:
            shared.add(place := len(obstacles) + len(acting))
            acting[place] = replace(other, name=other.name or f"obstacles[{at}]")
    require_memory_for(load_of(at, item, at in shared) for at, item in acting.items())
    acting = {at: item if at in shared else item.flattened() for at, item in acting.items()}
    return tuple((dict(enumerate(obstacles)) | acting).values())


def _by_lean(obstacle: Obstacle, clock: Clock) -> list[Obstacle]:
    """Groups of instances in which about the same faces are level. The first of each is typical of it."""
    assert obstacle.instances is not None
    x, y, z = PoseTrack(obstacle, clock).at(0).turned(obstacle.instances.transpose(1, 2, 0)).transpose(1, 0, 2)[:3]
    normals = dot(np.array([cross(y, z), cross(z, x), cross(x, y)])[..., None], PROBES[:, None, None])
    slopes = np.abs(unit(normals)[2]).astype(np.float32)
    # Again and again, the instance that is least like any group begins a new one.
    firsts: list[int] = []
    group, unlike = np.zeros(len(slopes), np.intp), np.full(len(slopes), np.inf)
    most = min(MOST_LEANS, MOST_LEANING_TRIANGLES // obstacle.triangle_count + 1)
    while len(firsts) < most and unlike.max() > 0.02:
        firsts.append(first := int(unlike.argmax()))
        apart = np.abs(slopes - slopes[first]).max(axis=1)
        group[apart < unlike], unlike = first, np.minimum(apart, unlike)
    others = np.arange(len(group)) != group
    rows = ([first, *np.flatnonzero((group == first) & others)] for first in firsts)
    return [replace(obstacle, instances=obstacle.instances[members]) for members in rows]
