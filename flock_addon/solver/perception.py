"""What each boid knows of its flockmates."""

from dataclasses import dataclass, replace

import numpy as np

from ..shot.flocks import Flock
from ..spatial.neighbours import Sight, nearest_in_view
from ..spatial.vectors import TINY, dot, length
from .rng import Rng
from .state import Boids

LOOK_STEPS = 3  # animals take about this long to notice somebody new; those noticed are followed on every step
GLANCE = -0.87  # the cosine of a look over the shoulder
GLIMPSE_MEMORY = 0.12  # the share of the running means that one glimpse replaces


def glimpsed(boids: Boids, rng: Rng, step: int) -> np.ndarray:
    return (rng.uniform(boids.ids, f"glimpse {step}")[0] * (len(boids) - 0.5)).astype(np.intp)


def look_around(boids: Boids, points: np.ndarray, flock: Flock, rng: Rng, step: int, in_file: bool) -> Boids:
    """Finds the nearest neighbours afresh, and glimpses one flockmate at random, however far."""
    heading, own = boids.heading, np.arange(len(boids))
    cosine = float(np.cos(np.radians(flock.view_angle / 2)))
    # One who follows keeps its leader within its view angle, and must look about to find one.
    cosine = min(cosine, GLANCE) if in_file else cosine
    sight = Sight(flock.neighbours, flock.view_distance * flock.span, cosine, spare=flock.neighbours * 3 // 7)
    neighbours = nearest_in_view(points, heading, sight, boids.search_radius)
    furthest = length(points.take(neighbours[-1], axis=1) - points)
    widened = np.where(neighbours[-1 - sight.spare] == own, np.float32(sight.distance), boids.search_radius * 1.25)
    search_radius = np.where(neighbours[-1] == own, np.minimum(widened, sight.distance), furthest * 1.15)

    other = glimpsed(boids, rng, step)
    offset = points.take(other, axis=1, mode="clip") - points
    distance = length(offset)
    seen = (distance <= flock.rejoin_distance * flock.span) & (dot(offset, heading) >= sight.cosine * distance)
    drift = boids.velocity.take(other, axis=1, mode="clip") - boids.velocity
    return replace(
        boids,
        neighbours=neighbours,
        search_radius=search_radius,
        body_offset=boids.body_offset + (offset * seen - boids.body_offset) * GLIMPSE_MEMORY,
        body_distance=boids.body_distance + (distance * seen - boids.body_distance) * GLIMPSE_MEMORY,
        body_velocity=boids.body_velocity + (drift * seen - boids.body_velocity) * (2 * GLIMPSE_MEMORY),
    )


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
        index = boids.neighbours[:, part].astype(np.intp)
        offset = points.take(index, axis=1, mode="clip")
        offset -= points[:, None, part]
        relative_velocity = boids.velocity.take(index, axis=1, mode="clip")
        relative_velocity -= boids.velocity[:, None, part]
        distance = length(offset)
        share = 1 / np.maximum((distance > 0).sum(axis=0, dtype=np.float32), 1)
        return cls(offset, relative_velocity, distance, offset * (1 / np.maximum(distance, TINY)), share)

    def mean(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.sum(axis=1) * self.share
