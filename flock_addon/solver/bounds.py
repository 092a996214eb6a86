"""The space that a flock keeps to: its volumes, or else its range round each emitter."""

from dataclasses import dataclass, replace

import numpy as np

from ..shot.flocks import Flock
from ..spatial.vectors import TINY, UP, length, unit
from .clock import Pose
from .steering import SteeringTarget

HOME_SHAPE = np.array([[1], [1], [0.5]])
SOARING = 0.36  # of the range, by which its middle lies above the emitter of a species that soars
CORE = np.array([[0.75], [0.75], [0.55]])


@dataclass(frozen=True)
class Space:
    """A volume at one moment."""

    is_box: bool
    pose: Pose
    half_size: np.ndarray


@dataclass(frozen=True)
class Bounds:
    """Spaces that overlap make one."""

    spaces: list[Space]
    span: float
    homes: np.ndarray | None = None  # each emitter's centre, when the space is a range round it

    @classmethod
    def of_range(cls, flock: Flock, homes: np.ndarray) -> "Bounds":
        middle = UP * (SOARING * flock.roam * flock.instincts.soars)
        return cls([Space(False, Pose(np.eye(3), middle), HOME_SHAPE * flock.roam)], flock.span, homes)

    def hold(self, target: SteeringTarget | None, who: np.ndarray | slice = slice(None)) -> np.ndarray | int:
        """How far it binds each boid. A range is only for those who are not led."""
        return 1 if self.homes is None or target is None else 1 - target.led[who]

    def core(self) -> "Bounds":
        return replace(self, spaces=[replace(space, half_size=space.half_size * CORE) for space in self.spaces])

    @property
    def room(self) -> float:
        return min(float(sorted(space.half_size.flat)[1]) for space in self.spaces)

    def way_in(self, position: np.ndarray, stride: np.ndarray, emitter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The direction back in, and how far out each boid would be after its stride."""
        if self.homes is not None:
            position = position - self.homes.take(emitter, axis=1)
        ahead = position + stride
        inward, overshoot = _way_in(self.spaces[0], position, ahead, self.span)
        for space in self.spaces[1:] if overshoot.any() else ():
            other, beyond = _way_in(space, position, ahead, self.span)
            inward, overshoot = np.where(beyond < overshoot, other, inward), np.minimum(beyond, overshoot)
        return inward, overshoot


def _way_in(space: Space, position: np.ndarray, ahead: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
    """The direction back in, and how far out the boid is about to be."""
    half = (space.half_size - np.minimum(space.half_size * 0.3, 3 * span)).astype(np.float32)
    here, there = space.pose.to_local(position).astype(np.float32), space.pose.to_local(ahead).astype(np.float32)
    if space.is_box and (np.maximum(np.abs(here), np.abs(there)) <= half).all():
        return here, np.zeros_like(here[0])
    excess = _excess(space, there, half) + 2 * _excess(space, here, half)
    overshoot = length(excess)
    if not overshoot.any():
        return excess, overshoot
    # Leaning towards the middle leads out of corners.
    return space.pose.turned(unit(excess / -(overshoot + TINY) - 0.3 * unit(here))), overshoot


def _excess(space: Space, point: np.ndarray, half: np.ndarray) -> np.ndarray:
    if space.is_box:
        return point - np.minimum(np.maximum(point, -half), half)
    scaled = point / half
    radius, slope = length(scaled), scaled / half
    return slope * (np.maximum(radius - 1, 0) * radius / np.maximum(length(slope) ** 2, TINY**2))
