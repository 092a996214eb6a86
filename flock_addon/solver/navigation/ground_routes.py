"""The shortest way over the ground to one goal, shared by the whole herd."""

from functools import cached_property

import numpy as np

from ...resumable_task import Work
from ...spatial.vectors import UP, dot, length, level_left, ramp, unit
from ..collision.colliders import TIGHT
from .graph import extra_distances
from .ground_map import NONE, GroundMap
from .routes import HOPS, Journey

WALL_COST, SQUEEZE_COST = 5.0, 4.0  # extra cost of a metre with no room for the herd, and with none for one walker
SLACK = 0.3  # the share of a spot's room by which a taut line may pass it


class GroundRoute:
    def __init__(self, ground_map: GroundMap, journey: Journey, cost: np.ndarray, onward: np.ndarray) -> None:
        self.map, self.journey, self.cost, self.onward = ground_map, journey, cost, onward

    @classmethod
    def finding(cls, ground_map: GroundMap, journey: Journey) -> Work["GroundRoute"]:
        offset, room = ground_map.points - np.array(journey.goal)[:, None], ground_map.room
        distance = length(offset * (1 - UP))
        seeds = np.flatnonzero(distance <= max(0.8 * journey.radius, ground_map.cell))
        # Of two layers under a goal, the nearer is meant.
        drop = np.abs(offset[2, seeds])
        seeds = seeds[drop <= drop.min(initial=np.inf) + distance[seeds] + ground_map.cell]
        cost_per_metre = 1 + WALL_COST * ramp(1 - room / (journey.half_width + journey.safe_distance)) ** 2
        cost_per_metre += SQUEEZE_COST * ramp(1 - room / journey.safe_distance) ** 2
        cost, onward = yield from ground_map.shortest_ways(seeds, distance[seeds], cost_per_metre.astype(np.float32))
        return cls(ground_map, journey, cost, onward)

    def rerouting(self, journey: Journey) -> Work["GroundRoute"]:
        return GroundRoute.finding(self.map, journey)

    def reaches(self, points: np.ndarray) -> np.ndarray:
        spot = self.map.spot_for(points)
        return np.isfinite(self.cost[spot]) & (spot != NONE)

    def extra_distance(self, points: np.ndarray) -> np.ndarray:
        """The metres by which the way from each point is longer than a straight line."""
        return np.append(self._extra_distances, 0)[self.map.spot_for(self.map.ground.placed(points, self.map.step))]

    @cached_property
    def _extra_distances(self) -> np.ndarray:
        return extra_distances(self.map.points, self.onward)

    def aims(
        self, position: np.ndarray, velocity: np.ndarray, lane: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whose place on the route is known, and for them the point to aim at and the room there."""
        spot, gate, route_clearance = self.map.spot_for(position), position.copy(), np.zeros(position.shape[1])
        known = spot != NONE
        who = np.flatnonzero(known)
        who = who[np.isfinite(self.cost[spot[who]])]
        hops = [self.onward[spot[who]]]
        while len(hops) < HOPS[-1]:
            hops.append(self.onward[hops[-1]])
        way, column = np.array(hops), np.arange(len(who))
        offset, room = self.map.points.take(way, axis=1) - position[:, None, who], self.map.room[way]
        offset[2] = 0
        # The furthest spot whose line passes well within the room of all before it.
        leeway, aim = dot(offset, offset) - (SLACK * room + self.map.cell / 2) ** 2, np.ones(len(who), np.intp)
        for hop in HOPS[2:]:
            along = dot(offset[:, :hop], unit(offset[:, hop - 1])[:, None])
            aim[(leeway[:hop] <= np.maximum(along, 0) ** 2).all(axis=0)] = hop - 1
        offset, last, safe_distance = offset[:, aim, column], way[aim, column], self.journey.safe_distance
        least = room[aim, column]
        width = np.clip(least - safe_distance, 0, np.minimum(0.4 * length(offset), self.journey.half_width))
        gate[:, who] += offset + level_left(offset) * (lane[0, who] * width)
        route_clearance[who] = np.maximum(least, 1.01 * TIGHT * safe_distance) * (self.onward[last] != last)
        return known, gate, route_clearance
