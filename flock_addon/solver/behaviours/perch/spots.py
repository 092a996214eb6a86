"""Places to sit on a perch, each clear of the others and with a way in."""

from collections.abc import Callable

import numpy as np

from ....flight.footing import FLOAT_DEPTH, PERCH_DEPTH
from ....shot.direction import Perch
from ....shot.flocks import Flock
from ....spatial.grid import Grid
from ....spatial.neighbours import apart, clear_of
from ....spatial.vectors import dot, length, unit
from ...rng import Rng
from ...steering.behaviour import Setup
from .free_air import FreeAir
from .shape import PerchShape
from .shares import landers

SPACINGS = 1.15, 0.85, 0.65, 0.5  # wingspans: the usual, and what birds put up with on a crowded wire or branch
TRIES_PER_SEAT, MOST_TRIES = 30, 400_000
ROUNDS = 30
LEVEL_PREFERENCE = 4  # the power of a face's levelness, which keeps birds to the top of a branch
SAMPLE = 64
LEDGE_SPANS = 2.5  # birds swoop up to a perch that is narrower than this
THICKET_SPANS = 4  # branches whose heights differ by this much are a tree
OPEN = 0.85  # of the ways in, that are clear on an open perch
CLUMP_GAPS = 7, 40  # the shortest and the longest stretch from one clump on a wire to the next


def sharers_of(perch: Perch, flocks: tuple[Flock, ...]) -> dict[int, Flock]:
    return {at: flock for at, flock in enumerate(flocks) if perch.acts_on(flock.name) and not flock.abilities.on_ground}


class Spots:
    """One flock's share of a perch's seats."""

    def __init__(self, shape: PerchShape, setup: Setup) -> None:
        perch, flock, sharers = shape.perch, setup.flock, sharers_of(shape.perch, setup.shot.flocks)
        largest = max(sharers.values(), key=lambda sharer: sharer.span)
        chosen = {at: landers(perch, sharer, setup.shot.perches) for at, sharer in sharers.items()}
        counts = {at: int(each.sum()) for at, each in chosen.items()}
        self.is_lander, self.landers, self.wanted = chosen[setup.index], counts[setup.index], sum(counts.values())
        self.height = (FLOAT_DEPTH if perch.water else PERCH_DEPTH) * flock.radius
        # Every flock finds the same spots, and takes its share of them.
        air = FreeAir(shape, setup.colliders, largest)
        points, elements, self.gap = find_seats(shape, air, self.wanted, Rng(setup.shot.seed, -1))
        self.total, before = len(elements), sum(count for at, count in counts.items() if at < setup.index)
        share = slice(*(self.total * count // max(self.wanted, 1) for count in (before, before + self.landers)))
        self.points, self.elements = points[:, share], elements[share]
        self._grid = Grid(self.points, 0.99 * self.gap)
        self.crosswise, self.is_ledge = np.zeros_like(self.points), np.zeros(len(self), bool)
        if len(self) and not perch.water:
            self.is_ledge[:] = shape.crosswise(self.points, LEDGE_SPANS * flock.span).any(axis=0)
        if self.is_ledge.any():
            self.crosswise[:, self.is_ledge] = shape.crosswise(self.points[:, self.is_ledge], flock.span)
        bounds = self.points if len(self) and (perch.density or self.is_ledge.any()) else perch.vertices.T
        self.centre = (bounds.min(axis=1) + bounds.max(axis=1))[:, None] / 2
        self.extent = float(np.ptp(bounds, axis=1).max()) / 2
        self.entrance, self.outward, openness, tallness = self.centre, np.zeros_like(self.points), 1.0, 0.0
        if len(self):
            central = np.argsort(length(self.points - self.centre), kind="stable")
            sample = self.points[:, central[:: len(self) // (SAMPLE // 2) + 1]]
            self.entrance, openness = air.entrance(sample), float(air.openness(sample)[0].mean())
            tallness = float(np.ptp(dot(self.points, shape.side))) / flock.span
        self.is_thicket = openness < 1 and tallness > THICKET_SPANS and bool(self.is_ledge.mean() > 0.5)
        self.is_hemmed_in = openness < OPEN and not self.is_thicket
        self.is_awkward = openness < OPEN or bool(self.crosswise.any())  # not every way in will do
        if self.is_hemmed_in:
            self.outward = air.openness(self.points)[1]
        self.mean_outward = self.outward.sum(axis=1, keepdims=True) / max(len(self), 1)

    def __len__(self) -> int:
        return self.points.shape[1]

    def clear_of(self, taken: np.ndarray) -> np.ndarray:
        is_clear = np.ones(len(self), bool)
        is_clear[self._grid.pairs(taken)[1]] = False
        return is_clear


def find_seats(shape: PerchShape, air: FreeAir, birds: int, rng: Rng) -> tuple[np.ndarray, np.ndarray, float]:
    """Seats for so many and some to spare, if they fit; their elements; and the gap between them.

    They are in the order in which they fill: at random on a surface, and clump by clump on wires and branches.
    """
    span, wanted = air.flock.span, int(1.3 * birds) + 8
    for spacing in [shape.perch.spacing] if shape.perch.spacing else SPACINGS:
        gap = spacing * span
        points, elements = _packed(shape, air.has_room, wanted, gap, rng)
        is_narrow = len(elements) and shape.crosswise(points[:, :SAMPLE], span).any(axis=0).mean() >= 0.5
        if not is_narrow or len(elements) >= birds:
            break
    if is_narrow:
        if shape.areas.any() and len(elements) >= wanted:
            clumped = _packed(shape, air.has_room, 2 * wanted, gap, rng, in_clumps=True)
            points, elements = clumped if len(clumped[1]) >= wanted else (points, elements)
        order = np.argsort(-_appeal(points, gap, rng), kind="stable")
        points, elements = points[:, order], elements[order]
    return points, elements, gap


def _appeal(points: np.ndarray, gap: float, rng: Rng) -> np.ndarray:
    """Smooth noise, whose peaks are where birds gather."""
    waves = np.arange(12)
    numbers = rng.direction(waves, "clumps") * (2 * np.pi / (gap * np.geomspace(*CLUMP_GAPS, len(waves)) / 2))
    phases = (numbers[..., None] * points[:, None]).sum(axis=0) + 2 * np.pi * rng.uniform(waves, "clump phase").T
    return np.sin(phases).sum(axis=0)


def _packed(
    shape: PerchShape,
    has_room: Callable[[np.ndarray], np.ndarray],
    wanted: int,
    gap: float,
    rng: Rng,
    in_clumps: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Poisson-disc sampling by random tries, a few in each cell at a time, until there are enough or no more fit."""
    points, elements = _thinned_by_density(shape, *_along_edges(shape, gap, rng), rng)
    fits = has_room(points)
    fits[fits] = apart(points[:, fits], points[:, :0], 0.99 * gap) if fits.any() else False
    points, elements = points[:, fits], elements[fits]
    tries = min(TRIES_PER_SEAT * wanted * (4 if in_clumps else 1), MOST_TRIES)
    pool, faces = _thinned_by_density(shape, *_on_faces(shape, tries, rng), rng)
    if in_clumps:
        # Only the most appealing stretches are used: as many as would hold them with room to spare.
        best = np.argsort(-_appeal(pool, gap, rng), kind="stable")
        firsts = np.sort(np.unique(np.floor(pool[:, best] / (2 * gap)), axis=1, return_index=True)[1])
        best = best[: firsts[wanted // 2] if wanted // 2 < len(firsts) else None]
        pool, faces = pool[:, best], faces[best]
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
    """Most are close together, and now and then there is a wider gap."""
    perch = shape.perch
    start, end = perch.vertices[perch.edges].transpose(1, 2, 0)
    lengths = length(end - start)
    ends = np.cumsum(lengths)
    slots = np.arange(min(int(lengths.sum() / gap) + 1, 1_000_000))
    along = (
        np.cumsum(1 + 0.2 * rng.uniform(slots, "wire")[0] + rng.uniform(slots, "wire gaps")[0] ** 6, dtype=float) - 0.6
    ) * gap
    along = along[along < lengths.sum() - 0.2 * gap]
    edge = ends.searchsorted(along)
    points = end[:, edge] - unit((end - start)[:, edge]) * (ends[edge] - along)
    return points, edge + len(shape.elements) - len(perch.edges)
