"""Memory is counted before it is spent."""

import tracemalloc

import numpy as np
import pytest

from flock_addon import FlockError, memory, parse_shot, save_shot, simulate
from tests.sets import box, emitter, flock, fly, shot

FEW = flock(emitter(12))


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def terrain(side, deforms=False):
    x, y = np.indices((side, side)).reshape(2, -1) * 20 / side
    at, points = np.arange(side**2).reshape(side, side)[:-1, :-1].ravel(), np.c_[x, y - 10, np.sin(x)]
    faces = np.r_[np.c_[at, at + 1, at + side], np.c_[at + 1, at + side + 1, at + side]]
    return {"name": "Hills", "vertices": {1: points, 200: points * 1.1} if deforms else points, "faces": faces}


def test_a_far_goal_takes_no_more_memory_than_a_near_one():
    def peak(metres):
        goals = [{"location": [metres, 0, 5]}]
        return peak_of(lambda: fly(shot(FEW, frames=6, obstacles=[box((8, -1, 4), (10, 1, 6))], goals=goals)))

    assert max(peak(100_000), peak(900_000)) < 2 * peak(1000)


@pytest.mark.parametrize(("side", "deforms"), [(185, False), (47, True)])
def test_a_set_is_refused_by_name_only_if_it_would_not_fit(monkeypatch, side, deforms):
    heavy = parse_shot(shot(FEW, frames=36, obstacles=[box((4, 0, 0), (5, 1, 1)), terrain(side, deforms)]))
    needed = peak_of(lambda: simulate(heavy))
    monkeypatch.setattr(memory, "free_memory", lambda: 1.3 * needed)
    simulate(heavy)
    monkeypatch.setattr(memory, "free_memory", lambda: 0.8 * needed)

    def refused():
        with pytest.raises(FlockError, match="triangles need .* GB of memory.* The heaviest is 'Hills'"):
            simulate(heavy)

    assert peak_of(refused) < needed / 20


def test_routes_and_shot_files_are_counted_too(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "free_memory", lambda: 2e7)
    with pytest.raises(FlockError, match="routes' .* cells need .* Turn off Find Routes"):
        solids = [box((-99, -99, -1), (99, 99, 0)), box((30, -40, 0), (31, 40, 40))]
        fly(shot(FEW, frames=6, obstacles=solids, goals=[{"location": [60, 0, 2]}]))
    with pytest.raises(FlockError, match="As text, the obstacles'"):
        save_shot(parse_shot(shot(FEW, obstacles=[terrain(200)])), tmp_path / "shot.json")


def test_running_out_all_the_same_is_a_message():
    with pytest.raises(FlockError, match="Memory ran out"):
        fly(shot(FEW), progress=lambda _: np.empty(2**58, np.uint8))


def test_the_system_tells_how_much_is_free():
    assert 1e7 < memory.free_memory() < 1e14
