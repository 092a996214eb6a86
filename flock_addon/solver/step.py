"""One step: perceive, decide, move, constrain."""

from collections.abc import Container, Sequence
from functools import partial

import numpy as np

from ..parallel import blocks, run_all, small_buffers
from .collision.avoidance import AVOIDANCE, AVOIDANCE_STEPS
from .collision.colliders import Proximity
from .collision.walls import WALL_STEPS, WALLS, find_walls
from .constraints import Move, constrain
from .locomotion import Moved, move
from .model import FlockModel, Model
from .perception.neighbours import LOOK_STEPS, Neighbours, perceive_flockmates
from .perception.other_flocks import GIVING_WAY, Everybody
from .settling.birth import settled_newborn
from .spawn import cruise_of
from .species.trait import Surroundings
from .state import Boids, Counts, FlockState, Previous
from .steering.behaviour import Behaviour, World
from .steering.contract import HIGHEST_THRESHOLD, SteeringTarget, responds
from .steering.rules import SLOW_FORCES, SlowForces, slow_forces, steering_force_of
from .steering.rules.containment import contained
from .steering.view import View

STEP_BLOCK = 16384  # with smaller blocks, threads mostly wait for the interpreter lock
SORT_STEPS, MOST_UNSORTED = 24, 8192


@small_buffers()
def advance(model: Model, states: tuple[FlockState, ...], step: int, flying: Container[int]) -> tuple[FlockState, ...]:
    """From `step` to the next, for the flocks with these indices. Each sees the others as they are on `step`."""
    world = World(step, [state.boids for state in states])
    everybody = Everybody.of(world.flocks) if any(flock.giving_way.others for flock in model.flocks) else None
    hunts = [(kind, flock.index) for flock in model.flocks for kind in flock.arbiter.behaviours if kind.interrupts]
    return tuple(
        FlockSolver(flock.at(step), everybody).advance(state, _without_the_caught(hunts, world, flock.index), world)
        if flock.index in flying
        else state
        for flock, state in zip(model.flocks, states, strict=True)
    )


def _without_the_caught(hunts: list[tuple[Behaviour, int]], world: World, index: int) -> Boids:
    boids = world.flocks[index]
    for behaviour, hunters in hunts:
        if len(caught := behaviour.kills(world.flocks[hunters], index)):
            boids = boids.but(leaving=boids.leaving | np.isin(boids.ids, caught))
    return boids


def _written(at: np.ndarray, array: np.ndarray, values: np.ndarray) -> np.ndarray:
    array = array.copy()
    array[..., at] = values
    return array


class FlockSolver:
    def __init__(self, model: FlockModel, everybody: Everybody | None) -> None:
        self.model, self.flock, self.colliders, self.everybody = model, model.flock, model.colliders, everybody

    def advance(self, state: FlockState, boids: Boids, world: World) -> FlockState:
        model, step, overrides = self.model, world.step, state.overrides
        for colliders in (self.colliders, model.ground and model.ground.floors):
            if colliders:
                colliders.go_to(step)
        before = boids = self._tidied(boids, step)
        if len(boids):
            boids, overrides = self._step(boids, world, overrides)
        boids = self._with_newborn(boids, state, step + 1)
        return FlockState(boids, Previous.of(before), state.shown, state.births, overrides)

    def _step(self, boids: Boids, world: World, overrides: Counts) -> tuple[Boids, Counts]:
        model, step = self.model, world.step
        points, weights = (boids.position - model.origin).astype(np.float32), model.weights_at(step)
        is_resting = (free := model.arbiter.free(boids, step)) is not None and not len(free)

        # Perceive: flockmates, and the boids of other flocks.
        if step % LOOK_STEPS == 0 and not is_resting:
            boids = perceive_flockmates(boids, points, self.flock, model.rng, step, weights["leader"])
        if self.everybody and model.giving_way.others:
            boids = boids.having(GIVING_WAY, model.giving_way.update(boids, self.everybody))

        # Decide: where the behaviours send each boid, how it gets round obstacles, and what its species does.
        boids, target = model.arbiter.steer(boids, world)
        free = model.arbiter.free(boids, step)
        if WALLS in boids and step % WALL_STEPS == 0:
            boids = boids.having(WALLS, find_walls(self.flock, self.colliders, boids, free, target, step))
        boids, proximity = self._probe_obstacles(boids, free, target, weights["obstacle"], step)
        bounds = model.bounds(step)
        surroundings = Surroundings(step, points, model.origin, model.rng, weights, bounds, proximity, target)
        for trait in () if is_resting else model.traits:
            if trait_state := trait.update(boids, surroundings):
                boids = boids.having(trait.slot, trait_state)

        # Move: the rules make one steering force of all that, and locomotion applies it.
        moved = self._move(boids, free, surroundings)

        # Constrain: wind, ground, carrying and the sweep. Arrivals are then judged on the final move.
        moved, overrides = constrain(Move(model, step, boids, proximity), moved, overrides)
        return model.arbiter.arrive(boids, moved, step + 1), overrides

    def _with_newborn(self, boids: Boids, state: FlockState, step: int) -> Boids:
        model = self.model
        for spawner in model.spawners:
            if settled := settled_newborn(model, spawner, state, boids, step, advance):
                boids = boids.joined(settled)
            elif newborn := spawner.newborn(state, step, boids.position, self.colliders):
                if model.ground:
                    newborn = newborn.but(position=model.ground.placed(newborn.position, step))
                boids = boids.joined(model.with_state(newborn, boids, step))
        return boids

    def _tidied(self, boids: Boids, step: int) -> Boids:
        """Without those who left on the last step, and at this step's cruise speed."""
        if np.count_nonzero(boids.leaving):
            boids = boids.rearranged(np.flatnonzero(~boids.leaving))
        if step % SORT_STEPS == 0 and len(boids) > MOST_UNSORTED:
            # Neighbours in space become neighbours in memory.
            x, y = np.floor(boids.position[:2] / (3 * self.flock.gap))
            boids = boids.rearranged(np.lexsort((boids.position[2], y, x)))
        if self.flock.mood_keys:
            boids = boids.but(cruise=cruise_of(self.flock, boids.ids, self.model.rng))
        return boids

    def _probe_all(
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
            avoidance = avoidance.mapped(lambda array: array * notices)
            proximity = proximity and proximity.only(notices)
        return boids.having(AVOIDANCE, avoidance), proximity

    def _probe_obstacles(
        self, boids: Boids, who: np.ndarray | None, target: SteeringTarget | None, weight: float, step: int
    ) -> tuple[Boids, Proximity | None]:
        """For the boids `who`, or for all if that is None."""
        if who is None:
            return self._probe_all(boids, target, weight, step)
        if not self.colliders or not len(who):
            return boids, None
        few, proximity = self._probe_all(boids.rearranged(who), target and target.picked(who), weight, step)
        avoidance = boids[AVOIDANCE].mapped(partial(_written, who), few[AVOIDANCE])
        return boids.having(AVOIDANCE, avoidance), proximity and proximity.among(who, len(boids))

    def _move(self, boids: Boids, who: np.ndarray | None, surroundings: Surroundings) -> Boids:
        """The boids `who`, or all if that is None. Each block is steered and moved in one go, on a thread."""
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
            force = steering_force_of(view, self.model.rules, surroundings.weights, slow)
            force, view.pace = contained(view, surroundings.weights, force)
            return slow, *move(view, force)

        if not parts:
            return boids
        whole, *more = run_all(move_block, parts)
        if more:
            whole = [np.concatenate(arrays, axis=-1) for arrays in zip(whole, *more, strict=True)]
        if who is not None:
            before = boids[SLOW_FORCES].forces, *(getattr(boids, name) for name in Moved._fields)
            whole = [_written(who, *pair) for pair in zip(before, whole, strict=True)]
        return boids.but(**Moved(*whole[1:])._asdict()).having(SLOW_FORCES, SlowForces(whole[0]))
