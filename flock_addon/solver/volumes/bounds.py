"""The space that a flock keeps to: its volumes, or else its range round each emitter."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...shot.flocks import Flock
from ...shot.placed import Volume
from ...spatial.vectors import UP
from ..clock import Clock, Pose, PoseTrack, Track
from ..containment.edges import Edges
from ..steering.contract import SteeringTarget
from .camera_view import Camera, Picture
from .spaces import MOTION_STEPS, Solid, Space

WAY_IN_GAIN = 3  # with no stride, `way_in` counts the distance out so many times
LOST_SPANS = 3  # outside a volume, beyond which a boid only makes its way back
HOME_SHAPE = np.array([[1], [1], [0.5]])
SOARING = 0.36  # of the range, by which its middle lies above the emitter of a species that soars


def space_over_time(volume: Volume, flock: Flock, clock: Clock) -> Callable[[int], Space]:
    if volume.shape == "camera":
        camera = Camera(volume, clock)
        return lambda step: Picture(camera, step, flock.at(clock.frame(step)).speed)
    pose, size = PoseTrack(volume, clock), Track(volume.size, clock)

    def solid(step: int) -> Solid:
        return Solid(volume.shape == "box", pose.at(step), size.at(step)[:, None] / 2)

    if any(keyed.is_animated for keyed in (volume.location, volume.rotation, volume.size)):
        return lambda step: replace(solid(step), later=solid(step + MOTION_STEPS))
    still = solid(0)
    return lambda step: still


@dataclass(frozen=True)
class Bounds:
    """Spaces that overlap make one."""

    spaces: list[Space]
    span: float
    homes: np.ndarray | None = None  # each emitter's centre, when the space is a range round it

    @classmethod
    def of_range(cls, flock: Flock, homes: np.ndarray) -> "Bounds":
        middle = UP * (SOARING * flock.roam * flock.instincts.soars)
        return cls([Solid(False, Pose(np.eye(3), middle), HOME_SHAPE * flock.roam)], flock.span, homes)

    def hold(self, target: SteeringTarget | None, who: np.ndarray | slice = slice(None)) -> np.ndarray | int:
        """How strongly it holds each boid, from 0 to 1. Roam Distance holds only boids that no behaviour steers."""
        if target is None:
            return 1
        if self.homes is not None:
            return 1 - target.led[who]
        return (1 - target.precision[who]) * target.confinement[who]

    def core(self) -> "Bounds":
        return replace(self, spaces=[space.core() for space in self.spaces])

    @property
    def room(self) -> float:
        return min(space.room for space in self.spaces)

    def edges(self, position: np.ndarray, heading: np.ndarray) -> Edges:
        """Those of the spaces that each boid is in, without any that leads on into another space."""
        parts = []
        for space in self.spaces:
            edges = space.edges(position, heading)
            is_open = edges.distance.min(axis=0) < -LOST_SPANS * self.span
            for other in self.spaces:
                if other is not space:
                    beyond = (position[:, None] - edges.normal * (edges.distance + self.span)).reshape(3, -1)
                    depth = other.edges(beyond, np.tile(heading, len(edges.distance))).distance.min(axis=0)
                    is_open = is_open | (depth.reshape(edges.distance.shape) > 0)
            parts.append(edges.without(is_open))
        return Edges.joined(parts)

    def way_in(self, position: np.ndarray, stride: np.ndarray, emitter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The direction back in, and how far out each boid would be after its stride."""
        if self.homes is not None:
            position = position - self.homes.take(emitter, axis=1)
        inward, overshoot = self._nearest_way_in(position, stride)
        if len(self.spaces) > 1 and overshoot.any() and stride.any():
            # A stride may lead from one space into the next.
            here, there = (self._nearest_way_in(point, 0 * stride)[1] for point in (position, position + stride))
            overshoot = np.minimum(overshoot, here + there)
        return inward, overshoot

    def _nearest_way_in(self, position: np.ndarray, stride: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inward, overshoot = self.spaces[0].way_in(position, stride, self.span)
        for space in self.spaces[1:] if len(self.spaces) > 1 and overshoot.any() else ():
            other, beyond = space.way_in(position, stride, self.span)
            inward, overshoot = np.where(beyond < overshoot, other, inward), np.minimum(beyond, overshoot)
        return inward, overshoot
