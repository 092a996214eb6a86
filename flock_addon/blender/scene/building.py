"""A shot as editable objects."""

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, Object, Scene

from ...shot import lens
from ...shot.direction import Wind
from ...shot.flocks import Emitter, Flock
from ...shot.keyed import Keyed
from ...shot.model import Shot
from ...shot.placed import Goal, Influence, Obstacle, Placed, Volume
from ...solver.clock import same_hemisphere
from .. import roles
from ..declared import property_value
from ..units import metres_per_unit
from ..versions import curves_of
from .camera_view import render_aspect
from .geometry import SURFACE, new_mesh
from .role import Direction
from .role_table import DIRECTIONS
from .scattering import scatter
from .timeline import frame_range

UNTURNED = Keyed.constant(np.array([1.0, 0, 0, 0]))


class SceneBuilder:
    def __init__(self, scene: Scene, collection: Collection) -> None:
        self.scene, self.collection, self.metres = scene, collection, metres_per_unit(scene)
        self.flocks: list[tuple[str, Object]] = []

    def shot(self, shot: Shot) -> None:
        for flock in shot.flocks:
            self.flock(flock)
        goals = [self.goal(goal) for goal in shot.goals]
        for obj, goal in zip(goals, shot.goals, strict=True):
            obj.flock.goal.next = next((o for o, g in zip(goals, shot.goals, strict=True) if g.name == goal.next), None)
        for volume in shot.volumes:
            self.volume(volume)
        for obstacle in shot.obstacles:
            self.obstacle(obstacle)
        for row in DIRECTIONS.values():
            for item in getattr(shot, row.shot_list):
                self.direction(row, item)
        for wind in shot.winds:
            self.wind(wind)

    def flock(self, flock: Flock) -> Object:
        obj = self._object(flock.name or flock.plural, "FLOCK")
        obj.empty_display_size = 0.5 / self.metres
        self._fill(obj.flock.settings, flock)
        self._fill(obj.flock.weights, flock.weights)
        self._fill(obj.flock.traits, flock.traits)
        self.flocks.append((flock.name, obj))
        for emitter in flock.emitters:
            self.emitter(emitter, obj)
        return obj

    def emitter(self, emitter: Emitter, flock: Object) -> Object:
        name = emitter.name or f"{flock.name} Emitter"
        if emitter.shape == "mesh":
            obj = self._placed(emitter, name, "EMITTER", SURFACE.build(emitter, name, self.metres))
        else:
            obj = self._boxed(emitter, name, "EMITTER")
            obj.flock.emitter.shape = emitter.shape
        settings = obj.flock.emitter
        self._fill(settings, emitter)
        settings.flock = flock
        start, end = emitter.birth_frames(self.scene.frame_start)
        if end > start:
            settings.frame_start, settings.frame_end, settings.timing = start, end, "STREAM"
        elif emitter.frame_start is not None:
            settings.frame_start, settings.timing = start, "BURST"
        return obj

    def goal(self, goal: Goal) -> Object:
        obj = self._placed(goal, goal.name or "Goal", "GOAL")
        obj.empty_display_type = "SPHERE"
        self._fill(obj.flock.goal, goal)
        return obj

    def volume(self, volume: Volume) -> Object:
        if volume.shape == "camera":
            obj = self.picture(volume)
            camera = self._camera(volume, f"{obj.name} Camera")
            if self.scene.camera:
                obj.flock.volume.camera = camera
            else:
                self.scene.camera, render = camera, self.scene.render
                width = render.resolution_x * render.pixel_aspect_x / render.pixel_aspect_y
                render.resolution_y = round(width / volume.aspect)
            obj.flock.volume.own_aspect = volume.aspect * (volume.aspect != render_aspect(self.scene))
            return obj
        obj = self._boxed(volume, volume.name or "Volume", "VOLUME")
        self._fill(obj.flock.volume, volume)
        return obj

    def picture(self, volume: Volume) -> Object:
        """A volume that is the view of the scene's camera. Its empty only holds the settings."""
        place = Keyed.constant(volume.location.values[0])
        obj = self._placed(replace(volume, location=place, rotation=UNTURNED), volume.name or "Stay in Frame", "VOLUME")
        obj.empty_display_size = 0.5 / self.metres
        self._fill(obj.flock.volume, volume)
        return obj

    def _camera(self, volume: Volume, name: str) -> Object:
        data = bpy.data.cameras.new(name)
        # A lens is not linear in its angle, so a zoom is keyed on every frame.
        frames, fov = volume.fov.frames, volume.fov
        if fov.is_animated:
            first, last = frame_range(self.scene)
            frames = np.union1d(frames, np.arange(max(first, math.ceil(frames[0])), min(last + 1, frames[-1])))
        widths = 2 * np.tan(np.radians(np.interp(frames, fov.frames, fov.values)) / 2)
        data.sensor_fit, data.sensor_width = "HORIZONTAL", max(36, widths.max())  # no lens is shorter than 1 mm
        data.clip_end = max(data.clip_end, 2 * volume.far.values.max() / self.metres)
        _animate(data, "lens", Keyed(frames, data.sensor_width / widths))
        for axis, name_of_axis in enumerate(("shift_x", "shift_y")):
            _animate(data, name_of_axis, Keyed(volume.shift.frames, volume.shift.values[:, axis]))
        return self._placed(replace(volume, flocks=()), name, "NONE", data)

    def obstacle(self, obstacle: Obstacle) -> Object:
        name, shapes = obstacle.name or "Obstacle", obstacle.vertices
        mesh = new_mesh(name, self.metres, shapes.values[0], obstacle.faces)
        if obstacle.instances is None:
            obj = self._placed(obstacle, name, "NONE", mesh)
        else:
            obj = self._placed(obstacle, name, "NONE", new_mesh(name, self.metres, obstacle.instances[..., 3]))
            scatter(obj, self._object(f"{name} Mesh", "NONE", mesh), obstacle.instances[..., :3])
        obj.flock.is_obstacle = True
        if name.endswith(lens.SUFFIX):
            obj.hide_render, obj.display_type = True, "WIRE"
        self._deform(obj, shapes)
        return obj

    def direction(self, row: Direction, item: Any) -> Object:
        name = item.name or (row.default_name(item) if row.default_name else row.menu[0].label)
        obj = self._placed(item, name, row.key, row.geometry.build(item, name, self.metres))
        obj.empty_display_size = 1 / self.metres
        self._fill(row.settings_of(obj), item)
        if row.geometry.finish:
            row.geometry.finish(obj, item)
        if row.geometry.keyed:
            self._deform(obj, item.stored(row.geometry.keyed))
        if row.offers_hiding:
            obj.hide_render, obj.display_type = True, "WIRE"
        if row.flock_link:
            setattr(row.settings_of(obj), row.flock_link, dict(self.flocks).get(getattr(item, row.flock_link)))
        return obj

    def wind(self, wind: Wind) -> Object:
        obj = self._placed(wind, wind.name or wind.kind.title(), "NONE")
        with bpy.context.temp_override(object=obj, active_object=obj):
            bpy.ops.object.forcefield_toggle()
        field: Any = obj.field
        field.type, field.size, field.falloff_power = wind.kind.upper(), wind.gust_size, wind.falloff
        field.use_max_distance = bool(wind.reach.values.any())
        _animate(field, "strength", wind.strength)
        _animate(field, "distance_max", Keyed(wind.reach.frames, wind.reach.values / self.metres))
        self._fill(obj.flock.wind, wind)
        return obj

    def default_lengths(self, group: Any) -> None:
        """Sets the defaults again in metres, since those of the properties ignore the scene's unit scale."""
        for name, setting in group.declared.items():
            if setting.default is not None and not group.is_property_set(name):
                setattr(group, name, property_value(group, name, setting.default, self.metres))

    def _deform(self, obj: Object, shapes: Keyed) -> None:
        if shapes.is_animated:
            obj.shape_key_add(name="Basis")
            for at, vertices in enumerate(shapes.values):
                key = obj.shape_key_add(name=f"Frame {shapes.frames[at]:g}", from_mix=False)
                key.data.foreach_set("co", vertices.ravel() / self.metres)
                around = np.arange(max(at - 1, 0), min(at + 2, len(shapes.frames)))
                _animate(key, "value", Keyed(shapes.frames[around], 1.0 * (around == at)))

    def _object(self, name: str, role: str, data: ID | None = None) -> Object:
        return roles.new_object(self.scene, self.collection, name, role, data)

    def _placed(self, item: Placed, name: str, role: str, data: ID | None = None) -> Object:
        obj = self._object(name, role, data)
        _animate(obj, "location", Keyed(item.location.frames, item.location.values / self.metres))
        if item.rotation.is_animated or item.rotation.values[0, 1:].any():
            obj.rotation_mode = "QUATERNION"
            _animate(obj, "rotation_quaternion", same_hemisphere(item.rotation))
        for flock_name, flock in self.flocks:
            if isinstance(item, Influence) and flock_name in item.flocks:
                obj.flock.flocks.add().flock = flock
        return obj

    def _boxed(self, item: Emitter | Volume, name: str, role: str) -> Object:
        obj = self._placed(item, name, role)
        obj.empty_display_size = 1 / self.metres
        # A scale of exactly zero would lose the rotation.
        _animate(obj, "scale", Keyed(item.size.frames, np.maximum(item.size.values / 2, 1e-12)))
        return obj

    def _fill(self, group: Any, section: Any) -> None:
        for name in group.declared:
            value = section.stored(name)
            if isinstance(value, Keyed):
                values = np.array(property_value(group, name, value.values, self.metres))
                _animate(group, name, Keyed(value.frames, values))
            elif value is not None:
                if name in group.optional:
                    setattr(group, f"use_{name}", True)
                setattr(group, name, property_value(group, name, value, self.metres))


def _animate(owner: Any, name: str, value: Keyed) -> None:
    if value.is_animated:
        for frame, item in zip(value.frames.tolist(), value.values.tolist(), strict=True):
            setattr(owner, name, item)
            owner.keyframe_insert(name, frame=frame)
        for curve in curves_of(owner.id_data):
            if curve.data_path == owner.path_from_id(name):
                for point in curve.keyframe_points:
                    point.interpolation = "LINEAR"
    setattr(owner, name, value.values[0].tolist())


def set_timing(scene: Scene, shot: Shot) -> None:
    scene.render.fps = math.ceil(shot.fps)
    scene.render.fps_base = scene.render.fps / shot.fps
    # A scene's own range cannot be negative, but the bake's can.
    scene.frame_start, scene.frame_end = max(shot.frame_start, 0), max(shot.frame_end, 0)
    settings = scene.flock
    settings.use_range, settings.seed, settings.loop = shot.frame_start < 0, shot.seed, shot.loop
    settings.frame_start, settings.frame_end = shot.frame_start, shot.frame_end
