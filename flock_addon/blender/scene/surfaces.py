"""Objects as evaluated, instances and all, as the shot's triangle meshes."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ..units import tidy
from .timeline import Animated, keyed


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


@dataclass
class Piece:
    """One mesh, or one instance of a mesh, through time."""

    triangles: np.ndarray
    is_animated: bool
    deforms: bool
    frames: list[float] = field(default_factory=list)
    matrices: list[np.ndarray] = field(default_factory=list)
    shapes: list[np.ndarray] = field(default_factory=list)

    @property
    def changes(self) -> bool:
        return any(
            not np.array_equal(item, series[0]) for series in (self.matrices, self.shapes) for item in series[1:]
        )


@dataclass(frozen=True)
class ObstacleMeshes:
    meshes: list[dict[str, Any]]
    changes_topology: bool


class Surfaces:
    def __init__(self, owners: list[Object], metres: float) -> None:
        self.owners, self.metres, self.animated = set(owners), metres, Animated(set(), set())
        self.pieces: dict[Object, dict[Any, Piece]] = defaultdict(dict)
        self.unsteady: set[Object] = set()

    @property
    def is_animated(self) -> bool:
        pieces = (piece for own in self.pieces.values() for piece in own.values())
        return bool(self.owners & self.animated.in_shape) or any(piece.is_animated for piece in pieces)

    def begin(self, depsgraph: Depsgraph, frame: float) -> None:
        self.pieces.clear()
        self._visit(depsgraph, frame, first=True)

    def sample(self, depsgraph: Depsgraph, frame: float) -> None:
        if self.is_animated:
            self._visit(depsgraph, frame, first=False)

    def _visit(self, depsgraph: Depsgraph, frame: float, first: bool) -> None:
        meshes: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        for instance in depsgraph.object_instances if self.owners else ():
            # Curves and text show up here as instances of the meshes that they evaluate to.
            owner, shown = (instance.parent or instance.object).original, instance.object
            if owner not in self.owners or shown.type != "MESH" or not instance.show_self:
                continue
            key, source = (*instance.persistent_id, shown.original), {owner, shown.original}
            piece, mesh = self.pieces[owner].get(key), mesh_of(shown)
            if first:
                if shown.data.as_pointer() not in meshes:
                    meshes[shown.data.as_pointer()] = mesh_vertices(mesh), mesh_triangles(mesh)
                vertices, triangles = meshes[shown.data.as_pointer()]
                if not len(triangles):
                    continue
                piece = Piece(triangles, bool(source & self.animated.at_all), bool(source & self.animated.in_shape))
                self.pieces[owner][key] = piece
            elif piece is None or len(mesh.vertices) != len(piece.shapes[0]):
                if len(mesh.polygons):
                    self.unsteady.add(owner)
                continue
            elif not piece.is_animated:
                continue
            else:
                vertices = mesh_vertices(mesh) if piece.deforms else piece.shapes[0]
                vertices = piece.shapes[-1] if np.array_equal(vertices, piece.shapes[-1]) else vertices
            piece.frames.append(frame)
            piece.matrices.append(np.array(instance.matrix_world, float) * self.metres)
            piece.shapes.append(vertices)

    def meshes_of(self, owner: Object) -> ObstacleMeshes:
        """All that stands still as one mesh, and a mesh for each piece that moves."""
        pieces = list(self.pieces[owner].values())
        moves = [piece.changes for piece in pieces]
        meshes = [_moving(piece) for piece, moving in zip(pieces, moves, strict=True) if moving]
        still = [piece for piece, moving in zip(pieces, moves, strict=True) if not moving]
        return ObstacleMeshes(([_still(still)] if still else []) + meshes, owner in self.unsteady)


def _still(pieces: list[Piece]) -> dict[str, Any]:
    origin, vertices, faces, count = pieces[0].matrices[0][:3, 3], [], [], 0
    for piece in pieces:
        matrix = piece.matrices[0]
        vertices.append(placed(piece.shapes[0], matrix) + (matrix[:3, 3] - origin))
        faces.append(facing_out(piece.triangles, matrix) + count)
        count += len(vertices[-1])
    return {"location": tidy(origin), "vertices": tidy(np.concatenate(vertices)), "faces": np.concatenate(faces)}


def _moving(piece: Piece) -> dict[str, Any]:
    matrices, frames = np.array(piece.matrices), piece.frames
    mesh = {
        "location": keyed(frames, list(tidy(matrices[:, :3, 3]))),
        "faces": facing_out(piece.triangles, matrices[0]),
    }
    first = matrices[0, :3, :3]
    if all(shape is piece.shapes[0] for shape in piece.shapes) and np.isfinite(matrices).all() and np.linalg.det(first):
        turns = matrices[:, :3, :3] @ np.linalg.inv(first)
        if np.allclose(turns @ turns.transpose(0, 2, 1), np.eye(3), atol=1e-4):
            rotations = [np.round(Matrix(turn.tolist()).to_quaternion()[:], 7) for turn in turns]
            return mesh | {"rotation": keyed(frames, rotations), "vertices": tidy(placed(piece.shapes[0], first))}
    shapes = [tidy(placed(shape, matrix)) for shape, matrix in zip(piece.shapes, matrices, strict=True)]
    return mesh | {"vertices": keyed(frames, shapes)}
