"""Boids turn and brake in time for walls, volumes and a camera's view."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon.analysis.overrides import overrides_in_words
from flock_addon.shot.flocks import plain_flock
from flock_addon.shot.species import SPECIES
from flock_addon.solver.containment.edges import Edges
from flock_addon.solver.containment.limits import Limits, turning_radii
from tests.sets import box, emitter, flock, fly, shot, velocities

FLYERS = ["bat", "starling", "pigeon", "goose", "gull", "crow", "sparrow", "butterfly", "insect"]


def staged(species, count=20):
    """A flock at the origin, and the width that it needs to wheel at half effort."""
    body = plain_flock(species)
    width = body.girth(count)
    birds = flock(emitter(count, (0, 0, 0), size=[width, width, width / 2]), species=species, speed=body.speed)
    return birds, body, width + 4 * body.turning_radius


def assert_within_its_limit(flight, body):
    pulls = np.linalg.norm(np.diff(velocities(flight), axis=0), axis=2) * flight.fps
    assert pulls.max() <= 1.25 * body.acceleration * 9.81
    assert not len(flight.overrides)


@pytest.mark.parametrize("species", FLYERS)
def test_a_flock_wheels_in_a_courtyard_and_touches_no_wall(species):
    birds, body, room = staged(species)
    flight = fly(shot(birds, frames=170, obstacles=[box([-0.6 * room] * 3, [0.6 * room] * 3)]))
    assert_within_its_limit(flight, body)
    assert np.abs(flight.positions).max() < 0.6 * room - body.radius
    assert np.median(np.linalg.norm(velocities(flight)[-48:], axis=2)) > 0.6 * body.speed


@pytest.mark.parametrize("species", ["pigeon", "goose"])
@pytest.mark.parametrize("goal", [(0.4, 0.3, "circle"), (3, 2, "vanish")], ids=["by a wall", "out of reach"])
def test_a_goal_does_not_draw_them_into_a_corner(species, goal):
    birds, body, room = staged(species, 12)
    goals = [{"location": [goal[0] * room, goal[1] * room, 0], "radius": 2, "on_arrival": goal[2]}]
    walls = [box([-0.7 * room] * 3, [0.7 * room] * 3)]
    assert_within_its_limit(fly(shot(birds, frames=200, obstacles=walls, goals=goals)), body)


@pytest.mark.parametrize("species", ["bat", "pigeon", "gull", "sparrow", "insect"])
@pytest.mark.parametrize(("height", "pace"), [(0.12, 0), (1, 0.45)], ids=["flat", "moving"])
def test_a_volume_does_not_leak(species, height, pace):
    birds, body, room = staged(species)
    size = np.array([2 * room, 2 * room, max(height * room, 0.7 * body.girth(20))])
    middles = np.arange(170)[:, None] / 24 * np.array([-0.8, 0.6, 0]) * (pace * body.speed)
    volume = {"shape": "box", "size": size.tolist(), "location": {"1": [0, 0, 0], "170": middles[-1].tolist()}}
    flight = fly(shot(birds, frames=170, volumes=[volume]))
    assert (np.abs(flight.positions - middles[:, None]) > size / 2).any(axis=2).mean() < 0.002
    assert_within_its_limit(flight, body)


def test_they_pass_from_one_volume_into_another_that_overlaps_it():
    halls = [{"shape": "box", "size": [24, 12, 8], "location": [x, 0, 5]} for x in (0, 21)]
    flight = fly(shot(frames=120, volumes=halls, goals=[{"location": [27, 0, 5], "radius": 2, "on_arrival": "vanish"}]))
    assert not flight.alive[-1].any()


def test_the_report_says_where_a_set_is_too_tight():
    geese = flock(emitter(6, (100, 50, 0), size=[2, 4, 2]), species="goose")
    flight = fly(shot(geese, obstacles=[box((96, 46, -4), (104, 54, 4))]))
    (phrase,) = overrides_in_words(flight, 0)
    place = [float(part) for part in re.search(r"too tight near \((.*)\) m", phrase)[1].split(",")]
    assert np.abs(np.subtract(place, (100, 50, 0))).max() == pytest.approx(4, abs=1)


def test_a_volume_that_is_too_small_is_named_with_a_width_that_holds_them():
    def flown(width):
        volume = {"name": "Pen", "shape": "box", "size": [width, width, 20], "location": [0, 0, 5]}
        return fly(shot(flock(emitter(3, (0, -width / 4, 5)), species="goose"), frames=200, volumes=[volume]))

    (warning,) = flown(12).warnings
    width = float(re.search(r"Volume 'Pen' is too small .* about (\d+) m", warning)[1])
    assert not (flight := flown(width)).warnings
    assert np.abs(flight.positions[..., :2]).max() < width / 2


@pytest.mark.parametrize("species", SPECIES)
def test_a_large_flock_of_any_species_flies(species):
    flight = fly(shot(flock(emitter(320, size=[40, 40, 10]), species=species), frames=8))
    assert flight.alive[-1].all() and np.isfinite(flight.positions).all()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(-1.4, 1.4), st.floats(5, 50), st.floats(0, 2 * np.pi))
def test_the_widest_turn_to_either_side_just_touches_a_wall(angle, distance, bearing):
    def towards(turn):
        return np.array([np.cos(bearing + turn), np.sin(bearing + turn), 0 * turn], np.float32)

    wall = Edges.of(-towards(np.array([[angle]])), np.array([[distance]]))
    left, slow = towards(np.array([np.pi / 2])), np.full(1, 1e-3, np.float32)  # so that reacting takes no room
    radii = turning_radii(plain_flock("pigeon"), wall, left, slow, np.full(1, 1e4))
    for side, radius in zip((1, -1), radii[:, 0], strict=True):
        circle = (side * left + towards(np.linspace(0, 2 * np.pi, 4000))) * radius
        assert (-wall.normal[:, 0] * circle).sum(axis=0).max() == pytest.approx(distance, rel=0.01)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(-10, 10), min_size=3, max_size=3), st.lists(st.floats(-30, 5), min_size=3, max_size=3))
def test_limits_are_met_within_the_maximum_force(wanted, least):
    wanted, least = (np.array(values, np.float32)[:, None] for values in (wanted, least))
    force = Limits(np.array([0]), np.eye(3, dtype=np.float32)[..., None], least).applied(wanted, 10)
    assert np.linalg.norm(force) <= 10.01 and (force >= least - 0.01).all()
    if (wanted >= least).all() and np.linalg.norm(wanted) <= 10:
        np.testing.assert_allclose(force, wanted, atol=0.01)
