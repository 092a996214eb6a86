"""Path following: a boid seeks its carrot, a point ahead on the line. That only advances, so lines may cross."""

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import dot, length, unit
from ..clock import STEP

MOST_SAMPLES = 100_000
ARC_STEPS = 12  # of a smoothed line, from one point to the next


def lead_of(flock: Flock) -> float:
    """How far ahead the carrot is held."""
    return max(1.6 * flock.turning_radius, 0.3 * flock.speed)


class Line:
    """Evenly sampled, and straight on beyond its ends unless it is closed. Any rows after z are sampled too."""

    def __init__(self, points: np.ndarray, spacing: float, closed: bool = False) -> None:
        points = np.concatenate([points, points[:, :1]], axis=1) if closed else points
        along = np.concatenate([[0], np.cumsum(length(np.diff(points[:3])))])
        self.length, self.closed = float(along[-1]), closed
        self.given = along  # how far along each of the points is
        self.distances = np.linspace(0, self.length, int(np.clip(self.length / spacing, 8, MOST_SAMPLES)) + 1)
        self.samples = np.array([np.interp(self.distances, along, row) for row in points])
        self.tangents = unit(np.gradient(self.samples[:3], axis=1))

    def at(self, distance: np.ndarray, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The samples (or other `rows`) and tangents that far along."""
        within = distance % self.length if self.closed else np.clip(distance, 0, self.length)
        place = within / self.distances[1]
        before = np.minimum(place.astype(np.intp), len(self.distances) - 2)
        rows, tangent = self.samples if rows is None else rows, self.tangents.take(before, axis=1)
        values = rows.take(before, axis=1)
        values += (rows.take(before + 1, axis=1) - values) * (place - before)
        if not self.closed:
            values[:3] += tangent * (distance - within)
        return values, tangent


def chase(
    offset: np.ndarray, tangent: np.ndarray, flock: Flock, lead: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """From the offset to its carrot, which is held `lead` ahead: each boid's way, and how far to move the carrot on."""
    distance = length(offset)
    # One that an obstacle has turned aside has still got on, if it has drawn level with the carrot.
    shortfall = np.maximum(lead - distance, np.where(distance < 4 * lead, 0.5 * lead - dot(offset, tangent), 0))
    way = unit(offset) * (2 * flock.speed / np.clip(distance, lead, 2 * lead))
    return way, np.clip(shortfall, 0, 4 * flock.speed * STEP)


def smoothed(points: np.ndarray, closed: bool) -> np.ndarray:
    """A curve through the points, with tangents in step with each side so that uneven points make no loops."""
    padded = (
        np.pad(points, ((0, 0), (1, 2)), "wrap")
        if closed
        else np.pad(points, ((0, 0), (1, 1)), "reflect", reflect_type="odd")
    )
    chords = np.diff(padded)
    sizes = length(chords[:3]) + 1e-9
    slopes = (chords[:, :-1] / sizes[:-1] + chords[:, 1:] / sizes[1:]) / 2
    start, end, size = padded[:, 1:-2, None], padded[:, 2:-1, None], sizes[1:-1, None]
    t = np.arange(ARC_STEPS) / ARC_STEPS
    out, into = slopes[:, :-1, None] * size * 1.15, slopes[:, 1:, None] * size * 1.15
    curve = start + (end - start) * t * t * (3 - 2 * t) + out * t * (1 - t) ** 2 - into * t * t * (1 - t)
    return np.concatenate([curve.reshape(len(points), -1), padded[:, -2:-1]], axis=1)
