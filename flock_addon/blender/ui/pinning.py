"""Drag a boid: that makes a pin, and shows its new trail."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
import numpy as np
from bpy.props import FloatVectorProperty
from bpy.types import Context, Event, Object
from mathutils import Vector

from ...errors import FlockError
from ...shot.adjustments import Pin
from ...shot.settings import Group
from ...take import finish
from .. import props, roles
from ..preview import drawing, figures, live
from ..scene.role_table import DIRECTIONS
from ..sight import Sight
from ..takes import pins
from ..takes.baking import baking_scene
from ..takes.retiming import take_frame
from ..units import metres_per_unit
from .building import builder
from .picking import BoidOperator, named_flock
from .reporting import refuse

WHEEL = {"WHEELUPMOUSE": 1.25, "WHEELDOWNMOUSE": 0.8}  # times as far from the view
CLICK_PIXELS = 6  # a shorter drag is a click, after which the boid follows the mouse until the next one
OUT_OF_REACH = np.array([1.0, 0.2, 0.15, 0.95], np.float32)


def put_pin(context: Context, flock: Object, index: int | None, frame: int, location: Any) -> Object:
    """Moves the pin that the boid has on that frame, or adds one."""
    if not (obj := pins.pin_of(context.scene, flock, index, frame)):
        data = {"name": "Pin" if index is None else f"Pin {index}", "frame": frame, "index": index}
        data = {name: value for name, value in data.items() if value is not None}
        obj = builder(context).direction(DIRECTIONS["PIN"], Group(Pin).read(data, ""))
        obj.flock.flocks.add().flock, obj.empty_display_size = flock, flock.flock.settings.radius
        context.view_layer.update()
    obj.matrix_world.translation = location
    return obj


class FLOCK_OT_pin_boid(BoidOperator):
    """Drag a boid to where it must be on this frame. It flies there, and the others do not change"""

    bl_idname, bl_label, gesture = "flock.pin_boid", "Drag Boid", "drag"

    frame: props.integer("Frame", "By default the current", options={"SKIP_SAVE"})
    location: FloatVectorProperty(name="Location", description="By default the 3D cursor", options={"SKIP_SAVE"})

    _origin: Vector | None = None  # where the boid was, once it is held

    def act(self, context: Context, flock: Object, index: int) -> None:
        is_given = self.properties.is_property_set
        frame = self.frame if is_given("frame") else take_frame(context)
        pins.require_unlocked(context.scene, frame)
        location = self.location if is_given("location") else context.scene.cursor.location
        roles.select_only(context, put_pin(context, flock, index, frame, location))

    def boids_of(self, context: Context, flock: Object) -> tuple[np.ndarray, np.ndarray]:
        if not (scheduler := live.scheduler_in(context)):
            return super().boids_of(context, flock)
        indices, places = scheduler.cache.boids_of(flock.name, take_frame(context))
        return indices, places / metres_per_unit(context.scene)

    def picked(self, context: Context, event: Event, place: np.ndarray) -> set[Any]:
        scene, scheduler, flock = context.scene, live.scheduler_in(context), named_flock(context, self.flock)
        self.frame, self.location = take_frame(context), place
        # A thinned preview is another take than the bake, so its numbers mean nothing there.
        index = None if scheduler and scheduler.is_thinned else self.index
        try:
            pins.require_unlocked(scene, self.frame)
            self._trial = None if scheduler else pins.PinTrial(context, flock, self.index, self.frame)
            old = pins.pin_of(scene, flock, index, self.frame)
            self._old_location = old.location.copy() if old else None
            self._pin = put_pin(context, flock, index, self.frame, place)
        except FlockError as error:
            self.cancel(context)
            return refuse(self, error)
        self._origin, self._pressed, self._hover = Vector(place.tolist()), (event.mouse_x, event.mouse_y), None
        self._has_moved, self._places = False, self._places[:0]
        self._trail: figures.Figure | None = None
        self._drawer = bpy.types.SpaceView3D.draw_handler_add(self._draw_trail, (), "WINDOW", "POST_VIEW")
        context.window.cursor_modal_set("SCROLL_XY")
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if self._origin is None:
            return super().modal(context, event)
        if event.type in ("ESC", "RIGHTMOUSE"):
            self._take_back()
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "MOUSEMOVE" or event.type in WHEEL:
            self._follow(context, event)
        gone = np.hypot(event.mouse_x - self._pressed[0], event.mouse_y - self._pressed[1])
        self._has_moved |= gone > CLICK_PIXELS or event.type in WHEEL
        is_dropped = event.type == "LEFTMOUSE" and event.value == "RELEASE" and self._has_moved
        return self._drop(context) if is_dropped else {"RUNNING_MODAL"}

    def _follow(self, context: Context, event: Event) -> None:
        region, metres = self._region, metres_per_unit(context.scene)
        eye = region.data.view_matrix.inverted().translation
        depth = eye + (Vector(self.location) - eye) * WHEEL.get(event.type, 1)
        mouse = np.array([event.mouse_x - region.x, event.mouse_y - region.y])
        self._pin.matrix_world.translation = self.location = Sight.of(region).beside(np.array(depth), mouse).tolist()
        place, news = np.array(self.location) * metres, f"{(Vector(self.location) - eye).length * metres:.1f} m away"
        if self._trial:
            if (trail := self._trial.trail(place.tolist())) is None:
                trail, news = np.array([np.array(self._origin) * metres, place]), "out of reach on this frame"
            self._trail = figures.lines(trail[:, None], figures.PINNED if len(trail) > 2 else OUT_OF_REACH)
        assert context.area
        context.area.header_text_set(f"Boid {self.index} on frame {self.frame}: {news}. Scroll for depth, Esc cancels")
        context.area.tag_redraw()

    def _draw_trail(self) -> None:
        if self._trail:
            drawing.drawer_of(bpy.context, self._trail, metres_per_unit(bpy.context.scene))()

    def _drop(self, context: Context) -> set[Any]:
        self.cancel(context)
        try:
            if self._trial:
                self.warn(finish(baking_scene(context)).warnings)
        except FlockError as error:
            self._take_back()
            return refuse(self, error)
        roles.select_only(context, self._pin)
        return {"FINISHED"}

    def _take_back(self) -> None:
        if self._old_location is None:
            bpy.data.objects.remove(self._pin)
        else:
            self._pin.location = self._old_location

    def cancel(self, context: Context) -> None:
        if self._origin is not None:
            bpy.types.SpaceView3D.draw_handler_remove(self._drawer, "WINDOW")
        super().cancel(context)
