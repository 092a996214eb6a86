"""Pins and nudges change a take after it is flown, and leave the rest of it as it was."""

import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import FlockError, parse_shot
from flock_addon.adjusting.adjusted import adjusting_take
from flock_addon.take import finish
from tests import measures
from tests.sets import box, emitter, flock, fly, ground, same_take, shot, wall

AHEAD = [{"points": [[0, 0, 8], [200, 0, 8]], "radius": 3}]
SHOTS = {
    "open": shot(flock(emitter(30, (0, 0, 8))), frames=240, paths=AHEAD),
    "windy": shot(flock(emitter(12, (0, 0, 8))), frames=240, paths=AHEAD, winds=[{"strength": 2}]),
    "loop": shot(flock(emitter(12, (0, 0, 8))), frames=240, loop=True),
    "walled": shot(flock(emitter(30, (0, 0, 8))), frames=240, paths=AHEAD, obstacles=[wall((-50, 5), (250, 5), 40)]),
    "street": shot(
        flock(emitter(12, (0, 0, 8))), frames=240, paths=AHEAD, obstacles=[ground(), box((28, 5, 0), (32, 12, 30))]
    ),
}


@cache
def take_of(name):
    return fly(SHOTS[name])


def adjusted(name, **notes):
    return finish(adjusting_take(parse_shot(SHOTS[name] | notes), take_of(name))).flight


def changed(flight, take):
    differs = (flight.positions != take.positions).any(axis=(0, 2)) | (flight.rotations != take.rotations).any(
        axis=(0, 2)
    )
    return np.flatnonzero(differs).tolist()


def pin_beside(name, frame, offset, index=3):
    return {"frame": frame, "index": index, "location": (take_of(name).positions[frame - 1, index] + offset).tolist()}


def miss(flight, pin):
    return measures.norm(flight.positions[pin["frame"] - 1] - pin["location"]).min()


def assert_flown(flight, take):
    ours, theirs = (measures.motion(each, 8, 0.15) for each in (flight, take))
    assert ours["g_most"] < max(1.25 * 3, 1.1 * theirs["g_most"]) and ours["nose_p99"] < theirs["nose_p99"] + 5
    assert ((flight.rotations[1:] * flight.rotations[:-1]).sum(axis=-1) >= 0).all()


QUARTER_SPAN = parse_shot(SHOTS["open"]).flocks[0].span / 4


@pytest.mark.parametrize("name", ["open", "windy", "loop"])
def test_one_boid_passes_a_pin_and_goes_back_to_its_place(name):
    take, pin = take_of(name), pin_beside(name, 110, (0, -3, 1.5))
    flight = adjusted(name, pins=[pin])
    assert miss(flight, pin) < QUARTER_SPAN and changed(flight, take) == [3]
    assert np.array_equal(flight.positions[[0, -1]], take.positions[[0, -1]])
    assert_flown(flight, take)


@settings(max_examples=12)
@given(st.integers(70, 200), st.integers(0, 29), st.tuples(*[st.floats(-2.5, 2.5)] * 3))
def test_any_near_pin_is_met_by_its_boid_alone(frame, index, offset):
    flight = adjusted("open", pins=[pin := pin_beside("open", frame, offset, index)])
    assert measures.norm(flight.positions[frame - 1, index] - pin["location"]) < QUARTER_SPAN
    assert set(changed(flight, take_of("open"))) <= {index}


def test_a_pinned_boid_banks_into_its_turns():
    flight = adjusted("open", pins=[pin_beside("open", 120, (0, -9, 0))])
    position, back = (
        flight.positions[:, 3].astype(float),
        measures.turned(flight.rotations[1:-1, 3], np.array([0, 0, 1])),
    )
    left = measures.direction(np.cross([0, 0, 1], position[2:] - position[:-2]))
    pull, lean = (np.diff(position, 2, axis=0) * left).sum(axis=1), (back * left).sum(axis=1)
    assert measures.direction(pull) @ measures.direction(lean) > 0.7


def test_a_pin_with_no_index_takes_a_near_boid_and_two_take_two():
    take = take_of("open")
    pins = [{"frame": 120, "location": (take.positions[119].mean(axis=0) + (0, -5, z)).tolist()} for z in (0, 1.5)]
    flight = fly(SHOTS["open"] | {"pins": pins})
    assert len(changed(flight, take)) == 2 and max(miss(flight, pin) for pin in pins) < QUARTER_SPAN
    assert same_take(flight, adjusted("open", pins=pins))


def test_pins_on_one_boid_make_a_route_in_any_order():
    pins = [
        pin_beside("open", frame, offset) for frame, offset in ((160, (0, 4, 0)), (80, (0, -4, 0)), (120, (0, 0, 4)))
    ]
    flight = adjusted("open", pins=pins)
    assert changed(flight, take_of("open")) == [3] and max(miss(flight, pin) for pin in pins) < QUARTER_SPAN
    assert_flown(flight, take_of("open"))


def test_a_pinned_boid_goes_round_what_is_in_its_way():
    take = take_of("street")
    frame = int(np.argmax(take.positions[:, 3, 0] > 37)) + 1
    flight = adjusted("street", pins=[pin := {"frame": frame + 6, "index": 3, "location": [37, 9, 8]}])
    assert miss(flight, pin) < QUARTER_SPAN and not measures.crossings(flight, SHOTS["street"]["obstacles"])


def test_a_pin_out_of_reach_is_refused_with_a_frame_that_works():
    pin = {"name": "Lens", "frame": 20, "location": [30, -15, 8]}
    with pytest.raises(FlockError, match="'Lens', frame: no boid can be at this pin on frame 20") as refusal:
        adjusted("open", pins=[pin])
    pin["frame"] = int(re.search(r"nearest frame that works is (\d+)", str(refusal.value))[1])
    assert miss(adjusted("open", pins=[pin]), pin) < QUARTER_SPAN and pin["frame"] < 110


def test_a_walker_keeps_to_the_ground_on_its_way_to_a_pin():
    walkers = flock(emitter(8, (0, 0, 0.5), size=[9, 9, 0]), species="pigeon", body="walker", speed=4, radius=0.4)
    herd = shot(walkers, frames=240, obstacles=[ground()])
    take = fly(herd)
    pin = {"frame": 140, "index": 2, "location": (take.positions[139, 2] + (0, 2, 1)).tolist()}
    flight = fly(herd | {"pins": [pin]})
    assert measures.norm((flight.positions[139, 2] - pin["location"])[:2]) < 0.2
    np.testing.assert_allclose(flight.positions[..., 2], take.positions[..., 2], atol=1e-3)


HELD = {"frame_start": 110, "frame_end": 130}


@pytest.mark.parametrize("name", ["open", "windy", "loop"])
def test_a_nudge_moves_the_same_take_and_eases_in_and_out(name):
    take, flight = take_of(name), adjusted(name, nudges=[HELD | {"offset": [0, -2, 1]}])
    moved = flight.positions - take.positions
    assert np.percentile(measures.norm(moved[109:130] - (0, -2, 1)), 95) < 0.3 and not moved[[0, -1]].any()
    assert_flown(flight, take)


@pytest.mark.parametrize("spread", [0.7, 1.6])
def test_a_nudge_makes_the_same_flock_wider_or_tighter(spread):
    take, flight = take_of("open"), adjusted("open", nudges=[HELD | {"spread": spread}])
    before, after = (each.positions[119] - each.positions[119].mean(axis=0) for each in (take, flight))
    assert measures.norm(after - spread * before).mean() < 0.15 * measures.norm(before).mean()
    assert_flown(flight, take)


def test_a_nudge_that_is_too_much_for_a_loop_leaves_no_jump_at_its_seam():
    flight = adjusted("loop", nudges=[{"spread": 1.8}])
    assert measures.seam_pull(flight) < 1.25 * parse_shot(SHOTS["loop"]).flocks[0].acceleration
    assert changed(flight, take_of("loop"))


def test_a_nudge_with_a_radius_changes_only_the_boids_in_its_sphere():
    take = take_of("open")
    centre = take.positions[109, take.positions[109, :, 2].argmax()]
    distance = measures.norm(take.positions[109] - centre)
    nudge = HELD | {"location": centre.tolist(), "radius": float(np.sort(distance)[7:9].mean()), "offset": [0, 0, 3]}
    assert changed(adjusted("open", nudges=[nudge]), take) == np.flatnonzero(distance < nudge["radius"]).tolist()
    (warning,) = adjusted("open", nudges=[nudge | {"location": [0, 90, 0], "name": "Lift"}]).warnings
    assert "'Lift' has no boid in its sphere on frame 110" in warning


@pytest.mark.parametrize(("name", "change"), [("walled", {"offset": [0, 9, 0]}), ("street", {"spread": 4})])
def test_a_nudge_never_crosses_the_set(name, change):
    flight = adjusted(name, nudges=[{"frame_start": 90, "frame_end": 150} | change])
    assert not measures.crossings(flight, SHOTS[name]["obstacles"])
    assert measures.norm(flight.positions - take_of(name).positions)[119].mean() > 1.5


def test_a_pin_is_met_in_a_nudged_flock_and_other_flocks_stay():
    two = SHOTS["open"] | {"flocks": [flock(emitter(6, (0, y, 8)), name=name) for name, y in (("A", 0), ("B", 30))]}
    take = fly(two)
    pin = {"frame": 120, "index": 1, "flocks": ["B"], "location": (take.positions[119, 7] + (0, 0, 5)).tolist()}
    flight = fly(two | {"pins": [pin], "nudges": [HELD | {"offset": [0, 0, 2], "flocks": ["B"]}]})
    assert changed(flight, take) == list(range(6, 12))
    assert measures.norm(flight.positions[119, 7] - pin["location"]) < QUARTER_SPAN


@pytest.mark.parametrize(
    ("notes", "key"),
    [
        ({"pins": [{"location": [0, 0, 0]}]}, "pins[0].frame"),
        ({"pins": [{"frame": 999}]}, "pins[0].frame"),
        ({"pins": [{"frame": 9, "index": 30}]}, "pins[0].index"),
        ({"pins": [{"frame": 9, "index": -1}]}, "pins[0].index"),
        ({"nudges": [{"spread": 0}]}, "nudges[0].spread"),
        ({"nudges": [{"offset": [1, 2]}]}, "nudges[0].offset"),
        ({"nudges": [{"frame_start": 9, "frame_end": 3}]}, "nudges[0].frame_end"),
    ],
)
def test_a_bad_value_is_named(notes, key):
    with pytest.raises(FlockError, match=re.escape(key)):
        parse_shot(SHOTS["open"] | notes)
