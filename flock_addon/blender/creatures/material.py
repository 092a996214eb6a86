"""The built-in creatures' material, and telling whether the artist has made it their own."""

import hashlib
from typing import Any

from bpy.types import Material

from ..nodes import Graph
from ..versions import new_node_material
from .anatomy import Anatomy

COLOUR = "flock_color"
AS_MADE = "flock_as_made"
NOT_EDITS = {"select", "location", "location_absolute", "width", "height", "tag", "use_extra_user"}


def new_material(name: str, anatomy: Anatomy) -> Material:
    material = new_node_material(name)
    material.diffuse_color = (*anatomy.wing.colours[1], 1)  # type: ignore[assignment]
    material.node_tree.nodes.clear()
    graph = Graph(material.node_tree)
    paint = graph.node("ShaderNodeVertexColor", layer_name=COLOUR)
    # Instanced boids carry their attributes on the instancer and exact ones on the geometry; the other reads 0.
    instanced, exact = (
        graph.node("ShaderNodeAttribute", attribute_name="flock_random", attribute_type=kind).outputs[2]
        for kind in ("INSTANCER", "GEOMETRY")
    )
    brightness = graph.math("MULTIPLY_ADD", graph.math("ADD", instanced, exact), 0.5, 0.75)
    colour = graph.add("ShaderNodeHueSaturation", {"Value": brightness, "Color": paint.outputs["Color"]})
    surface = graph.add(
        "ShaderNodeBsdfPrincipled", {"Base Color": colour, "Roughness": anatomy.roughness, "Specular IOR Level": 0.15}
    )
    glow = graph.add("ShaderNodeGamma", {"Color": colour, "Gamma": 0.7})
    backlit = graph.add("ShaderNodeBsdfTranslucent", {"Color": glow})
    mixed = graph.add("ShaderNodeMixShader", {0: paint.outputs["Alpha"], 1: surface, 2: backlit})
    graph.node("ShaderNodeOutputMaterial", {"Surface": mixed})
    graph.arrange()
    material[AS_MADE] = _fingerprint(material)
    return material


def is_as_made(material: Material) -> bool:
    return material.get(AS_MADE) is not None and material[AS_MADE] == _fingerprint(material)


def _fingerprint(material: Material) -> str:
    tree = material.node_tree
    sockets = [socket for node in tree.nodes for socket in node.inputs]
    links = [(link.from_socket.path_from_id(), link.to_socket.path_from_id()) for link in tree.links]
    facts = [_values(item) for item in (material, *tree.nodes, *sockets)], sorted(links), bool(tree.animation_data)
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _values(item: Any) -> list[Any]:
    return [
        tuple(getattr(item, name)) if getattr(field, "is_array", False) else getattr(item, name)
        for name, field in item.bl_rna.properties.items()
        if field.type in {"BOOLEAN", "INT", "FLOAT", "STRING", "ENUM"}
        and not field.is_readonly
        and name not in NOT_EDITS | {"use_nodes"}
    ]
