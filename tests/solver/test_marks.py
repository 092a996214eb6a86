"""Arriving on a frame."""

import re

import numpy as np
import pytest

from flock_addon.flight.arrays import Activity
from tests import measures
from tests.measures import median_arrival, norm
from tests.sets import emitter, flock, fly, ground, quad, shot, stored, velocities, wall


@pytest.mark.long
@pytest.mark.parametrize("name", ["late_mark", "three_marks"])
def test_the_middle_boid_is_on_time_at_every_goal_without_circling(name):
    data = stored(name)
    flight, settings = fly(data), data["flocks"][0]
    measures.assert_flies_like_an_animal(flight, settings["speed"], settings["radius"], speed=(0.7, 1.35))
    assert all(abs(median_arrival(flight, goal) - goal["arrive_frame"]) <= 2 for goal in data["goals"])
    assert flight.alive[settings["emitters"][0]["frame_end"]].all() and not flight.warnings
    assert not measures.crossings(flight, data.get("obstacles", []))
    x, y, _ = np.moveaxis(velocities(flight), -1, 0)
    turns = np.diff(np.unwrap(np.arctan2(y, x), axis=0), axis=0) * (flight.alive[2:] & flight.alive[:-2])
    assert np.median(np.abs(turns.sum(axis=0))) < 0.75 * 2 * np.pi


@pytest.mark.parametrize(("species", "metres"), [("starling", 60), ("goose", 110), ("fish", 7), ("insect", 7)])
@pytest.mark.parametrize("frame", [130, 200])
def test_any_species_makes_an_early_mark_and_a_late_one(species, metres, frame):
    goal = {"location": [metres, 0, 5], "radius": metres / 10, "arrive_frame": frame}
    flight = fly(shot(flock(emitter(15, size=[metres / 10] * 3), species=species), frames=frame + 10, goals=[goal]))
    assert abs(median_arrival(flight, goal) - frame) <= 2 and not flight.warnings


def test_a_mark_behind_a_wall_counts_the_way_round():
    goal, walls = {"location": [30, 0, 5], "radius": 3, "arrive_frame": 150}, [wall((15, -14), (15, 14), 40), ground()]
    flight = fly(shot(frames=160, goals=[goal], obstacles=walls))
    assert abs(median_arrival(flight, goal) - 150) <= 2 and not measures.crossings(flight, walls)


def test_a_mark_that_is_too_soon_names_a_frame_that_can_be_made():
    goal = {"name": "Tower", "location": [60, 0, 5], "radius": 3, "arrive_frame": 40}
    (warning,) = fly(shot(frames=160, goals=[goal])).warnings
    earliest = int(re.fullmatch(r".*'Tower' on frame 40\. The earliest is frame (\d+); use that.*", warning)[1])
    flight = fly(shot(frames=160, goals=[goal | {"arrive_frame": earliest}]))
    assert abs(median_arrival(flight, goal) - earliest) <= 2 and not flight.warnings
    assert fly(shot(frames=160, goals=[goal | {"arrive_frame": earliest - 8}])).warnings


@pytest.mark.parametrize("frame", [140, 200])
def test_a_path_ends_on_its_frame(frame):
    path = {"points": [[0, 0, 5], [30, 0, 5], [30, 20, 5]], "smooth": True, "arrive_frame": frame}
    flight = fly(shot(frames=frame + 30, paths=[path]))
    assert abs(np.median(flight.alive.sum(axis=0)) - frame) <= 2 and not flight.warnings


def test_a_flock_has_landed_by_its_frame_and_not_long_before():
    roof = quad((25, -4, 1), (33, -4, 1), (33, 4, 1), (25, 4, 1), arrive_frame=260)
    flight = fly(shot(flock(roam=12), frames=260, perches=[roof]))
    sitting = (flight.state == Activity.PERCHED).mean(axis=1)
    assert sitting[-1] >= 0.95 and sitting[-96] < 0.5 and not flight.warnings


def test_a_falcon_strikes_on_its_frame_at_its_place_among_its_prey():
    prey, falcon = flock(emitter(150, (0, 0, 40), size=[12, 12, 4]), species="starling"), emitter(1, (-30, 20, 60))
    strike = {"location": [40, 25, 42], "arrive_frame": 200}
    flight = fly(shot(prey, flock(falcon, species="falcon"), frames=210, strikes=[strike]))
    distance = norm(flight.positions - strike["location"])
    assert distance[:, -1].argmin() + 1 == 200 and distance[199, -1] < 1
    assert velocities(flight)[198, -1, 2] < -5 and np.median(distance[199, :-1]) < 10
