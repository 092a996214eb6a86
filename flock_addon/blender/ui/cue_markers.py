"""Cues as markers on the timeline, while a flock's object is active. They are never saved.

Blender does not report that a marker has moved, so a timer looks. Each of Flock's markers notes where Flock last saw
it: one that is elsewhere has been dragged, and otherwise it follows its setting.
"""

import json
import time
from typing import NamedTuple

import bpy
from bpy.app.handlers import persistent
from bpy.props import StringProperty
from bpy.types import Context, Object, Scene, TimelineMarker

from .. import manifest, roles
from ..handlers import Handlers, is_running, redraw_views, start_timer, stop_timer
from ..scene.cues import Cue, cues_of
from ..takes.progress import Progress

DRAGS = ("MARKER_OT", "TRANSFORM_OT")  # these hold on to the markers, so none may come or go meanwhile
SHORTEST_WAIT, WAIT_PER_SECOND_OF_WORK = 0.05, 50


class Note(NamedTuple):
    key: str
    name: str
    frame: int


class Dragged:
    """Blender records a drag's undo step as it ends, which may be before the timer has changed the setting."""

    values: dict[str, list[int]] = {}  # by a cue's key: its value before it was dragged, and each since


def _note_of(marker: TimelineMarker) -> Note | None:
    return Note(*json.loads(marker.flock_cue)) if marker.flock_cue else None


def _note(marker: TimelineMarker, key: str) -> None:
    marker.flock_cue = json.dumps(Note(key, marker.name, marker.frame))


def _our_markers(scene: Scene) -> dict[str, tuple[TimelineMarker, Note]]:
    """By their cues' keys. One that the artist has renamed, duplicated or bound to a camera becomes theirs."""
    found = {}
    for marker in sorted(scene.timeline_markers, key=lambda marker: marker.select):  # a duplicate is selected
        if not (note := _note_of(marker)):
            continue
        if marker.camera or marker.name != note.name or note.key in found:
            marker.property_unset("flock_cue")
            if marker.name == note.name:
                marker.name = f"F_{marker.frame:02}"
        else:
            found[note.key] = marker, note
    return found


def _is_of_a_flock(obj: Object | None) -> bool:
    return bool(obj and (obj.flock.role != "NONE" or obj.flock.hero.flock or manifest.is_baked(obj)))


def _shows_cues(context: Context) -> bool:
    scene = context.scene
    is_burnt_in = scene.render.use_stamp and scene.render.use_stamp_marker
    is_wanted = context.window_manager.flock_preview.show_cues and not is_burnt_in and not scene.library
    return is_wanted and _is_of_a_flock(context.view_layer.objects.active)


def _cues(context: Context) -> dict[str, Cue]:
    flock = roles.active_flock(context)
    return {cue.key: cue for cue in cues_of(context.scene, flock, context.view_layer.objects.active)} if flock else {}


def follow_markers(context: Context) -> None:
    """Changes the settings of the cues that have been dragged."""
    moved = [(marker, note) for marker, note in _our_markers(context.scene).values() if marker.frame != note.frame]
    cues = _cues(context) if moved else {}
    for marker, note in moved:
        if cue := cues.get(note.key):
            values = Dragged.values.setdefault(cue.key, [cue.value])
            # In a take that is sped up, several values share a frame, and a cancelled drag must keep its own.
            cue.set(values[0] if cue.frame_of(values[0]) == marker.frame else cue.value_on(marker.frame))
            values.append(cue.value)
            _note(marker, cue.key)
            redraw_views()


def synchronise(context: Context) -> bool:
    """Returns whether cues are on show."""
    follow_markers(context)
    is_shown = _shows_cues(context)
    cues = _cues(context) if is_shown else {}
    for scene in bpy.data.scenes:
        _show(scene, cues if scene == context.scene else {})
    Dragged.values = {
        key: values for key, values in Dragged.values.items() if key in cues and cues[key].value == values[-1]
    }
    return is_shown


def _show(scene: Scene, cues: dict[str, Cue]) -> None:
    if scene.library:
        return
    markers = {key: marker for key, (marker, _) in _our_markers(scene).items()}
    for key in markers.keys() - cues.keys():
        scene.timeline_markers.remove(markers[key])
    for key, cue in cues.items():
        if not (marker := markers.get(key)):
            marker = scene.timeline_markers.new(cue.name, frame=cue.frame)
            marker.select = False  # or it would move with the artist's selected markers
            _note(marker, key)
        elif marker.frame != cue.frame:
            marker.frame = cue.frame
            _note(marker, key)


def _look() -> float | None:
    began, windows = time.perf_counter(), bpy.context.window_manager.windows
    if Progress.stage or bpy.app.is_job_running("RENDER"):
        return 10 * SHORTEST_WAIT
    window = next((each for each in windows if _is_of_a_flock(each.view_layer.objects.active)), windows[0])
    with bpy.context.temp_override(scene=window.scene, view_layer=window.view_layer):
        if is_running(DRAGS):
            follow_markers(bpy.context)
        elif not synchronise(bpy.context):
            return None
    return max(SHORTEST_WAIT, WAIT_PER_SECOND_OF_WORK * min(time.perf_counter() - began, 0.01))


@persistent
def wake(*_: object) -> None:
    layer = bpy.context.view_layer
    if not bpy.app.background and layer and _is_of_a_flock(layer.objects.active):
        start_timer(_look)


@persistent
def _replaced(*_: object) -> None:
    """An undo step or an autosave may hold markers, whatever is active."""
    if not bpy.app.background:
        start_timer(_look)


@persistent
def _undone(*_: object) -> None:
    """An undo leaves a setting alone if no step has recorded its change."""
    dragged, Dragged.values = Dragged.values, {}
    cues, markers = (_cues(bpy.context), _our_markers(bpy.context.scene)) if dragged else ({}, {})
    for key, values in dragged.items():
        if (cue := cues.get(key)) and cue.value == values[-1]:
            shown = cue.value_on(markers[key][0].frame) if key in markers else None
            cue.set(shown if shown in values else values[0])
            if cue.value != values[0]:
                Dragged.values[key] = values[: values.index(cue.value) + 1]
    _replaced()


def _clear() -> None:
    for scene in bpy.data.scenes:
        _show(scene, {})


@persistent
def _saving(*_: object) -> None:
    if not bpy.app.is_job_running("RENDER"):  # which reads the markers. Any that are saved go when the file is opened
        follow_markers(bpy.context)
        _clear()


@persistent
def _opened(*_: object) -> None:
    Dragged.values = {}
    _clear()
    _replaced()


HANDLERS = Handlers(
    depsgraph_update_post=wake, undo_post=_undone, redo_post=_undone, save_pre=_saving, load_post=_opened
)


def register() -> None:
    TimelineMarker.flock_cue = StringProperty(options={"HIDDEN"})
    HANDLERS.add()


def unregister() -> None:
    HANDLERS.remove()
    stop_timer(_look)
    _clear()
    del TimelineMarker.flock_cue
