"""The shortest way to one goal from everywhere, shared by the whole flock."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...resumable_task import Work
from ...spatial.instanced import Tree
from ...spatial.vectors import across, cross, dot, length, level_left, ramp, unit
from ..collision.colliders import TIGHT
from .graph import extra_distances
from .octree import NavOctree
from .openings import Openings

MOST_CELLS = 900_000
MOST_REFINEMENTS = 8
ROOFTOP_COST = 4.0  # extra cost of a metre flown above both ends, which keeps a flock in its street
WALL_COST, SQUEEZE_COST = 0.5, 4.0  # of one flown near a surface, and inside the clearance
HOPS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48)  # cubes along the way that are tried as the point to aim at
LANE_HEIGHT = 0.4  # ways stay level of themselves, so in full a lane's height would add up into two layers
LINE_UP_SECONDS = 0.25
RUN_UP = 5  # safe distances before a hole at which boids line up with it
SLACK = 0.25  # the share of a point's room by which a taut line may pass it
OPEN_AIR = 6  # safe distances
COARSENESS = 3  # times as large: the cubes of a first look
MOST_DETOUR, PLAIN_ROOM = 0.1, 2  # of a way that needs no second: a share of its length, and safe distances
UNKNOWN, DIRECT = -1, -2


@dataclass(frozen=True)
class Journey:
    goal: tuple[float, ...]
    radius: float
    ceiling: float  # the height of the higher end
    safe_distance: float
    half_width: float  # of the swarm


class Route:
    @classmethod
    def finding(cls, space: NavOctree, journey: Journey) -> Work["Route"]:
        goal, safe_distance = np.array(journey.goal)[:, None], journey.safe_distance
        distance, goal_cell = length(space.centres - goal), space.cell_for(goal)
        seeds = np.union1d(
            np.flatnonzero((distance <= journey.radius) & (space.link_counts > 0)), goal_cell[goal_cell >= 0]
        )
        cost_per_metre = 1 + WALL_COST * ramp(1 - space.cells.room / (4 * safe_distance)) ** 2
        cost_per_metre += SQUEEZE_COST * ramp(1 - space.cells.room / safe_distance) ** 2
        cost_per_metre += ROOFTOP_COST * ramp((space.centres[2] - journey.ceiling) / (4 * safe_distance))
        cost, onward = yield from space.shortest_ways(seeds, distance[seeds], cost_per_metre.astype(np.float32))
        return cls(space, journey, cost, onward)

    def __init__(self, space: NavOctree, journey: Journey, cost: np.ndarray, onward: np.ndarray) -> None:
        self.space, self.journey, self.goal = space, journey, np.array(journey.goal)[:, None]
        self.cost, self.onward = cost, onward
        # Worked out only for cubes that boids come to.
        self._gates = np.zeros(
            (len(self.cost), 7)
        )  # the point to aim at from there, its room, and its edge or hole's axis
        self._gates[:, 3] = np.where(np.isfinite(self.cost), UNKNOWN, DIRECT)
        self._holes = Openings(space, journey.safe_distance)
        self._stand_offs = np.full(len(self.cost), UNKNOWN, np.float32)

    def rerouting(self, journey: Journey) -> Work["Route"]:
        return Route.finding(self.space, journey)

    def reaches(self, points: np.ndarray) -> np.ndarray:
        cell = self.space.cell_for(points)
        return np.isfinite(self.cost[cell]) & (cell >= 0)

    def is_plain(self, points: np.ndarray) -> bool:
        """Whether the ways from these are roomy and almost straight, so that smaller cubes could find none better."""
        if not self.reaches(points).all():
            return False
        cells = self.space.cell_for(points)
        is_straight = self._extra_distances[cells] < MOST_DETOUR * length(points - self.goal)
        room, onward = self.space.cells.room, self.onward
        while (onward[onward] != onward).any():
            room, onward = np.minimum(room, room[onward]), onward[onward]
        return bool((is_straight & (room[cells] > PLAIN_ROOM * self.journey.safe_distance)).all())

    def extra_distance(self, points: np.ndarray) -> np.ndarray:
        """The metres by which the way from each point is longer than a straight line."""
        cell = self.space.cell_for(points)
        return self._extra_distances[cell] * (cell >= 0)

    @cached_property
    def _extra_distances(self) -> np.ndarray:
        return extra_distances(self.space.centres, self.onward)

    def aims(
        self, position: np.ndarray, velocity: np.ndarray, lane: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whose place on the route is known, and for them the point to aim at and the clearance on the way."""
        cell = self.space.cell_for(position)
        known = cell >= 0
        self._find_gates(np.unique(cell[known & (self._gates[cell, 3] == UNKNOWN)]))
        gate = self._gates.take(cell, axis=0).T
        offset = gate[:3] - position
        ahead = unit(offset)
        left = level_left(ahead)
        # Each keeps its lane across the room that there is, so the swarm stays as wide as the way allows.
        margin = self.journey.safe_distance * self.space.coarseness  # larger cubes know that room less well
        room = np.minimum(np.maximum(gate[3] - margin, 0), 0.4 * length(offset))
        offset += (left * lane[0] + cross(ahead, left) * lane[1] * LANE_HEIGHT) * room
        safe_distance, axis = self.journey.safe_distance, gate[4:]
        run_up = np.minimum(1.5 * length(across(offset - velocity * LINE_UP_SECONDS, axis)), RUN_UP * safe_distance)
        at_hole = offset - axis * (run_up - 0.5 * safe_distance)
        # Elsewhere any point along the edge will do; one point for all would pinch the swarm.
        at_edge = unit(offset - axis * np.clip(dot(offset, axis), -1.5 * safe_distance, 1.5 * safe_distance)) * length(
            offset
        )
        offset = np.where(gate[3] < TIGHT * safe_distance, at_hole, at_edge)
        return known, position + offset, np.maximum(gate[3], 0)

    def _find_gates(self, cells: np.ndarray) -> None:
        """String pulling: aim at the furthest point whose line passes well within the room of all before it."""
        if not len(cells):
            return
        space, safe_distance, hops = self.space, self.journey.safe_distance, [self.onward[cells]]
        while len(hops) < HOPS[-1]:
            hops.append(self.onward[hops[-1]])
        way, here, room_here = np.array(hops), space.centres.take(cells, axis=1), space.cells.room[cells]
        offset, room = space.centres.take(way, axis=1) - here[:, None], space.cells.room[way]
        # The shortest way shaves every corner, and would pinch the swarm there. Ease out from it to the swarm's width.
        width = self.journey.half_width + safe_distance
        wanted = np.minimum(room_here, 2 * width)
        wanted = wanted + (width - wanted) * ramp(length(offset) / (3 * width) - 0.3)
        push = np.minimum(np.maximum(wanted - room, 0), self._stand_off(way))
        aside = across(space.cells.away.take(way, axis=1), unit(offset))
        offset, room = (offset + aside * push).astype(np.float32), room + push * dot(aside, aside)
        slack = np.minimum(SLACK * room + 0.5 * space.sides[way], np.maximum(room - 0.5 * safe_distance, 0.3 * room))
        leeway, aim, column = dot(offset, offset) - slack**2, np.zeros(len(cells), np.intp), np.arange(len(cells))
        for hop in HOPS:
            along = dot(offset[:, :hop], unit(offset[:, hop - 1])[:, None])
            aim[(leeway[:hop] <= np.maximum(along, 0) ** 2).all(axis=0)] = hop - 1
        # A point that a boid may already have passed would turn it back.
        least_ahead = np.minimum(3 * safe_distance, 2.5 * room_here) + space.sides[cells] / 2
        aim = np.maximum(aim, (length(offset) >= least_ahead).argmax(axis=0))
        gate, at_goal = offset[:, aim, column], self.onward[way[aim, column]] == way[aim, column]
        route_clearance = np.where(at_goal, DIRECT, np.maximum(room[aim, column], 1.01 * TIGHT * safe_distance))

        # A hole on the way to that point, or just past it, is lined up with and not merely aimed through.
        near = (np.arange(len(way))[:, None] <= aim) | (length(offset - gate[:, None]) < RUN_UP * safe_distance)
        tightest = way[np.where(near, space.cells.room[way], np.inf).argmin(axis=0), column]
        least, (hole, axis) = space.cells.room[tightest], self._holes.at(tightest)
        axis *= np.sign(dot(axis, space.centres[:, self.onward[self.onward[tightest]]] - hole))
        is_hole = axis.any(axis=0)
        lines_up = is_hole & (dot(hole - here, axis) > 0) & (least < 0.85 * room_here)
        route_clearance = np.where(is_hole & (lines_up | ~at_goal), least, route_clearance)
        # In open air with the goal in plain sight, a route would only spread the swarm over its wide cubes.
        is_open = (room_here > OPEN_AIR * safe_distance) & (
            space.cells.room[way].min(axis=0) > OPEN_AIR * safe_distance * 0.7
        )
        if len(seers := np.flatnonzero(is_open & (route_clearance != DIRECT))):
            blocker = space.lattice.bvh.first_crossing(here[:, seers], self.goal.repeat(len(seers), axis=1)).triangle
            route_clearance[seers[blocker < 0]] = DIRECT
        edge = cross(unit(gate), space.cells.away[:, way[aim, column]]) * ~is_hole
        self._gates[cells] = np.array(
            [*np.where(lines_up, hole, here + gate), route_clearance, *np.where(lines_up, axis, edge)]
        ).T

    def _stand_off(self, cells: np.ndarray) -> np.ndarray:
        """How far one can go from each cube straight away from its surface, before another surface is nearer."""
        space, new = self.space, np.unique(cells[self._stand_offs[cells] == UNKNOWN])
        pushes = np.array([0.1, 0.2, 0.35, 0.6, 1, 1.6])[:, None] * (
            self.journey.half_width + self.journey.safe_distance
        )
        tried = space.centres[:, None, new] + space.cells.away[:, None, new] * pushes
        gains = space.room_at(tried.reshape(3, -1)).reshape(len(pushes), -1) - space.cells.room[new]
        is_free = np.logical_and.accumulate(gains >= 0.75 * pushes) & (self.onward[new] != new)
        self._stand_offs[new] = (pushes * is_free).max(axis=0)
        return self._stand_offs[cells]


def finding_route(
    bvh: Tree, ends: np.ndarray, span: float, starts: list[np.ndarray], journey: Journey, may_be_coarse: bool
) -> Work[Route]:
    """Looks closer at whichever side is shut in, until every start has a way or there is plainly none."""
    if may_be_coarse:
        route = yield from Route.finding((yield from NavOctree.around(bvh, ends, span, COARSENESS)), journey)
        if all(route.is_plain(points) for points in starts):
            return route
    space = yield from NavOctree.around(bvh, ends, span, 1)
    route = yield from Route.finding(space, journey)
    for _ in range(MOST_REFINEMENTS):
        stranded = [points for points in starts if not route.reaches(points).any()]
        if not stranded:
            break
        sides = [(yield from _side(space, np.concatenate(stranded, axis=1))), np.isfinite(route.cost)]
        sides[1][space.cell_at(route.goal)] = True
        finer = yield from space.finer_round(min(sides, key=np.count_nonzero), MOST_CELLS)
        if finer is None:
            break
        space, route = finer, (yield from Route.finding(finer, journey))
    return route


def _side(space: NavOctree, points: np.ndarray) -> Work[np.ndarray]:
    """The cubes that can be reached from these points."""
    cell = space.cell_for(points)
    seeds = np.unique(np.where(cell >= 0, cell, space.cell_at(points)))
    cost, _ = yield from space.shortest_ways(seeds, np.zeros(len(seeds)), np.ones(len(space.cells), np.float32))
    return np.isfinite(cost)
