"""One flock's step: perceive, decide, move."""

from dataclasses import dataclass, replace

import numpy as np

from ..parallel import blocks, run_all
from ..shot.model import Shot
from ..shot.settings import settings_of
from ..spatial.vectors import across, length, unit
from .behaviours.behaviour import Catches, Moment
from .behaviours.director import Director
from .behaviours.goals import Itinerary
from .bounds import Bounds, Space
from .clock import Clock, PoseTrack, Track
from .collision.avoidance import AVOIDANCE_STEPS, ObstacleAvoidance
from .collision.colliders import Colliders
from .collision.ground import ground_and_walls
from .collision.sweep import SweepResult
from .locomotion import Moved, move
from .navigation.navigator import Navigator, Plans
from .perception import LOOK_STEPS, Neighbours, look_around
from .rng import Rng
from .rules import decide
from .spawn import Spawner
from .species import Survey, kept_up, traits_of
from .state import Boids
from .steering import SteeringTarget
from .view import View
from .wind import Air

STEP_BLOCK = 8192
SORT_STEPS = 24


@dataclass(frozen=True)
class FlockState:
    boids: Boids
    before: Boids  # a step earlier, in the same order; those born since come last in `boids`
    plans: Plans
    caught: Catches  # by this flock, on the last step


class FlockSolver:
    """What stays the same about a flock from step to step."""

    def __init__(self, shot: Shot, index: int, clock: Clock, warnings: dict[str, None]) -> None:
        flock = self.flock = shot.flocks[index]
        self.index, self.warnings, self.rng = index, warnings, Rng(shot.seed, index)
        self.first_column = sum(other.count for other in shot.flocks[:index])
        self.spawners = [Spawner(flock, at, shot.frame_start, clock, self.rng) for at in range(len(flock.emitters))]
        self.origin = self.spawners[0].centre(self.spawners[0].first_step)
        self.weights = {name: Track(getattr(flock.weights, name), clock) for name in settings_of(flock.weights)}
        self.itinerary = Itinerary(shot.goals, flock, clock)
        volumes = [volume for volume in shot.volumes if volume.acts_on(flock.name)]
        self.volumes = [
            (volume.shape == "box", PoseTrack(volume, clock), Track(volume.size, clock)) for volume in volumes
        ]
        self.ground, obstacles = None, shot.obstacles
        if flock.body == "walker":
            self.ground, obstacles = ground_and_walls(obstacles, flock, clock)
        self.colliders = Colliders.of(obstacles, flock, clock)
        self.director, self.air = Director(shot, index, clock, self.colliders, warnings), Air(shot, flock, clock)
        self.avoidance, self.traits = ObstacleAvoidance(flock), traits_of(flock)
        self.navigator = Navigator(self.colliders, self.itinerary, self.spawners, warnings) if self.colliders else None
        if self.navigator:
            self.navigator.warn_of_buried_emitters()

        is_free = not (self.volumes or self.itinerary.targets or self.director.behaviours)
        if is_free and 0 < flock.roam < 0.8 * (needed := flock.least_range(flock.count)):
            name = flock.label(index)
            warnings[f"Flock {name} is crowded in its Range of {flock.roam:g} m; it needs about {needed:.0f} m"] = None

    def empty_state(self) -> FlockState:
        nobody = self.spawners[0].boids_at(np.zeros(0, np.int32), 0, np.zeros((3, 0)), np.zeros((3, 0)))
        nobody = self.director.enrolled(nobody, None, 0)
        return FlockState(nobody, nobody, {}, {})

    def advance(self, states: tuple[FlockState, ...], step: int) -> FlockState:
        """From `step` to the next, with all flocks as they are on `step`."""
        state = states[self.index]
        for colliders in (self.colliders, self.ground.floors if self.ground else None):
            if colliders:
                colliders.go_to(step)
        boids, plans, caught = state.boids, state.plans, Catches()
        for other in states:
            if self.index in other.caught:
                boids = replace(boids, leaving=boids.leaving | np.isin(boids.ids, other.caught[self.index]))
        before = boids = self._tidied(boids, step)
        if len(boids):
            boids, plans = self._fly(boids, plans, Moment(step, [other.boids for other in states], caught))
        for spawner in self.spawners:
            if newborn := spawner.newborn(step + 1, boids.position, self.colliders):
                if self.ground:
                    newborn = replace(newborn, position=self.ground.placed(newborn.position, step + 1))
                boids = boids.joined(self.director.enrolled(newborn, boids, step + 1))
        return FlockState(boids, before, plans, caught)

    def _tidied(self, boids: Boids, step: int) -> Boids:
        if boids.leaving.any():
            boids = boids.rearranged(np.flatnonzero(~boids.leaving))
        if step % SORT_STEPS == 0 and len(boids) > STEP_BLOCK:
            # Neighbours in space become neighbours in memory.
            x, y = np.floor(boids.position[:2] / (3 * self.flock.spacing * self.flock.span))
            boids = boids.rearranged(np.lexsort((boids.position[2], y, x)))
        return boids

    def _fly(self, boids: Boids, plans: Plans, moment: Moment) -> tuple[Boids, Plans]:
        step, points = moment.step, (boids.position - self.origin).astype(np.float32)
        weights = {name: float(track.at(step)) for name, track in self.weights.items()}
        if step % LOOK_STEPS == 0:
            boids = look_around(boids, points, self.flock, self.rng, step, weights["leader"] > 0)
        target = chosen = proximity = None
        if self.itinerary.targets or self.director.behaviours:
            target = SteeringTarget.none(len(boids))
            chosen = self.itinerary.noticed(boids, step)
            if self.navigator:
                boids, plans = self.navigator.guide(boids, chosen, plans, step)
            self.itinerary.lead(boids, chosen, target, weights["goal"], step)
            boids = self.director.direct(boids, target, moment)
        if self.colliders and weights["obstacle"]:
            proximity = self.colliders.proximity(boids.position, boids.velocity, boids.alarm, step)
            if step % AVOIDANCE_STEPS == 0:
                horizon = self.itinerary.distance_left(boids, chosen, step)
                ways = target.way if target else np.zeros_like(boids.escape)
                boids = self.avoidance.look(self.colliders, boids, ways, horizon, step)

        bounds = self._bounds(step)
        survey = Survey(step, points, self.origin, self.rng, weights, bounds, proximity, target)
        boids = kept_up(self.traits, boids, survey)

        after = self._decide_and_move(boids, survey)
        after = self.air.blown(after, target, proximity, step)
        if self.ground:
            after = self.ground.walked(boids, after, step + 1)
        after = self.director.moved(after, step + 1)
        if self.colliders:
            swept = self.colliders.sweep(boids.position, after.position, step, step + 1, self.colliders.skin)
            after = self.stopped(after, np.arange(len(after)), swept)
        if chosen is not None:
            after = self.itinerary.arrive(boids, after, chosen, step + 1)
        return after, plans

    def _bounds(self, step: int) -> Bounds | None:
        if self.volumes:
            spaces = [Space(is_box, pose.at(step), size.at(step)[:, None] / 2) for is_box, pose, size in self.volumes]
            return Bounds(spaces, self.flock.span)
        if self.flock.roam:
            return Bounds.of_range(
                self.flock, np.concatenate([spawner.centre(step) for spawner in self.spawners], axis=1)
            )
        return None

    def _decide_and_move(self, boids: Boids, survey: Survey) -> Boids:
        target, proximity = survey.target, survey.proximity

        def move_block(part: slice) -> Moved:
            own, near = target.block(part) if target else None, proximity.block(part) if proximity else None
            neighbours = Neighbours.of(part, boids, survey.points)
            view = View(self.flock, boids.block(part), survey.step, neighbours, own, near, survey.bounds)
            return move(view, decide(view, survey.weights))

        moved = run_all(move_block, blocks(len(boids), STEP_BLOCK))
        whole = (
            moved[0]
            if len(moved) == 1
            else Moved(*(np.concatenate(part, axis=-1) for part in zip(*moved, strict=True)))
        )
        return replace(boids, **whole._asdict())

    def stopped(self, boids: Boids, indices: np.ndarray, swept: SweepResult) -> Boids:
        """Puts those whom a surface stopped where it left them, flying along it; the crushed are gone."""
        hit = np.flatnonzero(swept.normal.any(axis=0))
        if not len(hit):
            return boids
        position, velocity, leaving = boids.position.copy(), boids.velocity.copy(), boids.leaving.copy()
        crushed = boids.crushed.copy()
        at, normal = indices[hit], swept.normal[:, hit]
        position[:, at] = swept.end[:, hit]
        inward = (velocity[:, at] * normal).sum(axis=0) < 0
        along = across(velocity[:, at], normal) + normal * (0.05 * self.flock.speed)
        velocity[:, at] = np.where(
            inward, unit(along) * np.maximum(length(along), 0.1 * self.flock.speed), velocity[:, at]
        )
        heading = boids.heading.copy()
        heading[:, at[inward]] = unit(velocity[:, at[inward]])
        leaving[indices[swept.crushed]] = crushed[indices[swept.crushed]] = True
        if swept.crushed.any():
            self.warnings[f"Some boids were crushed by obstacle {swept.crusher} and vanish there"] = None
        return replace(boids, position=position, velocity=velocity, heading=heading, leaving=leaving, crushed=crushed)
