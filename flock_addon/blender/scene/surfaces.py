"""Objects as evaluated, instances and all, as the shot's triangle meshes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.collision.footprint import Load, require_memory_for, worth_sharing
from ..meshes import mesh_of, mesh_triangles, mesh_vertices, triangle_count
from .obstacles import Counted
from .pieces import Piece, Shape, instances_of, moving_mesh, shared_mesh, still_mesh
from .resting import Resting
from .spool import Spool, require_disk
from .timeline import Animated

BYTES_PER_TRIANGLE, BYTES_PER_PIECE, BYTES_PER_KEY = 60, 1000, 900  # to read, besides what the solver takes
MANY_PIECES = 50_000
FACELESS = ("CURVES", "POINTCLOUD", "VOLUME")
# Warnings, after the obstacle's name.
UNSTEADY = "gains or loses vertices; boids know only those that it starts with"
TOO_FAST = "moves too fast between frames to be followed; make a still proxy round it the obstacle instead"
HAS_NO_SURFACE = "has hair, points or a volume, which boids fly through"


@dataclass(frozen=True)
class ObstacleMeshes:
    meshes: list[dict[str, Any]]
    faults: tuple[str, ...]


class Surfaces:
    def __init__(self, owners: dict[Object, Counted], metres: float) -> None:
        self.owners, self.metres, self.animated = owners, metres, Animated(set(), set())
        self.pieces: dict[Object, dict[Any, Piece]] = defaultdict(dict)
        self._faults: dict[Object, dict[str, None]] = defaultdict(dict)
        self._spool = Spool()
        self._resting: Resting
        self._sampled: list[float] = []  # since the first frame

    @property
    def is_animated(self) -> bool:
        pieces = (piece for by_key in self.pieces.values() for piece in by_key.values())
        return not self.animated.in_shape.isdisjoint(self.owners) or any(piece.may_move for piece in pieces)

    def begin(self, depsgraph: Depsgraph, frame: float) -> None:
        self.pieces.clear()
        self._faults.clear()
        meshes: dict[int, tuple[np.ndarray, Shape]] = {}
        by_content: dict[bytes, tuple[np.ndarray, Shape]] = {}  # linked duplicates with modifiers each have a mesh
        for number, (owner, key, instance) in enumerate(self._shown(depsgraph, self.owners), 1):
            shown = instance.object
            if (pointer := shown.data.as_pointer()) not in meshes:
                mesh = mesh_of(shown)
                require_memory_for([Load(f"'{owner.name}'", triangle_count(mesh))])
                triangles, vertices = mesh_triangles(mesh), mesh_vertices(mesh)
                content = hashlib.sha256(triangles.data).digest() + hashlib.sha256(vertices.data).digest()
                meshes[pointer] = by_content.setdefault(content, (triangles, Shape(vertices)))
            (triangles, shape), source = meshes[pointer], {owner, shown.original}
            may_move, may_deform = bool(source & self.animated.at_all), bool(source & self.animated.in_shape)
            self.pieces[owner][key] = piece = Piece(triangles, shape, shape, self._spool, may_move, may_deform)
            piece.add(frame, self._matrix(instance), shape)
            if number % MANY_PIECES == 0:
                self._require_room(0)
        self._require_room(0)
        shared, self._sampled = self._shared(), []
        heavy = {
            owner for owner, by_key in self.pieces.items() if any(piece.first in shared for piece in by_key.values())
        }
        animated = {owner for owner in heavy if any(piece.may_move for piece in self.pieces[owner].values())}
        self._resting = Resting(depsgraph, heavy - animated, animated)

    def sample(self, depsgraph: Depsgraph, frame: float, frames_left: int) -> None:
        if not self.is_animated:
            return
        shapes: dict[tuple[int, Shape], Shape] = {}
        seen: Counter[Object] = Counter()
        is_heavier = False
        for owner, piece, instance in self._known(depsgraph):
            seen[owner] += 1
            if piece.may_move:
                before, key = (piece.moves, piece.deforms), (instance.object.data.as_pointer(), piece.latest)
                if piece.may_deform and key not in shapes:
                    shapes[key] = self._next_shape(mesh_vertices(mesh_of(instance.object)), piece.latest)
                piece.add(frame, self._matrix(instance), shapes[key] if piece.may_deform else piece.latest)
                is_heavier |= before != (piece.moves, piece.deforms)
        self._sampled.append(frame)
        for owner, pieces in self.pieces.items():
            if seen[owner] < len(pieces) and owner not in self._resting.owners:
                self._faults[owner][UNSTEADY] = None
        if is_heavier:
            self._require_room(frames_left)

    def probe(self, depsgraph: Depsgraph, frame: float, tolerance: float) -> None:
        """Between two samples. A blade that turns once a frame is the same on both."""
        for owner, piece, instance in self._known(depsgraph):
            if piece.may_move and TOO_FAST not in self._faults[owner]:
                vertices = mesh_vertices(mesh_of(instance.object)) if piece.may_deform else piece.first.vertices
                if piece.detour(frame, self._matrix(instance), vertices) > tolerance:
                    self._faults[owner][TOO_FAST] = None

    def meshes_of(self, owners: list[Object]) -> list[ObstacleMeshes]:
        """For each: a mesh for all that stands still, one for each shared mesh, and one for each moving piece."""
        shared, found = {shape: shared_mesh(alike[0], self.metres) for shape, alike in self._shared().items()}, []
        for owner in owners:
            pieces, copies = self.pieces[owner].values(), defaultdict(list)
            for piece in (piece for piece in pieces if not piece.moves):
                copies[piece.first if piece.first in shared else None].append(piece)
            meshes = [
                shared[shape] | {"instances": instances_of(alike, self.metres)} if shape else still_mesh(alike)
                for shape, alike in copies.items()
            ]
            meshes += [moving_mesh(piece) for piece in pieces if piece.moves]
            found.append(ObstacleMeshes(meshes, tuple(self._faults[owner])))
        return found

    def _shared(self) -> dict[Shape, list[Piece]]:
        """The meshes that stand still in so many places that the shot holds them once."""
        copies = defaultdict(list)
        for piece in (piece for by_key in self.pieces.values() for piece in by_key.values() if not piece.moves):
            copies[piece.first].append(piece)
        sizes = ((len(alike[0].triangles), len(alike)) for alike in copies.values())
        return dict(compress(copies.items(), worth_sharing(sizes)))

    def _shown(self, depsgraph: Depsgraph, owners: Collection[Object]) -> Iterator[tuple[Object, Any, Any]]:
        """Each mesh with its owner, and a key that it has on every frame."""
        keys = set()
        for instance in depsgraph.object_instances if owners else ():
            # Curves and text show up here as instances of the meshes that they evaluate to.
            owner, shown = (instance.parent or instance.object).original, instance.object
            if owner not in owners or not instance.show_self or not self.owners[owner](shown.original):
                continue
            if shown.type in FACELESS and len(getattr(shown.data, "points", [0])):
                if owner.type not in ("CURVE", "FONT"):
                    self._faults[owner][HAS_NO_SURFACE] = None
            elif shown.type == "MESH" and len(mesh_of(shown).polygons):
                key = (*instance.persistent_id, shown.original.session_uid, owner.session_uid)
                if key not in keys:  # an object may be in a background scene too
                    keys.add(key)
                    yield owner, key, instance

    def _known(self, depsgraph: Depsgraph) -> Iterator[tuple[Object, Piece, Any]]:
        for owner in self._resting.woken(depsgraph):
            for moving in self.pieces[owner].values():
                moving.stay(self._sampled)
        for owner, key, instance in self._shown(depsgraph, self.owners.keys() - self._resting.owners):
            piece, mesh = self.pieces[owner].get(key), mesh_of(instance.object)
            size = len(mesh.vertices), triangle_count(mesh)
            if piece and size == (len(piece.first.vertices), len(piece.triangles)):
                yield owner, piece, instance
            else:
                self._faults[owner][UNSTEADY] = None

    def _matrix(self, instance: Any) -> np.ndarray:
        return np.array(instance.matrix_world, float) * self.metres

    def _next_shape(self, vertices: np.ndarray, latest: Shape) -> Shape:
        return latest if np.array_equal(vertices, latest.vertices) else Shape(vertices, self._spool.add(vertices))

    def _require_room(self, frames_left: int) -> None:
        """Checks memory and disk, assuming that each piece that has moved will move on every remaining frame."""
        loads, deforming, shared = [], {}, self._shared()
        for owner, pieces in self.pieces.items():
            for piece in pieces.values():
                copies = None if piece.moves else shared.get(piece.first)
                count = len(piece.triangles) * (not copies or piece is copies[0])
                more = BYTES_PER_PIECE + count * BYTES_PER_TRIANGLE + piece.moves * frames_left * BYTES_PER_KEY
                loads.append(Load(f"'{owner.name}'", count, piece.moves, piece.deforms, more, int(bool(copies))))
                if piece.deforms:
                    deforming[piece.latest] = len(piece.latest.vertices), owner.name
        require_memory_for(loads)
        if deforming:
            require_disk(max(deforming.values())[1], sum(count for count, _ in deforming.values()), frames_left)
