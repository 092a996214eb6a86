import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon.shot.species import SPECIES
from tests.measures import G, degrees_between, direction, gaps, norm, turned
from tests.sets import ALONE, emitter, flock, fly, shot, velocities


def test_no_wander_is_a_straight_line():
    flight = fly(shot(flock(emitter(1), weights={"wander": 0})))
    assert np.ptp(flight.positions[:, 0, 1:], axis=0).max() < 1e-3
    assert np.ptp(fly(shot(flock(emitter(1)))).positions[:, 0, 1]) > 0.2


@pytest.mark.parametrize("species", ["bat", "starling", "pigeon"])
def test_cruising_birds_do_not_twitch(species):
    flight = fly(shot(flock(emitter(40, size=[5, 5, 5]), species=species, weights={"wander": 0}), frames=200))
    for axis in ([0, -1, 0], [0, 0, 1]):  # yaw shows in the nose, and roll in the back
        change = np.diff(turned(flight.rotations[48:].astype(float), np.array(axis))[..., 1], axis=0)
        big = np.abs(change) > np.radians(0.25)
        reverses = (change[1:] * change[:-1] < 0) & big[1:] & big[:-1]
        assert not (reverses[2:] & reverses[1:-1] & reverses[:-2]).any()


def test_three_laps_then_straight_up_has_no_spin():
    goal = {"location": {1: [0, 0, 5], 400: [0, 0, 5], 401: [0, 0, 5000]}, "radius": 4, "on_arrival": "circle"}
    flight = fly(shot(flock(emitter(5), climb_angle=90, weights=ALONE), frames=700, fps=30, goals=[goal]))
    laps = np.unwrap(np.arctan2(flight.positions[:400, :, 1], flight.positions[:400, :, 0]), axis=0)
    assert (laps[-1] - laps[0] > 6 * np.pi).all()
    assert (direction(velocities(flight)[-100:])[..., 2] > 0.999).all()
    turn = degrees_between(flight.rotations[1:], flight.rotations[:-1])
    assert turn.max() < 20
    assert turn[-100:].max() < 1


def test_they_lean_into_a_turn_as_far_as_balances_it():
    goal = {"location": [0, 0, 5], "radius": 10, "on_arrival": "circle"}
    flight = fly(shot(flock(emitter(1), species="pigeon", weights=ALONE, speed=10), frames=300, goals=[goal]))
    inward = direction((goal["location"] - flight.positions[-2, 0]) * [1, 1, 0])
    lean = turned(flight.rotations[-2, 0], np.array([0, 0, 1])) @ inward
    pull = np.diff(velocities(flight), axis=0)[-1, 0] * 24 @ inward
    assert 7 < norm(goal["location"] - flight.positions[-2, 0]) < 13
    assert lean == pytest.approx(np.sin(np.arctan(pull / G)), abs=0.05)


@settings(max_examples=15)
@given(
    st.sampled_from(["bat", "starling", "pigeon"]),
    st.integers(0, 999),
    st.lists(st.floats(0, 100), min_size=5, max_size=5),
)
def test_limits_hold_at_any_weight(species, seed, strengths):
    weights = dict(zip([*ALONE, "goal"], strengths, strict=True))
    goal = {"location": [-10, 5, 40], "on_arrival": "circle"}
    limits = SPECIES[species].settings
    flight = fly(shot(flock(species=species, speed=limits["speed"], weights=weights), goals=[goal], seed=seed))
    velocity = velocities(flight)
    assert norm(np.diff(velocity, axis=0)).max() * 24 <= limits["acceleration"] * G * 1.02
    assert norm(velocity).max() <= limits["speed"] * limits["top_speed"] * 1.001
    assert norm(velocity).min() >= limits["speed"] * limits["lowest_speed"] * 0.98
    assert np.degrees(np.arcsin(np.abs(direction(velocity)[..., 2]))).max() <= limits["climb_angle"] + 2
    assert np.allclose(norm(flight.rotations), 1, atol=1e-5)


def test_two_on_a_collision_course_miss_though_cohesion_is_strong():
    one, other = (emitter(1, [-6 * side, 0, 5], size=[0, 0, 0], direction=[side, 0, 0]) for side in (1, -1))
    flight = fly(shot(flock(one, other, weights={"wander": 0, "cohesion": 10, "alignment": 0}), frames=300, fps=240))
    assert min(gaps(points).min() for points in flight.positions) > 0.3


def test_a_weight_can_be_keyed():
    flight = fly(shot(flock(emitter(1), weights={"wander": {36: 0, 37: 3}})))
    assert np.ptp(flight.positions[:36, 0, 1]) < 1e-3 < 0.2 < np.ptp(flight.positions[36:, 0, 1])


def test_boids_differ_a_little():
    flight = fly(shot(flock(weights=ALONE), frames=3))
    for share in (flight.size, norm(velocities(flight)[0]) / 8):
        assert share.std() > 0.01 and np.abs(share - 1).max() < 0.11


@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_a_volume_holds_them_against_a_goal_outside(shape):
    volume = {"shape": shape, "size": [24, 16, 12], "location": {1: [0, 0, 5], 300: [0, 10, 5]}}
    flight = fly(shot(frames=300, volumes=[volume], goals=[{"location": [100, 0, 5]}]))
    local = (flight.positions - np.linspace([0, 0, 5], [0, 10, 5], 300)[:, None]) / [12, 8, 6]
    assert (np.linalg.norm(local, np.inf if shape == "box" else 2, axis=-1) > 1).mean() < 0.005


@pytest.mark.parametrize(("species", "size"), [("pigeon", [112, 76, 56]), ("starling", [46, 30, 22])])
def test_a_group_drawn_along_a_side_turns_inwards_at_the_corner(species, size):
    volume = {"shape": "box", "size": size, "location": [0, 0, 5]}
    flight = fly(shot(flock(species=species), frames=400, volumes=[volume], goals=[{"location": [1000, 0, 5]}]))
    assert (np.abs(flight.positions - [0, 0, 5]) > np.divide(size, 2)).any(axis=-1).mean() < 0.025


def test_the_front_of_a_group_turns_at_a_side_while_the_rest_fly_on_towards_it():
    column = flock(emitter(300, (-70, 0, 5), size=[60, 10, 6]), species="pigeon", restlessness=0)
    volume = {"shape": "box", "size": [400, 400, 100], "location": [-200, 0, 5]}
    assert fly(shot(column, frames=144, volumes=[volume])).positions[..., 0].max() < 2


def test_range_keeps_them_near_home_until_there_is_a_goal():
    assert norm(fly(shot(flock(roam=8), frames=240)).positions - [0, 0, 5]).max() < 10
    assert not fly(shot(flock(roam=8), frames=240, goals=[{"location": [50, 0, 5]}])).alive[-1].any()


def test_a_climbing_bird_turns_about_on_the_level_and_not_over_the_top():
    climber = flock(emitter(1, direction=[1, 0, 0.4]), species="pigeon", weights={"wander": 0})
    heading = direction(velocities(fly(shot(climber, goals=[{"location": [-500, 0, 5]}]))))[:, 0]
    assert heading[-1, 0] < -0.8 and heading[:, 2].max() < heading[0, 2] + 0.01
