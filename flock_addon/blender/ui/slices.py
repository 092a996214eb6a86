"""Long work from a button. In a window it runs in slices, so that it shows progress and Esc can stop it."""

import time
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import Context, Event

from ...errors import FlockError
from ...memory import running_out_explained
from ...take import Job, finish
from ..takes.progress import Progress
from .reporting import ReportingOperator

SLICE_SECONDS = 0.25
LOOKING_ROUND = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "MOUSEMOVE"}


class SlicedOperator(ReportingOperator):
    """A mixin: write `working`, a job that changes nothing if it is closed early."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Flock is busy; wait, or press Esc" if Progress.stage else "Switch to Object Mode")
        return context.mode == "OBJECT" and not Progress.stage

    def working(self, context: Context) -> Job[None]:
        raise NotImplementedError

    def show_result(self, context: Context) -> None:
        """In a window, once the work is done."""

    def run(self, context: Context) -> None:
        finish(self.working(context))

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if bpy.app.background:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._job: Job[None] = self.working(bpy.context)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)  # type: ignore[arg-type]
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} cancelled; nothing was changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            # An edit or an undo now would pull the scene from under the work.
            return {"PASS_THROUGH"} if event.type in LOOKING_ROUND else {"RUNNING_MODAL"}
        going = False
        try:
            going = _work_a_while(self._job)
        except FlockError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            if not going:
                self.cancel(context)
        if going:
            _show(context, f"Flock: {Progress.stage.lower()}, {Progress.share:.0%}. Esc cancels")
            return {"RUNNING_MODAL"}
        self.show_result(context)
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        self._job.close()
        context.window_manager.event_timer_remove(self._timer)
        _show(context, None)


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
