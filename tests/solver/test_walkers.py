"""Herds on the ground."""

import numpy as np
import pytest

from tests.measures import crossings, gaps, norm
from tests.sets import SEED, box, emitter, flock, fly, ground, quad, shot, wall


def herd(count=12, at=(0, 0, 1), size=5, direction=(1, 0, 0), **more):
    pen = emitter(count, at, size=[size, size, 0.1], direction=direction)
    return flock(pen, species="pigeon", body="walker", **{"speed": 4, "radius": 0.4} | more)


def walked(obstacles, goal, frames, walkers=None, seed=SEED):
    goals = [{"location": goal, "radius": 2}]
    flight = fly(shot(walkers or herd(), frames=frames, seed=seed, obstacles=obstacles, goals=goals))
    assert not crossings(flight, obstacles)
    return flight, flight.positions[flight.alive].T


def test_they_keep_to_a_slope_and_go_round_a_rock():
    slope = quad((-50, -50, -10), (90, -50, 18), (90, 50, 18), (-50, 50, -10))
    flight, (x, _, z) = walked([slope, box((8, -1.5, 0), (11, 1.5, 6))], [20, 0, 20], 240, herd(at=(0, 0, 3)))
    assert np.abs(z - 0.2 * x - 0.4).max() < 0.05 and not flight.alive[-1].any()


def test_with_room_a_walker_turns_on_a_radius():
    flight, _ = walked([ground()], [35, 0, 0], 60, herd(1, direction=(-1, 0, 0), turn_rate=90))
    stride = np.diff(flight.positions[:, 0, :2].astype(float), axis=0)
    bend = np.abs(np.diff(np.unwrap(np.arctan2(stride[:, 1], stride[:, 0]))))
    assert (norm(stride[1:]) / (bend + 1e-9)).min() > 0.9 * 4 / np.radians(90) and bend.sum() > 2


def test_they_leave_a_pen_step_over_a_kerb_and_queue_at_a_gate():
    pen = [wall((5, -4), (5, 4), 2), wall((-3, 4), (5, 4), 2), wall((-3, -4), (5, -4), 2)]
    fence = [wall((12, -40), (12, 3), 2), wall((12, 5.5), (12, 40), 2), box((7, -30, 0), (10, 30, 0.15))]
    flight, _ = walked([ground(), *pen, *fence], [18, 0, 0], 520)
    assert not flight.alive[-1].any() and not flight.warnings
    nearest = [
        gaps(row[alive]).min(axis=1) for row, alive in zip(flight.positions, flight.alive, strict=True) if alive.any()
    ]
    assert (np.concatenate(nearest[24:]) < 0.7).mean() < 0.01


@pytest.mark.parametrize("seed", sorted({SEED, 2}))  # on 2, one is stopped by the very end of the ramp's side
def test_they_climb_the_ramp_to_a_terrace(seed):
    ramp = quad((8, -11, 0), (12, -11, 0), (12, -4, 2), (8, -4, 2))
    flight, (x, y, z) = walked([ground(), box((6, -4, 0), (16, 4, 2)), ramp], [10, 1, 2], 400, seed=seed)
    assert not flight.alive[-1].any() and np.allclose(z[(x > 6) & (y > -3) & (y < 4) & (x < 16)], 2.4, atol=0.01)


BANKS = [box((-8, -10, -9), (6, 10, 0)), box((11, -10, -9), (22, 10, 0))]


def test_they_cross_a_gorge_by_its_bridge():
    flight, (x, y, z) = walked([*BANKS, box((6, 5, -0.3), (11, 8, 0))], [18, 0, 0], 400)
    assert not flight.alive[-1].any() and z.min() > 0.39 and np.abs(y[(x > 6) & (x < 11)] - 6.5).max() < 1.5


def test_with_no_bridge_they_stop_at_the_edge_and_it_says_why():
    flight, (x, _, z) = walked(BANKS, [18, 0, 0], 100)
    assert 5 < x.max() < 6 and z.min() > 0.39 and "cliffs" in flight.warnings[0]


def test_they_do_not_squeeze_under_a_roof_that_is_lower_than_they_are():
    plank = quad((8, -3, 0.6), (10, -3, 0.6), (10, 3, 0.6), (8, 3, 0.6))
    flight, (x, y, _) = walked([ground(), plank], [18, 0, 0], 300)
    assert not flight.alive[-1].any() and not ((np.abs(x - 9) < 1) & (np.abs(y) < 3)).any()
