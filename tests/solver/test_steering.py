"""One contract for all direction: who arrives, how a weight fades in, and what a led species keeps of itself."""

import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.analysis.measures import series
from flock_addon.flight.arrays import Activity
from tests import measures
from tests.measures import norm
from tests.sets import box, emitter, flock, fly, ground, quad, shot, stored, velocities, wall

ROOF = quad((10, -3, 2), (16, -3, 2), (16, 3, 2), (10, 3, 2))


@pytest.mark.parametrize("weight", [0, 1])
def test_a_goal_does_not_take_those_who_follow_a_path_through_it(weight):
    data = stored("past_a_goal")
    data["flocks"][0]["weights"]["goal"] = weight
    flight = fly(data)
    assert (np.where(flight.alive, flight.positions[..., 0], 0).max(axis=0) > 65).all()


def test_a_goal_does_not_take_those_who_sit_inside_it():
    perch, goal = ROOF | {"start_perched": True, "leave_frame": 48}, {"location": [13, 0, 2], "radius": 8}
    flight = fly(shot(flock(emitter(12)), frames=110, perches=[perch], goals=[goal]))
    assert (flight.state[:46] == Activity.PERCHED).all() and flight.alive[:46].all()
    assert not flight.alive[-1].any()


def directed(kind, weight, restlessness):
    goal = {"goals": [{"location": [0, 60, 20], "on_arrival": "circle"}]}
    extras = {
        "goal": goal,
        "keyed goal": goal,
        "obstacle": {"obstacles": [wall((14, -9), (14, 9), 12)]},
        "path": {"paths": [{"points": [[0, 5, 5], [0, 90, 5]], "weight": weight}]},
        "pattern": {"patterns": [{"weight": weight}]},
        "perch": {"perches": [ROOF | {"weight": weight, "delay": 0}]},
        "threat": {"encounters": [{"location": [9, 1, 5], "weight": weight}]},
        "leader": {"encounters": [{"location": [0, 30, 5], "action": "follow", "reach": 0, "weight": weight}]},
    }[kind]
    weights = {"goal": {"1": 0, "48": weight} if kind == "keyed goal" else weight, "obstacle": weight}
    starlings = flock(emitter(30, size=[6, 6, 3]), species="starling", weights=weights, restlessness=restlessness)
    return fly(shot(starlings, frames=60, **extras))


@pytest.mark.parametrize("kind", ["goal", "keyed goal", "obstacle", "path", "pattern", "perch", "threat", "leader"])
@pytest.mark.parametrize(("weight", "restlessness"), [(1e-3, 0), (1e-6, 1)])
def test_a_weight_fades_in_from_zero(kind, weight, restlessness):
    """A push of 0.001 can tip a bird that is about to start a turn, so a flock that turns gets a fainter one."""
    off, faint, full = (directed(kind, each, restlessness).positions[-1] for each in (0, weight, 1))
    assert np.median(norm(faint - off)) < 0.05 * np.median(norm(full - off))


WIDE_PATH = {"points": [[-10, 0, 50], [400, 0, 50]], "radius": 35}


@pytest.mark.long
@pytest.mark.parametrize("changes", [{}, {"goals": [], "paths": [WIDE_PATH]}], ids=["goal", "path"])
def test_a_led_murmuration_keeps_its_sheet_and_its_turns(changes):
    data = stored("led_murmuration") | changes
    flight = fly(data)
    found = series(parse_shot(data), flight, 0, np.arange(240, 719, 12))
    assert np.median(found.group_share) >= 0.85 and np.median(found.levelness) >= 0.8
    assert np.median(found.length / found.thickness) >= 3.5 and np.median(found.spacing) <= 1.51
    middle = flight.positions.mean(axis=1)
    x, y, _ = np.diff(middle[::24], axis=0).T
    turns = np.degrees(np.diff(np.unwrap(np.arctan2(y, x))))
    assert turns.max() > 20 and turns.min() < -20
    assert middle[-1, 0] > 60 and np.abs(middle[:, 1]).max() < 60


def test_geese_keep_their_v_along_a_path():
    path = {"points": [[0, 0, 5], [900, 0, 5]], "radius": 10}
    flight = fly(shot(flock(emitter(9, size=[10, 10, 4]), species="goose"), frames=500, paths=[path]))
    shares = []
    for points in flight.positions[288::24]:
        behind, aside, _ = np.delete(points[points[:, 0].argmax()] - points, points[:, 0].argmax(), axis=0).T
        shares.append(((0.5 * behind < np.abs(aside)) & (np.abs(aside) < 1.5 * behind)).mean())
    assert np.median(shares) > 0.7


def test_bats_on_a_wide_path_keep_to_a_column():
    path = {"points": [[0, 0, 20], [120, 0, 20]], "radius": 12}
    flight = fly(shot(flock(emitter(400, (0, 0, 20), frame_end=100)), frames=200, paths=[path]))
    x, y, z = flight.positions[-1].T
    assert np.median([np.hypot(y[near].std(), z[near].std()) for near in np.abs(x - [[38], [44], [50]]) < 1.5]) < 3.5


def test_pigeons_circle_a_goal_as_a_group():
    goal = {"location": [30, 0, 15], "radius": 18, "on_arrival": "circle"}
    flight = fly(shot(flock(emitter(50, size=[8, 8, 4]), species="pigeon"), frames=420, goals=[goal]))
    assert norm(measures.direction(velocities(flight)[240:]).mean(axis=1)).mean() > 0.85
    x, y, _ = (flight.positions[240:].mean(axis=1) - goal["location"]).T
    assert np.hypot(x, y).min() > 9 and np.ptp(np.unwrap(np.arctan2(y, x))) > np.pi


BEHIND_A_POCKET = {
    "perches": [quad((30, -3, 1), (36, -3, 1), (36, 3, 1), (30, 3, 1))],
    "paths": [{"points": [[30, 0, 4], [36, 0, 4]]}],
    "encounters": [{"location": [33, 0, 4], "action": "follow", "reach": 0}],
}


@pytest.mark.parametrize("section", BEHIND_A_POCKET)
def test_any_destination_is_reached_round_a_dead_end(section):
    walls = [box((20, -8, 0), (21, 8, 30)), box((8, -9, 0), (21, -8, 30)), box((8, 8, 0), (21, 9, 30)), ground()]
    flight = fly(shot(flock(emitter(20)), frames=320, obstacles=walls, **{section: BEHIND_A_POCKET[section]}))
    assert measures.arrived(flight, {"location": [33, 0, 3], "radius": 6}) == 1
    assert not measures.crossings(flight, walls)
