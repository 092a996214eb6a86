import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon.solver.collision import bodies
from flock_addon.spatial.bvh import BVH
from flock_addon.spatial.sdf import DistanceField
from tests.measures import arrived, crossings, direction, norm, pierces
from tests.sets import ALONE, box, emitter, flock, fly, ground, quad, same_take, shot, stored, wall

seeds = st.integers(0, 2**32 - 1)


def splinters(random, count, spread=6, size=4):
    return random.uniform(-spread, spread, (count, 1, 3)) + random.uniform(-size, size, (count, 3, 3))


@given(seeds, st.integers(1, 70), st.sampled_from([0, 3000]))
def test_the_tree_matches_brute_force(seed, count, offset):
    random = np.random.default_rng(seed)
    triangles = splinters(random, count) + offset
    triangles[0, 2] = triangles[0, 1]
    starts, ends = random.uniform(-9, 9, (2, 30, 3)) + offset
    tree = BVH(triangles.transpose(1, 2, 0).copy())
    expected = np.any([pierces(starts, ends, triangle) for triangle in triangles], axis=0)
    np.testing.assert_array_equal(tree.first_crossing(starts.T, ends.T).triangle >= 0, expected)

    u, v = np.indices((25, 25)).reshape(2, -1) / 24
    weights = np.array([u, v, 1 - u - v]).T[u + v <= 1]
    sampled = norm((weights @ triangles).reshape(-1, 1, 3) - starts).min(axis=0)
    distance = tree.closest(starts.T, 100).distance
    assert (distance <= sampled + 1e-9).all() and (distance > sampled - 0.5).all()


def test_the_tree_of_a_dense_mesh_holds_every_triangle():
    """So many that their count squared needs more than 32 bits."""
    triangles = splinters(np.random.default_rng(0), 50_000, spread=100, size=0.5)
    tree = BVH(triangles.transpose(1, 2, 0).copy())
    assert tree.closest(triangles[::50].mean(axis=1).T, 100).distance.max() < 1e-6


@settings(max_examples=10)
@given(seeds, st.sampled_from([0, 3000]))
def test_the_field_never_promises_more_room_than_there_is(seed, offset):
    random = np.random.default_rng(seed)
    tree = BVH((splinters(random, 5) + offset).transpose(1, 2, 0).copy())
    points = random.uniform(-12, 12, (3, 2000)) + offset
    free, distance = DistanceField(tree, 0.6, 2).free_radius(points), tree.closest(points, 100).distance
    assert (free <= distance).all() and np.median(free / distance) > 0.5


@pytest.mark.long
@settings(max_examples=30)
@given(
    seeds,
    st.sampled_from([2, 8, 60, 400]),
    st.sampled_from([3, 23.976, 24, 60]),
    st.sampled_from([0, 1]),
    st.sampled_from(["still", "sliding", "turning"]),
)
def test_no_step_ever_crosses_a_surface(seed, speed, fps, weight, kind):
    random, frames = np.random.default_rng(seed), 30
    soups = [{"vertices": splinters(random, 10).reshape(-1, 3), "faces": np.arange(30).reshape(-1, 3)} for _ in "ab"]
    if kind != "still":
        soups[0]["location"] = {1: random.uniform(-8, 8, 3), frames: random.uniform(-8, 8, 3)}
    if kind == "turning":
        axis, halves = direction(random.normal(size=3)), np.linspace(0, random.uniform(0, 6), frames)
        soups[0]["rotation"] = {at + 1: [np.cos(half), *axis * np.sin(half)] for at, half in enumerate(halves)}
    obstacles = [*soups, box((-12, -12, -12), (12, 12, 12))]
    source = emitter(40, [0, 0, 0], size=[16, 16, 16], direction=[0, 0, 0])
    boids = flock(source, speed=speed, find_routes=False, weights={"obstacle": weight, "goal": 100})
    flight = fly(
        shot(boids, frames=frames, fps=fps, obstacles=obstacles, goals=[{"location": [40, 0, 0]}], seed=seed >> 1)
    )
    assert crossings(flight, obstacles) == 0
    assert flight.alive[-1].all() or (kind != "still" and any("crushed" in text for text in flight.warnings))


@pytest.mark.long
@pytest.mark.parametrize("weight", [1, 10, 100])
def test_nobody_gets_into_a_sealed_box(weight):
    data = stored("sealed_goal")
    data["flocks"][0]["weights"]["goal"], data["goals"][0]["name"] = weight, "Prize"
    flight = fly(data)
    assert flight.alive[-1].all() and crossings(flight, data["obstacles"]) == 0
    assert (
        len(flight.warnings) == 1
        and "'Prize' cannot be reached" in flight.warnings[0]
        and "'safe'" in flight.warnings[0]
    )


def test_a_buried_emitter_is_named_and_a_room_with_the_goal_in_it_is_not():
    room = box((-9, -9, 0), (30, 9, 12), name="Rock")
    data = shot(flock(emitter(name="Cave")), frames=10, obstacles=[room])
    assert fly(data).warnings == (
        "Emitter 'Cave' is buried in obstacle 'Rock', so flock flocks[0] cannot get out. Move the emitter",
    )
    assert not fly(data | {"goals": [{"location": [20, 0, 5]}]}).warnings


def test_fish_in_a_tank_are_buried_only_if_their_goal_is_outside():
    school = flock(emitter(9, (0, 0, 0.3), size=[1, 1, 0.2], name="Spawn"), species="fish", find_routes=False)
    data = shot(school, frames=3, obstacles=[box((-3, -2, 0), (3, 2, 0.6), name="Tank")])
    assert not fly(data).warnings
    assert fly(data | {"goals": [{"location": [9, 0, 0]}]}).warnings == (
        "Emitter 'Spawn' is buried in obstacle 'Tank', so flock flocks[0] cannot get out. Move the emitter",
    )


def test_the_crushed_vanish_rather_than_cross():
    press = wall((0, -9), (0, 9), 19, -9, name="Press", location={1: [-5, 0, 0], 48: [8, 0, 0]})
    obstacles = [press, box((-6, -6, 0), (6, 6, 10))]
    flight = fly(shot(obstacles=obstacles))
    assert crossings(flight, obstacles) == 0 and not flight.alive[-1].any()
    assert any("'Press'" in text for text in flight.warnings)


def test_a_larger_clearance_is_kept():
    def closest(clearance):
        data = shot(flock(clearance=clearance), frames=130, obstacles=[box((20, -1, -50), (22, 1, 50))])
        flight = fly(data | {"goals": [{"location": [45, 0, 5]}]})
        return np.percentile(norm(np.maximum(np.abs(flight.positions[..., :2] - [21, 0]) - 1, 0)).min(axis=0), 10)

    assert closest(1) > 0.25 and closest(10) > 2


def test_a_deforming_wall_is_dodged_where_it_will_be():
    shapes = {frame: wall((20, y - 3), (20, y + 3), 9, 1)["vertices"] for frame, y in ((1, -14), (120, 14))}
    rigid = wall((20, -3), (20, 3), 9, 1, location={1: [0, -14, 0], 120: [0, 14, 0]})
    data = shot(frames=120, goals=[{"location": [40, 0, 5]}])
    assert crossings(fly(data), [rigid]) > 5
    flight = fly(data | {"obstacles": [{"vertices": shapes, "faces": [[0, 1, 2, 3]]}]})
    assert crossings(flight, [rigid]) == 0
    assert norm(np.diff(flight.positions, 2, axis=0))[flight.alive[2:]].max() * 24**2 < 10 * 9.81


def house_with_window(x, half):
    """Closed but for a square hole in the side that faces away from the origin."""
    shell = box((x, -5, 0), (x + 10, 5, 8))
    shell["faces"] = [face for at, face in enumerate(shell["faces"]) if at != 1]
    x += 10
    sides = [wall((x, -5), (x, -half), 8), wall((x, half), (x, 5), 8)]
    return [shell, *sides, wall((x, -half), (x, half), 4 - half), wall((x, -half), (x, half), 8, 4 + half)]


@pytest.mark.parametrize("half", [1.0, 0.5])
def test_they_find_a_window_round_the_back(half):
    obstacles, goal = [ground(), *house_with_window(20, half)], {"location": [23, 0, 3], "radius": 1.5}
    flight = fly(shot(flock(emitter(30, frame_end=96)), frames=480, obstacles=obstacles, goals=[goal]))
    assert arrived(flight, goal) >= 0.95 and crossings(flight, obstacles) == 0 and not flight.warnings


@pytest.mark.long
def test_they_find_a_narrow_tunnel_far_from_both_ends():
    cliff = [wall((60, -900), (60, -1), 900), wall((60, 1), (60, 900), 900), wall((60, -1), (60, 1), 900, 2)]
    hall = box((-20, -30, 0), (150, 30, 20))
    tunnel = [wall((60, y), (72, y), 2) for y in (-1, 1)] + [quad((60, -1, 2), (72, -1, 2), (72, 1, 2), (60, 1, 2))]
    goal = {"location": [125, 10, 5], "radius": 3}
    flight = fly(shot(flock(emitter(20, frame_end=72)), frames=620, obstacles=[hall, *cliff, *tunnel], goals=[goal]))
    assert arrived(flight, goal) >= 0.95 and not flight.warnings


def test_routes_can_be_turned_off():
    data = stored("dead_end") | {"frame_end": 150}
    data["flocks"][0] |= {"find_routes": False, "emitters": [emitter(20)]}
    assert fly(data).positions[..., 0].max(axis=0).min() > 12


def test_they_take_the_street_and_not_the_roofs():
    obstacles, goal = (
        [ground(), box((-8, 6, 0), (34, 50, 9)), box((-8, -20, 0), (60, -6, 9))],
        {"location": [40, 44, 4]},
    )
    flight = fly(shot(frames=330, obstacles=obstacles, goals=[goal]))
    assert arrived(flight, goal) >= 0.95 and flight.positions[..., 2].max() < 9.5


@pytest.mark.long
def test_they_follow_a_goal_that_moves_behind_a_wall():
    goal = {"location": {1: [30, 20, 5], 100: [30, -20, 5], 200: [18, -5, 5]}}
    flight = fly(shot(frames=400, obstacles=[ground(), wall((14, -15), (14, 15), 30)], goals=[goal]))
    assert not flight.alive[-1].any()


def test_an_unchanged_set_is_prepared_once_and_its_history_changes_no_take(monkeypatch):
    data = shot(flock(weights=ALONE), obstacles=[box((9, -1.1, 0), (11, 1, 9))], goals=[{"location": [30, 0, 5]}])
    bodies.still_sets.items.clear()
    fresh = fly(data)
    bodies.still_sets.items.clear()
    fly(data | {"seed": 7})
    monkeypatch.setattr(bodies, "BVH", None)
    assert same_take(fly(data), fresh)


@pytest.mark.long
@pytest.mark.parametrize("location", [{1: [0, 0, 0], 480: [0.5, 0, 0]}, {1000: [0, 0, 0], 1100: [0, 0, 50]}])
def test_they_find_the_way_out_of_walls_that_creep_or_move_later(location):
    data = stored("dead_end") | {"frame_end": 400}
    data["flocks"][0]["emitters"] = [emitter(20)]
    data["obstacles"][1:] = [obstacle | {"location": location} for obstacle in data["obstacles"][1:]]
    assert not fly(data).alive[-1].any()


def test_what_an_obstacle_does_long_after_changes_nothing_before():
    data, pillar = shot(frames=60, goals=[{"location": [40, 0, 5]}]), box((12, -1, 0), (14, 1, 9))
    leaving = pillar | {"location": {260: [0, 0, 0], 300: [0, 9, 0]}}
    assert same_take(
        fly(data | {"obstacles": [pillar]}), fly(data | {"obstacles": [leaving], "frame_end": 300}), frames=60
    )
