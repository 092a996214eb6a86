"""Bake and Clear. In a window the bake runs in slices, so that it shows progress and Esc can stop it."""

import time
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Operator

from ...errors import FlockError
from ...memory import running_out_explained
from ...take import Job
from ..properties.scene import METHODS
from ..takes.baking import BakeResult, bake_scene, baking_scene, clear_scene
from ..takes.progress import Progress
from .reporting import ReportingOperator

SLICE_SECONDS = 0.25
LOOKING_ROUND = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "MOUSEMOVE"}


class FLOCK_OT_bake(ReportingOperator, Operator):
    """Fly the scene's flocks and store the result in this file. The old bake stays until the new one is done"""

    bl_idname, bl_label, bl_options = "flock.bake", "Bake", {"UNDO"}

    method: EnumProperty(items=METHODS, name="Method", description="How the flight is stored", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("A bake is running" if Progress.stage else "Switch to Object Mode")
        return context.mode == "OBJECT" and not Progress.stage

    def run(self, context: Context) -> None:
        self._tell(bake_scene(context, self._method()))

    def _baking(self, context: Context) -> Job[None]:
        self._tell((yield from baking_scene(context, self._method())))

    def _method(self) -> str | None:
        return self.method if self.properties.is_property_set("method") else None

    def _tell(self, result: BakeResult) -> None:
        self.report({"INFO"}, result.summary)
        for warning in result.warnings:
            self.report({"WARNING"}, warning)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if bpy.app.background:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._job: Job[None] = self._baking(bpy.context)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Bake cancelled; nothing was changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            # An edit or an undo now would pull the scene from under the bake.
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
        context.window_manager.flock_preview.enabled = False  # it would be drawn over the very same birds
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


class FLOCK_OT_clear_bake(ReportingOperator, Operator):
    """Remove what the bake made, and nothing else"""

    bl_idname, bl_label, bl_options = "flock.clear_bake", "Clear Bake", {"UNDO"}

    def run(self, context: Context) -> None:
        clear_scene(context.scene)


CLASSES = [FLOCK_OT_bake, FLOCK_OT_clear_bake]
