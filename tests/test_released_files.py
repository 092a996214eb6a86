"""Shots and flights that a release saved still open."""

import json

import numpy as np
import pytest

from flock_addon import load_flight, load_shot, save_shot, simulate
from tests.released import RELEASES, lost

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_the_shot_reads_with_the_same_values(release, tmp_path):
    save_shot(load_shot(release / "shot.json"), tmp_path / "shot.json")
    old, new = (json.loads((folder / "shot.json").read_bytes()) for folder in (release, tmp_path))
    assert all(old[key] for key in old.keys() - {"loop", "strikes"}) and lost(old, new) == []


def test_the_shot_still_flies_the_same_boids(release):
    old, new = load_flight(release / "flight.npz"), simulate(load_shot(release / "shot.json"))
    assert np.array_equal(new.flock, old.flock) and np.array_equal(new.alive, old.alive)
    assert np.linalg.norm(new.positions[-1] - new.positions[-2], axis=1).max() > 0.1


def test_the_flight_has_the_same_arrays_and_fits_its_shot(release):
    flight = load_flight(release / "flight.npz", load_shot(release / "shot.json"))
    with np.load(release / "flight.npz") as stored:
        for name in set(stored) - {"version", "warnings"}:
            assert np.array_equal(getattr(flight, name), stored[name]), name
        assert list(flight.warnings) == stored["warnings"].tolist()
    assert flight.positions.shape == (24, 9, 3) and flight.fps == 30
