"""A vortex, an Exit Frame, a roost and a goal's End: in the bake, in the preview and under a lock."""

import bpy
import numpy as np
import pytest

from tests.blender import previews
from tests.blender.scenes import add_flock, add_goal, boids_on, warnings
from tests.blender.takes import lock


def vortex():
    bpy.context.scene.cursor.location = (9, 0, 0)
    bpy.ops.flock.add_direction(kind="VORTEX")
    bpy.context.object.flock.vortex.radius_top = 4

    def holds(boids):
        return np.abs(np.hypot(boids[:, 0] - 9, boids[:, 1]) - 4).max() < 1.8

    return holds


def exit_frame():
    bpy.ops.flock.add_volume()
    volume = bpy.context.object
    volume.location, volume.scale, volume.empty_display_size = (0, 0, 3), (10, 10, 6), 1
    volume.flock.volume.use_exit_frame, volume.flock.volume.exit_frame = True, 140
    return lambda boids: len(boids) == 11 and np.abs(boids[:, :2]).max(axis=1).min() > 10


def roost():
    bpy.context.scene.cursor.location = (0, 0, -24)
    bpy.ops.flock.add_direction(kind="ROOST")
    bpy.context.object.flock.roost.duration = 2
    return lambda boids: len(boids) < 11


def goal_that_ends():
    add_goal((5, 0, 3), on_arrival="circle", use_frame_end=True, frame_end=70)
    add_goal((5, 22, 3), on_arrival="circle")
    return lambda boids: np.linalg.norm(boids - (5, 22, 3), axis=1).max() < 11


@pytest.mark.parametrize("note", [vortex, exit_frame, roost, goal_that_ends])
def test_it_holds_in_the_preview_and_under_a_lock(addon, monkeypatch, note):
    monkeypatch.setattr(previews.part("scheduler"), "SETTLING_SECONDS", 0)
    add_flock(count=11, frames=140)
    holds = note()
    bpy.ops.flock.bake(method="KEYFRAMES")
    last, kept, later = (boids_on(addon, frame) for frame in (140, 50, 60))
    assert warnings() == [] and holds(last) and not holds(boids_on(addon, 10))
    np.testing.assert_allclose(previews.positions(previews.previewed())[59], later, atol=1e-4)

    lock(50)
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert warnings() == [] and holds(boids_on(addon, 140)) and not np.allclose(boids_on(addon, 60), later)
    np.testing.assert_array_equal(boids_on(addon, 50), kept)
