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
from .circuit import Circuit
from .spots import Spots
from .state import AIRBORNE, LANDING, PerchState

SPARE_SECONDS = 0.8
TURNING_SECONDS = 1.5
SPARE_LAPS = 0.28, 1.2  # of the circuit, at an open perch and at an awkward one
LEAST_LAP = 5.5  # seconds: however small the circuit, a crowd takes time to come down


class Deadline:
    def __init__(self, perch: Perch, place: Destination, spots: Spots, circuit: Circuit, setup: Setup) -> None:
        assert perch.arrive_frame is not None
        self.place, self.spots, self.circuit, self.glide = place, spots, circuit, circuit.glide
        self.speed, self.has_start = setup.flock.speed, perch.land_frame is not None
        # Where not every way in will do, some must first fly round.
        is_awkward = spots.is_awkward or bool(setup.shot.winds)
        self.lap = max(circuit.seconds, LEAST_LAP)
        self.spare = SPARE_SECONDS + self.lap * SPARE_LAPS[is_awkward]
        start, departure = birthplace(setup.spawners), median_birth(setup.spawners)
        departure = max(departure, setup.clock.time(perch.land_frame)) if perch.land_frame is not None else departure
        step, share = int(departure), min(len(spots) / max(setup.flock.count, 1), 1)
        leg = Leg(departure, start, place.centre(step), lambda: float(self._furthest(start, step)[0]))
        if not self.has_start:
            leg = replace(leg, metres=None)
        self.timer = ArrivalTimer(place.label, perch.arrive_frame, leg, setup.spawners, setup, share, is_deadline=True)

    def _furthest(self, points: np.ndarray, step: int) -> np.ndarray:
        """The metres of cruise that take as long as landing from there."""
        before_glide = np.abs(self.place.distance(points, step) + self.spots.extent - self.glide.length)
        return before_glide + (self.glide.seconds + self.spare) * self.speed

    def is_near(self, boids: Boids, engaged: np.ndarray, step: int) -> bool:
        """With no frame to start down on, the flock flies as it likes for as long as it can."""
        if self.has_start or engaged.any():
            return True
        seconds = float(self._furthest(boids.position, step).max()) / self.speed
        return seconds + max(TURNING_SECONDS, 0.4 * self.circuit.seconds) >= (self.timer.time - step) * STEP

    def urgency(self, step: int) -> float:
        """From 0 to 1, as the time that is left becomes too short to go round again."""
        laps = ((self.timer.time - step) * STEP - self.glide.seconds) / self.lap
        return float(ramp(1.25 - 0.8 * laps))

    def timing(
        self, flock: Flock, boids: Boids, state: PerchState, who: np.ndarray, seats: np.ndarray, step: int
    ) -> Timing:
        """For some who have yet to start their glide."""
        position = boids.position[:, who]
        metres = length(seats - position) + self.place.extra_distance(position, step) - self.glide.length
        missing = self.timer.missing(boids, state.phase == AIRBORNE, step)
        timing = self.timer.pace(
            flock, boids, who, metres, state.pacing, missing, step, self.glide.seconds + self.spare
        )
        # A glide is started at its own pace.
        far = ramp(2 * metres / self.glide.length - 0.5)
        return timing._replace(pace=1 + (timing.pace - 1) * far, veer=timing.veer * far)

    def note_glides(self, boids: Boids, state: PerchState, count: int, step: int) -> None:
        """So many have just started down."""
        last = int((state.since + state.duration)[state.phase == LANDING].max()) + 1
        self.timer.note_arrivals(self.timer.missing(boids, state.phase == AIRBORNE, step) + count, count, last)

    def note_closing(self, boids: Boids, state: PerchState, step: int) -> None:
        """On the Take Off frame, those who have yet to start down never will."""
        if (missing := self.timer.missing(boids, (state.phase == AIRBORNE) & (state.away_until < 0), step)) > 0:
            self.timer.note_arrivals(missing, missing, step + round((self.glide.seconds + self.spare) / STEP))
