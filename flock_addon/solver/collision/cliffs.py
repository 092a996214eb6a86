"""Unseen fences along every edge of the ground that is too high to step off. To a walker, a cliff is then a wall."""

from dataclasses import replace

import numpy as np

from ...shot.keyed import Keyed
from ...shot.placed import Obstacle
from ...shot.polygons import Polygons
from ...spatial.vectors import UP, dot, length, level_left, spread_ranges
from ..clock import Clock, PoseTrack
from .bodies import Body
from .colliders import Colliders

DEEPEST = 1000.0  # metres down to which ground is looked for
# In radii.
HIGHEST_STEP = 0.6
FENCE_HEIGHT = 1.5
HEADROOM = 2.5
WIDEST_CRACK = 0.2
MOST_PIECES = 400_000


def floor_heights(floors: list[Body], start: np.ndarray, time: int) -> np.ndarray:
    """Of the first ground under each start; NaN where there is none."""
    share = np.full(start.shape[1], np.inf)
    for body in floors:
        ends = (body.to_local(points, time) for points in (start, start - UP * DEEPEST))
        share = np.minimum(share, body.bvh(time).first_crossing(*ends).share)
    return np.where(np.isfinite(share), start[2] - share * DEEPEST, np.nan)


def fenced(wall: Obstacle, floor: Obstacle, floors: Colliders, clock: Clock) -> Obstacle:
    """The walls of an obstacle, with the fences that its floor needs at first. What deforms or is shared gets none."""
    if floor.instances is not None:
        return wall
    if floor.vertices.is_animated or not len(floor.faces.sizes) or not floor.acts_on(floors.flock.name):
        return wall
    pose, vertices, radius = PoseTrack(floor, clock).at(0), floor.vertices.values[0], floors.flock.radius
    start, end, inner = (pose.to_world(vertices[column].T) for column in _rim(floor.faces.triangles(vertices)).T)
    outward = level_left(end - start)
    outward *= np.where(dot(outward, inner - start) > 0, -1, 1) * WIDEST_CRACK * radius

    lengths = length(end - start)
    counts = np.ceil(lengths / max(radius / 2, lengths.sum() / MOST_PIECES)).astype(np.int64)
    edge, piece = np.repeat(np.arange(len(counts)), counts), spread_ranges(0 * counts, counts)
    start, along = start[:, edge], (end - start)[:, edge] / counts[edge]
    middle = start + along * (piece + 0.5)
    above = middle + UP * (FENCE_HEIGHT * radius)
    on, beyond = (floor_heights(floors.bodies, above + outward[:, edge] * side, 0) for side in (-0.05, 1))
    # An edge under other ground, such as the underside of a bridge, is not walked to.
    is_cliff = (np.abs(on - middle[2]) < 0.1 * radius) & ~(middle[2] - beyond < HIGHEST_STEP * radius)
    # Where there is no room to walk under an edge, as near the foot of a ramp, its fence reaches down too.
    skirt = (middle[2] - beyond < HEADROOM * radius) * (HEADROOM * radius)

    joins = is_cliff[1:] & is_cliff[:-1] & (piece[1:] > 0) & (skirt[1:] == skirt[:-1])
    firsts, lasts = is_cliff & ~np.r_[False, joins], is_cliff & ~np.r_[joins, False]
    a, b = (start + along * (piece - 0.5))[:, firsts], (start + along * (piece + 1.5))[:, lasts]
    down, up = UP * skirt[firsts], UP * (FENCE_HEIGHT * radius)
    posts = np.concatenate([a - down, b - down, b + up, a + up], axis=1)
    quads = np.arange(posts.shape[1]).reshape(4, -1).T + len(vertices)
    triangles = np.concatenate([wall.faces.corners.reshape(-1, 3), quads[:, :3], quads[:, [0, 2, 3]]])
    vertices = np.concatenate([vertices, pose.to_local(posts).T])
    return replace(wall, vertices=Keyed.constant(vertices), faces=Polygons.of(triangles))


def _rim(triangles: np.ndarray) -> np.ndarray:
    """Rows of the two ends of each edge that only one triangle has, and that triangle's third corner."""
    rows = np.concatenate([np.roll(triangles, turn, axis=1) for turn in range(3)]).astype(np.int64)
    keys = (rows[:, :2].min(axis=1) << 32) | rows[:, :2].max(axis=1)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return rows[first[counts == 1]]
