"""Gulls, crows, sparrows and butterflies, each known by its motion."""

import numpy as np
import pytest

from flock_addon.flight.arrays import Activity
from tests.measures import direction, norm
from tests.sets import emitter, flock, fly, quad, shot, velocities


def gulls(frames, **more):
    return fly(shot(flock(emitter(12, size=[10, 10, 6]), species="gull"), frames=frames, **more))


def laps(flight):
    x, y, _ = np.moveaxis(velocities(flight), -1, 0)
    yaw = np.unwrap(np.arctan2(y, x), axis=0)
    return np.abs(yaw - yaw[0]) / (2 * np.pi)


def bobs_a_second(flight):
    climb = velocities(flight)[24:, :, 2]
    power = (np.abs(np.fft.rfft(np.diff(climb, axis=0), axis=0)) ** 2).sum(axis=1)
    return np.average(np.fft.rfftfreq(len(climb) - 1, 1 / 24), weights=power**2)


def patch(x, height, half):
    return quad(*((x + a * half, b * half, height) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))))


@pytest.mark.long
def test_gulls_glide_and_circle_by_turns_in_still_air():
    turned = np.median(laps(gulls(700)), axis=1)
    in_five_seconds = turned[120:] - turned[:-120]
    assert in_five_seconds.min() < 0.1 and in_five_seconds.max() > 0.4


@pytest.mark.long
def test_gulls_circle_up_in_rising_air_and_stay_in_it():
    flight = gulls(720, winds=[{"location": [50, 10, 40], "strength": 3, "reach": 60}])
    assert np.median(laps(flight)[-1]) > 2 and np.median(flight.positions[-1, :, 2]) > 50
    assert norm(flight.positions[-1, :, :2] - (50, 10)).max() < 60


@pytest.mark.parametrize(("boat", "wind"), [(7, 0), (3, 5)])
def test_gulls_hang_in_the_wind_behind_a_boat(boat, wind):
    goal = {"location": {1: [15, 0, 8], 241: [15 + 10 * boat, 0, 8]}, "radius": 8, "on_arrival": "stay"}
    flight = gulls(241, goals=[goal], winds=[{"rotation": [1, 0, -1, 0], "strength": wind}])
    assert norm(flight.positions[-1] - goal["location"][241]).max() < 16
    assert np.median(norm(velocities(flight)[168:] - (boat, 0, 0))) < 2 and laps(flight).max() < 0.25


def test_crows_string_out_in_a_line():
    flight = fly(shot(flock(emitter(30, size=[9, 9, 9]), species="crow"), frames=400))
    _, width, length = np.sqrt(np.linalg.eigvalsh(np.cov(flight.positions[-1].T)))
    assert length > 3 * width and norm(direction(velocities(flight)[-1]).mean(axis=0)) > 0.85


def test_sparrows_fall_freely_between_pushes_and_not_in_step():
    flight = fly(shot(flock(emitter(20), species="sparrow", restlessness=0), frames=144))
    falls = np.diff(velocities(flight)[48:, :, 2], axis=0) * 24 < -0.7 * 9.81
    assert 1.1 < bobs_a_second(flight) < 1.7 and 0.2 < falls.mean() < 0.5 and falls.mean(axis=1).max() < 0.9


def test_butterflies_bob_and_go_each_its_own_way():
    flight = fly(shot(flock(emitter(40), species="butterfly", roam=5), frames=200))
    velocity = velocities(flight)[120:]
    assert 2 < bobs_a_second(flight) < 3.6 and norm(direction(velocity).mean(axis=1)).mean() < 0.4
    assert 1.4 < norm(velocity).mean() < 1.8


@pytest.mark.long
def test_sparrows_flit_together_between_two_perches():
    sparrows = flock(emitter(12, (0, 0, 4)), species="sparrow")
    flight = fly(shot(sparrows, frames=720, perches=[patch(10, 2, 1.5), patch(0, 0, 2)]))
    sits, is_high = flight.state == Activity.PERCHED, flight.positions[..., 2] > 1
    assert ((sits & is_high).any(axis=0) & (sits & ~is_high).any(axis=0)).mean() > 0.8
    take_offs = (sits[:-1] & ~sits[1:]).sum(axis=1)
    assert np.convolve(take_offs, np.ones(12)).max() >= 6  # all on one perch, which has half of them or more


@pytest.mark.long
@pytest.mark.parametrize(
    ("perch", "traits", "lifts"), [({}, {}, True), ({"leave_frame": 999}, {}, False), ({}, {"flitting": 0}, False)]
)
def test_butterflies_settle_and_lift_unless_they_are_told_to_stay(perch, traits, lifts):
    butterflies = flock(emitter(10, (0, 0, 1.5), size=[1, 1, 1]), species="butterfly", traits=traits)
    sits = fly(shot(butterflies, frames=600, perches=[patch(0, 0, 1) | perch])).state == Activity.PERCHED
    landings = (~sits[:-1] & sits[1:]).sum(axis=0)
    assert landings.min() >= 1 and np.median(landings) >= 2 if lifts else (landings == 1).all() and sits[-1].all()
