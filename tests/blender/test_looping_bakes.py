"""A looping bake repeats beyond its range, and its seam is a frame like any other."""

import bpy
import numpy as np
import pytest
from baked_scenes import add_flock, circling_flight, look_down, positions, seen, set_up_cycles
from test_export import boxes, clip_times, round_trip
from test_render import WAYS, bake, cover, difference

FRAMES = 12
every_way = pytest.mark.parametrize("way", WAYS)


@pytest.fixture
def flock():
    bpy.context.scene.flock.loop = True
    look_down((0, 0, 5), 3)
    return add_flock(frames=FRAMES)


def vertices(frame):
    return np.concatenate([np.zeros((0, 3)), *(boid.vertices for boid in seen(frame))])


def stream():
    """One life runs over the seam, one ends at it and one begins at it."""
    flight = circling_flight(3, FRAMES)
    flight.alive[3:8, 0] = flight.alive[:6, 1] = flight.alive[6:, 2] = False
    flight.positions[~flight.alive] = (50, 0, 0)
    return flight


@every_way
def test_it_repeats_and_nothing_jumps_at_the_seam(flock, way):
    flock.flock.look.wing_speed = 0.7
    bake(flock, circling_flight(2, FRAMES), way)
    for scale in (1, 0.5):
        flock.flock.look.time_scale, cycle = scale, FRAMES / scale
        for frame in (1, 4.5, cycle + 0.75):
            for cycles in (-1, 3):
                np.testing.assert_allclose(vertices(frame + cycles * cycle), vertices(frame), atol=1e-3)
        assert np.abs(vertices(cycle + 0.99) - vertices(cycle + 1.01)).max() < 0.02
        assert np.abs(vertices(cycle + 0.5) - vertices(cycle)).max() > 0.1


@pytest.mark.parametrize("way", ["KEYFRAMES", "FAR"])
def test_a_streams_births_and_deaths_wrap_round(flock, way):
    bake(flock, flight := stream(), way)
    for frame in range(-FRAMES, 2 * FRAMES):
        due = flight.positions[(frame - 1) % FRAMES][flight.alive[(frame - 1) % FRAMES]]
        np.testing.assert_allclose(np.sort(positions(frame), axis=0), np.sort(due, axis=0), atol=1e-4)
        assert np.abs(positions(frame + 0.7)).max() < 2


@every_way
def test_the_seam_blurs_like_any_other_frame(flock, way, tmp_path):
    set_up_cycles(samples=8)
    flock.flock.look.wing_speed, flight = 0, circling_flight(1, FRAMES)
    bake(flock, flight, way)
    seam = cover(FRAMES + 1, tmp_path)
    for array in (flight.positions, flight.rotations):
        array[:] = np.roll(array, 5, axis=0)
    flight.rotations[:5] *= -1
    bake(flock, flight, way)
    assert difference(seam, cover(6, tmp_path)) < 0.03
    bpy.context.scene.render.use_motion_blur = False
    assert difference(seam, cover(6, tmp_path)) > 0.4


@pytest.mark.parametrize(("method", "suffix"), [("KEYFRAMES", "usdc"), ("INSTANCES", "glb")])
def test_an_export_is_one_cycle_that_ends_as_it_began(flock, method, suffix, tmp_path):
    flock.flock.look.wing_speed, flock.flock.look.detail = 0.7, "LOW"
    bake(flock, stream(), "KEYFRAMES")
    expected = [boxes(frame) for frame in (1, 5, 12)]
    bake(flock, stream(), method)
    path = round_trip(tmp_path, suffix)
    for frame, bounds in zip((1, 5, 12, 13), [*expected, expected[0]], strict=True):
        np.testing.assert_allclose(boxes(frame), bounds, atol=0.008)
    if suffix == "glb":
        assert np.ptp(clip_times(path)) == pytest.approx(FRAMES / 24)


def test_a_slowed_loop_exports_its_longer_cycle_or_says_that_it_does_not_close(flock, tmp_path, capfd):
    bake(flock, circling_flight(1, FRAMES), "KEYFRAMES")
    for scale, closes in ((0.7, False), (0.8, True)):
        flock.flock.look.time_scale = scale
        bpy.ops.flock.export(filepath=str(tmp_path / "loop.glb"), wings=False)
        assert ("does not close" not in "".join(capfd.readouterr())) == closes
    assert clip_times(tmp_path / "loop.glb") == pytest.approx((0, 15 / 24))


def test_a_loop_that_cannot_close_is_refused_and_the_old_bake_stays():
    add_flock(frames=30)
    bpy.ops.flock.bake()
    before, bpy.context.scene.flock.loop = positions(20), True
    with pytest.raises(RuntimeError, match=r"cannot fly back .* Make the loop \d+ frames long"):
        bpy.ops.flock.bake()
    np.testing.assert_array_equal(positions(20), before)
