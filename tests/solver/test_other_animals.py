"""Flocks that meet other flocks, and threats that have a body."""

import numpy as np
import pytest

from tests.measures import crossings, frames_of, keyed_at, norm
from tests.sets import emitter, flock, fly, ground, quad, shot, wall


def crossing_streams(**more):
    bats = flock(emitter(60, (-12, 0, 5), frame_end=24), name="bats", **more)
    pigeons = flock(
        emitter(30, (0, -20, 5), direction=[0, 1, 0], frame_end=24), name="pigeons", species="pigeon", **more
    )
    goals = [{"location": [30, 0, 5], "flocks": ["bats"]}, {"location": [0, 40, 5], "flocks": ["pigeons"]}]
    flight = fly(shot(bats, pigeons, frames=80, goals=goals))
    apart = norm(flight.positions[:, :60, None] - flight.positions[:, None, 60:])
    return flight, np.where(flight.alive[:, :60, None] & flight.alive[:, None, 60:], apart, 9).min(axis=(0, 2))


def test_streams_cross_without_touching_and_the_smaller_gives_way():
    (polite, kept), (blind, touched) = crossing_streams(), crossing_streams(avoids_flocks=False)
    assert (touched < 0.48).mean() > 0.1 and (kept < 0.48).mean() < 0.02
    swerves = norm(polite.positions[-1] - blind.positions[-1])
    assert swerves[:60].mean() > swerves[60:].mean()


def test_a_flock_that_is_far_off_changes_nothing():
    alone, with_others = fly(shot(frames=30)), fly(shot(flock(), flock(emitter(5, (200, 0, 5))), frames=30))
    assert np.array_equal(alone.positions, with_others.positions[:, :40])


@pytest.mark.long
@pytest.mark.parametrize("action", ["pursue", "follow"])
def test_they_find_the_door_to_another_flock(action):
    sides = [((10, -6), (10, 6)), ((10, 6), (22, 6)), ((10, -6), (22, -6)), ((22, -6), (22, -2)), ((22, 2), (22, 6))]
    barn = [*(wall(*ends, 8) for ends in sides), quad((10, -6, 8), (22, -6, 8), (22, 6, 8), (10, 6, 8)), ground()]
    inside = flock(emitter(2, (15, 0, 4)), name="inside", roam=2, speed=3)
    chase = {"action": action, "other_flock": "inside", "flocks": ["outside"], "reach": 0}
    flight = fly(shot(flock(emitter(10), name="outside"), inside, frames=380, obstacles=barn, encounters=[chase]))
    has_entered = (np.abs(flight.positions[:, :10] - (16, 0, 4)) < (5, 6, 4)).all(axis=-1).any(axis=0)
    assert has_entered.mean() >= 0.8 and not crossings(flight, barn)


def test_a_bait_ball_opens_round_a_shark_and_does_not_swell():
    shark = {"action": "evade", "body": [4, 0.9, 1], "location": {72: [-9, 0, 0], 240: [9, 0, 0]}, "reach": 6}
    ball = {"location": [0, 0, 0], "radius": 2, "on_arrival": "circle"}
    flight = fly(shot(flock(emitter(250, (0, 0, 0)), species="fish"), frames=240, goals=[ball], encounters=[shark]))
    from_shark = flight.positions - keyed_at(shark["location"], frames_of(flight))[:, None]
    assert flight.alive.all() and norm(from_shark / [2, 0.45, 0.5]).min() > 1
    size = np.median(norm(flight.positions - flight.positions.mean(axis=1, keepdims=True)), axis=1)
    assert size[72:].max() < 1.6 * size[48:72].mean() and size[-24:].mean() < 1.2 * size[48:72].mean()
