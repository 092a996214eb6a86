"""Alembic: a transform for each boid, and cached vertices for each wingbeat. Boids that share one are instances."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bpy.types import Mesh, Object

from ...take import Job
from ..creatures.blending import Drive
from ..meshes import read_array
from .bodies import new_body, normals_of
from .groups import Group, groups_of
from .ogawa import Archive, Node, Property, inline_metadata
from .shapes import posed
from .source import Source
from .tracks import batches_of, matrices_of, y_up

TO_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)  # for rows of points
MOST_POINTS = 250_000  # that are posed at once
# With the flags that Alembic gives a string, a list of unsigned integers and a boolean.
INSTANCE_SOURCE = Property(".instanceSource", 0x14C1)
CHANNELS, NOT_IDENTITY = Property(".animChans", 0x1452), Property("isNotConstantIdentity", 0x1401)
MOVING_CHANNELS = np.flatnonzero(np.arange(16) % 4 < 3).astype("<u4")  # of a matrix


class AlembicWriter:
    def __init__(self, source: Source) -> None:
        self.source = source

    def making_bodies(self) -> Job[list[Object]]:
        pending, groups = self.source.pending, (yield from groups_of(self.source, self.source.casts))
        self.bodies = {group: new_body(pending.copy(group.body.mesh), group.slots, pending) for group in groups}
        for body in self.bodies.values():
            body.location.x = 1  # or its transform would have no values to replace
        return list(self.bodies.values())

    def adding_boids(self, bodies: Path, path: Path) -> Job[None]:
        plan, boids = self.source.plan, []
        with bodies.replace(path).open("r+b") as file:
            archive = Archive(file)
            templates = {node.name: node for node in archive.children(archive.top)}
            frames = plan.span.file_frames
            moves = _sampling(archive, frames, self.source.fps)
            if plan.has_subframes and self.bodies:
                frames = next(iter(self.bodies)).cast.subframes
            beats = _sampling(archive, frames, self.source.fps) if plan.has_subframes else moves
            for group, body in self.bodies.items():
                writer = _GroupWriter(archive, templates[body.name], group)
                for boid in writer.boids(moves, beats, frames if plan.wings else frames[:0]):
                    boids.append(boid)
                    yield len(boids) / plan.count
            archive.finish(archive.node(archive.top, [], boids))


def _sampling(archive: Archive, frames: np.ndarray, fps: float) -> int:
    step = frames[1] - frames[0] if len(frames) > 1 else 1
    return archive.add_sampling(frames[0] / fps, step / fps, len(frames))


class _GroupWriter:
    def __init__(self, archive: Archive, template: Node, group: Group) -> None:
        self.archive, self.template, self.group = archive, template, group
        (self.mesh,) = archive.children(template)
        self.face_sets, self.geometry = archive.children(self.mesh), archive.properties(self.mesh)[".geom"]
        self.transform = archive.properties(template)[".xform"]

    def boids(self, moves: int, beats: int, wing_frames: np.ndarray) -> Iterator[Node]:
        """`moves` and `beats` are the samplings of the transforms, and of the wings on their frames."""
        archive, group, parts = self.archive, self.group, self.archive.properties(self.transform)
        # Readers take the transform's times from this.
        inherits = parts[".inherits"]._replace(samples=len(group.cast.frames), sampling=moves)
        fixed = [inherits, parts[".ops"], archive.sampled(NOT_IDENTITY, np.ones(1, bool))]
        fixed.append(archive.sampled(CHANNELS, MOVING_CHANNELS[None]))
        all_matrices = (each for batch in batches_of(group.tracks) for each in matrices_of(y_up(batch)).swapaxes(2, 3))
        instances: dict[int, Node] = {}
        for name, matrices, beat in zip(group.names, all_matrices, group.beats.tolist(), strict=True):
            name, beat = _object_name(name), beat if len(wing_frames) else 0
            if not (mesh := instances.get(beat)):
                mesh = self._beating(beat, beats, wing_frames) if len(wing_frames) else self.mesh
                source = np.frombuffer(f"/{name}/{mesh.name}\0".encode(), np.uint8)[None]
                instance = mesh._replace(metadata=inline_metadata("isInstance=1"))
                instances[beat] = archive.node(instance, [archive.sampled(INSTANCE_SOURCE, source)])
            transform = archive.compound(self.transform, [*fixed, archive.sampled(parts[".vals"], matrices, moves)])
            yield archive.node(self.template._replace(name=name), [transform], [mesh])

    def _beating(self, beat: int, sampling: int, frames: np.ndarray) -> Node:
        archive, body, radius = self.archive, self.group.body, self.group.cast.asset.radius
        drive, step = self.group.drive(beat, frames), MOST_POINTS // max(len(body.mesh.vertices), 1) + 1
        runs = (slice(first, first + step) for first in range(0, len(frames), step))
        points, normals = np.empty((len(frames), len(body.mesh.vertices), 3), np.float32), []
        parts = archive.properties(self.geometry)
        for rows in runs:
            shapes = posed(body, Drive(*(values[rows] for values in drive)), radius)
            np.matmul(shapes.reshape(-1, 3), TO_Y_UP, out=points[rows].reshape(-1, 3))
            normals += [normals_of(body.mesh, shape) for shape in shapes] if "N" in parts else []
        bounds = np.array([[points.min(axis=0).min(axis=0), points.max(axis=0).max(axis=0)]], float)
        samples = {"P": points, ".selfBnds": bounds}
        if normals:  # a smooth mesh has none
            samples["N"] = np.take(normals, _reversed_corners(body.mesh), axis=1) @ TO_Y_UP
        parts |= {name: archive.sampled(parts[name], values, sampling) for name, values in samples.items()}
        for name in (".selfBnds", ".faceIndices", ".faceCounts"):
            parts[name] = parts[name]._replace(samples=len(frames), sampling=sampling)
        return archive.node(self.mesh, [archive.compound(self.geometry, parts.values())], self.face_sets)


def _reversed_corners(mesh: Mesh) -> np.ndarray:
    """Alembic's faces wind the other way."""
    starts, totals = (read_array(mesh.polygons, name, np.int32) for name in ("loop_start", "loop_total"))
    return np.repeat(2 * starts + totals - 1, totals) - np.arange(len(mesh.loops))


def _object_name(name: str) -> str:
    """As Blender's exporter makes it."""
    return name.translate(str.maketrans(" .:/", "____"))
