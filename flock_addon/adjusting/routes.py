"""One boid's way through its pins and back to its place: smooth, within its limits, and clear of everything."""

import math
from collections.abc import Iterator

import numpy as np

from ..spatial.vectors import GRAVITY, TINY, UP, capped, clipped, hypot, length, level_left, unit
from . import giving_way
from .easing import blurred, eased, gentle_seconds, swerves
from .spline import Spline
from .trails import Draft, Flown, Trails

TOLERANCE = 0.1  # of a wingspan, by which a boid may miss its pin
LONGEST_EASE = 5.0  # seconds. A pin that would need more is flown to directly
DETOUR_TIMES = 1.3, 2.5, 4.5  # of the time that the straight way takes
SETTLING_SECONDS, SWERVE_SECONDS, JINK_SECONDS = 1.0, 0.4, 0.6
ROUNDS, MOST_ITERATIONS = 6, 120
DETOUR_SIZES = 0.1, 0.25, 0.5, 1.0, 2.0  # in seconds of flight


def find_route(
    draft: Draft, column: int, rows: np.ndarray, points: np.ndarray, earliest: int
) -> tuple[Trails, Flown] | None:
    """Through the points (3 × pins) on these rising rows. The boid's flight up to the `earliest` row stays."""
    scenery = draft.scenery(int(draft.take.flock[column]), keeps_off_the_lens=False)
    count = draft.shot.frame_count
    around = np.arange(rows[-1] - count + 1, rows[0] + count) if draft.shot.loop else np.arange(count)
    whole = Trails(draft, scenery, around, np.array([column]))
    held = around[whole.is_held[:, 0] | (around <= earliest)]
    if ((held >= rows[0]) & (held <= rows[-1])).any():
        return None
    first = int(held[held < rows[0]].max(initial=around[0]))
    last = int(held[held > rows[-1]].min(initial=around[-1] if draft.shot.loop else 2**30))
    offsets = whole.allowed((points - whole.position[:, rows - around[0], 0])[..., None])[..., 0]
    if not _is_in_reach(whole, np.r_[first, rows], np.c_[np.zeros(3), offsets]):
        return None
    tried, spare = set(), (count - 1 - int(rows[-1] - rows[0])) // 2 if draft.shot.loop else 2**30
    found: list[tuple[float, Trails, Flown]] = []
    for seconds, is_direct in _attempts(whole, float(length(offsets).max())):
        lead, settling = draft.rows_in(seconds), draft.rows_in(SETTLING_SECONDS)
        end = min(rows[-1] + min(lead + settling, spare), last)
        window = max(rows[0] - min(lead, spare), first), end, is_direct
        if window not in tried and window[1] - window[0] > 4 + len(rows):
            tried.add(window)
            trails = Trails(draft, scenery, np.arange(window[0], end + 1), whole.columns)
            settling = min(settling, (end - rows[-1]) // 4)
            if flown := Route(trails, settling, rows - window[0], offsets).flown(is_direct):
                found.append((float(length(_pushes(trails, flown.offset)).max()), trails, flown))
                if not found[-1][0]:
                    break
    # Another boid or a wall may be at the pin itself. Then the way that touches least is taken.
    return min(found, key=lambda way: round(way[0] / scenery.flock.span, 1))[1:] if found else None


def _pushes(trails: Trails, offset: np.ndarray) -> np.ndarray:
    return giving_way.off_surfaces(trails, offset) + giving_way.apart(trails, offset)


def _is_in_reach(whole: Trails, rows: np.ndarray, offsets: np.ndarray) -> bool:
    """In straight lines, at its top speed and with any wind."""
    flock, at = whole.scenery.flock, rows - whole.rows[0]
    wind = length(whole.rate_of(whole.position) - whole.velocity).max() if whole.scenery.air.winds else 0
    way = length(np.diff(whole.position[:, at, 0] + offsets))
    return bool((way <= (1.1 * flock.speed * flock.top_speed + wind) * np.diff(rows) / whole.draft.shot.fps).all())


def _attempts(whole: Trails, distance: float) -> Iterator[tuple[float, bool]]:
    """How long before its pins the boid leaves its trail, and whether it then gives up that trail's turns."""
    flock = whole.scenery.flock
    if (seconds := gentle_seconds(flock, distance)) < LONGEST_EASE:
        yield from ((seconds, False), (seconds / 2, False))
    for times in DETOUR_TIMES:
        yield times * (distance / flock.speed + flock.circle_seconds / 4 + 0.5), True


class Route:
    def __init__(self, trails: Trails, settling: int, pins: np.ndarray, offsets: np.ndarray) -> None:
        """The boid is back on its trail for the last `settling` frames."""
        self.trails, self.flock, self.offsets, self.settling = trails, trails.scenery.flock, offsets, settling
        self.step, count = 1 / trails.draft.shot.fps, len(trails.rows) - settling
        self.spline = Spline(count, self.step, pins)
        velocity = trails.velocity[:, :count, 0].astype(float)
        self.velocity = (velocity[:, 1:] + velocity[:, :-1]) / 2
        self.acceleration = (velocity[:, 2:] - velocity[:, :-2]) / (2 * self.step)

    def flown(self, is_direct: bool) -> Flown | None:
        trails, spline, draft = self.trails, self.spline, self.trails.draft
        turns = blurred(self.acceleration[..., None], draft.rows_in(JINK_SECONDS)) * is_direct
        bend, swerve = spline.bent(self.offsets, -trails.allowed(turns)[..., 0]), draft.rows_in(SWERVE_SECONDS)
        for attempt in range(ROUNDS + 1):
            bend, excess = self._within_limits(bend)
            if excess > 3:
                return None
            offset = self._offset(bend)
            if attempt == ROUNDS:
                break
            if len(crossings := np.flatnonzero(trails.crosses(offset))):
                if (detour := self._detour(bend, crossings)) is None:
                    return None
                bend = bend + detour
                continue
            if not (pushes := _pushes(trails, offset)).any():
                break
            bend = bend + self._like(swerves(pushes, swerve))
        return self._aimed(bend)

    def _offset(self, bend: np.ndarray) -> np.ndarray:
        return np.pad(self.spline.along(bend), [(0, 0), (0, self.settling)]).astype(np.float32)[..., None]

    def _like(self, offset: np.ndarray) -> np.ndarray:
        return self.spline.like(self.trails.allowed(offset)[:, : self.spline.basis.shape[1], 0], self.step)

    def _aimed(self, bend: np.ndarray) -> Flown | None:
        """What its limits still cost it, the boid makes up by aiming off."""
        for _ in range(3):
            flown = self.trails.flown(self._offset(bend))
            miss = self.trails.allowed(self.offsets[..., None] - flown.offset[:, self.spline.pins])[..., 0]
            if not flown.fits[0] or length(miss).max() < TOLERANCE * self.flock.span:
                return flown if flown.fits[0] else None
            bend = bend + self.spline.bent(miss)
        return None

    def _within_limits(self, bend: np.ndarray) -> tuple[np.ndarray, float]:
        """A nearby bend that the body can fly, by alternating projections (ADMM).

        It aims a margin inside each limit. Also gives what is left over, in margins.
        """
        flock, spline = self.flock, self.spline
        speed, margin = length(self.velocity), 0.04 * flock.speed
        slowest = np.minimum(flock.speed * flock.lowest_speed + 2 * margin, speed) * (not flock.abilities.can_strafe)
        fastest = np.maximum(flock.speed * flock.top_speed - margin, speed)
        steepest = np.maximum(math.sin(0.85 * math.radians(flock.climb_angle)), np.abs(unit(self.velocity)[2]))
        hardest, flown = flock.acceleration * GRAVITY, length(self.acceleration)
        velocity_debt, acceleration_debt = np.zeros_like(self.velocity), np.zeros_like(self.acceleration)
        for _ in range(MOST_ITERATIONS):
            drift, pull = spline.motion(bend)
            velocity, acceleration = self.velocity + drift, self.acceleration + pull
            limit = np.minimum(hardest, np.maximum(length(velocity)[1:], slowest[1:]) * math.radians(flock.turn_rate))
            limit = hardest if flock.abilities.can_strafe else limit
            able = _flyable(velocity + velocity_debt, slowest, fastest, steepest)
            bearable = capped(acceleration + acceleration_debt, np.maximum(0.75 * limit, flown))
            excess = max(length(velocity - able).max() / margin, length(acceleration - bearable).max() / hardest * 10)
            if excess < 1:
                break
            velocity_debt += velocity - able
            acceleration_debt += acceleration - bearable
            wanted = able - velocity_debt - self.velocity, bearable - acceleration_debt - self.acceleration
            bend = self.trails.allowed(spline.moved(self.offsets, *wanted)[..., None])[..., 0]
        return bend, float(excess)

    def _detour(self, bend: np.ndarray, crossings: np.ndarray) -> np.ndarray | None:
        """The smallest swerve that takes it round the first obstacle that it meets."""
        trails, offset, second = self.trails, self._offset(bend), self.trails.draft.rows_in(1)
        blocked = crossings[crossings < crossings[0] + 1.5 * second]
        middle, half = (blocked[0] + blocked[-1]) // 2, (blocked[-1] - blocked[0]) / 2
        left = level_left(trails.rate_of(trails.position + offset)[:, middle])
        ways = left, -left, UP, -UP, -unit(offset[:, middle])
        rows, pins = np.arange(len(trails.rows))[:, None], self.spline.pins
        # A swerve that reached over a pin would be pressed flat by it.
        sides = middle - pins[pins < middle], pins[pins >= middle] - middle
        room = np.maximum(np.where(rows < middle, *(side.min(initial=len(rows)) for side in sides)) - half, 1)
        away = np.abs(rows - middle) - half
        best, fewest = None, len(crossings)
        for size in DETOUR_SIZES:
            hump = eased(1 - away / np.minimum(second * (1 + size), room)) * (size * self.flock.speed)
            detours = [self._like(way[:, None] * hump) for way in ways]
            tries = np.concatenate([self._offset(bend + detour) for detour in detours], axis=2)
            counts = trails.of(np.zeros(len(ways), int)).crosses(tries).sum(axis=0)
            if counts.min() < fewest:
                best, fewest = detours[counts.argmin()], counts.min()
            if fewest <= len(crossings) - len(blocked):
                break
        return best


def _flyable(velocity: np.ndarray, slowest: np.ndarray, fastest: np.ndarray, steepest: np.ndarray) -> np.ndarray:
    """The nearest velocity within these speeds, and this sine of climb."""
    level, speed = hypot(velocity[0], velocity[1]) + TINY, length(velocity) + TINY
    climb = clipped(velocity[2] / speed, -steepest, steepest)
    flat = np.sqrt(np.abs(1 - climb * climb))
    speed = clipped(level * flat + velocity[2] * climb, slowest, fastest)
    able = velocity * (speed * flat / level)
    able[2] = speed * climb
    return able
