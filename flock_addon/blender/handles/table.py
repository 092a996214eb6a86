"""The handles that each role has."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from .. import roles
from ..declared import limits_of
from ..meshes import read_array
from ..scene.role_table import DIRECTIONS
from ..sight import Sight
from ..units import metres_per_unit
from .handle import Handle

PARKED_PIXELS, ARROW_PIXELS, SPREAD_PIXELS = 45, 110, 70
LEAST_SCALE = 1e-4
LEAST_GAP = 0.02  # between Near and Far, as a share of them
_ANGLES = np.linspace(0, 2 * np.pi, 65)
CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class _Maker:
    """Each public method gives the handles of one role."""

    def __init__(self, scene: Scene, obj: Object, sight: Sight) -> None:
        self.scene, self.obj, self.sight = scene, obj, sight
        self.matrix = np.array(obj.matrix_world, float)
        self.origin, self.scale = self.matrix[:3, 3], np.abs(obj.matrix_world.to_scale()[:])
        self.upright = np.array(obj.matrix_world.decompose()[1].to_matrix(), float)[:, 2]

    def goal(self) -> Iterator[Handle]:
        side = -1 if self.sight.pixels(self.origin)[0] > 0.4 * self.sight.size[0] else 1  # clear of the sidebar
        yield self._ball(self.obj.flock.goal, "radius", self.origin, side * self.sight.axes[0] * self.scale.max())
        yield self._reach(self.obj.flock.goal, "reach", self.origin)

    def emitter(self) -> Iterator[Handle]:
        yield from self._sizes()
        turn = np.array(self.obj.matrix_world.to_3x3().normalized(), float).T
        step = turn * ARROW_PIXELS * self.sight.pixel_size(self.origin)
        parked = np.array([1, 1, 0]) @ self.sight.axes @ np.linalg.pinv(turn) * PARKED_PIXELS / ARROW_PIXELS
        yield Handle(
            "Direction", self.obj.flock.emitter, "direction", self.origin, step, parked=parked, is_direction=True
        )

    def volume(self) -> Iterator[Handle]:
        volume = self.obj.flock.volume
        camera = volume.camera or self.scene.camera
        if volume.shape != "camera":
            yield from self._sizes()
        elif camera and camera.type == "CAMERA" and camera.data.type == "PERSP":
            corners = np.array(camera.data.view_frame(scene=self.scene), float)[[0, 1, 2, 3, 0]]
            rim = corners / -corners[:, 2:] @ np.array(camera.matrix_world.to_3x3().normalized(), float).T
            eye = np.array(camera.matrix_world.translation, float)
            near, far = (self._number(volume, name, eye, rim[:4].mean(axis=0), rim) for name in ("near", "far"))
            yield replace(near, limits=(near.limits[0], volume.far * (1 - LEAST_GAP)))
            yield replace(far, limits=(max(volume.near * (1 + LEAST_GAP), LEAST_GAP), far.limits[1]))

    def path(self) -> Iterator[Handle]:
        """At the point of the curve that is nearest to the middle of the view, so that a long one shows them too."""
        if self.obj.type != "CURVE" or not self.obj.data.splines:
            return
        spline = self.obj.data.splines[0]
        knots, parts = (spline.bezier_points, 3) if spline.type == "BEZIER" else (spline.points, 4)
        if len(knots) < 2:
            return
        places = read_array(knots, "co", np.float32, parts)[:, :3] @ self.matrix[:3, :3].T + self.origin
        gaps = np.linalg.norm(self.sight.pixels(places) - np.divide(self.sight.size, 2), axis=1)
        at = int(np.nan_to_num(gaps, nan=np.inf).argmin())
        ahead, path = np.gradient(places, axis=0)[at], self.obj.flock.path
        yield self._ring(path, "radius", places[at], ahead, knots[at].radius * self.scale.mean())
        yield self._reach(path, "reach", places[at], -self.sight.square_to(ahead))

    def vortex(self) -> Iterator[Handle]:
        vortex = self.obj.flock.vortex
        yield self._number(vortex, "height", self.origin, self.upright)
        yield self._ring(vortex, "radius_bottom", self.origin, self.upright)
        yield self._ring(vortex, "radius_top", self.origin + vortex.height * self.upright, self.upright, -1)
        yield from self.trigger()

    def roost(self) -> Iterator[Handle]:
        yield self._number(self.obj.flock.roost, "height", self.origin, self.upright)
        yield self._ring(self.obj.flock.roost, "radius", self.origin, self.upright)
        yield from self.trigger()

    def nudge(self) -> Iterator[Handle]:
        nudge = self.obj.flock.nudge
        yield (move := Handle("Move", nudge, "offset", self.origin, np.eye(3)))
        yield self._ball(
            nudge, "spread", move.knob, self.sight.axes[0] * SPREAD_PIXELS * self.sight.pixel_size(move.knob)
        )
        yield self._reach(nudge, "radius", self.origin)

    def trigger(self) -> Iterator[Handle]:
        if (row := DIRECTIONS.get(self.obj.flock.role)) and "reach" in row.settings_of(self.obj).declared:
            yield self._reach(row.settings_of(self.obj), "reach", self.origin)

    def _number(self, group: Any, name: str, origin: np.ndarray, step: np.ndarray, outline: Any = ()) -> Handle:
        limits = limits_of(group, name, metres_per_unit(self.scene))
        label = group.declared[name].label
        return Handle(label, group, name, origin, step, limits=limits, outline=np.reshape(outline, (-1, 3)))

    def _ball(self, group: Any, name: str, origin: np.ndarray, step: np.ndarray) -> Handle:
        return self._number(group, name, origin, step, CIRCLE @ self.sight.axes[:2] * np.linalg.norm(step))

    def _ring(self, group: Any, name: str, origin: np.ndarray, axis: np.ndarray, factor: float = 1) -> Handle:
        step = self.sight.square_to(axis) * factor
        across = np.cross(axis, step) / max(float(np.linalg.norm(axis)), 1e-12)
        return self._number(group, name, origin, step, CIRCLE @ np.array([step, across]))

    def _reach(self, group: Any, name: str, origin: np.ndarray, way: np.ndarray | None = None) -> Handle:
        """A distance that 0 turns off."""
        handle = self._ball(group, name, origin, -self.sight.axes[1] if way is None else way)
        return replace(handle, parked=np.array(PARKED_PIXELS * self.sight.pixel_size(origin)))

    def _sizes(self) -> Iterator[Handle]:
        """Of an empty that is a box or a sphere. A mirrored one stays so."""
        locks: Any = self.obj.lock_scale
        for axis, scale in enumerate(self.obj.scale[:]):
            if scale and self.obj.type == "EMPTY" and not locks[axis]:
                step = self.matrix[:3, axis] / scale * self.obj.empty_display_size
                limits = (LEAST_SCALE, math.inf) if scale > 0 else (-math.inf, -LEAST_SCALE)
                yield Handle(f"Size {'XYZ'[axis]}", self.obj, "scale", self.origin, step, axis, limits)


OF_ROLE: dict[str, Callable[[_Maker], Iterator[Handle]]] = {
    "GOAL": _Maker.goal, "EMITTER": _Maker.emitter, "VOLUME": _Maker.volume, "PATH": _Maker.path,
    "VORTEX": _Maker.vortex, "ROOST": _Maker.roost, "NUDGE": _Maker.nudge,
}  # fmt: skip


def handles_of(scene: Scene, obj: Object, sight: Sight) -> list[Handle]:
    """Those that can be dragged in this view. A flock with one emitter shows that emitter's."""
    if obj.flock.role == "FLOCK" and len(emitters := roles.emitters_of(scene, obj)) == 1:
        obj = emitters[0]
    if obj.library or not obj.visible_get() or not np.isfinite(np.array(obj.matrix_world)).all():
        return []
    made = OF_ROLE.get(obj.flock.role, _Maker.trigger)(_Maker(scene, obj, sight))
    return [handle for handle in made if handle.can_be_dragged(sight)]
