"""Boids that are bound for a perch and still fly freely: their claims, their way there, and when they start down."""

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import dot, length
from ...clock import STEP
from ...navigation.destination import Destination
from ...navigation.navigator import GUIDE_STEPS
from ...state import Boids
from ...steering.behaviour import Setup, World
from ...steering.contract import NOWHERE, Proposal
from .circuit import Circuit
from .deadline import Deadline
from .landing import FURTHEST, TRY_STEPS, Landing
from .state import AIRBORNE, NO_SPOT, PerchState

STUCK_SECONDS = 4  # after that and a lap, a boid that cannot get to its spot picks another
PEELING_SECONDS, PEELING_RATE = 9.0, 4  # into a tree: the longest that it takes, and the fewest boids a second
DOWNWIND_LAPS = 0.5  # that it takes to get round to where it can land into the wind


class Approach:
    def __init__(self, landing: Landing, label: str, setup: Setup) -> None:
        self.landing, self.seating, self.shape, self.spots = landing, landing.seating, landing.shape, landing.spots
        self.pose, self.colliders, perch = self.shape.pose, setup.colliders, self.shape.perch
        self.circuit = Circuit(setup.flock, self.spots, landing.glide, self.shape.up)
        self.entrance = Destination(label, lambda at: self.pose.at(at).to_world(self.spots.entrance), setup.flock.gap)
        has_deadline = perch.arrive_frame is not None and len(self.spots)
        self.deadline = Deadline(perch, self.entrance, self.spots, self.circuit, setup) if has_deadline else None

    def claim_spots(self, boids: Boids, state: PerchState, who: np.ndarray, world: World) -> None:
        """A claim is a right to land, and a place to make for. A boid may still land on any seat that is empty."""
        step, seeking, placed = world.step, who[state.spot[who] == NO_SPOT], who[state.spot[who] != NO_SPOT]
        is_far = length(self._to_seats(boids, state, placed, step)) > 3 * self.circuit.radius
        state.since[placed[is_far]] = step
        stuck = placed[(step - state.since[placed]) * STEP > self.circuit.seconds + STUCK_SECONDS]
        if len(who := np.concatenate([seeking, stuck])):
            free = self.seating.free(state, world.flocks)
            self.seating.claim(boids, state, who[: len(free)], free, step)

    def way_in(self, flock: Flock, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> Proposal:
        pose, spots, has_spot = self.pose.at(step), self.spots, state.spot[who] != NO_SPOT
        way = self.circuit.waiting(boids, who, pose.to_world(spots.centre), pose.turned(spots.mean_outward))
        pace, veer, is_inbound = np.ones(len(who)), np.zeros(len(who)), np.zeros(len(who), bool)
        if len(placed := who[has_spot]):
            seats = self.seating.of(boids, state, placed, step)
            upwind, outward = self.landing.upwind(seats.place, step), self.seating.outward(state, placed, step)
            urgency = self.deadline.urgency(step) if self.deadline else 0
            waits = self.deadline.are_waiting(boids, placed, step) if self.deadline else np.zeros(len(placed), bool)
            coming = self.circuit.coming_in(boids, placed, seats, upwind, outward, urgency, waits)
            way[:, has_spot], pace[has_spot], is_inbound[has_spot] = coming
            if step % GUIDE_STEPS == 0:
                self._look(boids, state, placed, seats.place + self.shape.up * flock.span, step)
            if self.deadline:
                haste, veer[has_spot], _ = self.deadline.timing(flock, boids, state, placed, seats.place, step)
                pace[has_spot] *= haste
        has_found = state.has_found[who]
        # Near the perch it must not slow down to match those who land and sit.
        sociability = np.where(has_spot, 0.3 * ~(has_found & (state.delayed[who] > 0)), 1)
        return Proposal(
            way, pace, np.where(has_found | (not len(spots)), NOWHERE, 0), commitment=np.ones(len(who)), veer=veer,
            sociability=sociability, wariness=1.0 * (has_found & ~(is_inbound & state.sees_seat[who])),
        )  # fmt: skip

    def _look(self, boids: Boids, state: PerchState, who: np.ndarray, seats: np.ndarray, step: int) -> None:
        """A boid leaves the route when it sees its seat or is at the entrance, and goes back if it sees neither."""
        if not self.colliders:
            state.sees_seat[who] = state.has_found[who] = True
            return
        position, entrance = boids.position[:, who], self.entrance.centre(step)
        state.sees_seat[who] = sees = self.colliders.is_clear(position, seats, step)
        is_there = state.has_found[who] | (length(position - entrance) < self.circuit.radius) | self.spots.is_thicket
        if len(at := np.flatnonzero(~sees & is_there)):
            sees[at] = self.colliders.is_clear(position[:, at], entrance.repeat(len(at), axis=1), step)
        state.has_found[who] = sees

    def shorten_looks(self, boids: Boids, state: PerchState, distances: np.ndarray, step: int) -> None:
        """One that flies straight in is not put off by what stands behind its seat, while it could still turn away."""
        if len(who := np.flatnonzero((state.phase == AIRBORNE) & (state.spot != NO_SPOT) & state.sees_seat)):
            distance = length(offset := self._to_seats(boids, state, who, step))
            is_coming = (dot(offset, boids.heading[:, who]) > 0.85 * distance) & (distance > self.circuit.radius)
            distances[who[is_coming]] = 0.8 * distance[is_coming]

    def start_down(
        self, boids: Boids, state: PerchState, who: np.ndarray, flocks: list[Boids], step: int
    ) -> np.ndarray:
        """Those of `who` that start their glide now."""
        spots, circuit, centre = self.spots, self.circuit, self.pose.at(step).to_world(self.spots.centre)
        if self.deadline:
            who = who[~self.deadline.are_waiting(boids, who, step)]
        reach = 1.5 * spots.extent + FURTHEST[spots.is_hemmed_in] * circuit.radius
        if not len(who := who[length(boids.position[:, who] - centre) < reach]):
            return who
        state.delayed[who] += TRY_STEPS * STEP
        delayed = state.delayed[who]
        if spots.is_thicket and not self.deadline:  # the flock wheels round it, and a few at a time peel off
            delayed = delayed - min(PEELING_SECONDS, len(boids) / PEELING_RATE) * boids.randoms[0, who]
        grace = DOWNWIND_LAPS * circuit.seconds * self.landing.upwind(centre, step).any()
        who, impatience = who[delayed > 0], circuit.impatience(delayed[delayed > 0] - grace)
        if self.deadline:
            impatience = np.maximum(impatience, self.deadline.urgency(step))
        who = self.landing.start(boids, state, who, impatience, flocks, step)
        if self.deadline and len(who):
            self.deadline.note_glides(boids, state, len(who), step)
        return who

    def _to_seats(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> np.ndarray:
        return self.pose.at(step).to_world(state.seat[:, who]) - boids.position[:, who]
