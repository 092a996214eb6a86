"""The panel's answer to "does the bake match?". Drawing only reads it; a timer looks again once edits pause."""

import time

import bpy
from bpy.types import Scene

from ..handlers import redraw_views, start_timer, stop_timer
from ..revisions import Revisions, seconds_since_edit
from .changes import Known, changes
from .progress import Progress

QUIET_SECONDS = 0.15
CHEAP_SECONDS = 0.005  # a quicker check runs on every redraw, since Blender reports no edits by scripts


class Watch:
    answers: dict[int, list[str]] = {}  # by the scene's session_uid
    obstacles: Known = {}
    looked = -1.0
    cost = 0.0


def changed(scene: Scene) -> list[str]:
    is_due = scene.session_uid not in Watch.answers or Revisions.last_edit > Watch.looked or Watch.cost < CHEAP_SECONDS
    if is_due:
        start_timer(_look, QUIET_SECONDS)
    return Watch.answers.get(scene.session_uid, [])


def _look() -> float | None:
    began, windows = time.perf_counter(), bpy.context.window_manager.windows
    # A heavy set waits for a longer pause, so that dragging stays smooth.
    if Progress.stage or (Watch.cost > CHEAP_SECONDS and seconds_since_edit() < QUIET_SECONDS + Watch.cost):
        return QUIET_SECONDS
    answers = {scene.session_uid: changes(scene, Watch.obstacles) for scene in {window.scene for window in windows}}
    if answers != Watch.answers:
        redraw_views()
    Watch.answers, Watch.looked = answers, time.perf_counter()
    Watch.cost = Watch.looked - began
    return None


def unregister() -> None:
    stop_timer(_look)
