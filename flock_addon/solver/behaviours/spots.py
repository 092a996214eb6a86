"""Places to sit on a perch, each clear of the others."""

import numpy as np

from ...shot.direction import Perch
from ...spatial.bvh import BVH
from ...spatial.neighbours import apart
from ...spatial.vectors import GRAVITY, cross, length, unit
from ..clock import Pose
from ..collision.colliders import safe_distance
from ..rng import Rng
from .behaviour import Setup

STEEPEST = 0.5  # the cosine of 60°
ROUNDS = 30
SPOT_GAP = 1.15  # wingspans
SITTING_HEIGHT = 0.35  # radii


class Spots:
    """One flock's share of the spots on a perch, on the perch's own axes."""

    def __init__(self, perch: Perch, pose: Pose, setup: Setup) -> None:
        flock, colliders, flocks = setup.flock, setup.colliders, enumerate(setup.shot.flocks)
        sharers = {at: f for at, f in flocks if perch.acts_on(f.name) and not f.abilities.on_ground}
        self.gap, total = SPOT_GAP * max(f.span for f in sharers.values()), sum(f.count for f in sharers.values())
        # Every flock finds the same spots, and takes its share of them.
        points, normals = _find_spots(perch, pose, int(1.3 * total) + 8, self.gap, Rng(setup.shot.seed, -1))
        before = sum(f.count for at, f in sharers.items() if at < setup.index)
        own = slice(*(points.shape[1] * count // max(total, 1) for count in (before, before + flock.count)))
        points, normals = points[:, own], normals[:, own]
        if colliders and points.size:
            overhead = pose.to_world(points + normals * (1.2 * max(flock.span, 2 * colliders.skin)))
            is_free = colliders.has_room(overhead, pose.to_world(points + normals * 0.01), None, 0)
            points, normals = points[:, is_free], normals[:, is_free]
        self.height = max(SITTING_HEIGHT * flock.radius, 1.3 * colliders.skin if colliders else 0)
        self.points, self.normals = points + normals * self.height, normals
        self.centre = (perch.vertices.min(axis=0) + perch.vertices.max(axis=0))[:, None] / 2
        self.extent = float(np.ptp(perch.vertices, axis=0).max()) / 2
        # The length of a flare: braking from an easy approach at a quarter of its strength.
        self.flare = max((0.8 * flock.speed) ** 2 / (0.55 * flock.acceleration * GRAVITY), 3 * safe_distance(flock))

    def __len__(self) -> int:
        return self.points.shape[1]

    def entrance(self, height: float) -> np.ndarray:
        """A point over the most central spot."""
        central = [length(self.points - self.centre).argmin()]
        return self.points[:, central] + self.normals[:, central] * height

    def clear_of(self, taken: np.ndarray) -> np.ndarray:
        if not len(self) or not taken.size:
            return np.ones(len(self), bool)
        return BVH(np.array([taken] * 3)).closest(self.points, 0.99 * self.gap).triangle < 0


def _find_spots(perch: Perch, pose: Pose, wanted: int, gap: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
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
