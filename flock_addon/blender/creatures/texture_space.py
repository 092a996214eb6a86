"""Keeps textures that use Generated or Object coordinates where they are on the artist's model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Material, Mesh, NodeSocket, Object

from ..attributes import write_attribute
from ..meshes import mesh_vertices
from ..nodes import Graph
from ..pending import PendingData
from .material import COPY_OF, marked_copy

ATTRIBUTES = {"Generated": "flock_generated", "Object": "flock_object"}
PROCEDURAL = {f"TEX_{kind}" for kind in ("BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE")}


def is_needed_by(material: Material | None) -> bool:
    return bool(material and material.node_tree and _is_needed_in(material.node_tree))


def store(part: Mesh, evaluated: Object) -> None:
    """Both kinds of coordinates, on a copy of an object's mesh."""
    positions, made = mesh_vertices(part), evaluated.original.data
    made = made if isinstance(made, Mesh) else part
    undeformed = mesh_vertices(made) if len(made.vertices) == len(positions) else positions
    generated = (undeformed - made.texspace_location[:]) / (2 * np.array(made.texspace_size[:])) + 0.5
    for name, values in zip(ATTRIBUTES.values(), (generated, positions), strict=True):
        write_attribute(part, name, "FLOAT_VECTOR", values.astype(np.float32))


def pin(mesh: Mesh, pending: PendingData) -> None:
    """Gives the mesh copies of its materials that read the stored coordinates."""
    for slot, material in enumerate(mesh.materials if ATTRIBUTES["Object"] in mesh.attributes else ()):
        if not material or not is_needed_by(material):
            continue
        if not material.get(COPY_OF):
            mesh.materials[slot] = material = marked_copy(material, "Pinned", pending)
        _pin_tree(material.node_tree, pending)


def _pin_tree(tree: Any, pending: PendingData) -> None:
    graph = Graph(tree)
    for socket, kind in list(_readers(tree)):
        graph.feed(socket, graph.node("ShaderNodeAttribute", attribute_name=ATTRIBUTES[kind]).outputs["Vector"])
    for node in _groups(tree):
        node.node_tree = pending.copy(node.node_tree)
        _pin_tree(node.node_tree, pending)


def _is_needed_in(tree: Any) -> bool:
    return any(_readers(tree)) or bool(_groups(tree))


def _groups(tree: Any) -> list[Any]:
    return [node for node in tree.nodes if node.type == "GROUP" and node.node_tree and _is_needed_in(node.node_tree)]


def _readers(tree: Any) -> Iterator[tuple[NodeSocket, str]]:
    """The inputs that get either kind of coordinates, with the kind."""
    for link in tree.links:
        if link.from_node.type == "TEX_COORD" and (kind := link.from_socket.name) in ATTRIBUTES:
            yield from [(link.to_socket, kind)] * (kind == "Generated" or not link.from_node.object)
    for node in tree.nodes:
        if node.type in PROCEDURAL and "Vector" in node.inputs and not node.inputs["Vector"].is_linked:
            yield node.inputs["Vector"], "Generated"
