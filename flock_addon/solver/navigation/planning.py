"""The route to one destination at any step. It follows from the shot alone, so a state need not hold it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...spatial.vectors import length
from ..clock import STEPS_PER_SECOND
from ..collision.bodies import Body, Recent
from ..collision.colliders import Colliders, Landmarks, safe_distance
from ..spawn import Spawner
from .destination import Destination
from .octree import FOCUS, NavOctree
from .routes import Journey, Route, find_route

REPLAN_STEPS = STEPS_PER_SECOND


@dataclass(frozen=True, eq=False)
class Plan:
    """How things stood when a route was last due."""

    step: int
    goal: np.ndarray
    landmarks: Landmarks
    last_goal: np.ndarray | None = None  # where boids were heading until then
    base: Self | None = None  # an earlier plan, whose octree still serves


class Planner:
    def __init__(
        self, destination: Destination, colliders: Colliders, spawners: list[Spawner], warnings: dict[str, None]
    ) -> None:
        self.destination, self.colliders, self.spawners, self.warnings = destination, colliders, spawners, warnings
        self.flock, self._first = colliders.flock, min(spawner.first_step for spawner in spawners) // REPLAN_STEPS
        self._plans: list[Plan] = []
        self._routes, self._has_checked = Recent(3), False
        destination.roundabout = self._roundabout

    def _roundabout(self, points: np.ndarray, step: int) -> np.ndarray | float:
        return route.roundabout(points) if (route := self.route(step)) else 0.0

    def route(self, step: int) -> Route | None:
        """None with nothing to find a way round."""
        while len(self._plans) <= (at := max(step // REPLAN_STEPS - self._first, 0)):
            self._plans.append(self._next_plan((self._first + len(self._plans)) * REPLAN_STEPS))
        return self._route(self._plans[at])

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

    def _route(self, plan: Plan) -> Route | None:
        return self._routes.get(plan, lambda: self._found(plan))

    def _found(self, plan: Plan) -> Route | None:
        step, goal, span, starts = plan.step, plan.goal, self.flock.span, self._starts(plan.step)
        radius = self.destination.radius_at(step)
        ceiling = max(float(goal[2, 0]) + min(radius, 4 * span), *(float(own[2].max()) for own in starts.values()))
        journey = Journey(tuple(goal.flat), radius, ceiling, safe_distance(self.flock), self._half_width(step))
        if plan.base:
            # A destination on the move may only be passing through a wall, which is not worth a closer look.
            base = self._route(plan.base)
            return base and Route(base.space, journey)
        if not (body := self.colliders.frozen(plan.landmarks, step)):
            return None
        middles = [own.mean(axis=1, keepdims=True) for own in starts.values()]
        ends = np.concatenate([goal, *middles, *([] if plan.last_goal is None else [plan.last_goal])], axis=1)
        route = body.mesh.routes.get(
            (ends.tobytes(), span, journey, *(points.tobytes() for points in starts.values())),
            lambda: find_route(NavOctree.around(body.mesh.bvh, ends, span), list(starts.values()), journey),
        )
        for label, points in () if self._has_checked else starts.items():
            if not route.reaches(points) and (blocker := self._blocker(body, goal, points[:, :1], step)):
                name = self.destination.label[0].upper() + self.destination.label[1:]
                self.warnings[f"{name} cannot be reached from {label}: obstacle {blocker} is in the way"] = None
        self._has_checked = True
        return route

    def _starts(self, step: int) -> dict[str, np.ndarray]:
        if not self.destination.from_emitters:
            return {other.label: other.centre(step) for other in self.destination.after}
        return {f"emitter {own.label}": own.sample_places(max(step, own.first_step)) for own in self.spawners}

    def _half_width(self, step: int) -> float:
        widest = max(float(np.median(spawner.half_size(step))) for spawner in self.spawners)
        return min(max(widest, 2 * safe_distance(self.flock)), 8 * safe_distance(self.flock))

    def _blocker(self, body: Body, goal: np.ndarray, start: np.ndarray, step: int) -> str | None:
        """What encloses one end and not the other, or else the first thing on the straight line."""
        round_goal, round_start = (self.colliders.enclosure(point, step) for point in (goal, start))
        if round_goal != round_start:
            return round_goal or round_start
        triangle = int(body.mesh.bvh.first_crossing(goal, start).triangle[0])
        return body.label(triangle) if triangle >= 0 else None
