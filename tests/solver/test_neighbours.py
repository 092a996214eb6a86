from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flock_addon.solver.perception import neighbours as perception
from flock_addon.spatial import candidates, neighbours
from flock_addon.spatial.grid import Grid
from flock_addon.spatial.neighbours import Sight, nearest_in_view
from tests.measures import direction, gaps
from tests.sets import emitter, flock, fly, shot

LAYOUTS = {
    "cloud": lambda points: points * 8,
    "sheet": lambda points: points * [20, 20, 0],
    "wall": lambda points: points * [20, 0, 20],
    "far apart": lambda points: points * 4 + 5000 * (points[:, :1] > 0),
    "dense core": lambda points: points**3 * 3,
}


@given(
    st.integers(0, 2**32 - 1),
    st.integers(1, 400),
    st.sampled_from(list(LAYOUTS)),
    st.integers(1, 9),
    st.floats(0.5, 4),
    st.sampled_from([60, 180, 300, 360]),
    st.sampled_from([0, neighbours.FEW_POINTS]),
)
def test_matches_brute_force(seed, count, layout, wanted, distance, angle, most_in_slabs):
    random = np.random.default_rng(seed)
    count = min(count, 120) if layout == "dense core" else count
    points = LAYOUTS[layout](random.uniform(-1, 1, (count, 3))).astype(np.float32)
    headings, cosine = direction(random.normal(size=(count, 3))).astype(np.float32), np.cos(np.radians(angle / 2))
    guess = random.uniform(0.01, 1, count)
    with patch.object(neighbours, "FEW_POINTS", most_in_slabs):
        found = nearest_in_view(points.T.copy(), headings.T.copy(), Sight(wanted, distance, float(cosine)), guess)

    apart = gaps(points.astype(float))
    ahead = (direction(points[None] - points[:, None].astype(float)) * headings[:, None]).sum(axis=2)
    apart[(apart > distance) | (ahead < cosine - 1e-7)] = np.inf
    expected = np.sort(np.pad(apart, ((0, 0), (0, wanted)), constant_values=np.inf), axis=1)[:, :wanted]
    np.testing.assert_allclose(np.take_along_axis(apart, found.T, axis=1), expected, rtol=1e-5)


@given(st.integers(0, 2**32 - 1), st.integers(0, 300), st.integers(0, 300), st.sampled_from([0, 1e5]))
def test_clear_points_are_those_with_no_other_within_the_gap(seed, count, other_count, far):
    random = np.random.default_rng(seed)
    points, others = (random.integers(0, 12, (3, size)) + far for size in (count, other_count))
    nearest = np.linalg.norm(points[:, :, None] - others[:, None], axis=0).min(axis=1, initial=np.inf)
    np.testing.assert_array_equal(neighbours.clear_of(points, others, 1.2), nearest > 1.2)


def test_work_is_bounded_when_all_stand_on_one_point(monkeypatch):
    pairs, real = [], candidates.Columns.candidates

    def counted(*arguments):
        found = real(*arguments)
        pairs.append(len(found[0]))
        return found

    monkeypatch.setattr(candidates.Columns, "candidates", counted)
    points = np.zeros((3, 20_000), np.float32)
    found = nearest_in_view(points, points, Sight(7, 10), np.ones(20_000))
    assert (found != np.arange(20_000)).all()
    assert 0 < sum(pairs) <= 20_000 * candidates.MOST_IN_COLUMN


@pytest.mark.long
def test_kept_lists_let_streams_that_meet_head_on_touch_no_more_than_fresh_ones(monkeypatch):
    def touches():
        sides = [emitter(400, (x, 0, 5), size=[7, 7, 7], direction=[-x, 0, 0]) for x in (-9, 9)]
        points = fly(shot(flock(*sides), frames=60)).positions
        return sum((np.linalg.norm(frame[:, None] - frame, axis=2) < 0.15).sum() - len(frame) for frame in points)

    kept = touches()
    monkeypatch.setattr(perception, "FEW", 800)
    monkeypatch.setattr(perception, "LEAD_SECONDS", 0)  # the plain nearest neighbours, found on every look
    assert kept <= touches() + 10


@given(st.integers(0, 60), st.integers(0, 20), st.sampled_from([0, 0.1, 4]), st.integers(0, 99))
def test_a_grid_finds_every_pair_within_its_reach(count, askers, height, seed):
    random = np.random.default_rng(seed)
    points, asking = (random.uniform(-1, 1, (3, n)) * [[4], [4], [height]] for n in (count, askers))
    asker, other, offset = Grid(points, 1.3).pairs(asking)
    within = np.linalg.norm(asking[:, :, None] - points[:, None], axis=0) <= 1.3
    assert set(zip(asker, other, strict=True)) == set(zip(*within.nonzero(), strict=True))
    np.testing.assert_array_equal(offset, points[:, other] - asking[:, asker])
