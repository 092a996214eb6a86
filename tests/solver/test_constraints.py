"""A constraint that overrides a move is counted, and the counts do not depend on how the take was flown."""

import numpy as np
import pytest

from flock_addon import load_flight, parse_shot
from flock_addon.flight.arrays import Constraint
from flock_addon.solver import step
from flock_addon.solver.constraints import CONSTRAINTS
from flock_addon.solver.resume.retake import apart
from flock_addon.solver.resume.retake.retaking import LastTake
from flock_addon.take import finish, flying, flying_to_file
from tests.sets import ALONE, emitter, flock, fly, ground, quad, shot, wall

BLIND = ALONE | {"obstacle": 0}
WALL = wall((8, -400), (8, 400), 60, -60)
ROOF = quad((6, -3, 1), (12, -3, 1), (12, 3, 1), (6, 3, 1))


def causes(flight):
    return set(flight.overrides[:, 2].tolist())


def crash(**more):
    flocks = (flock(emitter(8, (0, y, 5)), weights=BLIND, roam=0, name=str(y)) for y in (0, 300))
    return shot(*flocks, frames=80, obstacles=[WALL], **more)


def test_every_constraint_is_listed_and_the_sweep_is_last():
    assert set(CONSTRAINTS) == set(Constraint) - {Constraint.LOOP} and list(CONSTRAINTS)[-1] == Constraint.OBSTACLE


def test_wind_walking_and_landing_override_nothing():
    herd, wind = flock(emitter(4, (0, 30, 0.5)), body="walker", speed=2), {"strength": 1, "rotation": [1, 1, 0, 0]}
    flight = fly(shot(flock(emitter(4)), herd, frames=160, obstacles=[ground()], perches=[ROOF], winds=[wind]))
    assert (flight.state[-1, :4] == 5).any() and not causes(flight)


@pytest.mark.parametrize("fps", [24, 10, 60])
def test_a_boid_that_meets_a_wall_is_counted_on_that_frame(fps):
    lone = flock(emitter(1, size=[0, 0, 0]), weights=BLIND, variation=0, roam=0)
    flight = fly(shot(lone, frames=2 * fps, fps=fps, frame_start=-5, obstacles=[WALL]))
    frame, *rest = flight.overrides[0]
    assert rest[:2] == [0, Constraint.OBSTACLE] and abs((frame + 5) / fps - 8 / 8) < 0.11


def test_a_walker_on_a_lift_that_shoots_up_is_counted():
    lift = ground() | {"location": {"10": [0, 0, 0], "12": [0, 0, 0.5]}}
    herd = flock(emitter(3, (0, 0, 0.5)), body="walker", speed=2, radius=0.3)
    assert causes(fly(shot(herd, frames=20, obstacles=[lift]))) == {Constraint.GROUND}


def test_birds_ride_a_perch_that_jumps_and_are_not_counted():
    def jumping(frame, **more):
        perch = ROOF | {"location": {str(frame): [0, 0, 0], str(frame + 1): [0, 0, 1]}} | more
        return fly(shot(flock(emitter(1)), frames=200, perches=[perch]))

    landed = int((jumping(300).state[:, 0] == 5).argmax())
    for flight in (jumping(landed - 6), jumping(landed + 10), jumping(50, start_perched=True)):
        height = flight.positions[-1, 0, 2] - ROOF["vertices"][0][2]
        assert flight.state[-1, 0] == 5 and abs(height - 1.05) < 0.02 and not causes(flight)


def test_counts_are_the_same_in_a_retake_in_processes_on_threads_and_in_the_file(monkeypatch, tmp_path):
    first, second = (crash(winds=[{"strength": {"60": 0, "70": strength}}]) for strength in (1, 2))
    wanted, last = fly(second, threads=1).overrides, LastTake()
    assert set(wanted[:, 1]) == {0, 1} and wanted[0, 0] < 40
    retakes = [finish(flying(parse_shot(data), None, last)) for data in (first, second)]
    finish(flying_to_file(parse_shot(second), tmp_path / "flight.npz"))
    monkeypatch.setattr(apart, "START_COST", 0.01)
    monkeypatch.setattr(step, "STEP_BLOCK", 4)
    for flight in (retakes[1], load_flight(tmp_path / "flight.npz"), fly(second, threads=2)):
        assert np.array_equal(flight.overrides, wanted)
