"""A set that cannot fit is refused before it is read, and a deforming one does not fill memory."""

import shutil

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import data_names, module, positions
from tests.blender.scenes import add_flock, key, make_obstacles
from tests.blender.test_reading_what_renders import add_nodes
from tests.blender.test_sets import cube
from tests.solver.test_memory import peak_of


def grid(side):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side, location=(0, 0, -30))
    return bpy.context.object


def forest():
    host = grid(70)
    link, given, result, tree, scatter = add_nodes(host, "MeshGrid", "InstanceOnPoints")
    tree.inputs["Vertices X"].default_value = tree.inputs["Vertices Y"].default_value = 101
    link(given, scatter.inputs["Points"]), link(tree.outputs[0], scatter.inputs["Instance"])
    link(scatter.outputs[0], result)
    return host


def drifting_forest():
    key(host := forest(), "location", {1: (0, 0, -30), 3: (1, 0, -30)})
    return host


def sea(side=300):
    obj = grid(side)
    obj.modifiers.new("Wave", "WAVE").time_offset = -9
    return obj


def smoothed():
    obj = grid(70)
    obj.modifiers.new("Smooth", "SUBSURF").render_levels = 6
    return obj


@pytest.mark.long
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (drifting_forest, "100,820,000 triangles need .* GB of memory.* The heaviest is 'Grid'"),
        (sea, "The heaviest is 'Grid', which deforms; make a lighter proxy"),
        (smoothed, "faces that 'Grid' renders with need"),
    ],
)
def test_what_cannot_fit_is_refused_unspent_and_the_bake_stays(monkeypatch, make, message):
    add_flock(count=3, frames=3)
    bpy.ops.flock.bake(method="INSTANCES")
    before = positions(2)
    make_obstacles(heavy := make())
    names = data_names()
    monkeypatch.setattr(module("memory"), "free_memory", lambda: 5e8)

    def bake():
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.flock.bake()

    assert peak_of(bake) < 3e7 and data_names() == names
    bpy.data.objects.remove(heavy)
    np.testing.assert_array_equal(positions(2), before)


def test_a_forest_as_the_model_is_refused_unspent():
    look = add_flock(count=3, frames=3)[0].flock.look
    look.source, look.object = "OBJECT", forest()

    def bake():
        with pytest.raises(RuntimeError, match="'Grid' is too dense: it renders with 51,423,241 vertices"):
            bpy.ops.flock.bake()

    assert peak_of(bake) < 3e7


def read():
    return module("take").finish(module("blender.scene.reading").SceneReader(bpy.context).reading(bpy.context))


@pytest.mark.long
def test_a_deforming_obstacle_takes_no_more_memory_for_more_frames(monkeypatch):
    monkeypatch.setattr(module("blender.scene.spool"), "BYTES_IN_MEMORY", 1)
    add_flock(count=3, frames=10)
    make_obstacles(obj := sea(60))
    short = peak_of(read)
    bpy.context.scene.frame_end = 260
    assert peak_of(read) - short < 250 * len(obj.data.vertices)  # a byte for each, where a point takes twelve
    nearly_full = shutil.disk_usage(".")._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(RuntimeError, match="most of them in 'Grid', need .* of disk"):
        bpy.ops.flock.bake()


def test_running_out_all_the_same_is_a_message_and_the_bake_stays(monkeypatch):
    add_flock(count=3, frames=3)
    bpy.ops.flock.bake(method="INSTANCES")
    before = positions(2)
    make_obstacles(wall := cube((9, 0, 0)))
    names = data_names()
    monkeypatch.setattr(module("spatial.bvh"), "median_order", lambda _: np.empty(2**58, np.uint8))
    with pytest.raises(RuntimeError, match="^Error: Memory ran out"):
        bpy.ops.flock.bake()
    assert data_names() == names
    bpy.data.objects.remove(wall)
    np.testing.assert_array_equal(positions(2), before)
