"""What boids can sit on: a mesh's faces and loose edges, the surface that a curve renders with, or a bare curve."""

import numpy as np
from bpy.types import Object

from ...errors import FlockError
from ...solver.behaviours.perch.shape import STEEPEST
from ..meshes import group_weights, mesh_edges
from ..units import tidy
from .shapes import Data, Evaluated, evaluated_mesh, surface, wires

IMPORTED_GROUP = "Density"


def shape(shown: Evaluated) -> Data:
    obj = shown.obj
    if obj.original.type != "CURVE":
        if obj.flock.perch.on_edges:
            return wires(shown)
        return {"edges": mesh_edges(evaluated_mesh(obj), loose_only=True)} | surface(shown)
    if not obj.original.data.splines and not obj.original.modifiers:
        return wires(shown)
    solid = surface(shown)
    if not len(solid["faces"]):
        return wires(shown)
    if len(evaluated_mesh(obj).polygons):
        return solid | {"edges": _rim(shown, solid)}
    wire = wires(shown)  # with instances strung on it
    vertices = np.concatenate([wire["vertices"], solid["vertices"]])
    return {"vertices": vertices, "edges": wire["edges"], "faces": solid["faces"] + len(wire["vertices"])}


def _rim(shown: Evaluated, solid: Data) -> np.ndarray:
    """The upper edge of a curve that is extruded into an upright ribbon, which has no face to sit on."""
    vertices, faces = solid["vertices"], solid["faces"]
    up = np.array(shown.obj.matrix_world.decompose()[1].to_matrix(), float)[2]
    a, b, c = vertices[faces].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    if (np.abs((normals * up).sum(axis=1)) > STEEPEST * np.linalg.norm(normals, axis=1)).any():
        return np.zeros((0, 2), np.int64)
    sides = np.concatenate([np.roll(faces, turn, axis=1) for turn in range(3)])
    _, first, uses = np.unique(np.sort(sides[:, :2], axis=1), axis=0, return_index=True, return_counts=True)
    sides = sides[first[uses == 1]]
    start, end, inner = vertices[sides].transpose(1, 0, 2)
    outward = np.cross(np.cross(end - start, inner - start), start - end)
    rise = (outward * up).sum(axis=1) * (-1 if shown.obj.flock.perch.hang else 1)
    return sides[rise > STEEPEST * np.linalg.norm(outward, axis=1), :2]


def density(shown: Evaluated, read: Data) -> Data:
    """From its vertex group. What it instances comes after its own vertices, and is in no group."""
    obj, name = shown.obj.original, shown.obj.flock.perch.vertex_group
    if not name or obj.type != "MESH":
        return {}
    if name not in obj.vertex_groups:
        raise FlockError(f"'{obj.name}' has no vertex group '{name}'; choose another under Direction, in Seats")
    weights = np.zeros(len(read["vertices"]))
    of_part = group_weights(shown.obj, evaluated_mesh(shown.obj), name)
    weights[: len(of_part)] = np.clip(of_part, 0, 1)
    return {"density": tidy(weights, 6).tolist()}


def give_density(obj: Object, weights: tuple[float, ...]) -> None:
    if weights:
        group = obj.vertex_groups.new(name=IMPORTED_GROUP)
        for at, weight in enumerate(weights):
            group.add([at], weight, "REPLACE")
        obj.flock.perch.vertex_group = group.name
