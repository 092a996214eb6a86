"""How birds come down to a perch, sit on it and leave it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import FlockError, parse_shot
from flock_addon.flight.arrays import has_landed
from flock_addon.shot.species import SPECIES
from flock_addon.solver.behaviours.perch.trajectories import Motion, Trajectories
from tests.measures import G, crossings, direction, gaps, norm, turned
from tests.sets import box, emitter, flock, fly, ground, quad, shot, velocities

NOSE, BACK = np.array([0, -1, 0]), np.array([0, 0, 1])
WIRE = {"vertices": [[30, -20, 6], [30, 20, 6]], "edges": [[0, 1]]}


def roof(half=4, x=45, z=2, **more):
    return quad((x - half, -half, z), (x + half, -half, z), (x + half, half, z), (x - half, half, z), **more)


def birds(count, species="pigeon", height=9):
    return flock(emitter(count, (0, 0, height), size=[6, 6, 3]), species=species)


def touchdowns(flight):
    """The row on which each first sits."""
    landed = has_landed(flight.state)
    assert landed.any(axis=0).all()
    return landed.argmax(axis=0)


def from_seat(flight, metres):
    """From each seat to where its boid last was so far away."""
    offsets = [flight.positions[:row, at] - flight.positions[row, at] for at, row in enumerate(touchdowns(flight))]
    return np.array([offset[norm(offset) > metres][-1] for offset in offsets])


def assert_within_its_strength(flight, species):
    hardest = norm(np.diff(velocities(flight), axis=0)).max() * flight.fps / G
    assert hardest < 1.25 * SPECIES[species].settings["acceleration"] and not len(flight.overrides)


@pytest.mark.parametrize(("species", "fps"), [("pigeon", 24), pytest.param("gull", 60, marks=pytest.mark.long)])
def test_a_landing_is_a_low_glide_a_flare_and_a_soft_touch(species, fps):
    flight = fly(shot(birds(8, species), frames=16 * fps, fps=fps, perches=[roof(6)], obstacles=[roof(6)]))
    rows, speed, each = touchdowns(flight), norm(velocities(flight)), np.arange(8)
    slopes = np.degrees(np.arcsin(direction(from_seat(flight, 6 * SPECIES[species].settings["radius"]))[:, 2]))
    assert 12 < np.median(slopes) < 35 and slopes.max() < 40
    assert (speed[rows - round(0.3 * fps), each] > 1.5).all()
    assert np.abs(speed[rows - round(fps / 14), each] - 1).max() < 0.35 and not speed[-1].any()
    assert turned(flight.rotations[rows - round(0.42 * fps), each], NOSE)[:, 2].min() > 0.45
    braking = [np.diff(speed[row - fps : row - fps // 6, at]).min() * -fps for at, row in enumerate(rows)]
    assert 0.6 * G < np.median(braking) < 1.1 * G
    assert_within_its_strength(flight, species)


@pytest.mark.long
def test_they_land_into_a_wind_that_was_behind_them():
    wind = {"strength": 3, "rotation": [1, 0, 1, 0]}  # along +X
    flight = fly(shot(birds(10, "starling"), frames=500, fps=30, perches=[roof()], winds=[wind]))
    assert np.median(turned(flight.rotations[-1], NOSE)[:, 0]) < -0.85 and (from_seat(flight, 1)[:, 0] > 0).all()
    assert_within_its_strength(flight, "starling")


def test_they_swoop_up_to_a_wire_and_sit_across_it():
    flight = fly(shot(birds(10, height=6), frames=340, perches=[WIRE | {"location": [25, 0, 0]}]))
    assert np.median(from_seat(flight, 3)[:, 2]) < -0.1
    assert np.abs(turned(flight.rotations[-1], NOSE)[:, 0]).min() > 0.99


@pytest.mark.long
def test_on_a_ledge_they_turn_their_backs_to_the_wall_and_nothing_jolts_them():
    solids = [ground(), box((50, -40, 0), (60, 40, 40)), box((49.2, -15, 5.7), (50, 15, 6))]
    ledge = quad((49.2, -15, 6), (50, -15, 6), (50, 15, 6), (49.2, 15, 6), leave_frame=480)
    flight = fly(shot(birds(16), frames=560, perches=[ledge], obstacles=solids))
    assert has_landed(flight.state[478]).all() and not has_landed(flight.state[-1]).any()
    assert turned(flight.rotations[478], NOSE)[:, 0].max() < 0.5 and not crossings(flight, solids)
    assert_within_its_strength(flight, "pigeon")


def test_insects_land_at_a_frame_rate_that_is_not_the_solvers():
    swarm, leaf = flock(emitter(20, (0, 0, 0.6), size=[0.4] * 3), species="insect"), roof(0.2, 1.5, 0)
    flight = fly(shot(swarm, frames=225, fps=25, perches=[leaf], obstacles=[leaf]))
    assert has_landed(flight.state[-1]).all() and not velocities(flight)[-1].any()


@pytest.mark.long
@pytest.mark.parametrize("perch", [roof(), roof(land_frame=1), WIRE], ids=["roof", "early start", "wire"])
def test_every_boid_is_down_on_the_landed_by_frame(perch):
    flight = fly(shot(birds(60, "starling"), frames=330, perches=[perch | {"arrive_frame": 330}]))
    assert has_landed(flight.state[-1]).all() and not flight.warnings


def test_a_landed_by_frame_that_one_misses_is_named_with_the_frame_on_which_it_lands():
    flight = fly(shot(birds(4), frames=330, perches=[roof(arrive_frame=60)]))
    assert f"The earliest is frame {touchdowns(flight).max() + 1};" in flight.warnings[0]


def test_each_leaps_the_way_that_it_faces_at_its_own_moment_from_the_take_off_frame():
    square = roof(start_perched=True, leave_frame=30)
    flight = fly(shot(birds(40), frames=110, perches=[square], obstacles=[roof()]))
    rows, each = (~has_landed(flight.state)).argmax(axis=0), np.arange(40)
    assert rows.min() in (30, 31) and np.bincount(rows).max() <= 8 and 12 < np.ptp(rows) < 60
    leaps = direction(flight.positions[rows + 2, each] - flight.positions[rows - 1, each])
    facing = turned(flight.rotations[rows - 1, each], NOSE)
    assert (direction(leaps * [1, 1, 0]) * facing).sum(axis=1).min() > 0.75 and leaps[:, 2].min() > 0.3
    assert min(gaps(row).min() for row in flight.positions[: rows.max()]) > 0.3
    assert_within_its_strength(flight, "pigeon")


@pytest.mark.parametrize("perch", [WIRE, box((30, -20, 6), (30.05, 20, 6.05))], ids=["wire", "rail"])
def test_they_sit_along_a_wire_in_clumps_and_gaps(perch):
    flight = fly(shot(birds(40, "starling"), frames=1, perches=[perch | {"start_perched": True, "spacing": 0.6}]))
    between = np.diff(np.sort(flight.positions[0, :, 1]))
    assert between.min() > 0.23 and np.median(between) < 0.48 and between.max() > 2


def test_on_water_they_float_low_and_tilt_with_the_waves():
    def surface(x, frame):
        return 0.15 * np.sin(x - frame / 8)

    xs = np.linspace(-6, 6, 61)
    waves = {frame: [[x, y, surface(x, frame)] for x in xs for y in (-6, 6)] for frame in range(1, 31)}
    sea = {"vertices": waves, "faces": [[at, at + 2, at + 3, at + 1] for at in range(0, 120, 2)], "water": True}
    flight = fly(shot(birds(8, "gull"), frames=30, perches=[sea | {"start_perched": True}]))
    x, frames = flight.positions[..., 0], np.arange(1, 31)[:, None]
    assert np.allclose(flight.positions[..., 2] - surface(x, frames), 0.14 * 0.7 * flight.size, atol=0.003)
    backs = turned(flight.rotations, BACK)
    assert np.allclose(-backs[..., 0] / backs[..., 2], 0.15 * np.cos(x - frames / 8), atol=0.02)


def test_boids_cannot_both_float_and_hang():
    with pytest.raises(FlockError, match="Turn off Water or Hang"):
        parse_shot(shot(perches=[roof(water=True, hang=True)]))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(-50, 50), min_size=18, max_size=18), st.integers(2, 200))
def test_a_trajectory_has_the_motion_that_was_asked_for_at_both_ends(numbers, steps):
    first, last = (Motion(*end) for end in np.reshape(numbers, (2, 3, 3, 1)))
    path = Trajectories.between(first, last, 7, np.array([steps]))
    for time, wanted in ((7, first), (7 + steps, last)):
        assert np.allclose([path.position(time), path.velocity(time), path.acceleration(time)], wanted, atol=1e-5)
