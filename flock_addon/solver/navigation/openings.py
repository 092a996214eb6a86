"""Telling a window, door or tunnel from a corner or a gap between pillars."""

import numpy as np

from ...spatial.vectors import cross, level_left, unit
from ..collision.colliders import TIGHT
from .octree import NavOctree

AXES = unit(np.indices((7, 7, 3)).reshape(3, -1)[:, :73] - np.array([[3.0], [3], [1]]))
RING = np.linspace(0, 2 * np.pi, 12, endpoint=False)[:, None, None]
TRIED_AXES = 4
SHIFTS = np.linspace(-0.7, 0.7, 5)  # in sides of the cube


class Openings:
    """For each cube that is tight and closed in all round, the line through it, either way; zero for the others."""

    def __init__(self, space: NavOctree, safe_distance: float) -> None:
        self.space, self.safe_distance = space, safe_distance
        self._axes, self._known = np.zeros((len(space.cells), 6), np.float32), space.cells.room >= TIGHT * safe_distance

    def at(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The narrowest point by each cube, and the line."""
        if len(new := np.unique(cells[~self._known[cells]])):
            self._axes[new], self._known[new] = self._find(new).T, True
        shift, axis = self._axes[cells].T.reshape(2, 3, -1)
        return self.space.centres[:, cells] + shift, axis

    def _find(self, cells: np.ndarray) -> np.ndarray:
        space, column, centre = self.space, np.arange(len(cells)), self.space.centres[:, cells]

        def rooms(origins: np.ndarray, directions: np.ndarray, reaches: list[float]) -> np.ndarray:
            points = np.stack([origins + directions * (far * self.safe_distance) for far in reaches], axis=1)
            return space.room_at(points.reshape(3, -1)).reshape(points.shape[1:])

        openness = rooms(centre[:, None], AXES[..., None], [-2, -1, 1, 2]).sum(axis=0)
        # The cubes may straddle a thin wall, so each likely axis is tried at several places along it.
        axis = AXES[:, np.argsort(-openness, axis=0, kind="stable")[:TRIED_AXES]].repeat(len(SHIFTS), axis=1)
        shift, left = axis * np.tile(SHIFTS, TRIED_AXES)[:, None] * space.sides[cells], level_left(axis)
        outward = left[:, None] * np.cos(RING) + cross(axis, left)[:, None] * np.sin(RING)
        way_out = rooms((centre[:, None] + shift)[:, None], outward, [0.6, 1.2, 1.8, 2.4, 3]).min(axis=0).max(axis=0)
        best = way_out.argmin(axis=0)
        is_closed = way_out[best, column] <= 0.5 * space.cells.room[cells]
        return np.concatenate([shift[:, best, column], axis[:, best, column]]) * is_closed
