"""The measures of a flight that has no shot, or of real tracks, taken as the report takes them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import FlockError
from ..files import AnyPath
from ..flight.file import load_flight
from ..shot.flocks import plain_flock
from ..shot.kinds import Number
from ..spatial.vectors import length
from .over_time import SERIES_BOID_FRAMES, Series, measures_of, motion, on_the_move, sampled_rows
from .summary import medians
from .tracks import Tracks, load_tracks

Moment = tuple[np.ndarray, np.ndarray]  # places and velocities, 3 × N
MOMENTS = 600  # tracks may have few animals in view at once, so they get more than a flight does
HALF_STRIDE = 1 / 24  # seconds before and after a moment, over which velocity is taken; less would measure the noise
LONGEST_GAP = 0.5, 3.5  # that is bridged: in seconds, or in the usual steps if that is more
RATE, SCALE = Number(0.001, 100_000), Number(1e-9, 1e6, "m")


@dataclass(frozen=True)
class Reference:
    measures: dict[str, float]  # those that it has animals enough for
    notes: list[str]


def reference_of(path: AnyPath, fps: float | None = None, scale: float | None = None) -> Reference:
    """Of a flight file's first flock, or of a CSV file's tracks."""
    fps, scale = (
        None if v is None else kind.read(v, n) for v, kind, n in ((fps, RATE, "fps"), (scale, SCALE, "scale"))
    )
    unknown = ["group_share"]
    if Path(path).suffix.lower() == ".npz":
        flight = load_flight(path)
        flight, columns = replace(flight, fps=fps or flight.fps), np.flatnonzero(flight.flock == flight.flock.min())
        rows = sampled_rows(flight, columns, SERIES_BOID_FRAMES).tolist()
        moments = [motion(flight, on_the_move(flight, columns, row), row) for row in rows]
        moments = [(points * (scale or 1), velocities * (scale or 1)) for points, velocities in moments]
        weights = None
        notes = [f"{path}: {len(columns):,} boids at {flight.fps:g} fps"]
    else:
        tracks = load_tracks(path, fps, scale)
        moments = moments_of(tracks)
        weights = np.array([points.shape[1] for points, _ in moments])  # a chance pair says less than a crowd
        lasting = f" over {tracks.time.max():,.1f} s" * tracks.has_rate
        notes = [f"{path}: {len(np.unique(tracks.animal)):,} tracks{lasting}, by {tracks.reading}"]
        if not tracks.has_rate:
            unknown.append("speed")
            notes.append("Speed is left out, since the tracks count frames. Give their frame rate (--fps) to match it")
        notes += ["The tracks have no z, so speed and spacing are as seen in their plane"] * tracks.is_flat
    if not (counts := [points.shape[1] for points, _ in moments if points.size]):
        raise FlockError(f"{path}: no animal is seen for long enough to have a speed")
    if (usual := np.median(counts)) < 5:
        notes.append(f"Only about {usual:.0f} are in view at once, so spacing and polarisation are rough")
    measures = {name: value for name, value in medians(_series(moments), weights).items() if name not in unknown}
    return Reference({name: value for name, value in measures.items() if np.isfinite(value)}, notes)


def moments_of(tracks: Tracks) -> list[Moment]:
    """At times spread over the sightings. Animals need not be sighted at the same times."""
    steps = np.diff(tracks.time)[np.diff(tracks.animal) == 0]
    if not len(steps):
        return []
    step, times = float(np.median(steps)), np.unique(tracks.time)
    most = min(MOMENTS, len(times), max(SERIES_BOID_FRAMES * len(times) // len(tracks.time), 12))
    times = times[np.linspace(0, len(times) - 1, most).round().astype(int)]
    gap, half = max(LONGEST_GAP[0], LONGEST_GAP[1] * step), max(HALF_STRIDE, step)
    breaks = np.flatnonzero((np.diff(tracks.animal) != 0) | (np.diff(tracks.time) > gap)) + 1
    pieces = [np.zeros((7, 0))]
    for time, points in zip(np.split(tracks.time, breaks), np.split(tracks.points, breaks, axis=1), strict=True):
        if len(time) > 1 and len(at := np.arange(times.searchsorted(time[0]), times.searchsorted(time[-1], "right"))):
            # A tracker's smoothing distorts the very ends of a track.
            margin = min(HALF_STRIDE, (time[-1] - time[0]) / 4)
            middle = np.clip(times[at], time[0] + margin, time[-1] - margin)
            ends = np.clip([middle - half, middle, middle + half], time[0] + margin, time[-1] - margin)
            ends[1] = times[at]
            before, now, after = np.array([np.interp(ends, time, axis) for axis in points]).transpose(1, 0, 2)
            pieces.append(np.array([at, *now, *(after - before) / (ends[2] - ends[0])]))
    seen = np.concatenate(pieces, axis=1)
    seen = seen[:, np.argsort(seen[0], kind="stable")]
    return [(own[1:4], own[4:]) for own in np.split(seen, np.flatnonzero(np.diff(seen[0])) + 1, axis=1)]


def _series(moments: list[Moment]) -> Series:
    """The report finds groups by the flock's own spacing, so a stand-in is given that of the animals."""
    gaps = [1.0]
    if crowds := [points for points, _ in moments if points.shape[1] > 1]:
        few = crowds[:: len(crowds) // 8 or 1]
        gaps = [np.sort(length(own - point[:, None]))[1] for own in few for point in own.T[:: own.shape[1] // 8 or 1]]
    flock = replace(plain_flock("bat"), spacing=3, radius=max(float(np.median(gaps)), 1e-4) / 6)
    return Series.of(np.arange(len(moments)), [measures_of(flock, *moment, correlated=False) for moment in moments])
