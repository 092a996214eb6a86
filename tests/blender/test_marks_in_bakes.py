"""Marks as an animator sets them, measured on the baked boids."""

import math

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from tests.blender import previews
from tests.blender.drawing import menu_entry, widget
from tests.blender.scenes import add_flock, add_goal, boids_on, key, make_obstacles, warnings
from tests.blender.takes import lock
from tests.blender.test_camera_view import add_camera, in_picture
from tests.blender.test_marks_in_scenes import add_text
from tests.blender.test_sets import cube


def bake():
    bpy.ops.flock.bake(method="KEYFRAMES")


def test_an_arrive_frame_holds_round_a_wall_in_the_preview_and_under_a_lock(addon, monkeypatch):
    def assert_half_arrive_on(frame):
        assert warnings() == [] and len(boids_on(addon, frame - 3)) > 5 >= len(boids_on(addon, frame + 3))

    monkeypatch.setattr(previews.part("scheduler"), "SETTLING_SECONDS", 0)
    add_flock(count=11, frames=130)
    goal = add_goal((26, 0, 3), use_arrive_frame=True, arrive_frame=105).flock.goal
    make_obstacles(cube((13, 0, 3), (0.2, 2, 2)))
    bake()
    assert_half_arrive_on(105)
    np.testing.assert_allclose(previews.positions(previews.previewed())[59], boids_on(addon, 60), atol=1e-4)
    bpy.context.window_manager.flock_preview.enabled = False

    lock(20)
    goal.arrive_frame = 120
    bake()
    assert_half_arrive_on(120)
    goal.arrive_frame = 15
    bake()
    assert len(warnings()) == 1 and "goal 'Goal' on frame 15" in warnings()[0]


def test_boids_are_in_the_picture_on_both_sides_of_a_cut(addon):
    add_flock(count=15, frames=150, species="starling")
    scene, wide, side = bpy.context.scene, add_camera("Wide", (0, -70, 5)), add_camera("Side", (70, 25, 5))
    side.rotation_euler.z, side.data.shift_y = math.pi / 2, 0.1
    key(wide.data, "lens", {1: 35, 90: 50})
    for camera, frame in ((wide, 1), (side, 110)):
        scene.timeline_markers.new(camera.name, frame=frame).camera = camera
    menu_entry("Direction", "Add Direction", "Stay in Frame").press()
    bake()
    for frame in (50, 109, 110, 150):
        seen = in_picture(boids_on(addon, frame))
        assert scene.camera == (side if frame >= 110 else wide)
        assert len(seen) == 15 and (seen > 0).all() and (seen[:, :2] < 1).all()


def test_insects_fill_a_moving_text_that_the_panel_hides_from_renders(addon):
    add_flock(count=40, frames=170, species="insect")
    text = add_text("L")
    text.data.size = 2
    key(text, "location", {1: (0, 1, 1), 170: (0.8, 1, 1)})
    bpy.ops.flock.add_direction(kind="FORMATION")
    text.flock.formation.frame_start, text.flock.formation.frame_end = 140, 170
    assert not text.hide_render and widget("Direction", "Hide in Renders").owner == text
    text.hide_render = True
    bake()
    assert warnings() == []
    for frame in (140, 165):
        flat = np.array([(x, z, 0) for x, _, z in boids_on(addon, frame) - text.matrix_world.translation[:]])
        mesh = text.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
        letter = BVHTree.FromPolygons(
            [vertex.co for vertex in mesh.vertices], [polygon.vertices for polygon in mesh.polygons]
        )
        assert np.percentile([letter.find_nearest(place)[3] for place in flat], 90) < 0.05
        assert np.ptp(flat[:, :2], axis=0) == pytest.approx(text.dimensions[:2], rel=0.25)


def test_a_formation_that_is_also_an_obstacle_is_named():
    add_flock(count=2, frames=6)
    text = add_text()
    bpy.ops.flock.add_direction(kind="FORMATION")
    make_obstacles(text)
    bake()
    assert any("'Text' is both a formation and an obstacle" in warning for warning in warnings())


def test_a_keyed_speed_is_flown(addon):
    key(add_flock(count=8, frames=96)[0].flock.settings, "speed", {48: 5, 60: 10})
    add_goal((200, 0, 3))
    bake()
    speeds = [24 * np.linalg.norm(boids_on(addon, at + 1) - boids_on(addon, at), axis=1).mean() for at in (46, 90)]
    assert speeds == pytest.approx([5, 10], rel=0.2)
