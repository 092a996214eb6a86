"""Instances and duplicates of a bake, and a background scene's, are exported where they show."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, baked, level_flight, module, positions, write
from libraries import load, save_library, work_in
from scenes import key
from test_export import round_trip


def instance(collection, inside):
    inside.objects.link(holder := bpy.data.objects.new("Holder", None))
    holder.instance_type, holder.instance_collection = "COLLECTION", collection
    return holder


def assert_comes_back(folder, suffix, count):
    shown = {frame: positions(frame) for frame in (1, 3)}
    assert len(shown[1]) == count
    round_trip(folder, suffix, wings=False)
    for frame, places in shown.items():
        assert len(found := positions(frame)) == count
        assert np.linalg.norm(found[:, None] - places, axis=2).min(axis=0).max() < 1e-3


@pytest.mark.parametrize("suffix", ["glb", "abc", "usdc"])
@pytest.mark.parametrize(("method", "count"), [("KEYFRAMES", 2), ("INSTANCES", 51)])
def test_each_instance_of_a_linked_flock_is_exported(method, count, suffix, tmp_path):
    work_in("Birds").instance_offset = (1, 2, 3)
    flock = add_flock()
    write(level_flight(count, 3), method)
    module("blender.takes.heroes").promote(bpy.context.scene, flock, 1).delta_location.z = 3
    birds, top = load(save_library(tmp_path / "birds.blend")), bpy.context.scene.collection
    instance(birds, top).location.y = 30
    instance(birds, work_in("Off"))
    bpy.context.view_layer.layer_collection.children["Off"].exclude = True
    instance(birds, outer := bpy.data.collections.new("Outer")).rotation_euler.z = 1
    key(instance(outer, top), "location", {1: (0, 0, 0), 3: (0, 0, 8)})
    assert_comes_back(tmp_path, suffix, 2 * count)


@pytest.mark.parametrize("method", METHODS)
def test_an_excluded_flock_is_exported_only_where_it_is_instanced(method, tmp_path):
    birds = work_in("Birds")
    add_flock()
    write(level_flight(2, 3), method)
    bpy.context.view_layer.layer_collection.children["Birds"].exclude = True
    instance(birds, bpy.context.scene.collection).location.z = 5
    assert_comes_back(tmp_path, "abc", 2)


def test_a_background_scenes_flock_is_exported(tmp_path):
    work_in("Birds"), add_flock()
    write(level_flight(2, 3), "KEYFRAMES")
    birds = load(save_library(tmp_path / "birds.blend"))
    bpy.context.scene.background_set = bpy.data.scenes.new("Set")
    bpy.context.scene.background_set.collection.children.link(birds)
    assert_comes_back(tmp_path, "abc", 2)


@pytest.mark.parametrize("suffix", ["glb", "abc", "usdc"])
@pytest.mark.parametrize(
    ("method", "count", "total"), [("KEYFRAMES", 2, 3), ("INSTANCES", 2, 4), ("INSTANCES", 51, 102)]
)
def test_a_duplicate_is_exported(method, count, total, suffix, tmp_path, capfd):
    add_flock()
    write(level_flight(count, 3), method)
    module("blender.roles").select_only(bpy.context, baked()[0])
    bpy.ops.object.duplicate()
    bpy.context.object.delta_location.z = 4
    assert_comes_back(tmp_path, suffix, total)
    assert "not exported" not in "".join(capfd.readouterr())


def test_a_duplicate_of_an_earlier_bake_is_named(tmp_path, capfd):
    add_flock()
    write(level_flight(2, 3), "INSTANCES")
    bpy.context.scene.collection.objects.link(duplicate := baked()[0].copy())
    write(level_flight(3, 3), "INSTANCES")
    bpy.ops.flock.export(filepath=str(tmp_path / "a.abc"))
    assert f"earlier bake, such as '{duplicate.name}'" in "".join(capfd.readouterr())
