"""The walker. It waits for those in its way, and only at a standstill can it turn on the spot."""

import math

import numpy as np

from ...spatial.vectors import UP, capped, dot, ramp, unit
from ..clock import STEP
from ..collision.ground import FOOTING
from ..collision.whiskers import personal_space
from ..steering.view import View
from .body import Moved, advanced, oriented
from .forward import CRUISE_TIME

CLOSING_SECONDS = 0.3  # in which it may use up the room before it
STANDSTILL = 0.12  # of cruise
NUDGING = 0.15  # of cruise, at which one that is touched steps aside
SQUEEZING = 0.35  # of cruise
CREEP = 0.003  # of cruise, which keeps its heading


def walk(view: View, applied_force: np.ndarray, steering_force: np.ndarray) -> Moved:
    """On the level; the ground then sets its height."""
    boids, flock, heading, speed = view.boids, view.flock, view.heading, view.speed
    applied_force = applied_force * (1 - UP)
    pace = view.pace * (1 - 0.95 * view.avoidance.care if view.avoidance else np.ones_like(speed))
    thrust = dot(applied_force, heading)
    wanted = speed + (thrust + (boids.cruise * pace - speed) / CRUISE_TIME) * STEP
    wanted = np.maximum(wanted, np.minimum(flock.speed * flock.lowest_speed * ramp(pace) ** 2, speed + 3 * STEP))
    wanted = np.minimum(np.minimum(wanted, flock.speed * flock.top_speed), _fastest_safe(view))
    change = view.max_force * STEP
    new_speed = np.maximum(np.clip(wanted, speed - change, speed + change), CREEP * flock.speed)

    rate = np.minimum(speed, new_speed) / flock.turning_radius
    pivots = (np.maximum(speed, new_speed) < STANDSTILL * flock.speed) & (view.pace > STANDSTILL)
    if view.avoidance:
        pivots |= view.avoidance.care > 0.3
    rate = np.where(pivots, np.float32(0.7 * math.radians(flock.turn_rate)), rate)
    turn = capped((applied_force - heading * thrust) / np.maximum(speed, 0.5 * flock.speed), rate)
    if view.avoidance:
        # Pressed to the end of a wall, it would else be turned off the free line as fast as it turns onto it.
        is_stuck = (speed < STANDSTILL * flock.speed) & (view.avoidance.care > 0.9) & view.avoidance.escape.any(axis=0)
        turn = np.where(is_stuck, capped(view.turn_towards(view.avoidance.escape) / STEP, rate), turn)
    heading = unit(heading + turn * STEP)
    velocity = heading * new_speed
    rotation, roll = oriented(boids, unit(heading + UP * boids[FOOTING].slope), UP, 1.2 * flock.turn_rate)
    near = view.neighbours
    overlap = (near.direction * np.maximum(personal_space(flock) - near.distance, 0)).sum(axis=1) * (1 - UP)
    nudge = capped(overlap * -0.4, NUDGING * flock.speed * STEP)
    return Moved(advanced(boids, velocity) + nudge, velocity, heading, applied_force, rotation, roll)


def _fastest_safe(view: View) -> np.ndarray:
    """The speed at which it would not yet tread on anybody."""
    near, space = view.neighbours, personal_space(view.flock)
    ahead = dot(near.offset, view.heading[:, None])
    depth = space**2 - near.distance**2 + ahead**2
    theirs = dot(near.relative_velocity, view.heading[:, None]) + view.speed
    allowed = np.maximum(ahead - np.sqrt(np.abs(depth)), 0) / CLOSING_SECONDS + np.maximum(0.9 * theirs, 0)
    # Two who meet at a slant in a gate would wait for ever, so each may creep on at a random speed.
    allowed = np.maximum(
        allowed, (ahead < 0.8 * near.distance) * view.boids.randoms[0] * (SQUEEZING * view.flock.speed)
    )
    return np.where((depth > 0) & (ahead > 0.2 * space), allowed, np.float32(np.inf)).min(axis=0)
