"""The scene's camera and set, as a template sees them."""

import math
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Collection, Context, Depsgraph, Object, Scene
from mathutils import Matrix, Quaternion, Vector

from ...errors import FlockError
from ...templates.template import Template
from ...templates.view import View
from .. import manifest
from ..stretching import playhead
from ..units import metres_per_unit
from .camera_view import render_aspect, view_of
from .proxy import proxy_scene
from .timeline import frame_range, go_to

RAYS = 24  # across the picture, and up it
MOMENTS = 21  # at which a moving camera is looked through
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


def fitting_frame(scene: Scene, template: Template) -> float:
    """What stands still is fitted to the current frame, or to the middle of the shot while that is the first."""
    (first, last), now = frame_range(scene), playhead(scene)
    return first if template.carried else now if first < now <= last else (first + last) / 2


def view_on(context: Context, frame: float) -> tuple[View, Matrix]:
    """Also gives the camera's matrix then. The set is as on the current frame."""
    scene, metres = context.scene, metres_per_unit(context.scene)
    assert scene.camera
    sights = []
    with proxy_scene(scene, [scene.camera]) as (proxy, its_graph):
        for moment in (*np.linspace(*frame_range(scene), MOMENTS), frame):
            go_to(proxy, moment)
            camera = scene.camera.evaluated_get(its_graph)
            sights.append(view_of(camera, scene, metres))
        matrix, clip_end = camera.matrix_world.copy(), camera.data.clip_end
    eyes = np.array([sight["location"] for sight in sights])
    turns = np.array([Quaternion(sight["rotation"]).to_matrix().transposed() for sight in sights], float)
    turns[:, 2] *= -1
    half_width = math.tan(math.radians(sights[-1]["fov"]) / 2)
    view = View(
        eyes[-1],
        turns[-1],
        half_width / np.array([1, render_aspect(scene)]),
        2 * half_width * sights[-1]["shift"],
        clip_end * metres,
        np.empty((RAYS, RAYS)),
        *frame_range(scene),
        scene.render.fps / scene.render.fps_base,
        eyes[:-1],
        turns[:-1],
    )
    depsgraph = context.evaluated_depsgraph_get()
    eye, rays = Vector(view.eye / metres), (view.grid(1) - view.eye).reshape(-1, 3)
    depths = [_distance_to_set(scene, depsgraph, eye, Vector(ray)) / np.linalg.norm(ray) for ray in rays]
    return replace(view, set_depths=np.reshape(depths, (RAYS, RAYS)) * metres), matrix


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
