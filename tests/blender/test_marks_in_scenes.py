"""Marks, formations, loops and a keyed mood, from the scene to the shot and back."""

import math

import bpy
import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.solver.clock import Clock, PoseTrack, Track
from tests.blender.baked_scenes import module
from tests.blender.drawing import widget
from tests.blender.previews import part, previewed
from tests.blender.scenes import add_flock, add_goal, exported, import_shot, key, select
from tests.blender.test_changes_and_report import changes
from tests.sets import emitter, flock, quad, shot

SQUARE = quad((0, 0, 5), (8, 0, 5), (8, 0, 13), (0, 0, 13))
MARKED = shot(
    flock(emitter(4), speed={"3": 6, "9": 12}, spacing={"1": 3, "5": 4}, restlessness={"1": 0, "9": 2}),
    frames=24,
    loop=True,
    goals=[{"location": [9, 0, 5], "arrive_frame": 7}],
    paths=[{"points": [[0, 0, 5], [9, 0, 5]], "arrive_frame": 8}],
    perches=[quad((9, -4, 0), (17, -4, 0), (17, 4, 0), (9, 4, 0), arrive_frame=9)],
    strikes=[{"location": [1, 2, 3], "arrive_frame": 10}],
    formations=[
        SQUARE | {"frame_start": 4, "frame_end": 6, "depth": 2},
        SQUARE | {"vertices": {"2": SQUARE["vertices"], "10": (2 * np.array(SQUARE["vertices"])).tolist()}},
    ],
)


def formed(shape, frame):
    """Its vertices in the world, as the solver sees them."""
    clock = Clock(0, 24)
    return PoseTrack(shape, clock).at(frame).to_world(Track(shape.vertices, clock).at(frame).T).T


def add_text(body="O"):
    bpy.ops.object.text_add(location=(3, 9, 5), rotation=(math.pi / 2, 0, 0))
    text = bpy.context.object
    text.data.body, text.data.size = body, 10
    return text


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_marks_formations_the_loop_and_the_mood_survive_import(tmp_path, unit_scale):
    bpy.context.scene.unit_settings.scale_length = unit_scale
    import_shot(tmp_path, MARKED)
    before, after = parse_shot(MARKED), parse_shot(exported(tmp_path))
    assert after.loop and after.strikes[0].location.values.tolist() == [[1, 2, 3]]
    assert [mark.arrive_frame for mark in (*after.goals, *after.paths, *after.perches, *after.strikes)] == [7, 8, 9, 10]
    first = after.formations[0]
    assert (first.frame_start, first.frame_end, first.depth, first.vertices.is_animated) == (4, 6, 2, False)
    for frame in (1, 4, 7, 12):
        was, now = before.flocks[0].at(frame), after.flocks[0].at(frame)
        for name in ("speed", "spacing", "restlessness"):
            assert getattr(now, name) == pytest.approx(getattr(was, name), abs=1e-4)
        for old, new in zip(before.formations, after.formations, strict=True):
            np.testing.assert_allclose(formed(new, frame), formed(old, frame), atol=1e-4)


def test_a_ticked_arrive_frame_starts_within_the_range(tmp_path):
    add_flock(frames=101)
    early, late = add_goal((9, 0, 0), use_arrive_frame=True), add_goal((0, 9, 0))
    assert widget("Direction", "[Arrive Frame]").owner == late.flock.goal
    bpy.context.scene.frame_set(90)
    late.flock.goal.use_arrive_frame = True
    bpy.ops.flock.add_direction(kind="STRIKE")
    data = exported(tmp_path)
    assert [mark["arrive_frame"] for mark in (*data["goals"], *data["strikes"])] == [76, 90, 51]
    early.flock.goal.arrive_frame = 102
    with pytest.raises(RuntimeError, match="'Goal', arrive_frame: 102 is outside the shot's frames, 1 to 101"):
        exported(tmp_path)


def test_a_keyed_mood_and_the_loop_put_a_bake_out_of_date_but_playing_does_not():
    settings = add_flock(count=3, frames=6)[0].flock.settings
    key(settings, "speed", {1: 5, 6: 9})
    bpy.ops.flock.bake(method="INSTANCES")
    bpy.context.scene.frame_set(4)
    assert changes() == []
    key(settings, "speed", {6: 10})
    bpy.context.scene.flock.loop = True
    assert sorted(changes()) == ["flocks", "the loop"]


def test_a_preset_holds_the_mood_of_the_current_frame():
    bats = add_flock()[0]
    key(bats.flock.settings, "speed", {1: 5, 6: 9})
    bpy.context.scene.frame_set(6)
    assert module("blender.ui.presets").preset_of(bats, 1)["speed"] == 9


def test_selected_shapes_are_formed_one_after_another(tmp_path):
    add_flock(frames=201)
    text = add_text()
    bpy.ops.curve.primitive_bezier_circle_add(radius=5)
    select(text, bpy.context.object)
    bpy.ops.flock.add_direction(kind="FORMATION")
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.flock.add_direction(kind="FORMATION")
    shapes = parse_shot(exported(tmp_path)).formations
    frames = [frame for shape in shapes for frame in (shape.frame_start, shape.frame_end)]
    assert frames == [61, 81, 161, 181, 193, 197]
    ring = next(shape for shape in shapes if "Circle" in shape.name)
    assert ring.sizes(ring.vertices.values[0]).sum() == pytest.approx(10 * math.pi, rel=0.01)


@pytest.mark.parametrize("motion", ["turning", "growing", "waving", "waving curve"])
def test_a_formation_is_where_its_object_is_on_each_frame(tmp_path, motion):
    add_flock(frames=10)
    obj = add_text()
    if motion == "turning":
        obj.scale = 1.3, 0.7, 1
        key(obj, "rotation_euler", {1: (1, 0, 0), 10: (1, 2, 3)})
        key(obj, "location", {1: (0, 0, 0), 10: (5, 0, 0)})
    elif motion == "growing":  # from nothing, on the current frame
        key(obj, "scale", {1: (0, 0, 0), 10: (2, 3, 1)})
    else:
        obj.data.fill_mode = "NONE" if "curve" in motion else "BOTH"
        obj.modifiers.new("Wave", "WAVE")
    bpy.ops.flock.add_direction(kind="FORMATION")
    obj.hide_render = True
    (shape,) = parse_shot(exported(tmp_path)).formations
    assert shape.vertices.is_animated == (motion != "turning")
    for frame in (2, 6, 10):
        bpy.context.scene.frame_set(frame)
        shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
        expected = [shown.matrix_world @ vertex.co for vertex in shown.to_mesh().vertices]
        np.testing.assert_allclose(formed(shape, frame), expected, atol=1e-3)


def test_a_shape_that_gains_vertices_is_taken_as_it_is_when_formed(addon):
    add_flock(frames=11)
    bpy.ops.mesh.primitive_plane_add()
    key(bpy.context.object.modifiers.new("Grow", "ARRAY"), "count", {1: 1, 5: 3})
    bpy.ops.flock.add_direction(kind="FORMATION")
    reader = module("blender.scene.reading").SceneReader(bpy.context)
    (shape,) = addon.take.finish(reader.reading(bpy.context)).formations
    assert shape.sizes(shape.vertices.values[0]).sum() == pytest.approx(12)
    assert reader.warnings == ["'Plane' gains or loses vertices; boids know only those that it has when it is formed"]


@pytest.mark.parametrize(
    ("body", "frame", "message"),
    [("", 5, "'Text', faces: the shape has no area"), ("A", 99, "'Text', frame_start: 99 is outside")],
)
def test_a_shape_that_cannot_be_formed_is_named(body, frame, message):
    add_flock(frames=10)
    settings = add_text(body).flock.formation
    bpy.ops.flock.add_direction(kind="FORMATION")
    settings.frame_start = settings.frame_end = frame
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.flock.bake()


def test_the_preview_plays_a_loop_round(monkeypatch):
    monkeypatch.setattr(part("scheduler"), "SETTLING_SECONDS", 0)
    add_flock(count=3, frames=72)
    bpy.context.scene.flock.loop = True
    scheduler, figures = previewed(), part("figures")
    assert not scheduler.error and not scheduler.is_rough
    assert [figures.frames_to_show(scheduler.cache, frame) for frame in (0, 73, 150)] == [[72], [1], [6]]
    trail = figures.trails(scheduler.cache, 1, 0.1).points.reshape(-1, 3, 3)
    np.testing.assert_array_equal(trail, [scheduler.cache.snapshots[frame].positions for frame in (1, 72, 71)])


def test_the_preview_flies_a_rough_take_without_marks_and_then_shows_progress():
    marked, now = module("shot.file").parse_shot(shot(flock(emitter(3), preroll=3), frames=9)), [0.0]

    def clock():
        now[0] += 0.02
        return now[0]

    def read(_):
        return part("scheduler").Reading(marked, True)
        yield

    scheduler, states = part("scheduler").PreviewScheduler(read, 100, clock), []
    while not scheduler.is_done:
        scheduler.work()
        states.append(part("status").state(scheduler))
    shares = [int(state[11:-2]) for state in states if state.startswith("Preparing")]
    assert len(set(shares)) > 2 and shares == sorted(shares) and states[-1] == "3 boids, 9 frames"
    full = module("shot.file").parse_shot(MARKED)
    assert part("shots").is_slow_to_start(full) and not part("shots").is_slow_to_start(part("shots").simplified(full))
