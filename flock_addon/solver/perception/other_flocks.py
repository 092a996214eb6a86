"""Keeping clear of the boids of other flocks. The smaller animal does most of the dodging."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ...shot.model import Shot
from ...spatial.neighbours import Sight, nearest_among
from ...spatial.vectors import TINY, dot, length, summed
from ..state import Attributes, Boids, Slot, attribute

SOON = 0.2  # seconds: it avoids the boids that will be nearest then
FORESEEN = 0.6  # seconds
NEIGHBOURS = 8
ROOM = 2.2  # times the gap at which wing tips touch
LEAST_SHARE = 0.3


@dataclass(slots=True)
class GivingWayState(Attributes):
    pull: np.ndarray = attribute(np.float32, 3)


GIVING_WAY = Slot("giving_way", GivingWayState)


class Everybody(NamedTuple):
    """The boids of all flocks, end to end."""

    position: np.ndarray
    velocity: np.ndarray
    soon: np.ndarray
    flock: np.ndarray

    @classmethod
    def of(cls, flocks: list[Boids]) -> "Everybody":
        position = np.concatenate([boids.position for boids in flocks], axis=1)
        velocity = np.concatenate([boids.velocity for boids in flocks], axis=1)
        flock = np.arange(len(flocks)).repeat([len(boids) for boids in flocks])
        return cls(position, velocity, position + velocity * SOON, flock)


class GivingWay:
    def __init__(self, shot: Shot, index: int) -> None:
        flock, self.others = shot.flocks[index], avoided_by(shot, index)
        # By the other flock's index.
        self.reach, self.room, self.share = np.full((3, len(shot.flocks)), -np.inf)
        for at in self.others:
            radii = flock.radius + (other := shot.flocks[at]).radius
            share = max((other.radius / radii) ** 2 * 2, LEAST_SHARE) if other.avoids_flocks else 1
            self.reach[at], self.room[at], self.share[at] = reach_between(flock, other), ROOM * radii, min(share, 1)

    def update(self, boids: Boids, everybody: Everybody) -> GivingWayState:
        """One search among all others. Flocks out of reach have no part in it, so they may be flown apart."""
        pull, here = np.zeros_like(boids.velocity), boids.position + boids.velocity * SOON
        if not len(near := _near(everybody.soon, here, self.reach.take(everybody.flock))):
            return GivingWayState(pull)
        there, reach = everybody.soon.take(near, axis=1), float(self.reach.take(everybody.flock.take(near)).max())
        if len(who := _near(here, there, reach)):
            sight = Sight(NEIGHBOURS, reach, spare=NEIGHBOURS // 2)
            nearest, is_seen = nearest_among(here.take(who, axis=1), there, sight, reach / 3)
            flock = everybody.flock.take(nearest := near.take(nearest))
            offset = (everybody.position.take(nearest, axis=1) - boids.position[:, None, who]).astype(np.float32)
            closing = everybody.velocity.take(nearest, axis=1) - boids.velocity[:, None, who]
            dodges = _dodges(offset, closing, self.room.take(flock).astype(np.float32))
            pull[:, who] = summed(dodges * (is_seen * self.share.take(flock)))
        return GivingWayState(pull)


def avoided_by(shot: Shot, index: int) -> list[int]:
    flocks = enumerate(shot.flocks) if shot.flocks[index].avoids_flocks else ()
    return [at for at, other in flocks if at != index and other.count and not _is_chase(shot, index, at)]


def reach_between(flock: Flock, other: Flock) -> float:
    return ROOM * (flock.radius + other.radius) + (FORESEEN - SOON) * (flock.speed + other.speed)


def box_of(boids: Boids) -> np.ndarray:
    """Its low and high corners. Flocks whose boxes are out of reach of each other do not interact."""
    soon = boids.position + boids.velocity * SOON
    return np.array([soon.min(axis=1, initial=np.inf), soon.max(axis=1, initial=-np.inf)])


def _is_chase(shot: Shot, first: int, second: int) -> bool:
    """A hunter and its prey do not avoid each other here: their behaviours steer them."""
    for hunter, prey in ((shot.flocks[first], shot.flocks[second]), (shot.flocks[second], shot.flocks[first])):
        chases = (
            encounter
            for encounter in shot.encounters
            if encounter.action in ("seek", "pursue") and encounter.acts_on(hunter.name)
        )
        if (hunter.hunts and not prey.hunts and prey.radius < hunter.radius) or any(
            chase.other_flock == prey.name for chase in chases
        ):
            return True
    return False


def _near(points: np.ndarray, others: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
    """Those by the box round the others, so that flocks which are far apart need no search."""
    low, high = others.min(axis=1, initial=np.inf, keepdims=True), others.max(axis=1, initial=-np.inf, keepdims=True)
    return np.flatnonzero(np.maximum(low - points, points - high).max(axis=0) <= reach)


def _dodges(offset: np.ndarray, closing: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Each opens up one closest approach."""
    seconds = np.clip(-dot(offset, closing) / (dot(closing, closing) + TINY), 0, FORESEEN)
    miss = offset + closing * seconds
    miss[2] += closing[0] * 1e-4 + closing[1] * 2e-4  # for two who meet exactly head on
    distance = length(miss)
    return miss * (np.maximum(room - distance, 0) * -5 / ((seconds + 0.1) ** 2 * np.maximum(distance, TINY)))
