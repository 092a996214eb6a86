"""Many instances of a mesh are read as one mesh, however the scene makes them."""

import bpy
import numpy as np
import pytest

from flock_addon import load_shot, simulate
from flock_addon.solver.collision import footprint
from tests.blender.baked_scenes import module
from tests.blender.previews import previewed
from tests.blender.scenes import add_flock, boids_on, exported, import_shot, key, make_obstacles
from tests.blender.test_heavy_sets import forest, read
from tests.blender.test_reading_what_renders import instance_of, kit_of
from tests.blender.test_sets import cube, empty
from tests.measures import crossings
from tests.sets import emitter, flock, shot
from tests.solver.test_instances import grove, real_copies


def share_even_a_few(monkeypatch):
    for imported in (footprint, module("solver.collision.footprint")):
        monkeypatch.setattr(imported, "FEW_COPIED", 0)
        monkeypatch.setattr(imported, "FEW_COPIED_OF_ONE", 0)


def scattered(objects):
    for at, obj in enumerate(objects):
        obj.location, obj.rotation_euler, obj.scale = (9, 3 * at, 0), (0.1, 0, at), ((-1) ** at, 0.5, 2 + at)
    return objects


def duplicates():
    trees = [cube((0, 0, 0))]
    for _ in range(3):
        bpy.context.collection.objects.link(copy := trees[0].copy())
        trees.append(copy)
    trees[-1].modifiers.new("Changes nothing", "WELD")
    return scattered(trees)


def collections():
    kit = kit_of(cube((0, 1, 0)))
    return scattered([instance_of(kit) for _ in range(4)])


def particles():
    tree = cube((0, 0, 0))
    bpy.ops.mesh.primitive_plane_add(size=20, location=(20, 0, 0))
    host = bpy.context.object
    settings = host.modifiers.new("Trees", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.physics_type, settings.lifetime, settings.size_random = 4, "NO", 999, 0.5
    settings.render_type, settings.instance_object, settings.frame_start, settings.frame_end = "OBJECT", tree, -9, -9
    host.show_instancer_for_render = False
    return [host]


def corners_of(obstacles):
    """Of each face, where it is and which way it faces."""
    rows = []
    for obstacle in (obstacle.flattened() for obstacle in obstacles):
        a, b, c = obstacle.vertices.values[0][obstacle.faces.corners.reshape(-1, 3).T] + obstacle.location.values[0]
        rows.append(np.c_[a + b + c, np.cross(b - a, c - a)])
    return np.concatenate(rows)


@pytest.mark.parametrize("make", [duplicates, collections, particles])
def test_a_shared_mesh_has_the_faces_of_its_real_copies(monkeypatch, make):
    add_flock(count=3, frames=2)
    bpy.context.scene.unit_settings.scale_length = 0.5
    make_obstacles(*make())
    real = read().obstacles
    assert all(obstacle.instances is None for obstacle in real)
    share_even_a_few(monkeypatch)
    (trees,) = read().obstacles
    assert (trees.copies, trees.triangle_count) == (4, 12)
    np.testing.assert_allclose(corners_of([trees]), corners_of(real), atol=1e-4)


def test_an_instance_that_moves_later_is_followed(monkeypatch):
    add_flock(count=3, frames=2)
    trees = duplicates()
    trees[1].parent = carrier = empty("Carrier")
    key(carrier, "location", {20: (0, 0, 0), 30: (0, 0, 5)})
    make_obstacles(*trees)
    expected = read().obstacles[1].location
    share_even_a_few(monkeypatch)
    still, moving = read().obstacles
    assert still.copies == 3 and moving.still_until == 20
    np.testing.assert_array_equal(moving.location.values, expected.values)


def test_a_hundred_million_triangles_of_instances_are_read_as_one_mesh():
    add_flock(count=3, frames=2)
    make_obstacles(forest())
    assert [(instanced.copies, instanced.triangle_count) for instanced in read().obstacles] == [(5041, 20_000)]


def test_instances_are_imported_previewed_baked_locked_and_exported(addon, monkeypatch, tmp_path):
    share_even_a_few(monkeypatch)
    trees, blind = grove(), flock(emitter(30, size=[3, 14, 3]), speed=25, weights={"obstacle": 0})
    import_shot(tmp_path, shot(blind, frames=12, obstacles=[trees]))
    assert previewed().reading.shot.obstacles[0].copies == 12
    (written,) = exported(tmp_path)["obstacles"]
    np.testing.assert_allclose(written["instances"], trees["instances"], atol=1e-5)
    flight = simulate(load_shot(tmp_path / "out.json"))
    assert crossings(flight, real_copies(trees)) == 0
    settings = bpy.context.scene.flock
    for settings.use_lock, settings.lock_frame in ((False, 6), (True, 6)):
        bpy.ops.flock.bake(method="KEYFRAMES")
        np.testing.assert_allclose(boids_on(addon, 12), flight.positions[-1], atol=1e-4)
