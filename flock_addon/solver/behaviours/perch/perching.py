"""The behaviour that takes each boid through its phases at a perch: airborne, landing, sitting and launching."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, Self

import numpy as np

from ....flight.arrays import Activity, has_landed
from ....shot.direction import Perch
from ....spatial.quaternions import matrix_of
from ....spatial.vectors import UP, cross, length
from ...clock import STEP, STEPS_PER_SECOND
from ...modes import FLUTTERING, usual_mode
from ...state import Boids, Slot
from ...steering.behaviour import Bid, Setup, World
from ...steering.contract import ARBITRATION, Proposal, SteeringTarget, responds
from ...steering.triggered import Triggered
from ...wind import out_of_the_wind
from .airspace import Airspace
from .approach import Approach
from .flitting import flitting, flitting_rate
from .idling import SETTLING_STEPS, Idling
from .landing import TRY_STEPS, Landing
from .launching import PATIENCE, Launching
from .leaving import have_stayed, on_cue
from .piloting import pilot
from .reseating import reseat
from .seats import Seating
from .shape import PerchShape
from .sitting import seated
from .spots import Spots
from .state import AIRBORNE, LANDING, NO_SPOT, OWN_SPOT, SITTING, PerchState

LONGEST_CHASE = 3 * STEPS_PER_SECOND  # of a seat that was not where its glide ended
FLARE_STEPS = 14  # before it touches, for which it shows as landing
READY_STEPS = 18  # before the Take Off frame
LEISURELY_STEPS = 4  # between tries at taking off
COMMITTED = 0.35  # the share of a glide after which it must touch down before it can fly off


class Perching(Triggered[PerchState]):
    section, state, activity = "perches", PerchState, Activity.CRUISING  # until it flares

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        """The first that is listed fills first."""
        items = [] if setup.flock.abilities.on_ground else setup.items("perches")
        slots = [Slot(key, PerchState) for _, key in items]
        perches = [cls(perch, key, setup, slots) for perch, key in items]
        _warn_of_too_few_seats(perches, setup)
        _warn_of_too_few_boids(perches, setup)
        return perches[::-1]

    @classmethod
    def precedence(cls, item: Any, place: int, flock: Any) -> float | None:
        return -place

    def __init__(self, perch: Perch, key: str, setup: Setup, perches: list[Slot[PerchState]]) -> None:
        super().__init__(perch, key, setup)
        self.index, self.colliders, self.shape = setup.index, setup.colliders, PerchShape(perch, setup.clock)
        spots = self.spots = Spots(self.shape, setup)
        self.other_perches = [slot for slot in perches if slot != self.slot]
        self.seating = Seating(self.shape, spots, self.slot)
        self.airspace = Airspace(self.shape, self.colliders, self.flock, spots.height)
        self.landing = Landing(self.seating, self.airspace, setup, self.rng)
        self.approach = Approach(self.landing, f"perch {perch.label(key)}", setup)
        self.deadline, self.destinations = self.approach.deadline, [self.approach.entrance] if len(spots) else []
        self.idling = Idling(self.shape, spots, setup, self.rng) if perch.restlessness else None
        self.flitting_rate = flitting_rate(perch, setup)
        moves = perch.location.is_animated or perch.rotation.is_animated or perch.shape_keys
        self.is_still = not (self.idling or moves or setup.shot.winds)

    @property
    def launching(self) -> Launching:
        """For the flock as it is on this step, since its Speed may be keyed."""
        return Launching(self.seating, self.airspace, self.flock, self.rng)

    def busy_times(self) -> list[tuple[float, float]]:
        return [(self.opens, self.closes + 3 * STEPS_PER_SECOND)] if self.closes < np.inf else []

    def on_birth(self, newborn: Boids, state: PerchState, living: Boids, step: int) -> Boids:
        if not (self.settings.start_perched and step < self.closes):
            return newborn
        who = np.flatnonzero(~has_landed(newborn.activity) & self.spots.is_lander[newborn.ids])
        free = self.seating.free(living[self.slot], [living])
        self.seating.take(state, who := who[: len(free)], free[: len(who)])
        state.since[who] = step - 4 * SETTLING_STEPS
        state.engaged[who], state.degree[who], state.phase[who], newborn.mode[who] = True, 1, SITTING, FLUTTERING
        turn = np.pi * self.rng.signed(newborn.ids[who], "facing")[0]
        self.seating.face(state, who, np.array([np.cos(turn), np.sin(turn), 0 * turn]), step)
        newborn.activity[who] = Activity.PERCHED
        newborn.heading[:, who] = self.seating.of(newborn, state, who, step).facing
        return seated(self.seating, newborn, state, who, step)

    def resume(self, boids: Boids, state: PerchState, world: World, time: float) -> None:
        """Clears the activity of those whom it seats, so that no other perch takes them."""
        state.spot[:] = NO_SPOT
        state.phase[:] = AIRBORNE
        state.engaged[:] = False
        state.degree[:] = 0
        state.waited[:] = 0
        if self.settings.chance == 1 and self.opens <= time < self.closes:
            state.waited[:] = (time - np.maximum(boids.born, self.opens)) * STEP
        who, seats, elements = reseat(self.shape, self.spots, self.landing.glide, boids, world.flocks, time)
        state.engaged[who], state.degree[who], state.waited[who], state.since[who] = True, 1, 0, world.step
        state.spot[who], state.seat[:, who], state.element[who], state.phase[who] = OWN_SPOT, seats, elements, SITTING
        state.bow[who] = state.bounce[who] = state.delayed[who] = state.turn[:] = 0
        if len(who):
            state.crosswise[:, who] = self.shape.crosswise(seats, self.flock.span)
        self.seating.face(state, who, cross(matrix_of(boids.rotation[:, who])[:, 0], UP), world.step, may_turn=False)
        self.landing.resume(boids, state, who[~has_landed(boids.activity[who])], world.step)
        boids.activity[who], boids.mode[who] = Activity.CRUISING, FLUTTERING

    def is_open(self, step: int) -> bool:
        return True  # the frames differ from boid to boid, so `triggers` sees to them

    def triggers(self, boids: Boids, state: PerchState, world: World) -> np.ndarray:
        step, spots, sitting = world.step, self.spots, np.flatnonzero(state.phase == SITTING)
        # A lock may have kept the glide of one that the Share now leaves out.
        wanted = (spots.is_lander[boids.ids] | (state.phase == LANDING)) & (self.opens <= step < self.closes)
        if reach := float(self.reach.at(step)):
            distance = length(boids.position - self.pose.at(step).to_world(spots.centre))
            wanted &= state.engaged | (distance <= reach + spots.extent)
        if self.deadline:
            wanted &= self.deadline.is_near(boids, state.engaged, step)
        wanted[sitting] = True
        if step >= self.closes:
            wanted[sitting] = ~on_cue(boids, state, sitting, spots, step - self.closes, self.rng)
        if step >= self.opens and not (self.deadline and step <= self.deadline.timer.time):
            if self.idling:
                leavers, back = self.idling.leaving(boids, sitting, step)
                state.away_until[leavers] = back
            if rate := self.flitting_rate:
                is_together = self.flock.instincts.led_as == "group"
                leavers, back = flitting(boids, sitting, state.since, rate, is_together, self.rng, self.key, step)
                state.away_until[leavers] = back
        if self.settings.stay:
            state.away_until[have_stayed(boids, state, sitting, self.settings.stay, step)] = np.inf
        is_free = ~boids[ARBITRATION].is_interrupted & ~(self._bound_elsewhere(boids) & (state.spot == NO_SPOT))
        wanted &= is_free & (step >= state.away_until) & responds(boids, float(self.weight.at(step)))
        if step >= self.closes:  # the cue has its own delays
            state.waited[(state.phase == SITTING) & state.engaged & ~wanted] = self.settings.delay + STEP
            wanted &= state.engaged
        return wanted

    def _bound_elsewhere(self, boids: Boids) -> np.ndarray:
        return reduce(or_, (boids[other].spot != NO_SPOT for other in self.other_perches), np.zeros(len(boids), bool))

    def bid(self, boids: Boids, state: PerchState, world: World) -> Bid:
        """A boid that is landing or sitting gets a full share, whatever the weight."""
        who, share, strength = super().bid(boids, state, world)
        return Bid(who, np.maximum(share, (state.engaged & (state.phase != AIRBORNE))[who]), strength)

    def delays(self, boids: Boids, state: PerchState) -> np.ndarray:
        """The delay before leaving is a tenth of the delay before landing."""
        return super().delays(boids, state) * np.where(state.engaged, 0.1, 0.2 if self.flitting_rate else 1)

    def holds(self, boids: Boids, step: int) -> np.ndarray:
        state = boids[self.slot]
        return (state.phase == SITTING) & (step > state.since)

    def propose(self, boids: Boids, state: PerchState, who: np.ndarray, world: World) -> Proposal:
        # A boid that takes off must not be steered back to the perch while this behaviour fades out.
        state.degree[~state.engaged & (state.phase != AIRBORNE)] = 0
        state.has_found &= state.engaged
        if not len(at := np.flatnonzero((state.engaged & (state.phase == AIRBORNE))[who])):
            return Proposal(np.zeros((3, 1), np.float32), commitment=state.engaged[who])
        up, step = who[at], world.step
        self.approach.claim_spots(boids, state, up[~self._bound_elsewhere(boids)[up]], world)
        waiting = up[state.spot[up] == NO_SPOT]
        state.has_found[waiting] |= self.sees_destination(boids, waiting)
        proposal = self.approach.way_in(self.flock, boids, state, up, step).among(at, len(who))
        proposal.pace[~np.isin(who, up)] = 1
        return proposal

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        distances[boids[self.slot].phase == LANDING] = 0  # a glide is known to be clear
        self.approach.shorten_looks(boids, boids[self.slot], distances, step)

    def after_arbitration(self, boids: Boids, state: PerchState, target: SteeringTarget, world: World) -> Boids:
        step, phase = world.step, state.phase
        flocks = [boids if at == self.index else other for at, other in enumerate(world.flocks)]
        state.spot[~state.engaged & (phase == AIRBORNE)] = NO_SPOT
        state.delayed *= state.engaged == (phase == AIRBORNE)  # only while it is not where it wants to be
        if self.deadline and step < self.closes <= step + 1:
            self.deadline.note_closing(boids, state, step)
        boids = self._starting_down(self._ending_trajectories(boids, state, step), state, flocks, step)
        if len(leavers := np.flatnonzero((phase == SITTING) & ~state.engaged & (step > state.since))):
            if 0 <= step - self.closes < 1:  # the first must go on the cue, so it is not choosy
                state.delayed[leavers] += 0.7 * PATIENCE
            # A try costs as much for one as for many, so those who are in no hurry go together.
            is_urgent = step >= self.closes or boids[ARBITRATION].is_interrupted[leavers].any()
            if is_urgent or step % LEISURELY_STEPS == 0:
                state.delayed[leavers] += (not is_urgent) * (LEISURELY_STEPS - 1) * STEP
                self.launching.start(boids, state, leavers, target.direction, flocks, step)
        boids.activity[phase == SITTING] = Activity.PERCHED
        self._facing_out(boids, state, step)
        if self.idling and not self.settings.hang and len(sitting := np.flatnonzero(phase == SITTING)):
            self.idling.pass_time(boids, state, sitting, self.seating.taken(flocks), step)
        if len(who := state.under_way()):
            pilot(self.flock, boids, state, target, who, self.seating.of(boids, state, who, step), self.shape.up, step)
            flares = (phase[who] == LANDING) & (state.since[who] + state.duration[who] - step < FLARE_STEPS)
            boids.activity[who[flares]] = Activity.LANDING
        return boids

    def _facing_out(self, boids: Boids, state: PerchState, step: int) -> None:
        """Birds do not stay with their beaks to a wall, and all get ready a moment before the cue."""
        sits = (state.phase == SITTING) & state.engaged
        is_due = (step - state.since == SETTLING_STEPS) & self.spots.is_awkward
        if len(who := np.flatnonzero(sits & (is_due | (0 <= self.closes - READY_STEPS - step < 1)))):
            self.launching.face_out(boids, state, who, step)
        if len(who := np.flatnonzero(state.turn)):
            self.launching.turn(state, who)
            boids.activity[who] = Activity.PERCHED if self.settings.hang else Activity.WALKING

    def _starting_down(self, boids: Boids, state: PerchState, flocks: list[Boids], step: int) -> Boids:
        # Flocks that share a perch take turns, so that each sees the others' plans.
        if (step + self.index) % TRY_STEPS:
            return boids
        may_land = state.engaged & (state.phase == AIRBORNE) & (state.spot != NO_SPOT) & (boids.mode != FLUTTERING)
        who = self.approach.start_down(boids, state, np.flatnonzero(may_land & self.has_won(boids)), flocks, step)
        if not len(who):
            return boids
        boids = out_of_the_wind(boids, who).but(mode=boids.mode.copy())
        boids.mode[who] = FLUTTERING
        return boids

    def _ending_trajectories(self, boids: Boids, state: PerchState, step: int) -> Boids:
        if not len(who := state.under_way()):
            return boids
        share, is_landing = (step - state.since[who]) / state.duration[who], state.phase[who] == LANDING
        has_missed = step > state.since[who] + state.duration[who] + LONGEST_CHASE
        gives_up = (~state.engaged[who] & (share < COMMITTED)) | has_missed
        flying = who[np.where(is_landing, gives_up, share >= 1)]
        boids = boids.but(mode=boids.mode.copy())
        state.phase[flying], state.spot[flying], boids.mode[flying] = AIRBORNE, NO_SPOT, usual_mode(self.flock)
        if len(due := who[is_landing & ~gives_up & (share >= 1)]):
            seats = self.seating.of(boids, state, due, step + 1)
            miss = boids.position[:, due] + (boids.velocity[:, due] + seats.drift) * (STEP / 2) - seats.place
            grasp = 0.2 * self.landing.glide.most * STEP**2 + np.minimum(length(seats.drift), 1) * STEP
            touching = due[length(miss) < grasp]
            state.phase[touching], state.since[touching] = SITTING, step
        return boids

    def carry(self, boids: Boids, step: int) -> Boids:
        state = boids[self.slot]
        sits = state.phase == SITTING
        if self.is_still and not (self.colliders and any(body.moves for body in self.colliders.bodies)):
            sits &= (boids.activity == Activity.WALKING) | ~state.engaged | (step - state.since <= SETTLING_STEPS)
        return seated(self.seating, boids, state, np.flatnonzero(sits), step)


def _warn_of_too_few_seats(perches: Sequence[Perching], setup: Setup) -> None:
    flock, groups = setup.flock, dict[bytes, list[Perching]]()  # of the perches that want the same boids
    for perch in perches:
        label = perch.settings.label(perch.key)
        groups.setdefault(perch.spots.is_lander.tobytes(), []).append(perch)
        if perch.spots.landers and not perch.spots.total:
            setup.warnings[
                f"Perch {label} has no level face or edge with room for a boid of flock {flock.label(setup.index)}."
                " Make it larger or flatter"
            ] = None
    for group in groups.values():
        seats, boids = sum(len(perch.spots) for perch in group), group[0].spots.landers
        if 0 < seats < boids and not any(perch.settings.stay for perch in group):
            labels = " and ".join(perch.settings.label(perch.key) for perch in group)
            setup.warnings[
                f"Flock {flock.label(setup.index)} has {boids:,} boids{' to land' * (boids < flock.count)} but only"
                f" {seats:,} seats on perch {labels}; the rest keep flying. Make the perch larger, or lower its Spacing"
            ] = None


def _warn_of_too_few_boids(perches: Sequence[Perching], setup: Setup) -> None:
    flock = setup.flock
    for perch in perches:
        share, boids = perch.settings.share, perch.spots.landers
        if flock.count and share and (not boids or (share < 1 and boids < share * flock.count - 1.5)):
            setup.warnings[
                f"Perch {perch.settings.label(perch.key)} gets {boids:,} of the {flock.count:,} boids of flock"
                f" {flock.label(setup.index)}, since the others are bound for other perches. Lower their Share"
            ] = None
