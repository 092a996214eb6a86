"""A perch's Landed By frame: when to start down, and how fast to fly."""

from dataclasses import replace

import numpy as np

from ....shot.direction import Perch
from ....shot.flocks import Flock
from ....spatial.vectors import length, ramp
from ...clock import STEP
from ...guidance.arrival_timing import ArrivalTimer, Leg, Timing, birthplace, median_birth
from ...navigation.destination import Destination
from ...state import Boids
from ...steering.behaviour import Setup
from .spots import Spots

LANDED = 0.98  # of the flock, or of the seats if those are fewer
SETTLING_SECONDS = 2.4  # by which a landing takes longer than flying through the seat, with a little to spare
TURNING_SECONDS = 1.5


class Deadline:
    def __init__(self, perch: Perch, place: Destination, spots: Spots, queue: float, setup: Setup) -> None:
        """The last boid waits `queue` seconds for its turn."""
        self.queue = queue
        assert perch.arrive_frame is not None
        self.place = place
        self.spots = spots
        self.speed = setup.flock.speed
        self.has_start = perch.land_frame is not None
        start, departure = birthplace(setup.spawners), median_birth(setup.spawners)
        departure = max(departure, setup.clock.time(perch.land_frame)) if perch.land_frame is not None else departure
        step, share = int(departure), LANDED * min(len(spots) / max(setup.flock.count, 1), 1)
        leg = Leg(departure, start, place.centre(step), lambda: float(self._furthest(start, step)[0]))
        if not self.has_start:
            leg = replace(leg, metres=None)
        self.timer = ArrivalTimer(place.label, perch.arrive_frame, leg, setup.spawners, setup, share, is_deadline=True)

    def _furthest(self, points: np.ndarray, step: int) -> np.ndarray:
        return self.place.distance(points, step) + self.spots.extent + (SETTLING_SECONDS + self.queue) * self.speed

    def is_near(self, boids: Boids, engaged: np.ndarray, step: int) -> bool:
        """With no frame to start down on, the flock flies as it likes for as long as it can."""
        if self.has_start or engaged.any():
            return True
        seconds = float(self._furthest(boids.position, step).max()) / self.speed + TURNING_SECONDS
        return seconds >= (self.timer.time - step) * STEP

    def timing(
        self, flock: Flock, boids: Boids, who: np.ndarray, seats: np.ndarray, is_up: np.ndarray, pacing: np.ndarray,
        step: int,
    ) -> Timing:  # fmt: skip
        position = boids.position[:, who]
        metres = length(seats - position) + self.place.extra_distance(position, step)
        missing, before_flare = self.timer.missing(boids, is_up, step), np.maximum(metres - 1.5 * self.spots.flare, 0)
        settling = (
            SETTLING_SECONDS * ramp(metres / (1.5 * self.spots.flare)) ** 0.5 + 1.5 * self.spots.flare / flock.speed
        )
        timing = self.timer.pace(flock, boids, who, before_flare, pacing, missing, step, settling)
        # A landing is made at its own pace.
        far = ramp(metres / self.spots.flare - 2)
        return timing._replace(pace=1 + (timing.pace - 1) * far, veer=timing.veer * far)

    def note_landings(self, boids: Boids, is_up: np.ndarray, count: int, step: int) -> None:
        self.timer.note_arrivals(self.timer.missing(boids, is_up, step), count, step + 1)
