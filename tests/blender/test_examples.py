import numpy as np

from examples import patrol
from flock_addon.flight.arrays import Activity
from tests.blender.scenes import boids_on, exported_flight
from tests.measures import norm


def test_the_patrol_chases_the_player_and_goes_back_to_its_rounds(addon, tmp_path):
    patrol.build()
    flight = exported_flight(tmp_path)
    assert (flight.state[[60, -1]] == Activity.PATROLLING).all()
    assert (flight.state == Activity.CHASING).any(axis=0).sum() >= 15
    assert np.abs(norm(boids_on(addon, 600)[:, :2]) - 14).max() < 6
    low = flight.positions[flight.positions[..., 2] < 8]
    assert all(norm(low[:, :2] - [x, y]).min() > radius for x, y, radius in patrol.TOWERS)
