"""Keep Off the Lens."""

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import look_down, module, positions
from tests.blender.scenes import add_flock, add_goal, exported_flight, key, warnings


@pytest.fixture
def stream():
    _, emitter = add_flock(count=10, frames=60)
    settings = emitter.flock.emitter
    settings.direction, settings.timing, settings.frame_end, emitter.scale = (1, 0, 0), "STREAM", 36, (0.5, 0.5, 0.5)
    add_goal((40, 0, 1))
    bpy.context.scene.flock.use_lens, bpy.context.scene.flock.lens_clearance = True, 1.5


def nearest(frames):
    """To the camera that is looked through."""
    gaps = (positions(frame) - bpy.context.scene.camera.matrix_world.translation for frame in frames)
    return min(np.linalg.norm(gap, axis=1).min(initial=99) for gap in gaps)


def test_boids_keep_off_a_moving_camera_in_the_bake_and_in_the_shot_file(stream, tmp_path):
    key(look_down((0, 0, 0), 9), "location", {1: (13, 0, 1), 60: (7, 0, 1)})
    bpy.ops.flock.bake()
    assert nearest(range(20, 61, 2)) >= 1.5 and len(positions(60)) == 10 and not warnings()
    flown = exported_flight(tmp_path).positions[-1]
    assert np.allclose(flown[flown[:, 0].argsort()], positions(60), atol=1e-5)
    assert nearest(range(20, 61, 2)) < 3


@pytest.mark.parametrize("by_markers", [True, False])
def test_a_cut_finds_its_camera_clear_and_sweeps_nobody(stream, by_markers):
    first = look_down((26, 0, 1), 9)
    if by_markers:
        for frame, camera in ((1, first), (52, look_down((5, 0, 1), 9))):
            bpy.context.scene.timeline_markers.new("Cut", frame=frame).camera = camera
    else:
        key(first, "location", {1: (26, 0, 1), 52: (5, 0, 1)})
        module("blender.versions").curves_of(first)[0].keyframe_points[0].interpolation = "CONSTANT"
    bpy.ops.flock.bake()
    assert nearest(range(20, 61, 2)) >= 1.5 and len(positions(60)) == 10
    assert min(np.linalg.norm(positions(frame) - (5, 0, 1), axis=1).min() for frame in range(12, 20)) < 1
    boids = bpy.data.objects["Bats"].flock.bake.collection.objects
    read = module("blender.bake.keyframes").read
    assert max(np.abs(np.diff(read(boid, np.arange(49, 56)).positions, axis=0)).max() for boid in boids) < 0.6


def test_the_artist_hears_of_a_missing_camera_and_of_boids_born_at_the_lens(stream):
    bpy.context.scene.frame_end = 12
    bpy.ops.flock.bake()
    assert "no camera" in warnings()[0]
    look_down((0, 0, 1), 9)
    bpy.ops.flock.bake()
    assert "born within the lens clearance of 'Camera'" in warnings()[-1]
