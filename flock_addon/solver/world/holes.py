"""Telling a window, door or tunnel from a corner or a gap between pillars."""

import numpy as np

from ..vectors import cross, level_left, unit
from .airspace import Airspace
from .scenery import TIGHT

AXES = unit(np.indices((7, 7, 3)).reshape(3, -1)[:, :73] - np.array([[3.0], [3], [1]]))
RING = np.linspace(0, 2 * np.pi, 12, endpoint=False)[:, None, None]
TRIED_AXES = 8


class Holes:
    """For each cube that is tight and closed in all round, the line through it, either way; zero for the others."""

    def __init__(self, space: Airspace, onward: np.ndarray, berth: float) -> None:
        self.space, self.onward, self.berth = space, onward, berth
        self._axes, self._known = np.zeros((len(space.cells), 6), np.float32), space.cells.room >= TIGHT * berth

    def at(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The narrowest point by each cube, and the line."""
        if len(new := np.unique(cells[~self._known[cells]])):
            self._axes[new], self._known[new] = self._find(new).T, True
        shift, axis = self._axes[cells].T.reshape(2, 3, -1)
        return self.space.centres[:, cells] + shift, axis

    def _find(self, cells: np.ndarray) -> np.ndarray:
        # The cubes may straddle a thin wall, so look along the way for the neck itself.
        space, column = self.space, np.arange(len(cells))
        here = space.centres[:, cells]
        shifts = (space.centres[:, self.onward[cells]] - here)[:, None] * np.linspace(-0.6, 0.6, 7)[:, None]
        room = space.lattice.tree.closest((here[:, None] + shifts).reshape(3, -1), TIGHT * self.berth).distance
        room = room.reshape(-1, len(cells))
        shift = shifts[:, np.where(room > 0.6 * room[3], room, np.inf).argmin(axis=0), column]
        centre = here + shift

        def rooms(directions: np.ndarray, berths: list[float]) -> np.ndarray:
            points = np.array([np.moveaxis(directions, 0, -1) * (far * self.berth) + centre.T for far in berths])
            return self.space.room_at(points.reshape(-1, 3).T).reshape(points.shape[:-1])

        openness = rooms(AXES[..., None], [-2, -1, 1, 2]).sum(axis=0)
        axis = AXES[:, np.argsort(-openness, axis=0, kind="stable")[:TRIED_AXES]]
        left = level_left(axis)
        outward = left[:, None] * np.cos(RING) + cross(axis, left)[:, None] * np.sin(RING)
        ways_out = rooms(outward, [0.6, 1.2, 1.8, 2.4, 3]).min(axis=0) > 0.6 * self.space.cells.room[cells]
        closed = ~ways_out.any(axis=0)
        return np.concatenate([shift, axis[:, closed.argmax(axis=0), column]]) * closed.any(axis=0)
