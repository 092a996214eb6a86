"""Pins and nudges in bakes, under a lock and in the preview."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from tests.blender import previews
from tests.blender.baked_scenes import METHODS, module, seen
from tests.blender.scenes import add_flock, delete, exported_flight, key
from tests.blender.takes import lock, reopen

FRAMES = 1, 30, 60, 75, 90, 120
QUARTER_SPAN = 0.07


def places(frame):
    """Of the first flock's boids, by index."""
    scene = bpy.context.scene
    scene.frame_set(frame)
    indices, found = module("blender.takes.heroes").visible_boids(scene, scene.objects["Bats"])
    return found[np.argsort(indices)]


def shown(frames=FRAMES):
    """Every vertex that is drawn."""
    return np.array([np.sort(np.concatenate([boid.vertices for boid in seen(frame)]), axis=0) for frame in frames])


def bake(method="AUTO"):
    return module("take").finish(module("blender.takes.baking").baking_scene(bpy.context, method)).summary


def baked_flock(method, count=5):
    flock, _ = add_flock(count=count, frames=120)
    bake(method)
    return flock


def pin(offset=(0, 0, 2), frame=75, index=2):
    bpy.ops.flock.pin_boid(index=index, frame=frame, location=places(frame)[index] + offset)
    return bpy.context.object


def nudge(**settings):
    bpy.ops.flock.add_direction(kind="NUDGE")
    for name, value in settings.items():
        setattr(bpy.context.object.flock.nudge, name, value)
    return bpy.context.object


@pytest.mark.parametrize("method", METHODS)
def test_a_pin_flies_one_boid_again_and_deleting_it_gives_the_take_back(method, tmp_path):
    baked_flock(method)
    before, old = shown(), places(75)
    name = pin().name
    assert bake().startswith("Flew 1 of 5 boids")
    now, pinned = places(75), shown()
    assert np.linalg.norm(now[2] - old[2] - (0, 0, 2)) < QUARTER_SPAN
    assert np.array_equal(np.delete(now, 2, axis=0), np.delete(old, 2, axis=0))
    np.testing.assert_allclose(now, exported_flight(tmp_path).positions[74], atol=1e-5)
    reopen(tmp_path)
    assert module("blender.takes.changes").changes(bpy.context.scene) == []
    bpy.ops.flock.clear_bake()
    bake(method)
    np.testing.assert_allclose(shown(), pinned, atol=1e-4)
    reopen(tmp_path)
    delete(bpy.data.objects[name])
    assert bake().startswith("Flew 1 of 5 boids")
    assert np.array_equal(shown(), before)


@pytest.mark.parametrize("method", METHODS)
def test_a_nudge_takes_followers_along_in_any_unit(method):
    bpy.context.scene.unit_settings.scale_length = 0.01
    baked_flock(method).flock.settings.followers = 2
    bake(method)
    before, obj = shown(), nudge(offset=(0, 0, 150))
    assert bake().startswith("Flew 5 of 5 boids")
    np.testing.assert_allclose(shown() - before, np.broadcast_to((0, 0, 150), before.shape), atol=1)
    delete(obj)
    bake()
    np.testing.assert_allclose(shown(), before, atol=0.01)


def test_a_refused_pin_is_named_and_the_bake_stays():
    baked_flock("KEYFRAMES")
    before = shown()
    pin((40, 0, 0), frame=20).name = "Too Far"
    with pytest.raises(RuntimeError, match="'Too Far', frame: boid 2 cannot be at this pin"):
        bpy.ops.flock.bake()
    assert np.array_equal(shown(), before)


def test_a_pin_on_the_camera_overrides_the_lens_clearance():
    add_flock(count=5, frames=120)
    scene, camera = bpy.context.scene, bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    bake()
    spot = places(90)[2] + (0, 0, 3.5)
    key(camera, "location", {1: spot + (0, 0, 4), 90: spot})
    scene.camera, scene.flock.use_lens, scene.flock.lens_clearance = camera, True, 1.5
    bpy.ops.flock.add_direction(kind="PIN")
    obj = bpy.context.object
    obj.parent, obj.location, obj.flock.pin.frame = camera, (0, 0, -0.6), 90
    bake()
    gaps = np.sort(np.linalg.norm(places(90) - spot, axis=1))
    assert gaps[0] == pytest.approx(0.6, abs=QUARTER_SPAN) and gaps[1] > 1.5


@pytest.mark.parametrize("method", METHODS)
def test_locked_frames_stay_when_pins_and_nudges_come_and_go(method):
    baked_flock(method)
    first = pin(frame=45)
    bake()
    lock(40)
    locked, pinned = shown((1, 25, 40)), shown()
    assert bake() and np.allclose(shown(), pinned, atol=1e-3)
    delete(first)
    nudge(offset=(0, 0, 1))
    later = pin((0, 1, 1), frame=100, index=4)
    bake()
    assert np.array_equal(shown((1, 25, 40)), locked)
    assert np.linalg.norm(places(100)[4] - later.location) < QUARTER_SPAN
    trails = np.array([places(frame) for frame in range(36, 48)])
    assert np.linalg.norm(np.diff(trails, 2, axis=0), axis=2).max() * 24**2 < 4 * 9.81
    with pytest.raises(RuntimeError, match="Frame 30 is locked"):
        pin(frame=30)
    scheduler = previews.previewed()
    np.testing.assert_allclose(previews.positions(scheduler)[99], places(100), atol=1e-3)


def test_a_nudge_keeps_the_take_of_an_earlier_release_under_its_lock():
    def guides():
        baked = module("blender.bake.baked").read_bake(bpy.data.objects["Moths"])
        return module("blender.bake.stored_take").rows_of(baked, np.arange(baked.count)).positions

    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "released" / "1f767a4" / "instances.blend"))
    before, obj = guides(), nudge(offset=(0, 0, 0.3))
    bake()
    delete(obj)
    bake()
    assert np.array_equal(guides(), before)


def test_a_pin_leaves_an_artists_keys_and_their_copy_of_the_bake():
    flock = baked_flock("KEYFRAMES")
    boid = module("blender.bake.baked").read_bake(flock).objects["2"]
    bpy.context.scene.collection.objects.link(copy := boid.copy())
    old = places(75)[2]
    pin()
    bake()
    assert np.linalg.norm(places(75)[2] - old) > 1.9
    np.testing.assert_allclose(copy.matrix_world.translation, old, atol=1e-5)


def test_the_preview_shows_pins_and_follows_them_with_no_new_flight(tmp_path):
    baked_flock("INSTANCES")
    obj = pin()
    scheduler = previews.previewed()
    take = scheduler.cache.take
    obj.location.z += 1
    nudge(spread=1.3)
    previews.assert_same_take(previews.settled(), exported_flight(tmp_path))
    (trail,) = previews.part("figures").pinned_trails(scheduler.cache)
    assert scheduler.cache.take is take and np.linalg.norm(trail.points - obj.location, axis=1).min() < QUARTER_SPAN
    indices, found = scheduler.cache.boids_of("Bats", 75)
    assert indices[np.linalg.norm(found - obj.location, axis=1).argmin()] == 2
    obj.location.z += 500
    assert "cannot be at this pin" in previews.part("status").caption(previews.settled())
    assert scheduler.cache.take is take


def test_the_trail_shown_in_a_drag_is_the_one_that_is_baked():
    flock = baked_flock("INSTANCES")
    pin((0, 0, -1), frame=40)
    bake()
    trial, spot = module("blender.takes.pins").PinTrial(bpy.context, flock, 2, 90), places(90)[2] + (0, 0, 2)
    assert trial.trail([900, 0, 0]) is None
    trail = trial.trail(spot.tolist())
    for _ in range(2):  # the second moves the first
        bpy.ops.flock.pin_boid(index=2, frame=90, location=spot)
    bake()
    np.testing.assert_allclose([places(frame)[2] for frame in (40, 70, 90)], trail[[39, 69, 89]], atol=1e-4)
    flock.flock.weights.cohesion = 2
    with pytest.raises(module("errors").FlockError, match="out of date"):
        module("blender.takes.pins").PinTrial(bpy.context, flock, 2, 90)


def test_muting_a_pin_gives_the_old_take_back_and_a_hero_keeps_to_its_pin():
    baked_flock("KEYFRAMES")
    before, added = places(75), pin()
    bake()
    pinned, added.flock.is_muted = places(75), True
    assert bake().startswith("Flew 1 of 5") and np.array_equal(places(75), before)
    added.flock.is_muted = False
    bake()
    places(1)
    bpy.ops.flock.make_hero(index=2)
    places(75)
    np.testing.assert_allclose(bpy.context.object.matrix_world.translation, pinned[2], atol=1e-5)
