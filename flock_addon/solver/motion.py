"""The winged flyer: the only place where a wish becomes movement."""

import math
from typing import NamedTuple

import numpy as np

from ..shot.flocks import Flock
from .boids import Boids
from .clock import STEP
from .quaternions import matrix_of, multiply, normalised
from .rules.view import View
from .vectors import GRAVITY, TINY, across, capped, dot, unit

EFFORT_BLEND = 1 - math.exp(-STEP / 0.05)
ROLL_BLEND = 1 - math.exp(-STEP / 0.15)
FASTEST_ROLL = math.radians(260) * STEP
ROLL_CHANGE = math.radians(3800) * STEP**2
CRUISE_TIME = 0.35  # seconds to regain cruise speed
FLARE_SPEED = 0.2  # of cruise
PITCH_TIME = 0.2  # to ease onto the climb limit
CLIMB_SLOWING = 0.15  # the share of cruise lost in a vertical climb, and gained in a dive


class Moved(NamedTuple):
    position: np.ndarray
    velocity: np.ndarray
    effort: np.ndarray
    rotation: np.ndarray
    roll: np.ndarray


def fly(view: View, wish: np.ndarray) -> Moved:
    boids, flock, heading, speed = view.boids, view.flock, view.heading, view.speed
    effort = boids.effort + (wish - boids.effort) * EFFORT_BLEND
    thrust = dot(effort, heading)
    turn = _within_climb_limit(effort - heading * thrust, view)

    # Only to save itself from a wall does a boid flare below its lowest speed, which it regains by effort.
    flying = 1.0 if view.nearness is None else (~view.nearness.flinch.any(axis=0)).astype(np.float32)
    pace = 1 - CLIMB_SLOWING * heading[2] - (0 if view.nearness is None else boids.care * 0.7)
    thrust += (boids.cruise * pace - speed) * (flying / CRUISE_TIME)
    shortfall = flock.speed * np.maximum(flock.lowest_speed * flying, min(FLARE_SPEED, flock.lowest_speed)) - speed
    thrust = np.maximum(thrust, np.minimum(shortfall / STEP, view.most_pull / 2))
    thrust = np.minimum(thrust, (flock.speed * flock.top_speed - speed) / STEP)
    thrust = np.minimum(np.maximum(thrust, -view.most_pull), view.most_pull)
    spare = np.sqrt(np.maximum(view.most_pull**2 - thrust * thrust, 0))
    turn = capped(turn, np.minimum(speed * math.radians(flock.turn_rate), spare))

    new_speed = speed + thrust * STEP
    new_heading = unit(heading * np.maximum(speed, new_speed) + turn * STEP)
    velocity = new_heading * new_speed
    position = boids.position + (boids.velocity + velocity) * (STEP / 2)
    return Moved(position, velocity, effort, *_orient(boids, new_heading, turn, flock))


def _within_climb_limit(turn: np.ndarray, view: View) -> np.ndarray:
    if view.flock.climb_angle >= 90:
        return turn
    limit, pitch = math.radians(view.flock.climb_angle), np.arcsin(np.minimum(np.maximum(view.heading[2], -1), 1))
    rate, rising = view.speed / PITCH_TIME, dot(turn, view.up)
    allowed = np.minimum(np.maximum(rising, (-limit - pitch) * rate), (limit - pitch) * rate)
    return turn + view.up * (allowed - rising)


def _orient(boids: Boids, heading: np.ndarray, turn: np.ndarray, flock: Flock) -> tuple[np.ndarray, np.ndarray]:
    """Carries the body along with the heading and then rolls it, so that vertical flight cannot flip it."""
    axes = matrix_of(boids.rotation)
    left, tail, back = dot(axes, heading[:, None])
    left += 1e-6  # so that a heading dead astern still has a side to swing round by
    aside = np.hypot(left, back)
    swing = np.minimum(np.arctan2(aside, -tail), 1.2 * math.radians(flock.turn_rate) * STEP) / 2

    level = np.sqrt(np.maximum(1 - heading[2] * heading[2], 0))
    lift = turn * (level * (flock.banking / GRAVITY))
    lift[2] = 1
    lean, _, rise = dot(axes, across(lift, heading)[:, None])
    roll = np.arctan2(lean, rise) * ROLL_BLEND * np.minimum(1.5 * np.hypot(lean, rise), 1)
    roll = np.minimum(np.maximum(roll, boids.roll - ROLL_CHANGE), boids.roll + ROLL_CHANGE)
    roll = np.minimum(np.maximum(roll, -FASTEST_ROLL), FASTEST_ROLL)

    scale, w, cos, sin = np.sin(swing) / (aside + TINY), np.cos(swing), np.cos(roll / 2), np.sin(roll / 2)
    x, z = back * -scale, left * scale
    return normalised(
        multiply(boids.rotation, np.array([w * cos, x * cos - z * sin, w * sin, z * cos + x * sin]))
    ), roll
