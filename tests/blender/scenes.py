"""Building scenes as an artist would, and reading back what Blender evaluates."""

import json

import bpy
import numpy as np

from flock_addon import load_shot, simulate


def add_flock(count=12, frames=48, **options):
    bpy.context.scene.frame_end = frames
    bpy.ops.flock.add(count=count, **options)
    flock = bpy.context.object
    return flock, flock.children[0]


def add_goal(location, **settings):
    bpy.context.scene.cursor.location = location
    bpy.ops.flock.add_goal()
    for name, value in settings.items():
        setattr(bpy.context.object.flock.goal, name, value)
    return bpy.context.object


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def make_obstacles(*objects):
    select(*objects)
    bpy.ops.flock.add_obstacle()


def delete(obj):
    select(obj)
    bpy.ops.object.delete()


def key(owner, name, values):
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def import_shot(folder, data):
    (folder / "in.json").write_text(json.dumps(data))
    bpy.ops.flock.import_shot(filepath=str(folder / "in.json"))


def exported(folder):
    bpy.ops.flock.export_shot(filepath=str(folder / "out.json"))
    return json.loads((folder / "out.json").read_text(encoding="utf-8"))


def exported_flight(folder):
    exported(folder)
    return simulate(load_shot(folder / "out.json"))


def boids_on(addon, frame):
    """Where the visible boids of a keyframe bake are, in the order of their names."""
    bpy.context.scene.frame_set(frame)
    shown = (
        (instance.object.name, instance.matrix_world.copy())
        for instance in bpy.context.evaluated_depsgraph_get().object_instances
        if instance.object.type == "MESH" and addon.blender.manifest.is_baked(instance.object.original)
    )
    return np.array([matrix.translation for _, matrix in sorted(shown) if matrix.to_scale().length > 0]).reshape(-1, 3)


def warnings():
    return [note.text for note in bpy.context.scene.flock.warnings]
