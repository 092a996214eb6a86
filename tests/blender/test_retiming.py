"""Time Scale, Time Offset and a keyed Gliding."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, circling_flight, level_flight, look_down, module, positions, seen, write
from scenes import key, make_obstacles, warnings
from takes import reopen, without_the_add_on
from test_export import boxes, round_trip

from tests.released import FIRST_RELEASE

both = pytest.mark.parametrize("method", METHODS)


def vertices(frame):
    return np.concatenate([boid.vertices for boid in seen(frame)])


def key_straight(look, name, values):
    key(look, name, values)
    for curve in module("blender.versions").curves_of(look.id_data):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


@both
def test_the_same_take_plays_slower_later_and_as_it_was(method):
    look = add_flock().flock.look
    look_down((0, 0, 3), 4)
    look.exact_wings = 1
    write(circling_flight(2, 12), method)
    take = {frame: vertices(frame) for frame in (3, 5, 5.5, 9)}
    look.time_scale = 0.8
    np.testing.assert_allclose(vertices(6), take[5], atol=1e-4)
    np.testing.assert_allclose(vertices(11), take[9], atol=1e-4)
    look.time_scale, look.time_offset = 1, 4
    np.testing.assert_allclose(vertices(7), take[3], atol=1e-4)
    look.time_offset = 0
    np.testing.assert_array_equal(vertices(5.5), take[5.5])


@both
def test_a_keyed_ramp_to_a_freeze_plays_without_the_add_on(method, tmp_path):
    look = add_flock().flock.look
    write(level_flight(2), method)
    take = {frame: vertices(frame) for frame in (2, 5)}
    key_straight(look, "time_scale", {3: 1, 7: 0})
    with without_the_add_on(tmp_path):
        for frame, shown in ((2, 2), (7, 5), (40, 5)):
            np.testing.assert_allclose(vertices(frame), take[shown], atol=1e-4)


@both
def test_a_tenth_of_the_speed_has_no_corners(method):
    look = add_flock().flock.look
    write(circling_flight(1, 12), method)
    wings = seen(3.3)[0].shape
    look.time_scale = 0.1
    boids = [seen(frame)[0] for frame in range(21, 52)]
    steps = np.diff([boid.position for boid in boids], axis=0)
    turns = np.degrees(np.diff(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))))
    # The take turns 30° a frame; straight lines would turn all of it at once.
    assert turns.min() > 1.5 and turns.max() < 4.5
    np.testing.assert_allclose(boids[3].shape, wings, atol=1e-4)


@both
def test_births_and_deaths_are_retimed(method):
    look = add_flock().flock.look
    flight = level_flight(2)
    flight.alive[:3, 0] = flight.alive[6:, 1] = False
    write(flight, method)
    look.time_scale = 0.25
    for frame, columns in ((12, [1]), (13, [0, 1]), (21, [0, 1]), (22, [0]), (2, [1])):
        np.testing.assert_allclose(positions(frame)[:, 0], columns, atol=1e-5)


@both
def test_gliding_can_be_keyed(method):
    look = add_flock(species="pigeon").flock.look
    write(level_flight(1, 24, climb=-3), method)
    key_straight(look, "gliding", {12: 1, 13: 0})
    gliding, beating = (np.ptp([seen(frame + at)[0].shape for at in range(4)], axis=0).max() for frame in (8, 14))
    assert gliding < 1e-3 and beating > 0.1


@both
def test_a_hero_and_a_lock_keep_what_the_timeline_shows(method):
    flock = add_flock(3, 16)
    bpy.ops.flock.bake(method=method)
    flock.flock.look.time_scale = 0.4
    before, late = [positions(frame) for frame in (2, 9, 14)], positions(38)
    bpy.ops.flock.lock(frame=14)
    bpy.ops.flock.make_hero(index=1)
    bpy.ops.flock.new_take()
    flock.flock.settings.speed *= 1.5
    bpy.ops.flock.bake(method=method)
    np.testing.assert_allclose([positions(frame) for frame in (2, 9, 14)], before, atol=1e-4)
    assert np.abs(positions(38) - late).max() > 0.01


@pytest.mark.parametrize(
    ("method", "suffix", "count"),
    [("KEYFRAMES", "glb", 2), ("KEYFRAMES", "abc", 2), ("INSTANCES", "fbx", 2), ("INSTANCES", "abc", 101)],
)
def test_exports_are_retimed(method, suffix, count, tmp_path):
    look = add_flock(frames=8).flock.look
    look_down((0, 0, 3), 4)
    look.exact_wings = 2 * (count == 2)
    write(level_flight(count, 5), "KEYFRAMES" if count == 2 else method)
    key_straight(look, "time_scale", {1: 1, 5: 0.25})
    expected = [boxes(frame) for frame in (2, 8)]
    write(level_flight(count, 5), method)
    round_trip(tmp_path, suffix)
    np.testing.assert_allclose([boxes(frame) for frame in (2, 8)], expected, atol=0.008)


def test_a_moving_obstacle_and_a_driver_are_warned_of():
    flock = add_flock(2, 4)
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 30))
    key(bpy.context.object, "location", {1: (0, 0, 30), 4: (1, 0, 30)})
    make_obstacles(bpy.context.object)
    bpy.ops.flock.bake()
    assert warnings() == []
    flock.flock.look.time_scale = 0.5
    assert "'Cube' moves" in warnings()[0]
    flock.flock.look.time_scale = 1
    assert warnings() == []
    flock.driver_add("flock.look.time_scale")
    seen(2)
    assert "Time Scale has a driver" in warnings()[0]


@both
def test_a_released_bake_is_retimed_after_update_look(method, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(FIRST_RELEASE / f"{method.lower()}.blend"))
    take = positions(5)
    for flock in module("blender.roles").with_role(bpy.context.scene, "FLOCK"):
        flock.flock.look.time_offset = 3
    assert any("press Update Look" in warning for warning in warnings())
    np.testing.assert_array_equal(positions(5), take)
    bpy.ops.flock.update_look()
    reopen(tmp_path)
    np.testing.assert_allclose(positions(8), take, atol=1e-4)


def changes():
    return module("blender.takes.changes").changes(bpy.context.scene)


@both
@pytest.mark.parametrize(("scale", "offset"), [(1, -9), (1, 9), (2, 4.5)])
def test_a_bake_flies_all_frames_that_retiming_shows_and_is_the_same_take(method, scale, offset):
    flock = add_flock(3, 20, "pigeon")
    bpy.ops.flock.bake(method=method)
    take = positions(11)
    flock.flock.look.time_scale, flock.flock.look.time_offset, flock.flock.settings.followers = scale, offset, 0
    assert changes() == ["the timing"]
    bpy.ops.flock.bake(method=method)
    assert changes() == warnings() == []
    np.testing.assert_allclose(positions(1 + (10 + offset) / scale), take, atol=1e-4)
    middles = np.array([positions(frame).mean(axis=0) for frame in range(1, 21)])
    velocity = np.diff(middles, axis=0) * 24 / scale
    assert np.linalg.norm(velocity, axis=1).min() > 5 and np.abs(np.diff(velocity, axis=0)).max() < 2 * scale
    noses = -np.array([boid.matrix[:3, 1] for boid in seen(1)])
    assert (noses @ velocity[0]).min() > 0.9 * np.linalg.norm(velocity[0])


def test_a_delay_holds_back_a_burst_and_keeps_the_rest_out_of_the_set():
    flock = add_flock(6, 30, "pigeon")
    bpy.ops.flock.add_emitter()
    burst = bpy.context.object.flock.emitter
    burst.timing, burst.frame_start, burst.count = "BURST", 1, 2
    bpy.ops.mesh.primitive_plane_add(size=200, location=(-7, 0, 0), rotation=(0, np.pi / 2, 0))
    make_obstacles(bpy.context.object)
    bpy.context.object.hide_viewport, flock.flock.look.time_offset = True, 20
    bpy.ops.flock.bake()
    assert [len(positions(frame)) for frame in (1, 20, 21)] == [6, 6, 8]
    assert min(positions(frame)[:, 0].min() for frame in range(1, 21)) > -7


def test_a_still_set_is_not_warned_of():
    flock = add_flock(2, 4)
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 30))
    make_obstacles(bpy.context.object)
    bpy.ops.flock.add_direction(kind="PERCH")
    bpy.ops.flock.bake()
    flock.flock.look.time_scale = 0.5
    assert warnings() == []


def test_a_lock_that_an_earlier_release_put_on_a_frame_of_the_take_keeps_those_frames(tmp_path):
    look, settings = add_flock(2, 40).flock.look, bpy.context.scene.flock
    bpy.ops.flock.bake()
    look.time_scale, settings.use_lock, settings.lock_frame = 0.5, True, 12
    settings.property_unset("locked_take")
    reopen(tmp_path)
    assert bpy.context.scene.flock.lock_frame == 21 and module("blender.takes.locking").lock_of(bpy.context.scene) == 12
