"""The sightings of one or more files, together on one map."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import FlockError
from .sightings import Sightings
from .sources import files_of, read_file
from .table import NotTracksError

EARTH_RADIUS = 6_371_000
MUST_AGREE = {"is_on_globe": "longitude and latitude", "has_rate": "times, and not only frames"}


def load_sightings(paths: list[Path], fps: float | None, scale: float | None) -> tuple[Sightings, list[str]]:
    """In metres, with the names of the files that were passed over.

    `fps` is the rate of a frame column, and `scale` the metres in one unit of the coordinates.
    """
    read: dict[Path, tuple[Sightings, str]] = {}
    passed: dict[Path, NotTracksError] = {}
    contents: set[object] = set()
    for path in files_of(paths):
        try:
            found, video = read_file(path, fps, scale)
        except NotTracksError as error:
            passed[path] = error
            continue
        # A copy, or the same export in another format, would be a second animal in the same place.
        name = path.resolve().with_suffix("") if path.suffix in (".csv", ".npz") else path.resolve()
        fingerprints = {hash(found.points.tobytes() + found.time.tobytes()), name}
        if not fingerprints & contents:
            read[path] = found, video
        contents |= fingerprints
    if not read:
        raise passed[min(passed, key=lambda path: path.suffix.lower() in ("", ".txt"))]
    for quality, words in MUST_AGREE.items():
        if len(kinds := {getattr(found, quality): path for path, (found, _) in read.items()}) > 1:
            raise FlockError(f"{kinds[True]} has {words}, but {kinds[False]} does not. Give files of one kind")
    joined = _joined(read)
    return _on_a_map(joined, paths[0]) if joined.is_on_globe else joined, [path.name for path in passed]


def _joined(read: dict[Path, tuple[Sightings, str]]) -> Sightings:
    """Files of one animal each are one recording, unless they are of different videos or in folders of their own."""
    parts, folders = [found for found, _ in read.values()], Counter(path.parent for path in read)
    recordings: dict[object, int] = {}
    animals, recorded, count = [], [], 0
    for path, (found, video) in read.items():
        # Many animals that are in view together make a recording. GPS tracks meet or not by their place and time.
        is_whole = not found.is_on_globe and len(np.unique(found.time)) < 0.7 * len(found.time)
        source = path if is_whole else (path.parent if folders[path.parent] > 1 else None, video)
        numbers = [recordings.setdefault((source, at), len(recordings)) for at in range(found.recording.max() + 1)]
        recorded.append(np.array(numbers)[found.recording])
        animals.append(found.animal + count)
        count = animals[-1].max() + 1
    points, is_flat = np.concatenate([part.points for part in parts], axis=1), any(part.is_flat for part in parts)
    points[2] *= not is_flat
    return replace(
        parts[0],
        animal=np.concatenate(animals),
        recording=np.concatenate(recorded),
        time=np.concatenate([part.time for part in parts]),
        points=points,
        is_flat=not points[2].any(),
        unreadable=sum(part.unreadable for part in parts),
        repeated=sum(part.repeated for part in parts),
        reading=f"{len(parts):,} files; " * (len(parts) > 1) + parts[0].reading,
    )


def _on_a_map(sightings: Sightings, path: Path) -> Sightings:
    """East, north and up from the middle of the tracks. The earth stays round, so a long journey keeps its size."""
    if (usual := np.median(np.abs(sightings.points[:2]), axis=1))[0] > 360 or usual[1] > 90:
        raise FlockError(f"{path}: longitude {usual[0]:g} and latitude {usual[1]:g} must be in decimal degrees")
    east, north = np.radians(sightings.points[:2])
    east, middle = east - np.percentile(east, 50, method="lower"), np.median(north)
    radius = EARTH_RADIUS + sightings.points[2]
    outward, polar = radius * np.cos(north) * np.cos(east), radius * np.sin(north)
    points = [
        radius * np.cos(north) * np.sin(east),
        polar * np.cos(middle) - outward * np.sin(middle),
        polar * np.sin(middle) + outward * np.cos(middle) - EARTH_RADIUS,
    ]
    return replace(sightings, points=np.array(points))
