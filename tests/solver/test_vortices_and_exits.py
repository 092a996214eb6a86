"""Vortices, Exit Frames, and goals that start and end."""

import re

import numpy as np
import pytest

from flock_addon import FlockError, parse_shot
from tests import measures
from tests.sets import box, emitter, flock, fly, shot, velocities

FUNNEL = {"location": [14, 0, 0], "height": 16, "radius_bottom": 4, "radius_top": 8, "wall": 3}
LEVEL_CAMERA = {
    "shape": "camera",
    "location": [0, -50, 5],
    "rotation": [0.5**0.5, 0.5**0.5, 0, 0],
    "near": 35,
    "far": 65,
}


def in_funnel(local):
    """Each point's level, and whether it is in the wall."""
    level = local[..., 2] / 16
    return level, (np.abs(measures.norm(local[..., :2]) - (4 + 4 * level)) < 1.8) & (np.abs(level - 0.5) < 0.56)


@pytest.mark.parametrize(("direction", "sense"), [("anticlockwise", 1), ("clockwise", -1)])
def test_a_vortex_is_hollow_full_and_flown_one_way_round(direction, sense):
    flight = fly(shot(frames=330, vortices=[FUNNEL | {"direction": direction}]))
    local = flight.positions[-48:] - FUNNEL["location"]
    level, is_in_wall = in_funnel(local)
    assert is_in_wall.mean() > 0.97 and np.ptp(np.percentile(level, [5, 95])) > 0.7
    assert (sense * np.cross(local[:-1], local[1:])[..., 2] > 0).all()
    bearings = local[..., :2] / measures.norm(local[..., :2])[..., None]
    assert measures.norm(bearings.mean(axis=1)).mean() < 0.35  # and not a clump that goes round


def test_a_vortex_leans_and_moves():
    angle, travel = np.radians(25), np.arange(330)[:, None] / 24 * np.array([0, 1.5, 0])
    keys = {"1": [14, 0, 0], "330": (travel[-1] + (14, 0, 0)).tolist()}
    leaning = FUNNEL | {"location": keys, "rotation": [np.cos(angle / 2), 0, np.sin(angle / 2), 0]}
    x, y, z = np.moveaxis(
        (fly(shot(frames=330, vortices=[leaning])).positions - (14, 0, 0) - travel[:, None])[-48:], -1, 0
    )
    local = np.stack([x * np.cos(angle) - z * np.sin(angle), y, x * np.sin(angle) + z * np.cos(angle)], axis=-1)
    assert in_funnel(local)[1].mean() > 0.95


@pytest.mark.parametrize("rise", [0.4, -0.4])
def test_boids_enter_a_vortex_at_one_end_and_vanish_at_the_other(rise):
    bats = flock(emitter(30, (-8, 0, 8)))
    flight = fly(shot(bats, frames=360, vortices=[FUNNEL | {"rise": rise, "on_arrival": "vanish"}]))
    level, is_in_wall = in_funnel(flight.positions - FUNNEL["location"])
    along = level if rise > 0 else 1 - level
    assert not flight.alive[-1].any() and (along[-1] > 0.95).all()
    assert (np.where(is_in_wall, along, 1).min(axis=0) < 0.3).all()


def test_boids_that_fly_on_do_not_enter_again():
    onward = [{"location": [14, 40, 20], "radius": 4}]
    flight = fly(shot(frames=400, vortices=[FUNNEL | {"rise": 0.4, "on_arrival": "fly_on"}], goals=onward))
    assert not flight.alive[-1].any() and (flight.positions[-1, :, 1] > 30).all()


def test_a_vortex_that_is_too_narrow_is_named():
    (warning,) = fly(shot(flock(species="goose"), frames=2, vortices=[FUNNEL | {"name": "Twister"}])).warnings
    assert "Vortex 'Twister' is too narrow" in warning


def seen(flight):
    x, depth, z = np.moveaxis(flight.positions - LEVEL_CAMERA["location"], -1, 0)
    half = depth * np.tan(np.radians(20))
    return (np.abs(x) < half) & (np.abs(z) < half / 1.778)


@pytest.mark.parametrize("species", ["bat", "sparrow"])
def test_the_picture_empties_just_by_the_exit_frame_and_stays_empty(species):
    view = LEVEL_CAMERA | {"exit_frame": 220, "margin": 0.1}
    back_in = [{"location": [0, 0, 5], "on_arrival": "circle"}] * (species == "bat")
    flight = fly(shot(flock(species=species), frames=380, volumes=[view], goals=back_in))
    is_seen = seen(flight)
    assert is_seen[:90].all() and is_seen[195].any() and not is_seen[219:].any() and flight.alive[-1].all()


@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_they_leave_a_volume_by_a_side_that_is_open(shape):
    volume = {"shape": shape, "location": [0, 0, 5], "size": [30, 30, 14], "exit_frame": 200}
    walls = [box(low, high) for low, high in (((16, -17, -20), (17, 17, 30)), ((-17, 16, -20), (17, 17, 30)))]
    flight = fly(shot(frames=230, volumes=[volume], obstacles=walls))
    reach = np.linalg.norm((flight.positions - (0, 0, 5)) / (15, 15, 7), np.inf if shape == "box" else 2, axis=2)
    assert reach[:80].max() < 1 < reach[199:].min() and not flight.warnings


def test_an_exit_frame_that_is_too_soon_is_given_a_later_one_that_works():
    (warning,) = fly(shot(frames=30, volumes=[LEVEL_CAMERA | {"exit_frame": 12}])).warnings
    frame = int(re.search(r"Use frame (\d+)", warning)[1])
    flight = fly(shot(frames=frame + 5, volumes=[LEVEL_CAMERA | {"exit_frame": frame}]))
    assert not flight.warnings and not seen(flight)[frame - 1 :].any()


CIRCLE, AWAY = {"name": "Tower", "location": [10, 0, 5], "on_arrival": "circle"}, {"location": [10, 45, 5], "radius": 3}


@pytest.mark.parametrize(("first", "second"), [({"frame_end": 100}, {}), ({}, {"frame_start": 100})])
def test_a_goal_calls_boids_away_from_one_that_they_circle(first, second):
    flight = fly(shot(frames=290, goals=[CIRCLE | first, AWAY | second]))
    assert measures.norm(flight.positions[98] - CIRCLE["location"]).max() < 10
    assert not flight.alive[-1].any() and not flight.warnings


def test_they_fly_free_until_a_goal_starts():
    waiting, free = (fly(shot(frames=60, goals=goals)) for goals in ([AWAY | {"frame_start": 50}], []))
    np.testing.assert_allclose(waiting.positions[:49], free.positions[:49], atol=0.05)
    assert velocities(waiting)[-1, :, 1].mean() > velocities(free)[-1, :, 1].mean() + 1


def test_an_arrive_frame_is_made_after_circling():
    flight = fly(shot(frames=300, goals=[CIRCLE | {"frame_end": 100}, AWAY | {"arrive_frame": 250}]))
    assert measures.norm(flight.positions[98] - CIRCLE["location"]).max() < 10
    assert abs(np.median(flight.alive.sum(axis=0)) - 250) <= 2


def test_a_goal_that_can_never_have_its_turn_is_named():
    (warning,) = fly(shot(frames=2, goals=[CIRCLE, AWAY | {"name": "Cave"}])).warnings
    assert "stays at goal 'Tower' and never flies on to goal 'Cave'" in warning


@pytest.mark.parametrize(
    ("parts", "key"),
    [
        ({"goals": [AWAY | {"frame_start": 30, "frame_end": 30}]}, "goals[0].frame_end"),
        ({"goals": [AWAY | {"frame_start": 30, "arrive_frame": 20}]}, "goals[0].arrive_frame"),
        ({"volumes": [LEVEL_CAMERA | {"exit_frame": 500}]}, "volumes[0].exit_frame"),
        ({"volumes": [LEVEL_CAMERA | {"exit_frame": 50}], "loop": True}, "volumes[0].exit_frame"),
        ({"vortices": [FUNNEL | {"wall": 0}]}, "vortices[0].wall"),
        ({"vortices": [FUNNEL | {"direction": "left"}]}, "vortices[0].direction"),
    ],
)
def test_a_bad_value_is_refused_by_its_key(parts, key):
    with pytest.raises(FlockError, match=re.escape(key)):
        parse_shot(shot(**parts))
