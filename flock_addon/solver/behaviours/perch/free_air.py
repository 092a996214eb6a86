"""The free air round a perch's seats at the start: whether a bird fits, and from where it can be reached."""

import numpy as np

from ....shot.flocks import Flock
from ....spatial.instanced import Tree
from ....spatial.vectors import UP, length, unit
from ...collision.colliders import Colliders, safe_distance
from .glide import Glide
from .shape import PerchShape

SLOPES = np.radians(np.repeat([12, 24, 45], 12))
_TURNS = np.arange(len(SLOPES)) * (np.pi / 6) + 20 * SLOPES
WAYS = np.array([np.cos(_TURNS) * np.cos(SLOPES), np.sin(_TURNS) * np.cos(SLOPES), np.sin(SLOPES)])
ONE_SIDED = 0.2  # the length of the mean clear way: 0 in the open, and 0.29 by a flat wall
HEADROOM = 0.6  # wingspans


class FreeAir:
    """Points are on the perch's own axes."""

    def __init__(self, shape: PerchShape, colliders: Colliders | None, flock: Flock) -> None:
        self.shape, self.flock = shape, flock
        self.flare = max(0.25 * Glide(flock).length, 3 * safe_distance(flock))  # the stretch that must be straight
        self.pose, self.bodies = shape.pose.at(0), colliders.bodies if colliders else []
        self.ways = WAYS * (1 - UP + shape.up)

    def _solids(self, *points: np.ndarray) -> list[tuple[Tree, list[np.ndarray]]]:
        """The perch itself and each obstacle, with these world points on its axes."""
        perch = [(self.shape.solid, [self.pose.to_local(part) for part in points])] if self.shape.solid else []
        return [*perch, *((body.bvh(0), [body.to_local(part, 0) for part in points]) for body in self.bodies)]

    def _free_shares(self, start: np.ndarray, stride: np.ndarray) -> np.ndarray:
        start, end = np.broadcast_arrays(start, start + stride)
        met = (bvh.first_crossing(*ends).share for bvh, ends in self._solids(start.reshape(3, -1), end.reshape(3, -1)))
        return np.min([np.ones(start[0].size), *met], axis=0).reshape(start.shape[1:])

    def _room(self, points: np.ndarray, limit: float) -> np.ndarray:
        near = (bvh.closest(local, limit).distance for bvh, (local,) in self._solids(points.reshape(3, -1)))
        return np.min([np.full(points[0].size, limit), *near], axis=0).reshape(points.shape[1:])

    def has_room(self, seats: np.ndarray) -> np.ndarray:
        """With headroom, and not shut up inside something."""
        feet, rise = self.pose.to_world(seats), self.shape.up * self.flock.span
        fits = self._free_shares(feet + 0.02 * rise, rise * HEADROOM) == 1
        fits &= self._room(feet + HEADROOM * rise, self.flock.span) > 0.25 * self.flock.span
        shut = np.flatnonzero(fits)
        for ways in (self.ways[:, -1:], self.ways[:, :-1]):
            shares = self._free_shares((feet[:, shut] + 0.2 * rise)[:, None], ways[..., None] * self.flare)
            shut = shut[(shares < 1).all(axis=0)]
        fits[shut] = False
        return fits

    def openness(self, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of the low lines to each seat that are clear; and for one by a wall, the way out from that."""
        starts, ways = self.pose.to_world(seats) + self.shape.up * (0.2 * self.flock.span), self.ways[:, 12:24, None]
        is_clear = self._free_shares(starts[:, None], ways * (2 * self.flare)) == 1
        outward = (ways * is_clear).mean(axis=1) * (1 - UP)
        return is_clear.mean(axis=0), self.pose.unturned(unit(outward) * (length(outward) > ONE_SIDED))

    def entrance(self, seats: np.ndarray) -> np.ndarray:
        """A point in the open with a clear line to one of these seats: straight over the first, if that will do."""
        height = 2 * safe_distance(self.flock)
        starts = (self.pose.to_world(seats) + self.shape.up * (0.2 * self.flock.span))[..., None]
        strides = np.hstack([self.shape.up, self.ways[:, ::-2], 2 * self.ways[:, ::-2]])[:, None] * height
        room = self._room(starts + strides, 0.9 * height) * (self._free_shares(starts, strides) == 1)
        return self.pose.to_local((starts + strides).reshape(3, -1)[:, [room.argmax()]])
