"""The final approach to a seat and the launch from it. On both, a boid can move in any direction (it flutters)."""

from typing import NamedTuple

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import GRAVITY, UP, across, dot, length, ramp, unit
from ...state import Boids
from ...steering.contract import SteeringTarget

CLOSING_RATE = 2.2  # per second, of the distance left at the end of a flare
THREADING_PACE = 0.42  # of cruise, between branches


class Seats(NamedTuple):
    """Of some boids, in the world."""

    place: np.ndarray  # where the body sits
    drift: np.ndarray
    gate: np.ndarray  # the offset from there to the open air; zero for a seat in the open
    facing: np.ndarray

    def picked(self, which: np.ndarray) -> "Seats":
        return Seats(*(array[:, which] for array in self))


def flutter(
    flock: Flock, boids: Boids, target: SteeringTarget, who: np.ndarray, seats: Seats, launching: np.ndarray,
    up: np.ndarray, flare: float,
) -> None:  # fmt: skip
    """Writes their velocity and attitude into the target."""
    offset = seats.place - boids.position[:, who]
    distance, is_gated = length(offset), seats.gate.any(axis=0)
    # It comes down from above, over the heads of those who sit.
    aim = offset + up * np.minimum(1.2 * length(across(offset, up)), 2.5 * flock.span)
    speed = np.minimum(np.minimum(_braking(flock, distance), CLOSING_RATE * distance + 0.1), 0.8 * flock.speed)
    onward = seats.facing + (across(unit(target.direction[:, who]), up) - seats.facing) * target.commitment[who]
    leaping = unit(0.8 * up + onward) * flock.speed * max(flock.lowest_speed, 0.6)
    care = np.ones(len(who))
    if is_gated.any():
        way, run, span = unit(seats.gate), length(seats.gate), flock.span
        out, aside = -dot(offset, way), length(across(offset, way))
        # It keeps to the line from its gate, and goes deeper only as it gets onto that.
        inward = offset + way * np.clip(out - 2 * span + 3 * np.maximum(aside - 0.3 * span, 0), 0, run)
        outward = offset + way * (np.maximum(out, 0) + 2 * span)
        threading = (
            THREADING_PACE * flock.speed
            + _braking(flock, np.maximum(length(offset + seats.gate) - 2 * span, 0))
            * ((out > run) | (aside > 2 * span))
            * 0.6
        )
        aim = np.where(is_gated, inward + up * np.minimum(0.3 * distance, 0.2 * span), aim)
        speed = np.where(is_gated, np.minimum(speed, threading), speed)
        leaping = np.where(is_gated, unit(outward + up * 0.2 * span) * (0.6 * flock.speed), leaping)
        care = np.where(is_gated & (out < run) & (aside < 2 * span), 0.6, 1)
    target.velocity[:, who] = seats.drift + np.where(launching, leaping, unit(aim) * speed)
    spans = distance / flock.span
    target.sociability[who] = care * np.where(launching, ramp(spans - 0.5), ramp(spans / 2 - 0.6))

    # It rears up as it slows, and levels as it touches; one that hangs tips on over, to end head down.
    pitch = 0.9 * ramp(1 - distance / (1.5 * flare)) * ramp(spans)
    if up[2] < 0:
        pitch = pitch - np.pi / 2 * ramp(1.3 - spans / 2)
    travel = across(boids.velocity[:, who] - seats.drift, up) / (0.15 * flock.speed)
    facing = unit(across(seats.facing, up) + travel * ramp(spans - 1))
    target.nose[:, who] = np.where(launching, unit(leaping), facing * np.cos(pitch) + UP * np.sin(pitch))
    target.back[:, who] = np.where(launching, UP, UP * np.cos(pitch) - facing * np.sin(pitch))


def _braking(flock: Flock, distance: np.ndarray) -> np.ndarray:
    """The speed from which it can stop with ease."""
    return np.sqrt(0.45 * flock.acceleration * GRAVITY * distance)
