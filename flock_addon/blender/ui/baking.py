"""Bake and Clear."""

from bpy.props import EnumProperty
from bpy.types import Context, Operator

from ...take import Job
from ..properties.scene import METHODS
from ..takes.baking import baking_scene, clear_scene
from .reporting import ReportingOperator
from .slices import SlicedOperator


class FLOCK_OT_bake(SlicedOperator, Operator):
    """Fly the scene's flocks and store the result in this file. The old bake stays until the new one is done"""

    bl_idname, bl_label, bl_options = "flock.bake", "Bake", {"UNDO"}

    method: EnumProperty(items=METHODS, name="Method", description="How the flight is stored", options={"SKIP_SAVE"})

    def working(self, context: Context) -> Job[None]:
        result = yield from baking_scene(context, self.method if self.properties.is_property_set("method") else None)
        self.report({"INFO"}, result.summary)
        for warning in result.warnings:
            self.report({"WARNING"}, warning)

    def show_result(self, context: Context) -> None:
        context.window_manager.flock_preview.enabled = False  # it would be drawn over the very same birds


class FLOCK_OT_clear_bake(ReportingOperator, Operator):
    """Remove what the bake made, and nothing else"""

    bl_idname, bl_label, bl_options = "flock.clear_bake", "Clear Bake", {"UNDO"}

    def run(self, context: Context) -> None:
        clear_scene(context.scene)


CLASSES = [FLOCK_OT_bake, FLOCK_OT_clear_bake]
