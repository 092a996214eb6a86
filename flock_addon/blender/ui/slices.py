"""Long work from a button. In a window it runs in slices, so that it shows progress and Esc can stop it."""

import time
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Event, Operator

from ...errors import FlockError
from ...memory import running_out_explained
from ...take import Job, finish
from .. import migration
from ..handlers import Handlers
from ..takes.progress import Progress
from .reporting import ReportingOperator, refuse

SLICE_SECONDS = 0.25
NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "MOUSEMOVE"}


class Running:
    """The job of the button that is at work, if one is. Between slices it holds on to Blender's data."""

    job: Job[None] | None = None


class ExclusiveOperator(ReportingOperator):
    """For work that steps through the scene or replaces its data, which nothing else may be using."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        reasons = {
            "Flock is busy; wait, or press Esc": Progress.stage,
            "Wait until the render has finished": bpy.app.is_job_running("RENDER"),
            "Switch to Object Mode": context.mode != "OBJECT",
        }
        reason = next((text for text, applies in reasons.items() if applies), "")
        cls.poll_message_set(reason)
        return not reason


class SlicedOperator(ExclusiveOperator):
    """Write `working`, a job that changes nothing if it is closed early."""

    def working(self, context: Context) -> Job[None]:
        raise NotImplementedError

    def show_result(self, context: Context) -> None:
        """In a window, once the work is done."""

    def run(self, context: Context) -> None:
        finish(self.working(context))

    def invoke(self, context: Context, event: Event) -> set[Any]:
        return self.execute(context) if bpy.app.background else self.start(context)

    def start(self, context: Context) -> set[Any]:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        migration.upgrade(context.scene)
        self._job = Running.job = self.working(bpy.context)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        for window in context.window_manager.windows:
            if window != context.window:
                with context.temp_override(window=window):
                    bpy.ops.flock.wait("INVOKE_DEFAULT")
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC" or Running.job is not self._job:
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} cancelled; nothing was changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return _allow_only_navigation(event)
        going = False
        try:
            going = _work_a_while(self._job)
        except FlockError as error:
            return refuse(self, error)
        finally:
            if not going:
                self.cancel(context)
        if going:
            _show(context, f"Flock: {Progress.stage.lower()}, {Progress.share:.0%}. Esc cancels")
            return {"RUNNING_MODAL"}
        self.show_result(context)
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if not hasattr(self, "_job"):  # a file browser was closed before the work began
            return
        if Running.job is self._job:
            _stop()
        context.window_manager.event_timer_remove(self._timer)
        _show(context, None)


class FLOCK_OT_wait(Operator):
    """Keep this window from changing the scene while Flock is at work in another"""

    bl_idname, bl_label, bl_options = "flock.wait", "Wait for Flock", {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self._job = Running.job
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if Running.job is not self._job:
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC":
            _stop()
        return _allow_only_navigation(event)


def _allow_only_navigation(event: Event) -> set[Any]:
    """An edit now would change the scene under the work."""
    return {"PASS_THROUGH"} if event.type in NAVIGATION else {"RUNNING_MODAL"}


@persistent
def _stop(*_: object) -> None:
    """Also before an undo or opening a file frees the data that the job holds."""
    job, Running.job = Running.job, None
    if job:
        job.close()


@running_out_explained()
def _work_a_while(job: Iterator[float]) -> bool:
    """Whether there is more to do."""
    until = time.perf_counter() + SLICE_SECONDS
    return any(time.perf_counter() > until for _ in job)


def _show(context: Context, status: str | None) -> None:
    if context.workspace:
        context.workspace.status_text_set(status)
    for area in context.screen.areas if context.screen else ():
        for region in area.regions:
            if area.type == "VIEW_3D" and region.type == "UI":
                region.tag_redraw()


HANDLERS = Handlers(undo_pre=_stop, redo_pre=_stop, load_pre=_stop)
register = HANDLERS.add


def unregister() -> None:
    _stop()
    HANDLERS.remove()
