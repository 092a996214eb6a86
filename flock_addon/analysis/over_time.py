"""Measures of a flight over time, a flock at a time."""

from dataclasses import dataclass, fields

import numpy as np

from ..flight.arrays import Flight, has_landed
from ..shot.flocks import Flock
from ..shot.model import Shot
from ..spatial.vectors import GRAVITY, dot, length
from . import structure

MOST_SAMPLES, FEWEST_SAMPLES = 120, 12
SERIES_BOID_FRAMES = 1_500_000
FEWEST_IN_SHAPE = 5
CROWD = 10  # a few stragglers say less than a flock, so a frame counts once for each boid up to this many
STRAY = 4  # a stray is over this many times further from its nearest flockmate than the median boid is


@dataclass(frozen=True)
class Series:
    """One value for each sampled frame, of the boids that are not perched; NaN where they are too few.

    Speed, polarisation and spacing leave out strays.
    """

    frames: np.ndarray
    flying: np.ndarray  # how many
    speed: np.ndarray  # m/s, the mean
    pull: np.ndarray  # g, the 99th percentile of acceleration
    polarisation: np.ndarray
    spacing: np.ndarray  # m, the mean distance to the nearest flockmate
    crowding: np.ndarray  # the share that have a flockmate within a wingspan
    group_share: np.ndarray  # the largest group's share of the flock; all that follows is of that group
    group_polarisation: np.ndarray
    thickness: np.ndarray  # m, its three axes
    width: np.ndarray
    length: np.ndarray
    levelness: np.ndarray  # 1 when the thin axis is upright, 0 when it lies level
    extent: np.ndarray  # m, between the two boids furthest apart
    correlation_length: np.ndarray  # m
    correlation_share: np.ndarray  # of the extent

    @classmethod
    def of(cls, frames: np.ndarray, moments: list[dict[str, float]]) -> "Series":
        return cls(frames, *(np.array([at.get(item.name, np.nan) for at in moments]) for item in fields(cls)[1:]))

    def counted(self, values: np.ndarray) -> np.ndarray:
        """The known values, each as many times as its frame counts."""
        known = np.isfinite(values)
        times = np.minimum(self.flying[known], CROWD).astype(int)
        return values[known].repeat(times // max(np.gcd.reduce(times), 1))

    def over_thickness(self, axis: np.ndarray) -> np.ndarray:
        """A group that lies exactly in a plane has no ratio of axes."""
        return axis / np.where(self.thickness > 1e-3 * self.length, self.thickness, np.nan)


def sampled_rows(flight: Flight, columns: np.ndarray, boid_frames: int) -> np.ndarray:
    """Rows spread evenly over those on which any of these boids is alive; a larger flock gets fewer."""
    rows = np.flatnonzero([alive[columns].any() for alive in flight.alive])
    wanted = min(max(boid_frames // max(len(columns), 1), FEWEST_SAMPLES), MOST_SAMPLES, len(rows))
    return rows[np.linspace(0, len(rows) - 1, wanted).round().astype(int)]


def on_the_move(flight: Flight, columns: np.ndarray, row: int) -> np.ndarray:
    return columns[flight.alive[row, columns] & ~has_landed(flight.state[row, columns])]


def places(flight: Flight, columns: np.ndarray, row: int) -> np.ndarray:
    """3 × N."""
    return np.array(flight.positions[row].take(columns, axis=0).T, float, order="C")


def series(shot: Shot, flight: Flight, index: int, rows: np.ndarray | None = None, correlated: bool = True) -> Series:
    """Of the flock with this index. `rows` count from 0 at the flight's first frame; by default they are sampled.

    The correlation length is most of the cost.
    """
    columns = np.flatnonzero(flight.flock == index)
    rows = sampled_rows(flight, columns, SERIES_BOID_FRAMES) if rows is None else np.asarray(rows)
    moments = [_moment(shot.flocks[index], flight, columns, row, correlated) for row in rows.tolist()]
    return Series.of(rows + flight.frame_start, moments)


def peak_pull(flight: Flight, index: int) -> tuple[float, int] | None:
    """The hardest acceleration of any boid on any frame, in g, and its frame. None if none lives for three frames."""
    columns = np.flatnonzero(flight.flock == index)
    peaks = [_pulls(flight, columns, row).max(initial=-1) for row in range(len(flight.alive))]
    return (float(max(peaks)), int(np.argmax(peaks)) + flight.frame_start) if max(peaks) >= 0 else None


def hardest_pulled(flight: Flight, index: int, row: int) -> np.ndarray | None:
    """The place of the flock's boid that accelerates most on that row."""
    columns = np.flatnonzero(flight.flock == index)
    pulls = _pulls(flight, columns, row)
    return flight.positions[row, _steady(flight, columns, row)[pulls.argmax()]] if len(pulls) else None


def _steady(flight: Flight, columns: np.ndarray, row: int) -> np.ndarray:
    return columns[flight.alive[row - 1 : row + 2, columns].all(axis=0)]


def _pulls(flight: Flight, columns: np.ndarray, row: int) -> np.ndarray:
    if not 0 < row < len(flight.alive) - 1:
        return np.zeros(0)
    before, now, after = flight.positions[row - 1 : row + 2].take(_steady(flight, columns, row), axis=1)
    change = ((after - now) - (now - before)).T
    return np.sqrt(dot(change, change)) * (flight.fps**2 / GRAVITY)


def _moment(flock: Flock, flight: Flight, columns: np.ndarray, row: int, correlated: bool) -> dict[str, float]:
    columns = on_the_move(flight, columns, row)
    found: dict[str, float] = {"flying": len(columns)}
    if len(pulls := _pulls(flight, columns, row)):
        found["pull"] = float(np.percentile(pulls, 99))
    return found | measures_of(flock, *motion(flight, columns, row), correlated)


def motion(flight: Flight, columns: np.ndarray, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Places and velocities, 3 × N: over the frames on either side, or on the one side where the boid lives."""
    earlier, later = max(row - 1, 0), min(row + 1, len(flight.alive) - 1)
    first, last = (np.where(flight.alive[other, columns], other, row) for other in (earlier, later))
    columns, first, last = (values[last > first] for values in (columns, first, last))
    strides = flight.positions[last, columns].astype(float) - flight.positions[first, columns]
    return places(flight, columns, row), np.ascontiguousarray(strides.T) * (flight.fps / (last - first))


def measures_of(flock: Flock, points: np.ndarray, velocities: np.ndarray, correlated: bool) -> dict[str, float]:
    """At one moment, as far as there are boids enough."""
    found = {"speed": float(length(velocities).mean())} if points.size else {}
    return found | (_structure(flock, points, velocities, correlated) if points.shape[1] > 1 else {})


def _structure(flock: Flock, points: np.ndarray, velocities: np.ndarray, correlated: bool) -> dict[str, float]:
    gap = flock.span * max(10, 3 * flock.spacing)
    links = structure.nearest(points, structure.LINKS, gap, 1.5 * flock.spacing * flock.span)
    distances, group = structure.nearest_distances(points, links, gap), structure.largest_group(links)
    together = distances <= (STRAY * np.percentile(distances, 50, method="lower") or np.inf)
    found = {
        "speed": float(length(velocities[:, together]).mean()),
        "polarisation": structure.polarisation(velocities[:, together]),
        "spacing": float(distances[together].mean()),
        "crowding": float((distances < flock.span).mean()),
        "group_share": float(group.mean()),
    }
    if group.sum() < FEWEST_IN_SHAPE:
        return found
    points, velocities = points[:, group] - points[:, group].mean(axis=1, keepdims=True), velocities[:, group]
    (widths, levelness), extent = structure.axes(points), structure.extent(points)
    reach = structure.correlation_length(points, velocities, extent) if correlated else np.nan
    return found | {
        "group_polarisation": structure.polarisation(velocities),
        **dict(zip(("thickness", "width", "length"), widths.tolist(), strict=True)),
        "levelness": levelness,
        "extent": extent,
        "correlation_length": reach,
        "correlation_share": reach / extent if extent else np.nan,
    }
