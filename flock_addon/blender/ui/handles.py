"""The active object's handles, as a gizmo. An operator does the drag, which makes it one undo step."""

# mypy: disable-error-code="valid-type"

from typing import Any

import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Event, Gizmo, GizmoGroup, Operator

from ..handles import drawing
from ..handles.handle import Handle, under_mouse
from ..handles.table import handles_of
from ..sight import Sight

FINE = 0.1  # of the mouse's motion, while Shift is held


def _handles(context: Context) -> list[Handle]:
    obj = context.view_layer.objects.active
    return handles_of(context.scene, obj, Sight.of(context.region)) if obj else []


class FLOCK_OT_drag_handle(Operator):
    """Drag to change it. Hold Shift for small changes"""

    bl_idname, bl_label = "flock.drag_handle", "Drag Handle"
    bl_options: set[Any] = {"UNDO", "INTERNAL", "BLOCKING"}

    label: StringProperty(options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.region_data is not None and FLOCK_GGT_handles.poll(context)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        found = [handle for handle in _handles(context) if handle.label == self.label]
        if not found:
            return {"CANCELLED"}
        self._handle, self._sight = found[0], Sight.of(context.region)
        self._mouse, self._moved = np.array([event.mouse_x, event.mouse_y]), np.zeros(2)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        handle, is_keying = self._handle, context.scene.tool_settings.use_keyframe_insert_auto
        is_released = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        if event.type in ("ESC", "RIGHTMOUSE") or (is_released and not self._moved.any()):
            self.cancel(context)
            return {"CANCELLED"}
        if is_released:
            if handle.is_keyed and is_keying:
                handle.owner.keyframe_insert(handle.name)
            _say(context, None)
            return {"FINISHED"}
        if event.type == "MOUSEMOVE":
            mouse = np.array([event.mouse_x, event.mouse_y])
            self._mouse, self._moved = mouse, self._moved + (mouse - self._mouse) * (FINE if event.shift else 1)
            if self._moved.any() and (value := handle.dragged(self._sight, self._moved)) is not None:
                handle.set(value)
            unkept = f"{handle.label} is keyed. Key it or turn on Auto Keying, or boids will not see this change"
            _say(context, unkept if handle.is_keyed and not is_keying else "Shift makes small changes, Esc cancels")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._handle.set(self._handle.value)
        _say(context, None)


def _say(context: Context, text: str | None) -> None:
    if context.area:
        context.area.header_text_set(text)
        context.area.tag_redraw()


class FLOCK_GT_handles(Gizmo):
    """All the handles are one gizmo. It is drawn in pixels, so that knobs keep their size and have labels."""

    bl_idname = "FLOCK_GT_handles"
    __slots__ = ("drag",)

    def setup(self) -> None:
        self.drag: Any = self.target_set_operator(FLOCK_OT_drag_handle.bl_idname)

    def draw(self, context: Context) -> None:
        held = self.drag.label if self.is_highlight or self.is_modal else ""
        drawing.draw_handles(context, _handles(context), Sight.of(context.region), held)

    def test_select(self, context: Context, location: Any) -> int:
        handles = _handles(context)
        at = under_mouse(handles, Sight.of(context.region), location, context.preferences.system.ui_scale)
        if at >= 0 and handles[at].label != self.drag.label:
            self.drag.label = handles[at].label
            context.region.tag_redraw()
        return min(at, 0)


class FLOCK_GGT_handles(GizmoGroup):
    bl_idname, bl_label = "FLOCK_GGT_handles", "Flock Handles"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options: set[Any] = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.view_layer.objects.active
        return bool(obj and obj.flock.role != "NONE" and obj.mode == "OBJECT" and obj.select_get())

    def setup(self, context: Context) -> None:
        gizmo = self.gizmos.new(FLOCK_GT_handles.bl_idname)
        gizmo.use_draw_modal, gizmo.use_tooltip = True, False
