"""The measures of a flight that has no shot, or of real tracks, taken as the report takes them."""

import os
from collections.abc import Iterable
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
from .tracks.loading import load_sightings
from .tracks.motion import Moment, Motion, motion_of
from .tracks.sightings import Sightings
from .tracks.sources import is_flight_file

Paths = AnyPath | Iterable[AnyPath]
RATE, SCALE = Number(0.001, 100_000), Number(1e-9, 1e6, "m")
# With no unit given, more than this is not believed to be in metres: of any tracks, and of those that fit a picture.
BELIEVED, BELIEVED_OF_PICTURE, PICTURE_SIZE = {"speed": 100}, {"speed": 40, "spacing": 20}, 10_000


@dataclass(frozen=True)
class Reference:
    measures: dict[str, float]  # only those for which there are enough animals
    notes: list[str]


def reference_of(path: Paths, fps: float | None = None, scale: float | None = None) -> Reference:
    """Of a flight file's first flock, or of the tracks in a file, in several files or in a folder."""
    fps = None if fps is None else RATE.read(fps, "fps")
    scale = None if scale is None else SCALE.read(scale, "scale")
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else list(map(Path, path))
    if not paths:
        raise FlockError("No file is given; choose a flight file, tracking files or their folder")
    if len(paths) == 1 and is_flight_file(paths[0]):
        return _of_flight(paths[0], fps, scale)
    return _of_tracks(paths, fps, scale)


def _of_flight(path: Path, fps: float | None, scale: float | None) -> Reference:
    flight = load_flight(path)
    flight, columns = replace(flight, fps=fps or flight.fps), np.flatnonzero(flight.flock == flight.flock.min())
    rows = sampled_rows(flight, columns, SERIES_BOID_FRAMES).tolist()
    moments = [motion(flight, on_the_move(flight, columns, row), row) for row in rows]
    moments = [(points * (scale or 1), velocities * (scale or 1)) for points, velocities in moments]
    return _measured(str(path), moments, [f"{len(columns):,} boids at {flight.fps:g} fps"])


def _of_tracks(paths: list[Path], fps: float | None, scale: float | None) -> Reference:
    name = str(paths[0]) + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    sightings, passed = load_sightings(paths, fps, scale)
    moved = motion_of(sightings)
    reference = _measured(name, moved.moments, _notes(sightings, moved, passed))
    if not sightings.has_rate:
        del reference.measures["speed"]
    if not reference.measures:
        raise FlockError(f"{name}: one animal has only a speed, and that needs the frame rate (--fps)")
    if not sightings.has_unit:
        low, high = np.percentile(sightings.points, [1, 99])
        fits_picture = sightings.is_flat and low >= -1 and high < PICTURE_SIZE
        for measure, most in (BELIEVED_OF_PICTURE if fits_picture else BELIEVED).items():
            if (value := reference.measures.get(measure, 0)) > most:
                cause = f"it gives no unit, and in metres its {measure} is {value:,.0f}, which no flock has"
                raise FlockError(f"{name}: {cause}. Give the scale: the metres in one pixel or other unit (--scale)")
    return reference


def _notes(sightings: Sightings, moved: Motion, passed: list[str]) -> list[str]:
    count, lasting = len(np.unique(sightings.animal)), f" over {moved.seconds:,.1f} s" * sightings.has_rate
    notes = [f"{count:,} track{'s' * (count != 1)}{lasting}, by {sightings.reading}"]
    glitches = {
        "unreadable row": sightings.unreadable,
        "repeated time stamp": sightings.repeated,
        "impossible jump": moved.leaps,
    }
    if skipped := [f"{number:,} {kind}{'s' * (number > 1)}" for kind, number in glitches.items() if number]:
        notes.append(f"Skipped {', '.join(skipped)}")
    if passed:
        notes.append(
            f"No tracks were read from {', '.join(passed[:5])}" + f" and {len(passed) - 5} more" * (len(passed) > 5)
        )
    if moved.resting >= 0.02:
        notes.append(f"The animals rest for {moved.resting:.0%} of the time, which is left out")
    if not sightings.has_rate:
        notes.append("Speed is left out, since the tracks count frames. Give their frame rate (--fps) to match it")
    return notes + ["The tracks have no z, so speed and spacing are as seen in their plane"] * sightings.is_flat


def _measured(name: str, moments: list[Moment], notes: list[str]) -> Reference:
    if not (counts := [points.shape[1] for points, _ in moments if points.size]):
        raise FlockError(f"{name}: no animal is seen moving for long enough to have a speed")
    notes = [f"{name}: {notes[0]}", *notes[1:]]
    if max(counts) == 1:
        notes.append("No two animals are seen at the same time, so spacing and polarisation are left out")
    elif (usual := np.median(counts)) < 5:
        notes.append(f"Only about {usual:.0f} are in view at once, so spacing and polarisation are rough")
    found = medians(_series(moments))
    return Reference({key: value for key, value in found.items() if np.isfinite(value) and key != "group_share"}, notes)


def _series(moments: list[Moment]) -> Series:
    """The report finds groups by the flock's own spacing, so a stand-in is given that of the animals."""
    gaps = [1.0]
    if crowds := [points for points, _ in moments if points.shape[1] > 1]:
        few = crowds[:: len(crowds) // 8 or 1]
        gaps = [np.sort(length(one - point[:, None]))[1] for one in few for point in one.T[:: one.shape[1] // 8 or 1]]
    flock = replace(plain_flock("bat"), spacing=3, radius=max(float(np.median(gaps)), 1e-4) / 6)
    found = [{"flying": moment[0].shape[1], **measures_of(flock, *moment, correlated=False)} for moment in moments]
    return Series.of(np.arange(len(moments)), found)
