"""A hero's keys are few, and its nose, bank and wings follow its path."""

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import METHODS, go_to, module, seen
from tests.blender.drawing import sidebar
from tests.blender.scenes import add_flock, add_goal, key, select
from tests.blender.takes import lock, reopen, without_the_add_on
from tests.blender.test_artists_keys import curve_of
from tests.measures import direction, norm
from tests.sets import SEED

FRAMES = np.arange(1, 121)


def baked_flock(species="pigeon", frames=120, method="KEYFRAMES"):
    flock, _ = add_flock(count=4, frames=frames, species=species)
    bpy.context.scene.flock.seed = SEED
    bpy.ops.flock.bake(method=method)
    return flock


def made_hero():
    bpy.ops.flock.make_hero(index=1)
    return bpy.context.object


def matrices(obj, frames=FRAMES):
    return np.array([obj.evaluated_get(go_to(frame)).matrix_world.copy() for frame in frames])


def slips(obj, frames=FRAMES):
    """The degrees between its nose and its course."""
    poses = matrices(obj, frames)
    cosines = (direction(-poses[1:-1, :3, 1]) * direction(poses[2:, :3, 3] - poses[:-2, :3, 3])).sum(axis=1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


def all_keys(obj, *paths):
    curves = [curve for curve in module("blender.versions").curves_of(obj) if curve.data_path.startswith(paths)]
    return [[(*point.co, *point.handle_left, *point.handle_right) for point in c.keyframe_points] for c in curves]


def reroute(hero, places):
    for axis in range(3):
        curve_of(hero, "location", axis).keyframe_points.clear()
    key(hero, "location", places)


def circle(hero, turn=1):
    """Level, at 12 m/s on a radius of 20 m. That takes a bank of 36°."""
    reroute(hero, {f: (20 * np.cos(f / 40), turn * 20 * np.sin(f / 40), 9) for f in range(-20, 150, 4)})


def wing_tips(frames):
    shapes = (next(boid.shape for boid in seen(frame)) for frame in frames)
    return np.array([shape[np.abs(shape[:, 0]).argmax(), 2] for shape in shapes])


@pytest.mark.parametrize(("species", "most_keys"), [("pigeon", 12), ("bat", 30)])
def test_a_new_hero_has_few_keys_and_flies_as_its_boid_did(species, most_keys):
    flock = baked_flock(species)
    boid, read = bpy.data.objects[f"{flock.name} 0001"], module("blender.bake.keyframes").read
    before, wings = matrices(boid), read(boid, FRAMES)
    hero = made_hero()
    after, span = matrices(hero), 2 * flock.flock.settings.radius * hero.scale.x
    assert norm(after[:, :3, 3] - before[:, :3, 3]).max() < 0.26 * span
    assert norm(direction(after[:, :3, 2]) - direction(before[:, :3, 2])).max() < np.radians(7)
    assert np.abs(read(hero, FRAMES).phase - wings.phase).max() < 0.04
    assert max(map(len, all_keys(hero, "location"))) <= most_keys and max(map(len, all_keys(hero, ""))) < 60


@pytest.mark.parametrize("method", METHODS)
def test_its_nose_follows_a_moved_key_and_the_rest_of_its_flight_stays(method):
    baked_flock(method=method, frames=240)
    go_to(170)
    hero = made_hero()
    before, keys = matrices(hero, range(1, 20)), all_keys(hero, "rotation")
    go_to(170)
    hero.location += hero.matrix_world.col[0].xyz * 5
    for path in ("location", "rotation_quaternion", "scale"):  # as pressing I does
        hero.keyframe_insert(path)
    assert slips(hero, range(100, 241)).max() < 12 and all_keys(hero, "rotation") != keys
    assert np.abs(matrices(hero, range(1, 20)) - before)[:, :3, :3].max() < 0.1


@pytest.mark.parametrize("turn", [1, -1])
def test_it_banks_into_a_turn_and_does_so_without_the_add_on(turn, tmp_path):
    baked_flock()
    circle(hero := made_hero(), turn)
    name = hero.name
    with without_the_add_on(tmp_path):
        hero = bpy.data.objects[name]
        poses = matrices(hero)
        inward = (direction(poses[:, :3, 2]) * direction(-poses[:, :3, 3] * [1, 1, 0])).sum(axis=1)
        assert slips(hero).max() < 8 and abs(np.degrees(np.arcsin(inward)).mean() - 36) < 6
        assert not hero.animation_data.drivers


def test_it_beats_in_a_climb_and_glides_in_a_dive_also_in_a_reopened_file(tmp_path):
    baked_flock()
    name = made_hero().name
    bpy.ops.flock.clear_bake()
    reopen(tmp_path)
    reroute(bpy.data.objects[name], {f: (0.6 * f, 0, 40 - 0.25 * abs(f - 60)) for f in range(-10, 140, 10)})
    assert np.ptp(wing_tips(np.arange(25, 35, 0.5))) > 0.2 and np.ptp(wing_tips(np.arange(90, 100, 0.5))) < 0.03


@pytest.mark.parametrize("part", ["rotation", "wings"])
def test_keys_that_the_artist_has_set_are_never_overwritten(part):
    baked_flock()
    hero = made_hero()
    paths = {"rotation": "rotation", "wings": "modifiers"}
    if part == "rotation":
        key(hero, "rotation_quaternion", {50: (0, 0, 1, 0)})
    else:
        stroke = module("blender.versions").input_path("Flock Wings", "Socket_2")
        curve_of(hero, stroke).keyframe_points.insert(50, -0.5)
    before = {name: all_keys(hero, path) for name, path in paths.items()}
    circle(hero)
    go_to(1)
    assert [name for name, path in paths.items() if all_keys(hero, path) == before[name]] == [part]
    assert f"hero's {part}" in " ".join(sidebar()["Take"])


def test_a_boid_that_the_artist_has_keyed_keeps_every_key_as_a_hero():
    flock = baked_flock(frames=24)
    boid = bpy.data.objects[f"{flock.name} 0001"]
    key(boid, "rotation_quaternion", {7: (0, 1, 0, 0)})
    before = matrices(boid, range(1, 25))
    np.testing.assert_array_equal(matrices(made_hero(), range(1, 25)), before)


def test_locked_frames_stay_exactly_and_retiming_and_back_changes_nothing():
    flock = baked_flock("bat", 60)
    before = matrices(bpy.data.objects[f"{flock.name} 0001"], range(1, 61))
    lock(20)
    after = matrices(hero := made_hero(), range(1, 61))
    np.testing.assert_allclose(after[:20], before[:20], atol=1e-6)
    assert len(all_keys(hero, "location")[0]) < 40
    for flock.flock.look.time_scale in (0.5, 1):
        go_to(1)
    np.testing.assert_allclose(matrices(hero, range(1, 61)), after, atol=1e-5)


@pytest.mark.long
def test_the_frames_that_a_bake_adds_have_few_keys_and_follow_too():
    baked_flock(frames=40)
    hero = made_hero()
    bpy.context.scene.frame_end = 120
    bpy.ops.flock.bake()
    assert len(all_keys(hero, "location")[0]) < 16
    circle(hero)
    assert slips(hero).max() < 8


@pytest.mark.long
def test_a_hero_that_has_landed_sits_still_and_upright_when_its_way_in_is_moved():
    flock, _ = add_flock(count=4, frames=300, species="pigeon")
    bpy.context.scene.flock.seed = SEED
    bpy.ops.mesh.primitive_plane_add(size=8, location=(40, 0, -4))
    bpy.ops.flock.add_direction(kind="PERCH")
    bpy.context.object.flock.perch.restlessness = 0
    bpy.ops.flock.bake(method="KEYFRAMES")
    sitting = matrices(bpy.data.objects[f"{flock.name} 0001"], range(280, 301))
    go_to(20)
    hero = made_hero()
    key(hero, "location", {20: np.add(hero.location, (0, 3, 3))})
    np.testing.assert_allclose(matrices(hero, range(280, 301)), sitting, atol=0.01)
    assert slips(hero, range(1, 40)).max() < 15


@pytest.mark.long
def test_an_edited_hero_of_a_loop_still_closes():
    flock, _ = add_flock(count=4, frames=200)
    scene = bpy.context.scene
    scene.flock.loop, scene.flock.seed = True, SEED
    add_goal((0, 0, 3), on_arrival="circle")
    select(flock)
    bpy.ops.flock.bake(method="KEYFRAMES")
    go_to(100)
    hero = made_hero()
    key(hero, "location", {100: np.add(hero.location, (0, 0, 1.5))})
    assert np.median(slips(hero, range(190, 212))) < 12 and np.median(slips(hero, range(285, 316))) < 12
    bpy.ops.flock.clear_bake()
    np.testing.assert_allclose(wing_tips([250, 310]), wing_tips([50, 110]), atol=2e-3)
