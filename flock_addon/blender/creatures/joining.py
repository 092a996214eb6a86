"""A model's evaluated parts as one mesh."""

from collections.abc import Iterable
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object

from ..meshes import read_array
from ..pending import PendingData
from . import texture_space

Part = tuple[Object, Mesh, np.ndarray]  # with its world matrix


def join_into(joined: Mesh, parts: Iterable[Part], pending: PendingData) -> None:
    """All parts as one mesh, with their materials and UVs, and with their vertices in order."""
    whole, uv_map, colours = bmesh.new(), "", ""
    materials: list[Any] = []
    for obj, mesh, matrix in parts:
        in_slots = [slot.material for slot in obj.material_slots] or list(mesh.materials) or [None]
        in_slots = [material and material.original for material in in_slots]
        materials += [material for material in dict.fromkeys(in_slots) if material not in materials]
        part = pending.add(bpy.data.meshes.new_from_object(obj))
        if any(map(texture_space.is_needed_by, in_slots)):
            texture_space.store(part, obj)
        if np.linalg.det(matrix[:3, :3]) < 0:
            part.flip_normals()
        # The parts' UV maps may be named differently, and a material that names none uses the one for rendering.
        shown = next((layer for layer in part.uv_layers if layer.active_render), None)
        uv_map = uv_map or (shown.name if shown else "")
        colours = colours or mesh.color_attributes.default_color_name
        if shown and uv_map not in part.uv_layers:
            part.uv_layers.active = shown
            part.uv_layers.new(name=uv_map)
        indices = read_array(part.polygons, "material_index", np.int32)
        slots = np.array([materials.index(material) for material in in_slots], np.int32)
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
