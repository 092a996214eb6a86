"""Keeping each boid on the route to its destination, whichever behaviour chose that."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...spatial.vectors import length
from ..collision.colliders import Colliders, safe_distance
from ..collision.ground import Ground
from ..spawn import Spawner
from ..state import Attributes, Boids, Slot, attribute
from ..steering.contract import NOWHERE
from .destination import Destination
from .planning import REPLAN_STEPS, AirPlanner, GroundPlanner

GUIDE_STEPS = 4
UNSEEN = 1e12


@dataclass(slots=True)
class RouteState(Attributes):
    destination: np.ndarray = attribute(np.int32, first=NOWHERE)  # which the rest is about
    gate: np.ndarray = attribute(np.float64, 3)  # the point on its route that it aims at
    route_clearance: np.ndarray = attribute(np.float32)  # the least room on the way there; 0 when it can fly straight
    in_sight: np.ndarray = attribute(bool)  # it has looked, and needs no route
    quarry: np.ndarray = attribute(np.float64, 3, first=UNSEEN)  # where its route to another flock's boid ends

    @property
    def is_lost(self) -> np.ndarray:
        """It neither sees its destination nor has a route there."""
        return (self.destination != NOWHERE) & ~self.in_sight & (self.route_clearance == 0)


ROUTE = Slot("route", RouteState)


class Navigator:
    def __init__(
        self,
        colliders: Colliders,
        ground: Ground | None,
        destinations: list[Destination],
        spawners: list[Spawner],
        warnings: dict[str, None],
    ) -> None:
        self.colliders, spawners = colliders, [spawner for spawner in spawners if spawner.emitter.count]
        self.is_on_ground, kind = bool(ground), partial(GroundPlanner, ground) if ground else AirPlanner
        is_on = spawners and colliders.flock.find_routes
        self.planners = [kind(place, colliders, spawners, warnings) for place in destinations] if is_on else []

    def guide(self, boids: Boids, destination: np.ndarray, step: int) -> RouteState:
        last = boids[ROUTE]
        is_same = last.destination == destination
        routing = RouteState(
            destination, last.gate, last.route_clearance * is_same, last.in_sight & is_same, last.quarry
        )
        if step % GUIDE_STEPS or not self.planners:
            return routing
        routing.gate, routing.quarry = routing.gate.copy(), routing.quarry.copy()
        for index in np.unique(destination[destination != NOWHERE]).tolist():
            planner, who = self.planners[index], np.flatnonzero(destination == index)
            place = planner.destination
            routing.in_sight[who] = True
            ends = place.quarry(boids)[:, who] if place.quarry else place.centre(step).repeat(len(who), axis=1)
            if not (place.is_always_routed or self.is_on_ground):
                is_hidden = (routing.route_clearance[who] > 0) | ~self.colliders.is_clear(
                    boids.position[:, who], ends, step
                )
                who, ends = who[is_hidden], ends[:, is_hidden]
            if not len(who):
                continue
            if place.quarry:
                route = planner.route_to(self._quarry(boids, routing, who, ends, step), step)
            else:
                route = planner.route(step)
            if route:
                arrays = (array.take(who, axis=1) for array in (boids.position, boids.velocity, boids.lane))
                known, gate, route_clearance = route.aims(*arrays)
                routing.gate[:, who[known]] = gate[:, known]
                routing.route_clearance[who[known]] = route_clearance[known]
                routing.in_sight[who] = is_direct = known & (route_clearance == 0)
                if len(direct := who[is_direct]) and not self.is_on_ground:
                    routing.in_sight[direct] = route.reaches(boids.position[:, direct])
            if not route or place.quarry:
                routing.route_clearance[who] *= bool(route) & self._is_far(boids.position[:, who], ends, step)
        return routing

    def _quarry(self, boids: Boids, routing: RouteState, who: np.ndarray, ends: np.ndarray, step: int) -> np.ndarray:
        """A route is costly, so all share one, to the middlemost of their quarries, until that has gone some way."""
        middle = ends[:, length(ends - ends.mean(axis=1, keepdims=True)).argmin(), None]
        shared = routing.quarry[:, who[length(routing.quarry[:, who] - middle).argmin()], None]
        leeway = max(0.25 * length(boids.position[:, who] - middle).min(), 4 * safe_distance(self.colliders.flock))
        if length(shared - middle)[0] > leeway and (step % REPLAN_STEPS == 0 or shared[0, 0] == UNSEEN):
            shared = middle
        routing.quarry[:, who] = shared
        return shared[:, 0]

    def _is_far(self, position: np.ndarray, ends: np.ndarray, step: int) -> np.ndarray:
        """Whether the route still serves better than the quarry itself."""
        flock = self.colliders.flock
        return (length(ends - position) > 8 * safe_distance(flock)) | ~self.colliders.is_clear(position, ends, step)
