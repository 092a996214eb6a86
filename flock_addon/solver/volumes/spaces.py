"""The shapes of volume, each at one moment, and how far outside it a boid is about to be."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from ...spatial.vectors import TINY, axes_of, clipped, dot, length, unit
from ..clock import STEP, Pose
from ..containment.edges import Edges

CORE = np.array([[0.75], [0.75], [0.55]])
MOTION_STEPS = 8  # ahead, over which the speed of an edge is measured
WING_ROOM = 3  # wingspans that boids leave between them and the edge


class Space(Protocol):
    @property
    def room(self) -> float:
        """Half its width, for a flock that wants to turn round."""

    def core(self) -> Self:
        """The part well away from its edges."""

    def edges(self, position: np.ndarray, heading: np.ndarray) -> Edges:
        """What boids keep within."""

    def outline(self, position: np.ndarray, heading: np.ndarray) -> Edges:
        """What a boid must be beyond, to have left."""

    def way_in(self, position: np.ndarray, stride: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
        """The direction back in, and how far out each boid would be after its stride."""


@dataclass(frozen=True)
class Solid:
    """A box or an ellipsoid."""

    is_box: bool
    pose: Pose
    half_size: np.ndarray
    later: "Solid | None" = None  # in MOTION_STEPS steps, if it moves

    @cached_property
    def room(self) -> float:
        return float(sorted(self.half_size.flat)[1])

    def core(self) -> Self:
        return replace(self, half_size=self.half_size * CORE)

    def edges(self, position: np.ndarray, heading: np.ndarray) -> Edges:
        normal, distance = self._planes(position, heading)
        if not self.later:
            return Edges.of(normal, distance)
        return Edges.of(normal, distance, (distance - self.later._planes(position, heading)[1]) / (MOTION_STEPS * STEP))

    def outline(self, position: np.ndarray, heading: np.ndarray) -> Edges:
        return self.edges(position, heading)

    def _planes(self, position: np.ndarray, heading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An ellipsoid's touch it where each boid would leave it: ahead, to the sides, above and below."""
        here, half = self.pose.to_local(position).astype(np.float32), self.half_size.astype(np.float32)
        if self.is_box:
            normal = np.concatenate([self.pose.matrix, -self.pose.matrix], axis=1)[..., None]
            return normal, np.concatenate([half + here, half - here])
        ahead, left, up = axes_of(heading)
        ways = np.stack([self.pose.unturned(way) / half for way in (ahead, left, -left, up, -up)], axis=1)
        ways, scaled = unit(ways), (here / half)[:, None]
        along = dot(ways, scaled)
        exits = unit(scaled + ways * (np.sqrt(np.maximum(along * along + 1 - dot(scaled, scaled), 0)) - along))
        slope = exits / half[:, None]
        return self.pose.turned(-unit(slope)), (1 - dot(exits, scaled)) / length(slope)

    def way_in(self, position: np.ndarray, stride: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
        half = (self.half_size - np.minimum(self.half_size * 0.3, WING_ROOM * span)).astype(np.float32)
        here = self.pose.to_local(position).astype(np.float32)
        there = here + self.pose.unturned(stride).astype(np.float32, copy=False)
        if self.is_box and not np.count_nonzero(np.maximum(np.abs(here), np.abs(there)) > half):
            return here, np.zeros(here.shape[1], np.float32)
        excess = self._excess(there, half) + 2 * self._excess(here, half)
        overshoot = length(excess)
        if not np.count_nonzero(overshoot > 0):
            return excess, overshoot
        return self.pose.turned(back_in(excess, overshoot, here)), overshoot

    def _excess(self, point: np.ndarray, half: np.ndarray) -> np.ndarray:
        if self.is_box:
            return point - clipped(point, -half, half)
        scaled = point / half
        radius, slope = length(scaled), scaled / half
        return slope * (np.maximum(radius - 1, 0) * radius / (dot(slope, slope) + TINY**2))


def back_in(excess: np.ndarray, overshoot: np.ndarray, from_middle: np.ndarray) -> np.ndarray:
    """Leaning towards the middle leads out of corners."""
    return unit(excess / -(overshoot + TINY) - 0.3 * unit(from_middle))
