import numpy as np
import pytest

from examples import patrol
from flock_addon.flight.arrays import Activity
from tests.blender.baked_scenes import baked, module
from tests.blender.scenes import boids_on
from tests.measures import norm


@pytest.mark.long
def test_the_patrol_chases_the_player_and_goes_back_to_its_rounds(addon):
    patrol.build()
    tracks = [module("blender.bake.keyframes").read(boid, np.arange(1, 601)) for boid in baked()]
    states, positions = (np.stack([getattr(track, name) for track in tracks], 1) for name in ("state", "positions"))
    assert (states[[60, -1]] == Activity.PATROLLING).all()
    assert (states == Activity.CHASING).any(axis=0).sum() >= 15
    assert np.abs(norm(boids_on(addon, 600)[:, :2]) - 14).max() < 6
    low = positions[positions[..., 2] < 8]
    assert all(norm(low[:, :2] - [x, y]).min() > radius for x, y, radius in patrol.TOWERS)
