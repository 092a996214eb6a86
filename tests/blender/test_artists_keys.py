"""Keys that the artist sets on a baked boid, a hero or the followers outlast every bake."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, baked, data_names, go_to, module, parent_to_empty, positions, seen
from scenes import add_goal, key, make_obstacles, select, warnings
from takes import lock, reopen

from tests.released import FIRST_RELEASE

both = pytest.mark.parametrize("method", METHODS)


def curve_of(obj, path, index=0):
    curves = module("blender.versions").curves_of(obj)
    return next(curve for curve in curves if (curve.data_path, curve.array_index) == (path, index))


def track(obj, frames):
    return np.array([obj.evaluated_get(go_to(frame)).matrix_world.translation[:] for frame in frames])


def strides(obj, frames):
    return np.linalg.norm(np.diff(track(obj, frames), axis=0), axis=1)


def new_take(**options):
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake(**options)


def stream(flock, last=6):
    flock.children[0].flock.emitter.timing, flock.children[0].flock.emitter.frame_end = "STREAM", last


def thin_out(boid):
    points = curve_of(boid, "location").keyframe_points
    points.remove(points[4])


EDITS = {
    "a moved key": lambda boid: key(boid, "location", {7: (50, 0, 0)}),
    "a turn": lambda boid: key(boid, "rotation_quaternion", {7: (0, 1, 0, 0)}),
    "fewer keys": thin_out,
    "noise": lambda boid: curve_of(boid, "location").modifiers.new("NOISE"),
    "no keys": lambda boid: boid.animation_data_clear(),
}


@both
@pytest.mark.parametrize("edit", EDITS)
def test_a_boid_with_edited_keys_becomes_a_hero(method, edit):
    flock = add_flock(3, 10)
    bpy.ops.flock.bake()
    EDITS[edit](boid := baked()[1])
    edited, others = track(boid, range(1, 11)), positions(9)
    new_take(method=method)
    np.testing.assert_array_equal(track(boid, range(1, 11)), edited)
    assert len(seen(9)) == 3 and np.abs(positions(9) - others).max() > 0.01
    assert (boid.flock.hero.flock, boid.flock.hero.index) == (flock, 1) and "'Bats 0001' is now a hero" in warnings()[0]
    bpy.data.objects.remove(boid)
    bpy.ops.flock.bake(method=method)
    assert len(seen(9)) == 3 and not warnings()


def test_untouched_boids_stay_boids_through_retiming_hiding_and_reopening(tmp_path):
    stream(flock := add_flock(4, 12))
    add_goal((3, 0, 2), radius=2)
    bpy.ops.flock.bake()
    flock.flock.look.time_scale = 0.5
    bpy.ops.flock.hide_boid(index=1)
    reopen(tmp_path)
    new_take()
    assert not warnings() and len(baked()) == 4


def test_an_edit_that_a_lock_has_kept_is_still_safe_when_the_lock_goes():
    add_flock(2, 10)
    bpy.ops.flock.bake()
    key(boid := baked()[0], "location", {3: (50, 0, 0)})
    lock(8)
    new_take()
    assert not boid.flock.hero.flock
    bpy.context.scene.flock.use_lock = False
    new_take()
    assert track(boid, [3]).tolist() == [[50, 0, 0]]


def test_edits_to_a_released_bake_are_found():
    bpy.ops.wm.open_mainfile(filepath=str(FIRST_RELEASE / "keyframes.blend"))
    boid = next(boid for boid in baked() if not boid.get("flock_hidden"))
    key(boid, "location", {20: (50, 0, 0)})
    edited = track(boid, [20])
    new_take()
    np.testing.assert_array_equal(track(boid, [20]), edited)
    assert [note for note in warnings() if "hero" in note] == [note for note in warnings() if "is now a hero" in note]


def test_too_many_edited_boids_are_refused(monkeypatch):
    monkeypatch.setattr(module("blender.takes.edited_boids"), "MOST_NEW_HEROES", 1)
    add_flock(3, 10)
    bpy.ops.flock.bake()
    for boid in baked()[:2]:
        thin_out(boid)
    before, names = positions(9), data_names()
    with pytest.raises(RuntimeError, match="edited the keys of 2 boids, such as 'Bats 0000'"):
        new_take()
    assert np.array_equal(positions(9), before) and data_names() == names


@pytest.mark.parametrize(("was_stream", "is_stream"), [(True, True), (True, False), (False, True)])
def test_visibility_and_scale_keys_are_kept_beside_a_birth(was_stream, is_stream):
    flock = add_flock(3, 20)
    if was_stream:
        stream(flock)
    bpy.ops.flock.bake()
    key(boid := baked()[2], "hide_render", {9: False, 10: True, 14: False})
    if not was_stream:
        key(boid, "scale", {8: (1, 1, 1), 18: (3, 3, 3)})
    stream(flock, 4)
    flock.children[0].flock.emitter.timing = "STREAM" if is_stream else "START"
    for _ in range(2):
        new_take()
        hidden = [frame for frame in range(1, 21) if go_to(frame) and boid.hide_render]
        assert hidden == [1, 2, 3] * is_stream + [10, 11, 12, 13] and not boid.flock.hero.flock
        assert was_stream or 2.5 < boid.matrix_world.to_scale().x < 3.5


def test_a_boid_that_is_keyed_out_of_sight_on_the_locked_frame_comes_back():
    add_flock(2, 20)
    bpy.ops.flock.bake()
    key(baked()[0], "hide_render", {4: False, 5: True, 14: False})
    lock(10)
    new_take()
    assert strides(baked()[0], range(1, 21)).min() > 0.05 and not baked()[0].hide_render


def followers_of(frame):
    items = go_to(frame).object_instances
    found = {item.persistent_id[1]: item.matrix_world.translation[:] for item in items if item.is_instance}
    return np.array([found[number] for number in sorted(found)])


def test_only_its_own_followers_go_with_a_raised_boid():
    flock = add_flock(4, 6)
    bpy.ops.flock.bake()
    baked()[0].delta_location.z, baked()[0].is_holdout = 0.0, True
    flock.flock.settings.followers = 2
    before = followers_of(4)
    baked()[0].delta_location.z = 50
    for again in (bpy.ops.flock.update_look, bpy.ops.flock.bake):
        again()
        assert np.flatnonzero((followers_of(4) - before)[:, 2] > 25).tolist() == [0, 4]
        assert np.abs(followers_of(4) - before)[1:4].max() < 5 and not bpy.data.objects["Bats Followers"].is_holdout


@both
def test_the_followers_stay_where_the_artist_put_them(method):
    add_flock(2, 6).flock.settings.followers = 1
    bpy.ops.flock.bake(method=method)
    followers = bpy.data.objects["Bats Followers"]
    parent_to_empty([followers]).location.x, followers.delta_location.z = 20, 7
    placed = positions(4)
    bpy.ops.flock.bake(method=method)
    np.testing.assert_allclose(positions(4), placed, atol=1e-4)


def hero_of(method, frames=24):
    add_flock(4, frames)
    bpy.ops.flock.bake(method=method)
    bpy.ops.flock.make_hero(index=1)
    return bpy.context.object


def assert_flies(hero, frames):
    """Nose first, with beating wings and no jolt."""
    places = track(hero, frames)
    velocity = np.diff(places, axis=0) * 24
    speed = np.linalg.norm(velocity, axis=1)
    assert speed.min() > 1 and np.linalg.norm(np.diff(velocity, axis=0), axis=1).max() * 24 < 6 * 9.81
    noses = np.array([-np.array(hero.evaluated_get(go_to(frame)).matrix_world)[:3, 1] for frame in frames[1:]])
    assert ((noses * velocity).sum(axis=1) / speed / np.linalg.norm(noses, axis=1)).min() > 0.8
    for some in (frames[:6], frames[-6:]):
        assert np.ptp([hero.evaluated_get(go_to(frame)).dimensions.z for frame in some]) > 0.01


@both
def test_a_hero_flies_on_as_its_boid_would_have(method):
    hero = hero_of(method)
    bpy.context.scene.frame_end = 40
    bpy.ops.flock.bake(method=method)
    with_hero = positions(40)
    assert_flies(hero, range(20, 41))
    bpy.data.objects.remove(hero)
    bpy.ops.flock.show_boids()
    np.testing.assert_allclose(positions(40), with_hero, atol=1e-5)


@pytest.mark.parametrize("is_heeded", [False, True])
def test_a_hero_of_another_take_flies_on_at_both_ends_and_keeps_above_the_ground(is_heeded):
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_plane_add(size=300, location=(0, 0, -0.5))
    make_obstacles(bpy.context.object)
    hero = hero_of("KEYFRAMES")
    if is_heeded:
        bpy.ops.flock.heed_hero(action="FOLLOW")
    kept = track(hero, np.arange(1, 24.1, 0.5))
    scene.flock.use_range, scene.flock.frame_start, scene.flock.frame_end = True, -10, 70
    new_take()
    np.testing.assert_array_equal(track(hero, np.arange(1, 24.1, 0.5)), kept)
    assert_flies(hero, range(-10, 71))
    assert track(hero, range(-10, 71))[:, 2].min() > -0.5
    last = positions(70)
    bpy.ops.flock.bake()
    np.testing.assert_array_equal(positions(70), last)


def test_a_failed_bake_leaves_a_heeded_hero_as_it_was(monkeypatch):
    hero = hero_of("KEYFRAMES")
    bpy.ops.flock.heed_hero(action="FOLLOW")
    bpy.context.scene.frame_end, names = 30, data_names()

    def fail(*_):
        raise module("errors").FlockError("No room")

    monkeypatch.setattr(module("blender.takes.report"), "reporting", fail)
    with pytest.raises(RuntimeError, match="No room"):
        bpy.ops.flock.bake()
    assert strides(hero, [23, 24, 30]).astype(bool).tolist() == [True, False] and data_names() == names


@pytest.mark.long
def test_a_hero_flies_round_and_round_when_the_shot_becomes_a_loop():
    hero = hero_of("KEYFRAMES", 48)
    kept, bpy.context.scene.flock.loop = track(hero, range(1, 49)), True
    bpy.ops.flock.bake()
    np.testing.assert_array_equal(track(hero, range(1, 49)), kept)
    assert_flies(hero, range(40, 400))


def test_a_hero_whose_last_keys_the_artist_removed_stays_still():
    hero = hero_of("KEYFRAMES")
    for axis in range(3):
        points = curve_of(hero, "location", axis).keyframe_points
        points.remove(points[-1])
    bpy.context.scene.frame_end = 30
    bpy.ops.flock.bake()
    assert not strides(hero, [23, 30]).any()


def test_a_hero_vanishes_at_a_goal_that_it_had_not_reached():
    hero = hero_of("KEYFRAMES", 12)
    add_goal((14, 0, 2), radius=3)
    bpy.context.scene.frame_end = 110
    new_take()
    assert not len(seen(110)) and hero.hide_render and len(seen(13)) == 4


@pytest.mark.parametrize("how", ["parent", "constraint", "camera"])
def test_a_part_of_the_shot_that_depends_on_the_bake_is_refused_by_name(how):
    add_flock(2, 6)
    bpy.ops.flock.bake()
    boid, before = baked()[0], positions(5)
    if how == "camera":
        bpy.ops.object.camera_add()
        bpy.context.scene.camera, bpy.context.scene.flock.use_lens = bpy.context.object, True
    else:
        add_goal((9, 0, 0))
    part = bpy.context.object
    if how == "constraint":
        part.constraints.new("COPY_LOCATION").target = boid
    else:
        part.parent = boid
    with pytest.raises(RuntimeError, match=f"'{part.name}' depends on 'Bats 0000'"):
        bpy.ops.flock.bake()
    select(boid)
    with pytest.raises(RuntimeError, match="Make it a hero first"):
        bpy.ops.flock.add_direction(kind="PREY")
    np.testing.assert_array_equal(positions(5), before)
    bpy.ops.flock.make_hero(index=0)
    assert bpy.ops.flock.bake() == {"FINISHED"}
