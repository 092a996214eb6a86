"""Colour attributes, so that a file shows those that the materials show, and no others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Material, Mesh, Node, NodeSocket

from ..pending import PendingData

DISPLAY_COLOUR = "displayColor"  # USD's own name


def for_gltf(mesh: Mesh, pending: PendingData) -> None:
    """A glTF viewer multiplies every material by the first colour attribute, whether Blender uses it or not."""
    names = [_shown_by(material, mesh) for material in mesh.materials]
    shown = next(filter(None, names), None)
    if shown and set(names) != {shown}:
        colours = _corner_colours(mesh, shown)
        slots = np.repeat(_read(mesh.polygons, "material_index"), _read(mesh.polygons, "loop_total"))
        colours[np.array([name != shown for name in names]).take(slots, mode="clip")] = 1
        mesh.color_attributes.remove(mesh.color_attributes[shown])
        mesh.color_attributes.new(shown, "FLOAT_COLOR", "CORNER").data.foreach_set("color", colours.ravel())
    for name in set(mesh.color_attributes.keys()) - {shown}:
        mesh.color_attributes.remove(mesh.color_attributes[name])
    if shown:
        mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = shown


def for_usd(mesh: Mesh, pending: PendingData) -> None:
    """Blender's exporter follows only an Attribute node that feeds Base Color directly, and 4.2 not even that."""
    for slot, material in enumerate(mesh.materials):
        if not (shown := _shown_by(material, mesh)):
            continue
        source = mesh.color_attributes[shown]
        colours = _colours(source)
        colours[:, 3] = 1  # it would become opacity
        if DISPLAY_COLOUR not in mesh.attributes:
            display = mesh.color_attributes.new(DISPLAY_COLOUR, "FLOAT_COLOR", source.domain)
            display.data.foreach_set("color", colours.ravel())
        bases = _base_colours(material)
        if bases and not any(node.type == "TEX_IMAGE" for base in bases for node in _feeding(base)):
            mesh.materials[slot] = _plain_copy(material, shown, colours.mean(axis=0).tolist(), pending)


def average(mesh: Mesh) -> list[float]:
    """Of a mesh that is ready for USD. Textures are not looked into."""
    if DISPLAY_COLOUR in mesh.color_attributes:
        return _colours(mesh.color_attributes[DISPLAY_COLOUR])[:, :3].mean(axis=0).tolist()
    material: Any = next(filter(None, mesh.materials), None)
    bases = _base_colours(material) if material and material.node_tree else []
    return list(bases[0].default_value if bases else material.diffuse_color if material else (0.8,) * 3)[:3]


def _plain_copy(material: Material, attribute: str, average: list[float], pending: PendingData) -> Material:
    plain = pending.copy(material)
    plain.name = f"{material.name[:50]} Preview"
    reader = plain.node_tree.nodes.new("ShaderNodeAttribute")
    reader.attribute_name = attribute
    for base in _base_colours(plain):
        base.default_value = average
        plain.node_tree.links.new(reader.outputs["Color"], base)
    return plain


def _base_colours(material: Material) -> list[Any]:
    return [node.inputs["Base Color"] for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED"]


def _shown_by(material: Material | None, mesh: Mesh) -> str | None:
    """The name of the mesh's colour attribute that colours its surface."""
    tree = material and material.node_tree
    output = tree and (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))
    for node in _feeding(output.inputs["Surface"]) if output else ():
        if node.type == "VERTEX_COLOR":
            name = node.layer_name or mesh.color_attributes.default_color_name
        else:
            name = node.attribute_name if node.type == "ATTRIBUTE" else ""
        if name in mesh.color_attributes:
            return name
    return None


def _feeding(socket: NodeSocket) -> Iterator[Node]:
    """The nodes that give it colour. What comes by way of a number or a vector is a mask or a bump."""
    sockets, seen = [socket], set()
    while sockets:
        links = (link for link in sockets.pop().links if not link.is_muted)
        for node in [link.from_node for link in links if link.from_socket.type in ("RGBA", "SHADER")]:
            if node not in seen:
                seen.add(node)
                yield node
                inner = node.node_tree.nodes if node.type == "GROUP" and node.node_tree else ()
                takers = (node, *(own for own in inner if own.type == "GROUP_OUTPUT"))
                inputs = (own for taker in takers if taker.type != "NORMAL_MAP" for own in taker.inputs)
                sockets += [own for own in inputs if own.enabled and own.type in ("RGBA", "SHADER")]


def _corner_colours(mesh: Mesh, name: str) -> np.ndarray:
    attribute = mesh.color_attributes[name]
    colours = _colours(attribute)
    return colours if attribute.domain == "CORNER" else colours[_read(mesh.loops, "vertex_index")]


def _colours(attribute: Any) -> np.ndarray:
    colours = np.empty((len(attribute.data), 4), np.float32)
    attribute.data.foreach_get("color", colours.ravel())
    return colours


def _read(items: Any, name: str) -> np.ndarray:
    values = np.empty(len(items), np.int32)
    items.foreach_get(name, values)
    return values
