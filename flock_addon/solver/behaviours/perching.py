"""Landing, sitting and taking off."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...flight.arrays import Activity
from ...shot.direction import Perch
from ...spatial.quaternions import matrix_of, multiply, upright
from ...spatial.vectors import GRAVITY, UP, across, cross, dot, length, level_left, ramp, unit
from ..clock import STEP, STEPS_PER_SECOND
from ..collision.colliders import safe_distance
from ..modes import FLUTTERING, usual_mode
from ..navigation.destination import Destination
from ..state import Boids, Slot, attribute
from ..steering import NOWHERE, VERDICT, Proposal, SteeringTarget, heeds
from .behaviour import Bid, Setup, World
from .circling import ring
from .deadline import Deadline
from .manoeuvres import approach
from .reseating import reseat
from .spots import Spots
from .triggered import Engagement, Triggered

AIRBORNE, FLARING, SITTING, LAUNCHING = range(4)
NO_SPOT, OWN_SPOT = -1, -2  # the second is a seat kept from a locked frame
WAVE_SPEED = 15  # m/s at which taking off spreads over a perch
LAUNCH_STEPS = 12
CLOSING_RATE = 2.2  # per second, of the distance left at the end of a flare
HEAD_DOWN = np.array([[0.5**0.5], [0.5**0.5], [0], [0]], np.float32)


@dataclass(slots=True)
class PerchState(Engagement):
    spot: np.ndarray = attribute(np.int32, first=NO_SPOT)
    phase: np.ndarray = attribute(np.uint8)
    since: np.ndarray = attribute(np.int32, is_time=True)  # the step on which that began
    has_found: np.ndarray = attribute(bool)  # the perch, so that it needs no route there
    pacing: np.ndarray = attribute(np.float32, 2)
    # On the perch's own axes.
    seat: np.ndarray = attribute(np.float64, 3)
    normal: np.ndarray = attribute(np.float64, 3)
    facing: np.ndarray = attribute(np.float64, 3)


class Perching(Triggered[PerchState]):
    priority, state, activity = 5.5, PerchState, Activity.CRUISING  # until it flares

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        """The first that is listed fills first."""
        items = [] if setup.flock.abilities.on_ground else setup.items("perches")
        slots = [Slot(key, PerchState) for _, key in items]
        return [cls(perch, key, setup, slots) for perch, key in items][::-1]

    def __init__(self, perch: Perch, key: str, setup: Setup, perches: list[Slot[PerchState]]) -> None:
        super().__init__(perch, key, setup)
        self.colliders, self.spots = setup.colliders, Spots(perch, self.pose.at(0), setup)
        self.other_perches = [slot for slot in perches if slot != self.slot]
        if len(self.spots):
            entrance, label = self.spots.entrance(2 * safe_distance(self.flock)), f"perch {perch.label(key)}"
            self.destinations = [Destination(label, lambda at: self.pose.at(at).to_world(entrance), self.flock.gap)]
        elif self.flock.count:
            setup.warnings[f"Perch {perch.label(key)} has no level face or edge with room for a boid"] = None
        self.deadline = None
        if perch.arrive_frame is not None and len(self.spots):
            self.deadline = Deadline(perch, self.destinations[0], self.spots, setup)

    def busy_times(self) -> list[tuple[float, float]]:
        return [(self.opens, self.closes + 3 * STEPS_PER_SECOND)] if self.closes < np.inf else []

    def enrol(self, newborn: Boids, own: PerchState, living: Boids, step: int) -> Boids:
        if not (self.settings.start_perched and step < self.closes):
            return newborn
        who = self._claim(own, np.flatnonzero(newborn.activity != Activity.PERCHED), living[self.slot], [living])
        own.engaged[who], own.degree[who], own.phase[who], newborn.mode[who] = True, 1, SITTING, FLUTTERING
        turn = np.pi * self.rng.signed(newborn.ids[who], "facing")[0]
        facing = np.array([np.cos(turn), np.sin(turn), 0 * turn])
        self._face(own, who, facing, step)
        rotation = upright(facing.astype(np.float32))
        newborn.rotation[:, who] = multiply(rotation, HEAD_DOWN + 0 * rotation) if self.settings.hang else rotation
        newborn.activity[who], newborn.heading[:, who] = Activity.PERCHED, facing
        return self.carry(newborn, step)

    def resume(self, boids: Boids, own: PerchState, world: World, time: float) -> None:
        """Clears the activity of those whom it seats, so that no other perch takes them."""
        own.spot[:], own.phase[:], own.engaged[:], own.degree[:], own.waited[:] = NO_SPOT, AIRBORNE, False, 0, 0
        if self.settings.chance == 1 and self.opens <= time < self.closes:
            own.waited[:] = (time - np.maximum(boids.born, self.opens)) * STEP
        who, seats, normals = reseat(self.settings, self.spots, self.pose.at(time), boids, world.flocks)
        own.engaged[who], own.degree[who], own.waited[who] = True, 1, 0
        own.spot[who], own.seat[:, who], own.normal[:, who] = OWN_SPOT, seats, normals
        own.phase[who] = np.where(boids.activity[who] == Activity.PERCHED, SITTING, FLARING)
        self._face(own, who, cross(matrix_of(boids.rotation[:, who])[:, 0], UP), world.step)
        boids.activity[who], boids.mode[who] = Activity.CRUISING, FLUTTERING

    def _claim(self, own: PerchState, who: np.ndarray, living: PerchState, flocks: list[Boids]) -> np.ndarray:
        """Gives free spots to as many as there is room for, and returns them."""
        if not len(who):
            return who
        sharers = [boids[self.slot] for boids in flocks if self.slot in boids]
        is_free = self.spots.clear_of(np.concatenate([s.seat[:, s.spot == OWN_SPOT] for s in sharers], axis=1))
        is_free[living.spot[living.spot >= 0]] = False
        free = np.flatnonzero(is_free)[: len(who)]
        who = who[: len(free)]
        own.spot[who], own.seat[:, who], own.normal[:, who] = (
            free,
            self.spots.points[:, free],
            self.spots.normals[:, free],
        )
        return who

    def _face(self, own: PerchState, who: np.ndarray, heading: np.ndarray, step: int) -> None:
        pose = self.pose.at(step)
        own.facing[:, who] = pose.to_local(pose.origin + cross(level_left(heading), UP))

    def is_open(self, step: int) -> bool:
        return True  # the frames differ from boid to boid, so `triggers` sees to them

    def triggers(self, boids: Boids, own: PerchState, world: World) -> np.ndarray:
        step, spots, sitting = world.step, self.spots, own.phase == SITTING
        reach = float(self.reach.at(step)) or np.inf
        near = length(boids.position - self.pose.at(step).to_world(spots.centre)) <= reach + spots.extent
        wanted = (own.engaged | near) & (self.opens <= step < self.closes)
        if self.deadline:
            wanted &= self.deadline.is_near(boids, own.engaged, step)
        wave = length(own.seat[:, sitting] - (spots.points[:, :1] if len(spots) else spots.centre))
        wanted[sitting] = step < self.closes + wave * (STEPS_PER_SECOND / WAVE_SPEED)
        is_free = ~boids[VERDICT].is_interrupted & ~(self._bound_elsewhere(boids) & (own.spot == NO_SPOT))
        return wanted & is_free & heeds(boids, float(self.weight.at(step)))

    def _bound_elsewhere(self, boids: Boids) -> np.ndarray:
        return np.any([np.zeros(len(boids), bool), *(boids[o].spot != NO_SPOT for o in self.other_perches)], axis=0)

    def bid(self, boids: Boids, own: PerchState, world: World) -> Bid:
        """One that is down is there in full, whatever the weight."""
        who, share, strength = super().bid(boids, own, world)
        return Bid(who, np.maximum(share, (own.engaged & (own.phase != AIRBORNE))[who]), strength)

    def delays(self, boids: Boids, own: PerchState) -> np.ndarray:
        """Coming down is leisurely, but leaving is not."""
        return super().delays(boids, own) * np.where(own.engaged, 0.1, 1)

    def propose(self, boids: Boids, own: PerchState, who: np.ndarray, world: World) -> Proposal:
        flock, spots, pose = self.flock, self.spots, self.pose.at(world.step)
        seeking = own.engaged & (own.spot == NO_SPOT) & (own.phase == AIRBORNE) & ~self._bound_elsewhere(boids)
        self._claim(own, np.flatnonzero(seeking), own, world.flocks)
        side, position = UP * (-1 if self.settings.hang else 1), boids.position[:, who]
        radius = min(max(spots.extent, 3 * flock.turning_radius), 10 * flock.turning_radius)
        overhead = pose.to_world(spots.centre) + side * (0.4 * radius + spots.flare)
        way = ring(flock, overhead - position, boids.lane[:, who], np.zeros((3, 1)), radius)
        pace, has_spot = np.ones(len(who)), own.spot[who] != NO_SPOT
        if len(placed := np.flatnonzero(has_spot)):
            spot, normal, drift = self._seats_of(own, who[placed], world.step)
            offset = spot + normal * (0.55 * spots.flare) - position[:, placed]
            way[:, placed] = approach(flock, boids, who[placed], offset, 0.4 * spots.flare, drift=drift)
            pace[placed] = 0.7 + 0.3 * ramp(length(offset) / spots.flare - 2) + length(drift) / flock.speed
        # One who leaves has no more use for the way here, and must not be turned back by it.
        stays = own.engaged[who]
        own.degree[who[~stays & (own.phase[who] != AIRBORNE)]] = 0
        own.has_found[who] = stays & (
            own.has_found[who] | (own.phase[who] != AIRBORNE) | self.sees_destination(boids, who)
        )
        destination = np.where(stays & ~own.has_found[who] & bool(self.destinations), 0, NOWHERE)
        veer: np.ndarray | float = 0.0
        if self.deadline and len(at := np.flatnonzero(stays & has_spot & (own.phase[who] != SITTING))):
            seats, is_up = self._seats_of(own, who[at], world.step)[0], own.phase != SITTING
            timing = self.deadline.timing(flock, boids, who[at], seats, is_up, own.pacing, world.step)
            haste, veer, _ = timing.among(at, len(who))
            pace *= haste
        sociability = np.where(has_spot, 0.15, 1)
        return Proposal(way * stays, pace, destination, commitment=stays, sociability=sociability, veer=veer)

    def _seats_of(self, own: PerchState, who: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where they are, their normals, and their velocities."""
        pose, local = self.pose.at(step), own.seat[:, who]
        place = pose.to_world(local)
        return place, pose.turned(own.normal[:, who]), (self.pose.at(step + 1).to_world(local) - place) / STEP

    def follow_up(self, boids: Boids, own: PerchState, target: SteeringTarget, step: int) -> Boids:
        phase, engaged = own.phase, own.engaged
        launching = ~engaged & ((phase == FLARING) | (phase == SITTING))
        phase[launching], own.since[launching] = LAUNCHING, step
        has_launched = (phase == LAUNCHING) & (step - own.since >= LAUNCH_STEPS)
        phase[has_launched] = AIRBORNE
        boids = replace(boids, mode=np.where(has_launched, np.uint8(usual_mode(self.flock)), boids.mode))
        own.spot[~engaged & (phase == AIRBORNE)] = NO_SPOT
        if not len(who := np.flatnonzero(own.spot != NO_SPOT)):
            return boids
        spot, normal, drift = self._seats_of(own, who, step)
        offset = spot - boids.position[:, who]
        distance = length(offset)
        flares = (phase[who] == AIRBORNE) & (distance < 1.5 * self.spots.flare) & (dot(offset, normal) < 0)
        flares &= self.has_won(boids, who)
        if self.colliders and flares.any():
            flares[flares] = self.colliders.is_clear(boids.position[:, who[flares]], spot[:, flares], step)
        phase[who[flares]], own.since[who[flares]], boids.mode[who[flares]] = FLARING, step, FLUTTERING
        self._face(own, who[flares], offset[:, flares], step)
        touching = who[(phase[who] == FLARING) & (distance < 0.05 * self.flock.radius)]
        if self.deadline:
            self.deadline.note_landings(boids, phase != SITTING, len(touching), step)
        phase[touching] = SITTING
        boids.activity[phase == FLARING], boids.activity[phase == SITTING] = Activity.LANDING, Activity.PERCHED
        near = phase[who] != AIRBORNE
        self._flutter(boids, own, target, who[near], offset[:, near], normal[:, near], drift[:, near], step)
        return boids

    def _flutter(
        self, boids: Boids, own: PerchState, target: SteeringTarget, who: np.ndarray,
        offset: np.ndarray, normal: np.ndarray, drift: np.ndarray, step: int,
    ) -> None:  # fmt: skip
        flock, phase = self.flock, own.phase[who]
        facing = self.pose.at(step).turned(own.facing[:, who])
        # It comes down from above, over the heads of those who sit.
        aside = across(offset, normal)
        aim = offset + normal * np.minimum(1.2 * length(aside), 2.5 * flock.span)
        distance = length(offset)
        braking = np.sqrt(0.45 * flock.acceleration * GRAVITY * distance)
        arriving = unit(aim) * np.minimum(np.minimum(braking, CLOSING_RATE * distance + 0.1), 0.8 * flock.speed)
        onward = facing + (across(unit(target.direction[:, who]), normal) - facing) * target.commitment[who]
        leaping = unit(0.8 * normal + onward) * flock.speed * max(flock.lowest_speed, 0.6)
        launching = phase == LAUNCHING
        target.velocity[:, who] = drift + np.where(launching, leaping, arriving)
        target.sociability[who] = np.where(
            launching, ramp(distance / flock.span - 0.5), ramp(distance / flock.span / 2 - 0.6)
        )

        # It rears up as it slows, and levels as it touches; one that hangs tips on over, to end head down.
        slowing = ramp(1 - distance / (1.5 * self.spots.flare))
        pitch = 0.9 * slowing * ramp(distance / flock.span)
        if self.settings.hang:
            pitch = pitch - np.pi / 2 * ramp(1.3 - distance / (2 * flock.span))
        target.nose[:, who] = np.where(launching, unit(leaping), facing * np.cos(pitch) + UP * np.sin(pitch))
        target.back[:, who] = np.where(launching, UP, UP * np.cos(pitch) - facing * np.sin(pitch))

    def carry(self, boids: Boids, step: int) -> Boids:
        """Those who sit go exactly with their perch."""
        own = boids[self.slot]
        if not len(who := np.flatnonzero(own.phase == SITTING)):
            return boids
        position, velocity, effort = boids.position.copy(), boids.velocity.copy(), boids.effort.copy()
        position[:, who], _, velocity[:, who] = self._seats_of(own, who, step)
        effort[:, who] = 0
        return replace(boids, position=position, velocity=velocity, effort=effort)
