"""Places to sit on a perch, each clear of the others."""

import numpy as np

from ...shot.direction import Perch
from ...spatial.bvh import BVH
from ...spatial.neighbours import apart
from ...spatial.vectors import cross, length, unit
from ..clock import Pose
from ..rng import Rng

STEEPEST = 0.5  # the cosine of 60°
ROUNDS = 30


def find_spots(perch: Perch, pose: Pose, wanted: int, gap: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Local points and the normals of the side to sit on, in random order."""
    side = _side(perch, pose)
    points = _along_edges(perch, gap, rng)
    points = points[:, apart(points, points[:, :0], 0.99 * gap)] if points.size else points
    normals = side.repeat(points.shape[1], axis=1)

    (a, b, c), facing = _level_faces(perch, side)
    areas = np.cumsum(length(facing))
    for attempt in range(ROUNDS if len(areas) and areas[-1] else 0):
        if points.shape[1] >= wanted:
            break
        draws = np.arange(int(min(wanted, areas[-1] / gap**2 / 4)) + 1)
        face, u, v = rng.uniform(draws, f"spot {attempt}", 3).astype(float)
        face, root = areas.searchsorted(face * areas[-1], side="right"), np.sqrt(u)
        tried = a[:, face] * (1 - root) + b[:, face] * root * (1 - v) + c[:, face] * root * v
        fits = apart(tried, points, gap)
        points = np.concatenate([points, tried[:, fits]], axis=1)
        normals = np.concatenate([normals, unit(facing[:, face[fits]])], axis=1)
    order = np.argsort(rng.uniform(np.arange(points.shape[1]), "spot order")[0], kind="stable")
    return points[:, order], normals[:, order]


def nearest_seats(perch: Perch, pose: Pose, points: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """For each local point, the nearest one that can be sat on, and its normal. None if there is nowhere."""
    side, wires = _side(perch, pose), perch.vertices[perch.edges[:, [0, 1, 1]]].transpose(1, 2, 0)
    corners, facing = _level_faces(perch, side)
    normals = np.concatenate([unit(facing), side.repeat(len(perch.edges), axis=1)], axis=1)
    if not normals.size:
        return None
    closest = BVH(np.concatenate([corners, wires], axis=2)).closest(points, 1e9)
    return closest.point, normals[:, closest.triangle]


def _side(perch: Perch, pose: Pose) -> np.ndarray:
    return pose.matrix.T[:, 2:] * (-1 if perch.hang else 1)


def _level_faces(perch: Perch, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their corners, and normals to the side that are as long as twice their areas."""
    a, b, c = corners = perch.vertices[perch.faces.triangles(perch.vertices)].transpose(1, 2, 0)
    facing = cross(b - a, c - a)
    tilt = (unit(facing) * side).sum(axis=0)
    # A single-sided floor serves whichever way it was drawn; a solid has a top and an underside.
    sign = 1 if (tilt >= STEEPEST).any() else -1
    is_level = sign * tilt >= STEEPEST
    return corners[:, :, is_level], sign * facing[:, is_level]


def _along_edges(perch: Perch, gap: float, rng: Rng) -> np.ndarray:
    """A little unevenly, as birds sit on a wire."""
    start, end = perch.vertices[perch.edges].transpose(1, 2, 0)
    lengths = length(end - start)
    ends = np.cumsum(lengths)
    slots = np.arange(min(int(lengths.sum() / (1.25 * gap)), 1_000_000))
    along = (slots + 0.4 + 0.2 * rng.uniform(slots, "wire")[0]) * (1.25 * gap)
    edge = ends.searchsorted(along)
    return end[:, edge] - unit((end - start)[:, edge]) * (ends[edge] - along)
