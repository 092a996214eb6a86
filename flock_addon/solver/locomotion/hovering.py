"""Bodies that go any way, whichever way they face: the hoverer, and any boid at its perch."""

import numpy as np

from ...spatial.quaternions import matrix_of
from ...spatial.vectors import GRAVITY, UP, capped, cross, length, level_left, unit
from ..clock import STEP
from ..steering.view import View
from .body import Moved, advanced, oriented

FACING_SECONDS = 0.8  # to face the way that it is going
LARGEST_TILT = 0.7


def hover(view: View, applied_force: np.ndarray, steering_force: np.ndarray) -> Moved:
    """Tilts into its applied force, like a helicopter, and comes round to face its travel at leisure."""
    facing = cross(level_left(-matrix_of(view.boids.rotation)[:, 1]), UP)
    facing = unit(facing + view.boids.velocity * (1 - UP) * (STEP / (FACING_SECONDS * view.flock.speed)))
    lift = unit(UP + capped(applied_force * (1 - UP) * (view.flock.banking / GRAVITY), LARGEST_TILT))
    nose = unit(facing - UP * (facing * lift).sum(axis=0) / lift[2])
    return _slid(view, applied_force, nose, lift, 1)


def flutter(view: View, applied_force: np.ndarray, steering_force: np.ndarray) -> Moved:
    assert view.target
    return _slid(view, applied_force, view.target.nose, view.target.back, 0.25)


def _slid(view: View, applied_force: np.ndarray, nose: np.ndarray, lift: np.ndarray, ease: float) -> Moved:
    boids, flock = view.boids, view.flock
    velocity = capped(boids.velocity + applied_force * STEP, flock.speed * flock.top_speed)
    heading = np.where(length(velocity) > 0.02 * flock.speed, unit(velocity), boids.heading)
    return Moved(
        advanced(boids, velocity), velocity, heading, applied_force, *oriented(boids, nose, lift, flock.turn_rate, ease)
    )
