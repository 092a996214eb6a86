"""Hiding boids and making heroes of them."""

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import METHODS, go_to, look_down, module, positions, seen, tip_heights
from tests.blender.scenes import add_flock, add_goal, select
from tests.blender.takes import lock, reopen


def places(frame):
    return {tuple(place) for place in positions(frame).round(4)}


def place_of(flock, index, frame):
    go_to(frame)
    indices, found = module("blender.takes.heroes").visible_boids(bpy.context.scene, flock)
    return tuple(found[indices == index][0].astype(float).round(4))


@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_boid_stays_hidden_until_it_is_shown(method, tmp_path):
    if method == "KEYFRAMES":  # whose objects are numbered across flocks
        add_flock(count=2, frames=16)
    flock, emitter = add_flock(count=5, frames=16)
    flock.location.x, emitter.flock.emitter.timing, emitter.flock.emitter.frame_end = 30, "STREAM", 9
    bpy.ops.flock.bake(method=method)
    everybody, early, its_place = places(12), places(2), place_of(flock, 3, 12)
    bpy.ops.flock.hide_boid(index=3, flock=flock.name)
    assert places(12) == everybody - {its_place} != everybody
    reopen(tmp_path)
    bpy.ops.flock.update_look()
    assert places(12) == everybody - {its_place}
    lock(14)
    bpy.ops.flock.bake(method=METHODS[method == METHODS[0]])
    assert places(12) == everybody - {its_place}
    bpy.ops.flock.show_boids()
    assert places(12) == everybody and places(2) == early
    with pytest.raises(RuntimeError, match="numbered 0 to 4"):
        bpy.ops.flock.hide_boid(index=5)


@pytest.mark.parametrize("method", METHODS)
def test_a_hero_is_the_artists_own(method):
    flock, _ = add_flock(count=4, frames=16)
    bpy.ops.flock.bake(method=method)
    everybody, its_place = places(9), place_of(flock, 1, 9)
    bpy.ops.flock.make_hero(index=1)
    hero = bpy.context.object
    assert places(9) == everybody and len(seen(9)) == 4 and tuple(np.round(hero.location[:], 4)) == its_place
    with pytest.raises(RuntimeError, match="already the hero"):
        bpy.ops.flock.make_hero(index=1)
    hero.location = (50, 0, 0)
    hero.keyframe_insert("location", frame=9)
    assert places(9) == everybody - {its_place} | {(50, 0, 0)}
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake(method=method)
    assert len(seen(9)) == 4 and places(9) & (everybody | {(50, 0, 0)}) == {(50, 0, 0)}
    bpy.ops.flock.clear_bake()
    assert places(9) == {(50, 0, 0)} and seen(9)[0].materials
    assert np.ptp([tip_heights(frame) for frame in np.arange(2, 5, 0.25)]) > 0.05
    bpy.ops.flock.bake()
    assert len(seen(9)) == 4
    bpy.data.objects.remove(hero)
    bpy.ops.flock.show_boids()
    assert len(seen(9)) == 4


def test_a_boid_with_exact_wings_is_hidden_too():
    add_flock(count=4, frames=4)
    look_down((0, 0, 20), 10)
    bpy.ops.flock.bake(method="INSTANCES")
    (whole,) = seen(2)
    bpy.ops.flock.hide_boid(index=0)
    assert np.array_equal(seen(2)[0].vertices, whole.vertices[len(whole.vertices) // 4 :])


def test_the_flock_follows_or_avoids_its_hero():
    add_flock(count=6, frames=48)
    goal = add_goal((60, 0, 2))
    bpy.ops.flock.bake()
    bpy.ops.flock.make_hero(index=0)
    hero = bpy.context.object

    def gaps(frames):
        bpy.ops.flock.bake()
        return [np.sort(np.linalg.norm(positions(f) - hero.location, axis=1))[1:] for f in frames]

    before = np.min(gaps(range(24, 48, 3)))
    bpy.ops.flock.heed_hero(action="AVOID")
    assert np.min(gaps(range(24, 48, 3))) > 1.5 * before
    goal.location.x = -60
    bpy.ops.flock.heed_hero(action="FOLLOW")
    assert np.median(gaps([48])) < 6 and len(hero.children) == 1


@pytest.mark.parametrize(("method", "count"), [("KEYFRAMES", 4), ("INSTANCES", 104)])
def test_exports_leave_out_the_hidden_and_hold_the_heroes(method, count, tmp_path):
    add_flock(count=count, frames=4)
    bpy.ops.flock.bake(method=method)
    bpy.ops.flock.hide_boid(index=0)
    bpy.ops.flock.make_hero(index=2)
    bpy.context.object.delta_location.x = 9
    shown, path = positions(3), str(tmp_path / ("flock.abc" if count > 100 else "flock.fbx"))
    bpy.ops.flock.export(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.alembic_import(filepath=path) if count > 100 else bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    assert len(shown) == count - 1 and np.allclose(positions(3), shown, atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_an_appended_flock_keeps_its_notes_and_a_duplicate_has_none(method, tmp_path):
    scene, (flock, emitter) = bpy.context.scene, add_flock(count=5, frames=16)
    bpy.ops.flock.bake(method=method)
    bpy.ops.flock.hide_boid(index=0)
    bpy.ops.flock.make_hero(index=1)
    shown, names = places(8), [obj.name for obj in (flock, emitter, bpy.context.object)]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "source.blend"))
    assert not flock.flock.belongings
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 16
    bpy.ops.wm.append(directory=str(tmp_path / "source.blend" / "Object"), filename=names[0])
    assert set(names) <= set(scene.objects.keys())
    assert places(8) == shown and len(seen(8)) == 4 and module("blender.takes.changes").changes(scene) == []
    bpy.ops.flock.lock(frame=8)
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake(method=method)
    assert places(8) == shown and len(seen(8)) == 4

    select(*(scene.objects[name] for name in names[:2]))
    bpy.ops.object.duplicate()
    bpy.context.object.location.x += 40
    scene.flock.use_lock = False
    assert "flocks" in module("blender.takes.changes").changes(scene)
    bpy.ops.flock.bake()
    assert (positions(8)[:, 0] > 20).sum() == 5 and len(seen(8)) == 9
