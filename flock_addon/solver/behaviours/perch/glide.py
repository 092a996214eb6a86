"""The shape of a landing: a low glide that brakes ever harder, and ends at the seat at a walking pace."""

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import GRAVITY, dot, length, unit
from ...clock import STEP
from .trajectories import Motion, Trajectories

BRAKING = 0.85 * GRAVITY
QUICKEST_STOP = 0.4  # seconds from cruise, so that a slow flyer does not stop dead
TOUCH_SPEED = 1.0  # m/s
USUAL_TIME = 1.45  # of the time in which full braking would stop it
SWOOP = 0.42  # of its braking: how fast one that comes up from below loses its climb
DURATION_STEPS = 2  # durations are multiples of this, so that few poses of the perch are needed


class Glide:
    def __init__(self, flock: Flock) -> None:
        self.most = flock.acceleration * GRAVITY
        self.braking = min(BRAKING, 0.55 * self.most, flock.speed / QUICKEST_STOP)
        # The legs take this speed out in one step.
        self.touch_speed = min(TOUCH_SPEED, 0.75 * self.most * STEP, 0.2 * flock.speed)
        self.seconds = USUAL_TIME * flock.speed / self.braking
        self.length = max(flock.speed * self.seconds / 2 + self.braking * self.seconds**2 / 12, 6 * flock.span)

    def duration(self, offset: np.ndarray, velocity: np.ndarray, way_in: np.ndarray) -> np.ndarray:
        """The steps in which speed falls smoothly all the way. The offset and the velocity are from boid to seat."""
        bend = 2 - dot(unit(offset), unit(velocity) + way_in)
        metres, speed = length(offset) * (1 + 0.16 * bend), (length(velocity) + self.touch_speed) / 2
        seconds = (np.sqrt(speed * speed + metres * (self.braking / 3)) - speed) * (6 / self.braking)
        return (np.maximum(np.round(seconds / (DURATION_STEPS * STEP)), 2) * DURATION_STEPS).astype(np.int32)

    def trajectories(
        self, first: Motion, place: np.ndarray, drift: np.ndarray, way_in: np.ndarray, swoop: np.ndarray, step: int,
        duration: np.ndarray,
    ) -> Trajectories:  # fmt: skip
        """They end a step before the boid rests on `place`. `swoop` is up for one that comes from below, or zero."""
        velocity = drift + way_in * self.touch_speed
        slowing = -self.braking * (way_in - swoop * (dot(way_in, swoop) - SWOOP))
        last = Motion(place - (velocity + drift) * (STEP / 2), velocity, slowing)
        return Trajectories.between(first, last, step, duration)
