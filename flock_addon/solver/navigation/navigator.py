"""Keeping each boid on the route to its destination, whichever behaviour chose that."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..collision.colliders import Colliders
from ..collision.ground import Ground
from ..spawn import Spawner
from ..state import Attributes, Boids, Slot, attribute
from ..steering import NOWHERE
from .destination import Destination
from .planning import AirPlanner, GroundPlanner

GUIDE_STEPS = 4


@dataclass(slots=True)
class Guidance(Attributes):
    destination: np.ndarray = attribute(np.int32, first=NOWHERE)  # which the rest is about
    gate: np.ndarray = attribute(np.float64, 3)  # the point on its route that it aims at
    narrows: np.ndarray = attribute(np.float32)  # the least room on the way there; 0 when it can fly straight
    in_sight: np.ndarray = attribute(bool)  # it has looked, and needs no route


GUIDANCE = Slot("guidance", Guidance)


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

    def guide(self, boids: Boids, destination: np.ndarray, step: int) -> Guidance:
        last = boids[GUIDANCE]
        is_same = last.destination == destination
        own = Guidance(destination, last.gate, last.narrows * is_same, last.in_sight & is_same)
        if step % GUIDE_STEPS or not self.planners:
            return own
        own.gate = own.gate.copy()
        for index in np.unique(destination[destination != NOWHERE]).tolist():
            planner, who = self.planners[index], np.flatnonzero(destination == index)
            own.in_sight[who] = True
            if not (planner.destination.is_always_routed or self.is_on_ground):
                who = who[(own.narrows[who] > 0) | self._is_hidden(planner.destination, boids, who, step)]
            if len(who) and (route := planner.route(step)):
                arrays = (array.take(who, axis=1) for array in (boids.position, boids.velocity, boids.lane))
                known, gate, narrows = route.aims(*arrays)
                own.gate[:, who[known]], own.narrows[who[known]] = gate[:, known], narrows[known]
                own.in_sight[who] = known & (narrows == 0)
            else:
                own.narrows[who] = 0
        return own

    def _is_hidden(self, destination: Destination, boids: Boids, who: np.ndarray, step: int) -> np.ndarray:
        centres = destination.centre(step).repeat(len(who), axis=1)
        return ~self.colliders.is_clear(boids.position.take(who, axis=1), centres, step)
