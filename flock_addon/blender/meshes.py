"""Blender's meshes as arrays."""

from typing import Any

import numpy as np
from bpy.types import Object


def mesh_of(obj: Object) -> Any:
    """An evaluated object's mesh. In Edit Mode its own data is a shell."""
    return obj.to_mesh() if obj.original.mode == "EDIT" and obj.original.type == "MESH" else obj.data


def mesh_vertices(mesh: Any) -> np.ndarray:
    vertices = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", vertices)
    return vertices.reshape(-1, 3)


def mesh_triangles(mesh: Any) -> np.ndarray:
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    return corners.reshape(-1, 3)


def placed(vertices: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (vertices[:, None, :] * matrix[:3, :3]).sum(axis=2)


def facing_out(triangles: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A mirrored object's faces still face the way that they are drawn."""
    return triangles[:, ::-1] if np.isfinite(matrix).all() and np.linalg.det(matrix[:3, :3]) < 0 else triangles


def triangle_count(mesh: Any) -> int:
    """Without making them."""
    return len(mesh.loops) - 2 * len(mesh.polygons)


def mesh_edges(mesh: Any, loose_only: bool = False) -> np.ndarray:
    """Each with its lower vertex first."""
    edges, is_kept = np.empty((len(mesh.edges), 2), np.int32), np.ones(len(mesh.edges), bool)
    mesh.edges.foreach_get("vertices", edges.ravel())
    if loose_only:
        used = np.empty(len(mesh.loops), np.int32)
        mesh.loops.foreach_get("edge_index", used)
        is_kept[used] = False
    return np.sort(edges[is_kept], axis=1)


def group_weights(obj: Object, mesh: Any, name: str) -> np.ndarray:
    """Of each vertex of a mesh of that object. Geometry nodes may have turned the group into an attribute."""
    weights, attribute = np.zeros(len(mesh.vertices), np.float32), mesh.attributes.get(name)
    if attribute and (attribute.domain, attribute.data_type) == ("POINT", "FLOAT") and len(attribute.data):
        attribute.data.foreach_get("value", weights)
    elif (index := obj.vertex_groups.find(name)) >= 0:
        weights[:] = [
            sum(membership.weight for membership in vertex.groups if membership.group == index)
            for vertex in mesh.vertices
        ]
    return weights
