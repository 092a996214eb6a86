"""What each boid knows of its flockmates."""

from dataclasses import dataclass

import numpy as np

from ..shot.flocks import Flock
from ..spatial.neighbours import Sight, nearest_in_view
from ..spatial.vectors import TINY, dot, length
from .rng import Rng
from .state import Attributes, Boids, Slot, attribute
from .steering import NOWHERE, VERDICT, faded

LOOK_STEPS = 3  # animals take about this long to notice somebody new; those noticed are followed on every step
GLANCE = -0.87  # the cosine of a look over the shoulder
GLIMPSE_MEMORY = 0.12  # the share of the running means that one glimpse replaces
STRANGER_SHARE = 0.15  # of that, by which a glimpse of one bound elsewhere fades them


@dataclass(slots=True)
class Perception(Attributes):
    neighbours: np.ndarray = attribute(np.int32, is_index=True)  # a row for each; its own where there is nobody
    search_radius: np.ndarray = attribute(np.float32)
    body_offset: np.ndarray = attribute(np.float32, 3)  # running mean of the offsets to far flockmates
    body_distance: np.ndarray = attribute(np.float32)  # of their distances
    body_velocity: np.ndarray = attribute(np.float32, 3)  # and of their velocities, less its own


PERCEPTION = Slot("perception", Perception)


def seeing_nobody(flock: Flock, count: int) -> Perception:
    own = np.tile(np.arange(count, dtype=np.int32), (flock.neighbours, 1))
    return Perception.blank(count, neighbours=own, search_radius=np.full(count, flock.gap, np.float32))


def glimpsed(boids: Boids, rng: Rng, step: int) -> np.ndarray:
    return (rng.uniform(boids.ids, f"glimpse {step}")[0] * (len(boids) - 0.5)).astype(np.intp)


def bound_apart(boids: Boids, who: np.ndarray | slice, others: np.ndarray) -> np.ndarray:
    """Those on their way to different destinations are not one body."""
    destination = boids[VERDICT].destination
    own, theirs = destination[who], destination.take(others, mode="clip")
    return (own != theirs) & (np.minimum(own, theirs) != NOWHERE)


def look_around(boids: Boids, points: np.ndarray, flock: Flock, rng: Rng, step: int, leader_weight: float) -> Boids:
    """Finds the nearest neighbours afresh, and glimpses one flockmate at random, however far."""
    known, heading, own = boids[PERCEPTION], boids.heading, np.arange(len(boids))
    cosine = float(np.cos(np.radians(flock.view_angle / 2)))
    # One who follows keeps its leader within its view angle, and must look about to find one.
    cosine += min(GLANCE - cosine, 0) * float(faded(leader_weight))
    sight = Sight(flock.neighbours, flock.view_distance * flock.span, cosine, spare=flock.neighbours * 3 // 7)
    neighbours = nearest_in_view(points, heading, sight, known.search_radius)
    furthest = length(points.take(neighbours[-1], axis=1) - points)
    widened = np.where(neighbours[-1 - sight.spare] == own, np.float32(sight.distance), known.search_radius * 1.25)
    search_radius = np.where(neighbours[-1] == own, np.minimum(widened, sight.distance), furthest * 1.15)

    other = glimpsed(boids, rng, step)
    offset = points.take(other, axis=1, mode="clip") - points
    distance = length(offset)
    seen = (distance <= flock.rejoin_distance * flock.span) & (dot(offset, heading) >= sight.cosine * distance)
    drift = boids.velocity.take(other, axis=1, mode="clip") - boids.velocity
    memory: np.ndarray | float = GLIMPSE_MEMORY
    if VERDICT in boids and (apart := bound_apart(boids, slice(None), other)).any():
        seen, memory = seen & ~apart, np.where(apart, np.float32(STRANGER_SHARE), np.float32(1)) * GLIMPSE_MEMORY
    perception = Perception(
        neighbours=neighbours,
        search_radius=search_radius,
        body_offset=known.body_offset + (offset * seen - known.body_offset) * memory,
        body_distance=known.body_distance + (distance * seen - known.body_distance) * memory,
        body_velocity=known.body_velocity + (drift * seen - known.body_velocity) * (2 * memory),
    )
    return boids.having(PERCEPTION, perception)


@dataclass(frozen=True)
class Neighbours:
    """Neighbour × boid arrays, all zero where there is nobody."""

    offset: np.ndarray
    relative_velocity: np.ndarray
    distance: np.ndarray
    direction: np.ndarray
    share: np.ndarray  # per boid: one over the number that it sees

    @classmethod
    def of(cls, part: slice, boids: Boids, points: np.ndarray) -> "Neighbours":
        index = boids[PERCEPTION].neighbours[:, part].astype(np.intp)
        offset = points.take(index, axis=1, mode="clip")
        offset -= points[:, None, part]
        relative_velocity = boids.velocity.take(index, axis=1, mode="clip")
        relative_velocity -= boids.velocity[:, None, part]
        distance = length(offset)
        share = 1 / np.maximum((distance > 0).sum(axis=0, dtype=np.float32), 1)
        return cls(offset, relative_velocity, distance, offset * (1 / np.maximum(distance, TINY)), share)

    def mean(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.sum(axis=1) * self.share
