"""A throwaway copy of the artist's model, to be posed and measured."""

from collections.abc import Iterator
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Action, Mesh, Object, Scene

from ...errors import FlockError
from .. import versions
from ..pending import PendingData
from ..scratch_scene import at_frame, new_scratch_scene
from . import clips
from .poses import positions_of


def with_rigs(objects: list[Object]) -> list[Object]:
    """The objects, and the parents and armatures that move them."""
    found = list(objects)
    for obj in found:
        movers = [obj.parent, *(modifier.object for modifier in obj.modifiers if modifier.type == "ARMATURE")]
        found += [mover for mover in dict.fromkeys(movers) if mover and mover not in found]
    return found


class ModelCopy:
    def __init__(self, scene: Scene, drawn: list[Object], name: str, pending: PendingData) -> None:
        self.name, self.originals = name, with_rigs(drawn)
        self.copies = {obj: pending.copy(obj) for obj in self.originals}
        self.drawn = {self.copies[obj] for obj in drawn}
        for copy in self.copies.values():
            copy.hide_viewport = False
            if getattr(copy.data, "shape_keys", None):
                copy.data = pending.copy(copy.data)
            for modifier in copy.modifiers:
                modifier.show_viewport = modifier.show_render
        twins = clips.players_of(list(self.copies.values()))
        self.players = dict(zip(clips.players_of(self.originals), twins, strict=True))
        for copy in self.copies.values():
            self._relink(copy)
        self.scratch_scene = new_scratch_scene(scene, self.copies.values(), pending)

    def play(self, clip: Action | None) -> None:
        """Parts that the clip does not fit keep their own action, but nothing carries the whole model about."""
        for original, copy in self.players.items():
            if clip and (slots := clips.fitting_slots(original, clip)):
                versions.play(copy, clip, slots[0])
                animation = copy.animation_data
                animation.use_nla, animation.action_influence, animation.action_blend_type = False, 1, "REPLACE"
            elif copy.animation_data and isinstance(copy, Object) and not copy.parent:
                copy.animation_data.action, copy.animation_data.use_nla = None, False

    def shapes(self, frames: np.ndarray) -> np.ndarray:
        """The vertices in world space on each frame."""
        shapes = []
        for frame in frames.tolist():
            parts = [positions_of(mesh) @ matrix[:3, :3].T + matrix[:3, 3] for _, mesh, matrix in self._parts(frame)]
            shapes.append(np.concatenate([np.empty((0, 3)), *parts]))
        if len({len(shape) for shape in shapes}) > 1:
            raise FlockError(f"The model {self.name!r} changes its number of vertices as it moves; apply that modifier")
        return np.array(shapes)

    def join_into(self, joined: Mesh, frame: float, pending: PendingData) -> None:
        """All parts as one mesh, with their materials and UVs, and with vertices in the order of `shapes`."""
        whole, uv_map, colours = bmesh.new(), "", ""
        materials: list[Any] = []
        for obj, mesh, matrix in self._parts(frame):
            own = [slot.material for slot in obj.material_slots] or list(mesh.materials) or [None]
            own = [material and material.original for material in own]
            materials += [material for material in dict.fromkeys(own) if material not in materials]
            part = pending.add(bpy.data.meshes.new_from_object(obj))
            if np.linalg.det(matrix[:3, :3]) < 0:
                part.flip_normals()
            # The parts' UV maps may be named differently, and a material that names none uses the one for rendering.
            shown = next((layer for layer in part.uv_layers if layer.active_render), None)
            uv_map, colours = (
                uv_map or (shown.name if shown else ""),
                colours or mesh.color_attributes.default_color_name,
            )
            if shown and uv_map not in part.uv_layers:
                part.uv_layers.active = shown
                part.uv_layers.new(name=uv_map)
            indices = np.empty(len(part.polygons), np.int32)
            part.polygons.foreach_get("material_index", indices)
            slots = np.array([materials.index(material) for material in own], np.int32)
            part.polygons.foreach_set("material_index", slots.take(indices, mode="clip"))
            whole.from_mesh(part)
        whole.to_mesh(joined)
        whole.free()
        for material in materials:
            joined.materials.append(material)
        if uv_map:
            layer = joined.uv_layers[uv_map]
            joined.uv_layers.active, layer.active_render = layer, True
        if colours:
            joined.color_attributes.active_color_name = joined.color_attributes.default_color_name = colours

    def _parts(self, frame: float) -> Iterator[tuple[Object, Mesh, np.ndarray]]:
        for instance in at_frame(self.scratch_scene, frame).object_instances:
            obj = instance.object
            if obj.type == "MESH" and (instance.parent or obj).original in self.drawn and len(obj.data.polygons):
                yield obj, obj.data, np.array(instance.matrix_world, float)

    def _relink(self, copy: Object) -> None:
        """Points the copy at the other copies."""
        if copy.parent:
            inverse = copy.matrix_parent_inverse.copy()
            kind, bone = copy.parent_type, copy.parent_bone
            copy.parent = self.copies[copy.parent]
            copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kind, bone, inverse
        bones = copy.pose.bones if copy.pose else ()
        constraints = [constraint for owner in (copy, *bones) for constraint in owner.constraints]
        drivers = [d for p in clips.players_of([copy]) if p.animation_data for d in p.animation_data.drivers]
        targets = [target for curve in drivers for variable in curve.driver.variables for target in variable.targets]
        pointers: list[tuple[Any, str]] = [(target, "id") for target in targets]
        pointers += [(modifier, name) for modifier in copy.modifiers for name in ("object", "mirror_object", "target")]
        pointers += [(constraint, name) for constraint in constraints for name in ("target", "pole_target")]
        for owner, name in pointers:
            if twin := self.players.get(getattr(owner, name, None)):
                setattr(owner, name, twin)
