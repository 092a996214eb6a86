"""Forming a shape."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flock_addon.spatial.partition import evenly_picked, matched
from tests import measures
from tests.measures import norm
from tests.sets import box, emitter, flock, fly, quad, shot, stored, velocities, wall


def probes(shape, shift=(0, 0, 0)):
    """A fine grid over each of its quads."""
    u, v = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(*[np.linspace(0.02, 0.98, 24)] * 2))
    a, b, c, d = np.array(shape["vertices"], float)[shape["faces"]].transpose(1, 0, 2) + shift
    return ((a * (1 - u) + b * u) * (1 - v) + (d * (1 - u) + c * u) * v).reshape(-1, 3)


def likeness(points, grid, axes, blur, gap):
    """Seen along the other axis: the share of boids on the shape, and the share of the shape that has a boid."""
    apart = norm(points[:, None, axes] - grid[:, axes])
    return (apart.min(axis=1) < blur).mean(), (apart.min(axis=0) < gap).mean()


@pytest.mark.long
def test_starlings_spell_a_word_and_let_it_go():
    data = stored("logo")
    flight, grid = fly(data), probes(data["formations"][0])
    measures.assert_flies_like_an_animal(flight, 11, 0.2, speed=(0.7, 1.35), crowded=(0, 0.01))
    for frame in (180, 192, 204):
        assert min(likeness(flight.positions[frame - 1], grid, [0, 2], 0.8, 1)) > 0.93
    for frame in (108, 300):
        assert (norm(flight.positions[frame - 1, :, None] - grid[::7]).min(axis=1) < 3).mean() < 0.3
    assert not flight.warnings


@pytest.mark.parametrize("species", ["insect", "fish"])
def test_one_shape_follows_another(species):
    first, second = wall((-1, 1), (1, 1), 5.5, 4.5), wall((-0.5, 1), (0.5, 1), 6.5, 3.5)
    shapes = [first | {"frame_start": 130, "frame_end": 150}, second | {"frame_start": 290, "frame_end": 310}]
    flight = fly(shot(flock(emitter(60, size=[2, 2, 2]), species=species, roam=4), frames=310, formations=shapes))
    for frame, shape in ((140, first), (300, second)):
        assert min(likeness(flight.positions[frame], probes(shape), [0, 2], 0.2, 0.3)) > 0.9


def test_insects_hold_still_on_a_solid_that_then_moves_and_deforms():
    cube, tall = box((0, 0, 4), (1, 1, 5)), box((0, 0, 4), (1, 1, 6))
    shape = cube | {"vertices": {"170": cube["vertices"], "250": tall["vertices"]}, "frame_start": 140}
    shape["location"] = {"170": [0, 0, 0], "250": [1.5, 0, 0]}
    flight = fly(shot(flock(emitter(120, size=[1, 1, 1]), species="insect"), frames=270, formations=[shape]))
    assert np.median(norm(velocities(flight)[150:165])) < 0.2
    assert min(likeness(flight.positions[160], probes(cube), [0, 1, 2], 0.1, 0.3)) > 0.9
    assert min(likeness(flight.positions[-1], probes(tall, (1.5, 0, 0)), [0, 1, 2], 0.1, 0.4)) > 0.9


def test_bats_keep_flying_in_a_level_shape_that_is_held_long():
    shape = quad((10, -3, 9), (34, -3, 9), (34, 3, 9), (10, 3, 9), frame_start=170, frame_end=260)
    flight = fly(shot(flock(emitter(150), roam=15), frames=260, formations=[shape]))
    assert np.percentile(norm(velocities(flight)[170:]), 1) > 4
    for frame in (170, 215, 259):
        assert min(likeness(flight.positions[frame], probes(shape), [0, 1], 0.9, 1.4)) > 0.85


def test_a_shape_behind_a_wall_is_reached_round_it():
    shape, walls = (
        wall((30, -4), (30, 4), 10, 4, frame_start=200, frame_end=210, depth=4),
        [box((15, -7, -9), (16, 7, 20))],
    )
    flight = fly(shot(flock(roam=6), frames=210, formations=[shape], obstacles=walls))
    assert likeness(flight.positions[204], probes(shape), [1, 2], 0.6, 1.5)[0] >= 0.9
    assert flight.positions[204, :, 0].min() > 16 and not measures.crossings(flight, walls)


def test_a_shape_that_cannot_be_reached_in_time_is_named():
    shape = wall((80, -4), (80, 4), 10, 4, name="Title", frame_start=30)
    assert "'Title' on frame 30. The earliest is frame" in fly(shot(frames=30, formations=[shape])).warnings[0]


@given(st.integers(0, 2**31), st.integers(1, 200), st.integers(1, 6))
def test_picking_and_matching_use_each_point_once(seed, count, spare):
    points = np.random.default_rng(seed).normal(size=(3, count * spare))
    picked = evenly_picked(points, count)
    assert len(set(picked)) == count
    order = np.random.default_rng(seed).permutation(count)
    chosen = points[:, picked]
    assert sorted(matched(chosen, chosen[:, order] + 50)) == list(range(count))
    assert np.array_equal(order[matched(chosen, chosen[:, order] + 50)], np.arange(count))
