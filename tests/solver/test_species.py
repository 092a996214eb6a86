import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon.flight.arrays import Activity
from flock_addon.shot.species import SPECIES
from tests import measures
from tests.sets import emitter, flock, fly, ground, shot, velocities


def polarisation(flight, start):
    return measures.norm(measures.direction(velocities(flight)[start:]).mean(axis=1)).mean()


def milling(flight, middle):
    """1 when all circle the middle the same way."""
    outward = measures.direction((flight.positions[-1] - middle) * (1, 1, 0))
    return abs(np.cross(outward, measures.direction(velocities(flight)[-1]))[:, 2].mean())


def turn_rates(flight):
    """Of the flock's mean course, in degrees a second."""
    x, y, _ = velocities(flight).mean(axis=1)[::12].T
    return np.degrees(np.diff(np.unwrap(np.arctan2(y, x)))) * 2


@pytest.mark.long
def test_bats_stream_in_a_column_that_snakes_and_still_arrives():
    cave, goal = emitter(700, size=[1, 3, 3], frame_start=1, frame_end=120), {"location": [85, 0, 5], "radius": 4}
    floor = ground() | {"location": [0, 0, -8]}
    flight = fly(shot(flock(cave), frames=460, goals=[goal], obstacles=[floor]))
    x, y, z = flight.positions[200][flight.alive[200]].T
    slices = [np.abs(x - mark) < 1.5 for mark in range(30, 52, 3)]
    middles = np.array([[y[near].mean(), z[near].mean() - 5] for near in slices])
    assert np.hypot(*middles.T).max() > 3 and np.ptp(middles, axis=0).max() > 2
    assert max(np.hypot(y[near].std(), z[near].std()) for near in slices) < 3
    assert measures.arrived(flight, goal) > 0.99


def test_bats_mill_round_a_goal_in_a_funnel():
    flight = fly(shot(flock(emitter(500)), frames=240, goals=[{"location": [15, 0, 10], "on_arrival": "circle"}]))
    x, y, z = (flight.positions[-1] - (15, 0, 10)).T
    assert milling(flight, (15, 0, 10)) > 0.9
    assert np.hypot(x, y)[z > 2].mean() > 1.3 * np.hypot(x, y)[z < -2].mean()


def test_pigeons_wheel_as_one_above_their_loft():
    flight = fly(shot(flock(emitter(40, (0, 0, 0)), species="pigeon", roam=50), frames=600))
    assert polarisation(flight, 120) > 0.95
    assert np.median(np.abs(turn_rates(flight)[10:])) > 20
    assert flight.positions[240:, :, 2].mean() > 5


@pytest.mark.long
@pytest.mark.parametrize("count", [7, 24])
def test_geese_fall_into_a_v_and_change_their_leader(count):
    geese = flock(emitter(count, size=[10, 10, 4]), species="goose")
    flight = fly(shot(geese, frames=800, goals=[{"location": [5000, 0, 5]}]))
    leaders, is_v = set(), []
    for points in flight.positions[288::24]:
        leaders.add(leader := points[:, 0].argmax())
        behind, aside, above = np.delete(points[leader] - points, leader, axis=0).T
        on_an_arm = (0.5 * behind < np.abs(aside)) & (np.abs(aside) < 1.5 * behind)
        is_v.append(0.25 < (aside > 0).mean() < 0.75 and on_an_arm.mean() > 0.8)
        assert np.median(np.abs(above)) < 2.5 and measures.gaps(points).min() > 1
    assert np.mean(is_v) > 0.6 and len(leaders) > 1


def test_fish_school_and_mill_in_a_ball():
    fish = flock(emitter(300, direction=[0, 0, 0], size=[2, 2, 2]), species="fish", roam=8)
    assert (
        polarisation(fly(shot(fish | {"roam": 30}, frames=360)), 240) > 0.85
    )  # with room, so that it seldom turns back
    flight = fly(shot(fish, frames=300, goals=[{"location": [2, 0, 5], "radius": 1, "on_arrival": "circle"}]))
    spread = flight.positions[-1].std(axis=0)
    assert milling(flight, (2, 0, 5)) > 0.9 and spread.min() > 0.6 * spread.max()


def test_insects_dance_on_the_spot_each_its_own_way():
    flight = fly(shot(flock(emitter(200, size=[1, 1, 1]), species="insect"), frames=360))
    offsets = flight.positions[-1] - (0, 0, 5)
    assert polarisation(flight, 48) < 0.2 and milling(flight, (0, 0, 5)) < 0.2
    assert measures.norm(offsets).max() < 3
    assert measures.norm(velocities(flight)[48:]).mean() > 0.9


def tempered(species, frames=360, **controls):
    return fly(shot(flock(emitter(60, size=[6, 6, 4]), species=species, **controls), frames=frames))


@pytest.mark.parametrize("species", ["bat", "starling", "fish"])
def test_spacing_opens_a_flock_out(species):
    tight, usual, loose = (measures.structure(tempered(species, 200, spacing=s))["spacing"] for s in (2, 3.5, 6))
    assert tight < 0.85 * usual < 0.85**2 * loose


def test_restlessness_makes_starlings_turn_more():
    calm, usual, frantic = (np.abs(turn_rates(tempered("starling", restlessness=r))).mean() for r in (0, 0.5, 2))
    assert calm < 2 < usual < 0.8 * frantic


def test_agility_makes_starlings_turn_harder():
    slow, quick = (np.abs(turn_rates(tempered("starling", agility=a))).max() for a in (0.5, 2))
    assert quick > 1.5 * slow


@pytest.mark.long
@settings(max_examples=20)
@given(
    species=st.sampled_from(list(SPECIES)),
    restlessness=st.sampled_from([0, 0.3, 2]),
    agility=st.sampled_from([0.5, 2]),
    spacing=st.sampled_from([1, 4, 100]),
    count=st.sampled_from([1, 2, 30]),
    has_goal=st.booleans(),
)
def test_the_controls_are_stable_at_their_ends(species, restlessness, agility, spacing, count, has_goal):
    tempered_flock = flock(
        emitter(count), species=species, restlessness=restlessness, agility=agility, spacing=spacing, roam=60
    )
    flight = fly(shot(tempered_flock, frames=100, goals=[{"location": [40, 9, 9], "on_arrival": "circle"}] * has_goal))
    limits = SPECIES[species].settings | tempered_flock
    assert measures.norm(velocities(flight)).max() <= 1.01 * limits["speed"] * limits["top_speed"]
    assert measures.norm(np.diff(velocities(flight), axis=0)).max() * 24 <= 1.05 * limits["acceleration"] * 9.81
    assert measures.degrees_between(flight.rotations[1:], flight.rotations[:-1]).max() < 45


def test_a_range_too_small_for_the_count_is_named():
    assert "Roam Distance of 3 m" in fly(shot(flock(emitter(300), roam=3), frames=2)).warnings[0]
    assert not fly(shot(flock(emitter(300), roam=8), frames=2)).warnings


def test_two_swarms_of_insects_each_keep_their_place():
    flight = fly(shot(flock(*(emitter(30, (x, 0, 5), size=[1, 1, 1]) for x in (0, 5)), species="insect"), frames=240))
    assert np.abs(flight.positions[-1, :, 0].reshape(2, 30).mean(axis=1) - (0, 5)).max() < 1


def test_a_falcon_hunts_whoever_is_there_and_ignores_their_goal():
    stream = flock(emitter(60, frame_start=1, frame_end=300), species="starling")
    unborn = flock(emitter(500, frame_start=2000), species="pigeon")
    falcon = flock(emitter(1, (0, 0, 25)), species="falcon")
    flight = fly(shot(stream, unborn, falcon, frames=300, goals=[{"location": [60, 0, 10], "radius": 12}]))
    assert flight.alive[:, -1].all() and (flight.state[:, -1] == Activity.CHASING).mean() > 0.8


def test_falcons_whose_victims_vanish_hunt_on_without_a_pause():
    stream = flock(emitter(150, frame_start=1, frame_end=240), species="starling")
    falcons = flock(emitter(20, (0, 0, 25)), species="falcon")
    flight = fly(shot(stream, falcons, frames=240, goals=[{"location": [25, 0, 8], "radius": 8}]))
    assert (flight.state[24:, -20:] == Activity.CHASING).all() and flight.alive[:, -20:].all()


def test_two_groups_of_pigeons_that_set_out_apart_become_one():
    groups = [emitter(60, [0, 20 * side, 30], size=[6, 6, 3], direction=[side, 0, 0]) for side in (-1, 1)]
    # They may fly through each other when they first meet, so the take is long enough for more meetings.
    flight = fly(shot(flock(*groups, species="pigeon", speed=6, radius=0.2), frames=800))
    assert measures.largest_group(flight.positions[-1]) > 0.95
