"""Who leaps, and which way. Each goes the way that it faces once that is clear, or turns first if a solid blocks it."""

import math

import numpy as np

from ....shot.flocks import Flock
from ....spatial.vectors import GRAVITY, cross, dot, length, unit, yawed
from ...clock import STEP
from ...modes import FLUTTERING
from ...rng import Rng
from ...state import Boids
from ...steering.contract import ARBITRATION
from ...wind import ground_velocity
from .airspace import LEGS, Airspace
from .seats import Seating, Seats
from .state import LAUNCHING, PerchState
from .trajectories import Motion, Trajectories

LEAP = 0.8  # of its hardest acceleration
SPEED = 0.6  # of cruise, at which it flies on as any other
LEAST_SECONDS, LEAST_SPANS = 0.5, 4
LEAP_SLOPES, CLIMB_SLOPES = np.radians([45, 72]), np.radians([10, 40])
CURVING, CURVES = 0.6, (0.6, 1.3)  # radians a second by which it turns towards the rest, and the bounds of their sum
WAYS = np.radians([0, 25, -25, 60, -60, 100, -100, 140, -140, 180])  # that it tries, if it cannot go straight ahead
AHEAD = np.radians(40)  # up to which it leaps without turning first
TURN_RATE = np.float32(np.radians(360) * STEP)
PATIENCE = 1.0  # seconds, after which it makes do with the least room
PANIC = 6  # tries in a step, for one that is frightened
SITTER_GAPS = 1.05, 0.42  # wingspans, at first and by then


class Launching:
    def __init__(self, seating: Seating, airspace: Airspace, flock: Flock, rng: Rng) -> None:
        self.seating, self.shape, self.airspace, self.flock, self.rng = seating, seating.shape, airspace, flock, rng
        self.speed = SPEED * flock.speed
        # Its acceleration is greatest in the leap, and has faded when it reaches that speed.
        most = LEAP * flock.acceleration * GRAVITY
        seconds = max(3 * self.speed / most, LEAST_SECONDS, LEAST_SPANS * flock.span / self.speed)
        self.duration = math.ceil(seconds / STEP)

    def face_out(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> None:
        """Those who could not leap the way that they face start to turn. On a ledge they turn right round."""
        seats = self.seating.of(boids, state, who, step)
        yaw, _ = self._clear_ways(boids, who, seats, 0 * seats.facing, np.full(len(who), 0.1), step)
        whole = np.where(state.crosswise[:, who].any(axis=0), np.copysign(np.pi, yaw), yaw)
        turn = np.where(np.abs(yaw) > AHEAD, whole, 0)
        outward = self.seating.outward(state, who, step)
        to_outward = np.arctan2(cross(seats.facing, outward)[2], dot(seats.facing, outward))
        faces_wall = (dot(seats.facing, outward) < 0) & ~state.crosswise[:, who].any(axis=0)
        state.turn[who] = np.where(faces_wall, to_outward * (0.7 + 0.3 * boids.randoms[1, who]), turn)

    def turn(self, state: PerchState, who: np.ndarray) -> None:
        """One step of that, on the spot."""
        turn, facing = np.clip(state.turn[who], -TURN_RATE, TURN_RATE), state.facing[:, who]
        state.facing[:, who] = facing * np.cos(turn) + cross(self.shape.axes[:, 2:], facing) * np.sin(turn)
        state.turn[who] -= turn

    def start(
        self, boids: Boids, state: PerchState, who: np.ndarray, wanted: np.ndarray, flocks: list[Boids], step: int
    ) -> None:
        """Those of `who` that can leap now do so. `wanted` is where each boid is being steered."""
        for attempt in range(PANIC):
            state.delayed[who] += STEP
            if len(who := who[state.turn[who] == 0]):
                self._try(boids, state, who, wanted, flocks, step, attempt)
            who = who[boids[ARBITRATION].is_interrupted[who] & (state.phase[who] != LAUNCHING)]

    def _try(
        self, boids: Boids, state: PerchState, who: np.ndarray, wanted: np.ndarray, flocks: list[Boids], step: int,
        attempt: int,
    ) -> None:  # fmt: skip
        # Whoever has waited longest goes first.
        who = who[np.argsort(-state.delayed[who], kind="stable")]
        impatience, seats = state.delayed[who] / PATIENCE, self.seating.of(boids, state, who, step)
        yaw, paths = self._clear_ways(boids, who, seats, wanted[:, who], impatience, step, attempt)
        state.turn[who] = np.where(np.abs(yaw) > AHEAD, yaw, 0)

        gap = np.minimum(np.interp(impatience, (0.4, 1.2), SITTER_GAPS) * self.flock.span, 0.9 * self.seating.spots.gap)
        at, drift = np.flatnonzero(np.abs(yaw) <= AHEAD), seats.drift.mean(axis=1, keepdims=True)
        times = paths.evenly(LEGS + 1)[:, at]
        points = paths.picked(at).position(times) - drift[:, None] * ((times - step) * STEP)
        at = at[self.airspace.misses_sitters(points, self.seating.sitters(flocks), gap[at])]
        is_frightened = boids[ARBITRATION].is_interrupted[who[at]]
        wings_apart = np.where(is_frightened, gap[at], np.maximum(gap[at], 0.55 * self.flock.span))
        traffic = self.seating.traffic(flocks).joined(self._passing(boids, seats.place, step))
        at = at[self.airspace.misses_traffic(paths.picked(at), traffic, wings_apart, drift, step)]
        state.set_out(who[at], LAUNCHING, paths.picked(at))
        state.bow[who[at]] = state.bounce[who[at]] = 0

    def _passing(self, boids: Boids, places: np.ndarray, step: int) -> Trajectories:
        """Those who fly freely near these places, if they keep straight on."""
        reach = 2 * self.speed * self.duration * STEP
        low, high = places.min(axis=1, keepdims=True) - reach, places.max(axis=1, keepdims=True) + reach
        who = np.flatnonzero(
            (boids.mode != FLUTTERING) & ((low < boids.position) & (boids.position < high)).all(axis=0)
        )
        now = Motion(boids.position[:, who], ground_velocity(boids)[:, who], np.zeros((3, len(who))))
        later = now._replace(position=now.position + now.velocity * (self.duration * STEP))
        return Trajectories.between(now, later, step, np.full(len(who), self.duration))

    def _clear_ways(
        self, boids: Boids, who: np.ndarray, seats: Seats, wanted: np.ndarray, impatience: np.ndarray, step: int,
        attempt: int = 0,
    ) -> tuple[np.ndarray, Trajectories]:  # fmt: skip
        """The least turn from its facing at which each misses all solids, or NaN; and that trajectory."""
        luck = self.rng.uniform(boids.ids[who], f"leap {attempt}", 4, step)
        # One that has to wait also tries a little to each side.
        position, yaw = boids.position[:, who], AHEAD * (2 * luck[3] - 1) * np.minimum(impatience, 0.95)
        paths = self._planned(position, seats, yaw, wanted, luck, impatience, 0, step)
        if len(blocked := np.flatnonzero(~self._are_clear(paths, impatience, step))):
            at = np.repeat(blocked, len(WAYS))
            keys = boids.ids[who[at]].astype(np.int64) * len(WAYS) + np.arange(len(at)) % len(WAYS)
            luck = self.rng.uniform(keys, f"other leaps {attempt}", 4, step)
            yaws = np.tile(WAYS, len(blocked)) + 0.4 * (luck[3] - 0.5)
            lower = np.minimum(impatience[at], 1) * luck[2]  # one that is hemmed in also tries flatter ways
            some = Seats(*(array[:, at] for array in seats))
            others = self._planned(position[:, at], some, yaws, 0 * some.facing, luck[:3], impatience[at], lower, step)
            is_clear = self._are_clear(others, impatience[at], step).reshape(len(blocked), -1)
            first = np.arange(len(blocked)) * len(WAYS) + is_clear.argmax(axis=1)
            yaw[blocked] = np.where(is_clear.any(axis=1), yaws[first], np.nan)
            paths.terms[..., blocked] = others.terms[..., first]
        return yaw, paths

    def _planned(
        self, position: np.ndarray, seats: Seats, yaw: np.ndarray, wanted: np.ndarray, luck: np.ndarray,
        impatience: np.ndarray, lower: np.ndarray | int, step: int,
    ) -> Trajectories:  # fmt: skip
        up, seconds, ahead = self.shape.up, self.duration * STEP, yawed(seats.facing, yaw)
        slope = np.interp(luck[0], (0, 1), LEAP_SLOPES) * (1 - 0.6 * lower)
        climb = np.minimum(np.interp(luck[1], (0, 1), CLIMB_SLOPES), np.radians(self.flock.climb_angle)) - 0.3 * lower
        curve = np.arctan2(cross(ahead, wanted)[2], dot(ahead, wanted)) * wanted.any(axis=0)
        widest = np.clip(CURVING * seconds, *CURVES)
        swerve = (0.3 + 0.6 * np.minimum(3 * impatience, 1)) * (luck[0] - luck[1])
        onward = yawed(ahead, np.clip(curve, -widest, widest) * (0.5 + 0.5 * luck[2]) + swerve)
        leap, away = ahead * np.cos(slope) + up * np.sin(slope), onward * np.cos(climb) + up * np.sin(climb)
        speed = self.speed
        way = (0.17 * leap + 0.55 * away) * (speed * seconds) + seats.drift * seconds
        first = Motion(position, seats.drift, leap * (3 * speed / seconds))
        last = Motion(position + way, seats.drift + away * speed, 0 * way)
        return Trajectories.between(first, last, step, np.full(len(yaw), self.duration))

    def _are_clear(self, paths: Trajectories, impatience: np.ndarray, step: int) -> np.ndarray:
        """With room to turn in beyond the end."""
        times, velocity, ease = paths.evenly(LEGS // 2), paths.velocity(paths.end), np.maximum(1 - impatience, 0)
        room = (self.flock.span + length(velocity) ** 2 / (self.flock.acceleration * GRAVITY)) * (0.2 + 1.3 * ease)
        beyond = paths.position(paths.end) + unit(velocity) * room
        points = np.concatenate([paths.position(times), beyond[:, None]], axis=1)
        times = np.vstack([times, paths.end + room / (length(velocity) * STEP + 1e-9)])
        return self.airspace.misses_solids(points, times, self.flock.radius * (0.4 + 0.6 * ease), step)
