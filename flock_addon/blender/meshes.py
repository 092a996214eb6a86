"""Blender's meshes as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Depsgraph, DepsgraphObjectInstance, Object


def mesh_of(obj: Object) -> Any:
    """An evaluated object's mesh. In Edit Mode, `data` does not hold the geometry."""
    return obj.to_mesh() if obj.original.mode == "EDIT" and obj.original.type == "MESH" else obj.data


def read_array(items: Any, name: str, dtype: type, *shape: int) -> np.ndarray:
    """One property of every item in a Blender collection. The shape is that of one item's value."""
    values: np.ndarray = np.empty((len(items), *shape), dtype)
    items.foreach_get(name, values.ravel())
    return values


def mesh_instances(depsgraph: Depsgraph, owner: Object) -> Iterator[DepsgraphObjectInstance]:
    """The meshes that an object instances. Each is valid only until the next is taken."""
    for instance in depsgraph.object_instances:
        if instance.parent and instance.parent.original == owner and instance.object.type == "MESH":
            yield instance


def mesh_vertices(mesh: Any) -> np.ndarray:
    return read_array(mesh.vertices, "co", np.float32, 3)


def mesh_triangles(mesh: Any) -> np.ndarray:
    return read_array(mesh.loop_triangles, "vertices", np.int32, 3)


def placed(vertices: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Rotated and scaled by the matrix, without its translation."""
    return (vertices[:, None, :] * matrix[:3, :3]).sum(axis=2)


def facing_out(triangles: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A mirrored object's faces still face the way that they are drawn."""
    return triangles[:, ::-1] if np.isfinite(matrix).all() and np.linalg.det(matrix[:3, :3]) < 0 else triangles


def triangle_count(mesh: Any) -> int:
    """Without triangulating the mesh."""
    return len(mesh.loops) - 2 * len(mesh.polygons)


def mesh_edges(mesh: Any, loose_only: bool = False) -> np.ndarray:
    """Each with its lower vertex first."""
    edges = read_array(mesh.edges, "vertices", np.int32, 2)
    if loose_only:
        edges = np.delete(edges, read_array(mesh.loops, "edge_index", np.int32), axis=0)
    return np.sort(edges, axis=1)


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
