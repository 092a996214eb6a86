import numpy as np
import pytest

from flock_addon.flight.arrays import Activity
from tests.measures import G, crossings, degrees_between, direction, gaps, norm, turned
from tests.sets import ALONE, box, emitter, flock, fly, ground, quad, shot, stored, velocities, wall

NOSE, BACK = np.array([0, -1, 0]), np.array([0, 0, 1])


def floor(half, z=0, x=15, **more):
    return quad((x - half, -half, z), (x + half, -half, z), (x + half, half, z), (x - half, half, z), **more)


def sitting(flight, frame=-1):
    return flight.state[frame] == Activity.PERCHED


@pytest.mark.long
def test_pigeons_flare_land_softly_on_spots_of_their_own_and_leave():
    data = stored("landing")
    flight = fly(data)
    speed, rest = norm(velocities(flight)), flight.positions[309]
    assert sitting(flight, 309).all() and (speed[309] == 0).all() and (rest[:, 2] < 0.1).all()
    assert gaps(rest).min() > 0.4 and np.abs(rest[:, :2]).max() <= 8
    touchdown = 309 - (norm(flight.positions[309::-1] - rest) > 0.2).argmax(axis=0)
    assert np.percentile(speed[touchdown, np.arange(200)], 95) < 2.5
    assert np.median(turned(flight.rotations, NOSE)[:309, :, 2].max(axis=0)) > 0.5
    assert (turned(flight.rotations[309], BACK)[:, 2] > 0.99).all()
    assert (speed[-1] > 5).all() and crossings(flight, data["obstacles"]) == 0
    assert norm(np.diff(velocities(flight), axis=0)).max() * 24 < 10 * G
    assert degrees_between(flight.rotations[1:], flight.rotations[:-1]).max() < 30


def test_those_who_find_no_room_keep_circling():
    flight = fly(shot(frames=300, perches=[floor(0.6)]))
    flying = ~sitting(flight)
    assert 4 <= sitting(flight).sum() < 20 and gaps(flight.positions[-1, ~flying]).min() > 0.3
    assert (norm(velocities(flight)[-1, flying]) > 4).all() and norm(flight.positions[-1] - [15, 0, 0]).max() < 15


def test_two_flocks_share_a_wire():
    wire = {"vertices": [[15, -20, 6], [15, 20, 6]], "edges": [[0, 1]]}
    flight = fly(
        shot(flock(emitter(15)), flock(emitter(15, [0, 9, 5]), species="starling"), frames=300, perches=[wire])
    )
    assert sitting(flight).all() and gaps(flight.positions[-1]).min() > 0.4
    assert np.abs(flight.positions[-1][:, [0, 2]] - [15, 6]).max() < 0.1


def test_they_land_on_a_moving_roof_and_ride_it():
    lorry = box((-4, -2, 0), (4, 2, 3), location={1: [15, 0, 0], 301: [15, 50, 0]})
    flight = fly(shot(flock(emitter(20, [0, 0, 8])), frames=300, perches=[lorry], obstacles=[lorry]))
    assert sitting(flight).all() and crossings(flight, [lorry]) == 0
    assert np.allclose(velocities(flight)[-1], [0, 4, 0], atol=0.01) and np.allclose(
        flight.positions[-1, :, 2], 3.05, atol=0.03
    )


def test_bats_hang_from_a_ceiling():
    flight = fly(shot(frames=260, perches=[floor(4, z=9, hang=True)], obstacles=[floor(30, z=9)]))
    assert sitting(flight).all() and (flight.positions[-1, :, 2] < 9).all()
    assert (turned(flight.rotations[-1], NOSE)[:, 2] < -0.98).all()


def test_the_take_off_wave_starts_nearest_the_threat():
    dog = {"action": "flee", "location": {1: [-30, 0, 0], 40: [-30, 0, 0], 41: [5, 0, 0]}, "reach": 4, "alarm": 0.95}
    data = shot(flock(emitter(200), species="pigeon"), frames=130, obstacles=[ground()], encounters=[dog])
    flight = fly(data | {"perches": [floor(10, start_perched=True)]})
    assert sitting(flight, 0).all() and sitting(flight, 39).all()
    left = (flight.state != Activity.PERCHED).argmax(axis=0)
    assert (left > 0).all() and np.corrcoef(left, norm(flight.positions[0] - [5, 0, 0]))[0, 1] > 0.85


def test_leaving_on_a_frame_is_a_wave_too_and_can_lead_to_another_perch():
    first, second = floor(9, start_perched=True, leave_frame=20), floor(5, x=60, land_frame=20)
    flight = fly(shot(frames=400, perches=[first, second]))
    left = (flight.state != Activity.PERCHED).argmax(axis=0)
    assert left.min() >= 19 and np.ptp(left) > 10
    assert sitting(flight).all() and (flight.positions[-1, :, 0] > 50).all()


def test_a_perch_with_no_level_face_is_named():
    assert "'Cliff'" in fly(shot(frames=2, perches=[wall((0, 0), (9, 0), 9, name="Cliff")])).warnings[0]


STAY = {"location": {1: [10, 0, 5], 150: [10, 0, 5], 151: [10, 9, 5]}, "radius": 0.5, "on_arrival": "stay"}


def test_a_hoverer_stops_and_slides_sideways_where_a_flyer_cannot():
    hoverer, flyer = (
        fly(shot(flock(emitter(1), body=body, speed=4, weights={"wander": 0}), frames=170, goals=[STAY]))
        for body in ("hoverer", "flyer")
    )
    assert norm(velocities(hoverer)[145]) < 0.5 and norm(velocities(flyer)).min() > 2
    assert abs(turned(hoverer.rotations[160, 0], NOSE) @ direction(velocities(hoverer)[160, 0])) < 0.7


def test_a_swimmer_stays_upright_in_a_turn():
    goal = {"location": [0, 0, 5], "radius": 5, "on_arrival": "circle"}
    swimmer, flyer = (
        fly(shot(flock(emitter(1), body=body, weights=ALONE), goals=[goal])) for body in ("swimmer", "flyer")
    )
    # By the wing tips, since either may also be climbing.
    level, banked = (
        np.abs(turned(flight.rotations[-24:, 0], np.array([1, 0, 0]))[:, 2]).mean() for flight in (swimmer, flyer)
    )
    assert level < 0.1 and banked > 0.55


def blown(*winds, count=1):
    return fly(shot(flock(emitter(count), weights=ALONE), frames=96, winds=list(winds)))


def test_wind_carries_them_and_they_crab():
    flight = blown({"strength": 3, "rotation": [1, -1, 0, 0]})
    assert velocities(flight)[-1, 0, 1] == pytest.approx(3, abs=0.01)
    assert turned(flight.rotations[-1, 0], NOSE) == pytest.approx([1, 0, 0], abs=1e-3)
    assert np.array_equal(blown({"strength": 3, "location": [0, 90, 0], "reach": 20}).positions, blown().positions)


def test_a_vortex_whirls_and_turbulence_buffets():
    assert velocities(blown({"kind": "vortex", "strength": 3, "location": [-99, 0, 0]}))[-1, 0, 1] == pytest.approx(
        3, abs=0.1
    )
    gusts = velocities(blown({"kind": "turbulence", "strength": 3}, count=20))[..., 1]
    assert gusts.std(axis=0).min() > 0.3 and abs(gusts.mean()) < 1
