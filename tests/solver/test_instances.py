"""Instances that share their mesh are as solid as real copies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import FlockError, load_shot, memory, parse_shot, save_shot, simulate
from flock_addon.solver.collision import footprint
from flock_addon.spatial.bvh import BVH
from flock_addon.spatial.instanced import InstancedBVH, Instances
from flock_addon.spatial.sdf import SparseField
from flock_addon.spatial.triangles import normals
from tests.measures import arrived, crossings
from tests.sets import SEED, box, emitter, flock, fly, ground, same_take, shot
from tests.solver.test_memory import FEW, peak_of, terrain
from tests.solver.test_obstacles import seeds, splinters

POST = box((-0.3, -0.3, -1), (0.3, 0.3, 9))


@pytest.fixture
def shared(monkeypatch):
    monkeypatch.setattr(footprint, "FEW_COPIED", 0)
    monkeypatch.setattr(footprint, "FEW_COPIED_OF_ONE", 0)


def grove(columns=3, rows=4, lean=0.05):
    """Turned, unevenly scaled, sheared, and every other one mirrored."""
    random, matrices = np.random.default_rng(SEED), []
    for at, (column, row) in enumerate(np.ndindex(columns, rows)):
        cos, sin = np.cos(angle := random.uniform(0, 7)), np.sin(angle)
        turn = np.array([[cos, -sin, random.normal(0, lean)], [sin, cos, 0], [0, 0, 1]])
        place = [7 + 5 * column, 4.5 * (row - rows / 2) + 2 * (column % 2), 0]
        matrices.append(np.c_[turn * random.uniform(0.7, 1.5, 3) * [(-1) ** at, 1, 1], place].tolist())
    return POST | {"instances": matrices}


def real_copies(obstacle):
    mesh = {name: value for name, value in obstacle.items() if name != "instances"}
    points = np.c_[obstacle["vertices"], np.ones(len(obstacle["vertices"]))]
    return [mesh | {"vertices": points @ np.transpose(matrix)} for matrix in obstacle["instances"]]


@settings(max_examples=15)
@given(
    seeds,
    st.lists(st.sampled_from([1, 5, 40, 300]), min_size=1, max_size=3),
    st.sampled_from([0, 4]),
    st.sampled_from([0, 3000]),
)
def test_the_shared_tree_matches_the_flattened_one(seed, sizes, plain_count, offset):
    random = np.random.default_rng(seed)
    plain, meshes = splinters(random, plain_count) + offset, []
    flat = [plain]
    for size in sizes:
        unit, count = 10.0 ** random.integers(-2, 3), random.integers(1, 25)
        linear = np.linalg.qr(random.normal(size=(count, 3, 3)))[0] * random.uniform(-2, 2, (count, 1, 3))
        if seed % 2:
            linear[::3] += random.normal(0, 0.4, (3, 3))
        linear[-1, :, random.integers(3)] = 0
        matrices = np.concatenate([linear / unit, random.uniform(-6, 6, (count, 3, 1)) + offset], axis=2)
        meshes.append(Instances((triangles := splinters(random, size, 2, 1) * unit).transpose(1, 2, 0), matrices))
        flat += [
            (triangles @ matrix[:, :3].T + matrix[:, 3])[:, :: -1 if np.linalg.det(matrix[:, :3]) < 0 else 1]
            for matrix in matrices
        ]
    tree, expected = InstancedBVH(plain.transpose(1, 2, 0), meshes), BVH(np.concatenate(flat).transpose(1, 2, 0).copy())
    starts, ends = random.uniform(-12, 12, (2, 3, 80)) + offset
    assert (tree.low <= expected.low + 1e-9).all() and (tree.high >= expected.high - 1e-9).all()

    met, truly = tree.first_crossing(starts, ends), expected.first_crossing(starts, ends)
    np.testing.assert_allclose(met.share, truly.share, atol=1e-8)
    hit = met.triangle[met.triangle >= 0]
    np.testing.assert_allclose(normals(tree.triangles[:, hit]), normals(expected.triangles[:, hit]), atol=1e-5)
    for limit in (1.5, 100):
        near, nearest = tree.closest(starts, limit), expected.closest(starts, limit)
        np.testing.assert_allclose(near.distance, nearest.distance, atol=1e-6)
        np.testing.assert_array_equal(near.triangle < 0, nearest.triangle < 0)
    room, away = tree.room(starts, 100)
    assert (room <= nearest.distance + 1e-6).all() and (room * (1 + tree.roughness) > nearest.distance - 0.01).all()
    assert (expected.closest(starts - away * room, 100).distance < tree.roughness * room + 0.02).all()
    np.testing.assert_array_equal(tree.room(starts[:, :9], 100)[0], room[:9])
    assert (SparseField(tree, 0.5, 2).free_radius(starts) <= nearest.distance).all()


def test_bats_find_their_way_through_instances_and_cross_none(shared):
    goal, trees = {"location": [24, 0, 4], "radius": 3}, grove()
    flight = fly(shot(flock(emitter(20)), frames=120, obstacles=[trees, ground(30)], goals=[goal]))
    assert crossings(flight, real_copies(trees)) == 0 and arrived(flight, goal) > 0.9


@pytest.mark.parametrize("place", [{}, {"location": {1: [1, 0, 0], 24: [-2, 1, 0]}, "rotation": [1, 0, 0, 0.1]}])
def test_those_who_do_not_steer_cross_no_instance_either(shared, place):
    blind, trees = flock(emitter(60, size=[3, 14, 3]), speed=25, weights={"obstacle": 0}), grove() | place
    data = shot(blind, frames=20)
    assert crossings(fly(data), real_copies(trees)) > 0
    assert crossings(fly(data | {"obstacles": [trees]}), real_copies(trees)) == 0


def test_walkers_stand_on_instances_however_they_are_turned(shared):
    turns = np.eye(3), np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    tiles = [np.c_[turns[at % 2], [4 * at, 0, 0]].tolist() for at in range(10)]
    walkers = flock(emitter(4, (0, 0, 3), size=[2, 2, 0.1]), body="walker", speed=4, radius=0.2, find_routes=False)
    road = box((-2, -2, -2), (2, 2, 2), instances=tiles)
    flight = fly(shot(walkers, frames=60, obstacles=[road], goals=[{"location": [30, 0, 2]}]))
    assert np.abs(flight.positions[..., 2] - 2.2).max() < 0.02 and np.median(flight.positions[-1, :, 0]) > 6.5


def test_a_light_set_flies_as_its_real_copies_do_and_is_saved_with_its_instances(tmp_path):
    moves = [[[1, 0, 0, 6], [0, 2, 0, y], [0, 0, 1, 0]] for y in (-2, 0, 2)]
    data = shot(FEW, frames=24, obstacles=[POST | {"instances": moves}, POST | {"instances": moves, "faces": []}])
    save_shot(parse_shot(data), tmp_path / "shot.json")
    saved = load_shot(tmp_path / "shot.json")
    assert saved.obstacles[0].instances.tolist() == moves
    assert same_take(simulate(saved), fly(data | {"obstacles": real_copies(data["obstacles"][0])}))


def test_a_shared_mesh_is_counted_and_held_once(monkeypatch):
    matrices = np.tile(np.eye(3, 4), (30_000, 1, 1))
    matrices[:, :2, 3] = np.indices((150, 200)).reshape(2, -1).T * 25
    hills = terrain(60) | {"instances": matrices}
    heavy = parse_shot(shot(FEW, frames=2, obstacles=[hills]))
    monkeypatch.setattr(memory, "free_memory", lambda: 2.1e7)
    with pytest.raises(FlockError, match="6,962 triangles and 30,000 instances need .* The heaviest is 'Hills'"):
        simulate(heavy)
    monkeypatch.setattr(memory, "free_memory", lambda: 6e7)
    assert peak_of(lambda: simulate(heavy)) < 6e7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"instances": []}, r"instances: must be a list of one or more matrices"),
        ({"instances": [np.eye(4).tolist()]}, r"instances\[0\]: must be 3 rows of 4 numbers"),
        ({"instances": np.full((2, 3, 4), np.nan)}, r"instances\[0\]\[0\]\[0\]: must be a number"),
        ({"instances": [np.eye(3, 4), np.eye(3, 4) * 1e6]}, r"instances\[1\]: it puts the mesh beyond"),
        ({"vertices": {1: POST["vertices"], 9: POST["vertices"]}}, "instances: a mesh with keyed vertices cannot"),
    ],
)
def test_bad_instances_are_refused_by_key(change, message):
    with pytest.raises(FlockError, match=r"obstacles\[0\]\." + message):
        parse_shot(shot(obstacles=[grove() | change]))
