"""The parts of a perch that can be sat on, and where a seat is as the perch moves and deforms.

A seat is the place of a boid's feet, on the perch's own axes and in its first shape. It goes with one `element`: a
triangle that is level enough, or an edge.
"""

import numpy as np

from ....shot.direction import Perch
from ....spatial.bvh import BVH
from ....spatial.triangles import barycentric
from ....spatial.vectors import UP, cross, dot, length, unit
from ...clock import Clock, PoseTrack, Track

STEEPEST = 0.5  # the cosine of 60°
COMPASS = np.exp(1j * np.linspace(0, np.pi, 12, endpoint=False))


class PerchShape:
    def __init__(self, perch: Perch, clock: Clock) -> None:
        self.perch, self.pose, self._vertices = perch, PoseTrack(perch, clock), Track(perch.stored("vertices"), clock)
        self.up = UP * (-1 if perch.hang else 1)  # from the feet to the body, in the world
        self.axes = self.pose.at(0).matrix.T  # the world's, as they are at first
        self.side = self.axes[:, 2:] * self.up[2]
        faces = perch.faces.triangles(perch.vertices)
        a, b, c = corners = _corners(perch.vertices, faces)
        self.solid = BVH(corners) if len(faces) else None
        facing = cross(b - a, c - a)
        tilt = dot(unit(facing), self.side)
        # A single-sided floor serves whichever way it was drawn; a solid has a top and an underside.
        tilt *= 1 if (tilt >= STEEPEST).any() else -1
        is_level, wires = tilt >= STEEPEST, np.ones(len(perch.edges))
        self.elements = np.concatenate([faces[is_level], perch.edges[:, [0, 1, 1]]]).astype(np.int64)
        self.tilts, self.areas = np.r_[tilt[is_level], wires], np.r_[length(facing)[is_level] / 2, 0 * wires]
        self.bvh = self.bvh_at(-np.inf) if len(self.elements) else None
        self._density = np.array(perch.density)

    def bvh_at(self, time: float) -> BVH:
        return BVH(_corners(self._vertices.at(time), self.elements))

    def blended(self, values: np.ndarray, bvh: BVH, points: np.ndarray, element: np.ndarray) -> np.ndarray:
        """Values that are given for each corner of each point's element, at the points."""
        u, v = barycentric(bvh.triangles.take(element, axis=1), points)
        return values[0] * (1 - u - v) + values[1] * u + values[2] * v

    def density(self, seats: np.ndarray, element: np.ndarray) -> np.ndarray:
        if not self.bvh or not len(self._density):
            return np.ones(len(element))
        return self.blended(self._density[self.elements[element].T], self.bvh, seats, element)

    def shift(self, points: np.ndarray, element: np.ndarray, time: float, bvh: BVH | None = None) -> np.ndarray:
        """How far deforming has carried each seat; or each point on the shape that this `bvh` has."""
        if not self.perch.shape_keys or not (bvh := bvh or self.bvh):
            return np.zeros_like(points)
        corners = self.elements[element]
        return self.blended(
            _corners(self._vertices.at(time), corners) - _corners(self.perch.vertices, corners), bvh, points, element
        )

    def feet(self, seats: np.ndarray, element: np.ndarray, time: float) -> np.ndarray:
        """In the world."""
        return self.pose.at(time).to_world(seats + self.shift(seats, element, time))

    def normals(self, element: np.ndarray, time: float) -> np.ndarray:
        """In the world, on the side where boids sit. That of an edge is straight up."""
        a, b, c = _corners(self._vertices.at(time), self.elements[element])
        normal = unit(self.pose.at(time).turned(cross(b - a, c - a)))
        return np.where(normal.any(axis=0), normal * np.copysign(1, dot(normal, self.up)), self.up)

    def smooth_normals(self, seats: np.ndarray, element: np.ndarray, time: float) -> np.ndarray:
        """As `normals`, but blended across each face, so that a boid does not jerk as it moves to the next."""
        assert self.bvh
        around = np.flatnonzero(np.isin(self.elements, self.elements[element]).any(axis=1))
        at_vertices = np.zeros((len(self.perch.vertices), 3))
        np.add.at(at_vertices, self.elements[around], self.normals(around, time).T[:, None])
        return unit(self.blended(_corners(unit(at_vertices.T).T, self.elements[element]), self.bvh, seats, element))

    def crosswise(self, seats: np.ndarray, span: float) -> np.ndarray:
        """On a wire, a branch or a ridge, the level direction across it; zero on a surface."""
        assert self.bvh
        ways = (self.axes[:, :1] * COMPASS.real + self.axes[:, 1:2] * COMPASS.imag)[..., None]
        ends = seats[:, None] + np.concatenate([ways, -ways], axis=1) * span
        flat = ends.reshape(3, -1)
        miss = self.bvh.closest(flat, 2 * span).point - flat
        overhang = length(miss - self.side * dot(miss, self.side)).reshape(2, len(COMPASS), -1)
        is_narrow = overhang.min(axis=0).max(axis=0, initial=0) > 0.45 * span
        along = ways[:, overhang.sum(axis=0).argmin(axis=0), 0]
        return cross(along, self.side) * is_narrow


def _corners(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(vertices[triangles].transpose(1, 2, 0))
