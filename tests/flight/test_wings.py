import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon.flight.arrays import Activity, Flight
from flock_addon.flight.footing import FLARED, FOLDED, LEAPING
from flock_addon.flight.wings import ABSENT, WINGBEATS, moments, wingbeat_of


def straight(count=40, seconds=4, fps=24.0, climb=0.0, gain=0.0):
    times = np.arange(round(seconds * fps) + 1)[:, None, None] / fps
    positions = np.zeros((count, 3)) + times * (0, -10, climb) + times**2 / 2 * (0, -gain, 0)
    shape = positions.shape[:2]
    rotations = np.tile(np.float32([1, 0, 0, 0]), (*shape, 1))
    alive, state = np.ones(shape, bool), np.zeros(shape, np.uint8)
    cast = np.zeros(count, int), np.ones(count, np.float32)
    return Flight(positions.astype(np.float32), rotations, alive, state, *cast, fps, 1, ())


def track(flight, field, species="goose", columns=None):
    columns = np.arange(len(flight.flock)) if columns is None else columns
    return np.array([getattr(moment, field) for moment in moments(flight, columns, wingbeat_of(species))])


@pytest.mark.parametrize("species", WINGBEATS)
def test_each_boid_has_its_own_rate_near_its_species_at_any_frame_rate(species):
    phases = [track(straight(fps=fps), "phase", species) for fps in (24, 60)]
    rates = (phases[0][-1] - phases[0][0]) / 4
    np.testing.assert_allclose(rates, WINGBEATS[species].rate, rtol=0.1)
    np.testing.assert_allclose(phases[1][-1], phases[0][-1], atol=0.02)
    assert len(np.unique(rates)) == 40 and np.ptp(phases[0][0]) > 0.8


@pytest.mark.parametrize("effort", [{"climb": 3}, {"gain": 3}])
def test_climbing_and_speeding_up_take_harder_and_faster_beats(effort):
    assert track(straight(**effort), "stroke")[24:].min() > 1.1 * track(straight(), "stroke").max()
    assert (track(straight(**effort), "phase")[-1] > track(straight(), "phase")[-1] + 1).all()


def test_birds_glide_down_a_slope_on_which_bats_still_beat():
    assert track(straight(climb=-2), "stroke", "goose").max() == 0
    assert track(straight(climb=-2), "stroke", "bat").min() > 0.9


def test_starlings_rest_between_bursts_but_not_all_at_once():
    gliding = track(straight(), "stroke", "starling") < 0.5
    assert gliding.any(axis=0).all() and 0.15 < gliding.mean() < 0.45 and gliding.mean(axis=1).max() < 0.6


def test_landing_flares_then_folds_without_a_snap():
    flight = straight(climb=-3)
    flight.state[24:48], flight.state[48:] = Activity.LANDING, Activity.PERCHED
    settle = track(flight, "settle")[:, 0]
    np.testing.assert_allclose(settle[[23, 47, -1]], [0, FLARED, FOLDED], atol=1e-6)
    assert np.abs(np.diff(settle)).max() < 0.25 and track(flight, "stroke")[47].min() > 1


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 999), st.sampled_from([0.5, 23.976, 240]), st.integers(1, 9), st.sampled_from(list(WINGBEATS)))
def test_any_flight_gives_sound_wings(seed, fps, frames, species):
    random = np.random.default_rng(seed)
    flight = straight(6, (frames - 1) / fps, fps)
    flight.positions[:] = random.normal(size=flight.positions.shape) * random.choice([0, 1, 100])
    born, rows = random.integers(0, frames, 6), np.arange(frames)[:, None]
    flight.alive[:] = (rows >= born) & (rows < born + random.integers(1, 9, 6))
    before = flight.positions.copy()
    phase, stroke, positions = (track(flight, field, species) for field in ("phase", "stroke", "positions"))
    assert (
        (np.diff(phase, axis=0) > 0).all() and stroke.min() >= -WINGBEATS[species].closes - 1e-6 and stroke.max() < 1.21
    )
    np.testing.assert_array_equal(track(flight, "state") != ABSENT, flight.alive)
    np.testing.assert_array_equal(positions[np.maximum(born - 1, 0), range(6)], before[born, range(6)])
    np.testing.assert_array_equal(flight.positions, before)
    np.testing.assert_array_equal(track(flight, "phase", species, np.array([1, 4])), phase[:, [1, 4]])


def test_gulls_mostly_glide_and_crows_row_on():
    assert (track(straight(seconds=12), "stroke", "gull") < 0.5).mean() > 0.6
    assert track(straight(seconds=12), "stroke", "crow").min() > 0.9


@pytest.mark.parametrize("fps", [24, 60])
def test_a_sparrow_beats_as_it_pushes_and_closes_its_wings_as_it_falls(fps):
    flight = straight(fps=fps)
    falls = np.arange(len(flight.alive)) / fps * 1.5 % 1 >= 0.5
    flight.positions[..., 2] = np.cumsum(np.cumsum(np.where(falls, -9.81, 9.81)))[:, None] / fps**2
    stroke, settled = track(flight, "stroke", "sparrow")[:, 0], falls == np.roll(falls, round(0.15 * fps))
    assert np.median(stroke[falls & settled]) < -0.8 and np.median(stroke[~falls & settled]) > 0.8


def test_wings_are_open_when_the_feet_leave_and_not_all_at_once():
    flight = straight()
    flight.state[:48] = Activity.PERCHED
    settle = track(flight, "settle")
    assert (settle[36] == FOLDED).all() and (settle[47] <= LEAPING + 1e-5).all() and np.ptp(settle[43]) > 0.1


@pytest.mark.parametrize("species", ["gull", "pigeon", "starling"])
def test_wings_wait_at_the_top_until_a_downstroke_would_miss_the_perch(species):
    flight, radius = straight(fps=120.0), 0.3
    seconds = np.abs(np.arange(481) / 120 - 2) - 0.5  # from its seat, where it sits for a second
    flight.positions[:] = np.maximum(seconds, 0)[:, None, None] ** 2 * np.float32([0, 4, 2])
    flight.state[seconds <= 0], flight.state[110:180] = Activity.PERCHED, Activity.LANDING
    phase = np.array([row.phase for row in moments(flight, np.arange(40), wingbeat_of(species), radius=radius)])
    is_low = np.abs(phase % 1 - 0.55) < 0.1
    assert flight.positions[..., 2][is_low].min() > 0.28 * radius and (np.diff(phase, axis=0) >= 0).all()
    assert np.allclose(phase[240], np.round(phase[240]), atol=1e-3) and (phase[-1] - phase[240] > 3).all()
