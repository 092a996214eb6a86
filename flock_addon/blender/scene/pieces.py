"""One mesh, or one instance of a mesh, through time, and its form in a shot."""

import hashlib
from bisect import bisect
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mathutils import Matrix

from ...shot.keyed import Keyed, LazyShapes
from ..meshes import facing_out, placed
from ..units import tidy
from .shapes import Data, joined
from .spool import Spool
from .timeline import keyed, needed_keys

PROBED_VERTICES = 64
LONGEST_DETOUR = 1.25  # of the straight way between two samples; a third of a turn makes less


@dataclass(eq=False)
class Shape:
    """A mesh's vertices. Only its first and its latest shape are held in memory."""

    vertices: np.ndarray
    place: int | None = None  # in the spool


@dataclass(eq=False)
class Piece:
    triangles: np.ndarray
    first: Shape
    latest: Shape
    spool: Spool
    may_move: bool
    may_deform: bool
    moves: bool = False
    frames: list[float] = field(default_factory=list)
    matrices: list[np.ndarray] = field(default_factory=list)
    places: list[int | None] = field(default_factory=list)
    reach: Any = 0.0  # the largest coordinate of its later shapes

    @property
    def deforms(self) -> bool:
        return self.latest is not self.first

    def add(self, frame: float, matrix: np.ndarray, shape: Shape) -> None:
        if self.matrices:
            is_same = np.array_equal(matrix, self.matrices[-1])
            matrix, self.moves = self.matrices[-1] if is_same else matrix, self.moves or not is_same
        if shape is not self.latest:
            self.latest, self.moves, self.reach = shape, True, np.maximum(self.reach, np.abs(shape.vertices).max())
        self.frames.append(frame)
        self.matrices.append(matrix)
        self.places.append(shape.place)

    def stay(self, frames: list[float]) -> None:
        self.frames += frames
        self.matrices += self.matrices[-1:] * len(frames)
        self.places += self.places[-1:] * len(frames)

    def vertices_at(self, row: int) -> np.ndarray:
        place = self.places[row]
        return self.first.vertices if place is None else self.spool.read(place, len(self.first.vertices))

    def detour(self, frame: float, matrix: np.ndarray, vertices: np.ndarray) -> float:
        """The metres by which this pose lies off the way between the samples on either side of it."""
        if not 0 < (row := bisect(self.frames, frame)) < len(self.frames):
            return 0.0
        poses = [(self.matrices[at], self.vertices_at(at)) for at in (row - 1, row)] + [(matrix, vertices)]
        stride = len(vertices) // PROBED_VERTICES + 1
        before, after, between = (placed(shape[::stride], matrix) + matrix[:3, 3] for matrix, shape in poses)
        there, on, straight = np.linalg.norm([between - before, after - between, after - before], axis=2)
        return float((there + on - LONGEST_DETOUR * straight).max() / 2)


def still_mesh(pieces: list[Piece]) -> Data:
    origin = pieces[0].matrices[0][:3, 3]
    shift = np.column_stack([np.zeros((3, 3)), origin])
    parts = ((piece.first.vertices, piece.triangles, piece.matrices[0][:3] - shift) for piece in pieces)
    return {"location": tidy(origin), **joined(parts)}


def shared_mesh(piece: Piece, metres: float) -> Data:
    return {"vertices": tidy(piece.first.vertices.astype(float) * metres), "faces": piece.triangles}


def instances_of(pieces: list[Piece], metres: float) -> np.ndarray:
    return tidy(np.array([piece.matrices[0][:3] for piece in pieces]) / [metres, metres, metres, 1])


def gathered(obstacles: list[Data]) -> list[Data]:
    """Makes one obstacle of all that show the same shared mesh to the same flocks."""
    groups: dict[Any, list[Data]] = {}
    for at, obstacle in enumerate(obstacles):
        key = (id(obstacle["vertices"]), *obstacle["flocks"]) if "instances" in obstacle else at
        groups.setdefault(key, []).append(obstacle)

    def merged(group: list[Data]) -> Data:
        instances = np.concatenate([obstacle["instances"] for obstacle in group])
        return group[0] | {"name": f"{group[0]['name']} and its copies", "instances": instances}

    return [merged(group) if len(group) > 1 else group[0] for group in groups.values()]


def moving_mesh(piece: Piece) -> Data:
    matrices, frames = np.array(piece.matrices), piece.frames
    mesh = {
        "location": keyed(frames, list(tidy(matrices[:, :3, 3]))),
        "faces": facing_out(piece.triangles, matrices[0]),
    }
    first = matrices[0, :3, :3]
    if not piece.deforms and np.isfinite(matrices).all() and np.linalg.det(first):
        turns = matrices[:, :3, :3] @ np.linalg.inv(first)
        if np.allclose(turns @ turns.transpose(0, 2, 1), np.eye(3), atol=1e-4):
            rotations = [np.round(Matrix(turn.tolist()).to_quaternion()[:], 7) for turn in turns]
            return mesh | {"rotation": keyed(frames, rotations), "vertices": tidy(placed(piece.first.vertices, first))}
    return mesh | {"vertices": _changing_vertices(piece, matrices[:, :3, :3])}


def _changing_vertices(piece: Piece, stretches: np.ndarray) -> Any:
    def shape(row: int) -> np.ndarray:
        return tidy(placed(piece.vertices_at(row), stretches[row]))

    places, first = np.array([-1 if place is None else place for place in piece.places], np.int64), piece.first.vertices
    rows = needed_keys((places[1:] != places[:-1]) | (stretches[1:] != stretches[:-1]).any(axis=(1, 2)))
    if not len(rows):
        return shape(0)
    reach = 3 * np.abs(stretches).max() * np.maximum(piece.reach, np.abs(first).max())
    content = (first.tobytes(), stretches[rows].tobytes(), places[rows].tobytes(), piece.spool.digest.digest())
    digest = hashlib.sha256(b"".join(content)).hexdigest()
    shapes: Any = LazyShapes((len(rows), len(first), 3), lambda at: shape(rows[at]), float(reach), digest)
    return Keyed(np.array(piece.frames)[rows], shapes)
