import json

import bpy
import numpy as np
import pytest
from baked_scenes import (
    METHODS,
    add_flock,
    baked,
    data_names,
    go_to,
    level_flight,
    look_down,
    module,
    render,
    seen,
    set_up_cycles,
    tip_heights,
    write,
)
from test_export import round_trip
from test_preview_slices import CLOSE_UP, Harness

from tests.blender.previews import part
from tests.sets import box, emitter, flock, ground, quad, shot


def followers_object():
    (obj,) = (obj for obj in bpy.context.scene.objects if obj.name.endswith("Followers"))
    return obj


def matrices(frame):
    """Of the followers, by their number."""
    followers, items = followers_object(), go_to(frame).object_instances
    found = {
        item.persistent_id[1]: np.array(item.matrix_world)
        for item in items
        if item.is_instance and item.parent.original == followers
    }
    return dict(sorted(found.items()))


def places(frame):
    return np.array([matrix[:3, 3] for matrix in matrices(frame).values()]).reshape(-1, 3)


def stale():
    return module("blender.takes.changes").changes(bpy.context.scene)


def notes():
    return " ".join(note.text for note in bpy.context.scene.flock.warnings)


def baked_shot(data, folder, method="INSTANCES"):
    (path := folder / "shot.json").write_text(json.dumps(data))
    bpy.ops.flock.import_shot(filepath=str(path))
    bpy.ops.flock.bake(method=method)
    return module("blender.roles").with_role(bpy.context.scene, "FLOCK")[0]


@pytest.mark.parametrize("method", METHODS)
def test_changing_their_number_keeps_the_take_and_those_already_there(method):
    settings = add_flock(5, 8).flock.settings
    bpy.ops.flock.bake(method=method)
    alone, names = [boid.matrix for boid in seen(6)], data_names()
    settings.followers = 1
    first = places(6)
    settings.followers = 3
    assert len(seen(6)) == 20 and not stale()
    np.testing.assert_array_equal(places(6)[:5], first)
    bpy.ops.flock.bake(method=method)
    np.testing.assert_allclose(places(6)[:5], first, atol=1e-4)
    settings.followers = 0
    np.testing.assert_array_equal([boid.matrix for boid in seen(6)], alone)
    assert {kind: len(blocks) for kind, blocks in data_names().items()} == {
        kind: len(blocks) for kind, blocks in names.items()
    }


def test_their_object_outlasts_a_bake_and_goes_with_it():
    flock = add_flock(3, 4)
    before, flock.flock.settings.followers = data_names(), 2
    bpy.ops.flock.bake(method="INSTANCES")
    followers_object().pass_index, start = 7, places(2)
    baked()[0].location.z = 10
    np.testing.assert_allclose(places(2), start + (0, 0, 10), atol=1e-4)
    baked()[0].location.z = 0
    bpy.ops.flock.bake(method="KEYFRAMES")
    bpy.ops.flock.update_look()
    assert followers_object().pass_index == 7
    np.testing.assert_allclose(places(2), start, atol=1e-3)
    bpy.ops.flock.clear_bake()
    assert data_names() == before


@pytest.mark.long
def test_they_fly_like_their_guides_without_clumps(tmp_path):
    starlings = flock(emitter(150, size=[8] * 3), species="starling", preroll=2, followers=6)
    baked_shot(shot(starlings, frames=60), tmp_path)
    track = np.array([list(matrices(frame).values()) for frame in range(30, 60)])
    velocity = np.gradient(track[..., :3, 3], axis=0)[1:-1] * 24
    speed, nose = np.linalg.norm(velocity, axis=2), -track[1:-1, :, :3, 1]
    slip = np.degrees(np.arctan2(np.linalg.norm(np.cross(nose, velocity), axis=2), (nose * velocity).sum(axis=2)))
    assert 6 < speed.min() < speed.max() < 18 and np.percentile(slip, 99) < 6
    assert np.linalg.norm(np.diff(velocity, axis=0), axis=2).max() * 24 < 4.5 * 9.81
    # In clumps, a follower's nearest would mostly be one of its own guide's.
    points = track[-1, :, :3, 3]
    nearest = (np.linalg.norm(points[:, None] - points, axis=2) + 99 * np.eye(900)).argmin(axis=1)
    assert (nearest % 150 == np.arange(900) % 150).mean() < 0.15


def test_a_flocks_edge_stays_sharp_and_is_not_piled_up():
    settings, flight = add_flock().flock.settings, level_flight(1000, 3)
    lattice = np.indices((10, 10, 10)).reshape(3, -1).T - 4.5 + np.random.default_rng(1).uniform(-0.2, 0.2, (1000, 3))
    flight.positions[:] = lattice * 2
    write(flight, "INSTANCES")
    settings.followers = 6
    ring = np.abs(places(1)).max(axis=1)  # the outermost guides stand at 9, and each has a cube 2 wide
    assert (ring > 10.2).mean() < 0.06
    assert 0.85 < (ring < 8).mean() / 0.8**3 < 1.3


def test_each_has_its_own_wingbeat_and_turns_after_its_guide():
    settings, flight = add_flock().flock.settings, level_flight(1, 60)
    flight.positions[50:, 0] = flight.positions[50, 0] + np.arange(10)[:, None] * (0.25, 0, 0)
    write(flight, "INSTANCES")
    settings.followers = 30
    assert len(np.unique(tip_heights(5).round(3))) > 10
    turned = [((places(frame + 1) - places(frame))[:, 0] > 0.125).mean() for frame in (49, 53, 57)]
    assert turned[0] == 0 and 0.2 < turned[1] < 0.8 and turned[2] == 1


@pytest.mark.long
@pytest.mark.parametrize("is_set_later", [False, True])
def test_they_keep_out_of_still_and_moving_obstacles(is_set_later, tmp_path):
    walls = [box((8, 1.5, -20), (11, 30, 30)), box((8, -30, -20), (11, -1.5, 30))]
    mover = box((-1, -1, -1), (1, 1, 1), location={"1": [17, -6, 5], "90": [17, 6, 5]})
    bats = flock(emitter(25), followers=0 if is_set_later else 8)
    data = shot(bats, frames=70, obstacles=[*walls, mover], goals=[{"location": [40, 0, 5]}])
    settings = baked_shot(data, tmp_path).flock.settings
    if is_set_later:
        settings.followers = 8
    in_the_gap = 0
    for frame in np.arange(12, 70, 1.25):
        x, y, z = (points := places(frame)).T
        between = (x > 8) & (x < 11) & (z < 30)
        assert (np.abs(y[between]) < 1.5).all()
        assert (np.abs(points - (17, -6 + 12 * (frame - 1) / 89, 5)).max(axis=1) > 1).all()
        in_the_gap += between.sum()
    assert in_the_gap > 200


@pytest.mark.long
def test_they_stay_away_from_a_perch(tmp_path):
    perch = quad((6, -4, 0), (14, -4, 0), (14, 4, 0), (6, 4, 0), land_frame=30)
    baked_shot(
        shot(flock(emitter(6), species="pigeon", followers=3), frames=330, perches=[perch], obstacles=[ground()]),
        tmp_path,
    )
    assert len(places(1)) == 18 and not len(places(330)) and "do not land" in notes()
    assert all(places(frame)[:, 2].min(initial=9) > 0.05 for frame in range(1, 330, 5))


@pytest.mark.long
@pytest.mark.parametrize("method", METHODS)
def test_a_lock_keeps_them_exactly(method, tmp_path, monkeypatch):
    bats = baked_shot(shot(flock(emitter(12), followers=2), frames=70), tmp_path, method)
    frames, scene = [1, 17.5, 29, 30], bpy.context.scene
    before, late = [list(matrices(frame).values()) for frame in frames], places(70)
    scene.flock.lock_frame, scene.flock.use_lock = 30, True
    bats.flock.settings.spacing *= 3
    monkeypatch.setattr(module("followers.draws"), "NEAREST", 0.31)  # another system rounds the draws differently
    bpy.ops.flock.bake(method=method)
    np.testing.assert_array_equal([list(matrices(frame).values()) for frame in frames], before)
    track = np.array([places(frame) for frame in range(25, 50)])
    assert np.linalg.norm(np.diff(track, 2, axis=0), axis=2).max() * 24**2 < 6 * 9.81
    assert np.abs(places(70) - late).max() > 0.5


@pytest.mark.long
def test_they_loop_and_are_retimed(tmp_path):
    bats = baked_shot(shot(flock(emitter(4), followers=2, roam=9), frames=150, loop=True), tmp_path)
    np.testing.assert_allclose(places(153), places(3), atol=1e-3)
    seam = np.array([places(frame) for frame in range(145, 160)])
    assert np.linalg.norm(np.diff(seam, 2, axis=0), axis=2).max() * 24**2 < 6 * 9.81
    expected, bats.flock.look.time_scale = places(21), 0.5
    np.testing.assert_allclose(places(41), expected, atol=0.02)


def test_the_viewport_shows_a_share_and_a_render_all_with_blur_and_no_add_on(tmp_path):
    flock = add_flock()
    write(level_flight(2, 30), "INSTANCES")
    flock.flock.settings.followers, flock.flock.look.viewport_followers = 6, 12
    look_down((0.5, -4.5, 20), 9)
    set_up_cycles(192, 16)
    bpy.context.scene.render.motion_blur_shutter = 1  # five pixels
    baked()[0].hide_render = True
    everyone, blurred = places(20), render(20, tmp_path)[..., 3]
    flock.flock.look.viewport_followers = 4
    np.testing.assert_array_equal(places(20), everyone[:4])
    np.testing.assert_array_equal(render(20, tmp_path)[..., 3], blurred)
    bpy.context.scene.render.use_motion_blur = False
    sharp = render(20, tmp_path)[..., 3]
    assert (blurred > 0).sum() > 1.5 * (sharp > 0).sum() and blurred.sum() == pytest.approx(sharp.sum(), rel=0.25)


def test_a_hidden_boid_has_none_and_a_copy_of_the_scene_has_its_own():
    flock = add_flock()
    write(level_flight(3, 4), "INSTANCES")
    flock.flock.settings.followers, scene = 2, bpy.context.scene
    bake = module("blender.manifest").bake_of(flock)
    module("blender.manifest").set_hidden(bake, [1])
    module("blender.bake.hiding").apply(scene, flock, module("blender.bake.baked").read_bake(flock))
    assert list(matrices(2)) == [0, 2, 3, 5]
    bpy.ops.scene.new(type="FULL_COPY")
    module("blender.roles").with_role(bpy.context.scene, "FLOCK")[0].flock.settings.followers = 5
    assert len(seen(2)) == 12
    bpy.context.window.scene = scene
    assert len(seen(2)) == 6


@pytest.mark.long
@pytest.mark.parametrize(("suffix", "count"), [("glb", 3), ("abc", 40), ("usdc", 40)])
def test_they_are_exported_as_they_play(suffix, count, tmp_path):
    bats = flock(emitter(count, frame_end=6), followers=2)
    bats = baked_shot(shot(bats, frames=24, obstacles=[box((3, 2, 0), (5, 4, 9))]), tmp_path)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.flock.is_obstacle])
    bats.flock.look.time_offset, frames = 1, [4, 13, 24]

    def shown(frame):
        return np.array(
            [[boid.position, boid.matrix[:3, 1] / np.linalg.norm(boid.matrix[:3, 1])] for boid in seen(frame)]
        )

    expected = list(map(shown, frames))
    round_trip(tmp_path, suffix, wings=False)
    for frame, played in zip(frames, expected, strict=True):
        found = shown(frame)
        assert len(found) == len(played)
        match = np.linalg.norm(played[:, None, 0] - found[:, 0], axis=2).argmin(axis=1)
        np.testing.assert_allclose(found[match, 0], played[:, 0], atol=0.02)
        if suffix == "glb":  # the others turn each mesh on its own axes
            np.testing.assert_allclose(found[match, 1], played[:, 1], atol=0.02)


def test_too_many_are_refused_with_the_cause(addon, tmp_path):
    with pytest.raises(addon.FlockError, match=r"followers: that makes 10,000,000 boids"):
        addon.parse_shot(shot(flock(emitter(100_000), followers=99)))
    flock_object = add_flock()
    write(level_flight(10, 3), "INSTANCES")
    flock_object.flock.settings.followers = 600
    with pytest.raises(RuntimeError, match="6,010 boids, 6,000 of them followers, are too many for glTF"):
        bpy.ops.flock.export(filepath=str(tmp_path / "flock.glb"))


def test_walkers_have_none_and_are_told_so():
    settings = add_flock(3, 3).flock.settings
    settings.body, settings.followers = "walker", 2
    bpy.ops.flock.bake()
    assert len(seen(2)) == 3 and "walkers have none" in notes()
    settings.followers = 0
    assert "walkers" not in notes()


def test_the_preview_shows_a_share_clear_of_obstacles_and_does_not_fly_again(addon):
    floor = quad((-50, -50, -2.6), (50, -50, -2.6), (50, 50, -2.6), (-50, 50, -2.6))
    harness, figures = Harness(addon, obstacles=[floor]), part("figures")
    take = harness.finish().cache.take
    harness.edit(flock={"followers": 999}, obstacles=[floor])
    shot = harness.finish().reading.shot
    assert harness.cache.take is take and "5,000 of 5,994 followers" in part("status").caption(harness.scheduler)
    for frame in (1, 9, 20):
        points = figures.birds(harness.cache, frame, CLOSE_UP, shot).points
        assert len(points) == 5006 * len(figures.BIRD) and points[:, 2].min() > -2.6


@pytest.mark.long
@pytest.mark.parametrize("keyed", ["location", "vertices"])
def test_they_catch_up_with_their_guides_where_a_fast_wall_would_cut_them_off(keyed, tmp_path):
    corners, shifts = np.array([[14, -4, 1], [14, 4, 1], [14, 4, 9], [14, -4, 9]]), {"1": 45, "73": -45}
    keys = {
        frame: (np.array([0, y, 0]) + (corners if keyed == "vertices" else 0)).tolist() for frame, y in shifts.items()
    }
    starlings = flock(emitter(30), species="starling", followers=12)
    wall = quad(*corners.tolist()) | {keyed: keys}
    baked_shot(shot(starlings, frames=56, obstacles=[wall], goals=[{"location": [60, 0, 5], "radius": 4}]), tmp_path)
    track = np.array([places(frame) - (14, 45 - 1.25 * (frame - 1), 5) for frame in range(20, 56)])
    crosses = track[:-1, :, 0] * track[1:, :, 0] < 0
    before, after = track[:-1][crosses], track[1:][crosses]
    through = before + (after - before) * (before[:, :1] / (before[:, :1] - after[:, :1]))
    assert len(through) > 100 and np.abs(through[:, 1:]).max(axis=1).min() > 4


def test_the_previews_sums_in_numpy_agree_with_the_nodes(tmp_path):
    def tap(row):
        """As the nodes read the stored guides and their samples."""
        first, share, at = int(row), row % 1, row / sampling.rows
        place, turn = (track[first] * (1 - share) + track[first + 1] * share for track in (flown, turns))
        three, past = samples[round(at) :][:3], at - round(at)
        values = np.tensordot([(0.5 - past) ** 2 / 2, 0.75 - past**2, (0.5 + past) ** 2 / 2], three, 1)
        rates = np.tensordot([past - 0.5, -2 * past, past + 0.5], three, 1) * 24 / sampling.rows
        (reach, shown, cruise), edge, change = values[:, :3].T, values[:, 3:], rates[:, 3:] * draws.EDGE_SECONDS
        return motion.Tap(
            place, turn, np.ones(12, bool), reach, rates[:, 0], shown, cruise, edge - change, edge + change
        )

    motion, draws, store = module("followers.motion"), module("followers.draws"), module("blender.bake.store")
    wall = box((5, -2, 0), (5.2, 2, 9), location={"1": [0, 20, 0], "40": [0, -20, 0]})
    birds = baked_shot(shot(flock(emitter(12), followers=3), frames=40, obstacles=[wall]), tmp_path)
    stored = module("blender.bake.followers.installed").followers_of(birds.flock.bake.collection)
    flown, turns = (list(store.read(stored.chunks, 12, field)) for field in ("positions", "rotations"))
    samples, sampling = np.array(list(stored.samples())), module("followers.reach").Sampling(40, 24, False)
    assert samples[..., 0].min() < 0 < samples[..., 0].max() and samples[..., 3:].any()
    ranks, guides = np.divmod(np.arange(36), 12)
    for row in range(3, 38, 4):
        taps = list(map(tap, motion.tap_rows(row, 24, False)))
        placed = motion.placed(
            taps, guides, draws.Draws.made().of(guides, ranks), row / 24, birds.flock.settings.radius
        )
        played = np.array(list(matrices(row + 1).values()))
        np.testing.assert_allclose(played[:, :3, 3], placed.positions, atol=1e-3)
        axes = played[:, :3, :3] / np.linalg.norm(played[:, :3, :3], axis=1, keepdims=True)
        np.testing.assert_allclose(
            axes, module("spatial.quaternions").matrix_of(placed.rotations.T).transpose(2, 0, 1), atol=5e-3
        )


def test_very_many_get_one_blur_step_and_so_do_their_guides_unless_exact_or_set(monkeypatch):
    monkeypatch.setattr(module("blender.bake.followers.installed"), "MOST_FINELY_BLURRED", 5)
    settings = add_flock().flock.settings
    write(level_flight(2), "INSTANCES")

    def steps_with(followers):
        settings.followers = followers
        return [obj.cycles.motion_steps for obj in (*baked(), followers_object())]

    assert (steps_with(2), steps_with(3), steps_with(2)) == ([3, 3], [1, 1], [3, 3])
    camera = look_down((0.5, 0, 5), 4)
    bpy.ops.flock.update_look()
    assert steps_with(3) == [3, 1]
    bpy.data.objects.remove(camera)
    baked()[0].cycles.motion_steps = 2
    bpy.ops.flock.update_look()
    assert steps_with(3) == [2, 1]


def test_the_specks_that_speed_up_blur_change_no_pixel(monkeypatch, tmp_path):
    flock, pictures = add_flock(), []
    look_down((0.5, -4.5, 20), 9)
    set_up_cycles(96, 4)
    for most in (99, 0):
        monkeypatch.setattr(module("blender.bake.followers.player"), "MOST_FINELY_BLURRED", most)
        flock.flock.settings.followers = 0
        write(level_flight(2, 30), "INSTANCES")
        flock.flock.settings.followers = 6
        pictures.append(render(20, tmp_path))
    assert pictures[0][..., 3].sum() > 5
    np.testing.assert_allclose(*pictures, atol=1e-5)
