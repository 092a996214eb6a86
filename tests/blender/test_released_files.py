"""Scenes and presets that a release saved still open, play and bake on."""

import ast
import json

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import METHODS, go_to, module, positions, seen
from tests.blender.scenes import add_flock, exported, key
from tests.blender.takes import reopen
from tests.blender.test_changes_and_report import changes
from tests.released import FIRST_RELEASE, RELEASES, lost

LOCKED_FRAMES, LATER_FRAMES = (1, 5, 9.5, 12), (18, 24)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=METHODS)
def method(request, release):
    bpy.ops.wm.open_mainfile(filepath=str(release / f"{request.param.lower()}.blend"))
    return request.param


def assert_drawn_as_released(release, method, frames):
    """The bounds tell of wings and sizes."""
    with np.load(release / f"{method.lower()}.npz") as stored:
        for frame in frames:
            boids = seen(frame)
            # Between frames, where followers always are, 5.2 rounds rotations differently.
            close = {"rtol": 0, "atol": 5e-4 if release != FIRST_RELEASE else 1e-4 if frame % 1 else 1e-5}
            bounds = [[boid.vertices.min(axis=0), boid.vertices.max(axis=0)] for boid in boids]
            np.testing.assert_allclose([boid.matrix for boid in boids], stored[f"matrices {frame}"], **close)
            np.testing.assert_allclose(bounds, stored[f"bounds {frame}"], **close)


def matrices(frames):
    return [[boid.matrix.tolist() for boid in seen(frame)] for frame in frames]


def hero_matrices():
    return [np.array(bpy.data.objects["Hero"].evaluated_get(go_to(f)).matrix_world).tolist() for f in range(1, 25)]


def test_the_preset_applies(release, tmp_path):
    add_flock()
    bpy.ops.flock.apply_preset(filepath=str(release / "crow.preset"))
    saved = ast.literal_eval((release / "crow.preset").read_text(encoding="utf-8"))
    del saved["version"]
    assert lost(saved, exported(tmp_path)["flocks"][0]) == []


def test_the_bake_plays_the_same(release, method):
    assert_drawn_as_released(release, method, LOCKED_FRAMES + LATER_FRAMES)


def test_the_settings_are_whole(release, method, tmp_path):
    assert lost(json.loads((release / "scene.json").read_bytes()), exported(tmp_path)) == []
    scene, crows, hero = bpy.context.scene.flock, bpy.data.objects["Crows"], bpy.data.objects["Hero"].flock.hero
    assert (scene.method, scene.use_lock, scene.lock_frame) == (method, True, 12)
    assert (crows.flock.look.wing_speed, crows.flock.look.gliding, crows.flock.look.exact_wings) == (0.75, 0.5, 2)
    assert (hero.flock, hero.index) == (crows, 1)


def test_the_take_is_out_of_date_only_after_a_change(method):
    assert changes() == []
    bpy.data.objects["Gate"].location.x += 1
    assert changes() == ["goals"]


def test_a_bake_under_the_lock_keeps_the_locked_frames_and_the_hero(release, method):
    locked, later, hero = matrices(LOCKED_FRAMES), matrices(LATER_FRAMES), hero_matrices()
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake()
    assert matrices(LOCKED_FRAMES) == locked and hero_matrices() == hero
    assert matrices(LATER_FRAMES) != later
    if release != FIRST_RELEASE:  # whose creatures were others
        assert_drawn_as_released(release, method, LOCKED_FRAMES)


def test_nothing_follows_the_edited_path_of_a_hero_with_a_key_on_every_frame(method):
    def keys():
        return [[point.co[:] for point in c.keyframe_points] for c in curves_of(hero) if c.data_path != "location"]

    hero, curves_of = bpy.data.objects["Hero"], module("blender.versions").curves_of
    before = keys()
    key(hero, "location", {18: (0, 0, 50)})
    assert hero_matrices()[17][2][3] > 40 and keys() == before


def test_the_hidden_boid_can_be_shown(method):
    before = {tuple(place) for place in positions(24)}
    bpy.ops.flock.show_boids(flock="Crows", index=2)
    after = {tuple(place) for place in positions(24)}
    assert before < after and len(after - before) == 1 + bpy.data.objects["Crows"].flock.settings.followers


def test_a_setting_that_a_scene_never_had_keeps_its_old_value_and_the_take_stays_up_to_date(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(FIRST_RELEASE / "keyframes.blend"))
    reopen(tmp_path)
    assert [flock["avoids_flocks"] for flock in exported(tmp_path)["flocks"]] == [False, False] and changes() == []
    add_flock()
    assert exported(tmp_path)["flocks"][-1]["avoids_flocks"]


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)
def test_a_retimed_lock_keeps_what_it_showed_with_its_followers(release):
    bpy.ops.wm.open_mainfile(filepath=str(release / "retimed.blend"))
    assert_drawn_as_released(release, "retimed", LOCKED_FRAMES + LATER_FRAMES)
    assert changes() == [] and bpy.context.scene.flock.lock_frame in (12, 13)
    later = matrices([24])
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake()
    assert_drawn_as_released(release, "retimed", LOCKED_FRAMES)
    assert matrices([24]) != later
