import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, go_to, module
from scenes import add_flock, exported, exported_flight, import_shot
from takes import lock
from test_export import round_trip

from tests.blender.previews import assert_same_take, part, previewed
from tests.sets import emitter, flock, shot


def drawn(frame):
    items = go_to(frame).object_instances
    boids = (item.matrix_world for item in items if item.object.type == "MESH" and item.object.data.polygons)
    return np.array([matrix.translation[:] for matrix in boids if matrix.median_scale > 0])


def starlings(count, simulated, frames=8):
    birds, births = add_flock(count, frames, species="starling")
    birds.flock.settings.simulated = simulated
    return birds, births


def nearest(points):
    return np.sort(np.linalg.norm(points[:: len(points) // 400, None] - points, axis=2), axis=1)[:, 1]


@pytest.mark.parametrize("method", METHODS)
def test_the_count_is_drawn_and_followers_multiply_it_in_the_same_take(method):
    birds, births = starlings(107, 20)
    bpy.ops.flock.bake(method=method)
    first = drawn(5)
    assert len(first) == 107 and birds.flock.bake.count == 20
    birds.flock.settings.followers = 2
    assert len(drawn(5)) == 321 and not module("blender.takes.changes").changes(bpy.context.scene)
    assert {*map(tuple, first)} < {*map(tuple, drawn(5))}
    birds.flock.settings.followers, births.flock.emitter.count = 0, 20
    bpy.ops.flock.update_look()
    assert len(drawn(5)) == 107
    bpy.ops.flock.bake(method=method)
    assert len(drawn(5)) == 20


@pytest.mark.long
def test_followers_are_spaced_as_starlings_are():
    starlings(12_000, 600)
    bpy.ops.flock.bake(method="INSTANCES")
    gaps = nearest(drawn(8))
    assert 0.7 < gaps.mean() < 1.5 and (gaps < 0.4).mean() < 0.1


def test_an_exported_shot_flies_as_the_bake_does(tmp_path):
    _, births = starlings(300, 40)
    bpy.ops.flock.bake(method="INSTANCES")
    flown = exported_flight(tmp_path).positions
    assert flown.shape[1] == 40 and np.linalg.norm(flown[7][:, None] - drawn(8), axis=2).min(axis=1).max() < 1e-3
    np.testing.assert_allclose(flown[0].mean(axis=0), births.matrix_world.translation, atol=0.01)


def test_the_preview_shows_the_same_take_with_its_followers(tmp_path):
    starlings(300, 40)
    scheduler = previewed()
    assert_same_take(scheduler, exported_flight(tmp_path))
    assert part("status").follower_share(scheduler) == "260 of 260 followers"
    bpy.context.window_manager.flock_preview.enabled = False


def test_an_export_has_the_whole_count(tmp_path):
    starlings(23, 5, frames=3)
    bpy.ops.flock.bake(method="INSTANCES")
    before = drawn(2)
    round_trip(tmp_path, "abc")
    after = drawn(2)
    assert len(after) == 23 and np.linalg.norm(before[:, None] - after, axis=2).min(axis=1).max() < 1e-3


def test_a_lock_keeps_its_frames_and_names_the_number_to_simulate():
    birds, _ = starlings(200, 30, frames=16)
    bpy.ops.flock.bake(method="INSTANCES")
    before = drawn(8), drawn(16)
    lock(8)
    bpy.ops.flock.bake()
    np.testing.assert_allclose(drawn(16), before[1], atol=1e-3)
    bpy.context.scene.flock.seed += 1
    bpy.ops.flock.bake()
    np.testing.assert_array_equal(drawn(8), before[0])
    birds.flock.settings.simulated = 50
    with pytest.raises(RuntimeError, match="set Simulated to 30"):
        bpy.ops.flock.bake()


def test_typing_a_large_count_does_what_the_operator_does(tmp_path):
    add_flock(1_000_000, species="starling")
    _, births = add_flock(2000, species="starling")
    births.flock.emitter.count = 1_000_000
    added, typed = exported(tmp_path)["flocks"]
    for birds in (added, typed):
        del birds["name"], birds["emitters"][0]["name"]
    assert typed == added


def test_a_new_count_leaves_what_the_artist_has_set():
    birds, births = add_flock(2000, species="starling")
    birds.flock.settings.roam, births.scale, births.location = 75, (2, 3, 4), (1, 1, 1)
    births.flock.emitter.count = 50_000
    assert (birds.flock.settings.roam, births.scale[:], births.location[:]) == (75, (2, 3, 4), (1, 1, 1))


def test_a_preroll_and_auto_preroll_replace_each_other():
    settings = add_flock(species="starling")[0].flock.settings
    assert settings.auto_preroll
    settings.preroll = 3
    assert not settings.auto_preroll
    settings.auto_preroll = True
    assert settings.auto_preroll and settings.preroll == 0


@pytest.mark.parametrize(
    "named", [{}, {"auto_preroll": True, "auto_followers": True}, {"preroll": 2, "auto_preroll": True}]
)
def test_an_imported_shot_keeps_its_preroll_and_count(named, tmp_path):
    import_shot(tmp_path, shot(flock(emitter(30_000), species="starling", **named)))
    (birds,) = exported(tmp_path)["flocks"]
    assert birds["emitters"][0]["count"] == 30_000 and birds["preroll"] == named.get("preroll", 0)
    assert birds["auto_followers"] == birds["auto_preroll"] == ("auto_followers" in named)
