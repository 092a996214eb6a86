"""What both bakes must do alike."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, data_names, go_to, level_flight, module, positions, seen, write, writing
from mathutils import Quaternion

both = pytest.mark.parametrize("method", METHODS)


def baked_objects():
    return [obj for obj in bpy.context.scene.objects if module("blender.manifest").is_baked(obj)]


def duplicate(obj):
    copy = obj.copy()
    obj.users_collection[0].objects.link(copy)
    return copy


@both
def test_plays_the_flight_on_and_between_frames_in_any_order(method):
    add_flock()
    flight = level_flight(frames=9, frame_start=-4, climb=1)
    flight.size[:] = [0.9, 1, 1.1, 1.2]
    for row in range(9):
        flight.rotations[row] = Quaternion((0, 0, 1), 0.1 * row)
    write(flight, method)
    for frame in (3, -4, 0.25, 4, -2.5, 50, -50):
        row = np.clip(frame + 4, 0, 8)
        boids = seen(frame)
        expected = flight.positions[0] + row * (flight.positions[1] - flight.positions[0])
        np.testing.assert_allclose([boid.position for boid in boids], expected, atol=1e-4)
        for boid, size in zip(boids, flight.size, strict=True):
            turn = np.array(Quaternion((0, 0, 1), 0.1 * row).to_matrix())
            np.testing.assert_allclose(boid.matrix[:3, :3], size * turn, atol=1e-3)


@both
def test_boids_show_only_while_alive_and_never_at_their_emitter(method):
    add_flock()
    flight = level_flight(3)
    flight.alive[:5, 0] = flight.alive[8:, 1] = flight.alive[:, 2] = False
    flight.positions[:5, 0] = (-50, 0, 0)
    write(flight, method)
    for frame, columns in ((1, [1]), (5.75, [1]), (6, [0, 1]), (8, [0, 1]), (9, [0]), (12, [0])):
        np.testing.assert_allclose(positions(frame)[:, 0], columns)


@both
def test_centimetre_scenes_get_the_same_real_size_and_speed(method):
    bpy.context.scene.unit_settings.scale_length = 0.01
    add_flock()
    flight = level_flight()
    write(flight, method)
    np.testing.assert_allclose(positions(7), 100 * flight.positions[6], atol=1e-2)
    assert max(np.ptp(seen(frame)[0].vertices[:, 0]) for frame in np.arange(1, 4, 0.2)) == pytest.approx(30, rel=0.05)


@both
def test_bake_bake_again_and_clear_leave_nothing(method):
    scene = bpy.context.scene
    add_flock(), add_flock(species="pigeon")
    scene.frame_set(5, subframe=0.5)
    before = data_names()
    bpy.ops.flock.bake(method=method)
    counts = {kind: len(names) for kind, names in data_names().items()}
    names = [obj.name for obj in baked_objects()]
    bpy.ops.flock.bake(method=method)
    assert {kind: len(names) for kind, names in data_names().items()} == counts
    assert [obj.name for obj in baked_objects()] == names
    assert (scene.frame_start, scene.frame_end, scene.frame_current_final) == (1, 12, 5.5)
    assert len(positions(1)) == 12 and not np.allclose(positions(1), positions(12))
    bpy.ops.flock.clear_bake()
    assert data_names() == before


@both
def test_a_cancelled_bake_leaves_the_old_one(method):
    add_flock()
    write(level_flight(2), method)
    before, places = data_names(), positions(5)
    for steps in (1, 4, 13):
        job = writing(level_flight(5, speed=1), method)
        for _ in range(steps):
            next(job)
        job.close()
        assert data_names() == before
    np.testing.assert_array_equal(positions(5), places)


@both
def test_the_artists_duplicates_and_additions_outlive_the_bake(method):
    flock = add_flock()
    write(level_flight(1), method)
    collection, (original,) = flock.flock.bake.collection, seen(5)
    copy = duplicate(baked_objects()[0])
    note = bpy.data.objects.new("Note", None)
    collection.objects.link(note)
    baked_objects()[0].name = collection.name = "Renamed"
    write(level_flight(1, speed=1), method)
    assert len(seen(5)) == 2
    bpy.ops.flock.clear_bake()
    assert set(collection.objects) == {copy, note}
    (kept,) = seen(5)
    np.testing.assert_allclose(kept.vertices, original.vertices, atol=1e-5)
    assert kept.materials == original.materials


@both
def test_a_duplicate_of_the_collection_is_the_artists(method):
    flock = add_flock()
    write(level_flight(2), method)
    copy = flock.flock.bake.collection.copy()
    for obj in list(copy.objects):
        copy.objects.link(obj.copy())
        copy.objects.unlink(obj)
    bpy.context.scene.collection.children.link(copy)
    places = positions(5)[::2]
    bpy.ops.flock.clear_bake()
    np.testing.assert_array_equal(positions(5), places)
    assert not module("blender.bake").has_bake(bpy.context.scene)


def test_a_camera_on_a_boid_follows_it_into_the_next_bake_and_stays_put_after_a_clear():
    add_flock()
    write(level_flight(), "KEYFRAMES")
    bpy.ops.object.camera_add(location=(0, 0, 1))
    camera = bpy.context.object
    camera.parent = baked_objects()[1]
    camera.constraints.new("TRACK_TO").target = baked_objects()[2]
    flight = level_flight(speed=2)
    write(flight, "KEYFRAMES")
    go_to(9)
    assert camera.constraints[0].target == baked_objects()[2]
    np.testing.assert_allclose(camera.matrix_world.translation, flight.positions[8, 1] + (0, 0, 1), atol=1e-5)
    bpy.ops.flock.clear_bake()
    go_to(9)
    np.testing.assert_allclose(camera.matrix_world.translation, flight.positions[8, 1] + (0, 0, 1), atol=1e-5)


def test_edits_to_the_built_in_material_are_kept():
    material_of = add_flock().flock.look
    bpy.ops.flock.bake()
    material_of.material.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 1
    bpy.ops.flock.clear_bake()
    bpy.ops.flock.bake(method="INSTANCES")
    (name,) = seen(1)[0].materials
    assert bpy.data.materials[name].node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value == 1


@both
def test_a_duplicate_flock_does_not_own_the_bake_and_a_deleted_flocks_bake_goes(method):
    flock = add_flock()
    write(level_flight(2), method)
    twin = duplicate(flock)
    assert module("blender.manifest").bake_of(twin) is None
    bpy.data.objects.remove(flock)
    flight = level_flight(3, speed=1)
    write(flight, method)
    np.testing.assert_allclose(positions(5), flight.positions[4], atol=1e-5)
    assert len(bpy.data.collections) == 1


@both
def test_a_full_copy_of_the_scene_has_a_bake_of_its_own(method):
    add_flock()
    write(level_flight(2), method)
    first = bpy.context.scene
    bpy.ops.scene.new(type="FULL_COPY")
    write(level_flight(3), method)
    assert len(positions(5)) == 3
    bpy.context.window.scene = first
    np.testing.assert_allclose(positions(5), level_flight(2).positions[4], atol=1e-5)


@both
def test_an_appended_flock_brings_its_bake_and_can_clear_it(method, tmp_path):
    name, path = add_flock().name, str(tmp_path / "flock.blend")
    write(level_flight(2), method)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{path}/Object/", filename=name)
    assert len(positions(5)) == 2
    bpy.ops.flock.clear_bake()
    assert data_names()["meshes"] == data_names()["node_groups"] == []


def test_a_bake_from_a_newer_version_is_left_alone():
    flock = add_flock()
    bpy.ops.flock.bake()
    flock.flock.bake.version += 1
    for operator in (bpy.ops.flock.bake, bpy.ops.flock.clear_bake, bpy.ops.flock.update_look):
        with pytest.raises(RuntimeError, match="newer version"):
            operator()
    assert len(positions(3)) == 6


def test_auto_picks_instances_for_a_large_flock_and_says_so(capfd):
    flock = add_flock(1001, 2)
    bpy.ops.flock.bake()
    assert flock.flock.bake.method == "INSTANCES" and len(positions(2)) == 1001
    assert "Used instances, because 1,001 boids" in "".join(capfd.readouterr())


def test_instances_are_right_across_the_chunks_of_the_store(monkeypatch):
    monkeypatch.setattr(module("blender.bake.store"), "POINTS_PER_CHUNK", 12)
    add_flock()
    flight = level_flight(4, 11)
    write(flight, "INSTANCES")
    for frame in np.arange(11, 0.9, -0.5):
        np.testing.assert_allclose(positions(frame)[:, 1], [-0.25 * (frame - 1)] * 4, atol=1e-5)
