"""A perch's Landed By frame: when to start down, and how fast to fly."""

import math
from dataclasses import replace

import numpy as np

from ....shot.direction import Perch
from ....shot.flocks import Flock
from ....spatial.vectors import dot, length, level_left, ramp
from ...clock import STEP
from ...guidance.arrival_timing import (
    ANGLES,
    ARC_STRETCHES,
    EASY_PACE,
    ArrivalTimer,
    Leg,
    Timing,
    birthplace,
    median_birth,
)
from ...navigation.destination import Destination
from ...state import Boids
from ...steering.behaviour import Setup
from .circuit import Circuit
from .spots import Spots
from .state import AIRBORNE, LANDING, PerchState

SPARE_SECONDS = 0.8
TURNING_SECONDS = 1.5
SPARE_LAPS = 0.28, 1.2  # of the circuit, at an open perch and at an awkward one
LAST_SECONDS, STRAGGLING_SECONDS = 1.1, 0.6  # by which the last is to be early, and from each straggler to the next
TURNING_IN = 0.06  # laps of the circuit, from there to the start of a glide
AGILE_SECONDS = 5  # for its tightest circle
WIDEST_VEER = 1.6  # radians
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
        self.turning = max(TURNING_SECONDS, 0.4 * circuit.seconds) + setup.flock.circle_seconds / 2
        self.is_agile = setup.flock.circle_seconds < AGILE_SECONDS
        self.touchdowns = self._straggling(setup.clock.time(perch.arrive_frame), bool(setup.shot.winds))
        start, departure = birthplace(setup.spawners), median_birth(setup.spawners)
        departure = max(departure, setup.clock.time(perch.land_frame)) if perch.land_frame is not None else departure
        step, share = int(departure), min(len(spots), spots.landers) / max(setup.flock.count, 1)
        leg = Leg(departure, start, place.centre(step), lambda: float(self._furthest(start, step)[0]))
        if not self.has_start:
            leg = replace(leg, metres=None)
        self.timer = ArrivalTimer(place.label, perch.arrive_frame, leg, setup.spawners, setup, share, is_deadline=True)

    def _straggling(self, due: float, is_windy: bool) -> np.ndarray:
        """The time at which each straggler means to touch down, by id. For the rest it is NaN.

        Most come down with time to spare. With no Start Descent, a few use that up, so that the landing ends close to
        its frame. They do so only at an open perch, where a way down is sure to be found.
        """
        spots = self.spots
        times, landers = np.full(len(spots.is_lander), np.nan), np.flatnonzero(spots.is_lander)
        is_open = not (is_windy or spots.is_hemmed_in or spots.is_ledge.mean() > 0.5)
        if is_open and not self.has_start and len(spots) >= len(landers):
            early = np.arange(LAST_SECONDS, self.spare, STRAGGLING_SECONDS)[: math.ceil(len(landers) / 3)]
            times[landers[::-1][: len(early)]] = due - early / STEP
        return times

    def are_waiting(self, boids: Boids, who: np.ndarray, step: int) -> np.ndarray:
        """Stragglers that stay on the circuit for now. A bird that is slow to turn might not get off it in time."""
        seconds = (self.touchdowns[boids.ids[who]] - step) * STEP
        return (seconds > self.glide.seconds + TURNING_IN * self.lap) & self.is_agile

    def _furthest(self, points: np.ndarray, step: int) -> np.ndarray:
        """The metres of cruise that take as long as landing from there."""
        before_glide = np.abs(self.place.distance(points, step) + self.spots.extent - self.glide.length)
        return before_glide + (self.glide.seconds + self.spare) * self.speed

    def is_near(self, boids: Boids, engaged: np.ndarray, step: int) -> bool:
        """With no frame to start down on, the flock flies as it likes for as long as it can."""
        if self.has_start or engaged.any():
            return True
        furthest = self._furthest(boids.position, step)
        seconds = float(furthest.max(where=self.spots.is_lander[boids.ids], initial=0)) / self.speed
        return seconds + self.turning >= (self.timer.time - step) * STEP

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
        # A straggler keeps its own time, and does not hurry round the circuit.
        seconds = (self.touchdowns[boids.ids[who]] - step) * STEP - self.glide.seconds
        fastest = 1 + (flock.top_speed - 1) * ramp(metres / self.circuit.radius - 2 * self.is_agile)
        needed = np.maximum(metres, 1e-3) / (self.speed * np.maximum(seconds, STEP))
        pace = np.clip(needed, EASY_PACE, fastest)
        # One that cannot wait on the circuit loses time on its way, by an arc on the side that it heads to.
        side = np.copysign(not self.is_agile, dot(boids.heading[:, who], level_left(seats - position)))
        veer = side * np.minimum(np.interp(pace / needed, ARC_STRETCHES, ANGLES), WIDEST_VEER)
        is_usual = np.isnan(seconds)
        timing = timing._replace(pace=np.where(is_usual, timing.pace, pace), veer=np.where(is_usual, timing.veer, veer))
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
