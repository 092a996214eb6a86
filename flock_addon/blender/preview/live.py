"""The running preview: its timer and handlers, which exist only while it is on."""

from functools import partial
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Depsgraph, Scene, SpaceView3D

from ..handlers import Handlers, is_running, redraw_views, start_timer, stop_timer
from ..revisions import Revisions, note_edits, paused
from ..scene.obstacle_cache import ObstacleCache
from ..takes.progress import Progress
from . import drawing, status
from .locks import LockCache
from .playback import Playback
from .reading import read
from .scheduler import PreviewScheduler

WAITING_SECONDS = 0.05
DRAGS = ("TRANSFORM_OT", "GIZMOGROUP_OT", "FLOCK_OT_drag_handle", "MARKER_OT")


class Preview:
    """Between slices it keeps nothing of Blender's but an unfinished reading, which any change or undo drops."""

    def __init__(self, context: Context) -> None:
        self.scene_id = context.scene.session_uid
        self.obstacles, self.playback = ObstacleCache(), Playback()
        most_boids = context.window_manager.flock_preview.most_boids
        self.scheduler = PreviewScheduler(partial(read, self.obstacles, LockCache()), most_boids)
        self.drawers: list[Any] = []


current: Preview | None = None


def scheduler_in(context: Context) -> PreviewScheduler | None:
    return current.scheduler if current and current.scene_id == context.scene.session_uid else None


def start(context: Context) -> None:
    global current
    stop()
    current = Preview(context)
    HANDLERS.add()
    for draw, stage in ((_draw_flock, "POST_VIEW"), (_draw_caption, "POST_PIXEL")):
        current.drawers.append(SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))
    wake()


@persistent
def stop(*_: Any) -> None:
    global current
    if not current:
        return
    HANDLERS.remove()
    for drawer in current.drawers:
        SpaceView3D.draw_handler_remove(drawer, "WINDOW")
    stop_timer(tick)
    current = None
    redraw_views()


def wake(*_: Any) -> None:
    assert current
    current.scheduler.notice_change()
    start_timer(tick)


def tick() -> float | None:
    """One slice. Returns the seconds until the next, or None when there is nothing left to do."""
    assert current
    context, scheduler = bpy.context, current.scheduler
    windows = context.window_manager.windows
    window = next((window for window in windows if window.scene.session_uid == current.scene_id), None)
    if not window or Progress.stage or bpy.app.is_job_running("RENDER"):
        return 10 * WAITING_SECONDS
    is_held = is_running(DRAGS)
    with context.temp_override(scene=window.scene, view_layer=window.view_layer):
        context.evaluated_depsgraph_get()  # reports the artist's edits
        with paused():
            if scheduler.work(is_held):
                redraw_views()
            context.evaluated_depsgraph_get()  # the reading's changes are applied while paused, so they don't count
    return None if scheduler.is_done else 0 if scheduler.is_flying or scheduler.is_reading else WAITING_SECONDS


def _changed(scene: Scene, *_: Any) -> None:
    if current and not Revisions.is_paused and scene.session_uid == current.scene_id:
        wake()


def _frame_changed(scene: Scene, depsgraph: Depsgraph) -> None:
    if not current or depsgraph.mode != "VIEWPORT" or Revisions.is_paused or scene.session_uid != current.scene_id:
        return
    if (edited := current.playback.edited(scene, depsgraph, current.obstacles.members)) is not None:
        note_edits(edited)
        wake()


def _draw_flock() -> None:
    if scheduler := scheduler_in(bpy.context):
        drawing.draw_flock(bpy.context, scheduler)


def _draw_caption() -> None:
    if (scheduler := scheduler_in(bpy.context)) and bpy.context.space_data.overlay.show_overlays:
        drawing.draw_caption(bpy.context, status.caption(scheduler))


HANDLERS = Handlers(depsgraph_update_post=_changed, frame_change_post=_frame_changed, undo_post=wake, redo_post=wake)
# Always there: a handler that removed itself would make Blender skip the next add-on's.
ON_LOAD = Handlers(load_pre=stop)
register = ON_LOAD.add


def unregister() -> None:
    stop()
    ON_LOAD.remove()
