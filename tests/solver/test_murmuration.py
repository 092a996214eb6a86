import numpy as np
import pytest

from benchmarks.outline import outline
from flock_addon import parse_shot
from flock_addon.analysis.measures import series
from flock_addon.flight.arrays import Activity
from tests import measures
from tests.sets import emitter, flock, fly, shot, stored, velocities

SKY = {"location": [0, 0, 50], "size": [140, 140, 60]}


def starlings(count, **more):
    return flock(emitter(count, (0, 0, 50), size=[16, 16, 6]), species="starling", name="starlings", **more)


def banks(flight):
    """Degrees, to the left."""
    left = measures.turned(flight.rotations, np.array([1.0, 0, 0]))
    return -np.degrees(np.arcsin(np.clip(left[..., 2], -1, 1)))


def take(frames):
    data = stored("murmuration") | {"frame_end": frames}
    flight = fly(data)
    return flight, series(parse_shot(data), flight, 0, np.arange(240, frames - 1, 12))


@pytest.fixture(scope="module")
def murmuration():
    return take(720)


def test_it_is_one_flock_with_the_spacing_and_order_seen_in_the_field(murmuration):
    _, found = murmuration
    assert 0.9 <= np.median(found.group_polarisation) <= 0.99
    assert 0.68 <= np.median(found.spacing) <= 1.51
    assert np.median(found.group_share) >= 0.85
    assert np.median(found.length / found.thickness) >= 2.5


def large(frames, **more):
    sky = {"location": [0, 0, 50], "size": [220, 220, 110]}
    birds = flock(emitter(7000, (0, 0, 50), size=[45, 45, 15]), species="starling", **more)
    return fly(shot(birds, frames=frames, volumes=[sky])).positions


@pytest.mark.long
def test_its_outline_folds_and_keeps_changing():
    found = outline(large(720)[240::24])
    assert 0.55 < found.solidity < 0.9 and found.contrast > 0.27 and found.change > 0.14


@pytest.mark.long
def test_keyed_restlessness_turns_a_calm_sheet_into_wild_folds():
    positions = large(620, restlessness={"1": 0, "300": 0, "301": 2})
    calm, wild = outline(positions[200:300:24]), outline(positions[450::24])
    assert calm.solidity > 0.95 and calm.change < 0.09
    assert wild.solidity < 0.9 and wild.change > 0.17


def test_the_outline_of_any_egg_is_solid_and_that_of_a_horseshoe_is_not():
    random = np.random.default_rng(1)
    ball = random.normal(size=(2, 5000, 3))
    ball *= random.random((2, 5000, 1)) ** (1 / 3) / measures.norm(ball)[..., None]
    egg = outline(ball * (30, 12, 5))
    assert egg.solidity > 0.97 and egg.contrast < 0.08 and egg.change < 0.08
    bent = ball * (30, 5, 5)
    bent[..., 2] += bent[..., 0] ** 2 / 15
    assert outline(bent).solidity < 0.8


def test_it_stays_in_its_volume(murmuration):
    flight, _ = murmuration
    assert (np.abs(flight.positions - (0, 0, 50)) > (70, 70, 25)).any(axis=-1).mean() <= 0.005


def test_wings_seldom_touch(murmuration):
    assert murmuration[1].crowding.mean() <= 0.002


@pytest.mark.long
def test_it_tilts_and_is_still_one_flock_after_two_minutes():
    _, found = take(2880)
    assert found.levelness.min() < 0.9 and np.median(found.group_share[-80:]) >= 0.85


def test_it_is_no_pancake_flying_laps(murmuration):
    flight, found = murmuration
    longs, middle = found.length / found.thickness, flight.positions.mean(axis=1)
    assert np.percentile(longs, 90) / np.percentile(longs, 10) >= 1.4
    assert np.ptp(middle[:, 2]) > 10
    x, y, _ = np.diff(middle[::24], axis=0).T
    turns = np.degrees(np.diff(np.unwrap(np.arctan2(y, x))))
    assert turns.max() > 25 and turns.min() < -25


@pytest.fixture(scope="module")
def first_turn():
    """The frame on which each bird joins it, and where all are when it begins. No dodges hide it."""
    flight = fly(shot(starlings(1500, traits={"waves_ripples": 0}), frames=200))
    x, y, _ = np.moveaxis(velocities(flight), -1, 0)
    has_turned = np.abs(np.degrees(np.arctan2(y, x))) > 30
    has_turned[:20] = False  # the newborn are still dodging each other
    assert has_turned.any(axis=0).all()
    when = has_turned.argmax(axis=0)
    places = flight.positions[np.sort(when)[15]]
    return when, places - places.mean(axis=0)


def test_the_first_turn_sweeps_through_the_flock(first_turn):
    """A front, and not a scatter: each turns about when its neighbour does, and the last long after the first."""
    when, places = first_turn
    assert np.ptp(when) > 12
    assert np.abs(when - when[measures.gaps(places).argmin(axis=1)]).mean() < 0.12 * np.ptp(when)


def test_the_first_turn_starts_at_an_edge(first_turn):
    when, places = first_turn
    assert np.median([(places @ first > first @ first).mean() for first in places[when.argsort()[:30]]]) < 0.1


def test_banking_birds_make_bands_rather_than_noise(murmuration):
    flight, _ = murmuration
    spreads, differences, all_banks = [], [], banks(flight)
    for frame in range(240, 720, 40):
        points, bank = flight.positions[frame, :600], all_banks[frame, :600]
        apart = measures.norm(points[:, None] - points) + 1e3 * np.eye(600)
        spreads.append(bank.std())
        differences.append((bank - bank[apart.argmin(axis=1)]).std() / np.sqrt(2))
    assert np.mean(spreads) > 15 and np.mean(differences) < 0.6 * np.mean(spreads)


def hunt(frames=420, **falcon):
    hunter = flock(emitter(1, (-40, 0, 70)), species="falcon", name="falcon", **falcon)
    return fly(shot(starlings(1200), hunter, frames=frames, volumes=[SKY]))


def deepest_stoop(flight):
    """Its frame, and each bird's distance from the falcon on every frame."""
    distance, dive = measures.norm(flight.positions[:, :-1] - flight.positions[:, -1:]), velocities(flight)[:, -1]
    has_stooped = np.roll((dive[:, 2] < -5) & (measures.norm(dive) > 24), 12)[: len(distance) - 72]
    frame = int(((distance[:-72] < 8).sum(axis=1) * has_stooped).argmax())
    assert has_stooped[frame]
    return frame, distance


def test_a_falcon_stoops_through_the_flock_which_opens_and_heals():
    flight = hunt()
    birds, (frame, distance) = flight.positions[:, :-1], deepest_stoop(flight)
    assert ((distance[frame] < 2.5).sum() / 2.5**3) / ((distance[frame] < 6).sum() / 6**3) < 0.25
    assert (distance[frame] < 8).sum() > 100
    assert distance.min() > 0.3
    assert 0 < (flight.state[frame, :-1] == Activity.FLEEING).mean() < 0.5
    assert max(measures.largest_group(birds[later]) for later in range(frame + 48, frame + 72, 8)) > 0.95


def test_a_falcon_that_does_not_hunt_changes_nothing():
    alone = fly(shot(starlings(1200), frames=40, volumes=[SKY]))
    assert np.array_equal(hunt(40, hunts=False).positions[:, :-1], alone.positions)
