"""Obstacles as the solver holds them: all still ones as one body, and a body for each that moves or deforms."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any, TypeVar, cast

import numpy as np

from ...shot.placed import Obstacle
from ...spatial.bvh import BVH
from ...spatial.cells import OCTANTS
from ...spatial.instanced import InstancedBVH, Instances, Tree
from ...spatial.sdf import DistanceField, SparseField
from ...spatial.triangles import barycentric
from ...spatial.vectors import TINY, length
from ..clock import Clock, Pose, PoseTrack, Track
from .footprint import POSES_KEPT

Kept = TypeVar("Kept")
Labelled = tuple[str, Obstacle]


class Recent:
    """Keeps the last few things made."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.items: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        if key not in self.items:
            while len(self.items) >= self.most:
                self.items.popitem(last=False)
            self.items[key] = make()
        self.items.move_to_end(key)
        return self.items[key]


class PreparedMesh:
    """What is costly to work out from a mesh, and depends on nothing else in a take."""

    def __init__(self, corners: np.ndarray, shared: Sequence[Instances] = ()) -> None:
        self.bvh: Tree = InstancedBVH(corners, shared) if shared else BVH(corners)
        self.sdfs, self.routes = Recent(4), Recent(8)

    def sdf(self, cell: float, reach: float) -> DistanceField:
        kind = SparseField if isinstance(self.bvh, InstancedBVH) else DistanceField
        return self.sdfs.get((cell, reach), lambda: kind(self.bvh, cell, reach))


still_sets = Recent(3)


class Body:
    """Queries take points in the body's own space, where a rigid one never changes."""

    moves = False

    def __init__(self, mesh: PreparedMesh, cell: float, reach: float) -> None:
        self.mesh, self.sdf = mesh, mesh.sdf(cell, reach)

    def label(self, triangle: int) -> str:
        raise NotImplementedError

    def bvh(self, time: float) -> Tree:
        return self.mesh.bvh

    def to_local(self, points: np.ndarray, time: float) -> np.ndarray:
        return points

    def to_world(self, points: np.ndarray, time: float) -> np.ndarray:
        return points

    def turned(self, directions: np.ndarray, time: float) -> np.ndarray:
        """From local to world."""
        return directions

    def carried(self, points: np.ndarray, start: float, end: float, reach: float) -> np.ndarray:
        """Local points at `end` that have kept their place beside the surface since they were at world `points`."""
        return self.to_local(points, start)

    def shift(self, points: np.ndarray, start: float, end: float) -> np.ndarray:
        """The most that the surface moves past each world point."""
        return length(self.to_local(points, end) - self.to_local(points, start))

    def turn(self, start: float, end: float) -> float:
        """Radians."""
        return 0.0

    def signed(self, points: np.ndarray, time: float) -> tuple[np.ndarray, np.ndarray]:
        return self.sdf.signed(points)

    def signed_at(self, points: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `signed`, with a time for each point."""
        return self.sdf.signed(points)

    def free_radius(self, points: np.ndarray) -> np.ndarray:
        return self.sdf.free_radius(points)

    def within(self, start: np.ndarray, end: np.ndarray, margin: float, time: float) -> np.ndarray:
        """Indices of the local segments that come near the body's box."""
        bvh = self.bvh(time)
        return _overlapping(np.minimum(start, end), np.maximum(start, end), bvh.low - margin, bvh.high + margin)


def _overlapping(lows: np.ndarray, highs: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Indices of the boxes that touch that one."""
    x, y, z = (highs >= low) & (lows <= high)
    return (x & y & z).nonzero()[0]


def _box_round(lows: np.ndarray, highs: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.minimum.reduce(lows, 1, keepdims=True), np.maximum.reduce(highs, 1, keepdims=True)
    return low - margin, high + margin


class StillBody(Body):
    """Obstacles as they stand at one time."""

    def __init__(self, obstacles: list[Labelled], clock: Clock, time: float, cell: float, reach: float) -> None:
        obstacles = sorted(
            obstacles, key=lambda labelled: labelled[1].instances is not None
        )  # as the tree numbers triangles
        pieces, shared = [np.zeros((3, 3, 0))], []
        for _, obstacle in obstacles:
            pose, vertices = PoseTrack(obstacle, clock).at(time), Track(obstacle.vertices, clock).at(time).T
            faces = obstacle.faces.triangles(obstacle.vertices.values[0]).T
            if obstacle.instances is None:
                pieces.append(pose.to_world(vertices)[:, faces].transpose(1, 0, 2))
            else:
                matrices = pose.turned(obstacle.instances.transpose(1, 0, 2)).transpose(1, 0, 2).copy()
                matrices[:, :, 3] += pose.origin.T
                shared.append(Instances(np.ascontiguousarray(vertices[:, faces].transpose(1, 0, 2)), matrices))
        corners = np.ascontiguousarray(np.concatenate(pieces, axis=2))
        key = tuple(hashlib.sha256(array.data).digest() for array in (corners, *chain(*shared)))
        super().__init__(still_sets.get(key, lambda: PreparedMesh(corners, shared)), cell, reach)
        self.labels = [label for label, _ in obstacles]
        self.ends = np.cumsum([obstacle.triangle_count * obstacle.copies for _, obstacle in obstacles], dtype=np.int64)
        whole = [(self.mesh.bvh.low[:, 0], self.mesh.bvh.high[:, 0])]
        boxes = (
            whole if shared else [(piece.min(axis=(0, 2)), piece.max(axis=(0, 2))) for piece in pieces if piece.size]
        )
        self._boxes = np.array(boxes or whole).transpose(1, 2, 0).copy()

    def label(self, triangle: int) -> str:
        return self.labels[self.ends.searchsorted(triangle, side="right")]

    def within(self, start: np.ndarray, end: np.ndarray, margin: float, time: float) -> np.ndarray:
        """Only the obstacles by the segments count, since one box round a ground and a tower holds the whole sky."""
        if self._boxes.shape[2] == 1 or not start.size:
            return super().within(start, end, margin, time)
        lows, highs = np.minimum(start, end), np.maximum(start, end)
        if not len(near := _overlapping(self._boxes[0], self._boxes[1], *_box_round(lows, highs, margin))):
            return near
        low, high = self._boxes.take(near, axis=2)
        return _overlapping(lows, highs, *_box_round(low, high, margin))


class RigidBody(Body):
    moves = True

    def __init__(self, labelled: Labelled, clock: Clock, cell: float, reach: float) -> None:
        self.name, obstacle = labelled
        self.poses, self._poses = PoseTrack(obstacle, clock), Recent(64)
        self.faces = obstacle.faces.triangles(obstacle.vertices.values[0])
        corners, matrices = self.corners(obstacle.vertices.values[0]), obstacle.instances
        mesh = (
            PreparedMesh(corners)
            if matrices is None
            else PreparedMesh(corners[..., :0], [Instances(corners, matrices)])
        )
        super().__init__(mesh, cell, reach)

    def corners(self, vertices: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(vertices[self.faces].transpose(1, 2, 0))

    def label(self, triangle: int) -> str:
        return self.name

    def to_local(self, points: np.ndarray, time: float) -> np.ndarray:
        return self._pose(time).to_local(points)

    def to_world(self, points: np.ndarray, time: float) -> np.ndarray:
        return self._pose(time).to_world(points)

    def turned(self, directions: np.ndarray, time: float) -> np.ndarray:
        return self._pose(time).turned(directions)

    def outline(self, time: float) -> np.ndarray:
        """The corners of its box, in the world."""
        bvh = self.bvh(time)
        return self.to_world(bvh.low + (bvh.high - bvh.low) * OCTANTS[:, 0], time)

    def _pose(self, time: float) -> Pose:
        return self._poses.get(time, lambda: self.poses.at(time))

    def turn(self, start: float, end: float) -> float:
        first, last = self.poses.rotation.at(start), self.poses.rotation.at(end)
        cosine = abs((first * last).sum()) / np.sqrt((first * first).sum() * (last * last).sum())
        return 2 * float(np.arccos(min(cosine, 1)))


class DeformingBody(RigidBody):
    """No table can serve a mesh that changes, so every query goes to a bvh of the pose at that time."""

    def __init__(self, labelled: Labelled, clock: Clock, cell: float, reach: float) -> None:
        super().__init__(labelled, clock, cell, reach)
        self.vertices, self.reach, self._bvhs = Track(labelled[1].vertices, clock), reach, Recent(POSES_KEPT)

    def bvh(self, time: float) -> BVH:
        order = cast(BVH, self.mesh.bvh).order  # what deforms has no instances
        return self._bvhs.get(time, lambda: BVH(self.corners(self.vertices.at(time)), order))

    def shift(self, points: np.ndarray, start: float, end: float) -> np.ndarray:
        return super().shift(points, start, end) + length((self.vertices.at(end) - self.vertices.at(start)).T).max()

    def carried(self, points: np.ndarray, start: float, end: float, reach: float) -> np.ndarray:
        local, before, after = self.to_local(points, start), self.bvh(start), self.bvh(end)
        reach += float(np.abs(self.vertices.at(end) - self.vertices.at(start)).max()) * 2
        near = self.within(local, local, reach, start)
        closest = before.closest(local[:, near], reach)
        found = closest.triangle >= 0
        then, now = (bvh.triangles[:, closest.triangle[found]] for bvh in (before, after))
        u, v = barycentric(then, closest.point[:, found])
        shift = now - then
        local[:, near[found]] += shift[:3] + shift[3:6] * u + shift[6:] * v
        return local

    def signed(self, points: np.ndarray, time: float) -> tuple[np.ndarray, np.ndarray]:
        closest = self.bvh(time).closest(points.astype(float), self.reach)
        away = points - closest.point
        return away / np.maximum(length(away), TINY), closest.distance

    def signed_at(self, points: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        normal, distance = np.empty_like(points), np.empty_like(points[0])
        for time in np.unique(times).tolist():
            normal[:, times == time], distance[times == time] = self.signed(points[:, times == time], time)
        return normal, distance

    def free_radius(self, points: np.ndarray) -> np.ndarray:
        return np.zeros(points.shape[1])
