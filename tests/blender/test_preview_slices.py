"""The preview's slices, frames and figures, on plain shots and a clock that ticks when it is read."""

import sys
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.clean_profile import MODULE
from tests.blender.previews import assert_same_take, part, positions

WALL = {"vertices": [[5, -2, -2], [5, 2, -2], [5, 2, 2], [5, -2, 2]], "faces": [[0, 1, 2, 3]]}
CLOSE_UP = np.zeros(4)


class Harness:
    def __init__(self, addon, most_boids=5000, **data):
        self.addon, ticks = addon, count()
        self.scheduler = part("scheduler").PreviewScheduler(self.read, most_boids, lambda: next(ticks) / 100)
        self.cache = self.scheduler.cache
        self.edit(**data)

    def read(self, roughly):
        yield from ()
        return part("scheduler").Reading(self.shot, True)

    def edit(self, goal=0, boids=6, frames=20, flock=None, **more):
        flocks = [{"emitters": [{"count": boids, "direction": [1, 0, 0]}]} | (flock or {})]
        data = {"frame_end": frames, "flocks": flocks, "goals": [{"location": [90, goal, 0]}]}
        self.shot = self.addon.parse_shot(data | more)
        self.scheduler.notice_change()

    def finish(self):
        while not self.scheduler.is_done:
            self.scheduler.work()
        return self.scheduler


def test_a_drag_on_a_late_frame_shows_new_birds_and_keeps_the_old(addon):
    harness, figures = Harness(addon, frames=60), part("figures")
    old = harness.finish().cache.snapshots[50]
    takes = set()
    for goal in range(1, 30):
        harness.edit(goal=goal, frames=60)
        harness.scheduler.work(is_held=True)
        assert len(harness.cache.snapshots) == 60 and harness.cache.snapshots[50] is old and harness.cache.head >= 4
        takes.add(harness.cache.take)
    assert len(takes) > 5 and figures.frames_to_show(harness.cache, 50) == [50, harness.cache.head]
    for figure in figures.paths(harness.cache, 50):  # no line jumps from one take to another
        assert (np.linalg.norm(np.diff(figure.points[figure.corners], axis=1), axis=2) < 0.6).all()
    assert_same_take(harness.finish(), addon.simulate(harness.shot))
    assert figures.frames_to_show(harness.cache, 50) == [50]


def test_routes_wait_until_the_artist_lets_go_and_are_not_waited_for_twice(addon):
    scene = {"obstacles": [WALL], "goals": [{"location": [9, 0, 0]}], "frames": 10}
    harness = Harness(addon, **scene)
    for _ in range(60):
        harness.scheduler.work(is_held=True)
    assert (
        harness.scheduler.is_rough and harness.cache.head == 10 and "Rough" in part("status").state(harness.scheduler)
    )
    assert_same_take(harness.finish(), addon.simulate(harness.shot))
    harness.edit(flock={"weights": {"wander": 3}}, **scene)
    harness.scheduler.work(is_held=True)
    assert harness.scheduler.is_flying and not harness.scheduler.is_rough


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([3, 9]), st.sampled_from([0, 0.2]), st.integers(0, 9))))
def test_however_edits_and_slices_interleave_it_ends_on_the_true_take(edits):
    addon = sys.modules[MODULE]
    harness = Harness(addon, frames=5)
    for goal, frames, preroll, slices in edits[:5]:
        harness.edit(goal=goal, frames=frames, flock={"preroll": preroll})
        for _ in range(slices):
            harness.scheduler.work()
    assert_same_take(harness.finish(), addon.simulate(harness.shot))


def test_a_huge_flock_flies_a_share_says_so_and_keeps_its_falcon(addon):
    flocks = [{"emitters": [{"count": 1_000_000}]}, {"emitters": [{"count": 3}]}]
    scheduler = Harness(addon, most_boids=100, frames=2, flocks=flocks).finish()
    assert np.bincount(scheduler.cache.take.flock).tolist() == [100, 3]
    assert "Showing 103 of 1,000,003 boids; the bake will differ" in part("status").caption(scheduler)


def test_a_long_shot_keeps_fewer_boids_of_the_same_take(addon, monkeypatch):
    monkeypatch.setattr(part("cache"), "MOST_BOID_FRAMES", 100)
    harness = Harness(addon, boids=30, frames=10)
    kept = positions(harness.finish())
    np.testing.assert_array_equal(kept, addon.simulate(harness.shot).positions[:, ::3])
    assert part("status").share(harness.scheduler) == "Showing 10 of 30 boids"


def test_birds_fly_nose_first_at_their_span_and_trails_fade_behind_them(addon):
    harness, figures = Harness(addon, boids=1, flock={"radius": 0.5, "variation": 0}), part("figures")
    way = positions(harness.finish())[:, 0]
    bird = figures.birds(harness.cache, 20, CLOSE_UP).points
    nose, heading = bird[0] - way[-1], way[-1] - way[-2]
    assert nose @ heading > 0.95 * np.linalg.norm(nose) * np.linalg.norm(heading)
    assert np.linalg.norm(bird[:, None] - bird, axis=2).max() == pytest.approx(1, rel=0.01)
    trail = figures.trails(harness.cache, 20, 0.5)
    np.testing.assert_array_equal(trail.points, way[:6:-1])
    assert (np.diff(trail.colours[:, 3]) < 0).all() and trail.colours[-1, 3] == 0


def test_the_view_cone_is_as_long_and_wide_as_the_boid_sees(addon):
    harness = Harness(addon, flock={"radius": 0.5, "view_distance": 7, "view_angle": 120})
    way = positions(harness.finish())[:, 2]
    _, fan, _ = part("guides").view_cone(harness.cache.snapshots[20], 2)
    rays = fan.points[1:-1] - way[-1]
    np.testing.assert_allclose(np.linalg.norm(rays, axis=1), 7, rtol=1e-3)
    assert rays[0] @ rays[-1] / 49 == pytest.approx(np.cos(np.radians(120)), abs=0.01)
    assert rays[len(rays) // 2] @ (way[-1] - way[-2]) > 0.95 * 7 * np.linalg.norm(way[-1] - way[-2])
