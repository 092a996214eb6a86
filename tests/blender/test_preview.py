"""The preview in a scene: what it flies, what restarts it, and what it leaves alone."""

import addon_utils
import bpy
import numpy as np
import pytest

from scripts.clean_profile import MODULE
from tests.blender.previews import assert_same_take, part, positions, previewed, settled
from tests.blender.scenes import add_flock, add_goal, boids_on, delete, exported_flight, key, make_obstacles, select


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(part("scheduler"), "SETTLING_SECONDS", 0)
    monkeypatch.setattr(part("reading"), "SLICE_SECONDS", 0.008)  # so that readings span slices


def add_block(location=(0, 4, 2)):
    bpy.ops.mesh.primitive_cube_add(location=location)
    make_obstacles(block := bpy.context.object)
    return block


def animated_scene():
    flock, _ = add_flock(frames=10)
    flock.flock.settings.find_routes = False
    goal, block = add_goal((0, 9, 2)), add_block()
    key(goal, "location", {1: (0, 9, 2), 16: (9, 0, 2)})
    key(block, "location", {1: (0, 4, 2), 16: (3, 3, 2)})
    key(flock.flock.weights, "wander", {1: 0, 16: 3})
    return goal, block


def census():
    kinds = [p.identifier for p in bpy.data.bl_rna.properties if p.type == "COLLECTION"]
    return {kind: [(block.name, block.users) for block in getattr(bpy.data, kind)] for kind in kinds}


@pytest.mark.parametrize("scale", [1, 0.01])
def test_the_preview_is_the_take_that_bake_gives(addon, scale):
    bpy.context.scene.unit_settings.scale_length = scale
    flock, _ = add_flock(frames=16)
    flock.flock.settings.preroll = 0.2
    add_goal((0, 9 / scale, 2 / scale))
    add_block((0, 4 / scale, 2 / scale))
    scheduler = previewed()
    take = scheduler.cache.take
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert settled().cache.take is take
    np.testing.assert_allclose(positions(scheduler)[11], boids_on(addon, 12) * scale, atol=1e-4)


def test_under_a_lock_it_keeps_the_bake_and_flies_on_as_bake_would(addon):
    _, emitter = add_flock(count=5, frames=16)
    goal, settings = add_goal((0, 30, 2)), bpy.context.scene.flock
    scheduler = previewed()
    for method, place in (("INSTANCES", (30, 0, 2)), ("KEYFRAMES", (-30, 0, 2))):
        settings.use_lock = False
        bpy.ops.flock.bake(method=method)
        approved = positions(settled())
        settings.use_lock, settings.lock_frame, goal.location = True, 8, place
        retaken = positions(settled())
        np.testing.assert_array_equal(retaken[:8], approved[:8])
        assert np.abs(retaken[-1] - approved[-1]).max() > 0.1
        bpy.ops.flock.bake(method="KEYFRAMES")
        np.testing.assert_allclose(retaken[-1], boids_on(addon, 16), atol=1e-5)
    emitter.flock.emitter.count = 6
    assert settled() is scheduler and "The lock on frame 8 cannot hold" in scheduler.error


@pytest.mark.parametrize("hiding", ["eye", "disabled", "keyed"])
def test_an_animated_scene_is_read_exactly_and_left_as_it_was(tmp_path, hiding):
    scene = bpy.context.scene
    scene.render.fps, scene.world = 30, bpy.data.worlds.new("Sky")
    goal, block = animated_scene()
    block.hide_set(hiding == "eye")
    block.hide_viewport = hiding == "disabled"
    if hiding == "keyed":
        key(block, "hide_viewport", {1: False, 10: True})
    scene.frame_set(7)
    goal.location.z = block.location.z = 5  # not keyed
    before, live = census(), part("live")
    bpy.context.window_manager.flock_preview.enabled = True
    while live.tick() is not None:
        assert (scene.frame_current, goal.location.z, goal.matrix_world[2][3], block.location.z) == (7, 5, 5, 5)
        assert census() == before
    assert (block.hide_get(), block.hide_viewport) == (hiding == "eye", hiding == "disabled")
    assert_same_take(live.current.scheduler, exported_flight(tmp_path))


def test_an_obstacle_may_be_a_rigid_body_that_has_been_played(tmp_path):
    add_flock(frames=12)
    add_block((0, 0, 5))
    bpy.ops.rigidbody.object_add()
    for frame in range(1, 251):
        bpy.context.scene.frame_set(frame)
    scheduler = previewed()
    assert scheduler.reading.shot.obstacles[0].location.is_animated
    assert_same_take(scheduler, exported_flight(tmp_path))


def test_reading_animation_neither_plays_the_bake_nor_loses_it(addon):
    goal, _ = animated_scene()
    bpy.ops.flock.bake(method="KEYFRAMES")
    flock, before, manifest = bpy.data.objects["Bats"], census(), addon.blender.manifest
    boids, collection = {boid.name for boid in manifest.bake_of(flock).objects}, manifest.bake_of(flock)
    with addon.blender.scene.proxy.proxy_scene(bpy.context.scene, [flock, goal]) as (_, depsgraph):
        assert boids and not boids & {block.name for block in depsgraph.ids}
    assert manifest.bake_of(flock) == collection and census() == before


def test_each_kind_of_change_is_flown_again(tmp_path):
    flock, emitter = add_flock(frames=8)
    flock.flock.settings.find_routes = False
    goal, block, scene = add_goal((0, 9, 2)), add_block((0, 2.5, 2)), bpy.context.scene
    scheduler = previewed()
    for change in (
        lambda: setattr(goal, "location", (9, 0, 2)),
        lambda: setattr(flock.flock.weights, "goal", 3),
        lambda: setattr(emitter.flock.emitter, "count", 9),
        lambda: setattr(block, "location", (2, 0, 2)),
        lambda: block.modifiers.new("Round", "SUBSURF"),
        lambda: setattr(scene.flock, "seed", 5),
        lambda: setattr(scene, "frame_end", 6),
        lambda: key(goal, "location", {1: (0, 9, 2), 6: (0, -9, 2)}),
        lambda: delete(block),
        lambda: bpy.data.objects.remove(goal),
    ):
        take = scheduler.cache.take
        change()
        assert settled().cache.take is not take
        assert_same_take(scheduler, exported_flight(tmp_path))


def test_scrubbing_selecting_and_other_objects_do_not_restart_it():
    goal, _ = animated_scene()
    take = previewed().cache.take
    bpy.context.scene.frame_set(3)  # from which it learns what animation touches
    assert settled().cache.take is take and not bpy.app.timers.is_registered(part("live").tick)
    for frame in (9, -5, 400):
        bpy.context.scene.frame_set(frame)
        assert not bpy.app.timers.is_registered(part("live").tick)
    select(goal)
    bpy.ops.mesh.primitive_monkey_add()
    assert settled().cache.take is take


def test_edits_during_playback_are_noticed(tmp_path):
    flock, _ = add_flock(frames=8)
    flock.flock.settings.find_routes = False
    key(flock.flock.weights, "wander", {1: 0, 8: 3})
    scene, still = bpy.context.scene, add_block((0, -2.5, 2))
    goal, scheduler = add_goal((-9, 0, 2)), previewed()
    scene.frame_set(2)
    for change in (
        lambda: setattr(goal.location, "y", 3),
        lambda: setattr(goal.location, "y", 6),
        lambda: setattr(still.location, "x", -2),
        lambda: setattr(flock.flock.settings, "speed", 5),
        lambda: setattr(scene, "frame_end", 7),
    ):
        take = settled().cache.take
        change()
        scene.frame_set(scene.frame_current + 1)
        assert settled().cache.take is not take
    assert_same_take(scheduler, exported_flight(tmp_path))


def test_it_follows_edit_mode(tmp_path):
    add_flock(frames=8)
    block = add_block((0, 6, 2))
    bpy.ops.curve.primitive_nurbs_path_add(radius=5)
    path = bpy.context.object
    bpy.ops.flock.add_direction(kind="PATH")
    scheduler = previewed()
    for obj, select_all in ((block, bpy.ops.mesh.select_all), (path, bpy.ops.curve.select_all)):
        before = positions(settled())
        select(obj)
        bpy.ops.object.mode_set(mode="EDIT")
        select_all(action="SELECT")
        bpy.ops.transform.translate(value=(0, -4, 0))
        editing = positions(settled())
        bpy.ops.object.mode_set(mode="OBJECT")
        assert not np.array_equal(editing, before)
        np.testing.assert_array_equal(editing, exported_flight(tmp_path).positions)
    assert not scheduler.error


def test_bad_input_is_named_until_it_is_mended():
    _, emitter = add_flock(frames=4)
    scheduler = previewed()
    emitter.flock.emitter.count = 0
    assert "the emitters give 0 boids" in part("status").caption(settled())
    assert scheduler.cache.take is None and len(scheduler.cache.snapshots) == 4
    emitter.flock.emitter.count = 12
    assert part("status").caption(settled()) == "Flock preview: 12 boids, 4 frames"


def test_undo_and_deleting_in_the_middle_of_a_reading_are_safe(tmp_path, monkeypatch):
    monkeypatch.setattr(part("reading"), "ROUGH_SECONDS", 0.004)  # which also caps the other slices
    animated_scene()
    bpy.ops.ed.undo_push()
    bpy.data.objects["Bats"].flock.settings.speed = 3
    bpy.ops.ed.undo_push()
    bpy.context.window_manager.flock_preview.enabled = True
    live = part("live")
    for upset in (bpy.ops.ed.undo, lambda: bpy.data.objects.remove(bpy.data.objects["Cube"])):
        while not live.current.scheduler.is_reading:
            assert live.tick() is not None
        upset()
        live.tick()
    assert bpy.data.objects["Bats"].flock.settings.speed == pytest.approx(7.2)
    assert_same_take(settled(), exported_flight(tmp_path))


def test_it_waits_for_a_bake_that_is_running(addon, monkeypatch):
    add_flock(frames=4)
    bpy.context.window_manager.flock_preview.enabled = True
    monkeypatch.setattr(addon.blender.takes.progress.Progress, "stage", "Flying")
    assert part("live").tick() > 0 and part("live").current.scheduler.reading is None


@pytest.mark.parametrize("ending", ["off", "load", "disable"])
def test_nothing_is_left_behind(tmp_path, ending):
    add_flock(frames=4)
    lists = [value for value in bpy.app.handlers if isinstance(value, list)]
    before, live = [list(handlers) for handlers in lists], part("live")
    bpy.context.window_manager.flock_preview.trail = 2
    bpy.context.window_manager.flock_preview.enabled = True
    live.tick()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False)
    if ending == "off":
        bpy.context.window_manager.flock_preview.enabled = False
    elif ending == "load":
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    else:
        addon_utils.disable(MODULE)
        addon_utils.enable(MODULE)
    assert not bpy.context.window_manager.flock_preview.enabled and not bpy.app.timers.is_registered(live.tick)
    assert [set(handlers) for handlers in lists] == [set(handlers) for handlers in before]
    assert b"flock_preview" not in (tmp_path / "a.blend").read_bytes()


@pytest.mark.parametrize("scale", [1, 0.01])
def test_guides_have_the_sizes_that_the_solver_uses(scale):
    scene = bpy.context.scene
    scene.unit_settings.scale_length = scale
    add_flock(frames=2)
    add_goal((10 / scale, 0, 0), radius=1.5 / scale).scale = (2, 2, 2)
    bpy.ops.flock.add_volume()
    bpy.ops.flock.add_direction(kind="PATH")
    shot = previewed().reading.shot
    guides = part("guides")
    drawn = list(guides.guides(scene, shot, scale))
    goal, volume, path = (
        next(f.points for f in drawn if np.allclose(f.colours[0, :3], colour))
        for colour in (guides.GOAL, guides.VOLUME, guides.PATH)
    )
    np.testing.assert_allclose(np.linalg.norm(goal - [10, 0, 0], axis=1), 3, rtol=1e-4)
    np.testing.assert_allclose(np.ptp(volume, axis=0), shot.volumes[0].size.values[0], rtol=1e-4)
    start = shot.paths[0].points[0] + shot.paths[0].location.values[0]
    np.testing.assert_allclose(np.linalg.norm(path[:25] - start, axis=1), shot.paths[0].radius.values[0], rtol=1e-3)


def test_opening_a_file_skips_no_other_add_ons_handler():
    add_flock(frames=4)
    bpy.context.window_manager.flock_preview.enabled = True
    calls = []
    bpy.app.handlers.load_pre.append(lambda *_: calls.append("ran"))
    bpy.ops.wm.read_homefile(use_empty=True)
    assert calls == ["ran"]
