"""Speed, Spacing and Restlessness, keyed."""

import numpy as np

from tests import measures
from tests.sets import emitter, flock, fly, same_take, shot, velocities


def flown(species="starling", frames=300, **mood):
    return fly(shot(flock(emitter(60, size=[5, 5, 3]), species=species, **mood), frames=frames))


def test_speed_follows_its_keys_smoothly():
    flight = flown("bat", 150, speed={"48": 6, "49": 12})
    speeds = np.median(measures.norm(velocities(flight)), axis=1)
    assert np.allclose([speeds[20:45].mean(), speeds[100:].mean()], [6, 12], rtol=0.1)
    assert measures.motion(flight, 9, 0.15)["g_most"] < 4.5


def test_spacing_opens_the_flock_when_it_is_keyed_to():
    flight = flown(spacing={"100": 2.5, "140": 6})
    before, after = (measures.gaps(flight.positions[frame]).min(axis=1).mean() for frame in (99, 299))
    assert after > 1.5 * before


def test_restlessness_starts_the_turns_when_it_is_keyed_to():
    x, y, _ = velocities(flown(restlessness={"100": 0, "101": 2})).mean(axis=1)[::12].T
    turns = np.abs(np.degrees(np.diff(np.unwrap(np.arctan2(y, x)))))
    assert turns[:7].max() < 3 and turns[9:].max() > 15


def test_keys_that_change_nothing_leave_the_take():
    assert same_take(flown(frames=24, speed={"1": 9, "20": 9}), flown(frames=24, speed=9))
