"""Bodies that go where their nose points: the flyer and the swimmer."""

import math

import numpy as np

from ...spatial.vectors import GRAVITY, UP, across, capped, clipped, dot, hypot, ramp, unit
from ..clock import STEP
from ..steering.view import View
from .body import Moved, advanced, oriented

CRUISE_TIME = 0.35  # seconds to regain cruise speed
CAUTIOUS_SLOWING = 0.4
FLARE_SPEED = 0.2  # of cruise
IDLE_SPEED = 0.05  # of cruise: a swimmer never quite stops
PITCH_TIME = 0.2  # to ease onto the climb limit
CLIMB_SLOWING = 0.15  # the share of cruise lost in a vertical climb, and gained in a dive


def fly(view: View, applied_force: np.ndarray, steering_force: np.ndarray) -> Moved:
    flock = view.flock
    lowest: np.ndarray | float = flock.lowest_speed
    if view.proximity is not None:
        # Only to save itself from a wall does a flyer flare below its lowest speed.
        flaring = np.float32(min(flock.lowest_speed, FLARE_SPEED))
        lowest = np.where(view.proximity.emergency_force.any(axis=0), flaring, np.float32(lowest))
    pace = view.pace - CLIMB_SLOWING * view.heading[2]
    if view.avoidance:
        # A turn's radius goes with the square of the speed, so in a cramped place an unwieldy bird slows down.
        easing = 1 - view.avoidance.caution * float(CAUTIOUS_SLOWING * ramp((flock.circle_seconds - 0.75) / 1.9))
        pace, lowest = pace * easing, lowest * easing
    velocity, heading, turn = _advance(view, applied_force, pace, lowest)
    if view.avoidance:  # among obstacles its turns are quick, so it banks by the unsmoothed force
        turn = turn + across(steering_force - applied_force, heading) * np.maximum(
            view.avoidance.caution, view.avoidance.alarm
        )
    lift = turn * (hypot(heading[0], heading[1]) * (flock.banking / GRAVITY))
    lift[2] = 1
    return _moved(view, velocity, heading, applied_force, lift)


def swim(view: View, applied_force: np.ndarray, steering_force: np.ndarray) -> Moved:
    velocity, heading, _ = _advance(view, applied_force, view.pace, IDLE_SPEED)
    return _moved(view, velocity, heading, applied_force, UP)


def _moved(view: View, velocity: np.ndarray, heading: np.ndarray, applied_force: np.ndarray, lift: np.ndarray) -> Moved:
    rotation, roll = oriented(view.boids, heading, lift, 1.2 * view.flock.turn_rate)
    return Moved(advanced(view.boids, velocity), velocity, heading, applied_force, rotation, roll)


def _advance(
    view: View,
    applied_force: np.ndarray,
    pace: np.ndarray | np.floating,
    lowest: np.ndarray | np.floating | float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The new velocity and heading, and the acceleration that turned it."""
    boids, flock, heading, speed = view.boids, view.flock, view.heading, view.speed
    thrust = dot(applied_force, heading)
    turn = _within_climb_limit(applied_force - heading * thrust, view)
    cruising = (boids.cruise * pace - speed) / CRUISE_TIME
    if view.proximity and view.avoidance:
        cruising = cruising - boids.cruise * view.avoidance.care * (0.7 / CRUISE_TIME)
        cruising = cruising * ~view.proximity.emergency_force.any(axis=0)
    # One that is too slow accelerates back to its lowest speed, within its maximum force.
    thrust = np.maximum(thrust + cruising, np.minimum((flock.speed * lowest - speed) / STEP, view.max_force / 2))
    thrust = np.minimum(thrust, (flock.speed * flock.top_speed - speed) / STEP).clip(-view.max_force, view.max_force)
    spare = np.sqrt(np.abs(view.max_force**2 - thrust * thrust))
    new_speed = speed + thrust * STEP
    turn = capped(turn, np.minimum(speed * math.radians(flock.turn_rate), spare))
    new_heading = unit(heading * np.maximum(np.maximum(speed, new_speed), 1e-4) + turn * STEP)
    return new_heading * new_speed, new_heading, turn


def _within_climb_limit(turn: np.ndarray, view: View) -> np.ndarray:
    if view.flock.climb_angle >= 90:
        return turn
    # An angle is close to 3 sin ÷ (2 + cos), which is far cheaper than np.arctan2.
    angle = math.radians(view.flock.climb_angle)
    limit, pitch = math.sin(angle) / (2 + math.cos(angle)), view.heading[2] / (2 + view.up[2])
    rate, rising = view.speed * (3 / PITCH_TIME), dot(turn, view.up)
    allowed = clipped(rising, (-limit - pitch) * rate, (limit - pitch) * rate)
    return turn + view.up * (allowed - rising)
