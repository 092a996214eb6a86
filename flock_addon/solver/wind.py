"""Moving air. Boids fly through it as ever and it carries them, so they crab across a wind."""

from dataclasses import dataclass

import numpy as np

from ..shot.flocks import Flock
from ..shot.model import Shot
from ..spatial.vectors import GRAVITY, UP, capped, cross, length, ramp
from .clock import STEP, Clock, PoseTrack, Track
from .collision.avoidance import AVOIDANCE
from .collision.colliders import Proximity, safe_distance
from .modes import FLUTTERING, ON_GROUND
from .state import Attributes, Boids, Slot, attribute

DRIFT_BLEND = 0.12  # a body takes about a third of a second to go with a gust
HARDEST_PICKUP = 0.22  # of its hardest acceleration: how fast the wind takes one that leaves still air
# Each wave runs along its first vector and blows along its second, at right angles, so gusts never pile boids up.
WAVES = np.array(
    [
        [[1.0, 0.3, 0.2], [-0.3, 1, 0]], [[-0.4, 1.3, 0.3], [0.96, 0.3, 0]], [[0.9, -0.8, 0], [0, 0, 0.6]],
        [[1.6, 1.3, -0.9], [0.5, 0, 0.6]], [[0.2, -1.9, 1.4], [0.7, 0, -0.1]], [[-2.3, 0.7, 1.0], [0, 0.6, -0.4]],
    ]
)  # fmt: skip


@dataclass(slots=True)
class Drift(Attributes):
    velocity: np.ndarray = attribute(np.float64, 3)  # with the air; a boid's own is through it


DRIFT = Slot("drift", Drift)


def ground_velocity(boids: Boids) -> np.ndarray:
    return boids.velocity + boids[DRIFT].velocity if DRIFT in boids else boids.velocity


def out_of_the_wind(boids: Boids, who: np.ndarray) -> Boids:
    """These no longer drift, and keep their velocity over the ground."""
    if DRIFT not in boids:
        return boids
    velocity, drift = boids.velocity.copy(), boids[DRIFT].velocity.copy()
    velocity[:, who] += drift[:, who]
    drift[:, who] = 0
    return boids.but(velocity=velocity).having(DRIFT, Drift(drift))


class Air:
    def __init__(self, shot: Shot, flock: Flock, clock: Clock) -> None:
        self.flock = flock
        self.winds = [
            (
                wind,
                PoseTrack(wind, clock),
                Track(wind.strength, clock),
                Track(wind.weight, clock),
                Track(wind.reach, clock),
            )
            for wind in shot.winds
            if wind.acts_on(flock.name)
        ]

    def velocity(self, position: np.ndarray, step: int) -> np.ndarray:
        total = np.zeros_like(position)
        for wind, poses, strength, weight, reach in self.winds:
            pose = poses.at(step)
            local = pose.to_local(position)
            if wind.kind == "turbulence":
                phases = (WAVES[:, 0, :, None] * local).sum(axis=1) * (np.pi / wind.gust_size)
                phases += np.arange(1, len(WAVES) + 1)[:, None] * (1.7 + 0.23 * step * STEP)
                flow = (WAVES[:, 1, :, None] * np.sin(phases)[:, None]).sum(axis=0) * 0.7
            elif wind.kind == "vortex":
                flow = cross(UP, local) / np.maximum(np.hypot(local[0], local[1]), 1)
            else:
                flow = UP + 0 * local
            distance, limit = length(local), float(reach.at(step))
            fading = (1 + distance) ** -wind.falloff * (ramp(10 * (1 - distance / limit)) if limit else 1)
            total += pose.turned(flow) * (fading * float(strength.at(step) * weight.at(step)))
        return total

    def blown(self, boids: Boids, proximity: Proximity | None, step: int) -> Boids:
        if not self.winds:
            return boids
        # The air is still at a surface, on the ground, and at a perch.
        air = self.velocity(boids.position, step) * (~ON_GROUND.take(boids.mode) & (boids.mode != FLUTTERING))
        if proximity:
            air *= ramp(proximity.distance / safe_distance(self.flock) - 1) * (1 - boids[AVOIDANCE].alarm)
        drift, change = boids[DRIFT].velocity, (air - boids[DRIFT].velocity) * DRIFT_BLEND
        pickup = capped(change, HARDEST_PICKUP * self.flock.acceleration * GRAVITY * STEP)
        drift = drift + np.where(length(air) > length(drift), pickup, change)
        return boids.but(position=boids.position + drift * STEP).having(DRIFT, Drift(drift))
