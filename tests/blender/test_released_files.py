"""Scenes and presets that a release saved still open, play and bake on."""

import ast
import json

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import METHODS, go_to, positions, seen
from tests.blender.scenes import add_flock, exported
from tests.blender.test_changes_and_report import changes
from tests.released import RELEASE, lost

LOCKED_FRAMES, LATER_FRAMES = (1, 5, 9.5, 12), (18, 24)


@pytest.fixture(params=METHODS)
def method(request):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASE / f"{request.param.lower()}.blend"))
    return request.param


def assert_drawn_as_released(method, frames):
    """The bounds tell of wings and sizes."""
    with np.load(RELEASE / f"{method.lower()}.npz") as stored:
        for frame in frames:
            boids = seen(frame)
            close = {"rtol": 0, "atol": 1e-4 if frame % 1 else 1e-5}  # between frames, 5.2 rounds rotations differently
            bounds = [[boid.vertices.min(axis=0), boid.vertices.max(axis=0)] for boid in boids]
            np.testing.assert_allclose([boid.matrix for boid in boids], stored[f"matrices {frame}"], **close)
            np.testing.assert_allclose(bounds, stored[f"bounds {frame}"], **close)


def matrices(frames):
    return [[boid.matrix.tolist() for boid in seen(frame)] for frame in frames]


def hero_matrices():
    return [np.array(bpy.data.objects["Hero"].evaluated_get(go_to(f)).matrix_world).tolist() for f in range(1, 25)]


def test_the_preset_applies(tmp_path):
    add_flock()
    bpy.ops.flock.apply_preset(filepath=str(RELEASE / "crow.preset"))
    saved = ast.literal_eval((RELEASE / "crow.preset").read_text(encoding="utf-8"))
    del saved["version"]
    assert lost(saved, exported(tmp_path)["flocks"][0]) == []


def test_the_bake_plays_the_same(method):
    assert_drawn_as_released(method, LOCKED_FRAMES + LATER_FRAMES)


def test_the_settings_are_whole(method, tmp_path):
    assert lost(json.loads((RELEASE / "scene.json").read_bytes()), exported(tmp_path)) == []
    scene, crows, hero = bpy.context.scene.flock, bpy.data.objects["Crows"], bpy.data.objects["Hero"].flock.hero
    assert (scene.method, scene.use_lock, scene.lock_frame) == (method, True, 12)
    assert (crows.flock.look.wing_speed, crows.flock.look.gliding, crows.flock.look.exact_wings) == (0.75, 0.5, 2)
    assert (hero.flock, hero.index) == (crows, 1)


def test_the_take_is_out_of_date_only_after_a_change(method):
    assert changes() == []
    bpy.data.objects["Gate"].location.x += 1
    assert changes() == ["goals"]


def test_a_bake_under_the_lock_keeps_the_locked_frames_and_the_hero(method):
    locked, later, hero = matrices(LOCKED_FRAMES), matrices(LATER_FRAMES), hero_matrices()
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake()
    assert matrices(LOCKED_FRAMES) == locked and hero_matrices() == hero
    assert matrices(LATER_FRAMES) != later
    assert_drawn_as_released(method, LOCKED_FRAMES)


def test_the_hidden_boid_can_be_shown(method):
    before = {tuple(place) for place in positions(24)}
    bpy.ops.flock.show_boids(flock="Crows", index=2)
    after = {tuple(place) for place in positions(24)}
    assert before < after and len(after - before) == 1
