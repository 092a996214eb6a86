"""Flying a trail that has been bent."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import parse_shot
from flock_addon.solver.clock import STEP
from flock_addon.solver.guidance.bending import Bend, is_gentle, tracked
from flock_addon.solver.guidance.recorded_trail import RecordedTrail
from flock_addon.spatial.quaternions import matrix_of, upright
from tests.measures import degrees_between
from tests.sets import flock, shot

STEPS = 72
GOOSE = parse_shot(shot(flock(species="goose"))).flocks[0]


def flown_to(offset):
    """A goose's straight flight along X, bent to end so far off."""
    trail = RecordedTrail.blank(0, STEPS + 1, 1)
    trail.is_there[:] = trail.is_free[:] = True
    trail.velocity[:, 0], trail.position[:, 0, 0] = GOOSE.speed, np.arange(STEPS + 1) * (GOOSE.speed * STEP)
    trail.rotation[:] = upright(np.float32([[1], [0], [0]]))
    offset = np.float32(offset)[:, None]
    flight, is_on_trail = tracked(GOOSE, trail, Bend.eased_in(STEPS, offset, 0 * offset))
    return flight, is_on_trail[0], flight.position[-1] - trail.position[-1] - offset


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.tuples(*[st.floats(-60, 60)] * 3))
def test_no_bend_takes_a_boid_beyond_its_limits(offset):
    flight, is_on_trail, miss = flown_to(offset)
    assert np.linalg.norm(np.diff(flight.velocity, axis=0), axis=1).max() / STEP < 1.001 * GOOSE.acceleration * 9.81
    speed = np.linalg.norm(flight.velocity, axis=1) / GOOSE.speed
    assert 0.98 * GOOSE.lowest_speed < speed.min() and speed.max() < 1.001 * GOOSE.top_speed
    assert degrees_between(flight.rotation[1:, :, 0], flight.rotation[:-1, :, 0]).max() < 30
    assert not is_on_trail or np.abs(miss).max() < 0.002


def test_a_gentle_bend_is_flown_to_its_end_nose_first_and_banked():
    assert is_gentle(GOOSE, STEPS, np.float32([[0], [5], [0]]), np.zeros((3, 1)))
    flight, is_on_trail, miss = flown_to((0, 5, 0))
    assert is_on_trail and np.abs(miss).max() < 0.002
    axes, velocity = matrix_of(flight.rotation[..., 0].T), flight.velocity[..., 0].T
    np.testing.assert_allclose(-axes[:, 1], velocity / np.linalg.norm(velocity, axis=0), atol=0.06)
    assert axes[1, 2, STEPS // 4] > 0.1 and axes[1, 2, 3 * STEPS // 4] < -0.1


def test_the_jump_between_two_spliced_trails_allows_no_harder_pull():
    trail, drift = RecordedTrail.blank(0, STEPS + 1, 1), np.float32([[0], [9], [0]])
    trail.is_there[:] = trail.is_free[:] = True
    trail.velocity[:, 0], trail.rotation[:] = GOOSE.speed, upright(np.float32([[1], [0], [0]]))
    trail.velocity[13:] += drift
    flight, _ = tracked(GOOSE, trail, Bend.eased_in(12, 0 * drift, drift).padded(0, STEPS - 12))
    assert np.linalg.norm(np.diff(flight.velocity, axis=0), axis=1).max() / STEP < 1.11 * GOOSE.acceleration * 9.81
