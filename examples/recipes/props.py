"""Plain things to fly around and land on."""

import math

import bpy
import numpy as np
from bpy.types import Object

from .. import stage
from ..stage import camera
from ..stage.camera import Point


def begin(frames: int, eye: Point | None = None, target: Point = (0, 0, 0), lens: float = 35) -> None:
    scene = stage.start_empty(frames, samples=6, denoise=False)
    scene.render.use_motion_blur = False
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0.84, 0.9, 0.96, 1)
    scene.view_settings.gamma = 0.45  # so that far boids stay dark
    sun = stage.added("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 0.9, (-0.5, 0.6, 0)
    if eye:
        camera.fixed(eye, target, lens)


def flock(species: str, count: int, place: Point, **settings: float) -> Object:
    added = stage.add_at(place, bpy.ops.flock.add, species=species, count=count)
    for name, value in settings.items():
        setattr(added.flock.settings, name, value)
    return added


def emitter_of(flock: Object) -> bpy.types.PropertyGroup:
    return flock.children[0].flock.emitter


def goal(place: Point, **settings: object) -> Object:
    added = stage.add_at(place, bpy.ops.flock.add_goal)
    set_on(added.flock.goal, **settings)
    return added


def direction(kind: str, obj: Object, group: str, **settings: object) -> None:
    stage.select(obj)
    bpy.ops.flock.add_direction(kind=kind)
    set_on(getattr(bpy.context.object.flock, group), **settings)


def set_on(group: bpy.types.PropertyGroup, **settings: object) -> None:
    """Ticks the box of an optional frame too."""
    for name, value in settings.items():
        if hasattr(group, f"use_{name}"):
            setattr(group, f"use_{name}", True)
        setattr(group, name, value)


def painted(obj: Object, colour: tuple[float, float, float]) -> Object:
    paint = bpy.data.materials.new(obj.name)
    paint.use_nodes = True
    paint.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*colour, 1)
    obj.active_material = paint
    return obj


def block(middle: Point, size: Point) -> Object:
    bpy.ops.mesh.primitive_cube_add(size=1, location=middle, scale=size)
    return painted(bpy.context.object, (0.5, 0.46, 0.42))


def obstacle(*objects: Object) -> Object:
    stage.select(*objects)
    bpy.ops.flock.add_obstacle()
    return objects[0]


def ground() -> Object:
    return obstacle(painted(block((0, 0, -0.5), (600, 600, 1)), (0.68, 0.69, 0.6)))


def lines(*strokes: np.ndarray | list[Point], thickness: float = 0) -> Object:
    curve = bpy.data.curves.new("Lines", "CURVE")
    curve.dimensions, curve.bevel_depth, curve.bevel_resolution = "3D", thickness, 1
    for stroke in strokes:
        spline = curve.splines.new("POLY")
        spline.points.add(len(stroke) - 1)
        for point, place in zip(spline.points, stroke, strict=True):
            point.co = (*place, 1)
    return painted(stage.added("Lines", curve), (0.4, 0.36, 0.3))


def bare_tree() -> Object:
    limbs: list[list[Point]] = [[(0, 0, 0), (0, 0, 7)]]
    for at in range(16):
        x, y, z, reach = math.cos(2.4 * at), math.sin(2.4 * at), 2.5 + at / 4, 4 - at / 7
        limbs.append([(0, 0, z), (x * reach / 2, y * reach / 2, z + 0.6), (x * reach, y * reach, z + 0.9)])
    return lines(*limbs, thickness=0.05)
