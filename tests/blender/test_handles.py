"""Handles and drawn paths, through a camera's matrices in place of a window's."""

import math

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Euler, Matrix

from tests.blender.baked_scenes import module
from tests.blender.previews import assert_same_take, previewed, settled
from tests.blender.scenes import add_flock, add_goal, exported, exported_flight, select
from tests.measures import norm
from tests.sets import SEED

SIZE = (1200, 800)


@pytest.fixture(autouse=True)
def seeded(empty_scene):
    bpy.context.scene.flock.seed = SEED


def sight_from(degrees=(65, 0, 20), distance=60, kind="PERSP"):
    """Towards the origin."""
    lens = bpy.data.objects.new("Lens", bpy.data.cameras.new("Lens"))
    lens.data.type, lens.data.ortho_scale = kind, distance
    window = lens.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=SIZE[0], y=SIZE[1])
    pose = Euler(np.radians(degrees)).to_matrix().to_4x4() @ Matrix.Translation((0, 0, distance))
    return module("blender.sight").Sight(np.array(pose.inverted(), float), np.array(window, float), SIZE)


def handles(sight):
    bpy.context.view_layer.update()
    found = module("blender.handles.table").handles_of(bpy.context.scene, bpy.context.object, sight)
    return {handle.label: handle for handle in found}


def drag_to(label, place, sight):
    """Moves the mouse from the knob to where that place is seen."""
    handle = handles(sight)[label]
    handle.set(handle.dragged(sight, sight.pixels(np.array(place, float)) - sight.pixels(handle.knob)))


def stretch(label, factor, sight):
    handle = handles(sight)[label]
    drag_to(label, handle.origin + factor * (handle.knob - handle.origin), sight)


def add_direction(kind, **options):
    bpy.ops.flock.add_direction(kind=kind, **options)
    return bpy.context.object


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_a_knob_stays_under_the_mouse_in_any_view(kind):
    add_flock()
    vortex = add_direction("VORTEX").flock.vortex
    bpy.context.object.rotation_euler, bpy.context.object.scale = (0.3, 0.2, 1), (2, 1, 3)

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(st.floats(45, 100), st.floats(-180, 180), st.floats(0.3, 1.4), st.sampled_from(["Height", "Top Radius"]))
    def check(tilt, turn, factor, label):
        vortex.height, vortex.radius_top, sight = 20, 9, sight_from((tilt, 0, turn), kind=kind)
        before = handles(sight)[label]
        stretch(label, factor, sight)
        after = handles(sight)[label]
        assert after.value == pytest.approx(factor * before.value, rel=1e-4)
        mouse = sight.pixels(after.knob) + 3
        assert module("blender.handles.handle").under_mouse([after], sight, mouse) == 0
        assert module("blender.handles.handle").under_mouse([after], sight, mouse + 20) == -1

    check()


@pytest.mark.parametrize("metres", [1, 0.01])
def test_knobs_stand_at_the_sizes_that_boids_fly_by(metres, tmp_path):
    bpy.context.scene.unit_settings.scale_length = metres
    sight, (_, emitter) = sight_from(distance=60 / metres), add_flock()

    def spoke(label):
        stretch(label, 1.5, sight)
        return norm(handles(sight)[label].knob - handles(sight)[label].origin) * metres

    emitter.parent.scale, emitter.rotation_euler, emitter.scale.y = (2, 2, 2), (0, 0, 0.5), -1
    assert [2 * spoke(f"Size {axis}") for axis in "XYZ"] == pytest.approx(
        exported(tmp_path)["flocks"][0]["emitters"][0]["size"], rel=1e-4
    )
    add_goal((0, 0, 0)).scale = (1, 3, 1)
    lengths, (goal,) = [spoke("Radius"), spoke("Trigger Distance")], exported(tmp_path)["goals"]
    assert lengths == pytest.approx([goal["radius"], goal["reach"]], rel=1e-4)
    add_direction("PATH").scale = (2, 2, 2)
    width, (path,) = spoke("Radius"), exported(tmp_path)["paths"]
    assert width == pytest.approx(path["radius"] * path["radii"][0], rel=1e-4)
    add_direction("VORTEX")
    lengths, (vortex,) = [spoke(each) for each in ("Height", "Bottom Radius")], exported(tmp_path)["vortices"]
    assert lengths == pytest.approx([vortex["height"], vortex["radius_bottom"]], rel=1e-4)


@pytest.mark.parametrize("scale", [(1, 3, 0.5), (-1, 1, 1)])
def test_boids_set_off_the_way_that_the_direction_is_dragged(scale, tmp_path):
    sight, (flock, emitter) = sight_from((90, 0, 0)), add_flock(frames=2)
    flock.flock.settings.auto_preroll = False
    emitter.location, emitter.rotation_euler, emitter.scale = (0, 0, 0), (0.4, 0.2, 2), scale
    drag_to("Direction", (-8, 0, 2), sight)
    way = np.diff(exported_flight(tmp_path).positions, axis=0)[0].mean(axis=0)
    assert way / norm(way) == pytest.approx(np.array([-8, 0, 2]) / math.hypot(8, 2), abs=0.1)
    drag_to("Direction", (0, 0, 0), sight)
    assert not any(emitter.flock.emitter.direction)


def test_no_drag_gives_a_shot_that_is_refused(tmp_path):
    sight = sight_from((0, 0, 0), 200)
    add_flock()
    bpy.ops.object.camera_add(location=(0, -30, 0), rotation=(math.pi / 2, 0, 0))
    bpy.context.scene.camera = bpy.context.object
    bpy.ops.flock.stay_in_frame()
    assert not handles(sight_from((90, 0, 0), 30))  # depth cannot be dragged through the camera
    drag_to("Far", (0, 20, 0), sight)
    drag_to("Near", (0, 60, 0), sight)
    add_goal((0, 0, 0), reach=30)
    stretch("Radius", -3, sight)
    stretch("Trigger Distance", -1, sight)
    shot = exported(tmp_path)
    assert 48 < shot["volumes"][0]["near"] < shot["volumes"][0]["far"] == pytest.approx(50)
    assert (shot["goals"][0]["radius"], shot["goals"][0].get("reach", 0)) == (0.001, 0)


def test_a_nudge_is_moved_spread_and_given_a_radius(tmp_path):
    sight = sight_from((90, 0, 0))
    add_flock()
    add_direction("NUDGE").location = (0, 0, 0)
    drag_to("Move", (5, 0, 3), sight)
    stretch("Spread", 2, sight)
    drag_to("Radius", (0, 0, -7), sight)
    (nudge,) = exported(tmp_path)["nudges"]
    assert [*nudge["offset"], nudge["spread"], nudge["radius"]] == pytest.approx([5, 0, 3, 2, 7], abs=1e-3)


def test_the_preview_follows_a_drag(tmp_path):
    sight, (flock, _) = sight_from(), add_flock(frames=12)
    add_goal((4, 0, 2))
    previewed()
    stretch("Radius", 2, sight)
    select(flock)
    stretch("Size Z", 2, sight)
    assert_same_take(settled(), exported_flight(tmp_path))


def test_only_a_selected_flock_object_wakes_the_gizmo():
    group = module("blender.ui.handles").FLOCK_GGT_handles
    assert not group.poll(bpy.context)
    add_flock()
    assert group.poll(bpy.context)
    bpy.ops.mesh.primitive_cube_add()
    assert not group.poll(bpy.context)


def draw(sight, pixels):
    return module("blender.ui.path_drawing").add_drawn_path(bpy.context, sight, np.array(pixels, float))


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_a_stroke_is_flown_as_it_was_drawn_at_the_flocks_depth(kind, tmp_path):
    sight, (flock, _) = sight_from((90, 0, 0), 40, kind), add_flock(count=80, frames=144)
    flock.location, x = (-10, 9, 0), np.linspace(300, 900, 150)
    bpy.context.view_layer.update()
    tool = bpy.context.scene.tool_settings.curve_paint_settings
    tool.curve_type, tool.radius_taper_end = "POLY", 0.5
    stroke = np.column_stack([x, 450 + 90 * np.sin((x - 300) / 100)])
    path = draw(sight, stroke + np.random.default_rng(1).uniform(-1.5, 1.5, stroke.shape))
    assert len(path.data.splines[0].bezier_points) < 9 and (tool.curve_type, bpy.context.mode) == ("POLY", "OBJECT")
    flight = exported_flight(tmp_path)
    middles = flight.positions.mean(axis=1)
    assert flight.alive.all() and not flight.warnings
    for pixel in stroke[30:140:10]:
        nearest = norm(sight.pixels(middles) - pixel).argmin()
        assert norm(sight.pixels(middles[nearest]) - pixel) < 45 and abs(middles[nearest, 1] - 9) < 1


def test_a_stroke_is_as_far_off_as_the_boids_that_are_shown():
    add_flock(frames=96)
    add_goal((0, 20, 2), on_arrival="circle")
    bpy.context.scene.frame_set(96)
    previewed()
    assert draw(sight_from((90, 0, 0)), [(100, 100), (900, 500)]).location.y > 12
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.flock.bake()
    assert draw(sight_from((90, 0, 0)), [(100, 100), (900, 500)]).location.y > 12


def test_a_stroke_that_cannot_be_a_path_is_refused_and_adds_nothing():
    flock, _ = add_flock()
    with pytest.raises(Exception, match="too short"):
        draw(sight_from(), [(100, 100), (103, 100)])
    flock.location.y = -100
    with pytest.raises(Exception, match="'Bats' is behind this view"):
        draw(sight_from((90, 0, 0)), [(100, 100), (900, 100)])
    with pytest.raises(RuntimeError, match="needs the mouse"):
        bpy.ops.flock.draw_path()
    assert not bpy.data.curves


def test_boids_outlast_a_goal_or_path_from_the_panel_unless_a_stream_replaces_them(tmp_path):
    _, emitter = add_flock(frames=48)
    bpy.context.scene.cursor.location = (3, 0, 2)
    bpy.ops.flock.add_goal(keeps_boids=True)
    assert exported_flight(tmp_path).alive.all()
    assert add_direction("PATH", keeps_boids=True).flock.path.on_arrival == "fly_on"
    assert add_goal((9, 0, 0)).flock.goal.on_arrival == "vanish"
    emitter.flock.emitter.timing = "STREAM"
    assert add_direction("PATH", keeps_boids=True).flock.path.on_arrival == "vanish"


def test_a_click_picks_the_nearest_point_in_front_of_the_viewer():
    sight = sight_from((90, 0, 0))
    points = np.array([[0, -90, 0], [4, 0, 0], [0.5, 0, 0]], float)
    assert sight.nearest(points, np.array(SIZE) / 2, 40) == 2
    assert sight.nearest(points[:2], np.array(SIZE) / 2, 40) is None
