"""The scene's camera and set, as a template sees them."""

import math
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Collection, Context, Depsgraph, Object, Scene
from mathutils import Quaternion, Vector

from ...errors import FlockError
from ...templates.template import Template
from ...templates.view import View
from .. import manifest
from ..units import metres_per_unit
from .camera_view import render_aspect, view_of
from .timeline import frame_range

RAYS = 24  # across the picture, and up it
MOST_PASSED = 8  # faces that do not render, on one ray
EYE_HEIGHT, CLIP_END = 1.7, 5000  # metres


def add_camera(scene: Scene, collection: Collection, template: Template) -> None:
    """It stands at the 3D cursor, and looks along Y."""
    data, metres = bpy.data.cameras.new("Camera"), metres_per_unit(scene)
    data.lens, data.clip_start, data.clip_end = template.lens, 0.1 / metres, CLIP_END / metres
    data.display_size = 1 / metres
    camera = scene.camera = bpy.data.objects.new("Camera", data)
    camera.location = scene.cursor.location + Vector((0, 0, EYE_HEIGHT / metres))
    camera.rotation_euler = (math.radians(90 + template.tilt), 0, 0)
    collection.objects.link(camera)


def require_usable_camera(scene: Scene) -> None:
    if (camera := scene.camera) and (camera.type != "CAMERA" or camera.data.type != "PERSP"):
        raise FlockError(f"A shot is fitted to a perspective camera, and '{camera.name}' is not one. Change its Type")


def current_view(context: Context) -> View:
    """On the current frame."""
    scene, depsgraph, metres = context.scene, context.evaluated_depsgraph_get(), metres_per_unit(context.scene)
    assert scene.camera
    camera = scene.camera.evaluated_get(depsgraph)
    seen = view_of(camera, scene, metres)
    half_width = math.tan(math.radians(seen["fov"]) / 2)
    view = View(
        seen["location"],
        np.array(Quaternion(seen["rotation"]).to_matrix(), float).T * [[1], [1], [-1]],
        half_width / np.array([1, render_aspect(scene)]),
        2 * half_width * seen["shift"],
        camera.data.clip_end * metres,
        np.empty((RAYS, RAYS)),
        *frame_range(scene),
        scene.render.fps / scene.render.fps_base,
    )
    eye, rays = Vector(view.eye / metres), (view.grid(1) - view.eye).reshape(-1, 3)
    depths = [_distance_to_set(scene, depsgraph, eye, Vector(ray)) / np.linalg.norm(ray) for ray in rays]
    return replace(view, set_depths=np.reshape(depths, (RAYS, RAYS)) * metres)


def _distance_to_set(scene: Scene, depsgraph: Depsgraph, eye: Vector, ray: Vector) -> float:
    start, way = eye, ray.normalized()
    for _ in range(MOST_PASSED):
        _, place, _, _, obj, _ = scene.ray_cast(depsgraph, start, way)
        if not obj:
            break
        if _hides_boids(obj.original):
            return (place - eye).length
        start = place + way * 1e-4 * max(place.length, 1)
    return math.inf


def _hides_boids(obj: Object) -> bool:
    """A box of fog is usually drawn as wires or bounds."""
    return not (obj.hide_render or obj.display_type in ("WIRE", "BOUNDS") or manifest.is_baked(obj))
