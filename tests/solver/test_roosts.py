"""Perches that are trees, that move, and that birds live on."""

import numpy as np
import pytest

from flock_addon.flight.arrays import Activity, has_landed
from tests.measures import G, crossings, gaps, norm, turned
from tests.sets import box, emitter, flock, fly, quad, shot, velocities

NOSE, BACK = np.array([0, -1, 0]), np.array([0, 0, 1])
WIRE = {"vertices": [[0, -8, 6], [0, 0, 6], [0, 8, 6]], "edges": [[0, 1], [1, 2]], "start_perched": True}


def yard(half=4, slope=0.0, **more):
    corners = [(x, y, slope * x) for x, y in ((-half, -half), (half, -half), (half, half), (-half, half))]
    return quad(*corners, **more)


def birds(count, species="starling", **more):
    return flock(emitter(count, **more), species=species)


def tree():
    """A trunk and three whorls of square branches, which overlap inside it."""
    vertices, faces = [], []
    limbs = [((-0.2, -0.2, 0), (0.2, 0.2, 7), 0)]
    limbs += [
        ((0, -0.04, z), (3, 0.04, z + 0.08), z + turn) for z in (3, 4.2, 5.4) for turn in np.arange(6) * np.pi / 3
    ]
    for low, high, turn in limbs:
        limb, spin = box(low, high), np.array([np.cos(turn / 2), 0, 0, np.sin(turn / 2)])
        faces += [[index + len(vertices) for index in face] for face in limb["faces"]]
        vertices += turned(spin, np.array(limb["vertices"])).tolist()
    return {"vertices": vertices, "faces": faces}


@pytest.mark.long
@pytest.mark.parametrize("is_obstacle", [True, False])
def test_they_peel_off_into_a_tree_sit_on_top_of_the_wood_and_fly_out_again(is_obstacle):
    wood, roosting = tree(), birds(24, location=(-12, 0, 10), size=[5, 5, 3])
    flight = fly(shot(roosting, frames=440, perches=[wood | {"leave_frame": 380}], obstacles=[wood] * is_obstacle))
    seats, landed = flight.positions[378], has_landed(flight.state).argmax(axis=0)
    assert has_landed(flight.state[378]).all() and np.ptp(landed) > 72 and not has_landed(flight.state[-1]).any()
    assert np.abs((seats[:, 2] - 0.07 * flight.size)[:, None] - [3.08, 4.28, 5.48, 7]).min(axis=1).max() < 0.005
    assert (norm(seats[seats[:, 2] < 7, :2]) > 0.2).all() and gaps(seats).min() > 0.4
    assert turned(flight.rotations[378], BACK)[:, 2].min() > 0.99
    assert norm(np.diff(velocities(flight), axis=0)).max() * 24 < 5 * G and not len(flight.overrides)
    assert not is_obstacle or not crossings(flight, [wood])


def test_a_crowded_wire_closes_up_and_too_few_seats_are_counted():
    snug, crowded = (fly(shot(birds(count), frames=2, perches=[WIRE | {"name": "Wire"}])) for count in (50, 100))
    assert has_landed(snug.state[0]).all() and 0.2 < gaps(snug.positions[0]).min() < 0.4 and not snug.warnings
    assert f"only {has_landed(crowded.state[0]).sum()} seats on perch 'Wire'" in crowded.warnings[0]


def test_spacing_and_density_say_where_they_sit():
    halves = {"vertices": [[x, y, 0] for x in (-6, -1, 0, 6) for y in (-6, 6)], "density": [0] * 6 + [1] * 2}
    halves |= {"faces": [[at, at + 2, at + 3, at + 1] for at in (0, 2, 4)], "spacing": 2, "start_perched": True}
    seats = fly(shot(birds(30), frames=1, perches=[halves])).positions[0]
    assert gaps(seats).min() > 0.79 and seats[:, 0].min() > 0 and np.median(seats[:, 0]) > 3


def test_each_leaves_when_it_has_stayed_its_time():
    flight = fly(shot(birds(20), frames=140, perches=[yard(stay=2, start_perched=True)]))
    sitting = has_landed(flight.state)
    assert np.ptp(sitting.sum(axis=0)) > 0 and not sitting[90:].any()


@pytest.mark.parametrize(("species", "radius", "gait"), [("pigeon", 0.33, "WALKING"), ("starling", 0.1, "HOPPING")])
def test_restless_birds_walk_and_peck_on_a_slope_and_keep_their_distance(species, radius, gait):
    slope, bin = yard(12 * radius, 0.3, restlessness=1, start_perched=True), box((-0.3, -0.3, -1), (0.3, 0.3, 0.5))
    flight = fly(
        shot(birds(25, species) | {"radius": radius}, frames=160, perches=[slope], obstacles=[yard(9, 0.3), bin])
    )
    stayers = has_landed(flight.state).all(axis=0)
    places, state = flight.positions[:, stayers], flight.state[:, stayers]
    assert stayers.mean() > 0.7 and {*np.unique(state)} == {Activity.PERCHED, Activity.PECKING, Activity[gait]}
    height = (places[..., 2] - 0.3 * places[..., 0]) / (radius * flight.size[stayers])
    assert np.abs(np.median(height[state == Activity.PERCHED]) - 0.35) < 0.01 and height.min() > 0.05
    assert norm(places[-1] - places[0]).mean() > radius and np.abs(places[..., :2]).max() < 12.4 * radius
    assert min(gaps(row).min() for row in places) > 1.4 * radius and not crossings(flight, [bin])
    assert turned(flight.rotations[:, stayers], NOSE)[state == Activity.PECKING][:, 2].min() < -0.6


def test_a_few_fly_off_and_come_back():
    flight = fly(shot(birds(120, "bat"), frames=330, perches=[yard(restlessness=4, start_perched=True)]))
    sitting = has_landed(flight.state)
    early = ~sitting[:72].all(axis=0)
    assert 0 < early.mean() < 0.2 and sitting.mean() > 0.75 and sitting[150:, early].any()


def test_on_a_wire_they_shuffle_and_face_the_wind():
    wind = {"strength": 3, "rotation": [1, 0, 1, 0]}  # along +X
    flight = fly(shot(birds(12), frames=150, perches=[WIRE | {"restlessness": 2}], winds=[wind]))
    stayers = has_landed(flight.state).all(axis=0)
    places = flight.positions[:, stayers]
    assert (turned(flight.rotations[-1, stayers], NOSE)[:, 0] < -0.95).all()
    assert np.abs(places[..., 0]).max() < 1e-4 and np.ptp(places[..., 1], axis=0).max() > 0.02


def test_restless_birds_still_loop():
    flight = fly(shot(birds(10), frames=100, loop=True, perches=[yard(restlessness=1, start_perched=True)]))
    assert (flight.state == Activity.PECKING).any() and not flight.warnings
    assert (
        norm(flight.positions[0] - flight.positions[-1]).max() <= norm(np.diff(flight.positions, axis=0)).max() < 0.05
    )


def test_they_land_on_a_swaying_wire_and_sway_with_it():
    sway = {1 + 24 * at: [[9, -8, 6], [9 + 0.5 * (-1) ** at, 0, 6], [9, 8, 6]] for at in range(10)}
    flight = fly(shot(birds(8, "bat"), frames=217, perches=[{"vertices": sway, "edges": WIRE["edges"]}]))
    for row, swing in ((192, 0.5), (216, -0.5)):
        x, y, z = flight.positions[row].T
        assert np.allclose(x, 9 + swing * (1 - np.abs(y) / 8), atol=0.01) and np.allclose(
            z, 6 + 0.0525 * flight.size, atol=1e-3
        )


def test_on_a_rolling_deck_they_stay_upright_with_their_feet_on_it():
    deck = yard(rotation={1: [1, 0, 0, 0], 25: [np.cos(0.2), np.sin(0.2), 0, 0]})
    flight = fly(shot(birds(10), frames=26, perches=[deck | {"start_perched": True}], obstacles=[deck]))
    _, y, z = flight.positions[-1].T
    assert (
        np.allclose(z - np.tan(0.4) * y, 0.07 * flight.size, atol=1e-3)
        and turned(flight.rotations[-1], BACK)[:, 2].min() > 0.999
    )
