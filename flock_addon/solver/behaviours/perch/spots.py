"""Places to sit on a perch, each clear of the others and with a way in."""

from collections.abc import Callable

import numpy as np

from ....shot.direction import Perch
from ....shot.flocks import Flock
from ....spatial.neighbours import apart, clear_of
from ....spatial.vectors import GRAVITY, length, unit
from ...collision.colliders import safe_distance
from ...rng import Rng
from ...steering.behaviour import Setup
from .approach_corridors import THICKET_SHARE, ApproachCorridors
from .shape import PerchShape

SPACINGS = 1.15, 0.85, 0.65, 0.5  # wingspans: the usual, and what birds put up with on a crowded wire or branch
SITTING_HEIGHT = 0.35  # radii
TRIES_PER_SEAT, MOST_TRIES = 30, 400_000
ROUNDS = 30
LEVEL_PREFERENCE = 4  # the power of a face's levelness, which keeps birds to the top of a branch
SAMPLE = 64


def flare_of(flock: Flock) -> float:
    """The length of a flare: braking from an easy approach at a quarter of its strength."""
    return max((0.8 * flock.speed) ** 2 / (0.55 * flock.acceleration * GRAVITY), 3 * safe_distance(flock))


def sharers_of(perch: Perch, flocks: tuple[Flock, ...]) -> dict[int, Flock]:
    return {at: flock for at, flock in enumerate(flocks) if perch.acts_on(flock.name) and not flock.abilities.on_ground}


class Spots:
    """One flock's share of a perch's seats."""

    def __init__(self, shape: PerchShape, setup: Setup) -> None:
        perch, flock, sharers = shape.perch, setup.flock, sharers_of(shape.perch, setup.shot.flocks)
        largest = max(sharers.values(), key=lambda sharer: sharer.span)
        self.wanted = sum(f.count for f in sharers.values())
        self.height, self.flare = SITTING_HEIGHT * flock.radius, flare_of(flock)
        # Every flock finds the same spots, and takes its share of them.
        corridors = ApproachCorridors(shape, setup.colliders, largest, flare_of(largest))
        points, elements, self.gap = find_seats(shape, corridors, self.wanted, Rng(setup.shot.seed, -1))
        self.total, before = len(elements), sum(f.count for at, f in sharers.items() if at < setup.index)
        share = slice(*(self.total * count // max(self.wanted, 1) for count in (before, before + flock.count)))
        self.points, self.elements = points[:, share], elements[share]
        self.gates = np.zeros_like(self.points)  # from each seat to the open air, if it must be flown in to
        if len(self) and (narrow := np.flatnonzero(shape.crosswise(self.points, flock.span).any(axis=0))).size:
            self.gates[:, narrow] = corridors.gates(self.points[:, narrow])
        self.is_thicket = bool(len(self) and self.gates.any(axis=0).mean() > THICKET_SHARE)
        bounds = perch.vertices.T
        if len(self) and (perch.density or self.is_thicket):
            bounds = self.points
        self.centre = (bounds.min(axis=1) + bounds.max(axis=1))[:, None] / 2
        self.extent = float(np.ptp(bounds, axis=1).max()) / 2

    def __len__(self) -> int:
        return self.points.shape[1]

    def entrance(self, side: np.ndarray, height: float) -> np.ndarray:
        """A point in the open over the most central spot, or in a thicket over the highest."""
        best = [
            (self.points * side).sum(axis=0).argmax() if self.is_thicket else length(self.points - self.centre).argmin()
        ]
        return self.points[:, best] + (self.gates[:, best] if self.gates[:, best].any() else side * height)

    def clear_of(self, taken: np.ndarray) -> np.ndarray:
        return clear_of(self.points, taken, 0.99 * self.gap)


def find_seats(
    shape: PerchShape, corridors: ApproachCorridors, birds: int, rng: Rng
) -> tuple[np.ndarray, np.ndarray, float]:
    """Seats for so many and some to spare, if they fit; their elements; and the gap between them. In random order."""
    span = corridors.flock.span
    for spacing in [shape.perch.spacing] if shape.perch.spacing else SPACINGS:
        points, elements = _packed(shape, corridors.has_room, int(1.3 * birds) + 8, spacing * span, rng)
        if not 0 < len(elements) < birds or shape.crosswise(points[:, :SAMPLE], span).any(axis=0).mean() < 0.5:
            break
    return points, elements, spacing * span


def _packed(
    shape: PerchShape, has_room: Callable[[np.ndarray], np.ndarray], wanted: int, gap: float, rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    """Poisson-disc sampling by random tries, a few in each cell at a time, until there are enough or no more fit."""
    points, elements = _thinned_by_density(shape, *_along_edges(shape, gap, rng), rng)
    fits = has_room(points)
    fits[fits] = apart(points[:, fits], points[:, :0], 0.99 * gap) if fits.any() else False
    points, elements = points[:, fits], elements[fits]
    pool, faces = _thinned_by_density(shape, *_on_faces(shape, min(TRIES_PER_SEAT * wanted, MOST_TRIES), rng), rng)
    flattest = np.argsort(0.3 * rng.uniform(np.arange(len(faces)), "spot tilt")[0] - shape.tilts[faces], kind="stable")
    pool, faces = pool[:, flattest], faces[flattest]
    for _ in range(ROUNDS):
        if len(elements) >= wanted or not (is_left := clear_of(pool, points, gap)).any():
            break
        pool, faces = pool[:, is_left], faces[is_left]
        cells = np.floor(pool[:, : 4 * wanted] / (2 * gap)).astype(np.int64)
        tried = np.sort(np.unique(cells, axis=1, return_index=True)[1])[: wanted - len(elements)]
        roomy = tried[has_room(pool[:, tried])]
        new = roomy[apart(pool[:, roomy], points[:, :0], gap)] if len(roomy) else roomy
        points, elements = np.concatenate([points, pool[:, new]], axis=1), np.r_[elements, faces[new]]
        pool, faces = np.delete(pool, tried, axis=1), np.delete(faces, tried)
    order = np.argsort(rng.uniform(np.arange(len(elements)), "spot order")[0], kind="stable")
    return points[:, order], elements[order]


def _thinned_by_density(
    shape: PerchShape, points: np.ndarray, elements: np.ndarray, rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    is_kept = rng.uniform(np.arange(len(elements)), "spot density")[0] < shape.density(points, elements)
    return points[:, is_kept], elements[is_kept]


def _on_faces(shape: PerchShape, count: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    odds = shape.areas * shape.tilts**LEVEL_PREFERENCE
    if shape.perch.density:
        odds *= np.array(shape.perch.density)[shape.elements].any(axis=1)
    if not shape.bvh or not odds.any():
        return np.zeros((3, 0)), np.zeros(0, np.int64)
    face, u, v = rng.uniform(np.arange(count), "spot", 3).astype(float)
    face, root = np.cumsum(odds).searchsorted(face * odds.sum(), side="right"), np.sqrt(u)
    corner, first, second = shape.bvh.triangles.take(face, axis=1).reshape(3, 3, -1)
    return corner + first * root * (1 - v) + second * root * v, face


def _along_edges(shape: PerchShape, gap: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """A little unevenly, as birds sit on a wire."""
    perch = shape.perch
    start, end = perch.vertices[perch.edges].transpose(1, 2, 0)
    lengths = length(end - start)
    ends = np.cumsum(lengths)
    slots = np.arange(min(int(lengths.sum() / (1.25 * gap)), 1_000_000))
    along = (slots + 0.4 + 0.2 * rng.uniform(slots, "wire")[0]) * (1.25 * gap)
    edge = ends.searchsorted(along)
    points = end[:, edge] - unit((end - start)[:, edge]) * (ends[edge] - along)
    return points, edge + len(shape.elements) - len(perch.edges)
