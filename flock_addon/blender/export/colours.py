"""Colour attributes, so that a file shows those that the materials show, and no others.

The materials are the copies that `shading` has made.
"""

from typing import Any

import numpy as np
from bpy.types import Material, Mesh

from ..meshes import read_array
from ..nodes import Graph
from .shader_nodes import BASE, STANDS_FOR, Source, shaders_of, upstream

DISPLAY_COLOUR = "displayColor"  # USD's own name, and the only colour that Blender writes as three numbers


def for_gltf(mesh: Mesh) -> None:
    """A glTF viewer multiplies every material by the first colour attribute, whether Blender uses it or not."""
    shown = next(filter(None, (shown_by(material, mesh) for material in mesh.materials)), None)
    if shown:
        _merge(mesh, shown, [(1, 1, 1, 1)] * len(mesh.materials))
        mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = shown
    for name in set(mesh.color_attributes.keys()) - {shown}:
        mesh.color_attributes.remove(mesh.color_attributes[name])


def for_usd(mesh: Mesh) -> None:
    """Blender's exporter follows only an Attribute node that feeds Base Color directly, and 4.2 not even that."""
    painted = [material for material in mesh.materials if material and shown_by(material, mesh)]
    if painted:
        _merge(mesh, DISPLAY_COLOUR, list(map(_plain_colour, mesh.materials)))
    for material in (material for material in painted if material.get(STANDS_FOR)):
        graph = Graph(material.node_tree)
        graph.feed(_base_colour(material), graph.add("ShaderNodeAttribute", attribute_name=DISPLAY_COLOUR))


def reads_display_colour(material: Material) -> bool:
    sources = upstream(_base_colour(material))
    return any(getattr(source.node, "attribute_name", "") == DISPLAY_COLOUR for source in sources)


def average(mesh: Mesh) -> list[float]:
    """Of a mesh that is ready for USD. Textures are not looked into."""
    if DISPLAY_COLOUR in mesh.color_attributes:
        return read_colours(mesh.color_attributes[DISPLAY_COLOUR])[:, :3].mean(axis=0).tolist()
    return list(_plain_colour(next(filter(None, mesh.materials), None)))[:3]


def shown_by(material: Material | None, mesh: Mesh) -> str | None:
    """The name of the mesh's colour attribute that colours its surface."""
    base = _base_colour(material)
    return next(filter(None, (attribute_of(source, mesh) for source in upstream(base))), None) if base else None


def attribute_of(source: Source, mesh: Mesh) -> str | None:
    """The name of the mesh's colour attribute whose colours it is."""
    if source.node.type == "VERTEX_COLOR":
        name = source.node.layer_name or mesh.color_attributes.default_color_name
    else:
        name = source.node.attribute_name if source.node.type == "ATTRIBUTE" else ""
    return name if source.socket.type == "RGBA" and name in mesh.color_attributes else None


def add(mesh: Mesh, name: str, colours: np.ndarray, domain: str = "CORNER") -> str:
    """Returns the new attribute's name, which Blender changes if that one is taken."""
    attribute = mesh.color_attributes.new(name, "FLOAT_COLOR", domain)  # type: ignore[arg-type]
    attribute.data.foreach_set("color", colours.astype(np.float32).ravel())
    return attribute.name


def read_colours(attribute: Any) -> np.ndarray:
    return read_array(attribute.data, "color", np.float32, 4)


def corner_slots(mesh: Mesh) -> np.ndarray:
    slots = np.minimum(read_array(mesh.polygons, "material_index", np.int32), len(mesh.materials) - 1)
    return np.repeat(slots, read_array(mesh.polygons, "loop_total", np.int32))


def corner_areas(mesh: Mesh) -> np.ndarray:
    counts = read_array(mesh.polygons, "loop_total", np.int32)
    return np.repeat(read_array(mesh.polygons, "area", np.float32) / counts, counts)


def _merge(mesh: Mesh, name: str, plain: list[Any]) -> None:
    """Into one attribute, with each slot's plain colour where it shows none. Alpha would become opacity, so it is 1."""
    names = [shown_by(material, mesh) for material in mesh.materials]
    if len(set(names)) == 1 and (only := names[0]):
        colours, domain = read_colours(mesh.color_attributes[only]), mesh.color_attributes[only].domain
    else:
        slots = corner_slots(mesh)
        colours, domain = np.array(plain, np.float32)[slots], "CORNER"
        for slot, shown in enumerate(names):
            if shown:
                colours[slots == slot] = corner_colours(mesh, shown)[slots == slot]
    colours[:, 3] = 1
    if name in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[name])
    add(mesh, name, colours, domain)


def corner_colours(mesh: Mesh, name: str) -> np.ndarray:
    attribute = mesh.color_attributes[name]
    colours = read_colours(attribute)
    return colours if attribute.domain == "CORNER" else colours[read_array(mesh.loops, "vertex_index", np.int32)]


def _base_colour(material: Material | None) -> Any:
    principled = (shader.node for shader in shaders_of(material) if shader.node.type == "BSDF_PRINCIPLED")
    return next((node.inputs[BASE] for node in principled), None)


def _plain_colour(material: Material | None) -> Any:
    base = _base_colour(material)
    return base.default_value[:] if base else material.diffuse_color if material else (0.8, 0.8, 0.8, 1)
