"""When to plan a route and plan it again, and what to tell the artist when there is none."""

from dataclasses import dataclass, replace

import numpy as np

from ..births import Source
from ..boids import Boids
from ..clock import STEPS_PER_SECOND
from ..goals import Itinerary, Target
from ..vectors import length
from .airspace import FOCUS, Airspace
from .bodies import Body
from .routes import Journey, Route, find_route
from .scenery import Landmarks, Scenery, berth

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
        self, scenery: Scenery, itinerary: Itinerary, sources: list[Source], warnings: dict[str, None]
    ) -> None:
        self.scenery, self.itinerary, self.warnings, self.flock = scenery, itinerary, warnings, scenery.flock
        self.sources = [source for source in sources if source.emitter.count]

    def warn_of_buried_emitters(self) -> None:
        """A closed room is fine when the goal is in it too."""
        for source in self.sources:
            step = source.first_step
            centre = source.centre(step)
            label = None if source.emitter.shape == "mesh" else self.scenery.enclosure(centre, step)
            if label and all(
                self.scenery.enclosure(goal.centre(step), step) != label for goal in self.itinerary.targets
            ):
                self.warnings[f"Emitter {source.label} is buried in obstacle {label}"] = None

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
        distance = 2 * berth(self.flock)
        goal_moved = length(target.centre(step) - plan.goal)[0] > max(float(target.radius.at(step)) / 2, distance)
        return goal_moved or self.scenery.landmarks(step).differ_from(plan.landmarks, distance)

    def _plan(self, index: int, last: Plan | None, followers: np.ndarray, step: int) -> Plan:
        target, span, landmarks = self.itinerary.targets[index], self.flock.span, self.scenery.landmarks(step)
        goal, radius = target.centre(step), float(target.radius.at(step))
        starts = {
            f"goal {other.label}": other.centre(step) for other in self.itinerary.targets if other.following == index
        }
        if index in self.itinerary.starts:
            starts = {f"emitter {source.label}": source.sample_places(step) for source in self.sources}
        ends = np.concatenate([goal, *(points.mean(axis=1, keepdims=True) for points in starts.values())], axis=1)
        ceiling = max(
            float(goal[2, 0]) + min(radius, 4 * span), *(float(points[2].max()) for points in starts.values())
        )
        journey = Journey(tuple(goal.flat), radius, ceiling, berth(self.flock), self._half_width(step))
        same_set = last and not landmarks.differ_from(last.landmarks, 2 * journey.berth)
        if last and last.route and same_set and length(goal - last.focus)[0] < 2 * FOCUS * span:
            # A goal on the move may only be passing through a wall, which is not worth a closer look or a warning.
            return replace(last, route=Route(last.route.space, journey), step=step, goal=goal)
        if not (body := self.scenery.frozen(landmarks, step)):
            return Plan(None, step, goal, landmarks, goal)
        if last:
            ends = np.concatenate([ends, followers[:, :1]], axis=1)
        route = body.mesh.routes.get(
            (ends.tobytes(), span, journey, *(points.tobytes() for points in starts.values())),
            lambda: find_route(Airspace.around(body.mesh.tree, ends, span), list(starts.values()), journey),
        )
        for label, points in starts.items():
            if not last and not route.reaches(points) and (blocker := self._blocker(body, goal, points[:, :1], step)):
                self.warnings[
                    f"Goal {target.label} cannot be reached from {label}: obstacle {blocker} is in the way"
                ] = None
        return Plan(route, step, goal, landmarks, goal)

    def _half_width(self, step: int) -> float:
        widest = max(float(np.median(source.half_size(step))) for source in self.sources)
        return min(max(widest, 2 * berth(self.flock)), 8 * berth(self.flock))

    def _blocker(self, body: Body, goal: np.ndarray, start: np.ndarray, step: int) -> str | None:
        """What encloses one end and not the other, or else the first thing on the straight line."""
        round_goal, round_start = (self.scenery.enclosure(point, step) for point in (goal, start))
        if round_goal != round_start:
            return round_goal or round_start
        triangle = int(body.mesh.tree.first_crossing(goal, start).triangle[0])
        return body.label(triangle) if triangle >= 0 else None
