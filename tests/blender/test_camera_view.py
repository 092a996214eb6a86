"""A volume that is a camera's view, checked against Blender's own projection."""

import math

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from flock_addon import parse_shot
from flock_addon.solver.clock import Clock, PoseTrack, Track
from tests.blender.drawing import menu_entry, sidebar
from tests.blender.previews import part
from tests.blender.scenes import add_flock, delete, exported, import_shot, key
from tests.blender.test_changes_and_report import changes
from tests.sets import shot

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def add_camera(name="Camera", location=(0, -40, 3)):
    bpy.ops.object.camera_add(location=location, rotation=(math.pi / 2, 0, 0))
    bpy.context.object.name = name
    bpy.context.scene.camera = bpy.context.scene.camera or bpy.context.object
    return bpy.context.object


def corners(volume, frame):
    """Of the picture 10 m ahead, by the shot file's rules."""
    clock = Clock(0, 24)
    width = 20 * math.tan(math.radians(volume.fov.at(frame)) / 2)
    flat = ((CORNERS - 0.5) * [1, 1 / volume.aspect] + Track(volume.shift, clock).at(frame)) * width
    return PoseTrack(volume, clock).at(frame).to_world(np.vstack([flat.T, [-10] * 4])).T


def in_picture(points):
    scene = bpy.context.scene
    camera = scene.camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([world_to_camera_view(scene, camera, Vector(point)) for point in points])


def assert_is_the_picture(folder, frames):
    (volume,) = parse_shot(exported(folder)).volumes
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        np.testing.assert_allclose(in_picture(corners(volume, frame)), np.c_[CORNERS, [10] * 4], atol=1e-3)
    return volume


@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
@pytest.mark.parametrize(("size", "pixel"), [((1920, 1080), 1), ((600, 1000), 1), ((900, 1000), 2)])
def test_it_follows_a_rigged_zooming_camera(tmp_path, fit, size, pixel):
    bats, render = add_flock(frames=6)[0], bpy.context.scene.render
    (render.resolution_x, render.resolution_y), render.pixel_aspect_x, render.fps = size, pixel, 30
    camera = add_camera()
    bpy.ops.flock.stay_in_frame()
    bpy.ops.object.empty_add()
    camera.parent, camera.parent.scale, camera.data.sensor_fit = bpy.context.object, (2, 2, 2), fit
    camera.constraints.new("TRACK_TO").target = bats
    key(camera.parent, "rotation_euler", {1: (0, 0, 0), 6: (0, 0, 1)})
    key(camera.data, "lens", {1: 24, 6: 85})
    key(camera.data, "shift_x", {1: 0, 6: 0.3})
    camera.data.shift_y = -0.1
    assert_is_the_picture(tmp_path, range(1, 7))


@pytest.mark.parametrize("moves", [False, True])
def test_a_cut_is_a_jump_between_two_frames(tmp_path, moves):
    scene, _ = bpy.context.scene, add_flock(frames=12)
    scene.render.fps = 25
    cameras = add_camera("A"), add_camera("B", (30, -50, 9)), add_camera("Unused")
    cameras[1].data.lens, cameras[2].data.type = 20, "ORTHO"
    for frame, at in ((2, 0), (5, 1), (9, 0), (40, 2)):
        scene.timeline_markers.new("Cut", frame=frame).camera = cameras[at]
    if moves:
        key(cameras[1], "location", {1: (30, -50, 9), 12: (20, -50, 9)})
    bpy.ops.flock.stay_in_frame()
    volume = assert_is_the_picture(tmp_path, range(1, 13))
    assert volume.fov.frames.tolist() == [4, 5, 8, 9] and not volume.shift.is_animated


@pytest.mark.parametrize("has_camera", [False, True])
def test_import_builds_the_camera(tmp_path, has_camera):
    view = {"location": {"1": [0, -40, 3], "9": [5, -40, 3]}, "rotation": [0.6, 0.8, 0, 0], "fov": {"2": 70, "8": 20}}
    view |= {"shape": "camera", "shift": [0.1, -0.2], "aspect": 2.39, "near": 20, "far": {"1": 50, "9": 90}}
    mine, data = add_camera() if has_camera else None, shot(frames=9, volumes=[view | {"margin": 0.1}])
    import_shot(tmp_path, data)
    (before,), (after,) = parse_shot(data).volumes, parse_shot(exported(tmp_path)).volumes
    for frame in range(1, 10):
        np.testing.assert_allclose(corners(after, frame), corners(before, frame), atol=1e-4)
        assert (after.near.at(frame), after.far.at(frame), after.margin) == (20, before.far.at(frame), 0.1)
    if has_camera:
        assert (bpy.context.scene.camera, bpy.context.scene.render.resolution_y) == (mine, 1080)
    else:
        assert_is_the_picture(tmp_path, [1, 5])


@pytest.mark.parametrize(
    ("species", "count", "distance"), [("starling", 2000, 200), ("bat", 200, 40), ("goose", 9, -5)]
)
def test_the_button_leaves_the_flock_room_to_turn(tmp_path, species, count, distance):
    add_flock(species=species, count=count)
    add_camera(location=(0, -distance, 3))
    menu_entry("Direction", "Add Direction", "Stay in Frame").press()
    assert sidebar()["Direction"][-8:-3] == ["Shape", "Camera", "Near", "Far", "Margin"]
    whole = parse_shot(exported(tmp_path))
    (volume,), (flock,) = whole.volumes, whole.flocks
    near, far = volume.near.at(1), volume.far.at(1)
    assert distance < 0 or near < distance < far
    assert min(far - near, (near + far) * math.tan(math.radians(volume.fov.at(1)) / 2)) > 4 * flock.turning_radius


def test_the_guide_is_the_picture_less_its_margin(addon, tmp_path):
    add_flock()
    add_camera().data.shift_x = 0.2
    bpy.ops.flock.stay_in_frame()
    settings = bpy.context.object.flock.volume
    settings.near, settings.far, settings.margin = 20, 50, 0.1
    figures = part("guides").guides(bpy.context.scene, addon.parse_shot(exported(tmp_path)), 1)
    seen = {tuple(np.round(point.astype(float), 3)) for figure in figures for point in in_picture(figure.points)}
    assert seen == {(x, y, depth) for x in (0.1, 0.9) for y in (0.1, 0.9) for depth in (20, 50)}


def test_a_camera_that_will_not_do_is_named(tmp_path):
    add_flock()
    with pytest.raises(RuntimeError, match="has no camera"):
        bpy.ops.flock.stay_in_frame()
    camera = add_camera("Wide")
    bpy.ops.flock.stay_in_frame()
    for camera.data.type, message in (("ORTHO", "'Wide' is orthographic"), ("PANO", "'Wide' is panoramic")):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.flock.bake()
    delete(camera)
    with pytest.raises(RuntimeError, match="'Stay in Frame' keeps boids in frame, but the scene has no camera"):
        bpy.ops.flock.bake()


def test_a_new_lens_or_picture_puts_the_bake_out_of_date():
    add_flock(count=3, frames=3)
    camera = add_camera()
    bpy.ops.flock.stay_in_frame()
    bpy.ops.flock.bake(method="INSTANCES")
    for owner, name, value in ((camera.data, "lens", 35), (bpy.context.scene.render, "resolution_x", 900)):
        assert changes() == []
        before = getattr(owner, name)
        setattr(owner, name, value)
        assert changes() == ["the camera's view"]
        setattr(owner, name, before)
