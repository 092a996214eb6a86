"""Nothing but the shot and its seed decides a take."""

import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.solver.simulation import Simulation
from tests.sets import SEED, box, emitter, flock, fly, ground, same_take, shot


def busy(fps=24, seconds=5):
    def frame(second):
        return 1 + second * fps

    stream = emitter(60, {frame(0): [0, 0, 5], frame(2): [0, 3, 5]}, frame_end=round(frame(2)))
    return shot(
        flock(stream, weights={"wander": {frame(0): 1, frame(4): 2}}, preroll=0.5),
        frames=round(frame(seconds)),
        fps=fps,
        goals=[{"location": {frame(0): [35, 0, 5], frame(9): [35, 12, 5]}}],
        obstacles=[ground(), box((14, -1, 0), (16, 1, 20))],
    )


def test_a_take_repeats_and_a_seed_changes_it():
    assert same_take(fly(busy()), fly(busy()))
    assert not same_take(fly(busy()), fly(busy() | {"seed": SEED + 1}))


def test_a_longer_shot_begins_the_same():
    assert same_take(fly(busy(seconds=1)), fly(busy()), frames=25)


def test_a_later_start_shows_the_same_flight():
    data = shot(flock(emitter(frame_start=1)))
    np.testing.assert_array_equal(fly(data | {"frame_start": 50}).positions, fly(data).positions[49:])


def test_threads_change_nothing():
    data = shot(flock(emitter(20_000, size=[40, 40, 20])), frames=6)
    assert same_take(fly(data, threads=1), fly(data, threads=3))


@pytest.mark.long
@pytest.mark.parametrize("fps", [12, 25, 30, 60])
def test_another_frame_rate_is_the_same_flight(fps):
    usual, other = fly(busy()), fly(busy(fps))
    np.testing.assert_array_equal(other.alive[::fps], usual.alive[::24])
    assert np.abs(other.positions[::fps] - usual.positions[::24])[usual.alive[::24]].max() < 1e-3


def test_ntsc_rate_is_the_same_flight():
    data = shot(flock(emitter(10)))
    ntsc, usual = fly(data | {"fps": 24 / 1.001, "frame_end": 1001}), fly(data | {"frame_end": 1002})
    assert np.abs(ntsc.positions[1000] - usual.positions[1001]).max() < 1e-3


def test_a_kept_state_resumes_exactly():
    simulation = Simulation(parse_shot(busy(seconds=2)))
    frames = filter(None, simulation.frames())
    for _ in range(20):
        next(frames)
    kept = simulation.state
    first = list(frames)
    simulation.state = kept
    again = list(filter(None, simulation.frames()))
    assert len(first) == 29
    assert all(np.array_equal(a.positions, b.positions) for a, b in zip(first, again, strict=True))


def test_negative_frames_and_a_preroll():
    flight = fly(shot(flock(preroll=2), frame_start=-10, frames=5))
    assert flight.alive.all() and len(flight.alive) == 16
    assert flight.positions[0, :, 0].mean() > 12
