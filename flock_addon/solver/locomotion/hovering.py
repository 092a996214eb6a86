"""Bodies that go any way, whichever way they face: the hoverer, and any boid at its perch."""

import numpy as np

from ...spatial.quaternions import matrix_of
from ...spatial.vectors import GRAVITY, UP, capped, cross, length, level_left, unit
from ..clock import STEP
from ..steering.view import View
from .body import Moved, advanced, oriented

FACING_SECONDS = 0.8  # to face the way that it is going
LARGEST_TILT = 0.7
FLUTTERING_TURN_RATE = 400  # degrees a second, for any species


def hover(view: View, applied_force: np.ndarray, steering_force: np.ndarray) -> Moved:
    """Tilts into its applied force, like a helicopter, and comes round to face its travel at leisure."""
    facing = cross(level_left(-matrix_of(view.boids.rotation)[:, 1]), UP)
    facing = unit(facing + view.boids.velocity * (1 - UP) * (STEP / (FACING_SECONDS * view.flock.speed)))
    lift = unit(UP + capped(applied_force * (1 - UP) * (view.flock.banking / GRAVITY), LARGEST_TILT))
    nose = unit(facing - UP * (facing * lift).sum(axis=0) / lift[2])
    velocity = capped(view.boids.velocity + applied_force * STEP, view.flock.speed * view.flock.top_speed)
    return _slid(view, velocity, applied_force, oriented(view.boids, nose, lift, view.flock.turn_rate))


def flutter(view: View, applied_force: np.ndarray, steering_force: np.ndarray) -> Moved:
    """The force is not smoothed: a trajectory is smooth already, and a leap is sudden."""
    assert view.target
    turned = oriented(view.boids, view.target.nose, view.target.back, FLUTTERING_TURN_RATE, 0.5)
    return _slid(view, view.boids.velocity + steering_force * STEP, steering_force, turned)


def _slid(view: View, velocity: np.ndarray, applied_force: np.ndarray, turned: tuple[np.ndarray, np.ndarray]) -> Moved:
    heading = np.where(length(velocity) > 0.02 * view.flock.speed, unit(velocity), view.boids.heading)
    return Moved(advanced(view.boids, velocity), velocity, heading, applied_force, *turned)
