"""Cameras. One that follows a flock is keyed from its bake, so it frames any take."""

import math

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector

from . import added

SENSOR = 36  # millimetres
LOOK_FRAMES = 8
WIDEST_STRAY = 1.0  # radians from the flock; one that flies past the camera must not swing it round
Point = tuple[float, float, float]


def fixed(location: Point, target: Point, lens: float) -> Object:
    camera = bpy.context.scene.camera = added("Camera", bpy.data.cameras.new("Camera"))
    camera.location, camera.data.lens, camera.data.clip_end = location, lens, 50_000
    camera.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    return camera


def follow(
    flock: Object, location: Point, lenses: tuple[float, float], horizon: float, ease: float = 1, travel: bool = False
) -> Object:
    """Pans and zooms within `lenses`, easing over about `ease` seconds. Call it after the bake.

    It stays level, with the horizon at this share of the picture's height. If it travels, `location` is from the flock.
    """
    scene = bpy.context.scene
    looks = range(scene.frame_start, scene.frame_end + LOOK_FRAMES, LOOK_FRAMES)
    sights = {frame: boids for frame in looks if len(boids := boids_on(flock, frame))}
    spread, tall = ease * scene.render.fps / LOOK_FRAMES, scene.render.resolution_y / scene.render.resolution_x
    places = _eased(np.array([np.median(boids, axis=0) * travel + location for boids in sights.values()]), spread)
    views = [boids - place for boids, place in zip(sights.values(), places, strict=True)]
    pans = _eased(np.unwrap([_bearing(view) for view in views]), spread)
    fitting = np.array([_longest_lens(view, pan, horizon, tall) for view, pan in zip(views, pans, strict=True)])
    # Widen ahead of need, since easing would otherwise lag behind the flock.
    fitting = [fitting[max(at - round(spread), 0) : at + round(spread) + 1].min() for at in range(len(fitting))]
    zooms = np.clip(_eased(np.clip(fitting, *lenses), 1.5 * spread), *lenses)
    # Where the widest lens is not enough, give up ground for sky.
    tops = np.array([np.percentile(_seen(view, pan)[1], 95) for view, pan in zip(views, pans, strict=True)])
    horizons = _eased(np.clip(0.9 - tops * zooms / SENSOR / tall, 0.6 * horizon, horizon), spread)

    camera = fixed(location, location, lenses[0])
    for frame, place, pan, lens, shift in zip(sights, places, pans, zooms, (0.5 - horizons) * tall, strict=True):
        camera.data.shift_y = shift
        camera.location, camera.rotation_euler, camera.data.lens = place, (math.pi / 2, 0, -pan), lens
        for owner, name in (
            (camera, "location"),
            (camera, "rotation_euler"),
            (camera.data, "lens"),
            (camera.data, "shift_y"),
        ):
            owner.keyframe_insert(name, frame=frame)
    scene.frame_set(scene.frame_start)
    bpy.ops.flock.update_look()  # boids near the new camera get wings of their own
    return camera


def boids_on(flock: Object, frame: int) -> np.ndarray:
    """Where its baked boids are, N × 3, but for those of an instance bake that have exact wings."""
    bpy.context.scene.frame_set(frame)
    bake = flock.flock.bake
    baked, are_instances = set(bake.collection.objects), bake.method == "INSTANCES"
    matrices = (
        item.matrix_world
        for item in bpy.context.evaluated_depsgraph_get().object_instances
        if item.is_instance == are_instances and (item.parent or item.object).original in baked
    )
    return np.array([matrix.translation[:] for matrix in matrices if matrix.median_scale > 0]).reshape(-1, 3)


def _bearing(view: np.ndarray) -> float:
    """To the middle of the flock's width, strays aside."""
    middle = math.atan2(*np.median(view, axis=0)[:2])
    aside = (np.arctan2(view[:, 0], view[:, 1]) - middle + math.pi) % math.tau - math.pi
    near = aside[np.abs(aside) < WIDEST_STRAY]
    return middle + float(np.percentile(near, [2, 98]).mean()) if len(near) else middle


def _seen(view: np.ndarray, pan: float) -> tuple[np.ndarray, np.ndarray]:
    """How far to the right and up each boid is, for each metre ahead."""
    x, y, z = view.T
    ahead = np.maximum(x * math.sin(pan) + y * math.cos(pan), 0.01)
    return (x * math.cos(pan) - y * math.sin(pan)) / ahead, z / ahead


def _longest_lens(view: np.ndarray, pan: float, horizon: float, tall: float) -> float:
    right, up = _seen(view, pan)
    needed = np.max([np.abs(right) / 0.42, up / (0.92 - horizon) / tall, -up / (horizon - 0.05) / tall], axis=0)
    return SENSOR / float(np.percentile(needed, 99))


def _eased(values: np.ndarray, spread: float) -> np.ndarray:
    """A line fitted round each value, which unlike a plain blur keeps a steady move steady to its ends."""
    times = np.arange(len(values))
    return np.array(
        [np.polyfit(times - at, values, 1, w=np.exp(-(((times - at) / spread) ** 2) / 4))[1] for at in times]
    )
