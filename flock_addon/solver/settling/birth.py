"""Boids that are born as their rehearsal left them, turned the way that their emitter points."""

from dataclasses import replace

import numpy as np

from ...spatial.neighbours import apart
from ...spatial.quaternions import inverse, matrix_of, multiply, upright
from ...spatial.vectors import axes_of, capped, transformed, unit
from ..model import FlockModel
from ..perception.neighbours import PERCEPTION
from ..spawn import LEAST_GAP, Spawner
from ..species.courses import course
from ..species.waves import WAVES, WavesState
from ..state import Boids, FlockState
from .fitting import fitted
from .rehearsal import Advance, rehearsed, seconds_to_settle

CARRIED = ("velocity", "heading", "applied_force", "rotation", "roll")
STEEPEST = 0.5  # of the Climb Angle, by which the whole flock may be tilted


def settled_newborn(
    model: FlockModel, spawner: Spawner, state: FlockState, living: Boids, step: int, advance: Advance
) -> Boids | None:
    """With all their state. None if they are to be born in the ordinary way."""
    if not (spawner.starts_settled(step) and seconds_to_settle(model.flock, spawner.emitter.count)):
        return None
    if len(spawner.due(state, step)[0]) < spawner.emitter.count:  # a loop has come round to this step again
        return None
    shaped = _aimed(rehearsed(model, spawner, step, advance), spawner, step)
    offsets = shaped.position - shaped.position.mean(axis=1, keepdims=True)
    if not (found := fitted(model, offsets, shaped.velocity, centre := spawner.centre(step), step)):
        return None
    (places, fits), ids = found, shaped.ids + np.int32(spawner.first_id)
    if len(living):
        fits &= apart(places - centre, living.position - centre, LEAST_GAP * model.flock.span)
    if len(rest := np.flatnonzero(~fits)):
        others = np.concatenate([living.position, places[:, fits]], axis=1)
        places[:, rest] = spawner.place(ids[rest], np.zeros(len(rest)), step, others, model.colliders)[0]
    newborn = spawner.boids_at(ids, spawner.times, step, places, np.zeros_like(places))
    newborn = newborn.but(lane=_lanes(offsets, shaped), **{name: getattr(shaped, name) for name in CARRIED})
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


def _lanes(offsets: np.ndarray, boids: Boids) -> np.ndarray:
    """Where each is across the flock."""
    left, up = axes_of(unit(boids.heading.mean(axis=1, keepdims=True)))[1:]
    lane = np.array([(offsets * axis).sum(axis=0) for axis in (left, up, 0 * up)])
    return capped(lane / (np.percentile(np.abs(lane), 98, axis=1, keepdims=True) + 1e-3), 1)[:2].astype(np.float32)
