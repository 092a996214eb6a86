"""The planes that bound each boid's free space."""

from typing import NamedTuple, Self

import numpy as np

from ...spatial.vectors import dot

ABSENT = np.float32(1e6)  # the distance of a plane that does not count


class Edges(NamedTuple):
    """Plane × boid."""

    normal: np.ndarray  # into the free space
    distance: np.ndarray  # negative beyond the plane
    speed: np.ndarray  # of the plane along its normal

    @classmethod
    def of(cls, normal: np.ndarray, distance: np.ndarray, speed: np.ndarray | float = 0) -> Self:
        """From arrays that may be the same for all boids."""
        normal, speed = normal.astype(np.float32, copy=False), np.asarray(speed, np.float32)
        shape = distance.shape
        return cls(np.broadcast_to(normal, (3, *shape)), distance.astype(np.float32), np.broadcast_to(speed, shape))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate(arrays, axis=-2) for arrays in zip(*parts, strict=True)))

    def picked(self, who: np.ndarray) -> Self:
        return type(self)(*(array[..., who] for array in self))

    def without(self, is_dropped: np.ndarray) -> Self:
        return self._replace(distance=np.where(is_dropped, ABSENT, self.distance))

    def closing(self, velocity: np.ndarray) -> np.ndarray:
        return self.speed - dot(self.normal, velocity[:, None])

    def excess(self, stride: np.ndarray, margin: float) -> np.ndarray:
        """The vector by which each would be outside after its stride."""
        beyond = np.maximum(margin - self.distance - dot(self.normal, stride[:, None]), 0)
        return -(self.normal * beyond).sum(axis=1)
