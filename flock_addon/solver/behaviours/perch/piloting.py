"""Flying a trajectory to or from a seat: the velocity that keeps to it, and how the body is held."""

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import GRAVITY, UP, across, capped, length, ramp, smoothstep, unit
from ...clock import STEP
from ...state import Boids
from ...steering.contract import SteeringTarget
from .seats import Seats
from .state import LAUNCHING, PerchState

CORRECTION_RATE = 6.0  # per second, of the distance from where it should be
FLARE_SECONDS, LEVELLING_SECONDS = 1.0, 0.4  # before it touches
FLARE_PITCH, LEAP_PITCH = 0.62, 0.4  # radians


def pilot(
    flock: Flock, boids: Boids, state: PerchState, target: SteeringTarget, who: np.ndarray, seats: Seats,
    up: np.ndarray, step: int,
) -> None:  # fmt: skip
    """Writes their velocity and attitude into the target."""
    paths, is_leaving = state.trajectories(who), state.phase[who] == LAUNCHING
    # If its seat was not where it expected, it makes straight for that.
    is_over = ~is_leaving & (step >= paths.end)
    due = np.where(is_over, seats.place, paths.position(step))
    velocity = np.where(is_over, seats.drift, paths.velocity(step + 1))
    correction = capped((due - boids.position[:, who]) * CORRECTION_RATE, 0.3 * flock.speed)
    target.velocity[:, who] = velocity + correction

    # Seconds from the seat. It looks a little ahead, because a body turns with a lag.
    seconds = np.where(is_leaving, step + 2 - paths.start, paths.end - step - 1) * STEP
    travel, freedom = paths.velocity(step + 2) - seats.drift, smoothstep(seconds / np.where(is_leaving, 0.2, 0.5))
    facing = unit(seats.facing + (unit(travel * (1 - UP)) - seats.facing) * freedom)
    climb = np.arctan2(travel[2], length(travel * (1 - UP)))
    rearing = smoothstep(2 - 2 * seconds / np.minimum(FLARE_SECONDS, 0.6 * paths.duration * STEP))
    gliding = np.maximum(climb, 0.5 * climb)  # it sinks more steeply than it points
    landing = gliding + (FLARE_PITCH - gliding) * rearing
    if up[2] > 0:
        pitch = np.where(is_leaving, np.minimum(climb, LEAP_PITCH), landing * ramp(seconds / LEVELLING_SECONDS))
    else:  # it tips over, to end head down
        pitch = np.where(is_leaving, climb, landing - (landing + np.pi / 2) * ramp(1.4 - seconds / 0.25))
    banking = across(paths.acceleration(step + 2) * (1 - UP), facing) * (flock.banking / GRAVITY)
    target.nose[:, who] = facing * np.cos(pitch) + UP * np.sin(pitch)
    target.back[:, who] = UP * np.cos(pitch) - facing * np.sin(pitch) + banking * ramp(2 * seconds - 0.7)
