"""Getting to where a glide can start: straight in if a boid is lined up for that, and else round the perch."""

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import UP, dot, length, ramp, unit
from ...clock import STEP
from ...guidance.circling import ring
from ...guidance.seek import turn_time
from ...state import Boids
from ...wind import DRIFT
from .glide import Glide
from .seats import Seats
from .spots import Spots

GLIDE_SLOPE, LEDGE_SLOPE, STEEPEST = 0.24, 0.02, 0.55  # height over distance
ALIGNMENTS = -0.6, -0.1, 0.3, 0.7  # cosines of the turn to its seat
# For each of those, in radii of the circuit. Round a tree the flock keeps wheeling.
ROOM_NEEDED, ROOM_ROUND_A_TREE = (1.4, 1.0, 0.8, 0.45), (1.5, 1.5, 1.5, 0.45)
OFF_THE_WALL = 1.7  # radii of the circuit, from a seat by a wall to its middle
CUTTING_SHORT = 0.35  # the share of its circuit that it does without, when time is short
CIRCUIT_PACE = 0.85


class Circuit:
    def __init__(self, flock: Flock, spots: Spots, glide: Glide, up: np.ndarray) -> None:
        self.flock, self.glide, self.up = flock, glide, up
        self.radius = max(glide.length, 1.6 * flock.turning_radius)
        self.slope = LEDGE_SLOPE if len(spots) and spots.is_ledge.mean() > 0.5 else GLIDE_SLOPE
        self.room_needed = ROOM_ROUND_A_TREE if spots.is_thicket else ROOM_NEEDED
        self.seconds = 2 * np.pi * self.radius / flock.speed  # of a lap
        self.waiting_radius = max(min(spots.extent, 10 * flock.turning_radius), self.radius)

    def waiting(self, boids: Boids, who: np.ndarray, centre: np.ndarray, outward: np.ndarray) -> np.ndarray:
        """The direction for those who have no seat: round and round, above those who land."""
        offset = centre + (0.5 * self.up + OFF_THE_WALL * outward) * self.waiting_radius - boids.position[:, who]
        return ring(self.flock, offset, boids.lane[:, who], np.zeros((3, 1)), self.waiting_radius)

    def coming_in(
        self, boids: Boids, who: np.ndarray, seats: Seats, upwind: np.ndarray, outward: np.ndarray, urgency: float,
        waits: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
        """For those who have one: the direction, the pace, and who flies straight in.

        By a wall, the circuit lies `outward` of the seat. One that `waits` keeps to the circuit.
        """
        flock, offset, lane = self.flock, seats.place - boids.position[:, who], boids.lane[:, who]
        drift = seats.drift - (boids[DRIFT].velocity[:, who] if DRIFT in boids else 0)
        level = offset * (1 - UP)
        distance, ahead = length(level), unit(level)
        course = unit((boids.velocity[:, who] - drift) * (1 - UP))
        # The better it is lined up, the less room it needs to turn in.
        radius = max(self.radius * (1 - CUTTING_SHORT * urgency), 2.2 * flock.turning_radius * urgency)
        is_inbound = distance > radius * np.interp(dot(ahead, course), ALIGNMENTS, self.room_needed)
        is_inbound &= ~waits
        is_inbound &= dot(ahead, outward) <= -0.4 * length(outward)
        is_inbound &= -dot(offset, self.up) < (STEEPEST + 0.3 * urgency) * distance
        is_inbound &= (dot(ahead, upwind) >= 0.5 * length(upwind)) | outward.any(axis=0)
        # It aims at the glide slope a little way ahead.
        along = np.minimum(distance, np.maximum(0.5 * self.glide.length, distance - self.glide.length))
        height = self.slope * (distance - along) + 2 * flock.span
        inward = unit(ahead * along + UP * offset[2] + self.up * height) * flock.speed + drift
        inward = unit(inward) / turn_time(flock, distance / flock.speed)
        middle = offset + self.up * ((self.slope + 0.06) * self.radius + 2 * flock.span)
        middle += outward * (OFF_THE_WALL * self.radius)
        around = ring(flock, middle, lane * np.array([[0.7], [0.3]]), drift, 1.2 * self.radius)
        easing = (1 - CIRCUIT_PACE) * ramp(3 - 1.5 * distance / self.radius)
        return np.where(is_inbound, inward, around), 1 - easing + length(seats.drift) / flock.speed, is_inbound

    def impatience(self, delayed: np.ndarray) -> np.ndarray:
        """From 0 to 1. It is choosy for the first half of a lap."""
        return ramp(delayed / max(self.seconds, 72 * STEP) * 1.5 - 0.6)
