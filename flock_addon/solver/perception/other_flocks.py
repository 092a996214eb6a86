"""Keeping clear of the boids of other flocks. The smaller animal does most of the dodging."""

from dataclasses import dataclass

import numpy as np

from ...shot.flocks import Flock
from ...shot.model import Shot
from ...spatial.neighbours import Sight, nearest_in_view
from ...spatial.vectors import TINY, dot, length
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


class GivingWay:
    def __init__(self, shot: Shot, index: int) -> None:
        self.flock = shot.flocks[index]
        flocks = enumerate(shot.flocks) if self.flock.avoids_flocks else ()
        self.others = {
            at: other for at, other in flocks if at != index and other.count and not _is_chase(shot, index, at)
        }

    def update(self, boids: Boids, flocks: list[Boids]) -> GivingWayState:
        pull = np.zeros_like(boids.velocity)
        for at, other in self.others.items():
            radii, theirs, reach = self.flock.radius + other.radius, flocks[at], reach_between(self.flock, other)
            here, there = boids.position + boids.velocity * SOON, theirs.position + theirs.velocity * SOON
            if len(near := _near(there, here, reach)) and len(who := _near(here, there[:, near], reach)):
                nearest, is_seen = _nearest(here[:, who], there[:, near], reach)
                offset = (theirs.position[:, near[nearest]] - boids.position[:, None, who]).astype(np.float32)
                closing = theirs.velocity[:, near[nearest]] - boids.velocity[:, None, who]
                share = max((other.radius / radii) ** 2 * 2, LEAST_SHARE) if other.avoids_flocks else 2
                pull[:, who] += (_dodges(offset, closing, ROOM * radii) * is_seen).sum(axis=1) * min(share, 1)
        return GivingWayState(pull)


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


def _near(points: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """Those by the box round the others, so that flocks which are far apart need no search."""
    low, high = others.min(axis=1, initial=np.inf) - reach, others.max(axis=1, initial=-np.inf) + reach
    return np.flatnonzero(((points >= low[:, None]) & (points <= high[:, None])).all(axis=0))


def _nearest(points: np.ndarray, others: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of indices among the others, and which of those are anybody."""
    count, both = others.shape[1], (np.concatenate([others, points], axis=1) - points[:, :1]).astype(np.float32)
    askers, guess = np.arange(both.shape[1]) >= count, np.full(both.shape[1], reach / 3)
    found = nearest_in_view(both, 0 * both, Sight(NEIGHBOURS, reach, spare=NEIGHBOURS // 2), guess, askers, count)[
        :, count:
    ]
    return np.minimum(found, count - 1), found < count


def _dodges(offset: np.ndarray, closing: np.ndarray, room: float) -> np.ndarray:
    """Each opens up one closest approach."""
    seconds = np.clip(-dot(offset, closing) / (dot(closing, closing) + TINY), 0, FORESEEN)
    miss = offset + closing * seconds
    miss[2] += closing[0] * 1e-4 + closing[1] * 2e-4  # for two who meet exactly head on
    distance = length(miss)
    return miss * (np.maximum(room - distance, 0) * -5 / ((seconds + 0.1) ** 2 * np.maximum(distance, TINY)))
