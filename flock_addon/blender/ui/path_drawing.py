"""Drawing a path in one stroke."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Event, Object

from ...errors import FlockError
from .. import manifest, roles
from ..handles.drawing import COLOUR, draw_line
from ..preview import live
from ..scene.reading import SceneReader
from ..scene.stroke import fitted_curve
from ..sight import Sight, view_under
from ..takes.heroes import visible_boids
from ..takes.retiming import take_frame
from ..units import metres_per_unit, tidy
from .building import SetUpOperator, builder, editable, the_flock
from .picking import NAVIGATION
from .reporting import refuse

LEAST_PIXELS, ERROR_PIXELS = 20, 5  # the length of a stroke, and how much of the hand's shake is smoothed away
WIDEST = 1 / 25  # a path's radius, as a share of its length


def places_of(context: Context, flock: Object) -> np.ndarray:
    """Where its boids are shown on this frame, or else its emitters."""
    places, scheduler = np.zeros((0, 3)), live.scheduler_in(context)
    if scheduler and (snapshot := scheduler.cache.snapshots.get(take_frame(context))):
        is_ours = np.array([each.name == flock.name for each in snapshot.take.flocks])[snapshot.take.flock]
        places = snapshot.positions[snapshot.living[is_ours[snapshot.living]]] / metres_per_unit(context.scene)
    elif manifest.bake_of(flock):
        places = visible_boids(context.scene, flock)[1]
    sources = roles.emitters_of(context.scene, flock) or [flock]
    return places if len(places) else np.array([obj.matrix_world.translation for obj in sources], float)


def add_drawn_path(context: Context, sight: Sight, pixels: np.ndarray) -> Object:
    """It lies flat in the picture, as far off as the middle of the flock."""
    flock, scene = editable(the_flock(context)), context.scene
    (flown,) = (each for each in SceneReader(context).outline.flocks if each.name == flock.name)
    places = places_of(context, flock)
    places = places[np.isfinite(sight.pixels(places)).all(axis=1)]
    if not len(places):
        raise FlockError(f"A path is drawn as far off as the flock, and '{flock.name}' is behind this view. Turn to it")
    if (drawn := np.linalg.norm(np.diff(pixels, axis=0), axis=1).sum()) < LEAST_PIXELS:
        raise FlockError("The stroke was too short for a path. Hold the left button down while you draw")
    middle = places[np.argsort(places @ sight.axes[2])[len(places) // 2]]
    pixel = sight.pixel_size(middle)
    obj = fitted_curve(context, builder(context).collection, "Path", sight.beside(middle, pixels), ERROR_PIXELS * pixel)
    bpy.ops.flock.add_direction(kind="PATH", keeps_boids=True)
    girth, span = np.array([flown.girth(flown.count), flown.span]) / metres_per_unit(scene)
    obj.flock.path.radius = float(tidy(max(min(girth / 2, WIDEST * drawn * pixel), span), 2))
    if len(roles.with_role(scene, "FLOCK")) > 1:
        obj.flock.flocks.add().flock = flock
    return obj


class FLOCK_OT_draw_path(SetUpOperator):
    """Draw a path for the flock in one stroke, as far from you as the flock is"""

    bl_idname, bl_label = "flock.draw_path", "Draw Path"
    bl_options: set[Any] = {"UNDO"}

    def run(self, context: Context) -> None:
        if not getattr(self, "_pixels", None):
            raise FlockError("Draw Path needs the mouse in a 3D viewport. From a script, use add_direction on a curve")
        add_drawn_path(context, Sight.of(self._region), np.array(self._pixels, float))

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if not context.area or context.area.type != "VIEW_3D":
            return self.execute(context)
        try:
            the_flock(context)
        except FlockError as error:
            return refuse(self, error)
        self._pixels: list[tuple[int, int]] = []
        self._region: Any = None
        self._line = bpy.types.SpaceView3D.draw_handler_add(self._draw_line, (), "WINDOW", "POST_PIXEL")
        context.window.cursor_modal_set("PAINT_BRUSH")
        context.area.header_text_set("Draw Path: drag the way that the flock should fly. Esc cancels")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if not self._region:
            if event.type.startswith(NAVIGATION) or (event.type == "LEFTMOUSE" and event.alt):
                return {"PASS_THROUGH"}
            if event.type == "LEFTMOUSE" and event.value == "PRESS":
                self._region = view_under(context.area, event)
        if self._region:
            mouse = (event.mouse_x - self._region.x, event.mouse_y - self._region.y)
            self._pixels += [mouse] * (self._pixels[-1:] != [mouse])
            self._region.tag_redraw()
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                self.cancel(context)
                return self.execute(context)
        return {"RUNNING_MODAL"}

    def _draw_line(self) -> None:
        if bpy.context.region == self._region:
            draw_line(bpy.context, np.array(self._pixels, float), (*COLOUR, 1))

    def cancel(self, context: Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._line, "WINDOW")
        context.window.cursor_modal_restore()
        if context.area:
            context.area.header_text_set(None)
            context.area.tag_redraw()
