"""One step: perceive, decide, move."""

from collections.abc import Container, Sequence
from functools import partial

import numpy as np

from ..parallel import blocks, run_all, small_buffers
from ..spatial.vectors import across, length, unit
from .collision.avoidance import AVOIDANCE, AVOIDANCE_STEPS
from .collision.colliders import Colliders, Proximity
from .collision.sweep import SweepResult
from .locomotion import Moved, move
from .model import FlockModel, Model
from .modes import FLUTTERING
from .perception.neighbours import LOOK_STEPS, Neighbours, perceive_flockmates
from .perception.other_flocks import GIVING_WAY
from .spawn import cruise_of
from .species.trait import Surroundings
from .state import Boids, FlockState, Previous
from .steering.behaviour import World
from .steering.contract import HIGHEST_THRESHOLD, SteeringTarget, responds
from .steering.rules import SLOW_FORCES, SlowForces, slow_forces, steering_force_of
from .steering.view import View

STEP_BLOCK = 16384  # with smaller blocks, threads mostly wait for the interpreter lock
SORT_STEPS, MOST_UNSORTED = 24, 8192
PERCHING_SKIN = 0.1  # radii


@small_buffers()
def advance(model: Model, states: tuple[FlockState, ...], step: int, flying: Container[int]) -> tuple[FlockState, ...]:
    """From `step` to the next, for the flocks with these indices. Each sees the others as they are on `step`."""
    world = World(step, [state.boids for state in states])
    return tuple(
        FlockSolver(flock.at(step)).advance(state, _without_the_caught(model, world, flock.index), world)
        if flock.index in flying
        else state
        for flock, state in zip(model.flocks, states, strict=True)
    )


def _without_the_caught(model: Model, world: World, index: int) -> Boids:
    boids = world.flocks[index]
    for flock, hunters in zip(model.flocks, world.flocks, strict=True):
        for behaviour in flock.arbiter.behaviours:
            if len(caught := behaviour.kills(hunters, index)):
                boids = boids.but(leaving=boids.leaving | np.isin(boids.ids, caught))
    return boids


def _written(at: np.ndarray, array: np.ndarray, values: np.ndarray) -> np.ndarray:
    array = array.copy()
    array[..., at] = values
    return array


class FlockSolver:
    def __init__(self, model: FlockModel) -> None:
        self.model, self.flock, self.colliders = model, model.flock, model.colliders

    def advance(self, state: FlockState, boids: Boids, world: World) -> FlockState:
        model, step = self.model, world.step
        for colliders in (self.colliders, model.ground and model.ground.floors):
            if colliders:
                colliders.go_to(step)
        before = self._tidied(boids, step)
        if self.flock.mood_keys:
            before = before.but(cruise=cruise_of(self.flock, before.ids, model.rng))
        boids = self._flown(before, world) if len(before) else before
        for spawner in model.spawners:
            if newborn := spawner.newborn(state, step + 1, boids.position, self.colliders):
                if model.ground:
                    newborn = newborn.but(position=model.ground.placed(newborn.position, step + 1))
                boids = boids.joined(model.with_state(newborn, boids, step + 1))
        return FlockState(boids, Previous.of(before), state.shown, state.births)

    def _tidied(self, boids: Boids, step: int) -> Boids:
        if np.count_nonzero(boids.leaving):
            boids = boids.rearranged(np.flatnonzero(~boids.leaving))
        if step % SORT_STEPS == 0 and len(boids) > MOST_UNSORTED:
            # Neighbours in space become neighbours in memory.
            x, y = np.floor(boids.position[:2] / (3 * self.flock.gap))
            boids = boids.rearranged(np.lexsort((boids.position[2], y, x)))
        return boids

    def _flown(self, boids: Boids, world: World) -> Boids:
        model, step = self.model, world.step
        points = (boids.position - model.origin).astype(np.float32)
        weights = model.weights_at(step)
        is_resting = (free := model.arbiter.free(boids, step)) is not None and not len(free)
        if step % LOOK_STEPS == 0 and not is_resting:
            boids = perceive_flockmates(boids, points, self.flock, model.rng, step, weights["leader"])
        if model.giving_way.others:
            boids = boids.having(GIVING_WAY, model.giving_way.update(boids, world.flocks))
        boids, target = model.arbiter.steer(boids, world)
        if (free := model.arbiter.free(boids, step)) is None:
            boids, proximity = self._sensed(boids, target, weights["obstacle"], step)
        else:
            boids, proximity = self._sensed_by(free, boids, target, weights["obstacle"], step)
        surroundings = Surroundings(
            step, points, model.origin, model.rng, weights, model.bounds(step), proximity, target
        )
        for trait in () if is_resting else model.traits:
            if trait_state := trait.update(boids, surroundings):
                boids = boids.having(trait.slot, trait_state)

        after = model.air.blown(self._decided_and_moved(boids, surroundings, free), proximity, step)
        if model.ground:
            after = model.ground.walked(boids, after, step + 1)
        after = model.arbiter.carry(after, step + 1)
        if self.colliders:
            after = self._swept(self.colliders, boids, after, step)
        return model.arbiter.arrive(boids, after, step + 1)

    def _swept(self, colliders: Colliders, before: Boids, after: Boids, step: int) -> Boids:
        """At a perch, a boid may come nearer to a surface than in flight."""
        flutters = at_risk = after.mode == FLUTTERING
        if flutters.any() and not any(body.moves for body in colliders.bodies):
            at_risk = flutters & (before.position != after.position).any(axis=0)
        for chosen, skin in ((~flutters, colliders.skin), (at_risk, PERCHING_SKIN * self.flock.radius)):
            if len(who := np.flatnonzero(chosen)):
                start, end = before.position.take(who, axis=1), after.position.take(who, axis=1)
                after = self.stopped(after, who, colliders.sweep(start, end, step, step + 1, skin))
        return after

    def _sensed(
        self, boids: Boids, target: SteeringTarget | None, weight: float, step: int
    ) -> tuple[Boids, Proximity | None]:
        """What the boids know of obstacles. At a faint weight, only some take notice."""
        if not self.colliders:
            return boids, None
        avoidance, proximity = boids[AVOIDANCE], None
        if weight:
            proximity = self.model.avoidance.proximity(self.colliders, boids, step)
            if step % AVOIDANCE_STEPS == 0:
                course = self.model.arbiter.course(boids, step)
                avoidance = self.model.avoidance.look(self.colliders, boids, target, course, step)
        if weight < HIGHEST_THRESHOLD:
            notices = responds(boids, weight)
            avoidance, proximity = (
                avoidance.mapped(lambda array: array * notices),
                proximity and proximity.only(notices),
            )
        return boids.having(AVOIDANCE, avoidance), proximity

    def _sensed_by(
        self, who: np.ndarray, boids: Boids, target: SteeringTarget | None, weight: float, step: int
    ) -> tuple[Boids, Proximity | None]:
        if not self.colliders or not len(who):
            return boids, None
        few, proximity = self._sensed(boids.rearranged(who), target and target.picked(who), weight, step)
        avoidance = boids[AVOIDANCE].mapped(partial(_written, who), few[AVOIDANCE])
        return boids.having(AVOIDANCE, avoidance), proximity and proximity.among(who, len(boids))

    def _decided_and_moved(self, boids: Boids, surroundings: Surroundings, who: np.ndarray | None) -> Boids:
        """Only these, or else all."""
        target, proximity = surroundings.target, surroundings.proximity
        runs = blocks(len(boids if who is None else who), STEP_BLOCK)
        parts = [run if who is None else who[run] for run in runs]
        is_whole = who is None and len(parts) == 1

        def move_block(part: slice | np.ndarray) -> Sequence[np.ndarray]:
            block_target = target.mapped(lambda array: array[..., part]) if target and not is_whole else target
            neighbours, near = Neighbours.of(part, boids, surroundings.points), proximity and proximity.block(part)
            view = View(
                self.flock, boids.block(part), surroundings.step, neighbours, block_target, near, surroundings.bounds
            )
            slow = slow_forces(view, self.model.rules, surroundings.weights)
            return slow, *move(view, steering_force_of(view, self.model.rules, surroundings.weights, slow))

        if not parts:
            return boids
        whole, *more = run_all(move_block, parts)
        if more:
            whole = [np.concatenate(arrays, axis=-1) for arrays in zip(whole, *more, strict=True)]
        if who is not None:
            before = boids[SLOW_FORCES].forces, *(getattr(boids, name) for name in Moved._fields)
            whole = [_written(who, *pair) for pair in zip(before, whole, strict=True)]
        return boids.but(**Moved(*whole[1:])._asdict()).having(SLOW_FORCES, SlowForces(whole[0]))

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
            self.model.warnings[
                f"Some boids of flock {self.flock.label(self.model.index)} were crushed by obstacle {swept.crusher}"
                " and vanish there. Leave them more room, or move it more slowly"
            ] = None
        return boids.but(position=position, velocity=velocity, heading=heading, leaving=leaving, crushed=crushed)
