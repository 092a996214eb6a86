"""Boids that are born as their rehearsal left them, turned the way that their emitter points."""

from dataclasses import replace

import numpy as np

from ...spatial.quaternions import inverse, matrix_of, multiply, upright
from ...spatial.vectors import axes_of, capped, transformed, unit
from ..model import FlockModel
from ..perception.neighbours import PERCEPTION
from ..spawn import Spawner
from ..species.courses import course
from ..species.waves import WAVES, WavesState
from ..state import Boids, FlockState
from .fitting import MOTION, fitted
from .rehearsal import Advance, rehearsed, seconds_to_settle

STEEPEST = 0.5  # of the Climb Angle, by which the whole flock may be tilted


def settled_newborn(
    model: FlockModel, spawner: Spawner, state: FlockState, living: Boids, step: int, advance: Advance
) -> Boids | None:
    """With all their state. None if they are to be born in the ordinary way."""
    if not (spawner.starts_settled(step) and seconds_to_settle(model.flock, spawner.emitter.count)):
        return None
    ids, born = spawner.due(state, step)
    if len(ids) < spawner.emitter.count:  # a loop has come round, and some are still flying
        return None
    aimed = _aimed(rehearsed(model, spawner, step, advance), spawner, step)
    if not (shaped := fitted(model, aimed, spawner.centre(step), living.position, step)):
        return None
    newborn = spawner.boids_at(ids, born, step, shaped.position, np.zeros_like(shaped.position))
    newborn = newborn.but(lane=_lanes(shaped), **{name: getattr(shaped, name) for name in MOTION})
    newborn = model.with_state(newborn, living, step)
    for slot in (PERCEPTION, *(trait.slot for trait in model.traits)):
        newborn = newborn.having(slot, shaped[slot])
    return newborn


def _aimed(boids: Boids, spawner: Spawner, step: int) -> Boids:
    flown = unit(boids.heading.mean(axis=1, keepdims=True))
    wanted = spawner.headings(boids.ids[:1], step, np.zeros((3, 1)))
    steepest = STEEPEST * np.radians(spawner.flock.climb_angle)
    yaw, pitch = np.arctan2(wanted[1], wanted[0]), np.arcsin(wanted[2].clip(-1, 1)).clip(-steepest, steepest)
    turn = multiply(upright(course(yaw, pitch)), inverse(upright(flown))).astype(np.float32)
    matrix = matrix_of(turn)[..., 0]
    boids = boids.turned(lambda vectors: transformed(matrix, vectors))
    if WAVES in boids:  # the course of its last turn would lead it another way
        boids = boids.having(WAVES, replace(boids[WAVES], swerve=WavesState.blank(len(boids)).swerve))
    return boids.but(rotation=multiply(turn, boids.rotation))


def _lanes(boids: Boids) -> np.ndarray:
    """Where each is across the flock."""
    offsets = boids.position - boids.position.mean(axis=1, keepdims=True)
    left, up = axes_of(unit(boids.heading.mean(axis=1, keepdims=True)))[1:]
    lane = np.array([(offsets * axis).sum(axis=0) for axis in (left, up, 0 * up)])
    return capped(lane / (np.percentile(np.abs(lane), 98, axis=1, keepdims=True) + 1e-3), 1)[:2].astype(np.float32)
