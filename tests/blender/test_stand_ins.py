"""The viewport shows keyed boids as shared loops, and a render shows their own wings."""

import bpy
import numpy as np
import pytest
from baked_scenes import (
    add_flock,
    baked,
    data_names,
    level_flight,
    look_down,
    module,
    render,
    seen,
    set_up_cycles,
    write,
)
from libraries import baked_library, drawn_on
from test_wings_in_bakes import beats_in, wing_heights


@pytest.fixture(autouse=True)
def a_few_are_many(monkeypatch):
    monkeypatch.setattr(module("blender.bake.stand_ins"), "MOST_WITHOUT", 1)


def write_without(flight, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(module("blender.bake.stand_ins"), "MOST_WITHOUT", 99)
        write(flight, "KEYFRAMES")


def landing(count, frames=40):
    """Boid 1 sits from frame 13 on."""
    flight, activity = level_flight(count, frames, speed=2), module("flight.arrays").Activity
    flight.state[4:12, 1], flight.state[12:, 1] = activity.LANDING, activity.PERCHED
    flight.positions[12:, 1] = flight.positions[12, 1]
    return flight


def spans(frame):
    return np.array([np.ptp(boid.shape[:, 0]) for boid in seen(frame)])


def test_they_beat_out_of_step_at_low_detail_and_a_switch_shows_what_renders(monkeypatch):
    look, flight = add_flock().flock.look, level_flight(9, 25)
    look.detail = "MEDIUM"
    write_without(flight, monkeypatch)
    exact = [boid.vertices for boid in seen(5.3)]
    write(flight, "KEYFRAMES")
    heights = wing_heights(1 + 24 * np.arange(50) / 50)
    assert np.abs(beats_in(heights) - 10).max() <= 1 and heights.std(axis=1).min() > 0.3 * heights.std(axis=0).mean()
    assert len(seen(1)[0].shape) < len(exact[0]) / 4
    look.exact_viewport = True
    np.testing.assert_allclose([boid.vertices for boid in seen(5.3)], exact, atol=1e-6)
    write(flight, "KEYFRAMES")
    np.testing.assert_allclose([boid.vertices for boid in seen(5.3)], exact, atol=1e-6)


def test_a_render_with_motion_blur_is_as_without_them(monkeypatch, tmp_path):
    add_flock(species="pigeon")
    flight = landing(3)
    look_down((1, -1, 5), 3.5)
    set_up_cycles(48, 4)
    write_without(flight, monkeypatch)
    expected = render(24, tmp_path)
    write(flight, "KEYFRAMES")
    assert expected[..., 3].sum() > 10
    np.testing.assert_allclose(render(24, tmp_path), expected, atol=1e-4)


@pytest.mark.parametrize("time_scale", [1, 0.5])
def test_one_that_lands_folds_its_wings_then(time_scale):
    look = add_flock(frames=80, species="pigeon").flock.look
    write(landing(3), "KEYFRAMES")
    look.time_scale = time_scale

    def widest(frames):
        return np.max([spans(frame / time_scale) for frame in frames], axis=0)

    assert (widest(range(1, 6)) > 0.5).all()
    assert (widest(range(34, 39)) > 0.3).tolist() == [True, False, True]


@pytest.mark.parametrize(("species", "power"), [("crow", 1), ("sparrow", 2)])
def test_they_glide_or_close_their_wings_when_their_own_do(species, power):
    look, flight = add_flock(species=species).flock.look, level_flight(2, 24)
    flight.positions[:, 1, 2] = -4.9 * (np.arange(24) / 24) ** power
    write(flight, "KEYFRAMES")

    def beating():
        return (np.ptp(wing_heights(np.linspace(18, 22, 9)), axis=0) > 1e-6).tolist()

    assert beating() == [True, False]
    look.gliding = 0
    assert beating() == [True, True]


def test_a_hero_shows_its_own_wings_and_nothing_is_left_behind(monkeypatch):
    flock, flight = add_flock(species="pigeon"), landing(3)
    write_without(flight, monkeypatch)
    exact, names = seen(8.5)[1].shape, data_names()
    write(flight, "KEYFRAMES")
    write_without(flight, monkeypatch)
    assert {kind: len(found) for kind, found in data_names().items()} == {k: len(v) for k, v in names.items()}
    np.testing.assert_allclose(seen(8.5)[1].shape, exact, atol=1e-6)
    write(flight, "KEYFRAMES")
    module("blender.takes.heroes").promote(bpy.context.scene, flock, 1)
    np.testing.assert_allclose(seen(8.5)[1].shape, exact, atol=0.01)


def test_a_material_given_to_one_goes_to_all_at_any_detail_and_stays():
    look, flight = add_flock().flock.look, level_flight(12)
    look.detail = "MEDIUM"
    write(flight, "KEYFRAMES")
    bpy.context.view_layer.update()
    baked()[0].data.materials[0] = bpy.data.materials.new("Mine")
    bpy.context.view_layer.update()
    look.exact_viewport = True
    assert all(boid.materials[0] == "Mine" for boid in seen(3))
    write(flight, "KEYFRAMES")
    assert all(boid.materials == ["Mine"] for boid in seen(3))


def test_the_keys_that_fold_them_are_no_edits_and_go_with_their_bake():
    add_flock(frames=40, species="pigeon")
    write(landing(3), "KEYFRAMES")
    write(landing(3), "KEYFRAMES")
    assert not any(module("blender.bake.refilling").artists_curves(boid) for boid in baked())
    assert all(module("blender.bake.edited_keys").edited_frames(boid) == [] for boid in baked())
    assert spans(36)[1] < 0.3
    write(level_flight(3, 40), "KEYFRAMES")
    assert max(spans(frame)[1] for frame in range(34, 39)) > 0.5


def test_a_linked_bake_shows_the_same_and_no_more(tmp_path):
    drawn = baked_library(path := tmp_path / "birds.blend", "KEYFRAMES")
    bpy.ops.wm.link(directory=f"{path}/Collection/", filename="Birds")
    np.testing.assert_allclose(drawn_on(2, 5), drawn, atol=1e-5)
