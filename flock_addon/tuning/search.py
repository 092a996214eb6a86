"""Finding the settings that give a flock the wanted measures.

First the settings that mainly move each measure are corrected in proportion to the miss. If it stays large, or the
flight has turned ugly, CMA-ES searches all the genes on short takes. Then the correction is made again. Every take of
the search has a new seed. Effort is counted in seconds flown, so that the result is the same on any number of cores.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from ..errors import FlockError
from ..processes import Workers
from ..shot.model import Shot
from ..take import Job, Progress, finish, within
from .batch import Subject
from .cmaes import CMAES
from .genes import Genes
from .sensitivities import MOST_STEADYINGS, STEADYING, Correction, sensitivities_for
from .trials import Judge, Trial, mean_of, tried
from .variations import Variation, flock_index, varied
from .wishes import MEASURES, Measures, checked_wish

BUDGET = 2000  # seconds of flight in open air
SET_COST, LOOP_COST = 2.5, 3  # of such a second, among obstacles and in a loop
SHORT_SECONDS, LONGEST_SECONDS = 10, 60
POPULATION, GENERATIONS = 8, (3, 14)
# The least and the most pairs of takes, by stage.
FIRST_PAIRS, EVOLVED_PAIRS, LAST_PAIRS, RETAKE_PAIRS = (5, 16), (2, 5), (4, 20), (2, 5)
MOST_TAKES, CHECKS, NUDGE = 8, 3, 0.015
FIRST_SPREAD, SENSITIVITY_SPREAD = 0.35, 0.4
NEAR, SURE = 0.35, 0.8  # tolerances, for the mean and for any take, which leaves the rest to chance
EQUAL_COST = 0.8  # a difference that chance explains
DRIFT_COST = 0.1  # of a gene of 1: what does not help should stay as the artist had it


@dataclass(frozen=True)
class Tuned:
    shot: Shot
    changes: Variation  # the new values, by setting
    wanted: Measures
    reached: Measures  # by the tuned shot's own take
    missed: tuple[str, ...]  # the measures that were out of reach
    warnings: tuple[str, ...]
    before: Measures
    other_seeds: tuple[Measures, ...]  # takes of the tuned shot that the search never flew


class Point(NamedTuple):
    genes: np.ndarray
    takes: list[Measures]


def tune(
    shot: Shot,
    want: Mapping[str, float],
    *,
    pin: Iterable[str] = (),
    flock: int | str = 0,
    progress: Progress | None = None,
    workers: int | None = None,
) -> Tuned:
    """Changes a flock's settings, but for the pinned ones, so that its flight has the wanted measures.

    The result is the same with any number of `workers`. Raising from `progress` cancels.
    """
    pinned = [pin] if isinstance(pin, str) else pin
    return finish(tuning(Subject(shot, flock_index(shot, flock)), want, pinned, workers), progress)


def tuning(subject: Subject, want: Mapping[str, float], pinned: Iterable[str], count: int | None = None) -> Job[Tuned]:
    wanted, genes = checked_wish(want), Genes(subject.shot, subject.index, pinned)
    if not genes.names:
        raise FlockError("Every setting is pinned, so there is nothing to tune")
    if subject.locked_rows >= subject.shot.frame_count:
        raise FlockError("Every frame is locked, so there is nothing to tune")
    with subject.workers(count) as workers:
        return (yield from Search(subject, wanted, genes, workers).running())


class Search:
    def __init__(self, subject: Subject, wanted: Measures, genes: Genes, workers: Workers) -> None:
        self.subject, self.wanted, self.genes, self.workers = subject, wanted, genes, workers
        shot = self.shot = subject.shot
        self.flock = shot.flocks[subject.index]
        self.seeds = (seed for seed in count(1_000_003) if seed != shot.seed)
        first = shot.frame_start + subject.locked_rows
        born = max(min(emitter.birth_frames(shot.frame_start)[0] for emitter in self.flock.emitters), first)
        needs_the_end = shot.loop or "arrivals" in wanted

        def lasting(seconds: float) -> int:
            return shot.frame_end if needs_the_end else min(born + math.ceil(seconds * shot.fps), shot.frame_end)

        self.whole = self.short = Trial(lasting(LONGEST_SECONDS), first, "near_misses" in wanted)
        if lasting(1.5 * SHORT_SECONDS) < shot.frame_end:
            # Most of a long shot is past its first settling.
            self.short = replace(self.whole, frame_end=lasting(SHORT_SECONDS), frame_start=lasting(SHORT_SECONDS / 2))
        self.sensitivities = sensitivities_for(wanted, genes)
        self.judge = Judge(wanted, self.flock.count, {})

    def running(self) -> Job[Tuned]:
        start = Point(np.zeros(len(self.genes.names)), [])
        start = start._replace(takes=(yield from within(self._flying([start.genes] * 2, self.whole), 0, 0.05)))
        self.judge = replace(self.judge, before=mean_of(start.takes))
        self._require_measurable()
        pairs = self._affordable(0.35, 2, self.whole, FIRST_PAIRS)
        best = min((yield from within(self._correcting(start, pairs, 1), 0.05, 0.35)), key=self._cost)
        is_done = self._is_met(best.takes) and not self._needs_more_takes(best)
        genes = best.genes if is_done else (yield from within(self._refining(best), 0.35, 0.88))
        changes = self.genes.variation(genes)
        variations = [changes, *(changes | {"seed": next(self.seeds)} for _ in range(CHECKS))]
        chosen, *others = yield from within(self._checking(variations), 0.88, 0.94)
        if changes and self.judge.misses(chosen).max() > 1.5 * NEAR and self._is_within_chance([chosen, *others]):
            changes, chosen = yield from within(self._retaking(genes, chosen), 0.94, 1)
        return self._result(changes, chosen, others)

    def _refining(self, best: Point) -> Job[np.ndarray]:
        mean = mean_of(best.takes)
        is_far = any(self.judge.misses(take).max() > 1.5 for take in best.takes) or self.judge.new_faults(mean)
        done = 0.65 if is_far and self.genes.spread.any() else 0
        if done:
            genes = yield from within(self._evolving(best.genes), 0, 0.5)
            pairs = self._affordable(0.1, 2, self.whole, EVOLVED_PAIRS)
            evolved = yield from within(self._correcting(Point(genes, []), pairs, 0.8), 0.5, done)
            best = min([best, *evolved], key=self._cost)
        pairs = self._affordable(0.55 * (1 - done), 2, self.whole, LAST_PAIRS)
        # The best of many was partly lucky, so it is flown again.
        seen = yield from within(self._correcting(Point(best.genes, []), pairs, 0.6), done, 1)
        if self._is_met(seen[-1].takes, slack=1):
            return seen[-1].genes
        least = min(map(self._cost, seen))
        return np.mean([point.genes for point in seen if self._cost(point) < least + EQUAL_COST], axis=0)

    def _checking(self, variations: list[Variation]) -> Job[list[Measures]]:
        return self.workers.running(
            tried, [(variation, replace(self.whole, is_exact=True)) for variation in variations]
        )

    def _is_within_chance(self, takes: list[Measures]) -> bool:
        errors = np.array([self.judge.errors(take) for take in takes])
        return bool((np.abs(errors.mean(axis=0)) < 1 + np.ptp(errors, axis=0)).all())

    def _retaking(self, genes: np.ndarray, measured: Measures) -> Job[tuple[Variation, Measures]]:
        """The shot keeps its seed, but the least change gives another take. Picks the best of a few."""
        count = 2 * self._affordable(0.05, 2, self.whole, RETAKE_PAIRS)
        nudges = np.random.default_rng(0).normal(0, NUDGE, (count, len(genes))) * (genes != 0)
        variations = [self.genes.variation(genes + nudge) for nudge in nudges]
        takes = zip(variations, (yield from self._checking(variations)), strict=True)
        return min([(self.genes.variation(genes), measured), *takes], key=lambda take: self.judge.cost(take[1]))

    def _flying(self, vectors: Sequence[np.ndarray], trial: Trial) -> Job[list[Measures]]:
        calls = [(self.genes.variation(vector) | {"seed": next(self.seeds)}, trial) for vector in vectors]
        return self.workers.running(tried, calls)

    def _affordable(self, share: float, takes: int, trial: Trial, limits: tuple[int, int]) -> int:
        shot = self.shot
        seconds = (trial.frame_end - min(shot.first_birth_frame, trial.frame_end - 1)) / shot.fps + self.flock.preroll
        seconds *= (SET_COST if shot.obstacles or shot.perches else 1) * (LOOP_COST if shot.loop else 1)
        return int(np.clip(share * BUDGET / (takes * seconds), *limits))

    def _cost(self, point: Point) -> float:
        return float(np.mean([self.judge.cost(take) for take in point.takes]) + DRIFT_COST * (point.genes**2).sum())

    def _is_met(self, takes: list[Measures], slack: float = 1.7) -> bool:
        mean = mean_of(takes)
        is_near = self.judge.misses(mean).max() < slack * NEAR
        is_sure = all(self.judge.misses(take).max() < SURE for take in takes)
        return is_near and is_sure and not self.judge.new_faults(mean)

    def _correcting(self, point: Point, pairs: int, gain: float) -> Job[list[Point]]:
        """The points on the way, in at most so many pairs of takes."""
        correction, seen = Correction(self.wanted, self.sensitivities, self.flock.count, gain), []
        steadyings = [self.genes.direction(STEADYING)] * MOST_STEADYINGS
        for at in range(pairs):
            if not point.takes or self._needs_more_takes(point):
                more = yield from within(self._flying([point.genes] * 2, self.whole), at / pairs, (at + 1) / pairs)
                point = Point(point.genes, point.takes + more)
                if self._needs_more_takes(point) and at + 1 < pairs:
                    continue
            seen.append(point)
            if self._is_met(point.takes, slack=1):
                break
            mean = mean_of(point.takes)
            step = correction.step(mean, self.judge.misses(mean) > NEAR / 3)
            if steadyings and self.judge.is_unsteady(point.takes):
                step += steadyings.pop()
            if np.abs((genes := self.genes.clipped(point.genes + step)) - point.genes).max() < 0.005:
                break
            point = Point(genes, [])
        return seen

    def _needs_more_takes(self, point: Point) -> bool:
        """Near the wish, two takes cannot tell a miss from chance, and four that differ may all meet it by luck."""
        if len(point.takes) == 2:
            return self.judge.misses(mean_of(point.takes)).max() < 1
        differ = np.ptp([self.judge.errors(take) for take in point.takes], axis=0).max() > NEAR
        return len(point.takes) < MOST_TAKES and differ and self._is_met(point.takes)

    def _evolving(self, start: np.ndarray) -> Job[np.ndarray]:
        """The first generation spreads most along the sensitivities. Short takes are judged against a short take."""
        free, generations = self.genes.spread > 0, self._affordable(0.27, POPULATION, self.short, GENERATIONS)
        sensitivities = self.sensitivities[:, free] * (np.array(list(self.wanted)) != "spacing")[:, None]
        sensitivities = (
            SENSITIVITY_SPREAD * sensitivities / np.maximum(np.linalg.norm(sensitivities, axis=1, keepdims=True), 1e-9)
        )
        spread = FIRST_SPREAD * self.genes.spread * (1 - 0.7 * self.genes.direction(dict.fromkeys(self.wanted, 1)))
        covariance = np.diag(spread[free] ** 2) + sensitivities.T @ sensitivities
        strategy = CMAES(start[free], covariance, POPULATION, np.random.default_rng(0))
        judge = self.judge
        if self.short != self.whole:
            judge = replace(judge, before=judge.before | {"arrivals": math.nan})
        vectors = np.tile(start, (POPULATION, 1))
        for at in range(generations):
            vectors[:, free] = strategy.ask()
            takes = yield from within(self._flying(list(vectors), self.short), at / generations, (at + 1) / generations)
            drift = DRIFT_COST * ((vectors - start) ** 2).sum(axis=1)
            beyond = ((vectors - self.genes.clipped(vectors)) ** 2).sum(axis=1)
            strategy.tell(vectors[:, free], np.array([judge.cost(take) for take in takes]) + drift + beyond)
        vectors[0, free] = strategy.mean
        return self.genes.clipped(vectors[0])

    def _require_measurable(self) -> None:
        for name in self.wanted:
            if math.isnan(self.judge.before[name]):
                cause = "no last goal or path end to arrive at" if name == "arrivals" else "too few boids in the air"
                raise FlockError(f"{name}: cannot be measured, since the flock has {cause}")

    def _result(self, changes: Variation, reached: Measures, others: list[Measures]) -> Tuned:
        judge, names = self.judge, list(self.wanted)
        missed = [name for name, miss in zip(names, judge.misses(reached), strict=True) if miss > 1]
        worst = np.max([judge.misses(take) for take in others], axis=0)
        warnings = [f"{MEASURES[name].label} is out of reach{self._cause(name)}" for name in missed]
        warnings += [
            f"{MEASURES[name].label} is met in this take, but not with every seed"
            for name, miss in zip(names, worst, strict=True)
            if miss > 1 and name not in missed
        ]
        if faults := judge.new_faults(mean_of([reached, *others])):
            warnings.append(f"The tuned flight has {' and '.join(faults)}; a milder wish would avoid that")
        if self.whole.frame_end < self.shot.frame_end:
            warnings.append(f"Only the flock's first {LONGEST_SECONDS} s were measured")
        shot = varied(self.shot, self.subject.index, changes)
        reached, before, *each = ({name: found[name] for name in names} for found in (reached, judge.before, *others))
        return Tuned(shot, changes, self.wanted, reached, tuple(missed), tuple(warnings), before, tuple(each))

    def _cause(self, name: str) -> str:
        if name == "spacing" and self.wanted[name] < 2 * self.flock.span:
            return f": boids with a wingspan of {self.flock.span:.3g} m would be crowded. Lower their Wingspan"
        if not self.sensitivities[list(self.wanted).index(name)].any() and name in ("speed", "spacing", "polarisation"):
            return ": the settings that move it are pinned or keyed"
        return " for this species in this shot; the nearest good flight that was found is kept"
