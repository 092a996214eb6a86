"""Bake and Clear. In a window the bake runs in slices, so that it shows progress and Esc can stop it."""

import time
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Operator

from ...errors import FlockError
from ...take import Job, finish, flying
from .. import bake
from ..notes import changes, locking, record, report
from ..properties import METHODS
from ..scene.reading import SceneReader
from .progress import Progress, stage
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

    def _baking(self, context: Context) -> Job[None]:
        scene, reader, began = context.scene, SceneReader(context), time.perf_counter()
        wanted = self.method if self.properties.is_property_set("method") else scene.flock.method
        with bake.wardrobe(scene, reader.flocks) as outfits:
            method, notes = bake.choose_method(wanted, outfits, reader.outline)
            kept = locking.read_locked(scene, reader.outline)
            shot = yield from stage("Reading the scene", reader.reading(context), 0, 0.1)
            simulation = locking.simulation_of(scene, shot, kept)
            flight = yield from stage("Flying", flying(shot, simulation), 0.1, 0.75)
            lock = locking.lock_of(scene)
            reports = yield from stage("Checking", report.reporting(shot, flight, lock), 0.75, 0.8)
            yield from stage("Writing", bake.writing(scene, reader.flocks, flight, method, outfits, kept), 0.8, 1)
        goals = [(goal.name, scene.objects[goal.name].flock.order) for goal in shot.goals]
        prints = changes.prints_of(scene)
        for index, flock in enumerate(reader.flocks):
            taken = record.Record(kept_until=lock, goals=goals, prints=prints, report=reports[index])
            record.write(flock, taken, simulation.passed_by(index))
        scene.flock.use_lock = lock is not None  # a lock with no bake must not hold this one unasked
        scene.flock.warnings.clear()
        for warning in (*reader.warnings, *flight.warnings, *report.lens_warnings(shot, flight)):
            scene.flock.warnings.add().text = warning
        done = (
            f"Baked {shot.boid_count:,} boids over {shot.frame_count:,} frames in {time.perf_counter() - began:.1f} s"
        )
        notes += [] if lock is None else [f"Kept the frames up to {lock}"]
        self.report({"INFO"}, ". ".join([done, *notes]))
        for warning in scene.flock.warnings:
            self.report({"WARNING"}, warning.text)

    def run(self, context: Context) -> None:
        finish(self._baking(context))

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
        bake.clear(context.scene)
        context.scene.flock.warnings.clear()
        context.scene.flock.use_lock = False


CLASSES = [FLOCK_OT_bake, FLOCK_OT_clear_bake]
