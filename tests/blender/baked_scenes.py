"""Scenes, flights and measurements for the tests of baking, creatures, rendering and export."""

import importlib
from dataclasses import dataclass

import bpy
import numpy as np

from scripts.clean_profile import MODULE

METHODS = ["KEYFRAMES", "INSTANCES"]
KINDS = ("objects", "meshes", "actions", "node_groups", "materials", "collections", "scenes", "shape_keys", "armatures")


def module(name):
    return importlib.import_module(f"{MODULE}.{name}")


def add_flock(count=6, frames=12, species="bat"):
    bpy.context.scene.frame_end = frames
    bpy.ops.flock.add(species=species, count=count)
    flock = module("blender.roles").with_role(bpy.context.scene, "FLOCK")[-1]
    flock.flock.settings.preroll = 0
    return flock


def level_flight(count=4, frames=12, speed=6.0, fps=24.0, frame_start=1, climb=0.0):
    """Boids a metre apart along X, flying nose first along −Y. Its arrays may be edited."""
    seconds = np.arange(frames)[:, None, None] / fps
    positions = np.arange(count)[:, None] * (1, 0, 0) + seconds * (0, -speed, climb)
    rotations = np.tile(np.float32([1, 0, 0, 0]), (frames, count, 1))
    alive, state = np.ones((frames, count), bool), np.zeros((frames, count), np.uint8)
    rest = np.zeros(count, np.int32), np.ones(count, np.float32), fps, frame_start, ()
    return module("flight.arrays").Flight(positions.astype(np.float32), rotations, alive, state, *rest)


def circling_flight(count, frames):
    """Once round the origin in so many frames, nose first, on circles of 1 m, 1.2 m and so on."""
    flight = level_flight(count, frames)
    angles, radii = 2 * np.pi * np.arange(frames)[:, None] / frames + np.arange(count), 1 + 0.2 * np.arange(count)
    flight.positions[..., 0], flight.positions[..., 1] = radii * np.cos(angles), radii * np.sin(angles)
    flight.rotations[..., 0], flight.rotations[..., 3] = np.cos((angles + np.pi) / 2), np.sin((angles + np.pi) / 2)
    return flight


def writing(flight, method):
    scene = bpy.context.scene
    return module("blender.bake").writing(scene, module("blender.roles").with_role(scene, "FLOCK"), flight, method)


def write(flight, method):
    module("take").finish(writing(flight, method))


def baked():
    objects = bpy.context.scene.objects
    return sorted((obj for obj in objects if obj.get("flock_member")), key=lambda obj: obj["flock_member"])


def parent_to_empty(objects):
    empty = bpy.data.objects.new("Crane", None)
    bpy.context.scene.collection.objects.link(empty)
    for obj in objects:
        obj.parent = empty
    return empty


def data_names():
    return {kind: sorted(block.name for block in getattr(bpy.data, kind)) for kind in KINDS}


def go_to(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    return bpy.context.evaluated_depsgraph_get()


def vertices_of(mesh):
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    return vertices


@dataclass
class Seen:
    matrix: np.ndarray
    shape: np.ndarray  # its vertices, on its own axes
    materials: list
    uv_maps: list

    @property
    def position(self):
        return self.matrix[:3, 3]

    @property
    def vertices(self):
        return self.shape @ self.matrix[:3, :3].T + self.position


def seen(frame):
    """Every mesh that the viewport draws, from left to right."""
    found = []
    for instance in go_to(frame).object_instances:
        obj, matrix = instance.object, np.array(instance.matrix_world, float)
        if obj.type == "MESH" and len(obj.data.polygons) and np.abs(matrix[:3, :3]).max() > 1e-5:
            materials = [material.name for material in obj.data.materials if material]
            found.append(Seen(matrix, vertices_of(obj.data), materials, obj.data.uv_layers.keys()))
    return sorted(found, key=lambda boid: boid.position[0])


def positions(frame):
    return np.array([boid.position for boid in seen(frame)]).reshape(-1, 3)


def tip_heights(frame):
    return np.array([boid.shape[np.abs(boid.shape[:, 0]).argmax(), 2] for boid in seen(frame)])


def look_down(location, width):
    """An orthographic camera, with +X to the right and +Y up."""
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.location, camera.data.type, camera.data.ortho_scale = location, "ORTHO", width
    bpy.context.scene.collection.objects.link(camera)
    bpy.context.scene.camera = camera
    return camera


def set_up_cycles(size=64, samples=32):
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", samples, False
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.film_transparent = scene.render.use_motion_blur = True
    scene.render.image_settings.file_format, scene.render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    scene.cycles.use_adaptive_sampling, scene.cycles.max_bounces = False, 0


def pixels(path):
    image = bpy.data.images.load(str(path))
    values = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return values


def render(frame, folder):
    scene = bpy.context.scene
    scene.frame_set(frame)
    scene.render.filepath = str(folder / "still.exr")
    bpy.ops.render.render(write_still=True)
    return pixels(scene.render.filepath)
