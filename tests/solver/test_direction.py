"""Paths, patterns, networks, leaders, chasing, fleeing and states."""

import numpy as np
import pytest

from flock_addon import FlockError
from flock_addon.flight.arrays import Activity
from tests.measures import G, assert_flies_like_an_animal, crossings, keyed_at, norm
from tests.sets import ALONE, box, emitter, flock, fly, same_take, shot, stored, velocities


def lone(**more):
    return flock(emitter(1, size=[0, 0, 0]), weights=ALONE, variation=0, **more)


def first_frame(flight, activity):
    """Per boid; infinite if never."""
    is_in = flight.state == activity
    return np.where(is_in.any(axis=0), is_in.argmax(axis=0) + 1, np.inf)


def test_a_ribbon_is_filled_in_order_though_it_crosses_itself():
    data = stored("ribbon")
    flight, points = fly(data), np.array(data["paths"][0]["points"])
    assert_flies_like_an_animal(flight, 8, 0.125)
    apart = norm(flight.positions[::6, ::8, None] - points)[flight.alive[::6, ::8]].min(axis=1) / 2.5
    assert np.median(apart) > 0.35 and np.percentile(apart, 95) < 1.1
    assert (flight.positions[..., 1].max(axis=0) > 23).all() and not flight.alive[-1].any()


def test_the_ribbon_follows_the_radius_of_each_point():
    path = {"points": [[0, 0, 5], [25, 0, 5], [50, 0, 5], [70, 0, 5]], "radius": 1, "radii": [1, 1, 5, 5]}
    x, y, _ = fly(shot(frames=200, paths=[path])).positions.reshape(-1, 3).T
    assert y[np.abs(x - 58) < 3].std() > 2.5 * y[np.abs(x - 20) < 3].std()


def test_smooth_arcs_bulge_where_lines_do_not():
    path = {"points": [[0, 0, 5], [40, 0, 5], [40, 40, 5], [0, 40, 5]], "radius": 0.01, "on_arrival": "loop"}
    widest = [
        fly(shot(lone(), frames=300, paths=[path | {"smooth": s}])).positions[..., 0].max() for s in (False, True)
    ]
    assert widest[0] < 41 and widest[1] > 44


@pytest.mark.parametrize(("end", "passes"), [("vanish", 1), ("fly_on", 1), ("patrol", 4)])
def test_what_happens_at_the_end_of_a_path(end, passes):
    flight = fly(shot(lone(), frames=330, paths=[{"points": [[0, 0, 5], [20, 0, 5]], "on_arrival": end}]))
    assert np.count_nonzero(np.diff(flight.positions[:, 0, 0] > 10)) >= passes
    assert flight.alive[-1, 0] == (end != "vanish") and (flight.positions[-1, 0, 0] > 50) == (end == "fly_on")


@pytest.mark.long
@pytest.mark.parametrize(
    ("pattern", "low", "high"),
    [
        ({"shape": "square"}, [0, 0, 0], [20, 20, 0]),
        ({"shape": "circle"}, [-10, 0, 0], [10, 20, 0]),
        ({"shape": "offsets", "offsets": [[20, 0, 0], [20, -15, 6], [0, -15, 6], [0, 0, 0]]}, [0, -15, 0], [20, 0, 6]),
        ({"shape": "moves", "moves": "ahead 15, turn -180"}, [-2.6, -5.2, 0], [17.6, 0, 0]),
    ],
)
def test_a_pattern_plays_anywhere_and_does_not_drift(pattern, low, high):
    bird = flock(emitter(1, [100, 50, 9], size=[0, 0, 0], direction=[0, 1, 0]), weights=ALONE)
    x, y, z = (fly(shot(bird, frames=720, patterns=[pattern])).positions[:, 0] - [100, 50, 9]).T
    local = np.array([y, -x, z])
    np.testing.assert_allclose([local.min(axis=1), local.max(axis=1)], [low, high], atol=2)


def test_zigzags_advance_and_spirals_climb():
    zigzag, spiral = (
        fly(shot(lone(), frames=480, patterns=[{"shape": s}])).positions[:, 0] for s in ("zigzag", "spiral")
    )
    assert zigzag[-1, 0] > 100 and np.count_nonzero(np.diff(zigzag[24:, 1] > 0)) >= 7
    assert spiral[-1, 2] > 20 and np.abs(spiral[:, 0]).max() < 11


def test_boids_pick_among_patterns_by_their_weights():
    patterns = [
        {"shape": "moves", "moves": f"turn {side}, ahead 50", "weight": odds} for side, odds in ((90, 3), (-90, 1))
    ]
    flight = fly(shot(flock(emitter(200, size=[20, 1, 20])), frames=96, patterns=patterns))
    assert (flight.positions[-1, :, 1] > 0).mean() == pytest.approx(0.75, abs=0.1)


def test_a_bad_move_is_named():
    with pytest.raises(FlockError, match=r"patterns\[0\].moves: .*'dive 3'"):
        fly(shot(patterns=[{"moves": "ahead 3, dive 3"}]))


def test_a_network_is_patrolled_at_random_without_doubling_back():
    vertices = np.array([[0, 0, 5], [20, 0, 5], [20, 20, 5], [0, 20, 5], [40, 0, 5], [40, 20, 5]])
    edges = [[0, 1], [1, 2], [2, 3], [3, 0], [1, 4], [4, 5], [5, 2]]
    flight = fly(shot(flock(emitter(6), weights=ALONE), frames=900, networks=[{"vertices": vertices, "edges": edges}]))
    tours = set()
    for trail in flight.positions.transpose(1, 0, 2):
        visits = np.nonzero(norm(trail[:, None] - vertices) < 2.2)[1]
        tour = visits[np.diff(visits, prepend=-1) != 0].tolist()
        assert len(tour) > 10 and all(a != c for a, c in zip(tour, tour[2:], strict=False))
        assert all([a, b] in edges or [b, a] in edges for a, b in zip(tour, tour[1:], strict=False))
        tours.add(tuple(tour))
    assert len(tours) > 3


def test_they_follow_behind_an_animated_leader():
    track = {1: [5, 0, 5], 120: [40, 0, 5], 300: [40, 55, 12]}
    flight = fly(shot(frames=300, encounters=[{"action": "follow", "location": track, "reach": 0}]))
    offset = flight.positions[-1] - track[300]
    assert norm(offset).max() < 12 and (offset[:, 1] < 0).mean() > 0.95


def test_narrowing_the_view_lengthens_the_flock():
    def shape(view_angle):
        flight = fly(shot(flock(emitter(20), view_angle=view_angle, weights={"leader": 1, "wander": 0.2}), frames=400))
        spread = np.sqrt(np.linalg.eigvalsh(np.cov(flight.positions[-1].T)))
        return spread[2] / spread[1], spread[2]

    (wide, _), (narrow, length) = shape(300), shape(70)
    assert narrow > 4 and narrow > 2 * wide and length < 20


def catch_frame(action):
    quarry = {"action": action, "location": {1: [25, -25, 5], 481: [25, 135, 5]}, "reach": 60}
    chasing = fly(shot(lone(), frames=480, encounters=[quarry])).state[:, 0] == Activity.CHASING
    assert chasing[24] and not chasing[24:].all()
    return 24 + chasing[24:].argmin()


def test_pursuit_catches_sooner_than_seeking_and_then_lets_go():
    assert catch_frame("pursue") < 0.85 * catch_frame("seek")


def test_a_chase_ends_when_the_prey_escapes():
    quarry = {"action": "pursue", "location": {1: [8, 0, 5], 24: [16, 0, 5], 96: [116, 0, 5]}}
    state = fly(shot(lone(), frames=96, encounters=[quarry])).state[:, 0]
    assert state[20] == Activity.CHASING and state[-1] == Activity.CRUISING


@pytest.mark.parametrize("vanishes", [False, True])
def test_a_predator_takes_prey_from_another_flock(vanishes):
    hawk = flock(emitter(1, [-10, 0, 8]), name="hawk", speed=12)
    hunt = {"action": "pursue", "other_flock": "bats", "reach": 40, "prey_vanishes": vanishes}
    flight = fly(shot(flock(name="bats"), hawk, frames=360, encounters=[hunt]))
    assert (flight.state[:, :40] == Activity.CRUISING).all() and (flight.state[:, 40] == Activity.CHASING).any()
    assert (2 <= (~flight.alive[-1]).sum() <= 5) if vanishes else flight.alive.all()


def test_evading_keeps_further_from_a_fast_threat_than_fleeing_or_nothing():
    track = {1: [-25, 0.2, 5], 97: [95, 0.2, 5]}

    def closest(*actions):
        threats = [{"action": action, "location": track, "reach": 25} for action in actions]
        flight = fly(shot(lone(view_angle=360), frames=97, encounters=threats))
        return norm(flight.positions[:, 0] - keyed_at(track, np.arange(1, 98))).min()

    assert closest() < 0.6 and closest("evade") > max(3, 1.5 * closest("flee"))


def test_alarm_spreads_from_neighbour_to_neighbour():
    def frightened(alarm):
        threat = {"action": "flee", "location": [3, 12, 5], "reach": 4, "alarm": alarm}
        flight = fly(shot(flock(emitter(300, size=[6, 22, 2])), encounters=[threat]))
        return first_frame(flight, Activity.FLEEING), flight.positions[0, :, 1]

    (quiet, _), (loud, y) = frightened(0), frightened(0.95)
    assert np.isfinite(loud).sum() > 3 * np.isfinite(quiet).sum() > 0
    assert np.corrcoef(loud[np.isfinite(loud)], y[np.isfinite(loud)])[0, 1] < -0.8


LAPS = {"shape": "circle", "length": 12}


def test_a_state_begins_and_ends_on_frames_after_each_boids_own_delay():
    flight = fly(shot(frames=160, patterns=[LAPS | {"frame_start": 30, "frame_end": 100, "delay": 1}]))
    began = first_frame(flight, Activity.PATROLLING)
    assert began.min() > 30 and began.max() < 90 and began.std() > 5 and not flight.state[-1].any()


def test_a_state_begins_by_chance_at_the_rate_asked_for():
    flight = fly(shot(flock(emitter(400)), frames=50, patterns=[LAPS | {"chance": 0.3, "delay": 0, "blend": 0.01}]))
    assert (flight.state[48] == Activity.PATROLLING).mean() == pytest.approx(1 - 0.7**2, abs=0.08)
    quitting = fly(shot(flock(emitter(400)), frames=50, patterns=[LAPS | {"chance": 0.5, "quit_chance": 0.99}]))
    assert (quitting.state[48] == Activity.PATROLLING).mean() < 0.3


def test_states_blend_by_degree():
    def sharpest(blend):
        threat = {"action": "flee", "location": [20, 2, 5], "reach": 10, "blend": blend}
        return norm(np.diff(velocities(fly(shot(lone(), encounters=[threat]))), 2, axis=0)).max() * 24 / G

    assert sharpest(1) < 0.4 * sharpest(0.01)


def test_a_weight_of_zero_is_as_if_it_were_not_there():
    unused = shot(
        paths=[{"points": [[0, 0, 0], [0, 9, 0]], "weight": 0}], encounters=[{"weight": 0}], winds=[{"weight": 0}]
    )
    assert same_take(fly(unused), fly(shot()))


def test_a_path_through_a_pillar_goes_round_it():
    pillar, path = box((18, -2, -20), (22, 2, 30)), {"points": [[0, 0, 5], [45, 0, 5]]}
    flight = fly(shot(frames=260, paths=[path], obstacles=[pillar]))
    assert crossings(flight, [pillar]) == 0 and not flight.alive[-1].any()


@pytest.mark.parametrize("smooth", [False, True])
def test_a_path_that_deforms_is_followed_where_it_is_now(smooth):
    points = {1: [[0, 0, 5], [25, 0, 5], [50, 0, 5]], 24: [[0, 0, 5], [25, 10, 5], [50, 0, 5]]}
    flight = fly(shot(flock(emitter(10)), frames=200, paths=[{"points": points, "smooth": smooth}]))
    x, y, _ = flight.positions[flight.alive].T
    assert abs(y[np.abs(x - 25) < 1].mean() - 10) < 1.5 and not flight.alive[-1].any()
