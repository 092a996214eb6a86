"""Overlays: goal radii, volumes, path widths, vortices, roosts, threats' bodies and a view cone, in metres."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object, Scene
from mathutils import Quaternion

from ...analysis.stand_ins import axes_of
from ...shot.direction import Encounter, Path, Roost, Vortex
from ...shot.model import Shot
from ...solver.clock import STEPS_PER_SECOND, Clock, Track
from ...spatial.vectors import cross, length, level_left, unit
from ..scene.camera_view import aspect_of, view_of
from ..stretching import playhead
from .cache import Snapshot
from .figures import Figure

Colour = tuple[float, float, float]
GOAL, VOLUME, PATH, SIGHT = (0.4, 1.0, 0.55), (0.55, 0.6, 1.0), (1.0, 0.55, 0.9), (1.0, 0.9, 0.4)
THREAT = (1.0, 0.35, 0.3)
ROUND = np.linspace(0, 2 * np.pi, 49)
_LATITUDES = np.linspace(0, np.pi, 25)[:, None]
BALL = np.stack(
    np.broadcast_arrays(np.sin(_LATITUDES) * np.cos(ROUND), np.sin(_LATITUDES) * np.sin(ROUND), np.cos(_LATITUDES)), -1
)
_SQUARE = [(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)]
BOX = np.array([[(x * wide, y * wide, z) for x, y in _SQUARE] for wide, z in ((0, -1), (1, -1), (1, 1), (0, 1))], float)


def guides(scene: Scene, shot: Shot, metres: float) -> Iterator[Figure]:
    """Placed by the objects as they are now, so that they keep up with a drag and with keys."""
    named = {obj.name_full: obj for obj in scene.objects if obj.flock.role != "NONE"}
    for item in (*shot.goals, *shot.volumes, *shot.paths, *shot.encounters, *shot.vortices, *shot.roosts):
        obj = named.get(item.name)
        if not obj or not obj.visible_get():
            continue
        scale = np.abs(obj.matrix_world.to_scale()[:]) * metres
        if isinstance(item, Path):
            points = Track(item.stored("points"), Clock(0, STEPS_PER_SECOND)).at(playhead(scene))
            yield from _tube(_placed(points, obj, metres), item, obj.flock.path.radius * metres)
        elif isinstance(item, Encounter):
            if item.body.all() and item.action in ("flee", "evade") and not item.other_flock:
                yield from _ball(_placed(BALL * item.body / 2, obj, metres), THREAT, 0.04)
        elif isinstance(item, Vortex):
            vortex = obj.flock.vortex
            for side in (-vortex.wall / 2, vortex.wall / 2):
                yield from _funnel(obj, vortex.radius_bottom + side, vortex.radius_top + side, vortex.height, metres)
        elif isinstance(item, Roost):
            yield from _funnel(obj, obj.flock.roost.radius, obj.flock.roost.radius, obj.flock.roost.height, metres)
        elif item in shot.goals:
            centre = np.array(obj.matrix_world.translation) * metres
            yield from _ball(centre + BALL * obj.flock.goal.radius * scale.max(), GOAL, 0.04)
            if reach := obj.flock.goal.reach * metres:
                yield _strokes(centre + BALL[12:13] * reach, GOAL, 0.35)
        elif obj.flock.volume.shape == "camera":
            yield from _picture(obj, scene, metres)
        else:
            half = scale * (obj.empty_display_size if obj.type == "EMPTY" else 1)
            if obj.flock.volume.shape == "sphere":
                yield from _ball(_placed(BALL * half, obj, metres), VOLUME, 0.012)
            else:
                box = _placed(BOX * half, obj, metres)
                yield from (_skin(box, VOLUME, 0.012), *_wireframe(box[1:3]))


def view_cone(snapshot: Snapshot, number: int) -> Iterator[Figure]:
    """Of that boid, or the next that is alive: a fan in the plane of its wings, one upright, and the cone's rim."""
    living, take = snapshot.living, snapshot.take
    if not len(living):
        return
    boid = living[take.columns[living].searchsorted(number) % len(living)]
    flock, place = take.flocks[take.flock[boid]], snapshot.positions[boid]
    left, tail, back = axes_of(snapshot.rotations[[boid]])[0] * flock.view_range
    half = np.radians(flock.view_angle / 2)
    sweep = np.linspace(-half, half, len(ROUND))[:, None]
    level, upright = (place - tail * np.cos(sweep) + side * np.sin(sweep) for side in (left, back))
    rim = place - tail * np.cos(half) + (np.outer(np.cos(ROUND), left) + np.outer(np.sin(ROUND), back)) * np.sin(half)
    apex = np.broadcast_to(place, rim.shape)
    yield _skin(np.array([apex, level]), SIGHT, 0.04)
    yield _strokes(np.array([[place, *level, place]]), SIGHT)
    yield _strokes(np.array([[place, *upright, place], [*rim, *rim[-1:], *rim[-1:]]]), SIGHT, 0.2)


def _picture(volume: Object, scene: Scene, metres: float) -> list[Figure]:
    """The camera's view between near and far, less the margin."""
    settings = volume.flock.volume
    camera = settings.camera or scene.camera
    if not camera or camera.type != "CAMERA" or camera.data.type != "PERSP":
        return []
    view = view_of(camera, scene, metres)
    half = np.array([1, 1 / aspect_of(volume, scene)]) * (0.5 - settings.margin)
    rim = (np.array(_SQUARE) * half + view["shift"]) * 2 * np.tan(np.radians(view["fov"]) / 2)
    rays = np.column_stack([rim, -np.ones(len(rim))]) @ np.array(Quaternion(view["rotation"]).to_matrix(), float).T
    grid = view["location"] + np.array([rays * settings.near, rays * settings.far]) * metres
    return [_skin(grid, VOLUME, 0.012), *_wireframe(grid)]


def _funnel(obj: Object, bottom: float, top: float, height: float, metres: float) -> list[Figure]:
    levels = np.linspace(0, 1, 5)[:, None]
    radii = np.maximum(bottom + (top - bottom) * levels, 0)
    rings = np.stack(np.broadcast_arrays(radii * np.cos(ROUND), radii * np.sin(ROUND), levels * height), -1)
    grid = _placed(rings * metres, obj, metres)
    return [_skin(grid, PATH, 0.015), _strokes(grid, PATH, 0.25), _strokes(_transposed(grid)[:-1:12], PATH, 0.4)]


def _placed(points: np.ndarray, obj: Object, metres: float) -> np.ndarray:
    location, rotation, _ = obj.matrix_world.decompose()
    return points @ np.array(rotation.to_matrix(), float).T + np.array(location) * metres


def _wireframe(grid: np.ndarray) -> list[Figure]:
    return [_strokes(grid, VOLUME), _strokes(_transposed(grid), VOLUME)]


def _ball(grid: np.ndarray, colour: Colour, opacity: float) -> list[Figure]:
    return [
        _skin(grid, colour, opacity),
        _strokes(grid[6:-1:6], colour, 0.3),
        _strokes(_transposed(grid)[6::12], colour, 0.3),
    ]


def _tube(points: np.ndarray, path: Path, radius: float) -> list[Figure]:
    along = np.concatenate([[0], np.cumsum(length(np.diff(points.T)))])
    marks = np.linspace(0, along[-1], 97)
    *centres, radii = (np.interp(marks, along, row) for row in (*points.T, path.radii or np.ones(len(points))))
    ahead = unit(np.gradient(centres, axis=1))
    left = level_left(ahead)
    rings = left.T[:, None] * np.cos(ROUND[::2, None]) + cross(ahead, left).T[:, None] * np.sin(ROUND[::2, None])
    grid = np.transpose(centres)[:, None] + rings * (radii * radius)[:, None, None]
    return [_skin(grid, PATH, 0.015), _strokes(grid[::8], PATH, 0.25), _strokes(_transposed(grid)[:-1:12], PATH, 0.4)]


def _transposed(grid: np.ndarray) -> np.ndarray:
    return grid.transpose(1, 0, 2)


def _strokes(grid: np.ndarray, colour: Colour, opacity: float = 0.8) -> Figure:
    """A line along each row of points."""
    index = np.arange(grid.size // 3).reshape(grid.shape[:2])
    return _figure(grid, (*colour, opacity), np.stack([index[:, :-1], index[:, 1:]], -1).reshape(-1, 2))


def _skin(grid: np.ndarray, colour: Colour, opacity: float) -> Figure:
    index = np.arange(grid.size // 3).reshape(grid.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return _figure(grid, (*colour, opacity), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))


def _figure(grid: np.ndarray, colour: tuple[float, ...], corners: np.ndarray) -> Figure:
    return Figure(grid.reshape(-1, 3), np.tile(colour, (grid.size // 3, 1)), corners)
