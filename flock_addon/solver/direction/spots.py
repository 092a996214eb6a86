"""Places to sit on a perch, each clear of the others."""

import numpy as np

from ...shot.direction import Perch
from ..chance import Chance
from ..clock import Pose
from ..neighbours import apart
from ..vectors import cross, length, unit

STEEPEST = 0.5  # the cosine of 60°
ROUNDS = 30


def find_spots(perch: Perch, pose: Pose, wanted: int, gap: float, chance: Chance) -> tuple[np.ndarray, np.ndarray]:
    """Local points and the normals of the side to sit on, in random order."""
    side = pose.matrix.T[:, 2:] * (-1 if perch.hang else 1)
    points = _along_edges(perch, gap, chance)
    points = points[:, apart(points, points[:, :0], 0.99 * gap)] if points.size else points
    normals = side.repeat(points.shape[1], axis=1)

    a, b, c = perch.vertices[perch.faces.triangles(perch.vertices)].transpose(1, 2, 0)
    facing = cross(b - a, c - a)
    tilt = (unit(facing) * side).sum(axis=0)
    # A single-sided floor serves whichever way it was drawn; a solid has a top and an underside.
    sign = 1 if (tilt >= STEEPEST).any() else -1
    areas = np.cumsum(length(facing) * (sign * tilt >= STEEPEST))
    for attempt in range(ROUNDS if len(areas) and areas[-1] else 0):
        if points.shape[1] >= wanted:
            break
        draws = np.arange(int(min(wanted, areas[-1] / gap**2 / 4)) + 1)
        face, u, v = chance.uniform(draws, f"spot {attempt}", 3).astype(float)
        face, root = areas.searchsorted(face * areas[-1], side="right"), np.sqrt(u)
        tried = a[:, face] * (1 - root) + b[:, face] * root * (1 - v) + c[:, face] * root * v
        fits = apart(tried, points, gap)
        points = np.concatenate([points, tried[:, fits]], axis=1)
        normals = np.concatenate([normals, sign * unit(facing[:, face[fits]])], axis=1)
    order = np.argsort(chance.uniform(np.arange(points.shape[1]), "spot order")[0], kind="stable")
    return points[:, order], normals[:, order]


def _along_edges(perch: Perch, gap: float, chance: Chance) -> np.ndarray:
    """A little unevenly, as birds sit on a wire."""
    start, end = perch.vertices[perch.edges].transpose(1, 2, 0)
    lengths = length(end - start)
    ends = np.cumsum(lengths)
    slots = np.arange(min(int(lengths.sum() / (1.25 * gap)), 1_000_000))
    along = (slots + 0.4 + 0.2 * chance.uniform(slots, "wire")[0]) * (1.25 * gap)
    edge = ends.searchsorted(along)
    return end[:, edge] - unit((end - start)[:, edge]) * (ends[edge] - along)
