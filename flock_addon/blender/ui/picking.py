"""Picking a boid with the mouse. An instance is no object, so Blender's own selection cannot."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Event, Object

from ...errors import FlockError
from .. import manifest, props, roles
from ..preview import drawing
from ..sight import Sight, view_under
from ..takes import heroes
from .building import SetUpOperator, the_flock
from .reporting import refuse

REACH_PIXELS, DOT_PIXELS, MOST_DOTS = 40, 2.5, 2000
NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD", "LEFT_ARROW", "RIGHT_ARROW")


def named_flock(context: Context, name: str) -> Object:
    flock = context.scene.objects.get(name) if name else the_flock(context)
    if not flock or flock.flock.role != "FLOCK":
        raise FlockError(f"The scene has no flock named '{name}'")
    return flock


class BoidOperator(SetUpOperator):
    """Write `act`. Given no index, it waits for a click in the viewport."""

    bl_options: set[Any] = {"UNDO"}
    gesture = "click"

    index: props.integer("Boid", "Its number within its flock, from 0", options={"SKIP_SAVE"})
    flock: props.text("Flock", "By default the one that the panel shows", options={"SKIP_SAVE"})

    def act(self, context: Context, flock: Object, index: int) -> None:
        raise NotImplementedError

    def boids_of(self, context: Context, flock: Object) -> tuple[np.ndarray, np.ndarray]:
        """The indices of those that can be picked, and their places."""
        return (
            heroes.visible_boids(context.scene, flock) if manifest.bake_of(flock) else (np.zeros(0), np.zeros((0, 3)))
        )

    def picked(self, context: Context, event: Event, place: np.ndarray) -> set[Any]:
        """Once `flock` and `index` are set by a click."""
        self.cancel(context)
        return self.execute(context)

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("index"):
            raise FlockError("Say which boid: give an index, or pick one in the viewport")
        self.act(context, named_flock(context, self.flock), self.index)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if self.properties.is_property_set("index") or not context.area or context.area.type != "VIEW_3D":
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        try:
            self._find_boids(context)
        except FlockError as error:
            return refuse(self, error)
        self._hover: int | None = None
        self._region: Any = None
        self._marks = bpy.types.SpaceView3D.draw_handler_add(self._draw_marks, (), "WINDOW", "POST_PIXEL")
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        self._show_status(context)
        return {"RUNNING_MODAL"}

    def _find_boids(self, context: Context) -> None:
        scene = context.scene
        found = {flock.name: self.boids_of(context, flock) for flock in roles.with_role(scene, "FLOCK")}
        self._boids = [(name, index) for name, (indices, _) in found.items() for index in indices.tolist()]
        self._places = np.concatenate([np.zeros((0, 3)), *(places for _, places in found.values())])
        self._frame = scene.frame_current

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        self._update_hover(context, event)
        if event.type == "LEFTMOUSE" and event.value == "PRESS" and self._hover is not None and not event.alt:
            self.flock, self.index = self._boids[self._hover]
            return self.picked(context, event, self._places[self._hover])
        is_navigating = event.type.startswith(NAVIGATION) or (event.type == "LEFTMOUSE" and event.alt)
        return {"PASS_THROUGH"} if is_navigating else {"RUNNING_MODAL"}

    def _update_hover(self, context: Context, event: Event) -> None:
        if self._frame != context.scene.frame_current:
            self._find_boids(context)
        self._hover, reach = None, REACH_PIXELS * context.preferences.system.ui_scale
        if region := view_under(context.area, event):
            self._region, mouse = region, np.array([event.mouse_x - region.x, event.mouse_y - region.y])
            self._hover = Sight.of(region).nearest(self._places, mouse, reach)
        self._show_status(context)

    def _show_status(self, context: Context) -> None:
        flock, index = ("", 0) if self._hover is None else self._boids[self._hover]
        what = f"boid {index} of {flock}" if flock else "a boid" if self._boids else "a boid (none is on this frame)"
        assert context.area
        context.area.header_text_set(f"{self.bl_label}: {self.gesture} {what}. Arrow keys step frames, Esc cancels")
        context.area.tag_redraw()

    def _draw_marks(self) -> None:
        """A dot on each boid, since far ones are specks, and a ring on the one under the mouse."""
        context = bpy.context
        if (region := context.region) == self._region:
            pixels = Sight.of(region).pixels(self._places)
            if len(self._places) <= MOST_DOTS:
                drawing.draw_rings(context, pixels, DOT_PIXELS)
            if self._hover is not None:
                drawing.draw_rings(context, pixels[[self._hover]], drawing.MARKER_PIXELS)

    def cancel(self, context: Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._marks, "WINDOW")
        context.window.cursor_modal_restore()
        if context.area:
            context.area.header_text_set(None)
            context.area.tag_redraw()
