"""The bake, the shot file and the preview read a scene alike."""

import json

import bpy
import pytest

from tests.blender.baked_scenes import module
from tests.blender.previews import part, previewed, settled
from tests.blender.scenes import add_flock, add_goal, exported, key, make_obstacles, warnings


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(part("scheduler"), "SETTLING_SECONDS", 0)
    monkeypatch.setattr(part("reading"), "SLICE_SECONDS", 0.008)  # so that readings span slices


def added(operator, name, **options):
    operator(**options)
    bpy.context.object.name = name
    return bpy.context.object


def assert_read_alike(folder):
    """Returns the warnings."""
    reading = settled().reading
    module("shot.file").save_shot(reading.shot, folder / "previewed.json")
    assert reading.is_exact and json.loads((folder / "previewed.json").read_bytes()) == exported(folder)
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert list(reading.warnings) == warnings()
    return warnings()


@pytest.mark.long
@pytest.mark.parametrize("moving", [(), ("goal",), ("wall",), ("camera",), ("goal", "wall", "camera")], ids=str)
def test_the_shot_and_the_warnings_are_the_same_before_and_after_the_set_is_cached(tmp_path, moving):
    scene, (flock, _) = bpy.context.scene, add_flock(count=4, frames=8)
    flock.flock.settings.find_routes, scene.render.fps, scene.flock.use_lens = False, 25, True
    objects = {
        "goal": add_goal((0, 20, 2)),
        "wall": added(bpy.ops.mesh.primitive_cube_add, "Wall", location=(0, 9, 2)),
        "camera": added(bpy.ops.object.camera_add, "Camera", location=(20, 0, 2)),
    }
    scene.camera = objects["camera"]
    make_obstacles(objects["wall"], added(bpy.ops.mesh.primitive_circle_add, "Hoop"))
    added(bpy.ops.object.empty_add, "Stray").flock.role = "EMITTER"
    bpy.ops.flock.add_direction(kind="PATH")
    for obj in map(objects.get, moving):
        key(obj, "location", {1: obj.location[:], 8: (obj.location.x + 1, *obj.location[1:])})
    previewed()
    expected = [
        "Emitter 'Stray' belongs to no flock, and was left out. Delete it, or choose its Flock",
        "Obstacle 'Hoop' has no faces, so boids fly through it. Use a mesh with faces",
    ]
    assert assert_read_alike(tmp_path) == expected
    cached = settled() and part("live").current.obstacles.meshes[False]
    flock.flock.settings.speed = 5
    assert settled() and part("live").current.obstacles.meshes[False] is cached
    assert assert_read_alike(tmp_path) == expected


def test_both_warn_of_changing_topology_by_the_present_name(tmp_path):
    add_flock(count=4, frames=8)
    wall = added(bpy.ops.mesh.primitive_cube_add, "Wall", location=(0, 9, 2))
    key(wall.modifiers.new("Grow", "ARRAY"), "count", {1: 1, 8: 3})
    make_obstacles(wall)
    previewed()
    for name in ("Wall", "Fence"):
        wall.name = name
        expected = f"'{wall.name}' gains or loses vertices; boids know only those that it starts with"
        assert assert_read_alike(tmp_path) == [expected]


def test_only_the_preview_cuts_a_long_shot_short(tmp_path, monkeypatch):
    monkeypatch.setattr(part("reading"), "MOST_FRAMES", 5)
    add_flock(count=4, frames=8)
    reading = previewed().reading
    assert (reading.shot.frame_end, reading.warnings) == (5, ("The preview stops after 5 frames",))
    assert exported(tmp_path)["frame_end"] == 8
