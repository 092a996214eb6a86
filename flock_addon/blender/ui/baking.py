"""Bake and Clear."""

# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.types import Context, Event

from ...take import Job
from .. import props
from ..bake.lock import locking_scene
from ..properties.scene import METHODS
from ..takes.baking import baking_scene, clear_scene
from ..takes.edited_boids import with_edited_keys
from .slices import ExclusiveOperator, SlicedOperator


class FLOCK_OT_bake(SlicedOperator):
    """Fly the scene's flocks and store the result in this file. The old bake stays until the new one is done"""

    bl_idname, bl_label, bl_options = "flock.bake", "Bake", {"UNDO"}

    method: props.choice("Method", "How the flight is stored", items=METHODS, options={"SKIP_SAVE"})

    def working(self, context: Context) -> Job[None]:
        result = yield from baking_scene(context, self.method if self.properties.is_property_set("method") else None)
        self.report({"INFO"}, result.summary)
        self.warn(result.warnings)

    def show_result(self, context: Context) -> None:
        context.window_manager.flock_preview.enabled = False  # it would be drawn over the very same birds


class FLOCK_OT_clear_bake(ExclusiveOperator):
    """Remove what the bake made, and nothing else"""

    bl_idname, bl_label, bl_options = "flock.clear_bake", "Clear Bake", {"UNDO"}

    def invoke(self, context: Context, event: Event) -> set[Any]:
        scene, losses = context.scene, []
        if locking_scene(scene) == scene:
            losses.append(f"the locked frames up to {scene.flock.lock_frame}")
        if edited := with_edited_keys(scene):
            losses.append(f"your keys on {edited[0].name}" + f" and {len(edited) - 1:,} more" * (len(edited) > 1))
        if not losses:
            return self.execute(context)
        message = f"This deletes {', and '.join(losses)}."
        return context.window_manager.invoke_confirm(
            self, event, message=message, confirm_text="Delete", icon="WARNING"
        )

    def run(self, context: Context) -> None:
        clear_scene(context.scene)
