"""The built-in creatures' material, and telling whether the artist has made it their own."""

import hashlib
from typing import Any

import numpy as np
from bpy.types import Material, Mesh, NodeSocket

from ..attributes import write_attribute
from ..nodes import Graph, Inputs
from ..pending import PendingData
from ..versions import new_node_material
from . import id_passes

COLOUR, GLOSS, GRAIN, VARIATION = "flock_color", "flock_gloss", "flock_grain", "flock_variation"
AS_MADE, MADE_FOR, COPY_OF = "flock_as_made", "flock_made_for", "flock_copy_of"
STAND_IN = "flock_stand_in"  # for no material
NOT_EDITS = {"select", "location", "location_absolute", "width", "height", "tag", "use_extra_user"}
COLOUR_INPUTS = {
    "BSDF_PRINCIPLED": "Base Color",
    "BSDF_DIFFUSE": "Color",
    "BSDF_TRANSLUCENT": "Color",
    "EMISSION": "Color",
}


def new_material(name: str, species: str, viewport: tuple[float, ...]) -> Material:
    material = new_node_material(name)
    material.diffuse_color = (*viewport, 1)  # type: ignore[assignment]
    graph = Graph(material.node_tree)
    graph.tree.nodes.clear()
    paint, gloss = graph.node("ShaderNodeVertexColor", layer_name=COLOUR), graph.shader_attribute(GLOSS)
    place = graph.node("ShaderNodeAttribute", attribute_name=GRAIN).outputs["Vector"]
    grain = graph.add("ShaderNodeTexNoise", {"Vector": place, "Scale": 1, "Detail": 1})
    shade = graph.math("MULTIPLY_ADD", grain, 0.7, 0.65)
    colour = _varied(graph, graph.add("ShaderNodeHueSaturation", {"Value": shade, "Color": paint.outputs["Color"]}))
    id_passes.add_outputs(graph)
    finish: Inputs = {
        "Roughness": graph.math("MULTIPLY_ADD", gloss, -0.62, 0.72),
        "Specular IOR Level": graph.math("MULTIPLY_ADD", gloss, 0.4, 0.1),
    }
    surface = graph.add("ShaderNodeBsdfPrincipled", {"Base Color": colour, **finish})
    glow = graph.add("ShaderNodeGamma", {"Color": colour, "Gamma": 0.7})
    backlit = graph.add("ShaderNodeBsdfTranslucent", {"Color": glow})
    # The paint's alpha is how much light comes through.
    mixed = graph.add("ShaderNodeMixShader", {0: paint.outputs["Alpha"], 1: surface, 2: backlit})
    graph.node("ShaderNodeOutputMaterial", {"Surface": mixed})
    graph.arrange()
    material[AS_MADE], material[MADE_FOR] = _fingerprint(material), species
    return material


def set_variation(mesh: Mesh, amount: float) -> None:
    write_attribute(mesh, VARIATION, "FLOAT", np.full(len(mesh.vertices), amount, np.float32))


def marked_copy(material: Material, suffix: str, pending: PendingData) -> Material:
    """A copy that a bake may change, and that points at the artist's material."""
    copy = pending.copy(material)
    copy.name, copy.use_fake_user, copy[COPY_OF] = f"{material.name[:50]} {suffix}", False, material
    return copy


def copy_shader_groups(tree: Any, pending: PendingData) -> list[Any]:
    """Gives a copied tree copies of the groups that hold its shaders, at any depth. Returns it and those copies."""
    trees = [tree] if tree else []
    for outer in trees:
        for node in outer.nodes:
            if node.type == "GROUP" and node.node_tree and any(socket.type == "SHADER" for socket in node.outputs):
                node.node_tree = pending.copy(node.node_tree)
                trees.append(node.node_tree)
    return trees


def varied_copy(material: Material, pending: PendingData) -> Material:
    """A copy of the artist's material, in which each boid has a different colour."""
    copy = marked_copy(material, "Varied", pending)
    for graph in map(Graph, copy_shader_groups(copy.node_tree, pending)):
        for socket in [
            node.inputs[COLOUR_INPUTS[node.type]] for node in graph.tree.nodes if node.type in COLOUR_INPUTS
        ]:
            graph.feed(socket, _varied(graph, socket.links[0].from_socket if socket.links else socket.default_value[:]))
    return copy


def id_copy(material: Material | None, pending: PendingData) -> Material:
    """One that also writes the id passes: a copy, unless it does so already or is a copy of ours."""
    if not material:
        material = pending.add(new_node_material("Flock Plain"))
        material[STAND_IN] = True
    elif id_passes.are_written_by(material) or not material.node_tree:
        return material
    elif not material.get(COPY_OF):
        material = marked_copy(material, "IDs", pending)
    id_passes.add_outputs(Graph(material.node_tree))
    return material


def _varied(graph: Graph, colour: Any) -> NodeSocket:
    """At a variation of 1, from under half as bright to over twice, and a little off in hue and saturation."""
    random, amount = graph.boid_attribute("flock_random"), graph.shader_attribute(VARIATION)
    draws = (graph.math("FRACT", graph.math("MULTIPLY", random, turns)) for turns in (1, 7, 31))
    value, hue, saturation = (graph.math("MULTIPLY", graph.math("SUBTRACT", draw, 0.5), amount) for draw in draws)
    inputs: Inputs = {
        "Hue": graph.math("MULTIPLY_ADD", hue, 0.08, 0.5),
        "Saturation": graph.math("MULTIPLY_ADD", saturation, 0.6, 1),
        "Value": graph.math("POWER", 6, value),
        "Color": colour,
    }
    return graph.add("ShaderNodeHueSaturation", inputs)


def varied_colours(hsv: np.ndarray, randoms: np.ndarray, amount: float) -> np.ndarray:
    """The sums of `_varied` on arrays, from hue, saturation and value to red, green and blue."""
    value, hue, saturation = ((randoms[:, None] * turns % 1 - 0.5) * amount for turns in (1, 7, 31))
    pure = np.clip(np.abs((hsv[:, :1] + 0.08 * hue + np.array([0, 2, 1]) / 3) % 1 * 6 - 3) - 1, 0, 1)
    return hsv[:, 2:] * 6**value * (1 + (pure - 1) * np.minimum(hsv[:, 1:2] * (1 + 0.6 * saturation), 1))


def is_as_made(material: Material) -> bool:
    return material.get(AS_MADE) is not None and material[AS_MADE] == _fingerprint(material)


def _fingerprint(material: Material) -> str:
    if not (tree := material.node_tree):
        return ""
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
