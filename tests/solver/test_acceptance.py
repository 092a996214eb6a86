import numpy as np
import pytest

from flock_addon.flight.arrays import has_landed
from tests import measures
from tests.sets import fly, stored


def flown(name, **changes):
    data = stored(name) | changes
    return data, fly(data), (data["flocks"][0]["speed"], data["flocks"][0]["radius"])


def test_three_rules_make_one_aligned_flock_from_chaos():
    _, flight, body = flown("three_rules")
    measures.assert_flies_like_an_animal(flight, *body)
    found = measures.structure(flight)
    assert found["polarisation"] >= 0.8 and found["spacing"] <= 1.5 and found["together"] >= 0.8


def test_without_alignment_they_swarm():
    assert measures.structure(flown("no_alignment")[1])["polarisation"] <= 0.5


def test_without_cohesion_they_drift_apart():
    found = measures.structure(flown("no_cohesion")[1])
    assert found["spacing"] >= 1.5 and found["together"] <= 0.8


def test_without_separation_they_crowd():
    _, flight, body = flown("no_separation")
    assert measures.motion(flight, *body)["crowded"] >= 0.1


def test_aviary_holds_them():
    data, flight, body = flown("aviary")
    measures.assert_flies_like_an_animal(flight, *body)
    volume = data["volumes"][0]
    assert (np.abs(flight.positions - volume["location"]) > np.array(volume["size"]) / 2).any(axis=-1).mean() <= 0.005


@pytest.mark.long
@pytest.mark.parametrize("name", ["towers", "street", "dead_end", "corridor", "train"])
def test_they_pour_through_the_set_to_the_goal(name):
    data, flight, body = flown(name)
    measures.assert_flies_like_an_animal(flight, *body)
    assert measures.crossings(flight, data["obstacles"]) == 0
    assert measures.arrived(flight, data["goals"][0]) >= 0.98
    assert not flight.warnings


@pytest.mark.long
def test_the_street_swarm_keeps_its_width_and_splits_round_the_pillars():
    _, flight, _ = flown("street", frame_end=130)
    x, y, z = flight.positions[flight.alive].T
    at_birth = y[x < 1].std()
    assert all(y[np.abs(x - mark) < 1].std() > 0.8 * at_birth for mark in (8, 14, 20, 26))
    assert z[np.abs(x - 20) < 1].std() > 0.7 * z[x < 1].std()
    assert (np.histogram(y[np.abs(x - 20) < 0.2], [-6, -3.6, -1.2, 1.2, 3.6, 6])[0] > 20).all()


@pytest.mark.long
def test_pigeons_slow_down_for_the_street():
    data, flight, body = flown("pigeon_street")
    measures.assert_flies_like_an_animal(flight, *body, speed=(0.5, 0.95), slowest=(0.2, 1))
    assert not measures.crossings(flight, data["obstacles"]) and measures.arrived(flight, data["goals"][0]) >= 0.98


@pytest.mark.long
@pytest.mark.parametrize(("name", "share"), [("attic", 0.98), ("tree_roost", 0.95)])
def test_they_find_their_way_in_to_roost(name, share):
    data, flight, body = flown(name)
    found = measures.motion(flight, *body)
    assert has_landed(flight.state[-1]).mean() >= share and found["g_most"] < 10 and found["crowded"] < 0.005
    assert not measures.crossings(flight, data["obstacles"])


@pytest.mark.long
def test_a_herd_walks_out_of_a_dead_end():
    data, flight, body = flown("herd")
    assert measures.motion(flight, *body)["crowded"] < 0.02 and not flight.alive[-1].any()
