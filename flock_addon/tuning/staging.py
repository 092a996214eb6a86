"""What an audition shows, as triangles in the world: the set, and each take's birds."""

import math
from dataclasses import replace

import numpy as np

from ..analysis.stand_ins import BIRD_FACES, axes_of, bird_points, least_pixels
from ..shot import lens
from ..shot.direction import Perch
from ..shot.keyed import Keyed
from ..shot.model import Shot
from ..shot.placed import Obstacle
from ..shot.polygons import Polygons
from ..solver.clock import Clock, PoseTrack, Track
from ..spatial.vectors import cross, unit
from .auditions import Take

SKY, INK, GOAL = (0.78, 0.85, 0.92), (0.05, 0.06, 0.09), (0.1, 0.6, 0.3)
INKS = np.array([INK, (0.65, 0.1, 0.1), (0.1, 0.2, 0.65), (0.45, 0.25, 0.05)], np.float32)  # by flock
STONE, SUN = np.array([0.86, 0.84, 0.8]), np.array([0.35, -0.5, 0.79])
LEAST_PIXELS = 10
TRAIL_SECONDS, MOST_TRAILS, TRAIL_POINTS = 0.6, 150, 8


def birds(take: Take, row: int, pixel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Triangles, T × 3 × 3, and their colours. The width of a pixel at a point is `pixel` · (x, y, z, 1)."""
    living = np.flatnonzero(np.isfinite(take.positions[row, :, 0]))
    axes, pixels = axes_of(take.rotations[row, living]), least_pixels(LEAST_PIXELS, len(take.span))
    points = bird_points(take.positions[row, living], axes, take.span[living], pixel, pixels)
    return points[:, BIRD_FACES].reshape(-1, 3, 3), INKS[take.flock[living] % len(INKS)].repeat(len(BIRD_FACES), axis=0)


def trails(take: Take, row: int, fps: float) -> np.ndarray:
    """Segments, S × 2 × 3, behind some of the birds."""
    first = take.row(take.frames[row] - TRAIL_SECONDS * fps)
    rows = np.linspace(first, row, TRAIL_POINTS).round().astype(int)
    points = take.positions[rows, :: math.ceil(len(take.span) / MOST_TRAILS)]
    segments = np.stack([points[:-1], points[1:]], axis=2).reshape(-1, 2, 3)
    return segments[np.isfinite(segments).all(axis=(1, 2))]


def _moves(part: Obstacle | Perch) -> bool:
    return any(keyed.is_animated for keyed in (part.location, part.rotation, part.stored("vertices")))


def scenery(shot: Shot, frame: float, most: int, moving: bool | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The obstacles and perches as triangles and their colours. Of more than `most`, the largest.

    `moving` picks only those that move, or only those that do not.
    """
    clock, pieces = Clock(shot.first_birth_frame, shot.fps), [np.zeros((0, 3, 3))]
    parts: list[Obstacle | Perch] = [*shot.obstacles, *shot.perches]
    for part in parts:
        if part.name.endswith(lens.SUFFIX) or not len(part.faces.sizes) or moving not in (None, _moves(part)):
            continue
        if isinstance(part, Obstacle) and part.instances is not None:  # of a forest, a few faces of each tree
            vertices, instances = part.vertices.values[0], part.instances[:most]
            kept = _largest(vertices[part.faces.triangles(vertices)], most // len(instances)).reshape(-1, 3)
            faces = Polygons.of(np.arange(len(kept)).reshape(-1, 3))
            part = replace(part, vertices=Keyed.constant(kept), faces=faces, instances=instances).flattened()
        shapes, time = part.stored("vertices"), clock.time(frame)
        vertices = PoseTrack(part, clock).at(time).to_world(Track(shapes, clock).at(time).T).T
        pieces.append(vertices[part.faces.triangles(shapes.values[0])])
    triangles = _largest(np.concatenate(pieces), most)
    light = np.abs(SUN @ unit(_normals(triangles)))
    return triangles, STONE * (0.62 + 0.38 * light[:, None])


def _normals(triangles: np.ndarray) -> np.ndarray:
    a, b, c = triangles.transpose(1, 2, 0)
    return cross(b - a, c - a)


def _largest(triangles: np.ndarray, most: int) -> np.ndarray:
    return triangles[np.argsort(-(_normals(triangles) ** 2).sum(axis=0))[:most]] if len(triangles) > most else triangles


def goals(shot: Shot, frame: float) -> np.ndarray:
    """Segments of three rings round each goal, and of each path."""
    clock, angles = Clock(shot.first_birth_frame, shot.fps), np.linspace(0, 2 * np.pi, 33)
    time, ring = clock.time(frame), np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    lines = [PoseTrack(path, clock).at(time).to_world(path.points.T).T for path in shot.paths]
    for goal in shot.goals:
        centre, radius = (Track(keyed, clock).at(time) for keyed in (goal.location, goal.radius))
        lines += [centre + radius * np.roll(ring, axis, axis=1) for axis in range(3)]
    return np.concatenate([np.zeros((0, 2, 3)), *(np.stack([line[:-1], line[1:]], axis=1) for line in lines)])


def columns_for(count: int, aspect: float, width: float, height: float) -> int:
    """The number that gives so many pictures the most room."""
    return max(
        range(1, count + 1), key=lambda columns: min(width / columns, aspect * height / math.ceil(count / columns))
    )
