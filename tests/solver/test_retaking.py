"""A take that reuses the last one, or flies flocks apart, is the very take that the shot gives afresh."""

import copy
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import parse_shot
from flock_addon.parallel import using_threads
from flock_addon.shot.keyed import Keyed
from flock_addon.solver import step
from flock_addon.solver.resume.locked import Resumed
from flock_addon.solver.resume.retake import apart
from flock_addon.solver.resume.retake.inputs import _agree_until
from flock_addon.solver.resume.retake.retaking import LastTake
from flock_addon.solver.resume.trail import Past
from flock_addon.solver.simulation import Simulation
from flock_addon.take import finish, flying
from tests.sets import box, emitter, flock, fly, ground, quad, same_take, shot, stored, wall


@pytest.fixture
def flown(monkeypatch):
    """The name of the flock for each step that is flown in this process."""
    names, advance = [], step.FlockSolver.advance
    monkeypatch.setattr(
        step.FlockSolver, "advance", lambda solver, *rest: names.append(solver.flock.name) or advance(solver, *rest)
    )
    return names


def afresh(data):
    with using_threads(1):
        return fly(data)


def retaken(data, last):
    return finish(flying(parse_shot(data), None, last))


def retake_of(first, second, flown):
    """The steps that the second takes after the first, once it is known to be right."""
    wanted, last = afresh(second), LastTake()
    retaken(first, last)
    flown.clear()
    flight = retaken(second, last)
    assert same_take(flight, wanted) and flight.warnings == wanted.warnings
    assert np.array_equal(flight.overrides, wanted.overrides)
    return flown


def keys(*pairs):
    return {str(frame): value for frame, value in pairs}


def late(start, end, frame=110):
    return keys((frame, start), (frame + 20, end))


def goal(end, **more):
    return {"location": late([40, 0, 5], end), "on_arrival": "circle"} | more


def few(name="", location=(0, 0, 5), **more):
    return flock(emitter(8, location), name=name, **more)


LATE_CHANGES = {
    "goal": lambda y: {"goals": [goal([40, y, 5])]},
    "weight": lambda y: {"flocks": [few(weights={"cohesion": late(1, y)})]},
    "mood": lambda y: {"flocks": [few(speed=late(8, 8 - y / 2))]},
    "volume": lambda y: {"volumes": [{"size": [30, 30, 20], "location": late([0, 0, 5], [0, 3 * y, 5])}]},
    "wind": lambda y: {"winds": [{"strength": late(0, y)}]},
    "goal behind a wall": lambda y: {"goals": [goal([40, 3 * y, 5])], "obstacles": [wall((20, -5), (20, 5), 9)]},
}
SEEN_EARLY = {
    "mark": lambda y: {"goals": [goal([40, 4 * y, 5], arrive_frame=135)]},
    "obstacle": lambda y: {"obstacles": [box((55, -4, 0), (57, 4, 9), location=late([0, 0, 0], [0, y - 2, 0], 100))]},
    "top speed": lambda y: {"flocks": [few(speed=late(8, 8 + y))], "obstacles": [wall((20, -5), (20, 5), 9)]},
    "late emitter": lambda y: {
        "flocks": [flock(emitter(4, late([0, 0, 5], [900, y, 5]), frame_start=130), emitter(8))]
    },
    "pattern": lambda y: {"patterns": [{"weight": late(1, y / 9)}, {"weight": keys((1, 0), (140, 2))}]},
}


@pytest.mark.parametrize("name", LATE_CHANGES)
def test_a_late_key_leaves_most_of_the_take_unflown(name, flown):
    first, second = (shot(few(), frames=140) | LATE_CHANGES[name](y) for y in (2, 6))
    assert 0 < len(retake_of(first, second, flown)) < 75


@pytest.mark.long
@pytest.mark.parametrize("name", SEEN_EARLY)
def test_a_late_key_that_boids_foresee_changes_the_take_as_it_would_afresh(name, flown):
    assert retake_of(*(shot(few(), frames=140) | SEEN_EARLY[name](y) for y in (2, 6)), flown)


def _moved_late(data, section, frame):
    data = copy.deepcopy(data)
    item = data[section][0]
    start = item.get("location", [0, 0, 0])
    kept = [key for key in start.items() if float(key[0]) <= frame] if isinstance(start, dict) else [[frame, start]]
    item["location"] = keys(*kept, (frame + 20, (np.array(kept[-1][1]) + [3, 4, 1]).tolist()))
    return data


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "section"),
    [("landing", "perches"), ("ribbon", "paths"), ("logo", "formations"), ("in_frame", "volumes"), ("herd", "goals")],
)
def test_so_it_is_for_each_kind_of_direction(name, section, flown):
    data = stored(name)
    for flock_data in data["flocks"]:
        flock_data["emitters"] = [each | {"count": 10} for each in flock_data["emitters"]]
    assert retake_of(data, _moved_late(data, section, data["frame_end"] - 40), flown)


@pytest.mark.parametrize("frames", [30, 100])
def test_another_last_frame_flies_only_the_end(frames, flown):
    assert len(retake_of(shot(few(), frames=80), shot(few(), frames=frames), flown)) < 30


def test_an_unchanged_shot_is_not_flown_and_keeps_its_warnings_and_passed_goals(flown):
    cell = box((28, -3, 2), (34, 3, 8))
    goals = [{"location": [8, 0, 5], "radius": 4, "on_arrival": "next"}, {"location": [31, 0, 5], "radius": 1}]
    data, last = shot(few(), goals=goals, obstacles=[cell], frames=40), LastTake()
    first, second = Simulation(parse_shot(data)), Simulation(parse_shot(data))
    wanted = finish(flying(first.shot, first, last))
    flown.clear()
    flight = finish(flying(second.shot, second, last))
    assert not flown and same_take(flight, wanted) and "cannot be reached" in flight.warnings[0]
    assert len(second.passed_by(0)) == 8 and np.array_equal(first.passed_by(0), second.passed_by(0))


def pair(y, **second):
    return shot(few("a"), few("b", (0, y, 5), **second), frames=50)


def test_only_the_flock_that_changed_is_flown_again(flown):
    assert set(retake_of(pair(300), pair(300, speed=6), flown)) == {"b"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pair(300), pair(1)),
        (pair(1), pair(300)),
        (pair(1), shot(few("a"), frames=50)),
        (shot(few("a"), frames=50), pair(1)),
        (pair(20, species="falcon"), pair(25, species="falcon")),
    ],
)
def test_a_flock_is_flown_again_when_another_comes_or_goes(first, second, flown):
    assert "a" in retake_of(first, second, flown)


def test_flocks_that_share_a_perch_are_flown_together(flown):
    perch = quad((10, -2, 0), (12, -2, 0), (12, 2, 0), (10, 2, 0))
    first, second = (pair(300) | {"perches": [perch]} for _ in range(2))
    second["flocks"][1]["emitters"][0]["count"] = 30
    assert "a" in retake_of(first, second, flown)


def test_a_take_given_up_halfway_spoils_no_later_one(flown):
    last, data = LastTake(), pair(1)
    job = flying(parse_shot(data), None, last)
    while next(job) < 0.7:
        pass
    job.close()
    assert same_take(retaken(data, last), afresh(data))


def test_a_lock_flies_on_from_a_stored_state_too(flown):
    first, second = (parse_shot(shot(few(), frames=140, goals=[goal([40, y, 5])])) for y in (2, 6))
    old, last = finish(flying(first)), LastTake()
    past = Past(old.positions[:10], old.rotations[:10], old.state[:10], old.size, np.ones(8, bool), None)
    finish(flying(first, Resumed(first, [past]), last))
    flown.clear()
    flight = finish(flying(second, Resumed(second, [past]), last))
    assert len(flown) < 75 and same_take(flight, finish(flying(second)))


@pytest.mark.parametrize("meets", [False, pytest.param(True, marks=pytest.mark.long)])
def test_flocks_flown_in_other_processes_give_the_same_take(meets, flown, monkeypatch):
    data = shot(few("a", roam=1), flock(emitter(8, (30 if meets else 300, 0, 5)), name="b", roam=1), frames=90)
    data["winds"] = [{"flocks": [name], "strength": 0} for name in "ab"]
    data["encounters"] = [{"action": "seek", "reach": 0, "location": [15, 0, 5], "flocks": ["a", "b"][: 1 + meets]}]
    wanted = afresh(data)
    flown.clear()
    monkeypatch.setattr(apart, "START_COST", 0.01)
    assert same_take(fly(data, threads=2), wanted)
    assert 0 < flown.count("b") < 80 if meets else set(flown) == {"a"}


def test_where_no_process_can_start_the_flocks_are_flown_here(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    data = pair(300)
    monkeypatch.setattr(apart, "START_COST", 0.01)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    assert same_take(fly(data, threads=2), afresh(data))


@pytest.mark.parametrize("body", ["flyer", "walker"])
def test_a_route_found_in_slices_gives_the_same_take(body):
    walls = [ground(60), wall((20, -5.1), (20, 5), 9)]
    data = shot(few(location=(0, 0, 1), body=body, radius=0.5), goals=[goal([40, 0, 1])], obstacles=walls, frames=30)
    simulation = Simulation(parse_shot(data))
    simulation.patience = 0
    work = list(simulation.frames())
    positions = np.array([frame.positions for frame in work if frame])
    assert work.count(None) > 60 and np.array_equal(positions, afresh(data).positions)


KEYS = st.dictionaries(st.integers(0, 8), st.integers(0, 2), min_size=1).map(
    lambda by_frame: Keyed(*np.array(sorted(by_frame.items()), float).T)
)


@settings(derandomize=True, database=None)
@given(KEYS, KEYS)
def test_keys_that_agree_until_a_time_have_the_same_values_until_then(a, b):
    times = np.arange(-1, 10, 0.25)
    assert all(a.at(time) == b.at(time) for time in times[times <= _agree_until(a, b)])
    assert _agree_until(a, a) == np.inf
