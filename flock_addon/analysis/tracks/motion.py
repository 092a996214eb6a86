"""The animals in flight at chosen moments, without a tracker's glitches or the time at rest."""

from dataclasses import dataclass, replace

import numpy as np

from ...spatial.vectors import length
from ..over_time import SERIES_BOID_FRAMES
from .sightings import Sightings

Moment = tuple[np.ndarray, np.ndarray]  # places and velocities, 3 × N
MOMENTS = 600  # tracks may have few animals in view at once, so they get more than a flight does
HALF_STRIDE = 1 / 24  # seconds before and after a moment, over which velocity is taken; less would measure the noise
LONGEST_GAP = 0.5, 3.5  # that is bridged: in seconds, or in the usual steps if that is more
HALF_WINDOW = 0.5, 5  # over which noise averages out: in seconds, or in steps if that is more
REST, LEAP = 0.15, 8  # times the speed of travel: anything slower is at rest, and anything faster is a glitch
LONGEST_HOLD = 1.01  # seconds for which a place that repeats exactly is a stale one, and no rest
FASTEST_FEW = 0.2  # of the animals, which don't set that speed: they may be strays or a predator


@dataclass(frozen=True)
class Motion:
    moments: list[Moment]
    seconds: float  # that the recordings last
    leaps: int  # places that no animal could have reached
    resting: float  # the share of the sightings


@dataclass(frozen=True)
class Runs:
    """Sightings in order, in unbroken runs."""

    animal: np.ndarray
    recording: np.ndarray
    time: np.ndarray
    points: np.ndarray
    run: np.ndarray  # rises at each break

    def only(self, rows: np.ndarray) -> "Runs":
        return Runs(self.animal[rows], self.recording[rows], self.time[rows], self.points[:, rows], self.run[rows])

    def broken_at(self, steps: np.ndarray) -> "Runs":
        """Without the runs of one sighting, which have no speed."""
        run = np.cumsum(np.concatenate([[False], steps | (np.diff(self.run) != 0)]))[: len(self.run)]
        return replace(self, run=run).only(np.bincount(run)[run] > 1)

    def shifted(self, steps: int) -> np.ndarray:
        """Each sighting's index so many steps on, or that of the end of its run."""
        counts = np.bincount(self.run)
        ends = counts.cumsum()
        return np.clip(np.arange(len(self.run)) + steps, (ends - counts)[self.run], ends[self.run] - 1)

    def speeds(self, points: np.ndarray, back: int, on: int) -> np.ndarray:
        """0 where the run has no such stretch."""
        first, last = self.shifted(-back), self.shifted(on)
        seconds = self.time[last] - self.time[first]
        return length(points.take(last, axis=1) - points.take(first, axis=1)) / np.where(seconds, seconds, 1)


def motion_of(sightings: Sightings) -> Motion:
    runs = Runs(sightings.animal, sightings.recording, sightings.time, sightings.points, sightings.animal)
    if not len(steps := np.diff(runs.time)[np.diff(runs.run) == 0]):
        return Motion([], 0, 0, 0)
    step = float(np.median(steps))
    gap = max(LONGEST_GAP[0], LONGEST_GAP[1] * step)
    window = int(min(max(HALF_WINDOW[0] / step, HALF_WINDOW[1]), len(steps) + 1))
    runs = runs.broken_at(np.diff(runs.time) > _gaps(runs, gap))
    runs = _without_holds(runs)
    travel = _speed_of_travel(runs, window)
    runs, leaps = _without_leaps(runs, travel)
    if not len(runs.time):
        return Motion([], 0, leaps, 0)
    slowest = np.minimum(runs.speeds(runs.points, window, window), runs.speeds(runs.points, 1, 1))
    flying = slowest > REST * travel
    moments, seconds = [], 0.0
    for recording in np.unique(runs.recording):
        rows = runs.recording == recording
        seconds += np.ptp(runs.time[rows])
        share = (flying & rows).sum() / max(flying.sum(), 1)
        moments += _moments(runs.only(rows), flying[rows], max(HALF_STRIDE, step), share) if share else []
    return Motion(moments, seconds, leaps, 1 - float(flying.mean()))


def _gaps(runs: Runs, least: float) -> np.ndarray:
    """The longest gap to bridge at each step. Some loggers take their fixes less often than others."""
    starts = np.flatnonzero(np.diff(runs.run)) + 1
    times = np.split(runs.time, starts)
    usual = np.array([np.median(np.diff(time)) if len(time) > 10 else 0 for time in times])
    return np.maximum(least, LONGEST_GAP[1] * usual.repeat(list(map(len, times))))[1:]


def _without_holds(runs: Runs) -> Runs:
    """A logger that writes more often than it gets a fix repeats its last one. Those places are interpolated."""
    is_new = np.diff(runs.points, prepend=np.nan).any(axis=0) | (np.diff(runs.run, prepend=-1) != 0)
    fresh, held = np.flatnonzero(is_new), np.flatnonzero(~is_new)
    after = fresh.searchsorted(held)
    first, last = fresh[after - 1], fresh[np.minimum(after, len(fresh) - 1)]
    seconds = runs.time[last] - runs.time[first]
    is_stale = (last > held) & (runs.run[last] == runs.run[held]) & (seconds <= LONGEST_HOLD)
    held, first, last, seconds = (values[is_stale] for values in (held, first, last, seconds))
    points = runs.points.copy()
    points[:, held] += (points[:, last] - points[:, first]) * (runs.time[held] - runs.time[first]) / seconds
    return replace(runs, points=points)


def _speed_of_travel(runs: Runs, window: int) -> float:
    """A speed that the animals keep up when they move."""
    if not len(runs.time):
        return 0
    before, now, after = (runs.points.take(runs.shifted(steps), axis=1) for steps in (-1, 0, 1))
    points = np.clip(now, np.minimum(before, after), np.maximum(before, after))  # the median of three drops a spike
    pace = runs.speeds(points, window, window)
    paces = [pace, pace[runs.shifted(-2 * window)], pace[runs.shifted(2 * window)]]
    kept_up = np.minimum.reduce([*paces, runs.speeds(points, 2, 0), runs.speeds(points, 0, 2)])
    starts = np.flatnonzero(np.diff(runs.animal, prepend=-1))
    fastest = runs.animal[starts][np.argsort(-np.maximum.reduceat(kept_up, starts))]
    others = ~np.isin(runs.animal, fastest[: round(FASTEST_FEW * len(fastest))])
    travel = _busy_speed(kept_up[others])
    # If the others only jitter on the spot, the fastest few set the speed after all.
    return travel if travel > np.median(runs.speeds(runs.points, 0, 1)[others]) / 2 else _busy_speed(kept_up)


def _busy_speed(speeds: np.ndarray) -> float:
    """The median in which each speed counts by its square, so that a short flight outweighs a long rest."""
    speeds = np.sort(speeds)
    weights = np.square(speeds).cumsum()
    return float(speeds[weights.searchsorted(weights[-1] / 2)])


def _without_leaps(runs: Runs, travel: float) -> tuple[Runs, int]:
    """A single wrong place is dropped. Where an id passes to another animal, the run is broken."""
    onward = runs.speeds(runs.points, 0, 1)
    if not onward.any():
        return runs, 0
    fastest = LEAP * max(travel, float(np.median(onward[onward > 0])))
    spikes = (onward > fastest) & (np.roll(onward, 1) > fastest)
    runs = runs.only(~spikes)
    leaps = runs.speeds(runs.points, 0, 1)[:-1] > fastest
    return runs.broken_at(leaps), int(spikes.sum() + leaps.sum())


def _moments(runs: Runs, flying: np.ndarray, half: float, share: float) -> list[Moment]:
    """At times spread over one recording's time in flight. Animals need not be sighted at the same times."""
    times = np.unique(runs.time[flying])
    most = min(MOMENTS, max(SERIES_BOID_FRAMES // 5 * len(times) // flying.sum(), 12))
    times = times[np.linspace(0, len(times) - 1, min(int(np.ceil(most * share)), len(times))).round().astype(int)]
    starts = np.flatnonzero(np.diff(runs.run, prepend=-1))
    stops = np.append(starts[1:], len(runs.run))
    firsts, lasts = times.searchsorted(runs.time[starts]), times.searchsorted(runs.time[stops - 1], "right")
    pieces = []
    for start, stop, first, last in np.array([starts, stops, firsts, lasts]).T[lasts > firsts]:
        time, at = runs.time[start:stop], np.arange(first, last)
        at = at[np.interp(times[at], time, flying[start:stop]) > 0.5]
        # A tracker's smoothing distorts the very ends of a track.
        margin = min(HALF_STRIDE, (time[-1] - time[0]) / 4)
        middle = np.clip(times[at], time[0] + margin, time[-1] - margin)
        ends = np.clip([middle - half, middle, middle + half], time[0] + margin, time[-1] - margin)
        ends[1] = times[at]
        places = np.array([np.interp(ends, time, axis) for axis in runs.points[:, start:stop]])
        pieces.append(np.array([at, *places[:, 1], *(places[:, 2] - places[:, 0]) / (ends[2] - ends[0])]))
    seen = np.concatenate(pieces, axis=1)
    seen = seen[:, np.argsort(seen[0], kind="stable")]
    return [(part[1:4], part[4:]) for part in np.split(seen, np.flatnonzero(np.diff(seen[0])) + 1, axis=1)]
