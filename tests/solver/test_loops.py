"""A flight whose last frame leads into its first."""

import re

import numpy as np
import pytest

from flock_addon import FlockError, parse_shot
from flock_addon.flight.arrays import Activity
from flock_addon.shot.species import SPECIES
from tests import measures
from tests.sets import box, emitter, flock, fly, ground, quad, shot, stored, wall

PILLARS = (5, 3), (-4, 4), (0, -5)


def assert_seamless(flight):
    both = flight.alive[-1] & flight.alive[0]
    assert measures.seam_pull(flight) < 5
    assert measures.degrees_between(flight.rotations[-1], flight.rotations[0])[both].max() < 30
    assert not flight.warnings and not len(flight.overrides)


def assert_flown(flight, data):
    """Nowhere in the loop does a boid pull or turn beyond its species."""
    rows = np.arange(-1, len(flight.alive) + 1) % len(flight.alive)
    alive, rotations = flight.alive[rows], flight.rotations[rows]
    pulls = measures.norm(np.diff(flight.positions[rows].astype(float), 2, axis=0)) * flight.fps**2 / measures.G
    limits = np.array([each.acceleration for each in parse_shot(data).flocks])[flight.flock]
    assert (pulls / limits)[alive[2:] & alive[1:-1] & alive[:-2]].max() < 1.25
    assert measures.degrees_between(rotations[1:], rotations[:-1])[alive[1:] & alive[:-1]].max() < 45
    assert ((flight.rotations[1:] * flight.rotations[:-1]).sum(axis=2)[flight.alive[1:] & flight.alive[:-1]] > 0).all()
    assert not flight.warnings and not len(flight.overrides)


def advised_frames(data):
    with pytest.raises(FlockError, match="flock 'Ours'") as refusal:
        fly(data)
    return int(re.search(r"loop (\d+) frames long", str(refusal.value))[1])


def test_a_closed_flock_loops_and_still_flies_like_animals():
    data = stored("looped_flock")
    flight = fly(data)
    assert_seamless(flight)
    measures.assert_flies_like_an_animal(flight, 10, 0.2)
    assert flight.alive.all() and not measures.crossings(flight, data["obstacles"])


@pytest.mark.parametrize(
    "species", [name if name == "goose" else pytest.param(name, marks=pytest.mark.long) for name in SPECIES]
)
def test_any_species_flies_a_loop_of_250_frames(species):
    data = shot(flock(emitter(16, size=[12, 12, 3] if species == "goose" else [3, 3, 3]), species=species), frames=250)
    flight = fly(data | {"loop": True})
    assert_flown(flight, data)
    assert flight.alive.all()


@pytest.mark.long
@pytest.mark.parametrize(
    ("species", "frames", "more"),
    [
        ("bat", 200, {"winds": [{"strength": 2, "rotation": [1, 1, 0, 0]}]}),
        ("starling", 250, {"fps": 25}),
        ("crow", 600, {"fps": 60}),
        ("pigeon", 120, {}),
        ("insect", 100, {}),
        ("goose", 800, {}),
        ("sparrow", 250, {"goals": [{"location": [20, 0, 5], "radius": 10, "on_arrival": "circle"}]}),
        ("bat", 250, {"paths": [{"points": [[0, 0, 5], [20, 0, 5], [20, 20, 8], [0, 20, 5]], "on_arrival": "loop"}]}),
    ],
)
def test_a_loop_is_flown_whatever_steers_it(species, frames, more):
    size = [12, 12, 3] if species == "goose" else [3, 3, 3]
    data = shot(flock(emitter(20, size=size), species=species), frames=frames, loop=True, **more)
    flight = fly(data)
    assert_flown(flight, data)
    assert flight.alive.all()


def test_geese_keep_their_v_and_their_speed_round_a_short_loop():
    flight = fly(shot(flock(emitter(9, size=[10, 10, 3]), species="goose"), frames=250, loop=True))
    velocity = (np.roll(flight.positions, -1, axis=0) - flight.positions) * flight.fps
    ahead = ((flight.positions - flight.positions.mean(axis=1, keepdims=True)) * velocity.mean(axis=1)[:, None]).sum(2)
    assert np.ptp(ahead.argmax(axis=1)) == 0
    assert np.abs(measures.norm(velocity) / 17 - 1).max() < 0.3


@pytest.mark.long
def test_a_flock_that_strays_far_in_a_long_loop_sets_out_in_time():
    data = shot(flock(emitter(10), species="crow", roam=0), frames=900, loop=True)
    assert_flown(fly(data), data)


@pytest.mark.long
def test_a_hunter_and_its_prey_loop():
    data = shot(flock(emitter(40), species="starling"), flock(emitter(1, (0, 0, 27)), species="falcon"), frames=250)
    assert_flown(fly(data | {"loop": True}), data)


@pytest.mark.long
def test_a_shape_is_still_formed_in_a_loop():
    shape = wall((20, -4), (20, 4), 10, 4, frame_start=150, frame_end=160, depth=4)
    data = shot(flock(roam=10), frames=400, loop=True, formations=[shape])
    flight = fly(data)
    assert_flown(flight, data)
    assert (np.abs(flight.positions[154] - [20, 0, 7]) < [4, 4.5, 3.5]).all(axis=1).mean() >= 0.95


@pytest.mark.parametrize("species", ["goose", pytest.param("pigeon", marks=pytest.mark.long)])
def test_a_loop_that_is_too_short_is_refused_with_a_length_that_closes(species):
    data = shot(flock(emitter(6, size=[8, 8, 3]), species=species, name="Ours"), frames=36, loop=True)
    assert_flown(fly(data | {"frame_end": advised_frames(data)}), data)


def test_a_stream_that_outlives_its_loop_is_refused_with_a_length_that_closes():
    def stream(frames):
        goal = {"location": [28, 0, 5], "radius": 3}
        return shot(flock(emitter(30, frame_end=frames), name="Ours"), frames=frames, loop=True, goals=[goal])

    data = stream(advised_frames(stream(60)))
    flight = fly(data)
    assert_flown(flight, data)
    assert (flight.positions[flight.alive & ~np.roll(flight.alive, -1, axis=0)][:, 0] > 24).all()


def test_walkers_loop_on_the_ground():
    herd = flock(emitter(10, (0, 0, 0.5)), body="walker", speed=2, roam=8)
    flight = fly(shot(herd, frames=240, loop=True, obstacles=[ground()]))
    assert_seamless(flight)
    assert np.ptp(flight.positions[..., 2]) < 0.01


def test_a_stream_wraps_round_with_no_gap_and_no_burst():
    pillar = box((12, -1, 0), (14, 1, 12))
    data = shot(flock(emitter(150, frame_end=150)), frames=150, loop=True, obstacles=[pillar])
    flight = fly(data | {"goals": [{"location": [28, 0, 5], "radius": 3}]})
    assert_seamless(flight)
    flying = flight.alive.sum(axis=1)
    assert flying.min() > 0.8 * flying.max() and not measures.crossings(flight, [pillar])
    starts = flight.positions[flight.alive & ~np.roll(flight.alive, 1, axis=0)]
    assert (starts[:, 0] < 3).mean() > 0.99


def test_a_landing_and_a_take_off_loop():
    roof = quad((6, -3, 1), (12, -3, 1), (12, 3, 1), (6, 3, 1), land_frame=10, leave_frame=170)
    flight = fly(shot(flock(emitter(12), roam=8), frames=400, loop=True, perches=[roof]))
    assert_seamless(flight)
    assert (flight.state[165] == Activity.PERCHED).mean() > 0.9


def test_a_set_that_does_not_loop_is_named():
    door = box((9, -1, 0), (10, 1, 3), name="Door", location={"1": [0, 0, 0], "24": [0, 5, 0]})
    assert "'Door'" in fly(shot(flock(emitter(2)), frames=120, loop=True, obstacles=[door])).warnings[0]


@pytest.mark.long
@pytest.mark.parametrize(("species", "scale"), [("bat", 1), ("fish", 0.4)])
def test_nobody_is_held_up_by_a_pillar_and_then_jumps(species, scale):
    pillars = [
        box(np.array([x - 0.5, y - 0.5, 0]) * scale, np.array([x + 0.5, y + 0.5, 30]) * scale) for x, y in PILLARS
    ]
    flight = fly(shot(flock(emitter(40), species=species, roam=10 * scale), frames=200, loop=True, obstacles=pillars))
    assert_seamless(flight)
    assert measures.motion(flight, 1, 0)["g_most"] < 10 and not measures.crossings(flight, pillars)
