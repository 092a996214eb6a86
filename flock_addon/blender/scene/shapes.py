"""The shapes of emitters, paths, networks and perches, on the object's own axes and at its scale."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from ...errors import FlockError
from ...memory import require_memory
from ..meshes import facing_out, mesh_edges, mesh_instances, mesh_of, mesh_triangles, mesh_vertices, placed, read_array
from ..units import tidy
from .splines import is_reshaped, line_of, spline_points

Data = dict[str, Any]  # a part of a shot, in the form of a shot file
Part = tuple[np.ndarray, np.ndarray, np.ndarray]  # vertices, triangles and a matrix
BYTES_PER_TRIANGLE = 400
MESHABLE = ("CURVE", "SURFACE", "FONT")


class Evaluated(NamedTuple):
    obj: Object
    depsgraph: Depsgraph
    metres: float  # to a Blender unit

    @property
    def stretch(self) -> np.ndarray:
        """Its world matrix, less the rotation and location."""
        return self.relative(self.obj.matrix_world)[:, :3]

    def relative(self, matrix: Any) -> np.ndarray:
        """The top three rows of a world matrix, from its location and on its axes."""
        location, rotation, _ = self.obj.matrix_world.decompose()
        shifted = np.array(matrix, float)[:3] - np.outer(location[:], [0, 0, 0, 1])
        return np.array(rotation.to_matrix(), float).T @ shifted * self.metres


def evaluated_mesh(obj: Object) -> Any:
    """Of a mesh, or of the faces that a curve or a text is drawn with."""
    mesh = mesh_of(obj) if obj.type == "MESH" else obj.to_mesh() if obj.type in MESHABLE else None
    if mesh is None:
        raise FlockError(f"'{obj.name}' has no shape; give its role to a mesh")
    return mesh


def surface(shown: Evaluated) -> Data:
    """With its instances."""
    parts = _instances(shown)
    if shown.obj.type == "MESH" or not parts:  # a curve's own faces are among its instances
        mesh = evaluated_mesh(shown.obj)
        parts.insert(0, (mesh_vertices(mesh), mesh_triangles(mesh), shown.relative(shown.obj.matrix_world)))
    total = sum(len(triangles) for _, triangles, _ in parts)
    subject = f"The {total:,} triangles of '{shown.obj.name}'"
    require_memory(total * BYTES_PER_TRIANGLE, subject, "Give its role to a lighter mesh")
    return joined(parts)


def joined(parts: Iterable[Part]) -> Data:
    """As one mesh."""
    all_vertices, faces, count = [], [], 0
    for vertices, triangles, matrix in parts:
        all_vertices.append(placed(vertices, matrix) + matrix[:3, 3])
        faces.append(facing_out(triangles, matrix) + count)
        count += len(vertices)
    return {"vertices": tidy(np.concatenate(all_vertices)), "faces": np.concatenate(faces)}


def _instances(shown: Evaluated) -> list[Part]:
    owner, meshes, found = shown.obj.original, {}, []
    if owner.is_instancer or any(modifier.type == "NODES" for modifier in owner.modifiers):
        for instance in mesh_instances(shown.depsgraph, owner):
            mesh = instance.object.data
            if (pointer := mesh.as_pointer()) not in meshes:
                meshes[pointer] = mesh_vertices(mesh), mesh_triangles(mesh)
            found.append((*meshes[pointer], shown.relative(instance.matrix_world)))
    return found


def wires(shown: Evaluated) -> Data:
    """The edges of a mesh, or all the splines of a curve."""
    obj = shown.obj
    if obj.original.type == "CURVE" and not is_reshaped(obj.original):
        lines = [spline_points(spline)[:, :3] for spline in obj.original.data.splines]
        vertices = np.concatenate([np.zeros((0, 3)), *lines])
        starts = np.delete(np.arange(len(vertices)), np.cumsum([len(line) for line in lines], dtype=int) - 1)
        edges = np.array([starts, starts + 1]).T
    else:
        mesh = evaluated_mesh(obj)
        vertices = mesh_vertices(mesh)
        edges = mesh_edges(mesh)
    return {"vertices": tidy(placed(vertices, shown.stretch)), "edges": edges}


def filled(shown: Evaluated) -> Data:
    """Its faces, or its edges if it has none."""
    shape = surface(shown)
    if len(shape["faces"]):
        return shape | {"edges": []}
    return shape | {"edges": read_array(evaluated_mesh(shown.obj).edges, "vertices", np.int32, 2)}


def line(shown: Evaluated) -> Data:
    obj, curve = shown.obj, shown.obj.original
    if curve.type != "CURVE" or len(curve.data.splines) != 1:
        raise FlockError(f"'{obj.name}' must be a curve with one spline; separate any others into curves of their own")
    points, scale = line_of(obj, shown.depsgraph), np.abs(obj.matrix_world.to_scale()[:]).mean()
    return {"points": tidy(placed(points[:, :3], shown.stretch)), "radii": tidy(points[:, 3] * scale, 6).tolist()}


def offsets(shown: Evaluated) -> Data:
    """From the curve's first point, with its X axis as ahead."""
    if shown.obj.flock.pattern.shape != "offsets":
        return {}
    points = line(shown)["points"]
    return {"offsets": tidy(points[1:] - points[0])}
