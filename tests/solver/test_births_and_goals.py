import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.measures import arrived, gaps, norm, turned
from tests.sets import ALONE, box, emitter, flock, fly, ground, shot, velocities, wall


@settings(max_examples=20)
@given(st.sampled_from(["box", "sphere"]), st.lists(st.floats(0, 6), min_size=3, max_size=3), st.integers(2, 500))
def test_newborns_never_touch_and_fly_at_cruise(shape, size, count):
    flight = fly(shot(flock(emitter(count, shape=shape, size=size, direction=[0, 0, 0]), weights=ALONE), frames=2))
    assert gaps(flight.positions[0]).min() > 0.3
    assert np.abs(norm(velocities(flight)) / 8 - 1).max() < 0.08


@pytest.mark.parametrize(("shape", "order"), [("box", np.inf), ("sphere", 2)])
def test_they_fill_a_turned_emitter(shape, order):
    source = emitter(300, shape=shape, size=[20, 6, 6], rotation=[1, 0, 0, 1])
    flight = fly(shot(flock(source), frames=2))
    reach = np.linalg.norm((flight.positions[0] - [0, 0, 5]) / [3, 10, 3], order, axis=1)
    assert 0.95 < reach.max() <= 1.0001
    assert (velocities(flight)[0, :, 1] > 7).all()


def test_a_mesh_gives_birth_on_its_front_by_area():
    vertices = [[0, 0, 0], [30, 0, 0], [30, 10, 0], [0, 10, 0], [40, 0, 0], [50, 0, 0], [50, 10, 0], [40, 10, 0]]
    source = {"shape": "mesh", "count": 400, "vertices": vertices, "faces": [[0, 1, 2, 3], [4, 5, 6, 7]]}
    flight = fly(shot(flock(source), frames=2))
    assert (flight.positions[0, :, 0] < 35).mean() == pytest.approx(0.75, abs=0.07)
    assert np.allclose(flight.positions[0, :, 2], 0.3) and (velocities(flight)[0, :, 2] > 0).all()


def test_a_stream_is_born_evenly_from_a_moving_emitter():
    source = emitter(100, {10: [0, 0, 5], 59: [0, 49, 5]}, frame_start=10, frame_end=59, size=[1, 1, 1])
    flight = fly(shot(flock(source)))
    born = flight.alive.argmax(axis=0)
    assert (born.min(), born.max()) == (9, 58) and np.bincount(born)[10:].max() <= 3
    assert np.abs(flight.positions[born, np.arange(100), 1] - (born - 9)).max() < 2
    assert np.isfinite(flight.positions).all()


def test_a_burst_shows_on_its_own_frame_at_any_rate():
    assert (fly(shot(flock(emitter(frame_start=11)), fps=25, frames=20)).alive.argmax(axis=0) == 10).all()


def test_nobody_is_born_under_the_ground_or_in_a_pillar():
    flight = fly(
        shot(
            flock(emitter(200, [0, 0, 1], size=[10, 10, 6])), frames=1, obstacles=[ground(), box((1, 1, 0), (4, 4, 9))]
        )
    )
    x, y, z = flight.positions[0].T
    assert (z > 0).all() and not ((x > 1) & (x < 4) & (y > 1) & (y < 4)).any()


def test_a_crowd_does_not_spill_through_a_wall():
    data = shot(flock(emitter(500, size=[0, 0, 0])), frames=1, obstacles=[wall((1, -30), (1, 30), 30, -30)])
    assert (fly(data).positions[0, :, 0] < 1).all()


@pytest.mark.parametrize("species", ["bat", "pigeon"])
def test_even_a_small_goal_close_behind_is_reached(species):
    goals = [{"location": [-1, 3, 5], "radius": 0.4}]
    assert not fly(shot(flock(emitter(8), species=species), frames=480, goals=goals)).alive[-1].any()


def test_goals_are_visited_in_turn():
    goals = [{"location": [20, 0, 5], "on_arrival": "next"}, {"location": [5, 12, 5]}]
    flight = fly(shot(frames=240, goals=goals))
    assert arrived(flight, goals[0]) == arrived(flight, goals[1]) == 1 and not flight.alive[-1].any()


def test_goals_can_form_a_loop():
    goals = [
        {"name": "a", "location": [15, 0, 5], "on_arrival": "next"},
        {"name": "b", "location": [-15, 0, 5], "on_arrival": "next", "next": "a"},
    ]
    x = fly(shot(flock(emitter(1)), frames=480, goals=goals)).positions[:, 0, 0]
    assert (np.diff(np.sign(x[24:])) != 0).sum() >= 4


def test_a_goal_out_of_reach_is_not_noticed():
    goal = {"location": [0, 40, 5]}
    assert np.array_equal(fly(shot(goals=[goal | {"reach": 10}])).positions, fly(shot()).positions)
    assert arrived(fly(shot(frames=200, goals=[goal | {"reach": 60}])), goal) == 1


def test_a_moving_goal_is_caught():
    goal = {"location": {1: [20, 0, 5], 300: [20, 50, 5]}}
    assert not fly(shot(frames=200, goals=[goal])).alive[-1].any()


def test_each_flock_heeds_only_its_own_goal():
    goals = [{"location": [20, 9, 5], "flocks": ["a"]}, {"location": [20, -9, 5], "flocks": ["b"]}]
    flight = fly(shot(flock(name="a"), flock(name="b", species="starling"), frames=200, goals=goals))
    assert (np.sign(flight.positions[-1, :, 1]) == 1 - 2 * flight.flock).all()


def test_an_emitter_centred_on_the_ground_gives_birth_above_it():
    assert (
        fly(shot(flock(emitter(100, [0, 0, 0], size=[4, 4, 4])), frames=1, obstacles=[ground()])).positions[..., 2] > 0
    ).all()


def test_a_flock_that_never_shows_is_named():
    assert "'Late' is born after" in fly(shot(flock(emitter(frame_start=99), name="Late"))).warnings[0]


@pytest.mark.parametrize("radius", [0.01, 0.15])
@pytest.mark.parametrize("fps", [24, 30])
def test_a_fast_emitter_leaves_an_even_trail(radius, fps):
    source = emitter(121, {1: [0, 0, 5], 1 + fps: [0, 30, 5]}, frame_end=1 + fps // 2, size=[0, 0, 0])
    flight = fly(shot(flock(source, radius=radius, weights=ALONE), fps=fps, frames=1 + fps // 2))
    np.testing.assert_allclose(np.diff(np.sort(flight.positions[-1, :, 1])), 0.125, atol=0.02)


def test_a_stream_from_a_point_leaves_it_one_by_one():
    source = emitter(49, frame_end=13, size=[0, 0, 0])
    flight = fly(shot(flock(source, radius=0.01, variation=0, weights=ALONE), frames=13))
    np.testing.assert_allclose(np.diff(np.sort(flight.positions[-1, :, 0])), 8 / 96, atol=0.01)


@pytest.mark.parametrize("shape", [{}, {"shape": "mesh"} | ground(9)], ids=["box", "floor"])
def test_newborns_with_no_direction_keep_within_their_climb_angle(shape):
    flight = fly(shot(flock(emitter(500, direction=[0, 0, 0], **shape), species="fish"), frames=1))
    noses = turned(flight.rotations[0], np.array([0, -1, 0]))
    assert 25 < np.degrees(np.arcsin(np.abs(noses[:, 2]))).max() <= 35.01


def test_a_deforming_emitter_gives_birth_where_it_then_is():
    low = ground(9)
    source = low | {"vertices": {1: low["vertices"], 21: (np.array(low["vertices"]) + [0, 0, 10]).tolist()}}
    flight = fly(shot(flock(emitter(21, (0, 0, 0), shape="mesh", frame_end=21, **source)), frames=21))
    np.testing.assert_allclose(flight.positions[np.arange(21), np.arange(21), 2], 0.3 + np.arange(21) / 2, atol=1e-3)
