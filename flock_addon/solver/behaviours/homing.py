"""Closing a loop: each boid flies back onto its own trail from the time before."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...flight.arrays import Activity
from ...spatial.quaternions import normalised
from ...spatial.vectors import length, ramp, smoothstep, unit
from ..clock import STEP
from ..modes import FLUTTERING
from ..state import Boids
from ..steering import Proposal
from .behaviour import Behaviour, Bid, Setup, World
from .rendezvous import Plan, Rendezvous

CLOSING_STEPS = 20  # over which the last error, mostly a few centimetres, is taken out
LARGEST_ERROR = 0.15  # seconds of flight
LAST_STEPS = 4  # before it is closed, on which a boid that will not make it is hidden
EASING_STEPS = 8


@dataclass
class HomeTrail:
    """One flock's way from step `first` to the last. Boids must be exactly on it from step `closed`."""

    first: int
    closed: int
    positions: np.ndarray  # step × 3 × id
    rotations: np.ndarray  # for the last steps only
    is_there: np.ndarray  # by id: on the last step
    has_landed: np.ndarray
    is_own: bool = True  # False if it is made up, to lead into locked frames

    @classmethod
    def blank(cls, first: int, closed: int, last: int, count: int) -> "HomeTrail":
        positions = np.zeros((last - first + 1, 3, count), np.float32)
        rotations = np.zeros((min(last - closed + CLOSING_STEPS + 1, len(positions)), 4, count), np.float32)
        return cls(first, closed, positions, rotations, np.zeros(count, bool), np.zeros(count, bool))

    @property
    def last(self) -> int:
        return self.first + len(self.positions) - 1

    def record(self, boids: Boids, step: int) -> None:
        """Before its birth, a boid's trail is a straight line."""
        row, new = step - self.first, ~self.is_there[boids.ids]
        seconds = np.arange(-row, 0)[:, None, None] * STEP
        self.positions[:row, :, boids.ids[new]] = boids.position[:, new] + boids.velocity[:, new] * seconds
        self.positions[row][:, boids.ids] = boids.position
        if (row := step - self.last - 1) >= -len(self.rotations):
            self.rotations[row][:, boids.ids] = boids.rotation
        self.is_there[:] = False
        self.is_there[boids.ids], self.has_landed[boids.ids] = True, boids.mode == FLUTTERING

    def at(self, time: float, ids: np.ndarray) -> np.ndarray:
        row = min(max(math.floor(time) - self.first, 0), len(self.positions) - 2)
        before, after = (self.positions[at].take(ids, axis=1).astype(float) for at in (row, row + 1))
        return before + (after - before) * (time - self.first - row)

    def velocity(self, step: int, ids: np.ndarray) -> np.ndarray:
        return (self.at(step + 1, ids) - self.at(step - 1, ids)) / (2 * STEP)


class Homing(Behaviour[Plan]):
    priority, state, activity = 9, Plan, Activity.CRUISING

    def __init__(self, setup: Setup) -> None:
        super().__init__("homing", setup)
        self.setup, self.rendezvous = setup, Rendezvous(setup)
        self.trail: HomeTrail | None = None  # until the shot has been flown once

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return [cls(setup)] if setup.shot.loop else []

    def _trail_on(self, step: int) -> HomeTrail | None:
        return self.trail if self.trail and self.trail.first <= step <= self.trail.last else None

    def enrol(self, newborn: Boids, own: Plan, living: Boids, step: int) -> Boids:
        """Born where it was the time before."""
        if not (trail := self._trail_on(step)):
            return newborn
        place, own.degree[:] = trail.at(step, newborn.ids), 1
        is_same = trail.is_there[newborn.ids] & (trail.is_own | (step > trail.closed - CLOSING_STEPS))
        return replace(newborn, position=np.where(is_same, place, newborn.position))

    def bid(self, boids: Boids, own: Plan, world: World) -> Bid:
        step, wanted = world.step, np.zeros(len(boids), bool)
        if trail := self._trail_on(step):
            wanted = (trail.is_there & ~trail.has_landed)[boids.ids] & (boids.mode != FLUTTERING)
            if len(new := np.flatnonzero(wanted & ~own.engaged)):
                due = trail.closed - CLOSING_STEPS
                self.rendezvous.plan(self.flock, boids, own, new, lambda t, who: trail.at(t, boids.ids[who]), step, due)
        own.engaged, own.degree = wanted, ramp(own.degree + np.float32(1 / EASING_STEPS)) * wanted
        who = np.flatnonzero(wanted)
        return Bid(who, smoothstep(own.degree[who]))

    def propose(self, boids: Boids, own: Plan, who: np.ndarray, world: World) -> Proposal:
        trail = self.trail
        assert trail
        return self.rendezvous.follow(self.flock, boids, own, who, lambda t, at: trail.at(t, boids.ids[at]), world.step)

    def carry(self, boids: Boids, step: int) -> Boids:
        if not (trail := self._trail_on(step)) or step <= trail.last - len(trail.rotations) + 1:
            return boids
        before, now = (smoothstep(np.array((at - trail.closed) / CLOSING_STEPS + 1)) for at in (step - 1, step))
        error, rotation = trail.at(step, boids.ids) - boids.position, trail.rotations[step - trail.last - 1]
        is_near = trail.is_there[boids.ids] & (length(error) <= self._largest_error(float(before)))
        share = is_near * np.float32((now - before) / (1 - before) if before < 1 else 1)
        rotation = rotation.take(boids.ids, axis=1)
        rotation *= np.copysign(1, (rotation * boids.rotation).sum(axis=0))
        velocity = (boids.velocity + (trail.velocity(step, boids.ids) - boids.velocity) * share).astype(np.float32)
        boids = replace(
            boids,
            position=boids.position + error * share,
            velocity=velocity,
            heading=np.where(length(velocity) > 0.02 * self.flock.speed, unit(velocity), boids.heading),
            rotation=normalised(boids.rotation + (rotation - boids.rotation) * share),
        )
        return self._without_strays(boids, trail, ~is_near) if step == trail.closed - LAST_STEPS else boids

    def _largest_error(self, share_closed: float) -> float:
        return max(LARGEST_ERROR * self.flock.speed * (1 - share_closed), 0.05 * self.flock.speed)

    def _without_strays(self, boids: Boids, trail: HomeTrail, strays: np.ndarray) -> Boids:
        """They come back where the loop needs them. One of a stream that was about to vanish anyway is no news."""
        lost, extra = strays & trail.is_there[boids.ids], strays & ~trail.is_there[boids.ids]
        if count := int(lost.sum() + extra.sum() * (extra.mean() > 0.15)):
            name, frame = self.flock.label(self.setup.index), round(self.setup.clock.frame(trail.closed))
            self.setup.warnings[
                f"{count} boids of flock {name} cannot get back in time to close the loop, and jump near frame {frame}."
                " Make the loop longer, or keep the flock in a smaller space"
            ] = None
        return replace(boids, leaving=boids.leaving | strays)
