"""Landing, sitting and taking off."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Self

import numpy as np

from ....flight.arrays import Activity, has_landed
from ....shot.direction import Perch
from ....spatial.bvh import BVH
from ....spatial.quaternions import matrix_of, multiply, upright
from ....spatial.vectors import UP, cross, dot, length, level_left, ramp, unit
from ...clock import STEP, STEPS_PER_SECOND
from ...collision.colliders import safe_distance
from ...guidance.circling import ring
from ...guidance.seek import approach
from ...modes import FLUTTERING, usual_mode
from ...navigation.destination import Destination
from ...navigation.navigator import GUIDE_STEPS
from ...state import Boids, Slot
from ...steering.behaviour import Bid, Setup, World
from ...steering.contract import ARBITRATION, NOWHERE, Proposal, SteeringTarget, responds
from ...steering.triggered import Triggered
from .deadline import Deadline
from .flitting import flitting, flitting_rate
from .idling import SETTLING_STEPS, Idling
from .landing import Seats, flutter
from .landing_queue import LandingQueue
from .reseating import reseat
from .shape import PerchShape
from .spots import Spots
from .state import AIRBORNE, FLARING, LAUNCHING, NO_SPOT, OWN_SPOT, SITTING, PerchState

WAVE_SPEED = 15  # m/s at which taking off spreads over a perch
LAUNCH_STEPS, LONGEST_LAUNCH = 12, 72
STUCK_STEPS = 7 * STEPS_PER_SECOND  # after which a boid that cannot get to its spot picks another
HEAD_DOWN = np.array([[0.5**0.5], [0.5**0.5], [0], [0]], np.float32)


class Perching(Triggered[PerchState]):
    state, activity = PerchState, Activity.CRUISING  # until it flares

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        """The first that is listed fills first."""
        items = [] if setup.flock.abilities.on_ground else setup.items("perches")
        slots = [Slot(key, PerchState) for _, key in items]
        perches = [cls(perch, key, setup, slots) for perch, key in items]
        _warn_of_too_few_seats(perches, setup)
        return perches[::-1]

    def __init__(self, perch: Perch, key: str, setup: Setup, perches: list[Slot[PerchState]]) -> None:
        super().__init__(perch, key, setup)
        self.index, self.colliders, self.shape = setup.index, setup.colliders, PerchShape(perch, setup.clock)
        spots = self.spots = Spots(self.shape, setup)
        self.other_perches = [slot for slot in perches if slot != self.slot]
        self.landing_queue = (
            LandingQueue(self.shape, spots, self.flock, self.colliders, self.rng) if spots.is_thicket else None
        )
        self.idling = Idling(self.shape, spots, setup, self.rng) if perch.restlessness else None
        self.flitting_rate, self.deadline = flitting_rate(perch, setup), None
        moves = perch.location.is_animated or perch.rotation.is_animated or perch.shape_keys
        self.is_still = not (self.idling or moves or setup.shot.winds)
        if len(spots):
            entrance, label = spots.entrance(self.shape.side, 2 * safe_distance(self.flock)), perch.label(key)
            self.destinations = [
                Destination(f"perch {label}", lambda at: self.pose.at(at).to_world(entrance), self.flock.gap)
            ]
            if perch.arrive_frame is not None:
                queue = self.landing_queue.seconds + 2 if self.landing_queue else 0
                self.deadline = Deadline(perch, self.destinations[0], spots, queue, setup)

    def busy_times(self) -> list[tuple[float, float]]:
        return [(self.opens, self.closes + 3 * STEPS_PER_SECOND)] if self.closes < np.inf else []

    def on_birth(self, newborn: Boids, state: PerchState, living: Boids, step: int) -> Boids:
        if not (self.settings.start_perched and step < self.closes):
            return newborn
        who, free = np.flatnonzero(~has_landed(newborn.activity)), self._free(living[self.slot], [living])
        self._take(state, who := who[: len(free)], free[: len(who)], step - 4 * SETTLING_STEPS)
        state.engaged[who], state.degree[who], state.phase[who], newborn.mode[who] = True, 1, SITTING, FLUTTERING
        turn = np.pi * self.rng.signed(newborn.ids[who], "facing")[0]
        self._face(state, who, np.array([np.cos(turn), np.sin(turn), 0 * turn]), step)
        facing = self._seats_of(newborn, state, who, step).facing
        newborn.rotation[:, who] = self._seated(facing)
        newborn.activity[who], newborn.heading[:, who] = Activity.PERCHED, facing
        return self._seated_anew(newborn, who, step)

    def _seated(self, facing: np.ndarray) -> np.ndarray:
        rotation = upright(facing.astype(np.float32))
        return multiply(rotation, HEAD_DOWN + 0 * rotation) if self.settings.hang else rotation

    def resume(self, boids: Boids, state: PerchState, world: World, time: float) -> None:
        """Clears the activity of those whom it seats, so that no other perch takes them."""
        state.spot[:] = NO_SPOT
        state.phase[:] = AIRBORNE
        state.engaged[:] = False
        state.degree[:] = 0
        state.waited[:] = 0
        if self.settings.chance == 1 and self.opens <= time < self.closes:
            state.waited[:] = (time - np.maximum(boids.born, self.opens)) * STEP
        who, seats, elements = reseat(self.shape, self.spots, boids, world.flocks, time)
        state.engaged[who], state.degree[who], state.waited[who], state.since[who] = True, 1, 0, world.step
        state.spot[who], state.seat[:, who], state.element[who], state.gate[:, who] = OWN_SPOT, seats, elements, 0
        state.phase[who] = np.where(has_landed(boids.activity[who]), SITTING, FLARING)
        state.bow[who] = 0
        state.bounce[who] = 0
        if len(self.spots) and self.spots.gates.any() and len(sitting := who[state.phase[who] == SITTING]):
            nearest = BVH(np.array([self.spots.points] * 3)).closest(state.seat[:, sitting], 1e9).triangle
            state.gate[:, sitting] = self.spots.gates[:, nearest]
        self._face(state, who, cross(matrix_of(boids.rotation[:, who])[:, 0], UP), world.step, may_turn=False)
        boids.activity[who], boids.mode[who] = Activity.CRUISING, FLUTTERING

    def _free(self, state: PerchState, flocks: list[Boids]) -> np.ndarray:
        sharers = [boids[self.slot] for boids in flocks if self.slot in boids]
        is_free = self.spots.clear_of(np.concatenate([s.seat[:, s.spot == OWN_SPOT] for s in sharers], axis=1))
        is_free[state.spot[state.spot >= 0]] = False
        return np.flatnonzero(is_free)

    def _take(self, state: PerchState, who: np.ndarray, spots: np.ndarray, step: int) -> None:
        state.spot[who], state.element[who], state.since[who] = spots, self.spots.elements[spots], step
        state.seat[:, who], state.gate[:, who] = self.spots.points[:, spots], self.spots.gates[:, spots]

    def _choose_spots(self, boids: Boids, state: PerchState, world: World) -> None:
        step, is_up = world.step, state.engaged & (state.phase == AIRBORNE) & ~self._bound_elsewhere(boids)
        if not is_up.any():
            return
        seeking = np.flatnonzero(is_up & (state.spot == NO_SPOT))
        is_far = (
            length(boids.position - self.pose.at(step).to_world(self.spots.centre))
            > 2 * self.spots.extent + 4 * self.spots.flare
        )
        state.since[is_up & (is_far | ~state.has_found)] = step
        stuck = np.flatnonzero(is_up & (state.spot != NO_SPOT) & (step - state.since > STUCK_STEPS))
        if not len(who := np.concatenate([seeking, stuck])):
            return
        free = self._free(state, world.flocks)
        if self.landing_queue:
            state.spot[stuck] = NO_SPOT
            self._take(
                state, *self.landing_queue.next_to_land(boids, seeking[state.has_found[seeking]], free, step), step
            )
        else:
            free = np.roll(free, -step * bool(len(stuck)))  # so that a bad spot is not passed on to the next
            self._take(state, who := who[: len(free)], free[: len(who)], step)

    def _face(self, state: PerchState, who: np.ndarray, heading: np.ndarray, step: int, may_turn: bool = True) -> None:
        """On a wire or a branch, across it."""
        if not len(who):
            return
        pose, crosswise = self.pose.at(step), self.shape.crosswise(state.seat[:, who], self.flock.span)
        facing = pose.to_local(pose.origin + cross(level_left(heading), UP))
        turns = crosswise.any(axis=0) & may_turn
        state.facing[:, who] = np.where(turns, crosswise * np.copysign(1, dot(crosswise, facing)), facing)
        state.crosswise[:, who] = crosswise

    def is_open(self, step: int) -> bool:
        return True  # the frames differ from boid to boid, so `triggers` sees to them

    def triggers(self, boids: Boids, state: PerchState, world: World) -> np.ndarray:
        step, spots, sitting = world.step, self.spots, np.flatnonzero(state.phase == SITTING)
        wanted = np.full(len(boids), self.opens <= step < self.closes)
        if reach := float(self.reach.at(step)):
            distance = length(boids.position - self.pose.at(step).to_world(spots.centre))
            wanted &= state.engaged | (distance <= reach + spots.extent)
        if self.deadline:
            wanted &= self.deadline.is_near(boids, state.engaged, step)
        wanted[sitting] = True
        if step >= self.closes:
            wave = length(state.seat[:, sitting] - (spots.points[:, :1] if len(spots) else spots.centre))
            wanted[sitting] = step < self.closes + wave * (STEPS_PER_SECOND / WAVE_SPEED)
        if step >= self.opens and not (self.deadline and step <= self.deadline.timer.time):
            if self.idling:
                leavers, back = self.idling.leaving(boids, sitting, step)
                state.away_until[leavers] = back
            if rate := self.flitting_rate:
                is_together = self.flock.instincts.led_as == "group"
                leavers, back = flitting(boids, sitting, state.since, rate, is_together, self.rng, self.key, step)
                state.away_until[leavers] = back
        if stay := self.settings.stay * STEPS_PER_SECOND:
            state.away_until[sitting[step - state.since[sitting] > stay * (0.6 + 0.8 * boids.randoms[0, sitting])]] = (
                np.inf
            )
        is_free = ~boids[ARBITRATION].is_interrupted & ~(self._bound_elsewhere(boids) & (state.spot == NO_SPOT))
        return wanted & is_free & (step >= state.away_until) & responds(boids, float(self.weight.at(step)))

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
        return (state.phase == SITTING) & state.engaged & (step - state.since >= 2 * SETTLING_STEPS)

    def propose(self, boids: Boids, state: PerchState, who: np.ndarray, world: World) -> Proposal:
        self._choose_spots(boids, state, world)
        if len(at := np.flatnonzero(~self.holds(boids, world.step)[who])):
            return self._way_in(boids, state, who[at], world.step).among(at, len(who))
        return Proposal(np.zeros((3, 1), np.float32))

    def _way_in(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> Proposal:
        flock, spots, up = self.flock, self.spots, self.shape.up
        position, is_up = boids.position[:, who], state.phase[who] == AIRBORNE
        radius = min(max(spots.extent, 3 * flock.turning_radius), 10 * flock.turning_radius)
        overhead = self.pose.at(step).to_world(spots.centre) + up * (0.4 * radius + spots.flare)
        if self.landing_queue:
            radius, overhead = self.landing_queue.radius, self.landing_queue.middle(step)
        way = ring(flock, overhead - position, boids.lane[:, who], np.zeros((3, 1)), radius)
        pace, has_spot, aims = np.ones(len(who)), state.spot[who] != NO_SPOT, overhead + 0 * position
        if len(placed := np.flatnonzero(has_spot & is_up)):
            seats = self._seats_of(boids, state, who[placed], step)
            aims[:, placed] = seats.place + np.where(seats.gate.any(axis=0), seats.gate, up * (0.55 * spots.flare))
            offset = (aims - position)[:, placed]
            way[:, placed] = approach(flock, boids, who[placed], offset, 0.4 * spots.flare, drift=seats.drift)
            pace[placed] = 0.7 + 0.3 * ramp(length(offset) / spots.flare - 2) + length(seats.drift) / flock.speed
        # A boid that takes off must not be steered back to the perch while this behaviour fades out.
        stays = state.engaged[who]
        state.degree[who[~stays & ~is_up]] = 0
        state.has_found[who] = stays & (state.has_found[who] | ~is_up | self.sees_destination(boids, who))
        if self.colliders and step % GUIDE_STEPS == 0 and not self.landing_queue:
            # It goes back to the route if the line to its seat is blocked again.
            at = np.flatnonzero(is_up & has_spot & state.has_found[who])
            state.has_found[who[at]] = self.colliders.is_clear(position[:, at], aims[:, at], step)
        destination = np.where(stays & ~state.has_found[who] & bool(self.destinations), 0, NOWHERE)
        veer: np.ndarray | float = 0.0
        if self.deadline and len(at := np.flatnonzero(stays & has_spot & (state.phase[who] != SITTING))):
            places, is_pending = self._seats_of(boids, state, who[at], step).place, state.phase != SITTING
            timing = self.deadline.timing(flock, boids, who[at], places, is_pending, state.pacing, step)
            haste, veer, _ = timing.among(at, len(who))
            pace *= haste
        sociability = np.where(has_spot, 0.15, 1)
        return Proposal(way * stays, pace, destination, commitment=stays, sociability=sociability, veer=veer)

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        """It need not avoid branches beyond the entrance to its seat."""
        state = boids[self.slot]
        if len(who := np.flatnonzero((state.spot != NO_SPOT) & (state.phase == AIRBORNE) & state.gate.any(axis=0))):
            seats = self._seats_of(boids, state, who, step)
            offset = seats.place + seats.gate - boids.position[:, who]
            on_course = dot(unit(offset), boids.heading[:, who]) > 0.8
            distances[who[on_course]] = length(offset)[on_course]

    def _seats_of(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> Seats:
        pose, seats, elements = self.pose.at(step), state.seat.take(who, axis=1), state.element[who]
        feet, later = (self.shape.feet(seats, elements, time) for time in (step, step + 1))
        facing = cross(level_left(pose.turned(state.facing.take(who, axis=1))), UP)
        place = feet + self.shape.up * (self.spots.height * boids.size[who])
        return Seats(place, (later - feet) / STEP, pose.turned(state.gate.take(who, axis=1)), facing)

    def after_arbitration(self, boids: Boids, state: PerchState, target: SteeringTarget, world: World) -> Boids:
        step, phase, engaged = world.step, state.phase, state.engaged
        launching = ~engaged & ((phase == FLARING) | (phase == SITTING))
        phase[launching], state.since[launching], state.bow[launching], state.bounce[launching] = LAUNCHING, step, 0, 0
        state.spot[~engaged & (phase == AIRBORNE)] = NO_SPOT
        if len(who := np.flatnonzero((state.spot != NO_SPOT) & ~self.holds(boids, step))):
            boids = self._in_their_next_phase(boids, state, who, step)
        boids.activity[phase == SITTING] = Activity.PERCHED
        if self.idling and not self.settings.hang and len(sitting := np.flatnonzero(phase == SITTING)):
            others = (
                other[self.slot] for at, other in enumerate(world.flocks) if at != self.index and self.slot in other
            )
            taken = np.concatenate([part.seat[:, part.spot != NO_SPOT] for part in (state, *others)], axis=1)
            self.idling.pass_time(boids, state, sitting, taken, step)
        if len(near := who[phase[who] != AIRBORNE]):
            seats, is_leaving = self._seats_of(boids, state, near, step), phase[near] == LAUNCHING
            flutter(self.flock, boids, target, near, seats, is_leaving, self.shape.up, self.spots.flare)
        return boids

    def _in_their_next_phase(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> Boids:
        phase = state.phase
        seats = self._seats_of(boids, state, who, step)
        offset, spent = seats.place - boids.position[:, who], step - state.since[who]
        is_out = (length(offset) >= length(seats.gate)) | (spent >= LONGEST_LAUNCH)
        has_launched = who[(phase[who] == LAUNCHING) & (spent >= LAUNCH_STEPS) & is_out]
        boids = boids.but(mode=boids.mode.copy())
        phase[has_launched], boids.mode[has_launched] = AIRBORNE, usual_mode(self.flock)
        flares = self._flares(boids, state, who, seats, step)
        phase[who[flares]], state.since[who[flares]], boids.mode[who[flares]] = FLARING, step, FLUTTERING
        self._face(state, who[flares], np.where(seats.gate.any(axis=0), -seats.gate, offset)[:, flares], step)
        grasp = 0.05 * self.flock.radius + np.minimum(length(seats.drift), 1) * STEP  # more for a seat that moves
        touching = who[(phase[who] == FLARING) & (length(offset) < grasp)]
        if self.deadline:
            self.deadline.note_landings(boids, phase != SITTING, len(touching), step)
        phase[touching], state.since[touching] = SITTING, step
        # One that is held up on its way in backs out, and tries for another seat.
        state.away_until[(phase == FLARING) & (step - state.since > STUCK_STEPS)] = step + 2 * STEPS_PER_SECOND
        is_landing = (phase[who] == FLARING) & (length(offset) < 1.6 * self.spots.flare)
        boids.activity[who[is_landing]] = Activity.LANDING
        return boids

    def _flares(self, boids: Boids, state: PerchState, who: np.ndarray, seats: Seats, step: int) -> np.ndarray:
        """Who is near enough to its seat, or to the gate to that, and has a clear line there."""
        position, mouth = boids.position[:, who], seats.place + seats.gate
        offset, is_gated = mouth - position, seats.gate.any(axis=0)
        flares = (state.phase[who] == AIRBORNE) & state.engaged[who] & self.has_won(boids, who)
        flares &= length(offset) < np.where(is_gated, 2, 1.5) * self.spots.flare
        flares &= np.where(
            is_gated,
            dot(offset, seats.gate) < 0.3 * length(offset) * length(seats.gate),
            dot(offset, self.shape.up) < 0,
        )
        if self.colliders and flares.any():
            flares[flares] = self.colliders.is_clear(position[:, flares], mouth[:, flares], step)
        return flares

    def carry(self, boids: Boids, step: int) -> Boids:
        """Those who sit go exactly with their perch, and stay upright."""
        sits = boids[self.slot].phase == SITTING
        if self.is_still and not (self.colliders and any(body.moves for body in self.colliders.bodies)):
            sits &= ~self.holds(boids, step - 1)  # nothing has moved those
        return self._seated_anew(boids, np.flatnonzero(sits), step)

    def _seated_anew(self, boids: Boids, who: np.ndarray, step: int) -> Boids:
        state = boids[self.slot]
        if not len(who):
            return boids
        position, velocity, applied_force = boids.position.copy(), boids.velocity.copy(), boids.applied_force.copy()
        seats, rotation = self._seats_of(boids, state, who, step), boids.rotation.copy()
        position[:, who], velocity[:, who], applied_force[:, who] = seats.place, seats.drift, 0
        if self.idling and not self.settings.hang:
            # It tips about its feet.
            cos = np.cos(state.bow[who])
            sin = np.sin(state.bow[who])
            is_posed = step - state.since[who] >= SETTLING_STEPS
            height = self.spots.height * boids.size[who]
            position[:, who] += (seats.facing * sin + UP * (cos - 1)) * height + UP * state.bounce[who]
            posed = upright(seats.facing * cos - UP * sin)
        else:
            posed, is_posed = self._seated(seats.facing), self.holds(boids, step)[who]
        before = rotation.take(who, axis=1)
        rotation[:, who] = np.where(is_posed, posed * np.copysign(1, (posed * before).sum(axis=0)), before)
        return boids.but(position=position, velocity=velocity, applied_force=applied_force, rotation=rotation)


def _warn_of_too_few_seats(perches: Sequence[Perching], setup: Setup) -> None:
    flock, seats = setup.flock, sum(len(perch.spots) for perch in perches)
    labels = [perch.settings.label(perch.key) for perch in perches]
    for perch, label in zip(perches, labels, strict=True):
        if flock.count and not perch.spots.total:
            setup.warnings[
                f"Perch {label} has no level face or edge with room for a boid of flock {flock.label(setup.index)}."
                " Make it larger or flatter"
            ] = None
    if 0 < seats < flock.count and not any(perch.settings.stay for perch in perches):
        setup.warnings[
            f"Flock {flock.label(setup.index)} has {flock.count:,} boids but only {seats:,} seats on perch"
            f" {' and '.join(labels)}; the rest keep flying. Make the perch larger, or lower its Spacing"
        ] = None
