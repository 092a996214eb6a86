"""What each boid knows of its flockmates."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...shot.flocks import Flock
from ...spatial.neighbours import Sight, nearest_in_view
from ...spatial.vectors import TINY, dot, length, summed
from ..clock import STEP
from ..rng import Rng
from ..state import Attributes, Boids, Slot, attribute
from ..steering.contract import ARBITRATION, NOWHERE, faded
from .cell_averages import cell_means, cells_of

LOOK_STEPS = 3  # animals take about this long to notice somebody new; those noticed are followed on every step
FEW = 300  # up to here, searching afresh costs less than asking who needs to
STALE, OVERDUE = 0.25, 0.6  # shares of its search radius by which those round a boid may shift before it searches again
LEAD_SECONDS = 0.12  # neighbours are those who will be nearest in so long, which leaves time to dodge them
CELL_GAPS = 3.5  # the width of the cells over which that shift is estimated
LEAST_RELATIVE_SPEED = 0.1  # of its speed
LOOK_BACK_COSINE = -0.87  # the cosine of a look over the shoulder
FAR_BLEND = 0.12  # the share of the running means that one far sample replaces
OTHER_DESTINATION_BLEND = 0.15  # of that, if the sampled boid has another destination


@dataclass(slots=True)
class Perception(Attributes):
    neighbours: np.ndarray = attribute(np.int32, is_index=True)  # a row for each; its own where there is nobody
    search_radius: np.ndarray = attribute(np.float32)
    staleness: np.ndarray = attribute(np.float32, first=np.inf)  # how far others will have moved since it searched
    far_sample: np.ndarray = attribute(np.int32, is_index=True)  # a random flockmate, at any distance
    far_offset: np.ndarray = attribute(np.float32, 3, turns=True)  # running mean of the offsets to far flockmates
    far_distance: np.ndarray = attribute(np.float32)  # of their distances
    far_velocity: np.ndarray = attribute(np.float32, 3, turns=True)  # and of their velocities, less its own


PERCEPTION = Slot("perception", Perception)


def blank_perception(flock: Flock, count: int) -> Perception:
    itself = np.tile(np.arange(count, dtype=np.int32), (flock.neighbours, 1))
    return Perception.blank(
        count, neighbours=itself, far_sample=itself[0].copy(), search_radius=np.full(count, flock.gap, np.float32)
    )


def destinations_differ(boids: Boids, who: np.ndarray | slice, others: np.ndarray) -> np.ndarray:
    """Boids with different destinations do not count as far flockmates of each other."""
    destination = boids[ARBITRATION].destination
    its, theirs = destination[who], destination.take(others, mode="clip")
    return (its != theirs) & (np.minimum(its, theirs) != NOWHERE)


def _relative_travel(boids: Boids, points: np.ndarray, flock: Flock, rng: Rng, step: int) -> np.ndarray:
    """About how far each boid's neighbours move, relative to it, in LOOK_STEPS steps."""
    velocity = boids.velocity
    squared = dot(velocity, velocity)
    cell, _ = cells_of(points, CELL_GAPS * flock.gap, rng, step)
    means = cell_means(cell, (*velocity, squared))
    apart = np.maximum(squared - 2 * dot(velocity, means[:3]) + means[3], LEAST_RELATIVE_SPEED**2 * squared)
    return np.sqrt(apart) * (LOOK_STEPS * STEP)


def _searched(boids: Boids, points: np.ndarray, sight: Sight, is_stale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Everybody's neighbours, and how far to search next time."""
    known, itself = boids[PERCEPTION], np.arange(len(boids), dtype=np.int32)
    soon = points + boids.velocity * LEAD_SECONDS
    found = nearest_in_view(soon, boids.heading, sight, known.search_radius, is_stale)
    neighbours = known.neighbours + (found - known.neighbours) * is_stale
    furthest = length(soon.take(neighbours[-1], axis=1) - soon)
    widened = np.minimum(known.search_radius * (1 + np.float32(0.25) * is_stale), sight.distance)
    widened[neighbours[-1 - sight.spare] == itself] = sight.distance
    return neighbours, np.where(neighbours[-1] == itself, widened, furthest * 1.15)


def perceive_flockmates(
    boids: Boids, points: np.ndarray, flock: Flock, rng: Rng, step: int, leader_weight: float
) -> Boids:
    """Finds the nearest neighbours afresh if they may have changed, and samples one random flockmate, near or far."""
    known, heading = boids[PERCEPTION], boids.heading
    cosine = math.cos(math.radians(flock.view_angle / 2))
    if leader_weight:  # one who follows keeps its leader within its view angle, and must look about to find one
        cosine += min(LOOK_BACK_COSINE - cosine, 0) * float(faded(leader_weight))
    sight = Sight(flock.neighbours, flock.view_range, cosine, spare=flock.neighbours * 3 // 7)
    # A search for a few costs nearly as much as one for many. So most wait for every other look, and go early.
    is_usual, neighbours, search_radius = step % (2 * LOOK_STEPS) == 0, known.neighbours, known.search_radius
    if len(boids) <= FEW:
        is_stale, staleness = np.ones(len(boids), bool), np.zeros(len(boids), np.float32)
    else:
        travel = _relative_travel(boids, points, flock, rng, step) if is_usual else np.float32(0)
        is_stale = known.staleness + travel > search_radius * (STALE if is_usual else OVERDUE)
        staleness = np.where(is_stale, travel, known.staleness + 2 * travel)
    if is_usual or np.count_nonzero(is_stale):
        neighbours, search_radius = _searched(boids, points, sight, is_stale)

    other = (rng.uniform(boids.ids, "glimpse", step=step)[0] * (len(boids) - 0.5)).astype(np.int32)
    offset = points.take(other, axis=1, mode="clip") - points
    distance = length(offset)
    seen = (distance <= flock.rejoin_range) & (dot(offset, heading) >= sight.cosine * distance)
    drift = boids.velocity.take(other, axis=1, mode="clip") - boids.velocity
    memory: np.ndarray | float = FAR_BLEND
    if ARBITRATION in boids and (apart := destinations_differ(boids, slice(None), other)).any():
        seen, memory = seen & ~apart, np.where(apart, np.float32(OTHER_DESTINATION_BLEND), np.float32(1)) * FAR_BLEND
    perception = Perception(
        neighbours=neighbours,
        search_radius=search_radius,
        staleness=staleness,
        far_sample=other,
        far_offset=known.far_offset + (offset * seen - known.far_offset) * memory,
        far_distance=known.far_distance + (distance * seen - known.far_distance) * memory,
        far_velocity=known.far_velocity + (drift * seen - known.far_velocity) * (2 * memory),
    )
    return boids.having(PERCEPTION, perception)


@dataclass(frozen=True)
class Neighbours:
    """Neighbour × boid arrays, all zero where there is nobody."""

    offset: np.ndarray
    relative_velocity: np.ndarray
    distance: np.ndarray
    nearness: np.ndarray  # one over that, and very large where there is nobody
    share: np.ndarray  # per boid: one over the number that it sees

    @classmethod
    def of(cls, part: slice | np.ndarray, boids: Boids, points: np.ndarray) -> "Neighbours":
        index = boids[PERCEPTION].neighbours[:, part].astype(np.intp)
        offset = points.take(index, axis=1, mode="clip")
        offset -= points[:, None, part]
        relative_velocity = boids.velocity.take(index, axis=1, mode="clip")
        relative_velocity -= boids.velocity[:, None, part]
        distance = length(offset)
        nearness = 1 / (distance + TINY)
        return cls(offset, relative_velocity, distance, nearness, 1 / np.maximum(summed(distance * nearness), 1))

    @cached_property
    def direction(self) -> np.ndarray:
        return self.offset * self.nearness

    @cached_property
    def drift(self) -> np.ndarray:
        """Their mean velocity, less the boid's own."""
        return self.mean(self.relative_velocity)

    def mean(self, vectors: np.ndarray) -> np.ndarray:
        return summed(vectors) * self.share
