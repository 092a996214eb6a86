"""What the artist does to a bake is theirs, and a locked frame never changes."""

import bpy
import numpy as np
import pytest
from baked_scenes import (
    METHODS,
    add_flock,
    baked,
    data_names,
    level_flight,
    look_down,
    parent_to_empty,
    positions,
    render,
    seen,
    set_up_cycles,
    tip_heights,
    write,
)
from libraries import drawn_on
from scenes import key, make_obstacles, warnings
from takes import lock
from test_export import gltf_of
from test_models import boids, dart

from tests.released import FIRST_RELEASE

both = pytest.mark.parametrize("method", METHODS)
every_change = pytest.mark.parametrize(("old", "new"), [(old, new) for old in METHODS for new in METHODS])


@both
def test_a_raised_bake_stays_raised_under_a_lock(method):
    add_flock(3, 8)
    bpy.ops.flock.bake(method=method)
    parent_to_empty(baked()).location.z = 5
    baked()[0].scale *= 2
    locked, later = drawn_on(1, 4), drawn_on(8)
    lock(4)
    bpy.context.scene.flock.seed += 1
    bpy.ops.flock.bake(method=method)
    bpy.ops.flock.update_look()
    np.testing.assert_array_equal(drawn_on(1, 4), locked)
    assert 0 < np.abs(drawn_on(8) - later).max() < 3


@every_change
def test_placement_outlasts_another_count_and_method(old, new):
    add_flock()
    write(level_flight(2), old)
    key(parent_to_empty(baked()), "location", {1: (0, 0, 0), 5: (0, 0, 5)})
    for obj in baked():
        key(obj, "location" if old == "INSTANCES" else "delta_location", {1: (0, 0, 0), 5: (7, 0, 0)})
    for count in (3, 2):
        write(flight := level_flight(count, speed=2), new)
        np.testing.assert_allclose(positions(1), flight.positions[0], atol=1e-5)
        np.testing.assert_allclose(positions(5), flight.positions[4] + (7, 0, 5), atol=1e-5)


@every_change
def test_render_settings_collections_and_modifiers_are_kept(old, new):
    add_flock()
    write(level_flight(2), old)
    lit, layer = bpy.data.collections.new("Lit"), bpy.data.collections.new("Layer")
    bpy.context.scene.collection.children.link(layer)
    bpy.ops.object.light_add()
    bpy.context.object.light_linking.receiver_collection = lit
    for obj in baked():
        obj.is_holdout, obj.visible_shadow, obj.pass_index, obj.hide_render, obj["note"] = True, False, 7, True, "mine"
        obj.modifiers.new("Thick", "SOLIDIFY")
        obj.modifiers[0].show_render = False
        obj.users_collection[0].objects.unlink(obj)
        lit.objects.link(obj), layer.objects.link(obj)
        lit.collection_objects[-1].light_linking.link_state = "EXCLUDE"
    flight = level_flight(3)
    flight.alive[:3, 0] = False
    write(flight, new)
    bpy.ops.flock.update_look()
    assert len(positions(1)) == 2 and len(positions(5)) == 3
    for obj in baked():
        assert (obj.is_holdout, obj.visible_shadow, obj.pass_index, obj.hide_render) == (True, False, 7, True)
        assert [modifier.type for modifier in obj.modifiers] == ["NODES", "SOLIDIFY"] and obj["note"] == "mine"
        assert set(obj.users_collection) == {lit, layer} and not obj.modifiers[0].show_render
    assert [entry.light_linking.link_state for entry in lit.collection_objects] == ["EXCLUDE"] * len(baked())


@both
def test_a_holdout_still_renders_as_one(method, tmp_path):
    add_flock(), look_down((0, -1, 5), 0.5), set_up_cycles(size=16, samples=1)
    write(level_flight(1), method)
    assert render(5, tmp_path)[..., 3].sum() > 5
    baked()[0].is_holdout = True
    write(level_flight(2), method)
    bpy.ops.flock.make_hero(index=0)
    assert render(5, tmp_path)[..., 3].sum() == 0


def test_an_edit_to_one_boid_stays_with_that_boid_and_among_instances_it_is_a_hero():
    add_flock(1, 4)
    flock = add_flock(3, 4, "pigeon")
    bpy.ops.flock.bake()
    star = baked()[2]
    star.name, star.pass_index, star.scale = "Star", 7, star.scale * 10
    bpy.data.objects["Bats Emitter"].flock.emitter.count, flock.children[0].flock.emitter.count = 2, 4
    bpy.ops.flock.bake()
    assert [obj.pass_index for obj in baked()] == [0, 0, 0, 7, 0, 0]
    assert [obj.name for obj in baked()][2:5] == ["Pigeons 0002", "Star", "Pigeons 0004"]
    assert sum(np.linalg.norm(boid.matrix[:3, 0]) > 5 for boid in seen(2)) == 1
    bpy.ops.flock.bake(method="INSTANCES")
    assert "'Star' is now a hero" in warnings()[0] and not any(obj.pass_index for obj in baked())
    assert star.pass_index == 7 and sum(np.linalg.norm(boid.matrix[:3, 0]) > 5 for boid in seen(2)) == 1


def test_nothing_of_the_old_flight_stays_on_a_boid():
    look = add_flock().flock.look
    write(level_flight(2), "KEYFRAMES")
    fresh, names = drawn_on(2, 9.5), data_names()
    look.time_scale, stream = 0.5, level_flight(2, speed=1)
    stream.alive[:5, 0], stream.state[:, 1], stream.size[:] = False, 5, 1.3
    write(stream, "KEYFRAMES")
    assert len(positions(8)) == 1
    write(level_flight(2), "KEYFRAMES")
    look.time_scale = 1
    np.testing.assert_array_equal(drawn_on(2, 9.5), fresh)
    assert {kind: len(blocks) for kind, blocks in data_names().items()} == {
        kind: len(blocks) for kind, blocks in names.items()
    }


def test_a_moved_bake_among_obstacles_is_warned_of():
    add_flock(2, 4)
    bpy.ops.mesh.primitive_cube_add(location=(30, 0, 0))
    make_obstacles(bpy.context.object)
    for height in (0, 5):
        bpy.ops.flock.bake(method="INSTANCES")
        baked()[0].location.z = height
        assert warnings() == []
    bpy.ops.flock.bake(method="INSTANCES")
    assert "'Bats' stays where you moved it" in warnings()[0]


@both
def test_a_lock_holds_against_a_linked_copy_of_its_scene(method):
    add_flock(3, 8)
    bpy.ops.flock.bake(method=method)
    first, locked, later = bpy.context.scene, drawn_on(1, 4), drawn_on(8)
    bpy.ops.scene.new(type="LINK_COPY")
    first.flock.use_lock, first.flock.lock_frame = True, 4
    bpy.context.scene.flock.seed += 1
    bpy.ops.flock.bake(method=method)
    np.testing.assert_array_equal(drawn_on(1, 4), locked)
    assert not bpy.context.scene.flock.use_lock and not np.array_equal(drawn_on(8), later)
    bpy.context.scene.frame_start = 2
    for operator in (bpy.ops.flock.bake, bpy.ops.flock.clear_bake):
        with pytest.raises(RuntimeError, match="in scene 'Scene'"):
            operator()
    bpy.context.window.scene = first
    np.testing.assert_array_equal(drawn_on(1, 4), locked)


@both
def test_retiming_a_full_copy_of_the_scene_leaves_the_first_alone(method):
    add_flock()
    write(level_flight(2), method)
    first, drawn = bpy.context.scene, drawn_on(3, 5)
    bpy.ops.scene.new(type="FULL_COPY")
    look = next(obj for obj in bpy.context.scene.objects if obj.flock.role == "FLOCK").flock.look
    look.time_scale, look.wing_speed = 0.5, 0.3
    np.testing.assert_allclose(positions(5), level_flight(2).positions[2], atol=1e-5)
    bpy.context.window.scene = first
    np.testing.assert_array_equal(drawn_on(3, 5), drawn)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="It opens no file of Blender 5")
def test_wings_that_blender_5_2_keyed_beat_in_every_version():
    def assert_beating():
        assert np.ptp([tip_heights(frame) for frame in (1, 1.5, 2, 2.5, 3)], axis=0).min() > 0.03

    bpy.ops.wm.open_mainfile(filepath=str(FIRST_RELEASE / "from_5_2.blend"))
    assert_beating()
    locked = [positions(frame) for frame in (1, 2.5, 4)]  # the bake gives them today's creature
    lock(4)
    bpy.ops.flock.bake()
    assert_beating()
    np.testing.assert_allclose([positions(frame) for frame in (1, 2.5, 4)], locked, atol=1e-4)


@pytest.mark.parametrize("is_bare_model", [False, True])
def test_a_material_picked_on_a_boid_is_kept_and_exported(is_bare_model, tmp_path):
    look = add_flock(2, 3).flock.look
    if is_bare_model:
        look.source, look.object = "OBJECT", dart()
        look.object.data.materials.clear()
    bpy.ops.flock.bake()
    baked()[0].active_material = bpy.data.materials.new("Gold")
    for change in (bpy.ops.flock.bake, bpy.ops.flock.update_look, lambda: bpy.ops.flock.bake(method="INSTANCES")):
        change()
        assert [boid.materials for boid in boids(2)] == [["Gold"]] * 2
    bpy.ops.flock.export(filepath=str(tmp_path / "a.glb"))
    assert [material["name"] for material in gltf_of(tmp_path / "a.glb")["materials"]] == ["Gold"]
    if is_bare_model:
        assert not look.object.data.materials
        look.object.data.materials.append(bpy.data.materials.new("Silver"))
    else:
        look.material = bpy.data.materials.new("Silver")
    bpy.ops.flock.update_look()
    assert [boid.materials for boid in boids(2)] == [["Silver"]] * 2


def test_a_flight_pushed_down_to_a_strip_refuses_the_lock_and_does_not_mix_with_the_next():
    add_flock(2, 8)
    bpy.ops.flock.bake()
    flown, animation = positions(5), baked()[0].animation_data
    animation.nla_tracks.new().strips.new("Later", 3, animation.action)
    animation.action, animation.action_blend_type = None, "ADD"
    delayed = positions(5)
    lock(6)
    with pytest.raises(RuntimeError, match="'Bats 0000' plays its flight from an NLA strip"):
        bpy.ops.flock.bake()
    np.testing.assert_array_equal(positions(5), delayed)
    bpy.context.scene.flock.use_lock = False
    bpy.ops.flock.bake()
    np.testing.assert_allclose(positions(5), flown, atol=1e-6)
    assert animation.nla_tracks[0].strips["Later"].action
