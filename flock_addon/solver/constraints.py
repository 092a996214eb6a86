"""The only code besides locomotion that moves a living boid. It runs after locomotion, in the order of CONSTRAINTS.

Carrying a boid with the air, the ground or its perch is ordinary. Overriding its move is a last resort: each
constraint says for how many boids it did so, and the report shows that. In an ordinary shot it is 0.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..flight.arrays import Constraint
from ..spatial.vectors import GRAVITY, across, length, unit
from .behaviours.perch.perching import Perching
from .clock import STEP
from .collision.colliders import Proximity
from .collision.sweep import SweepResult
from .model import FlockModel
from .modes import FLUTTERING
from .state import Boids, Counts, FlockState, Shown, counted
from .steering.behaviour import Behaviour

PERCHING_SKIN = 0.1  # radii
FRAME_SKIN = 0.25  # of the steps' skin, which so leaves room for a frame's chord to cut inside the curve
JOLT = 1.25  # of the species' hardest acceleration: carrying that takes more is counted


class Move(NamedTuple):
    """What a constraint knows of the move from `step` to the next."""

    model: FlockModel
    step: int
    before: Boids
    proximity: Proximity | None


def _wind(move: Move, boids: Boids) -> tuple[Boids, int]:
    return move.model.air.blown(boids, move.proximity, move.step), 0


def _ground(move: Move, boids: Boids) -> tuple[Boids, int]:
    ground = move.model.ground
    return ground.walked(move.before, boids, move.step + 1) if ground else (boids, 0)


def _carried_by(kind: type[Behaviour], move: Move, boids: Boids) -> tuple[Boids, int]:
    """Counts those whom it hides, or jolts harder than they could fly. One that it holds only rides along."""
    count, most = 0, JOLT * move.model.flock.acceleration * GRAVITY * STEP
    for behaviour in move.model.arbiter.behaviours:
        if isinstance(behaviour, kind) and (carried := behaviour.carry(boids, move.step + 1)) is not boids:
            is_set = (carried.velocity != boids.velocity).any(axis=0) & np.logical_not(
                behaviour.holds(boids, move.step)
            )
            is_jolted = is_set & (length(carried.velocity - move.before.velocity) > most)
            boids, count = carried, count + int(np.count_nonzero(is_jolted | (carried.leaving & ~boids.leaving)))
    return boids, count


def _sweep(move: Move, boids: Boids) -> tuple[Boids, int]:
    """No move crosses an obstacle. At a perch, a boid may come nearer to a surface than in flight."""
    model, step, before, count = move.model, move.step, move.before, 0
    if not (colliders := model.colliders):
        return boids, 0
    flutters = at_risk = boids.mode == FLUTTERING
    if flutters.any() and not any(body.moves for body in colliders.bodies):
        at_risk = flutters & (before.position != boids.position).any(axis=0)
    for chosen, skin in ((~flutters, colliders.skin), (at_risk, PERCHING_SKIN * model.flock.radius)):
        if len(who := np.flatnonzero(chosen)):
            start, end = before.position.take(who, axis=1), boids.position.take(who, axis=1)
            boids, hits = stopped(model, boids, who, colliders.sweep(start, end, step, step + 1, skin))
            count += hits
    return boids, count


# The sweep is last, so that nothing can put a boid through a wall after it.
CONSTRAINTS: dict[Constraint, Callable[[Move, Boids], tuple[Boids, int]]] = {
    Constraint.WIND: _wind,
    Constraint.GROUND: _ground,
    Constraint.PERCH: partial(_carried_by, Perching),
    Constraint.OBSTACLE: _sweep,
}


def constrain(move: Move, boids: Boids, counts: Counts) -> tuple[Boids, Counts]:
    for constraint, apply in CONSTRAINTS.items():
        boids, count = apply(move, boids)
        if count:
            counts = counted(counts, constraint, count)
    return boids, counts


def sweep_frame(
    model: FlockModel, state: FlockState, indices: np.ndarray, shown: Shown, times: tuple[float, float]
) -> FlockState:
    """The sweep again, for frames that lie between steps: the straight lines that join those must be clear too."""
    assert model.colliders
    model.colliders.go_to(math.ceil(times[1]) - 1)
    _, then, now = np.intersect1d(state.shown.ids, shown.ids, assume_unique=True, return_indices=True)
    skin = model.colliders.skin * FRAME_SKIN
    if (state.boids.mode == FLUTTERING).any():  # an insect sits lower than that
        skin = min(skin, PERCHING_SKIN * model.flock.radius)
    swept = model.colliders.sweep(state.shown.position[:, then], shown.position[:, now], *times, skin)
    position = shown.position.copy()
    position[:, now] = swept.end
    kept = np.delete(np.arange(len(shown.ids)), now[swept.crushed])
    boids, hits = stopped(model, state.boids, indices[now], swept)
    shown, counts = replace(shown, position=position).picked(kept), counted(state.overrides, Constraint.OBSTACLE, hits)
    return replace(state, boids=boids, shown=shown, overrides=counts)


def stopped(model: FlockModel, boids: Boids, indices: np.ndarray, swept: SweepResult) -> tuple[Boids, int]:
    """Puts those whom a surface stopped where it left them, flying along it, and counts them. The crushed vanish."""
    hit, speed = np.flatnonzero(swept.normal.any(axis=0)), model.flock.speed
    if not len(hit):
        return boids, 0
    position, velocity, heading = boids.position.copy(), boids.velocity.copy(), boids.heading.copy()
    leaving, crushed = boids.leaving.copy(), boids.crushed.copy()
    at, normal = indices[hit], swept.normal[:, hit]
    position[:, at] = swept.end[:, hit]
    inward = (velocity[:, at] * normal).sum(axis=0) < 0
    along = across(velocity[:, at], normal) + normal * (0.05 * speed)
    velocity[:, at] = np.where(inward, unit(along) * np.maximum(length(along), 0.1 * speed), velocity[:, at])
    heading[:, at[inward]] = unit(velocity[:, at[inward]])
    leaving[indices[swept.crushed]] = crushed[indices[swept.crushed]] = True
    if swept.crushed.any():
        model.warnings[
            f"Some boids of flock {model.flock.label(model.index)} were crushed by obstacle {swept.crusher}"
            " and vanish there. Leave them more room, or move it more slowly"
        ] = None
    return boids.but(position=position, velocity=velocity, heading=heading, leaving=leaving, crushed=crushed), len(hit)
