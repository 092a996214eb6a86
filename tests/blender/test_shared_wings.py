"""In a large keyframe bake, far boids share their wingbeats and have no modifier."""

import bpy
import numpy as np
import pytest
from baked_scenes import add_flock, baked, data_names, level_flight, look_down, module, seen, write
from test_wings_in_bakes import beats_in, wing_heights


@pytest.fixture(autouse=True)
def a_few_are_many(monkeypatch):
    monkeypatch.setattr(module("blender.bake.dressing"), "MOST_KEYED_BOIDS", 3)


def own_wings():
    return [bool(boid.modifiers) for boid in baked()]


@pytest.mark.parametrize(("wing_speed", "time_scale"), [(1, 1), (0.5, 1), (1, 0.5)])
def test_they_beat_out_of_step_at_the_rate_that_is_set(wing_speed, time_scale):
    look = add_flock().flock.look
    write(level_flight(9, 25), "KEYFRAMES")
    look.wing_speed, look.time_scale = wing_speed, time_scale
    heights = wing_heights(1 + 24 * np.arange(50) / 50)
    assert not any(own_wings()) and np.abs(beats_in(heights) - 10 * wing_speed * time_scale).max() <= 1
    assert heights.std(axis=1).min() > 0.3 * heights.std(axis=0).mean()


def test_gulls_mostly_glide_unless_told_not_to():
    look = add_flock(frames=150, species="gull").flock.look
    write(level_flight(6, 150), "KEYFRAMES")

    def share_still():
        return np.mean(np.abs(np.diff(wing_heights(range(1, 150, 3)), axis=0)) < 1e-6)

    assert 0.5 < share_still() < 0.85
    look.gliding = 0
    assert share_still() == 0


@pytest.mark.long
def test_those_that_land_or_come_near_and_heroes_have_the_wings_of_a_small_bake(monkeypatch):
    flock, flight = add_flock(), level_flight(5, climb=2)
    flock.flock.look.detail, flight.state[8:, 1] = "LOW", module("flight.arrays").Activity.LANDING
    flight.positions[..., 0] *= 100
    names = data_names()
    with monkeypatch.context() as patch:
        patch.setattr(module("blender.bake.dressing"), "MOST_KEYED_BOIDS", 5)
        write(flight, "KEYFRAMES")
    expected = [boid.vertices for boid in seen(5.3)]
    write(flight, "KEYFRAMES")
    assert own_wings() == [False, True, False, False, False]
    camera = look_down((0, 0, 10), 6)
    bpy.ops.flock.update_look()
    hero = module("blender.takes.heroes").promote(bpy.context.scene, flock, 2)
    np.testing.assert_allclose([boid.vertices for boid in seen(5.3)[:3]], expected[:3], atol=1e-4)
    assert own_wings() == [True, True, False, False, False]
    bpy.data.objects.remove(camera)
    bpy.ops.flock.update_look()
    assert own_wings() == [False, True, False, False, False] and hero.modifiers
    bpy.ops.flock.clear_bake()
    assert data_names()["shape_keys"] == names["shape_keys"] and len(bpy.data.actions) == len(names["actions"]) + 1


def test_a_lock_keeps_their_wings_and_a_swapped_material_stays():
    add_flock(6, 12)
    bpy.ops.flock.bake(method="KEYFRAMES")
    baked()[0].data.materials[0] = bpy.data.materials.new("Mine")
    expected, settings = [boid.vertices for boid in seen(4.5)], bpy.context.scene.flock
    settings.use_lock, settings.lock_frame = True, 6
    look_down((0, 0, 10), 6)
    bpy.ops.flock.bake(method="KEYFRAMES")
    np.testing.assert_allclose([boid.vertices for boid in seen(4.5)], expected, atol=1e-5)
    assert all(boid.materials == ["Mine"] for boid in seen(4.5))
