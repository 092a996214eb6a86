"""The route to one destination at any step. It follows from the shot alone, so a state need not hold it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Self, TypeVar

import numpy as np

from ...resumable_task import ResumableTask, Work
from ...spatial.vectors import length
from ..clock import STEPS_PER_SECOND
from ..collision.bodies import Body, Kept, Recent
from ..collision.colliders import Colliders, Landmarks, safe_distance
from ..collision.ground import Ground
from ..spawn import Spawner
from .destination import Destination
from .ground_map import GroundMap
from .ground_routes import GroundRoute
from .octree import FOCUS
from .routes import Journey, Route, finding_route

REPLAN_STEPS = STEPS_PER_SECOND
DETOURS = 0.6, 2.5  # how far round the ends the ground is mapped, in lengths of the journey: at first, and then
Way = TypeVar("Way", Route, GroundRoute)


@dataclass(frozen=True, eq=False)
class Plan:
    """How things stood when a route was last due."""

    step: int
    goal: np.ndarray
    landmarks: Landmarks
    last_goal: np.ndarray | None = None  # where boids were heading until then
    base: Self | None = None  # an earlier plan, whose octree still serves


class Planner(Generic[Way]):
    def __init__(
        self, destination: Destination, colliders: Colliders, spawners: list[Spawner], warnings: dict[str, None]
    ) -> None:
        self.destination, self.colliders, self.spawners, self.warnings = destination, colliders, spawners, warnings
        self.flock, self._first = colliders.flock, min(spawner.first_step for spawner in spawners) // REPLAN_STEPS
        self._plans: list[Plan] = []
        self._routes, self._reroutes, self._has_checked = Recent(3), Recent(3), bool(destination.quarry)
        destination.extra_distance = self._extra_distance

    def _extra_distance(self, points: np.ndarray, step: int) -> np.ndarray | float:
        return route.extra_distance(points) if (route := self.route(step)) else 0.0

    def route(self, step: int) -> Way | None:
        """None with nothing to find a way round."""
        while len(self._plans) <= (at := max(step // REPLAN_STEPS - self._first, 0)):
            self._plans.append(self._next_plan((self._first + len(self._plans)) * REPLAN_STEPS))
        return self._route(self._plans[at])

    def route_to(self, place: np.ndarray, step: int) -> Way | None:
        """To another place, through the same space."""
        if not (base := self.route(step)):
            return None
        ceiling = max(base.journey.ceiling, float(place[2]))
        journey = replace(base.journey, goal=tuple(place.tolist()), ceiling=ceiling)
        return _found_once(self._reroutes, (base, journey), partial(base.rerouting, journey))

    def _next_plan(self, step: int) -> Plan:
        plan = Plan(step, self.destination.centre(step), self.colliders.landmarks(step))
        if not self._plans:
            return plan
        last, distance = self._plans[-1], 2 * safe_distance(self.flock)
        if not plan.landmarks.differ_from(last.landmarks, distance):
            if length(plan.goal - last.goal)[0] <= max(self.destination.radius_at(step) / 2, distance):
                return last
            base = last.base or last
            if length(plan.goal - base.goal)[0] < 2 * FOCUS * self.flock.span:
                return replace(plan, landmarks=last.landmarks, base=base)
        return replace(plan, last_goal=last.goal)

    def _route(self, plan: Plan) -> Way | None:
        return self._routes.get(plan, partial(self._rerouted if plan.base else self._found, plan))

    def _rerouted(self, plan: Plan) -> Way | None:
        """A destination on the move may only be passing through a wall, which is not worth a closer look."""
        assert plan.base
        base, journey = self._route(plan.base), self._journey(plan)
        return base and _found_once(self._reroutes, (base, journey), partial(base.rerouting, journey))

    def _found(self, plan: Plan) -> Way | None:
        raise NotImplementedError

    def _warn_if_stranded(self, route: Way, step: int, cause: Callable[[np.ndarray], str | None]) -> None:
        for label, points in () if self._has_checked else self._starts(step).items():
            if not route.reaches(points).any() and (reason := cause(points[:, :1])):
                name = self.destination.label[0].upper() + self.destination.label[1:]
                flock = self.flock.label(self.spawners[0].rng.flock_index)
                self.warnings[
                    f"{name} cannot be reached from {label}: {reason}. Open a way for flock {flock}, or move one end"
                ] = None
        self._has_checked = True

    def _ends(self, plan: Plan) -> np.ndarray:
        middles: list[np.ndarray] = [points.mean(axis=1, keepdims=True) for points in self._starts(plan.step).values()]
        return np.concatenate([plan.goal, *middles, *([] if plan.last_goal is None else [plan.last_goal])], axis=1)

    def _journey(self, plan: Plan) -> Journey:
        radius = self.destination.radius_at(plan.step)
        top = float(plan.goal[2, 0]) + min(radius, 4 * self.flock.span)
        ceiling = max([top, *(float(points[2].max()) for points in self._starts(plan.step).values())])
        return Journey(tuple(plan.goal.flat), radius, ceiling, safe_distance(self.flock), self._half_width(plan.step))

    def _starts(self, step: int) -> dict[str, np.ndarray]:
        if not self.destination.from_emitters:
            return {other.label: other.centre(step) for other in self.destination.after}
        return {
            f"emitter {spawner.label}": spawner.sample_places(max(step, spawner.first_step))
            for spawner in self.spawners
        }

    def _half_width(self, step: int) -> float:
        widest = max(float(np.median(spawner.half_size(step))) for spawner in self.spawners)
        return min(max(widest, 2 * safe_distance(self.flock)), 8 * safe_distance(self.flock))


class AirPlanner(Planner[Route]):
    def _found(self, plan: Plan) -> Route | None:
        journey, span, starts = self._journey(plan), self.flock.span, list(self._starts(plan.step).values())
        if not (body := self.colliders.frozen(plan.landmarks, plan.step)):
            return None
        # Boids may come from anywhere to a place that has no starts, and a quarry may go anywhere.
        ends, may_be_coarse = self._ends(plan), bool(starts) and not self.destination.quarry
        route = _found_once(
            body.mesh.routes,
            (ends.tobytes(), span, journey, may_be_coarse, *(points.tobytes() for points in starts)),
            partial(finding_route, body.mesh.bvh, ends, span, starts, journey, may_be_coarse),
        )
        self._warn_if_stranded(route, plan.step, partial(self._blocker, body, plan))
        return route

    def _blocker(self, body: Body, plan: Plan, start: np.ndarray) -> str | None:
        """What encloses one end and not the other, or else the first thing on the straight line."""
        round_goal, round_start = (self.colliders.enclosure(point, plan.step) for point in (plan.goal, start))
        if round_goal != round_start:
            return f"obstacle {round_goal or round_start} is in the way"
        triangle = int(body.mesh.bvh.first_crossing(plan.goal, start).triangle[0])
        return f"obstacle {body.label(triangle)} is in the way" if triangle >= 0 else None


class GroundPlanner(Planner[GroundRoute]):
    def __init__(self, ground: Ground, *rest: Any) -> None:
        super().__init__(*rest)
        self.ground = ground

    def _starts(self, step: int) -> dict[str, np.ndarray]:
        return {label: self.ground.placed(points, step) for label, points in super()._starts(step).items()}

    def _found(self, plan: Plan) -> GroundRoute | None:
        journey, step = self._journey(plan), plan.step
        if not (walls := self.colliders.frozen(plan.landmarks, step)):
            return None
        starts = list(self._starts(step).values())
        origins, ends = np.concatenate(starts, axis=1), self._ends(plan)
        floors = tuple((body, step) if body.moves else body.mesh for body in self.ground.bodies)
        for detour in DETOURS:
            ground_map = _found_once(
                walls.mesh.routes,
                (origins.tobytes(), ends.tobytes(), self.flock.radius, detour, floors),
                GroundMap(self.ground, walls, origins, ends, detour, step).spreading,
            )
            route = _found_once(
                self._reroutes, (ground_map, journey), partial(GroundRoute.finding, ground_map, journey)
            )
            if all(route.reaches(points).any() for points in starts) or ground_map.is_closed:
                break
        self._warn_if_stranded(route, step, lambda _: "walls, cliffs or steep slopes are in the way")
        return route


def _found_once(kept: Recent, key: Hashable, finding: Callable[[], Work[Kept]]) -> Kept:
    return kept.get(key, partial(ResumableTask, finding)).result()
