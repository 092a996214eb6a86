"""A mesh emitter's surface at any time, on its own axes."""

from typing import NamedTuple

import numpy as np

from ..shot.flocks import Emitter
from ..spatial.vectors import cross, length, unit
from .clock import Clock, Track
from .collision.bodies import Recent


class Surface(NamedTuple):
    corners: np.ndarray  # axis × corner × triangle
    normals: np.ndarray
    areas: np.ndarray  # running total
    middle: np.ndarray
    half_size: np.ndarray


class EmitterMesh:
    def __init__(self, emitter: Emitter, clock: Clock) -> None:
        self._vertices, self._surfaces = Track(emitter.stored("vertices"), clock), Recent(3)
        self._triangles = emitter.faces.triangles(emitter.vertices)

    def at(self, time: float) -> Surface:
        time = min(max(time, self._vertices.times[0]), self._vertices.times[-1])
        return self._surfaces.get(time, lambda: self._surface(self._vertices.at(time)))

    def _surface(self, vertices: np.ndarray) -> Surface:
        corners, low, high = vertices[self._triangles].T, vertices.min(axis=0)[:, None], vertices.max(axis=0)[:, None]
        normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        return Surface(corners, unit(normals), np.cumsum(length(normals) / 2), (low + high) / 2, (high - low) / 2)
