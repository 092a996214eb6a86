"""The shortest way to one goal from everywhere, shared by the whole flock."""

import numpy as np

from ..vectors import cross, length, level_left, ramp, unit
from .airspace import Airspace

MOST_CELLS = 900_000
MOST_REFINEMENTS = 8
ROOFTOP_TOLL = 4.0  # extra cost of a metre flown above both ends, which keeps a flock in its street
WALL_TOLL = 1.0
HOPS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48)  # cubes along the way that are tried as the point to aim at
UNKNOWN, DIRECT = -1, -2


class Route:
    def __init__(self, space: Airspace, goal: np.ndarray, radius: float, ceiling: float, berth: float) -> None:
        self.space, self.goal, self.berth = space, goal, berth
        distance = length(space.centres - goal)
        own = space.cell_for(goal)
        seeds = np.union1d(np.flatnonzero((distance <= radius) & (space.link_counts > 0)), own[own >= 0])
        toll = 1 + WALL_TOLL * ramp(1 - space.cells.room / (4 * berth)) ** 2
        toll += 8 * ramp(1 - space.cells.room / berth)
        toll += ROOFTOP_TOLL * ramp((space.centres[2] - ceiling) / (4 * berth))
        self.cost, self.onward = space.shortest_ways(seeds, distance[seeds], toll.astype(np.float32))
        self._aims = np.where(np.isfinite(self.cost), UNKNOWN, DIRECT).astype(np.int32)

    def reaches(self, points: np.ndarray) -> bool:
        cell = self.space.cell_for(points)
        return bool(np.isfinite(self.cost[cell[cell >= 0]]).any())

    def detours(self, position: np.ndarray, lane: np.ndarray, previous: np.ndarray) -> np.ndarray:
        """The new value of `Boids.detour`."""
        space, cell = self.space, self.space.cell_for(position)
        known = cell >= 0
        self._find_aims(np.unique(cell[known & (self._aims[cell] == UNKNOWN)]))
        aim = self._aims[cell]
        offset = space.centres.take(aim, axis=1) - position
        ahead = unit(offset)
        left = level_left(ahead)
        # Each keeps its lane across the room that there is, so the swarm stays as wide as the way allows.
        room = np.minimum(np.maximum(space.cells.room[aim] - self.berth, 0), 0.3 * length(offset))
        direction = unit(offset + (left * lane[0] + cross(ahead, left) * lane[1]) * room)
        return np.where(known, direction * (aim >= 0), previous)

    def _find_aims(self, cells: np.ndarray) -> None:
        """Pulls the string taut: from each cube, aim at the furthest cube on its way that is in sight."""
        if not len(cells):
            return
        space, tree, stops, at = self.space, self.space.lattice.tree, [], cells
        for hop in range(1, HOPS[-1] + 1):
            at = self.onward[at]
            if hop in HOPS:
                stops.append(at)
        stop = np.array(stops)
        ends = np.concatenate([space.centres[:, stop], np.broadcast_to(self.goal[:, None], (3, 1, len(cells)))], axis=1)
        starts = np.broadcast_to(space.centres[:, None, cells], ends.shape)
        clear = (tree.first_crossing(starts.reshape(3, -1), ends.reshape(3, -1)).triangle < 0).reshape(-1, len(cells))
        clear[0] = True
        furthest = len(HOPS) - 1 - clear[-2::-1].argmax(axis=0)
        arrived = self.onward[cells] == cells
        self._aims[cells] = np.where(clear[-1] | arrived, DIRECT, stop[furthest, np.arange(len(cells))])


def find_route(
    space: Airspace, starts: list[np.ndarray], goal: np.ndarray, radius: float, ceiling: float, berth: float
) -> Route:
    """Looks closer at whichever side is shut in, until every start has a way or there is plainly none."""
    route = Route(space, goal, radius, ceiling, berth)
    for _ in range(MOST_REFINEMENTS):
        stranded = [points for points in starts if not route.reaches(points)]
        if not stranded:
            break
        sides = [_side(space, np.concatenate(stranded, axis=1)), np.isfinite(route.cost)]
        sides[1][space.cell_at(goal)] = True
        finer = space.finer_round(min(sides, key=np.count_nonzero), MOST_CELLS)
        if finer is None:
            break
        space, route = finer, Route(finer, goal, radius, ceiling, berth)
    return route


def _side(space: Airspace, points: np.ndarray) -> np.ndarray:
    """The cubes that can be reached from these points."""
    cell = space.cell_for(points)
    seeds = np.unique(np.where(cell >= 0, cell, space.cell_at(points)))
    return np.isfinite(space.shortest_ways(seeds, np.zeros(len(seeds)), np.ones(len(space.cells), np.float32))[0])
