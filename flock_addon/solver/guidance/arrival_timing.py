"""Reaching a place on a given frame (a mark): by hurrying, or by easing off and taking a longer, curved way.

Each boid has a slowness: the time that it means to take, over the time that the plain way takes at cruise. On every
step the flock works out when its middle boid will arrive, and all change their slowness by one factor. So no trial
flight is needed, and a flock that meets the unexpected makes up for it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import UP, length, level_left, ramp, unit
from ..clock import STEP, STEPS_PER_SECOND
from ..modes import CAN_STOP
from ..perception.neighbours import PERCEPTION
from ..spawn import Spawner
from ..state import Boids
from ..steering.behaviour import Setup

SLOWNESS, METRES = range(2)  # the rows of a behaviour's `pacing`; both are 0 for a boid that is bound for no mark
TOLERANCE = 2  # frames
EASY_SLOWNESS = 1.12  # up to which a boid only eases off
EASY_PACE = 0.78  # of cruise: slower than this, a flyer looks laboured
CORRECTION = 0.12  # the share of an error in timing that one step takes out
LAST_SECONDS = 0.25  # added to the time that is left, so that the last frames do not jerk
ANGLES = np.linspace(0, 2.75, 64)  # between an arc and its chord, and then how much longer the arc is
ARC_STRETCHES = 1 / np.sinc(ANGLES / np.pi)
SWINGS = np.linspace(0, 1.15, 24)  # the same, for a weave's widest angle
WEAVE_STRETCHES = (1 / np.cos(SWINGS[:, None] * np.sin(np.linspace(0, np.pi, 32, endpoint=False)))).mean(axis=1)
WEAVE_SECONDS = 2.2  # of cruise, for the shortest swing there and back
WIDTHS = np.array([0.5, 1, 1.5, 2.2, 3, 4.5, 7, 10])  # in tenths of a second's flight


@dataclass(frozen=True)
class Leg:
    """The way to a mark as it is foreseen."""

    departure: float  # when the middle boid sets out
    start: np.ndarray
    end: np.ndarray
    metres: Callable[[], float] | None  # may need a route; None if boids set out only when they must
    ribbon: float | None = None  # its half width, if it is a path


class Timing(NamedTuple):
    pace: np.ndarray
    veer: np.ndarray
    latitude: np.ndarray  # the share of its species' own turns that each has time for

    def among(self, at: np.ndarray, count: int) -> "Timing":
        """These at some indices, and no timing for the rest."""
        whole = np.array([[1], [0], [1]], np.float32).repeat(count, axis=1)
        whole[:, at] = self
        return Timing(*whole)


class Detour(NamedTuple):
    side: float  # of an arc: 1 to the left, -1 to the right, and 0 for a weave
    wavelength: float = 0
    widest: float = 0  # the angle of a weave that fills the room


def median_birth(spawners: list[Spawner]) -> float:
    return float(np.median(np.concatenate([spawner.times for spawner in spawners])))


def birthplace(spawners: list[Spawner]) -> np.ndarray:
    spawner = max(spawners, key=lambda spawner: spawner.emitter.count)
    return spawner.centre(median_birth([spawner]))


class ArrivalTimer:
    def __init__(
        self, label: str, frame: int, leg: Leg, spawners: list[Spawner], setup: Setup, share: float = 0.5,
        is_deadline: bool = False,
    ) -> None:  # fmt: skip
        """Of the boids of these spawners, this `share` should have arrived on the frame, or by it."""
        self.label, self.frame, self.leg, self.setup = label, frame, leg, setup
        self.time = setup.clock.time(frame)
        self.births = np.sort(np.concatenate([spawner.times for spawner in spawners]))
        self.emitters = [spawner.index for spawner in spawners]
        self.wanted = math.floor(share * (len(self.births) - 1)) + 1
        self.is_deadline = is_deadline

    def missing(self, boids: Boids, pending: np.ndarray, step: int) -> int:
        """How many more must arrive. `pending` marks the living who have yet to."""
        unborn = len(self.births) - int(self.births.searchsorted(step + 1))
        counted = (
            pending
            if len(self.emitters) == len(self.setup.spawners)
            else np.isin(boids.emitter[pending], self.emitters)
        )
        return self.wanted - (len(self.births) - unborn - int(counted.sum()))

    def pace(
        self, flock: Flock, boids: Boids, who: np.ndarray, metres: np.ndarray,
        pacing: np.ndarray, missing: int, step: int, more_seconds: np.ndarray | float = 0,
    ) -> Timing:  # fmt: skip
        """For `who`, with so many `metres` to go. It writes to their `pacing`."""
        slowness, metres = self._shared(boids, who, pacing[SLOWNESS]), np.maximum(metres, 0)
        seconds = (self.time - step - 0.5) * STEP
        if 0 < missing <= len(who):
            each = _seconds_to_go(boids, who, metres, slowness, pacing[METRES, who]) + more_seconds
            due = np.partition(each, missing - 1)[missing - 1]
            slowness *= ((max(seconds, 0) + LAST_SECONDS) / (due + LAST_SECONDS)) ** CORRECTION
            self._foresee_failure(float(due), step)
        elif missing <= 0:
            slowness += (1 - slowness) * (STEP / max(2.0, 2 * (self.births[-1] - self.births[0]) * STEP))
        can_stop = bool(CAN_STOP.take(boids.mode[who]).all())
        slowness = np.clip(slowness, 1 / flock.top_speed, self._slowest(flock, can_stop))
        pace, veer = self._spent(flock, slowness, metres, can_stop)
        if self.detour.side:
            # Along an arc, less and less of it is left to do.
            slowness += np.minimum(slowness * pace * np.cos(veer) - 1, 0) * np.minimum(
                flock.speed * STEP / (metres + 1e-3), 0.1
            )
        pacing[:, who] = slowness, metres
        # A late boid speeds up more than it needs at first, which leaves a margin.
        pace = np.where(pace > 1, np.minimum(pace ** (1 + 0.3 * float(ramp(seconds - 1))), flock.top_speed), pace)
        latitude = ramp(4 * slowness - 3.8) * ramp(metres / (3 * flock.speed) - 0.8) * ramp(1 - 2 * np.abs(veer))
        return Timing(pace, veer, latitude)

    def _shared(self, boids: Boids, who: np.ndarray, slowness: np.ndarray) -> np.ndarray:
        """A newcomer takes the leg's own slowness, and each is averaged with its neighbours'."""
        known = np.zeros(len(boids), np.float32)
        current = known[who] = np.where(slowness[who] > 0, slowness[who], self._first_slowness)
        others = known.take(boids[PERCEPTION].neighbours[:, who])
        return (0.5 * current + others.sum(axis=0)) / (0.5 + (others > 0).sum(axis=0))

    @cached_property
    def _first_slowness(self) -> float:
        flock, leg = self.setup.flock.at(self.setup.clock.frame(self.leg.departure)), self.leg
        seconds = (self.time - leg.departure) * STEP
        return max(seconds * flock.speed / max(leg.metres(), flock.span), 0.1) if leg.metres else 1.0

    def _lowest_pace(self, flock: Flock, can_stop: bool) -> float:
        return 0.1 if can_stop else flock.lowest_speed

    def _slowest(self, flock: Flock, can_stop: bool) -> float:
        stretch = ARC_STRETCHES[-1] if self.detour.side else np.interp(self.detour.widest, SWINGS, WEAVE_STRETCHES)
        return float(stretch) / self._lowest_pace(flock, can_stop)

    def _spent(
        self, flock: Flock, slowness: np.ndarray, metres: np.ndarray, can_stop: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pace and the veer that make up a slowness."""
        side, wavelength, widest = self.detour
        easy = max(0.5 if can_stop else EASY_PACE, self._lowest_pace(flock, can_stop))
        pace = np.maximum(np.maximum(1 / slowness, (EASY_SLOWNESS * slowness) ** -0.5), easy)
        if side:
            room_to_turn_in = ramp(metres / (2 * flock.turning_radius) - 0.5)
            angle = np.interp(slowness * pace, ARC_STRETCHES, ANGLES) * room_to_turn_in
            stretch, veer = np.interp(angle, ANGLES, ARC_STRETCHES), side * angle
        else:
            swing = np.interp(slowness * pace, WEAVE_STRETCHES, SWINGS) if widest else 0 * pace
            swing = np.minimum(swing, widest) * ramp(4 * metres / wavelength - 0.5)
            stretch, veer = np.interp(swing, SWINGS, WEAVE_STRETCHES), swing * np.sin(2 * np.pi * metres / wavelength)
        return (stretch / slowness).astype(np.float32), veer.astype(np.float32)

    @cached_property
    def detour(self) -> Detour:
        """One arc where there is room for it, and else a weave in what room there is."""
        flock, leg, slowness = self.setup.flock, self.leg, self._first_slowness
        if not leg.metres:
            return Detour(self._natural_side())
        width = 0.5 * leg.ribbon if leg.ribbon is not None else None
        if width is None:
            angle = max(float(np.interp(slowness * EASY_PACE, ARC_STRETCHES, ANGLES)), 0.3)
            sides = (self._natural_side(), -self._natural_side())
            if side := next((side for side in sides if self._has_room(_arc(leg, side * angle))), 0):
                return Detour(side)
            tried = WIDTHS * (0.1 * flock.speed)
            fits = [
                all(self._has_room(_arc(leg, 1e-3, aside * half_width)) for aside in (-1, 1)) for half_width in tried
            ]
            width = float(tried[max(np.argmin([*fits, False]) - 1, 0)])
        wavelength = max(WEAVE_SECONDS * flock.speed, 2 * np.pi * width, 9 * flock.turning_radius)
        return Detour(0, wavelength, min(2 * np.pi * width / wavelength, SWINGS[-1]))

    def _natural_side(self) -> int:
        """The side that boids already head to as they set out; where that is neither, the seed's choice."""
        spawner = max(self.setup.spawners, key=lambda spawner: spawner.emitter.count)
        heading = self.leg.start - birthplace(self.setup.spawners)
        if length(heading)[0] < self.setup.flock.span:
            heading = spawner.pose.at(self.leg.departure).turned(spawner.emitter.direction[:, None])
        draw = spawner.rng.signed(np.zeros(1, np.int32), f"side {self.frame}")[0, 0]
        return 1 if (unit(heading) * level_left(self.leg.end - self.leg.start)).sum() + 0.15 * draw > 0 else -1

    def _has_room(self, points: np.ndarray) -> bool:
        """Pillars and trees can be flown round, so it is enough that most of the line is in plain sight of the way."""
        setup, time = self.setup, math.floor(self.leg.departure)
        bounds, chord = setup.bounds(time), _arc(self.leg, 1e-3)
        if bounds and bounds.homes is None:
            out = (bounds.way_in(line, 0 * line, np.zeros(0))[1] > 0 for line in (points, chord))
            if (next(out) & ~next(out)).any():
                return False
        return not setup.colliders or setup.colliders.is_clear(chord, points, time).mean() > 0.7

    def _foresee_failure(self, seconds: float, step: int) -> None:
        """The shot may end before the flock arrives."""
        clock = self.setup.clock
        if step == math.ceil(clock.time(self.setup.shot.frame_end)) - 1:
            self._judge(step + seconds * STEPS_PER_SECOND)

    def note_arrivals(self, missing: int, arrivals: int, step: int) -> None:
        if 0 < missing <= arrivals:
            self._judge(step)

    def _judge(self, time: float) -> None:
        frame = math.ceil(self.setup.clock.frame(time) - 1e-4)
        if frame > self.frame + TOLERANCE * (not self.is_deadline):
            too_late(self.setup, self.label, self.frame, time)
        elif frame < self.frame - TOLERANCE and not self.is_deadline:
            missed = _missed(self.setup, self.label, self.frame)
            advice = f"The latest is frame {frame}; use that, or start later"
            self.setup.warnings[f"{missed}: it has no room to lose so much time. {advice}"] = None


def _missed(setup: Setup, label: str, frame: int) -> str:
    return f"Flock {setup.flock.label(setup.index)} cannot reach {label} on frame {frame}"


def too_late(setup: Setup, label: str, frame: int, earliest_time: float) -> None:
    earliest = math.ceil(setup.clock.frame(earliest_time) - 1e-4)
    advice = f"The earliest is frame {earliest}; use that, start closer, or raise Speed"
    setup.warnings[f"{_missed(setup, label, frame)}. {advice}"] = None


def _seconds_to_go(
    boids: Boids, who: np.ndarray, metres: np.ndarray, slowness: np.ndarray, metres_before: np.ndarray
) -> np.ndarray:
    """As planned; but in the last second, as it is really closing in, since it has no time to fall in with a plan."""
    planned, speed = boids.cruise[who] / slowness, length(boids.velocity.take(who, axis=1))
    closing = np.clip((metres_before - metres) / STEP, 0.5 * speed, speed)
    seconds = metres / planned
    real = metres / np.maximum(closing * (1 + (planned / np.maximum(speed, 1e-3) - 1) * ramp(seconds / 0.9)), 1e-3)
    return seconds + (real - seconds) * ramp(2 - seconds / 0.7)


def _arc(leg: Leg, angle: float, aside: float = 0) -> np.ndarray:
    """Points along a level arc that leaves the chord at this angle to the left."""
    chord, turned = leg.end - leg.start, angle * np.linspace(-0.9, 0.9, 16)
    along = 0.5 + np.sin(turned) / (2 * math.sin(angle))
    out = (np.cos(turned) - math.cos(angle)) / (2 * math.sin(angle))
    return leg.start + chord * along + level_left(chord) * (out * length(chord * (1 - UP)) + aside)
