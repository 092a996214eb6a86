"""Making a library of a flock, and linking it as a studio would."""

import bpy
import numpy as np
from baked_scenes import add_flock, seen

FRAMES = 6


def work_in(name):
    """A new collection, made the active one."""
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[-1]
    return collection


def save_library(path):
    """Leaves an empty file open."""
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = FRAMES
    return path


def baked_library(path, method, count=2):
    """Its collection Birds holds the flock Bats. Returns what that draws."""
    work_in("Birds")
    add_flock(count, FRAMES)
    bpy.ops.flock.bake(method=method)
    drawn = drawn_on(2, 5)
    save_library(path)
    return drawn


def load(path, name="Birds"):
    with bpy.data.libraries.load(str(path), link=True) as (_, wanted):
        wanted.collections = [name]
    return wanted.collections[0]


def link(path, name="Birds"):
    bpy.context.scene.collection.children.link(collection := load(path, name))
    return collection


def override(path, name="Birds"):
    return load(path, name).override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)


def local(name):
    return bpy.data.objects[name, None]


def drawn_on(*frames):
    """Every vertex that shows, in an order that does not depend on the objects'."""
    return np.sort(np.concatenate([np.zeros((0, 3)), *(boid.vertices for at in frames for boid in seen(at))]), axis=0)
