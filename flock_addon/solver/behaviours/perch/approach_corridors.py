"""The free air round a perch's seats at the start: whether a bird fits, and along which line it can fly in."""

import numpy as np

from ....shot.flocks import Flock
from ....spatial.bvh import BVH
from ....spatial.instanced import Tree
from ....spatial.vectors import UP, cross, level_left
from ...collision.colliders import Colliders, safe_distance
from .shape import PerchShape

SLOPES = np.radians(np.repeat([8, 24, 45], 12))
_TURNS = np.arange(len(SLOPES)) * (np.pi / 6) + 20 * SLOPES
WAYS = np.array([np.cos(_TURNS) * np.cos(SLOPES), np.sin(_TURNS) * np.cos(SLOPES), np.sin(SLOPES)])
HEADROOM = 0.6  # wingspans
THICKET_SHARE = 0.3  # of the seats, that are sheltered
LONGEST_RUN = 3  # flares
PROBES = 16


class ApproachCorridors:
    """Points are on the perch's own axes."""

    def __init__(self, shape: PerchShape, colliders: Colliders | None, flock: Flock, flare: float) -> None:
        self.shape, self.flock, self.flare = shape, flock, flare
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

    def gates(self, seats: np.ndarray) -> np.ndarray:
        """From each sheltered seat, the offset along its clearest line to the open air; zero for the rest."""
        flock, up, longest = self.flock, self.shape.up, LONGEST_RUN * self.flare
        starts, gates = self.pose.to_world(seats) + up * (0.2 * flock.span), np.zeros_like(seats)
        free = self._free_shares(starts[:, None], self.ways[..., None] * longest)
        is_sheltered = (free < 0.7).any(axis=0)
        # In a tree, even a seat at the tip of a branch must be come to from outside.
        who = np.flatnonzero(is_sheltered | (is_sheltered.mean() > THICKET_SHARE))
        starts, score, left = starts[:, who], 3 * free[:, who], level_left(self.ways)
        # More lines, round the first, test that the gap is wide enough for a bird.
        for aside in (left, -left, cross(self.ways, left) * up[2], -cross(self.ways, left) * up[2]):
            beside = starts[:, None] + (self.ways * flock.span + aside * (0.7 * flock.radius))[..., None]
            score += self._free_shares(beside, self.ways[..., None] * longest)
        outward = starts - starts.mean(axis=1, keepdims=True) if len(who) else starts
        score += (
            0.2 * (self.ways[..., None] * outward[:, None]).sum(axis=0) / longest - 0.2 * np.abs(SLOPES - 0.4)[:, None]
        )
        # Nor should a bird brush past those who sit.
        distances = np.arange(1.5, 8, 1.2)[:, None, None] * flock.span
        passed = (starts[:, None, None] + self.ways[:, None, :, None] * distances).reshape(3, -1)
        if len(who):
            brushes = BVH(np.array([starts] * 3)).closest(passed, 1.1 * flock.span).triangle >= 0
            score -= 0.3 * brushes.reshape(len(distances), *score.shape).sum(axis=0)
        best = score.argmax(axis=0)
        way, runs = self.ways[:, best], np.linspace(0, 0.9, PROBES + 1)[1:, None] * (free[best, who] * longest)
        safe = safe_distance(flock)
        is_tight = self._room(starts[:, None] + way[:, None] * runs, 1.5 * safe) < 1.5 * safe
        run = np.minimum((runs * is_tight).max(axis=0, initial=0) + safe, runs[-1])
        gates[:, who] = self.pose.to_local(self.pose.origin + way * run)
        return gates
