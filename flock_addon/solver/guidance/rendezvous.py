"""Joining an exact track at a given time, by flying.

A boid's plan is its offset from its track: a Bézier curve that starts as the boid is moving now, and fades to nothing.
The curve is bent until the whole flight is at a speed that the animal likes, so that time to spare becomes a wide turn.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import UP, across, angle_between, dot, length, level_left, ramp, unit
from ..clock import STEP
from ..collision.colliders import safe_distance
from ..locomotion.forward import CLIMB_SLOWING, CRUISE_TIME
from ..modes import CAN_STOP, CAN_STRAFE, offsets_to
from ..navigation.destination import Destination
from ..state import Boids, attribute
from ..steering.behaviour import Setup
from ..steering.contract import Proposal
from ..steering.rules.seeking import HOVER_SECONDS
from ..steering.triggered import Engagement
from ..wind import ground_velocity

Reference = Callable[[float, np.ndarray], np.ndarray]  # where some boids' tracks are at a time

DEGREE, POINTS, SAMPLES = 8, 6, 20  # the last three control points are 0, for a smooth join
STIFFNESS = 0.004  # against bending the curve, as opposed to leaving a speed wrong
SAMPLED_BOIDS, SAMPLE_ROUNDS, ROUNDS = 10, 40, 12
EASY_SPEEDS = 0.88, 1.12  # of cruise
EXACT_SECONDS = 3.0  # before it is due, over which flocking fades out
LOOSE_RATE, EXACT_RATE = 1.5, 3.2  # per second, at which it corrects an error
OFF_PLAN_SECONDS = 0.4  # of flight: one that is this far from its plan makes another
ON_TRACK = 0.03  # seconds of flight: one that stays this near needs no plan
REPLAN_STEPS = 12
TURN_SECONDS = 0.2
TRUSTED_SECONDS = 0.2
HURRIED_SHARE = 0.85  # of top speed


def _basis(shares: np.ndarray) -> np.ndarray:
    """For each control point, its weight at these shares of the way."""
    shares = ramp(shares)
    return np.array([math.comb(DEGREE, k) * shares**k * (1 - shares) ** (DEGREE - k) for k in range(POINTS)])


PLACES = _basis(np.linspace(0, 1, SAMPLES + 1))
SLOPES = np.diff(PLACES) * SAMPLES
BENDS = np.diff(SLOPES) * SAMPLES
# Least squares for the free control points: the smoothest curve, and the one nearest to some wanted slopes.
SMOOTHEST = -np.linalg.solve(BENDS[2:] @ BENDS[2:].T, BENDS[2:] @ BENDS[:2].T).round(9)
FITTING = np.linalg.solve(SLOPES[2:] @ SLOPES[2:].T + STIFFNESS * BENDS[2:] @ BENDS[2:].T, SLOPES[2:]).round(9)
# The detours that are tried: a bulge each way, a loop each way round, and none.
_TURNS = np.arange(8)[:, None] * (np.pi / 4) + np.array([0, -1, 1])[:, None, None] * np.linspace(-1.4, 1.4, POINTS - 2)
_BULGES = np.array([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]).reshape(3, -1, POINTS - 2)
DETOURS = np.pad(_BULGES, [(0, 0), (1, 0), (0, 0)])
CLOSE_SAMPLES = 48
# Left and up, in clearances: the shifts that are tried to get round an obstacle.
SWERVES = np.array([(0, 0), *((size * x, size * z) for size in (1, 2, 4, 8) for x, z in ((1, 0), (-1, 0), (0, 1)))])
SWERVES = SWERVES.T[..., None]


@dataclass(slots=True)
class Plan(Engagement):
    curve: np.ndarray = attribute(np.float32, 3, POINTS)
    times: np.ndarray = attribute(np.float64, 2, is_time=True)  # when it was made, and when the boid is due


def _combined(weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Along the middle axis; einsum, since BLAS may round differently on another number of cores."""
    return np.einsum("ks,ckn->csn", weights.astype(points.dtype), points)


class Rendezvous:
    def __init__(self, setup: Setup) -> None:
        self.colliders, self.bounds = setup.colliders, setup.bounds

    def plan(
        self, flock: Flock, boids: Boids, state: Plan, who: np.ndarray, track: Reference, step: int, due: float
    ) -> None:
        due = max(due, step + 2)
        seconds, here = (due - step) * STEP, track(step, who)
        drift = (track(step + 1, who) - track(step - 1, who)) / (2 * STEP)
        curve = np.zeros((3, POINTS, len(who)), np.float32)
        curve[:, 0] = boids.position[:, who] - here
        curve[:, 1] = curve[:, 0] + (ground_velocity(boids)[:, who] - drift) * (seconds / DEGREE)
        curve[:, 2:] = _combined(SMOOTHEST.T, curve[:, :2])
        if length(curve).max() > 0.1 * flock.speed * seconds:
            times = np.linspace(step, due, SAMPLES + 1)
            course = np.stack([track(time, who) for time in times], axis=1)
            velocities = (np.diff(course, axis=1) * (SAMPLES / seconds)).astype(np.float32)
            at = np.unique(np.linspace(0, len(who) - 1, SAMPLED_BOIDS).astype(int))
            detour = self._detour(flock, curve[..., at], course[..., at], boids.emitter[who[at]], times)
            curve[:, 2:] += _bent(flock, curve, velocities, seconds, detour[..., None], ROUNDS)
        curve *= length(curve).max(axis=0) > ON_TRACK * flock.speed  # these then cost nothing to follow
        if self.colliders:
            curve = self._cleared(flock, curve, lambda time: track(time, who), step, due)
        state.curve[..., who], state.times[:, who] = curve, [[step], [due]]

    def _detour(
        self, flock: Flock, curve: np.ndarray, course: np.ndarray, emitter: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        """One for the whole flock, so that it stays together. A few of its boids try each."""
        seconds, sampled, tries = (times[-1] - times[0]) * STEP, curve.shape[2], DETOURS.shape[1]
        curve, course = np.tile(curve, tries), np.tile(course, tries)
        starts = DETOURS.transpose(0, 2, 1).repeat(sampled, axis=2) * (0.3 * flock.speed * seconds)
        base = (np.diff(course, axis=1) * (SAMPLES / seconds)).astype(np.float32)
        bends = _bent(flock, curve, base, seconds, starts.astype(np.float32), SAMPLE_ROUNDS)
        curve[:, 2:] += bends
        places = course + _combined(PLACES, curve)
        velocity = np.diff(places, axis=1) * (SAMPLES / seconds)
        strain = length(np.diff(velocity, axis=1)) * (SAMPLES / seconds * flock.turning_radius / flock.speed**2)
        speed_error = length(velocity - _easy_velocity(flock, velocity, base)) / flock.speed
        cost = (strain**2).mean(axis=0) + 20 * (speed_error**2).mean(axis=0)
        cost += self._hazards(flock, places, np.tile(emitter, tries), times)
        each = bends.reshape(3, -1, tries, sampled)
        disagreement = length(each - each.mean(axis=3, keepdims=True)).mean(axis=(0, 2)) / (flock.speed * seconds)
        return each[:, :, (cost.reshape(tries, sampled).mean(axis=1) + disagreement).argmin()].mean(axis=2)

    def _cleared(
        self, flock: Flock, curve: np.ndarray, track: Callable[[float], np.ndarray], step: int, due: float
    ) -> np.ndarray:
        """Each curve that meets an obstacle is bent round it, as little as will do."""
        shares = np.linspace(0, 1, CLOSE_SAMPLES + 1)
        basis, course = _basis(shares), np.stack([track(step + (due - step) * share) for share in shares], axis=1)
        who = np.arange(curve.shape[2])
        for _ in range(2):
            places = course[..., who] + _combined(basis, curve[..., who])
            danger = self._danger(flock, places, step)
            is_met = danger.sum(axis=0) > 1
            who, places, leg = who[is_met], places[..., is_met], danger[:, is_met].argmax(axis=0)
            if not len(who):
                break
            # The free control point with the most weight at the worst place moves aside or up.
            column = np.arange(len(who))
            point, left = 2 + basis[2:, leg].argmax(axis=0), level_left(np.diff(places, axis=1)[:, leg, column])
            shifts = (left[:, None] * SWERVES[0] + UP[:, None] * SWERVES[1]) * (3 * safe_distance(flock))
            tried = places[:, :, None] + shifts[:, None] * basis[point].T[:, None]
            cost = self._danger(flock, tried.reshape(3, len(shares), -1), step).sum(axis=0).reshape(-1, len(who))
            cost += 10 * (length(shifts) / (flock.speed * (due - step) * STEP)) ** 2 + 0.05 * np.hypot(*SWERVES)
            curve[:, point, who] += shifts[:, cost.argmin(axis=0), column] * (1 - UP * flock.abilities.on_ground)
        return curve

    def _danger(self, flock: Flock, places: np.ndarray, step: int) -> np.ndarray:
        """Leg × boid: about 1 for brushing a still obstacle, and more for flying through it."""
        danger = np.zeros(places[0, 1:].size)
        if self.colliders and (still := self.colliders.still):
            starts, ends = places[:, :-1].reshape(3, -1), places[:, 1:].reshape(3, -1)
            room = np.abs(still.signed(ends, step)[1])
            danger = ramp(1.25 - room / safe_distance(flock)) ** 2
            near = np.flatnonzero(still.free_radius(ends) < length(ends - starts))
            danger[near] += 5 * (still.bvh(step).first_crossing(starts[:, near], ends[:, near]).triangle >= 0)
        return danger.reshape(places[0, 1:].shape)

    def trust(self, boids: Boids, state: Plan, track: Reference, distances: np.ndarray, step: int) -> None:
        """One whose plan is clear for the next second need not avoid what lies straight ahead."""
        if self.colliders and len(who := np.flatnonzero(state.engaged)):
            places = [
                boids.position[:, who],
                *(self._planned(state, who, track, step + ahead) for ahead in (8, 16, 24)),
            ]
            starts, ends = np.concatenate(places[:-1], axis=1), np.concatenate(places[1:], axis=1)
            who = who[self.colliders.is_clear(starts, ends, step).reshape(3, -1).all(axis=0)]
            distances[who] = TRUSTED_SECONDS * boids.cruise[who]

    def _hazards(self, flock: Flock, places: np.ndarray, emitter: np.ndarray, times: np.ndarray) -> np.ndarray:
        cost = np.zeros(places.shape[2])
        for at in range(1, SAMPLES, 2):
            if bounds := self.bounds(int(times[at])):
                beyond = bounds.way_in(places[:, at], np.zeros_like(places[:, at], np.float32), emitter)[1]
                cost += beyond / flock.speed * (2 if bounds.homes is None else 0.02)
        if self.colliders:
            starts, ends = places[:, :-1].reshape(3, -1), places[:, 1:].reshape(3, -1)
            cost += 2 * (~self.colliders.is_clear(starts, ends, int(times[0]))).reshape(SAMPLES, -1).sum(axis=0)
        return cost

    def follow(self, flock: Flock, boids: Boids, state: Plan, who: np.ndarray, track: Reference, step: int) -> Proposal:
        """Each boid by itself, and with a new plan for one that something has put off its last."""
        if step % REPLAN_STEPS == 0 and len(early := who[state.times[1, who] - step > 0.6 * EXACT_SECONDS / STEP]):
            off = early[self.error(boids, state, early, track, step) > OFF_PLAN_SECONDS * flock.speed]
            if len(off):
                self.plan(flock, boids, state, off, track, step, float(state.times[1, off].max()))
        proposal = self.steering(boids, who, self.pull(boids, state, who, track, step))
        precision = _precision(state, who, step)
        return replace(proposal, sociability=0.5 * (1 - precision), precision=0.5 + 0.5 * precision)

    def error(self, boids: Boids, state: Plan, who: np.ndarray, track: Reference, step: int) -> np.ndarray:
        return length(offsets_to(self._planned(state, who, track, step), boids, who))

    def pull(self, boids: Boids, state: Plan, who: np.ndarray, track: Reference, step: int) -> np.ndarray:
        """The acceleration that keeps each to its plan."""
        before, here, after = (self._planned(state, who, track, time) for time in (step - 1, step, step + 1))
        rate = LOOSE_RATE + (EXACT_RATE - LOOSE_RATE) * _precision(state, who, step)
        lag = (after - before) / (2 * STEP) - ground_velocity(boids)[:, who]
        pull = (after - 2 * here + before) / STEP**2 + offsets_to(here, boids, who) * rate**2 + lag * (1.8 * rate)
        return pull.astype(np.float32)

    @staticmethod
    def steering(boids: Boids, who: np.ndarray, pull: np.ndarray) -> Proposal:
        """The direction and pace that give this acceleration."""
        velocity, heading, mode = boids.velocity[:, who], boids.heading[:, who], boids.mode[who]
        speed, cruise, wanted = length(velocity), boids.cruise[who], velocity + pull * HOVER_SECONDS
        turning = unit(heading * np.maximum(speed, 0.1 * cruise) + across(pull, heading) * TURN_SECONDS)
        slides = CAN_STRAFE.take(mode) | (CAN_STOP.take(mode) & (speed < 0.15 * cruise))
        pace = np.where(slides, length(wanted), speed + dot(pull, heading) * CRUISE_TIME) / cruise
        pace += CLIMB_SLOWING * heading[2] * ~CAN_STOP.take(mode)
        return Proposal(np.where(slides, unit(wanted), turning) / TURN_SECONDS, np.clip(pace, 0, 5))

    @staticmethod
    def _planned(state: Plan, who: np.ndarray, track: Reference, time: float) -> np.ndarray:
        place, times = track(time, who), state.times.take(who, axis=1)
        if len(at := np.flatnonzero((time < times[1]) & np.take(state.curve.any(axis=(0, 1)), who))):
            (made, due), curve = times[:, at], state.curve.take(who[at], axis=2)
            share = (time - made) / (due - made)
            share = share[:1] if (share == share[0]).all() else share  # as a rule, all set out together
            early = (curve[:, 1] - curve[:, 0]) * (DEGREE * np.minimum(share, 0))
            place = place.copy()
            place[:, at] += (curve * _basis(share)).sum(axis=1) + early
        return place


def _easy_velocity(flock: Flock, velocity: np.ndarray, track_velocity: np.ndarray) -> np.ndarray:
    """The nearest velocity that is easy to fly. Whatever the track itself does counts as easy."""
    slow, fast = (share * flock.speed for share in EASY_SPEEDS)
    slow *= 0 if flock.abilities.can_strafe else 0.5 if flock.abilities.can_stop else 1
    track_speed = length(track_velocity)
    speed = np.clip(
        length(velocity), np.minimum(slow, np.maximum(track_speed, 0.8 * slow)), np.maximum(fast, track_speed)
    )
    steepest = np.maximum(0.6 * math.sin(math.radians(flock.climb_angle)) * speed, np.abs(track_velocity[2]))
    rise = np.clip(velocity[2], -steepest, steepest)
    easy = unit(velocity * (1 - UP[..., None])) * np.sqrt(np.maximum(speed * speed - rise * rise, 0))
    easy[2] = rise
    return easy


def _bent(
    flock: Flock, curve: np.ndarray, track_velocity: np.ndarray, seconds: float, bends: np.ndarray, rounds: int
) -> np.ndarray:
    """What to add to the free control points: by turns, find the liked velocities and fit the curve to them."""
    plain = track_velocity + _combined(SLOPES, curve) / seconds
    for _ in range(rounds):
        easy = _easy_velocity(flock, plain + _combined(SLOPES[2:], bends) / seconds, track_velocity)
        bends = _combined(FITTING.T, easy - plain) * seconds
    return bends


def _precision(state: Plan, who: np.ndarray, step: int) -> np.ndarray:
    return ramp(1.5 - (state.times[1, who] - step) * (STEP / EXACT_SECONDS)).astype(np.float32)


def steps_to_reach(
    flock: Flock, boids: Boids, who: np.ndarray, places: np.ndarray, destination: Destination, step: int
) -> float:
    """For most of them, if they hurry."""
    offset = offsets_to(places, boids, who)
    turning = np.minimum(angle_between(boids.heading[:, who], offset) * flock.turning_radius, 3 * length(offset))
    metres = length(offset) + turning * ~CAN_STRAFE.take(boids.mode[who])
    metres += destination.extra_distance(boids.position[:, who], step)
    return float(np.percentile(metres, 80)) / (max(HURRIED_SHARE * flock.top_speed, 1) * flock.speed * STEP)
