"""Flying on from a lock: the frames before it stay, nothing jumps, and boids remember what they were about."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import FlockError, parse_shot
from flock_addon.flight.arrays import Activity
from flock_addon.solver.resume.locked import Resumed
from flock_addon.solver.resume.trail import Past
from flock_addon.solver.simulation import Simulation
from flock_addon.take import finish, flying
from tests.measures import G, crossings, degrees_between, gaps, median_arrival, norm, seam_pull
from tests.sets import SEED, box, emitter, flock, quad, same_take, shot, wall

CHAIN = [
    {"location": [12, 0, 5], "on_arrival": "next"},
    {"location": [30, 8, 5], "on_arrival": "next"},
    {"location": [50, 0, 5]},
]


def take(data, earlier=None, lock=None, recorded=True):
    parsed = parse_shot(data)
    simulation = Simulation(parsed)
    if earlier:
        flight, passed = earlier
        rows, state = lock - flight.frame_start + 1, np.where(flight.alive, flight.state.view(np.int8), np.int8(-1))
        arrays = flight.positions[:rows], flight.rotations[:rows], state[:rows], flight.size
        past = Past(*arrays, flight.alive[rows:].any(axis=0), None)
        pasts = [past.of(np.flatnonzero(flight.flock == at)) for at in range(len(passed))]
        simulation = Resumed(parsed, [replace(p, passed=passed[at]) if recorded else p for at, p in enumerate(pasts)])
    return finish(flying(parsed, simulation)), [simulation.passed_by(at) for at in range(len(parsed.flocks))]


def retake(data, lock, recorded=True, first=None, **changes):
    first = first or take(data)
    second = take(data | {"seed": SEED + 6} | changes, first, lock, recorded)[0]
    assert np.array_equal(first[0].positions[:lock][second.alive[:lock]], second.positions[:lock][second.alive[:lock]])
    assert np.array_equal(first[0].alive[:lock], second.alive[:lock]) and np.array_equal(first[0].size, second.size)
    assert_no_jump(first[0], second, lock)
    return first[0], second


def assert_no_jump(first, second, lock):
    """Round the lock, nobody is pulled or turned much harder than anybody is elsewhere in either take."""

    def extremes(flight, rows):
        steady = flight.alive[rows][2:] & flight.alive[rows][:-2]
        pull = norm(np.diff(flight.positions[rows].astype(float), 2, axis=0))[steady] * flight.fps**2 / G
        turn = degrees_between(flight.rotations[rows][2:], flight.rotations[rows][1:-1])[steady]
        return np.array([pull.max(initial=0), turn.max(initial=0)])

    usual = np.maximum(extremes(first, slice(None)), extremes(second, slice(lock + 4, None)))
    assert (extremes(second, slice(max(lock - 2, 0), lock + 4)) <= 1.3 * usual + 1).all()


@pytest.mark.long
@settings(max_examples=8)
@given(st.sampled_from([8, 23.976, 24, 30, 60, 240]), st.floats(0, 0.9), st.sampled_from([0, 0.5]))
def test_a_stream_carries_on_at_any_frame_rate(fps, share, preroll):
    frames = int(2 * fps)
    stream = flock(emitter(120, frame_end=int(1.5 * fps)), preroll=preroll)
    lock = 1 + int(share * frames)
    first, second = retake(shot(stream, frames=frames, fps=fps, goals=[{"location": [10, 0, 5]}]), lock)
    assert second.alive.any(axis=0).all() and (np.diff(second.alive.astype(int), axis=0, prepend=0) > 0).sum() == 120
    assert np.abs(first.alive.argmax(axis=0) - second.alive.argmax(axis=0)).max() <= np.ceil(fps / 24)
    assert not same_take(first, second)


def test_the_same_lock_gives_the_same_take_again():
    data = shot(frames=40, fps=30, goals=CHAIN)
    second = take(data | {"seed": SEED + 1}, take(data), 22)
    assert same_take(second[0], take(data | {"seed": SEED + 1}, second, 22)[0])


@pytest.mark.parametrize("end", [12, 60])
def test_nobody_is_lost_or_born_twice_when_the_stream_is_retimed(end):
    data = shot(flock(emitter(30, frame_end=36)), frames=64)
    _, second = retake(data, 20, flocks=[flock(emitter(30, frame_end=end))])
    assert second.alive[-1].all() and (np.diff(second.alive.astype(int), axis=0) >= 0).all()


@pytest.mark.parametrize("recorded", [True, False])
def test_a_goal_once_passed_stays_passed(recorded):
    moved = [CHAIN[0] | {"location": [12, -20 * recorded, 5]}, CHAIN[1], {"location": [50, 20, 5]}]
    _, second = retake(shot(frames=190, goals=CHAIN), 60, recorded, goals=moved)
    assert not second.alive[-1].any() and (norm(second.positions[-1] - [50, 20, 5]) < 2.5).all()
    assert second.positions[60:, :, 0].min() > 12


@pytest.mark.parametrize(("preroll", "start"), [(2, [0, 0, 5]), (0, [0, -25, 5])])
def test_a_path_is_not_begun_again(preroll, start):
    points = [[0, 0, 5], [30, 0, 5], [30, 14, 5], [10, 14, 5]]
    data = shot(flock(emitter(12), preroll=preroll), frames=230 - 24 * preroll, paths=[{"points": points}])
    first, second = retake(data, 120 - 24 * preroll, paths=[{"points": [start, *points[1:]]}])
    assert not second.alive[-1].any() and abs(second.alive.sum() / first.alive.sum() - 1) < 0.05


def test_patterns_and_networks_are_flown_on():
    lone = flock(emitter(1), weights={"wander": 0}, variation=0)  # or another seed would be another flight
    first, second = retake(shot(lone, frames=200, patterns=[{"shape": "square"}]), 90)
    assert norm(first.positions - second.positions).max() < 3
    line = {"vertices": [[0, 0, 5], [60, 0, 5]], "edges": [[0, 1]]}
    _, second = retake(shot(flock(emitter(1, size=[0, 0, 0]), weights={"wander": 0}), frames=110, networks=[line]), 50)
    assert second.positions[-1, 0, 0] > 30


@pytest.mark.parametrize(("fps", "hang"), [(24, False), (30, True)])
def test_the_perched_stay_put_and_the_rest_land_beside_them(fps, hang):
    height = 9 if hang else 1
    roof = quad((6, -2, height), (10, -2, height), (10, 2, height), (6, 2, height), hang=hang)
    data = shot(flock(emitter(12)), frames=10 * fps, fps=fps, perches=[roof])
    earlier = take(data)
    lock = int(((earlier[0].state == Activity.PERCHED).sum(axis=1) >= 4).argmax()) + 1
    first, second = retake(data, lock, first=earlier)
    sitting = first.state[lock - 1] == Activity.PERCHED
    assert (first.state[lock - 1] == Activity.LANDING).any() and (second.state[-1] == Activity.PERCHED).all()
    assert norm(second.positions[lock:, sitting] - first.positions[lock - 1, sitting]).max() < 1e-5
    assert gaps(second.positions[-1]).min() > 0.25


def test_wind_walls_walkers_and_hunters_carry_on():
    wall = box((9, -2, 0), (10, 2, 9))
    flocks = flock(name="prey"), flock(emitter(2, (-9, 0, 5)), name="hunters"), flock(emitter(4), body="walker")
    data = shot(
        *flocks,
        frames=40,
        fps=25,
        obstacles=[wall, quad((-4, -5, 0), (32, -5, 0), (32, 5, 0), (-4, 5, 0))],
        goals=[{"location": [30, 0, 5]}],
    )
    data["winds"] = [{"strength": 3, "rotation": [1, 1, 0, 0]}]
    data["encounters"] = [{"action": "pursue", "other_flock": "prey", "flocks": ["hunters"], "reach": 0}]
    _, second = retake(data, 24)
    assert not crossings(second, [wall]) and (second.state[24:28, 40:42] == Activity.CHASING).all()


def test_a_stoop_carries_on_through_a_lock():
    birds = flock(emitter(100, size=[8, 8, 3]), species="starling", restlessness=0)
    data = shot(birds, flock(emitter(1, (0, 0, 27)), species="falcon"), frames=170)
    first = take(data)
    passing = int(norm(first[0].positions[:, :-1] - first[0].positions[:, -1:]).min(axis=1).argmin())
    second = take(data, first, passing - 24)[0]
    assert norm(second.positions[:, :-1] - second.positions[:, -1:])[passing - 24 : passing + 12].min() < 6


@pytest.mark.parametrize("loop", [False, True])
def test_a_lock_with_nothing_changed_gives_the_same_take(loop):
    data = shot(
        flock(species="starling", roam=40), frames=110, fps=30, obstacles=[box((9, -2, 0), (10, 2, 9))], loop=loop
    )
    first = take(data)
    assert same_take(first[0], take(data, first, 47)[0])


def test_a_mark_is_still_made_after_a_lock():
    goal = {"location": [50, 0, 5], "radius": 3, "arrive_frame": 170}
    _, second = retake(shot(frames=210, goals=[goal]), 50, goals=[goal | {"arrive_frame": 185}])
    assert abs(median_arrival(second, goal) - 185) <= 2


def test_a_changed_loop_ends_where_its_locked_frames_begin():
    data = shot(flock(emitter(20, size=[6, 6, 3]), species="pigeon", roam=40), frames=240, loop=True)
    _, second = retake(data, 40)
    assert second.alive.all() and seam_pull(second) < 5


def test_a_changed_loop_that_is_locked_too_late_to_close_is_refused():
    data = shot(flock(emitter(6), species="pigeon"), frames=240, loop=True)
    positions = (first := take(data))[0].positions
    positions[:] += np.linspace(0, 100, 240, dtype=np.float32)[:, None, None]
    with pytest.raises(FlockError, match="After locked frame 220"):
        take(data, first, 220)


@pytest.mark.long
def test_a_changed_loop_is_the_same_take_when_its_lock_moves_on():
    data = shot(flock(emitter(10)), frames=240, loop=True)
    changed = parse_shot(data | {"seed": SEED + 6})
    flights, checkpoints = [take(data)[0]], ()
    for lock in (40, 200, 120):
        flight = flights[-1]
        arrays = flight.positions[:lock], flight.rotations[:lock], flight.state[:lock].view(np.int8), flight.size
        simulation = Resumed(changed, [Past(*arrays, flight.alive[-1], None, checkpoints)])
        flights.append(finish(flying(changed, simulation)))
        checkpoints = tuple(simulation.checkpoints(0))
    assert not same_take(*flights[:2]) and same_take(*flights[1:3]) and same_take(*flights[2:])


def test_a_changed_stream_still_wraps_round_under_a_lock():
    data = shot(flock(emitter(60, frame_end=150)), frames=150, loop=True, goals=[{"location": [28, 0, 5], "radius": 3}])
    _, second = retake(data, 30, goals=[{"location": [28, 3, 5], "radius": 3}])
    assert seam_pull(second) < 5 and (second.alive[0] & second.alive[-1]).sum() > 0.8 * second.alive[0].sum()


def test_a_shape_is_still_formed_after_a_lock():
    shape = wall((20, -4), (20, 4), 10, 4, frame_start=150, frame_end=160, depth=4)
    _, second = retake(shot(frames=160, formations=[shape]), 110)
    assert (np.abs(second.positions[154] - [20, 0, 7]) < [4, 4.5, 3.5]).all(axis=1).mean() >= 0.95
