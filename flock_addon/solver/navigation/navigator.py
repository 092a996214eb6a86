"""When to plan a route and plan it again, and what to tell the artist when there is none."""

from dataclasses import dataclass, replace

import numpy as np

from ...spatial.vectors import length
from ..behaviours.goals import Itinerary, Target
from ..clock import STEPS_PER_SECOND
from ..collision.bodies import Body
from ..collision.colliders import Colliders, Landmarks, safe_distance
from ..spawn import Spawner
from ..state import Boids
from .octree import FOCUS, NavOctree
from .routes import Journey, Route, find_route

GUIDE_STEPS = 4
REPLAN_STEPS = STEPS_PER_SECOND


@dataclass(frozen=True)
class Plan:
    route: Route | None  # None with nothing to find a way round
    step: int
    goal: np.ndarray
    landmarks: Landmarks
    focus: np.ndarray  # where the goal was when the airspace was divided


Plans = dict[int, Plan]  # by goal; replaced, never changed


class Navigator:
    def __init__(
        self, colliders: Colliders, itinerary: Itinerary, spawners: list[Spawner], warnings: dict[str, None]
    ) -> None:
        self.colliders, self.itinerary, self.warnings, self.flock = colliders, itinerary, warnings, colliders.flock
        self.spawners = [spawner for spawner in spawners if spawner.emitter.count]

    def warn_of_buried_emitters(self) -> None:
        """A closed room is fine when the goal is in it too."""
        for spawner in self.spawners:
            step = spawner.first_step
            centre = spawner.centre(step)
            label = None if spawner.emitter.shape == "mesh" else self.colliders.enclosure(centre, step)
            if label and all(
                self.colliders.enclosure(goal.centre(step), step) != label for goal in self.itinerary.targets
            ):
                self.warnings[f"Emitter {spawner.label} is buried in obstacle {label}"] = None

    def guide(self, boids: Boids, chosen: np.ndarray, plans: Plans, step: int) -> tuple[Boids, Plans]:
        if step % GUIDE_STEPS or not self.flock.find_routes or self.flock.body == "walker":
            return boids, plans
        gate, narrows = boids.gate.copy(), np.zeros_like(boids.narrows)
        for index, target, members in self.itinerary.followers(chosen):
            position = boids.position.take(members, axis=1)
            plan = plans.get(index)
            if plan is None or self._is_stale(plan, target, step):
                plan = self._plan(index, plan, position, step)
                plans = plans | {index: plan}
            if plan.route is None:
                continue
            known, aim, room = plan.route.aims(
                position, boids.velocity.take(members, axis=1), boids.lane.take(members, axis=1)
            )
            narrows[members] = np.where(known, room, boids.narrows[members])
            gate[:, members] = np.where(known, aim, gate.take(members, axis=1))
        return replace(boids, gate=gate, narrows=narrows), plans

    def _is_stale(self, plan: Plan, target: Target, step: int) -> bool:
        if step - plan.step < REPLAN_STEPS:
            return False
        distance = 2 * safe_distance(self.flock)
        goal_moved = length(target.centre(step) - plan.goal)[0] > max(float(target.radius.at(step)) / 2, distance)
        return goal_moved or self.colliders.landmarks(step).differ_from(plan.landmarks, distance)

    def _plan(self, index: int, last: Plan | None, followers: np.ndarray, step: int) -> Plan:
        target, span, landmarks = self.itinerary.targets[index], self.flock.span, self.colliders.landmarks(step)
        goal, radius = target.centre(step), float(target.radius.at(step))
        starts = {
            f"goal {other.label}": other.centre(step) for other in self.itinerary.targets if other.following == index
        }
        if index in self.itinerary.starts:
            starts = {f"emitter {spawner.label}": spawner.sample_places(step) for spawner in self.spawners}
        ends = np.concatenate([goal, *(points.mean(axis=1, keepdims=True) for points in starts.values())], axis=1)
        ceiling = max(
            float(goal[2, 0]) + min(radius, 4 * span), *(float(points[2].max()) for points in starts.values())
        )
        journey = Journey(tuple(goal.flat), radius, ceiling, safe_distance(self.flock), self._half_width(step))
        same_set = last and not landmarks.differ_from(last.landmarks, 2 * journey.safe_distance)
        if last and last.route and same_set and length(goal - last.focus)[0] < 2 * FOCUS * span:
            # A goal on the move may only be passing through a wall, which is not worth a closer look or a warning.
            return replace(last, route=Route(last.route.space, journey), step=step, goal=goal)
        if not (body := self.colliders.frozen(landmarks, step)):
            return Plan(None, step, goal, landmarks, goal)
        if last:
            ends = np.concatenate([ends, followers[:, :1]], axis=1)
        route = body.mesh.routes.get(
            (ends.tobytes(), span, journey, *(points.tobytes() for points in starts.values())),
            lambda: find_route(NavOctree.around(body.mesh.bvh, ends, span), list(starts.values()), journey),
        )
        for label, points in starts.items():
            if not last and not route.reaches(points) and (blocker := self._blocker(body, goal, points[:, :1], step)):
                self.warnings[
                    f"Goal {target.label} cannot be reached from {label}: obstacle {blocker} is in the way"
                ] = None
        return Plan(route, step, goal, landmarks, goal)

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
