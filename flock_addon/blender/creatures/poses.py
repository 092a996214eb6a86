"""The layout of a creature's poses: a wingbeat, a glide, and a loop for sitting."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh

LOOP = 24  # poses in a wingbeat, and in the sitting loop
GLIDE = LOOP
SIT = GLIDE + 1
POSES = SIT + LOOP
PERCH_DEPTH = 0.35  # from a perched boid's origin down to its feet, in radii
FLARE_ANGLE = 0.7  # radians, nose up
MAX_VERTICES = 2**24 // POSES  # nodes do their sums on indices as floats


@dataclass(frozen=True)
class Variant:
    mesh: Mesh  # in its gliding pose
    poses: np.ndarray  # POSES × V × 3; the nose is −Y and the back +Z
    sit_seconds: float
    warnings: tuple[str, ...] = ()


def set_positions(mesh: Mesh, positions: np.ndarray) -> None:
    mesh.attributes["position"].data.foreach_set("vector", np.ascontiguousarray(positions, np.float32).ravel())
    mesh.update()


def positions_of(mesh: Mesh) -> np.ndarray:
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", positions.ravel())
    return positions
