"""A template as editable objects."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Object, Scene

from ...shot.flocks import Flock
from ...shot.keyed import Keyed
from ...shot.model import INFLUENCES, Shot
from ...shot.placed import Obstacle, Volume
from ...shot.settings import Group
from ...templates.template import LEAST_SCALE, STAND_INS, Template, in_miniature
from ..versions import new_node_material
from .building import SceneBuilder
from .geometry import add_line
from .role import Direction
from .template_view import add_camera, fitting_frame, require_usable_camera, view_on

WIRE_RADIUS = 0.012  # metres


def add_template(context: Context, template: Template, count: int) -> tuple[Object, float]:
    """Gives its main flock, and the scale that there was room for."""
    scene = context.scene
    require_usable_camera(scene)
    collection = bpy.data.collections.new(template.label)
    scene.collection.children.link(collection)
    if not scene.camera:
        add_camera(scene, scene.collection, template)
    view, camera_matrix = view_on(context, fitting_frame(scene, template))
    view, room = template.room_in(view, count)
    scale = max(room, LEAST_SCALE)
    data = template.layout(view.scaled(1 / scale), count)
    data["flocks"] = [in_miniature(flock, scale) for flock in data["flocks"]]
    names = [flock["name"] for flock in data["flocks"]]
    # So that it leaves the scene's other flocks alone.
    data |= {key: [{"flocks": names} | item for item in data[key]] for key in INFLUENCES if key in data}
    builder = _Builder(scene, collection, scale)
    builder.shot(Group(Shot).read(data | {"frame_start": view.first, "frame_end": view.last, "fps": view.fps}, ""))
    for obj in collection.objects if view.moves else ():
        if obj.name.startswith(template.carried) and not obj.parent:
            obj.parent, obj.matrix_parent_inverse = scene.camera, camera_matrix.inverted_safe()
    return builder.flocks[0][1], room


class _Builder(SceneBuilder):
    def __init__(self, scene: Scene, collection: Collection, scale: float) -> None:
        super().__init__(scene, collection)
        self.metres /= scale

    def flock(self, flock: Flock) -> Object:
        """Where its first emitter is, and with the emitters as its children."""
        place = flock.emitters[0].location.values[0]
        emitters = (replace(each, location=Keyed.constant(each.location.values[0] - place)) for each in flock.emitters)
        obj = super().flock(replace(flock, emitters=tuple(emitters)))
        obj.location = place / self.metres
        for other in self.collection.objects:
            if other.flock.emitter.flock == obj:
                other.parent = obj
        return obj

    def volume(self, volume: Volume) -> Object:
        return self.picture(volume) if volume.shape == "camera" else super().volume(volume)

    def obstacle(self, obstacle: Obstacle) -> Object:
        return _dressed(super().obstacle(obstacle))

    def direction(self, row: Direction, item: Any) -> Object:
        if row.key != "PERCH":
            return super().direction(row, item)
        if len(item.edges):  # a mesh's edges would not render
            row = replace(row, geometry=replace(row.geometry, build=_wire))
        return _dressed(super().direction(row, item))


def _wire(perch: Any, name: str, metres: float) -> bpy.types.Curve:
    """A spline for each run of edges."""
    ends = np.setdiff1d(np.arange(len(perch.vertices)), perch.edges[:, 0]) + 1
    curve = bpy.data.curves.new(name, "CURVE")
    for points in np.split(perch.vertices, ends[:-1]):
        add_line(curve, points / metres)
    curve.bevel_depth, curve.bevel_resolution = WIRE_RADIUS / metres, 1
    return curve


def _dressed(obj: Object) -> Object:
    shade = next((shade for word, shade in STAND_INS.items() if obj.name.startswith(word)), None)
    if shade is None:
        obj.hide_render, obj.display_type = True, "WIRE"
        return obj
    colour = (shade, 0.9 * shade, 0.78 * shade, 1)
    material: Any = new_node_material(obj.name)
    obj.active_material, material.diffuse_color = material, colour
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value, shader.inputs["Roughness"].default_value = colour, 0.9
    return obj
