"""A flock pours down into reeds."""

import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.followers.free_space import FreeSpace
from tests import measures
from tests.sets import emitter, flock, fly, ground, shot

REEDS = {"frame_start": 48, "radius": 10, "height": 3, "duration": 12}


def roosting(species, count):
    birds = flock(emitter(count, (-10, 0, 32), size=[18, 18, 6]), species=species)
    return shot(birds, frames=600, roosts=[REEDS], obstacles=[ground()])


@pytest.mark.parametrize(("species", "count"), [("starling", 600), ("crow", 40)])
def test_they_pour_down_a_part_at_a_time_and_vanish_among_the_reeds(species, count):
    flight = fly(roosting(species, count))
    last = flight.positions[-1]
    assert not flight.alive[-1].any() and not len(flight.overrides)
    assert last[:, 2].max() < 2.5 and measures.norm(last[:, :2]).max() < 10
    # When a fifth have gone, many are still high up: the flock does not sink as one cloud.
    frame = int((flight.alive.mean(axis=1) < 0.8).argmax())
    assert (flight.positions[frame, flight.alive[frame], 2] > 18).mean() > 0.3


def test_followers_draw_in_until_they_are_below_the_tops_of_the_reeds():
    space = FreeSpace(parse_shot(roosting("starling", 10) | {"obstacles": []}), 0)
    vanishing, waiting = space.room(np.array([[5, 0, 1.5], [0, 0, 40]]).T, 100, np.full(2, 8))
    assert 1.5 + vanishing < 3 and waiting > 8
