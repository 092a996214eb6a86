"""Auditions: a round of takes to choose from, and breeding the next round from the favourites."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.events import arrivals, near_misses
from ..shot.kinds import Number
from ..take import Job
from .batch import Subject
from .genes import Genes
from .variations import Variation, varied

TAKES, VARIETY = Number(2, 9, whole=True), Number(0, 1)
USUAL_TAKES, USUAL_VARIETY = 6, 0.4
BOLDEST = 0.85  # the spread of a gene at the greatest variety
MOST_SHOWN, MOST_ROWS = 2000, 1000  # boids of each flock, and frames, that are kept for drawing
SEEDS = 1_000_000


@dataclass(frozen=True)
class Take:
    """As much of a flight as is drawn: R frames of S boids."""

    variation: Variation
    frames: np.ndarray  # R
    positions: np.ndarray  # R × S × 3, NaN where a boid is not alive
    rotations: np.ndarray  # R × S × 4
    flock: np.ndarray  # S
    span: np.ndarray  # S, metres
    caption: str

    def row(self, frame: float) -> int:
        return int(np.abs(self.frames - frame).argmin())


def next_round(
    subject: Subject,
    favourites: Sequence[Variation],
    count: int,
    variety: float,
    pinned: Iterable[str] = (),
    salt: int = 0,
) -> list[Variation]:
    """First the favourites, or else the shot as it is, so that no round loses what was good. Then their children."""
    count, variety = int(TAKES.read(count, "takes")), VARIETY.read(variety, "variety")
    genes, parents = Genes(subject.shot, subject.index, pinned), list(favourites) or [{"seed": subject.shot.seed}]
    rng = np.random.default_rng([salt, *(parent["seed"] for parent in parents)])
    kept, seeds = parents[: count // 2], rng.choice(SEEDS, count, replace=False).tolist()
    children = []
    for at in range(count - len(kept)):
        mother, father = parents[(len(kept) + at) % len(parents)], parents[rng.integers(len(parents))]
        child = dict(mother)
        if variety:
            share = rng.uniform(0, 0.5)
            vector = genes.vector(mother) * (1 - share) + genes.vector(father) * share
            vector += rng.standard_normal(len(vector)) * genes.spread * (BOLDEST * variety)
            child = {name: value for name, value in mother.items() if name not in genes.names} | genes.variation(vector)
        children.append(child | {"seed": seeds[at]})
    return [*kept, *children]


def auditioning(subject: Subject, variations: Sequence[Variation], count: int | None = None) -> Job[list[Take]]:
    with subject.workers(count) as workers:
        return (yield from workers.running(_auditioned, [(variation,) for variation in variations]))


def _auditioned(subject: Subject, variation: Variation) -> Take:
    shot = varied(subject.shot, subject.index, variation)
    flight = subject.fly(shot)
    (arrived, seen), missed = arrivals(shot, flight)[subject.index], near_misses(shot, flight)[subject.index]
    misses = missed.with_flockmates + missed.with_obstacles
    caption = f"{seen:,} flew" if arrived is None else f"{arrived:,} of {seen:,} arrived"
    caption += {0: ", no near misses", 1: ", 1 near miss"}.get(misses, f", {misses:,} near misses")
    groups = [np.flatnonzero(flight.flock == index) for index in range(len(shot.flocks))]
    columns = np.concatenate([group[:: math.ceil(len(group) / MOST_SHOWN) or 1] for group in groups])
    rows = np.arange(0, shot.frame_count, math.ceil(shot.frame_count / MOST_ROWS))
    shown, flock = np.ix_(rows, columns), flight.flock[columns]
    positions = np.where(flight.alive[shown][..., None], flight.positions[shown], np.float32(np.nan))
    spans = np.array([member.span for member in shot.flocks])[flock] * flight.size[columns]
    rotations = flight.rotations[shown].astype(np.float16)
    return Take(variation, rows + shot.frame_start, positions, rotations, flock, spans, caption)
