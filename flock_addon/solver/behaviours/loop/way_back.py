"""Bending the trails of the lap before, so that they start where the boids now are and end as they were.

The bend is a spline. It is fitted, round by round, to the nearest flight that keeps the trail's own speed, turns with
ease and stays in the volumes. Time to spare so becomes a wide turn, and the trail's own manoeuvres remain.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import GRAVITY, TINY, capped, clipped, hypot, length, smoothstep
from ...clock import STEP
from ...guidance.recorded_trail import RecordedTrail
from ...state import Boids
from ...steering.behaviour import Setup
from ...volumes.bounds import WAY_IN_GAIN, Bounds
from ...wind import ground_velocity

SPANS, SAMPLES = 13, 39  # of the spline
STIFFNESS = 0.05  # as a share of the whole time: against bending, as opposed to leaving a speed wrong
HOLD = 5.0  # radians over the whole time: how firmly a volume holds the spline in one round
MEMORY = 0.8  # of a speed's error from round to round: at 1, no bend would be too much for the right speed
FLOWN_PULL = 0.85  # of a harder turn in the lap before
EASY_SPEED, EASY_PULL, EASY_CLIMB = 0.4, 0.6, 0.6  # of the species' limits
SCOUTS, FIRST_ROUNDS, FINALISTS, FINAL_ROUNDS, ROUNDS = 6, 10, 4, 24, 12
HARD_WAY, BETTER, SEARCHES = 1.0, 0.6, 3  # a cost, the share of it that another way may cost, and how often to look


def _basis(shares: np.ndarray) -> np.ndarray:
    """Cubic B-splines, control point × share. The last three points are 0, for a smooth end, and are left out."""
    far = np.abs(shares * SPANS + 1 - np.arange(SPANS)[:, None])
    return (np.maximum(2 - far, 0) ** 3 - 4 * np.maximum(1 - far, 0) ** 3) / 6


def _along(weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Over the middle axis; einsum, since BLAS may round differently on another number of cores."""
    return np.einsum("ks,ckn->csn", weights.astype(np.float32), points)


SHARES = np.linspace(0, 1, SAMPLES + 1)
PLACES = _basis(SHARES)
SLOPES = np.diff(PLACES) * SAMPLES
BENDS = np.diff(SLOPES) * SAMPLES
FIXED = 3  # control points, which give the place and the velocity at the start
# The detours that are tried: a bulge each way, a turn each way round, and none.
_WHEN = np.arange(FIXED - 1, SPANS - 1) / SPANS
_TURNS = np.arange(6)[:, None, None] * (np.pi / 3) + np.array([0, -3, 3])[:, None] * (_WHEN - 0.5)
_BULGES = np.array([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]) * (0.3 * np.sin(np.pi * _WHEN) ** 2)
DETOURS = np.pad(_BULGES.reshape(3, -1, len(_WHEN)), [(0, 0), (1, 0), (FIXED, 0)]).transpose(0, 2, 1)


@dataclass(frozen=True)
class Bending:
    """Arrays are 3 × sample × boid. Time is counted in the whole stretch, so velocities are metres too."""

    setup: Setup
    times: np.ndarray
    trail: np.ndarray
    flown: np.ndarray  # the velocities of the lap before, which are those of the trail unless it is bent already
    emitter: np.ndarray
    spells: list[tuple[Bounds, list[int]]]

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0]) * STEP

    def of(self, who: np.ndarray) -> "Bending":
        return replace(
            self, trail=self.trail.take(who, axis=2), flown=self.flown.take(who, axis=2), emitter=self.emitter[who]
        )

    def fitted(self, points: np.ndarray, rounds: int, group: int = 1) -> np.ndarray:
        """Each `group` of so many boids is bent alike.

        Limits are kept by alternating directions (ADMM): each remembers by how much it has had to push.
        """
        bounds = self.setup.bounds(int(self.times[0]))
        hold = HOLD**2 * bool(bounds and bounds.homes is None)
        slopes, bends, spots = (basis[FIXED:] for basis in (SLOPES, BENDS, PLACES))
        terms = np.concatenate([slopes, bends * STIFFNESS**2, spots * hold], axis=1)
        normal = np.einsum("is,js->ij", terms, np.concatenate([slopes, 2 * bends, spots], axis=1))
        fitting = np.linalg.solve(normal, terms if hold else terms[:, : -len(SHARES)]).round(12).T
        hardest = np.maximum(self._easy_pull(), FLOWN_PULL * length(np.diff(self.flown, axis=1)) * SAMPLES)
        trail_pull = np.diff(self.trail, 2, axis=1) * SAMPLES**2
        allowed = length(self._way_in(self.trail)) if hold else 0
        points, (paced, eased, pushed) = points.copy(), np.zeros(3, np.float32)
        for _ in range(rounds):
            places = self.trail + _along(PLACES, points)
            velocity = np.diff(places, axis=1) * SAMPLES
            before = paced * MEMORY
            paced = self._easy_velocity(velocity - before) - velocity + before
            errors = [2 * paced - before]
            pull, before = np.diff(velocity, axis=1) * SAMPLES - eased, eased
            eased = capped(pull, hardest) - pull
            errors.append(2 * eased - before - (pull + before - trail_pull))
            if hold:
                inward, before = self._way_in(places - pushed), pushed
                pushed = inward - capped(inward, allowed + TINY)
                errors.append(2 * pushed - before)
            error = np.concatenate(errors, axis=1)
            if group > 1:
                error = error.reshape(*error.shape[:2], -1, group).mean(axis=3)
            points[:, FIXED:] += _along(fitting, error).repeat(group, axis=2)
        return points

    def cost(self, points: np.ndarray) -> np.ndarray:
        flock, places = self.setup.flock, self.trail + _along(PLACES, points)
        velocity = np.diff(places, axis=1) * SAMPLES
        strain = length(np.diff(velocity, axis=1) * SAMPLES) / self._easy_pull()
        speed_error = length(velocity - self._easy_velocity(velocity)) / (flock.speed * self.seconds)
        cost = 0.2 * (strain**2 + strain**4).mean(axis=0) + 20 * (speed_error**2).mean(axis=0)
        if bounds := self.setup.bounds(int(self.times[0])):
            cost += length(self._way_in(places)).mean(axis=0) / flock.speed * (20 if bounds.homes is None else 0.5)
        return cost

    def crossings(self, points: np.ndarray) -> np.ndarray | int:
        if not self.setup.colliders:
            return 0
        places = (self.trail + _along(PLACES, points)).astype(float)
        starts, ends = places[:, :-1].reshape(3, -1), places[:, 1:].reshape(3, -1)
        return (~self.setup.colliders.is_clear(starts, ends, int(self.times[0]))).reshape(SAMPLES, -1).sum(axis=0)

    def _easy_pull(self) -> float:
        flock = self.setup.flock
        hardest = flock.acceleration * GRAVITY if flock.abilities.can_strafe else flock.speed**2 / flock.turning_radius
        return EASY_PULL * hardest * self.seconds**2

    @cached_property
    def _easy_flight(self) -> tuple[np.ndarray, np.ndarray]:
        """The speed, and the fastest climb. Both leave something in hand."""
        flock, speed = self.setup.flock, length(self.flown)
        cruise = flock.speed * self.seconds
        slow, fast = (cruise * (1 + EASY_SPEED * (limit - 1)) for limit in (flock.lowest_speed, flock.top_speed))
        speed = np.maximum(speed, cruise) if _dawdles(flock) else clipped(speed, slow, fast)
        return speed, np.maximum(
            speed * (EASY_CLIMB * math.sin(math.radians(flock.climb_angle))), np.abs(self.flown[2])
        )

    def _easy_velocity(self, velocity: np.ndarray) -> np.ndarray:
        """The nearest at the speed that was flown. One that dawdles may go at any up to its cruise speed."""
        flock, (speed, steepest) = self.setup.flock, self._easy_flight
        if _dawdles(flock):
            speed = np.minimum(length(velocity), speed)
        rise = clipped(velocity[2], -steepest, steepest)
        easy = velocity * (np.sqrt(np.maximum(speed**2 - rise**2, 0)) / (hypot(velocity[0], velocity[1]) + TINY))
        easy[2] = rise
        return easy

    def _way_in(self, places: np.ndarray) -> np.ndarray:
        """The offset from each place to the nearest inside the bounds."""
        offsets = np.zeros_like(places)
        for bounds, samples in self.spells:
            points = places[:, samples].reshape(3, -1)
            inward, beyond = bounds.way_in(points, 0 * points, np.tile(self.emitter, len(samples)))
            offsets[:, samples] = (inward * (beyond / WAY_IN_GAIN)).reshape(3, len(samples), -1)
        return offsets

    def detours(self, points: np.ndarray, together: bool) -> np.ndarray:
        """A few boids try each. The others take the one that suits them all, or that of the one most like them."""
        scouts = np.unique(np.linspace(0, points.shape[2] - 1, SCOUTS).astype(int))
        reach, plain = self.setup.flock.speed * self.seconds, points[:, :, None, scouts]
        tried = plain + (DETOURS[..., None] * reach).astype(np.float32)
        for rounds, kept in ((FIRST_ROUNDS, FINALISTS * (1 + bool(self.setup.colliders))), (FINAL_ROUNDS, 1)):
            scouting, shape = self.of(np.tile(scouts, tried.shape[2])), tried.shape
            fitted = scouting.fitted(tried.reshape(3, SPANS, -1), rounds, len(scouts) if together else 1)
            cost = (scouting.cost(fitted) + (scouting.crossings(fitted) if kept == 1 else 0)).reshape(shape[2:])
            tried = fitted.reshape(shape)
            if together:
                cost = cost.mean(axis=1, keepdims=True)
            tried = np.take_along_axis(tried, np.argsort(cost, axis=0, kind="stable")[None, None, :kept], axis=2)
        detours = (tried - plain)[:, :, 0]
        if together:
            return detours[..., :1]
        unlikeness = length(points[:, :FIXED, None] - points[:, :FIXED, scouts, None]).sum(axis=0)
        return detours[..., unlikeness.argmin(axis=0)]

    def best(self, plain: np.ndarray, together: bool) -> np.ndarray:
        """One detour for the whole flock keeps it together. Only those who cannot well fly it look for another."""
        if _dawdles(self.setup.flock):
            return self.fitted(plain, ROUNDS)
        points = self.fitted(plain + (self.detours(plain, True) if together else 0), ROUNDS)
        cost = self.cost(points)
        for _ in range(SEARCHES):
            if not len(who := np.flatnonzero(cost > HARD_WAY)):
                break
            few = self.of(who)
            other = few.fitted(plain[..., who] + few.detours(plain[..., who], False), ROUNDS)
            is_better = (other_cost := few.cost(other)) < BETTER * cost[who]
            points[..., who[is_better]], cost[who[is_better]] = other[..., is_better], other_cost[is_better]
            cost[who[np.linspace(0, len(who) - 1, SCOUTS).astype(int)]] = 0  # these have tried everything
        return points


def _dawdles(flock: Flock) -> bool:
    return flock.abilities.can_strafe or flock.abilities.on_ground


def way_back(
    setup: Setup,
    lap: RecordedTrail,
    trail: RecordedTrail,
    boids: Boids,
    who: np.ndarray,
    step: int,
    due: int,
    together: bool,
) -> np.ndarray:
    """The offsets from their trails, row × 3 × boid, from the step before this one until they are due."""
    ids, times, seconds = boids.ids[who], np.linspace(step, due, SAMPLES + 1), (due - step) * STEP
    places, flown = (
        np.stack([each.at(time, ids) for time in times], axis=1, dtype=np.float32) for each in (trail, lap)
    )
    bending = Bending(setup, times, places, np.diff(flown, axis=1) * SAMPLES, boids.emitter[who], _spells(setup, times))
    offset = boids.position[:, who] - places[:, 0]
    drift = ground_velocity(boids)[:, who] - (trail.at(step + 1, ids) - trail.at(step - 1, ids)) / (2 * STEP)
    when = (np.arange(SPANS)[:, None] - 1) / SPANS
    fading = 1 - smoothstep((when - 1 / SPANS) * (SPANS / (SPANS - 2)))
    points = offset[:, None] * fading + drift[:, None] * (seconds * when * fading**4)
    points = bending.best(points.astype(np.float32), together)
    if setup.flock.abilities.on_ground:
        points[2] = 0
    return _along(_basis(np.arange(-1, due + 1 - step) / (due - step)), points).swapaxes(0, 1)


def _spells(setup: Setup, times: np.ndarray) -> list[tuple[Bounds, list[int]]]:
    """The bounds, each with the samples that it holds for."""
    every = [(bounds, at) for at, time in enumerate(times) if (bounds := setup.bounds(int(time)))]
    runs = (list(run) for _, run in groupby(every, lambda pair: pair[0].homes is None and [*map(id, pair[0].spaces)]))
    return [(run[0][0], [at for _, at in run]) for run in runs]
