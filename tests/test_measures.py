"""Flights made by hand, whose measures are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flock_addon import Flight, parse_shot, simulate
from flock_addon.analysis import structure
from flock_addon.analysis.measures import arrivals, crossings, near_misses, peak_pull, series
from flock_addon.flight.arrays import Activity
from tests import measures as brute
from tests.sets import emitter, flock, shot, wall

SECONDS = np.arange(25)[:, None, None] / 24


def by_hand(positions, counts=None, alive=None, **more):
    """A shot of starlings, whose wingspan is 0.4 m, and a flight that fits it."""
    frames, size = positions.shape[:2]
    counts = counts or [size]
    flocks = (flock(emitter(count), species="starling", radius=0.2, spacing=3, speed=10) for count in counts)
    alive = np.ones((frames, size), bool) if alive is None else alive
    rotations, state = np.tile([1.0, 0, 0, 0], (frames, size, 1)), np.zeros((frames, size), np.uint8)
    owners = np.repeat(np.arange(len(counts)), counts)
    flight = Flight(positions.astype(np.float32), rotations, alive, state, owners, np.ones(size), 24, 1, ())
    return parse_shot(shot(*flocks, frames=frames, **more)), flight


def lattice(*sides):
    return np.indices(sides).reshape(3, -1).T - (np.array(sides) - 1) / 2


def test_a_level_lattice_in_straight_flight():
    points = lattice(41, 21, 11)
    points = points[((points / [20, 10, 5]) ** 2).sum(axis=1) <= 1] * 0.9
    found = series(*by_hand(points + SECONDS[:3] * [6, 8, 0]), 0, rows=[1])
    assert found.frames.tolist() == [2] and found.flying[0] == len(points)
    assert np.allclose([found.speed, found.spacing, found.extent], [[10], [0.9], [36]], rtol=1e-3)
    assert np.allclose([found.polarisation, found.levelness, found.group_share], 1)
    assert np.allclose([found.thickness, found.width, found.length], [[9], [18], [36]], rtol=0.03)
    assert found.crowding[0] == 0 and found.pull[0] < 0.01 and np.isnan(found.correlation_length[0])


def test_shape_is_of_the_largest_group_and_flocks_are_measured_apart():
    upright, small, other = lattice(10, 2, 6), lattice(4, 5, 2) + [0, 50, 0], lattice(3, 3, 3) * 0.3
    paths = [upright + SECONDS * [10, 0, 0], small - SECONDS * [10, 0, 0], other + SECONDS * [0, 0, 5]]
    made = by_hand(np.concatenate(paths, axis=1), [160, 27])
    first, second = series(*made, 0), series(*made, 1)
    assert np.allclose([first.group_share, first.polarisation, first.group_polarisation], [[0.75], [0.5], [1]])
    assert np.allclose(first.levelness, 0, atol=1e-4) and np.allclose(first.spacing, 1, atol=1e-4)
    assert np.allclose([second.speed, second.spacing, second.crowding], [[5], [0.3], [1]], atol=1e-3)


@pytest.mark.parametrize("wavelength", [20, 40])
def test_a_wave_of_velocity_stops_agreeing_after_a_quarter_of_its_length(wavelength):
    along = np.linspace(0, 200, 1000)
    points, phase = np.outer(along, [1, 0, 0]), 2 * np.pi * along / wavelength
    velocities = np.array([10 + 0 * phase, np.cos(phase), np.sin(phase)]).T
    found = series(*by_hand(points + (SECONDS[:3] - 1 / 24) * velocities), 0, rows=[1])
    assert found.correlation_length[0] == pytest.approx(wavelength / 4, rel=0.08)
    assert found.correlation_share[0] == pytest.approx(found.correlation_length[0] / 200)


def test_one_close_pair_that_disagrees_does_not_end_the_correlation():
    points = np.concatenate([lattice(8, 8, 3), [[0.6, 0.5, 0]]]).T
    velocities = points * [[1], [0], [0]]
    whole = structure.correlation_length(points, velocities, 10)
    velocities[0, -1] *= -1
    assert whole > 3 and structure.correlation_length(points, velocities, 10) == pytest.approx(whole, rel=0.05)


def test_boids_that_ignore_each_other_have_next_to_no_correlation_length():
    random = np.random.default_rng(1)
    positions = random.uniform(0, 20, (1500, 3)) + SECONDS[:3] * random.normal(0, 3, (1500, 3))
    found = series(*by_hand(positions), 0, rows=[1])
    assert found.correlation_share[0] < 0.08 and found.polarisation[0] < 0.1


@given(st.integers(0, 999), st.integers(2, 12), st.sampled_from([0.5, 4, 30, 3000]))
def test_spacing_groups_and_extent_agree_with_brute_force(seed, count, spread):
    points = np.random.default_rng(seed).normal(100, spread, (count, 3)).astype(np.float32).astype(float)
    found, gaps = series(*by_hand(np.array([points, points])), 0), brute.gaps(points)
    assert np.allclose(found.spacing, gaps.min(axis=1).mean())
    assert np.allclose(found.group_share, brute.largest_group(points))
    assert structure.extent(points.T) == pytest.approx(gaps[np.isfinite(gaps)].max(), rel=0.02)


def test_a_turn_pulls_its_known_g_and_a_birth_pulls_none():
    turn = SECONDS[:, 0] * 2
    positions = np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=2) * 5
    alive = np.arange(25)[:, None] >= 10
    positions[~alive] = 500
    made = by_hand(positions, alive=alive)
    assert peak_pull(made[1], 0)[0] == pytest.approx(20 / 9.81, rel=0.01)
    found = series(*made, 0)
    assert found.frames[0] == 11 and np.allclose(found.speed, 10, rtol=0.01) and np.isnan(found.spacing).all()


def test_near_misses_count_each_boid_once_and_leave_out_the_perched():
    starts = np.array([[-5, 0, 5], [5, 0.3, 5], [-5, 9.9, 5], [-5, 5, 5]])
    positions = starts + SECONDS * np.array([[10, 0, 0], [-10, 0, 0], [10, 0, 0], [10, 0, 0]])
    made = by_hand(positions, obstacles=[wall((-1, 10), (1, 10), 9)])
    assert near_misses(*made) == [(2, 1, 13, 25)]
    made[1].state[:5, 2] = Activity.PERCHED
    assert near_misses(*made) == [(2, 0, 13, 25)]
    made[1].state[:, 1:3] = Activity.PERCHED
    assert near_misses(*made) == [(0, 0, None, 25)]


def test_crossings_of_still_moving_and_other_flocks_obstacles():
    positions = np.array([[-5.1, 0, 2], [-5.1, 0, 20], [30, 0, 2]]) + SECONDS * np.array([[10, 0, 0]] * 2 + [[0] * 3])
    still = wall((0, -5), (0, 5), 9)
    sweeping = still | {"location": {"1": [20, 0, 0], "25": [41, 0, 0]}}
    assert crossings(*by_hand(positions)) == [None]
    assert crossings(*by_hand(positions, obstacles=[still])) == [1]
    assert crossings(*by_hand(positions, [2, 1], obstacles=[still, sweeping])) == [1, 1]


def test_only_a_last_goal_counts_even_when_it_is_passed_between_frames():
    positions = np.array([[0, 0, 0], [0, 3, 0], [0, 6, 0]]) + SECONDS * [24, 0, 0]
    goals = [{"location": [at, y, 0], "radius": 0.2, "on_arrival": "next"} for at, y in ((5, 3), (10.5, 0))]
    assert arrivals(*by_hand(positions, goals=goals)) == [(1, 3)]
    assert arrivals(*by_hand(positions)) == [(None, 3)]


@pytest.mark.parametrize("fps", [10, 24, 60])
@pytest.mark.parametrize(
    "end", [{"goals": [{"location": [20, 0, 5]}]}, {"paths": [{"points": [[0, 0, 5], [10, 3, 5], [20, 0, 5]]}]}]
)
def test_those_who_vanish_at_their_end_have_arrived(fps, end):
    flown = parse_shot(shot(flock(emitter(30, frame_end=3 * fps)), frames=4 * fps, fps=fps, **end))
    flight = simulate(flown)
    gone = int((~flight.alive[-1]).sum())
    assert 5 < gone < 25 and arrivals(flown, flight) == [(gone, 30)]


def test_those_who_wheel_round_a_goal_have_arrived():
    flown = parse_shot(shot(frames=96, goals=[{"location": [15, 0, 5], "radius": 3, "on_arrival": "circle"}]))
    assert arrivals(flown, simulate(flown)) == [(40, 40)]
