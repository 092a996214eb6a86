"""Lock, through the operators and as Blender evaluates it."""

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import METHODS, data_names, look_down, module, positions, seen
from tests.blender.scenes import add_flock, add_goal, delete, exported
from tests.blender.takes import lock, reopen


def drawn(frames):
    """Every vertex, so wings and sizes too."""
    return [np.concatenate([np.zeros((0, 3)), *(boid.vertices for boid in seen(frame))]) for frame in frames]


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("method", METHODS)
def test_locked_frames_stay_exactly_through_takes_and_reopening(method, tmp_path):
    bpy.context.scene.render.fps, bpy.context.scene.unit_settings.scale_length = 30, 0.3
    flock, emitter = add_flock(count=8, frames=40)
    flock.flock.look.exact_wings, emitter.flock.emitter.timing, emitter.flock.emitter.frame_end = 3, "STREAM", 24
    look_down((0, 0, 90), 60)
    add_goal((0, 90, 9))
    bpy.ops.flock.bake(method=method)
    for frame in (12, 27):
        early, late = drawn([1, 6.5, frame - 0.75, frame]), drawn([40])
        lock(frame)
        reopen(tmp_path)
        bpy.context.scene.flock.seed += 1
        bpy.data.objects["Goal"].location.x += 60
        bpy.ops.flock.bake(method=method)
        assert same(early, drawn([1, 6.5, frame - 0.75, frame])) and not same(late, drawn([40]))


def test_wings_and_bodies_carry_on_from_one_method_to_the_other():
    flock, _ = add_flock(count=1, frames=30)
    for method in (*METHODS, METHODS[0]):
        before = positions(14)
        bpy.context.scene.flock.seed += 1
        bpy.ops.flock.bake(method=method)
        assert not len(before) or np.array_equal(before, positions(14))
        lock(14)
    boid = flock.flock.bake.collection.objects[0]
    beats = np.diff(module("blender.bake.keyframes").read(boid, np.arange(1, 31)).phase)
    assert np.abs(np.diff(beats)).max() < 0.05 < beats.min()
    assert np.linalg.norm(np.diff([positions(f)[0] for f in range(12, 18)], 2, axis=0), axis=1).max() * 24**2 < 40


def test_a_goal_stays_passed_when_it_is_moved_or_renamed_or_the_next_is_deleted():
    add_flock(count=4, frames=130)
    first, second = (add_goal((x, 0, 2), on_arrival="next") for x in (8, 30))
    add_goal((30, 10, 2))
    bpy.ops.flock.bake()
    lock(65)
    first.location.y, first.name = -30, "Renamed"
    delete(second)
    bpy.ops.flock.bake()
    assert len(positions(65)) == 4 and not len(positions(130))


def test_what_the_lock_cannot_hold_is_refused_and_the_bake_stays():
    scene, (_, emitter) = bpy.context.scene, add_flock(count=3, frames=20)
    bpy.ops.flock.bake()
    lock(10)
    before, names = drawn([20]), data_names()
    changes = [
        (emitter.flock.emitter, "count", 4, "count back to 3"), (scene.render, "fps", 30, "back to 24"),
        (scene, "frame_start", 2, "back to 1"), (scene, "frame_end", 9, "10 or later"),
        (scene.flock, "lock_frame", 21, "from frame 1 to 20"),
    ]  # fmt: skip
    for owner, name, value, message in changes:
        was = getattr(owner, name)
        setattr(owner, name, value)
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.flock.bake()
        setattr(owner, name, was)
    assert same(before, drawn([20])) and names == data_names()


def test_a_flock_may_join_after_the_lock_and_another_may_go(capfd, tmp_path):
    gone, _ = add_flock(count=2, frames=20)
    add_flock(count=3, frames=20)
    bpy.ops.flock.bake()
    before = {boid.vertices.tobytes() for boid in seen(10)}
    lock(10)
    bpy.ops.flock.remove(name=gone.name)
    _, emitter = add_flock(count=1, frames=26)
    with pytest.raises(RuntimeError, match="not in the bake"):
        bpy.ops.flock.bake()
    emitter.flock.emitter.timing, emitter.flock.emitter.frame_start = "BURST", 15
    bpy.ops.flock.bake()
    assert len(before & {boid.vertices.tobytes() for boid in seen(10)}) == len(seen(10)) == len(seen(26)) - 1 == 3
    exported(tmp_path)
    assert "does not hold the lock" in capfd.readouterr().out


def test_a_share_of_the_boids_can_be_flown_on():
    _, emitter = add_flock(count=9, frames=20)
    bpy.ops.flock.bake()
    lock(10)
    emitter.flock.emitter.count = 3
    shot = module("take").finish(module("blender.scene.reading").SceneReader(bpy.context).reading(bpy.context))
    emitter.flock.emitter.count = 9
    simulation = module("blender.takes.locking").simulation_of(bpy.context.scene, shot)
    frames = [frame for frame in simulation.frames() if frame]
    assert len(frames) == 20 and len(frames[-1].columns) == 3
    assert all(np.abs(positions(10) - place).max(axis=1).min() < 1e-6 for place in frames[9].positions)


def bake_starlings(method):
    flock, _ = add_flock(count=60, frames=110)
    flock.flock.settings.species, flock.flock.settings.restlessness = "starling", 2
    bpy.ops.flock.bake(method=method)
    return positions(110)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("by_button", [True, False])
def test_locking_and_baking_with_nothing_changed_is_the_same_take(method, by_button, tmp_path):
    bpy.context.scene.render.fps, bpy.context.scene.unit_settings.scale_length = 30, 0.3
    first = bake_starlings(method)
    bpy.ops.flock.lock(frame=42) if by_button else lock(42)
    reopen(tmp_path)
    bpy.ops.flock.bake(method=method)
    assert np.array_equal(positions(110), first)


def test_a_take_made_under_a_lock_can_itself_be_locked_and_each_seed_got_back():
    first, scene = bake_starlings("INSTANCES"), bpy.context.scene

    def baked(seed, frame):
        bpy.ops.flock.lock(frame=frame)
        scene.flock.seed = seed
        bpy.ops.flock.bake(method="INSTANCES")
        return positions(110)

    second = baked(2, 40)
    assert not np.array_equal(second, first)
    assert np.array_equal(baked(1, 40), first) and np.array_equal(baked(2, 40), second)
    assert all(np.array_equal(baked(2, frame), second) for frame in (80, 60))
