"""The shape and order of a flock at one moment. Points and velocities are 3 × N."""

import numpy as np

from ..spatial.neighbours import Sight, nearest_in_view
from ..spatial.vectors import dot, length, unit

LINKS = 12  # each boid is joined to at most this many of its nearest, when groups are found
CORRELATED_BOIDS = 800  # pairs are taken among this many
CORRELATION_BINS = 40
EXTENT_DIRECTIONS = 64


def nearest(points: np.ndarray, count: int, within: float, guess: float) -> np.ndarray:
    """Indices, count × points. A point's own index fills the places that nobody takes."""
    centred = (points - points.mean(axis=1, keepdims=True)).astype(np.float32)
    return nearest_in_view(centred, centred, Sight(count, within), np.full(points.shape[1], guess, np.float32))


def nearest_distances(points: np.ndarray, links: np.ndarray, gap: float) -> np.ndarray:
    """To each point's nearest neighbour, also for the strays that have no link within the gap."""
    other = links[0].copy()
    strays = other == np.arange(len(other))
    if strays.any():
        centred = (points - points.mean(axis=1, keepdims=True)).astype(np.float32)
        sight = Sight(1, 2.1 * float(length(centred).max()))
        other[strays] = nearest_in_view(centred, centred, sight, np.full(len(other), 2 * gap), strays)[0, strays]
    return length(points.take(other, axis=1) - points)


def largest_group(links: np.ndarray) -> np.ndarray:
    """Which points belong to the largest set that links join, whichever way they run."""
    root = np.arange(links.shape[1])
    first, second = np.tile(root, len(links)), links.ravel()
    while (apart := first != second).any():
        first, second = first[apart], second[apart]
        root[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(higher := root[root], root):
            root = higher
        first, second = root[first], root[second]
    return root == np.bincount(root).argmax()


def polarisation(velocities: np.ndarray) -> float:
    """1 when all fly one way, and near 0 in a swarm."""
    return float(length(unit(velocities).mean(axis=1)))


def axes(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The widths, thinnest first, of an evenly filled ellipsoid with this spread, and how upright the first is."""
    variances, directions = np.linalg.eigh(np.cov(points, bias=True))
    return 2 * np.sqrt(5 * np.maximum(variances, 0)), float(abs(directions[2, 0]))


def extent(points: np.ndarray) -> float:
    """The greatest distance between two points, sought among the outermost in many directions."""
    turns = np.arange(EXTENT_DIRECTIONS) * np.pi * (3 - np.sqrt(5))
    heights = (np.arange(EXTENT_DIRECTIONS) + 0.5) / EXTENT_DIRECTIONS
    rings = np.sqrt(1 - heights**2)
    depths = np.array([rings * np.cos(turns), rings * np.sin(turns), heights]).T @ points
    outermost = points[:, np.concatenate([depths.argmin(axis=1), depths.argmax(axis=1)])]
    return float(length(outermost[:, :, None] - outermost[:, None]).max())


def correlation_length(points: np.ndarray, velocities: np.ndarray, size: float) -> float:
    """The distance at which boids' departures from the mean velocity stop agreeing. NaN if there are none."""
    departures = velocities - velocities.mean(axis=1, keepdims=True)
    # Below this share, departures are only the rounding of stored positions.
    if not size or dot(departures, departures).mean() <= 1e-7 * dot(velocities, velocities).mean():
        return np.nan
    chosen = np.random.default_rng(0).permutation(points.shape[1])[:CORRELATED_BOIDS]
    points, departures = points[:, chosen].astype(np.float32), departures[:, chosen].astype(np.float32)
    distance, agreement = length(points[:, :, None] - points[:, None]), dot(departures[:, :, None], departures[:, None])
    # Bin 0 holds each boid with itself, so the curve always starts above zero.
    bins = np.ceil(distance.ravel() * np.float32(CORRELATION_BINS / size)).astype(np.intp)
    bins = _merged(np.bincount(bins), 2 * len(chosen))[bins]
    pairs = np.bincount(bins)
    where, curve = (np.bincount(bins, values.ravel())[pairs > 0] / pairs[pairs > 0] for values in (distance, agreement))
    after = int(np.argmax(curve <= 0))
    return float(np.interp(0, curve[[after, after - 1]], where[[after, after - 1]])) if after else np.nan


def _merged(pairs: np.ndarray, fewest: int) -> np.ndarray:
    """New numbers for bins past the first, so that each holds enough pairs and no chance one ends the curve."""
    numbers, number, held = [0], 1, 0
    for count in pairs[1:].tolist():
        numbers.append(number)
        number, held = (number + 1, 0) if held + count >= fewest else (number, held + count)
    return np.array(numbers)
