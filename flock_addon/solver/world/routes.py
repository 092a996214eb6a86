"""The shortest way to one goal from everywhere, shared by the whole flock."""

import numpy as np

from ..vectors import cross, dot, length, level_left, ramp, unit
from .airspace import Airspace

MOST_CELLS = 900_000
MOST_REFINEMENTS = 8
ROOFTOP_TOLL = 4.0  # extra cost of a metre flown above both ends, which keeps a flock in its street
WALL_TOLL = 0.5
HOPS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48)  # cubes along the way that are tried as the point to aim at
SLACK = 0.4  # the share of a cube's room by which a taut line may pass it
GATE_BERTHS = 4  # the room that a swarm takes at a corner, if it is there
UNKNOWN, DIRECT = -1, -2


class Route:
    def __init__(self, space: Airspace, goal: np.ndarray, radius: float, ceiling: float, berth: float) -> None:
        self.space, self.goal, self.berth = space, goal, berth
        distance = length(space.centres - goal)
        own = space.cell_for(goal)
        seeds = np.union1d(np.flatnonzero((distance <= radius) & (space.link_counts > 0)), own[own >= 0])
        toll = 1 + WALL_TOLL * ramp(1 - space.cells.room / (4 * berth)) ** 2
        toll += 4 * ramp(1 - space.cells.room / berth) ** 2
        toll += ROOFTOP_TOLL * ramp((space.centres[2] - ceiling) / (4 * berth))
        self.cost, self.onward = space.shortest_ways(seeds, distance[seeds], toll.astype(np.float32))
        self._aims = np.where(np.isfinite(self.cost), UNKNOWN, DIRECT).astype(np.int32)
        self._gates = np.zeros(
            (len(self.cost), 4)
        )  # for each cube aimed at: the middle of the room by it, and its radius

    def reaches(self, points: np.ndarray) -> bool:
        cell = self.space.cell_for(points)
        return bool(np.isfinite(self.cost[cell[cell >= 0]]).any())

    def detours(self, position: np.ndarray, lane: np.ndarray, previous: np.ndarray) -> np.ndarray:
        """The new value of `Boids.detour`."""
        cell = self.space.cell_for(position)
        known = cell >= 0
        self._find_aims(np.unique(cell[known & (self._aims[cell] == UNKNOWN)]))
        aim = self._aims[cell]
        gate = self._gates.take(aim, axis=0).T
        offset = gate[:3] - position
        ahead = unit(offset)
        left = level_left(ahead)
        # Each keeps its lane across the room that there is, so the swarm stays as wide as the way allows.
        room = np.minimum(np.maximum(gate[3] - self.berth, 0), 0.3 * length(offset))
        direction = unit(offset + (left * lane[0] + cross(ahead, left) * lane[1]) * room)
        return np.where(known, direction * (aim >= 0), previous)

    def _find_aims(self, cells: np.ndarray) -> None:
        """Pulls the string taut: aim at the furthest cube whose line passes well within the room of all before it."""
        if not len(cells):
            return
        space, hops = self.space, [self.onward[cells]]
        while len(hops) < HOPS[-1]:
            hops.append(self.onward[hops[-1]])
        way = np.array(hops)
        offset = (space.centres.take(way, axis=1) - space.centres[:, None, cells]).astype(np.float32)
        room = space.cells.room[way]
        slack = np.minimum(SLACK * room + 0.5 * space.sides[way], np.maximum(room - 0.5 * self.berth, 0.3 * room))
        leeway, aim = dot(offset, offset) - slack**2, way[0]
        for hop in HOPS:
            along = dot(offset[:, :hop], unit(offset[:, hop - 1])[:, None])
            aim = np.where((leeway[:hop] <= np.maximum(along, 0) ** 2).all(axis=0), way[hop - 1], aim)
        self._aims[cells] = np.where(self.onward[aim] == aim, DIRECT, aim)
        self._open_gates(np.unique(aim))

    def _open_gates(self, cells: np.ndarray) -> None:
        """The shortest way shaves every corner. Stand off from it as far as the far side allows."""
        space, away = self.space, self.space.cells.away[:, cells]
        centre, room = space.centres[:, cells], space.cells.room[cells]
        pushes = np.array([[0.25], [0.5], [1]]) * np.maximum(GATE_BERTHS * self.berth - room, 0)
        tried = (centre[:, None] + away[:, None] * pushes).reshape(3, -1)
        found = space.lattice.tree.closest(tried, (room + pushes).ravel()).distance.reshape(pushes.shape)
        push = (pushes * (found >= room + 0.9 * pushes)).max(axis=0)
        self._gates[cells] = np.array([*(centre + away * push), room + push]).T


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
