"""Telling a window, door or tunnel from a corner or a gap between pillars."""

import numpy as np

from ..vectors import cross, level_left, unit
from .airspace import Airspace
from .scenery import TIGHT

AXES = unit(np.indices((5, 5, 3)).reshape(3, -1)[:, :37] - np.array([[2.0], [2], [1]]))
RING = np.linspace(0, 2 * np.pi, 8, endpoint=False)[:, None]


def hole_axes(space: Airspace, cells: np.ndarray, berth: float) -> np.ndarray:
    """For each cube that is tight and closed in all round, the line through it, either way; zero for the others."""
    cells, places = np.unique(cells, return_inverse=True)
    axes, tight = np.zeros((3, len(cells))), np.flatnonzero(space.cells.room[cells] < TIGHT * berth)
    centre, room = space.centres[:, cells[tight]], space.cells.room[cells[tight]]

    def rooms(directions: np.ndarray, berths: list[float]) -> np.ndarray:
        points = centre[:, None, None] + directions[:, None] * (np.array(berths) * berth)[:, None, None]
        return space.room_at(points.reshape(3, -1)).reshape(points.shape[1:])

    if len(tight):
        axis = AXES[:, rooms(AXES[..., None], [-2, -1, 1, 2]).sum(axis=0).argmax(axis=0)]
        left = level_left(axis)
        outward = left[:, None] * np.cos(RING) + cross(axis, left)[:, None] * np.sin(RING)
        ways_out = rooms(outward, [0.6, 1.2, 1.8, 2.4, 3]).min(axis=0) > 0.6 * room
        axes[:, tight] = axis * ~ways_out.any(axis=0)
    return axes[:, places]
