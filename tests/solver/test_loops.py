"""A flight whose last frame leads into its first."""

import numpy as np
import pytest

from flock_addon.flight.arrays import Activity
from tests import measures
from tests.sets import box, emitter, flock, fly, ground, quad, shot, stored

PILLARS = (5, 3), (-4, 4), (0, -5)


def assert_seamless(flight):
    both = flight.alive[-1] & flight.alive[0]
    assert measures.seam_pull(flight) < 5
    assert measures.degrees_between(flight.rotations[-1], flight.rotations[0])[both].max() < 30
    assert not flight.warnings


def test_a_closed_flock_loops_and_still_flies_like_animals():
    data = stored("looped_flock")
    flight = fly(data)
    assert_seamless(flight)
    measures.assert_flies_like_an_animal(flight, 10, 0.2)
    assert flight.alive.all() and not measures.crossings(flight, data["obstacles"])


@pytest.mark.long
@pytest.mark.parametrize(
    ("species", "frames", "more"),
    [
        ("bat", 200, {"winds": [{"strength": 2, "rotation": [1, 1, 0, 0]}]}),
        ("starling", 250, {"fps": 25}),
        ("fish", 200, {}),
        ("insect", 100, {}),
        ("goose", 480, {}),
    ],
)
def test_any_species_loops(species, frames, more):
    size = [12, 12, 3] if species == "goose" else [3, 3, 3]
    flight = fly(shot(flock(emitter(20, size=size), species=species), frames=frames, loop=True, **more))
    assert_seamless(flight)
    assert flight.alive.all()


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
    assert (starts[:, 0] < 3).mean() > 0.95


def test_a_landing_and_a_take_off_loop():
    roof = quad((6, -3, 1), (12, -3, 1), (12, 3, 1), (6, 3, 1), land_frame=10, leave_frame=170)
    flight = fly(shot(flock(emitter(12), roam=8), frames=400, loop=True, perches=[roof]))
    assert_seamless(flight)
    assert (flight.state[165] == Activity.PERCHED).mean() > 0.9


def test_a_set_that_does_not_loop_is_named():
    door = box((9, -1, 0), (10, 1, 3), name="Door", location={"1": [0, 0, 0], "24": [0, 5, 0]})
    assert "'Door'" in fly(shot(flock(emitter(2)), frames=24, loop=True, obstacles=[door])).warnings[0]


@pytest.mark.long
@pytest.mark.parametrize(("species", "scale"), [("bat", 1), ("fish", 0.4)])
def test_nobody_is_held_up_by_a_pillar_and_then_jumps(species, scale):
    pillars = [
        box(np.array([x - 0.5, y - 0.5, 0]) * scale, np.array([x + 0.5, y + 0.5, 30]) * scale) for x, y in PILLARS
    ]
    flight = fly(shot(flock(emitter(40), species=species, roam=10 * scale), frames=200, loop=True, obstacles=pillars))
    assert_seamless(flight)
    assert measures.motion(flight, 1, 0)["g_most"] < 10 and not measures.crossings(flight, pillars)
