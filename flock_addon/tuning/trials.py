"""One take of a search, as a worker flies and measures it, and what it costs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.events import arrivals, crossings, near_misses
from ..analysis.over_time import SERIES_BOID_FRAMES, sampled_rows, series
from ..analysis.summary import medians
from ..shot.shortening import cut_short
from .batch import Subject
from .variations import Variation, varied
from .wishes import MEASURES, Measures

QUICK_SAMPLES = 40
# The most of each fault that a good flight has. Their costs rise from nothing, and are 1 here.
CROWDING, HARD_PULL, PEAK_PULL = 0.004, 4.0, 9.0
LOST = 0.1  # the share of the flock that may leave the largest group, or no longer arrive
UNSTEADY = 0.6  # tolerances between takes of the same settings
UNMEASURED = 30  # the tolerances by which a take misses a measure that it has too few boids for


@dataclass(frozen=True)
class Trial:
    """The last frame to fly, and the first to measure."""

    frame_end: int
    frame_start: int
    counts_near_misses: bool
    is_exact: bool = False  # measured on all the frames that the report takes


def tried(subject: Subject, variation: Variation, trial: Trial) -> Measures:
    shot, index = cut_short(varied(subject.shot, subject.index, variation), trial.frame_end), subject.index
    flight = subject.fly(shot)
    rows = sampled_rows(flight, np.flatnonzero(flight.flock == index), SERIES_BOID_FRAMES)
    if len(later := rows[rows >= trial.frame_start - shot.frame_start]):
        rows = later
    over_time = series(shot, flight, index, rows[:: 1 if trial.is_exact else len(rows) // QUICK_SAMPLES or 1], False)
    flying, pulls = over_time.flying, over_time.pull[np.isfinite(over_time.pull)]
    arrived = arrivals(shot, flight)[index].arrived
    found = medians(over_time) | {
        "arrivals": math.nan if arrived is None else arrived,
        "crowding": float(np.nansum(over_time.crowding * flying) / max(flying.sum(), 1)),
        "pull": float(np.percentile(pulls, 80)) if len(pulls) else 0,
        "peak_pull": float(pulls.max(initial=0)),
        "crossings": crossings(shot, flight)[index] or 0,
    }
    if trial.counts_near_misses:
        unlocked = flight.alive & (np.arange(shot.frame_count) >= subject.locked_rows)[:, None]
        missed = near_misses(shot, replace(flight, alive=unlocked))[index]
        found["near_misses"] = missed.with_flockmates + missed.with_obstacles
    return found


@dataclass(frozen=True)
class Judge:
    wanted: Measures
    count: int
    before: Measures  # of the shot as it was given

    def errors(self, take: Measures) -> np.ndarray:
        """In tolerances, and above 0 for too much."""
        errors = [MEASURES[name].miss(value, take[name], self.count) for name, value in self.wanted.items()]
        return np.nan_to_num(errors, nan=UNMEASURED)

    def misses(self, take: Measures) -> np.ndarray:
        return np.abs(self.errors(take))

    def is_unsteady(self, takes: list[Measures]) -> bool:
        """Whether the flock comes apart, or takes of the same settings disagree as they then do."""
        spread = dict(zip(self.wanted, np.ptp([self.errors(take) for take in takes], axis=0), strict=True))
        differs = any(spread.get(name, 0) > UNSTEADY for name in ("spacing", "polarisation"))
        return differs or self.faults(mean_of(takes))["strays"] > 1

    def faults(self, take: Measures) -> dict[str, float]:
        """Each is 1 at the most that a good flight has."""
        lost = (self.before["arrivals"] - take["arrivals"]) / self.count
        return {
            "crowding": take["crowding"] / CROWDING,
            "hard accelerations": max(take["pull"] / HARD_PULL, take["peak_pull"] / PEAK_PULL) ** 4,
            "crossings": 5 * take["crossings"],
            "strays": max(float(np.nan_to_num(self.before["group_share"] - take["group_share"])) / LOST, 0),
            "fewer arrivals": max(float(np.nan_to_num(lost)) / LOST, 0),
        }

    def new_faults(self, take: Measures) -> list[str]:
        """Those that a good flight lacks, and that the shot did not have as badly before."""
        before = self.faults(self.before)
        return [name for name, size in self.faults(take).items() if size > max(1, 1.5 * before[name])]

    def cost(self, take: Measures) -> float:
        """A far miss counts in proportion, not squared, so that no wish is worth an ugly flight."""
        faults = self.faults(take)
        # The wish itself may ask for these: a loose swarm has strays, and a slow flock comes late.
        mild = sum(min(faults.pop(name), 3) / 2 for name in ("strays", "fewer arrivals"))
        return float(3 * (np.hypot(self.misses(take), 0.5) - 0.5).sum() + sum(faults.values()) + mild)


def mean_of(takes: list[Measures]) -> Measures:
    known = {name: [take[name] for take in takes if math.isfinite(take[name])] for name in takes[0]}
    return {name: sum(values) / len(values) if values else math.nan for name, values in known.items()}
