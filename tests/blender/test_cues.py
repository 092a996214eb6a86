"""Cues on the timeline. No timer fires without a window, so `looked` does what it would."""

import bpy
import pytest

from tests.blender.baked_scenes import module
from tests.blender.scenes import add_flock, add_goal, delete, exported, select
from tests.blender.takes import lock, without_the_add_on
from tests.blender.test_direction_list import add


@pytest.fixture
def flock():
    return add_flock(count=2, frames=200)[0]


@pytest.fixture
def goal(flock):
    goal = add("GOAL", arrive_frame=50)
    looked()
    return goal


def markers():
    return bpy.context.scene.timeline_markers


def looked():
    module("blender.ui.cue_markers").synchronise(bpy.context)
    assert len({marker.name for marker in markers()}) == len(markers())
    return {marker.name: marker.frame for marker in markers()}


def test_every_frame_in_use_shows_by_name_and_dragging_it_sets_it(flock, tmp_path):
    flock.children[0].flock.emitter.timing = "BURST"
    add("PATH", frame_start=10, arrive_frame=40, frame_end=60), add("PATTERN"), add("VOLUME", exit_frame=190)
    add("PERCH", land_frame=70, leave_frame=100), add("FORMATION", frame_start=130, frame_end=150), add("STRIKE")
    add("PIN", frame=111), add("NUDGE", frame_start=120, frame_end=125), lock(5)
    cues = {"Bats Emitter Start": 1, "Path Start": 10, "Path Arrive": 40, "Path End": 60, "Volume Exit": 190}
    cues |= {"Perch Start Descent": 70, "Perch Take Off": 100, "Formation Formed": 130, "Formation Dissolve": 150}
    cues |= {"Strike": 100, "Pin": 111, "Nudge Start": 120, "Nudge End": 125, "Lock": 5}
    assert looked() == cues and not any(marker.select for marker in markers())
    for marker in markers():
        marker.frame += 3
    assert looked() == {name: frame + 3 for name, frame in cues.items()} and bpy.context.scene.flock.lock_frame == 8
    shot = exported(tmp_path)
    assert (shot["paths"][0]["arrive_frame"], shot["perches"][0]["leave_frame"]) == (43, 103)


def test_a_cue_follows_its_setting_and_its_object(goal):
    goal.flock.goal.arrive_frame, goal.name = 70, "Tower"
    assert looked() == {"Tower Arrive": 70}
    markers().clear()
    assert looked() == {"Tower Arrive": 70}
    for owner, name, value in ((goal.flock, "is_muted", True), (goal.flock.goal, "use_arrive_frame", False)):
        setattr(owner, name, value)
        assert looked() == {}
        setattr(owner, name, not value)
        assert looked() == {"Tower Arrive": 70}
    delete(goal)
    assert looked() == {}


def test_only_the_active_flocks_cues_show_and_none_with_another_object_active(flock, goal):
    goal.flock.flocks.add().flock = flock
    add_flock(species="pigeon", frames=200)
    assert looked() == {}
    select(flock)
    assert looked() == {"Goal Arrive": 50}
    bpy.context.scene.flock.active_index = bpy.context.scene.objects.find(goal.name)  # as a click in the list does
    markers()[0].frame = 60
    bpy.ops.mesh.primitive_cube_add()
    assert module("blender.ui.cue_markers")._look() is None  # the timer stops
    assert not len(markers()) and goal.flock.goal.arrive_frame == 60


def test_the_artists_markers_and_cuts_stay_as_they_are(goal):
    bpy.ops.object.camera_add()
    camera, namesake = bpy.context.object, markers().new("Goal Arrive", frame=20)
    markers().new("Cut", frame=50).camera = camera
    synchronise = module("blender.ui.cue_markers").synchronise
    for active, count in ((goal, 3), (camera, 2)):
        select(active)
        namesake.frame += 1
        synchronise(bpy.context)
        assert len(markers()) == count and goal.flock.goal.arrive_frame == 50
    assert [(m.name, m.frame, m.camera, m.select) for m in markers()] == [
        ("Goal Arrive", 22, None, True),
        ("Cut", 50, camera, True),
    ]


@pytest.mark.parametrize("edit", ["rename", "bind", "duplicate"])
def test_a_cue_that_the_artist_makes_a_marker_of_is_theirs(goal, edit):
    (marker,) = markers()
    if edit == "duplicate":
        note, marker = marker.flock_cue, markers().new(marker.name, frame=90)
        marker.flock_cue = note
    elif edit == "bind":
        marker.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    else:
        marker.name = "Mine"
    theirs = {"rename": {"Mine": 50}, "bind": {"F_50": 50}, "duplicate": {"F_90": 90}}[edit]
    assert looked() == {"Goal Arrive": 50} | theirs
    bpy.context.window_manager.flock_preview.show_cues = False
    try:
        assert looked() == theirs and (edit != "bind" or markers()[0].camera)
    finally:
        bpy.context.window_manager.flock_preview.show_cues = True


def test_cues_are_neither_saved_nor_burnt_into_renders(goal, tmp_path):
    render = bpy.context.scene.render
    render.use_stamp = render.use_stamp_marker = True
    assert looked() == {}
    render.use_stamp = False
    looked()
    markers()[0].frame = 65
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "cues.blend"))
    assert not len(markers()) and goal.flock.goal.arrive_frame == 65 and looked() == {"Goal Arrive": 65}
    with without_the_add_on(tmp_path):
        assert not len(markers())


@pytest.mark.parametrize("is_late", [False, True])
def test_each_drag_is_one_undo_step_even_if_it_ends_before_the_timer_looks(flock, is_late):
    add_goal((9, 0, 0), use_arrive_frame=True, arrive_frame=50)
    bpy.ops.ed.undo_push()
    looked()
    for frame in (80, 90):
        markers()[0].frame = frame
        is_late or looked()
        bpy.ops.ed.undo_push()
        looked()
    undo, redo = bpy.ops.ed.undo, bpy.ops.ed.redo
    for step, frame in ((undo, 80), (undo, 50), (redo, 80), (redo, 90), (undo, 80), (undo, 50)):
        step()
        assert looked() == {"Goal Arrive": frame} and bpy.data.objects["Goal"].flock.goal.arrive_frame == frame


def test_a_retimed_flocks_cues_stand_where_the_timeline_shows_them(flock, goal):
    flock.flock.look.time_scale, flock.flock.look.time_offset = 0.5, 10
    assert looked() == {"Goal Arrive": 119}
    markers()[0].frame = 139
    assert looked() == {"Goal Arrive": 139} and goal.flock.goal.arrive_frame == 60
