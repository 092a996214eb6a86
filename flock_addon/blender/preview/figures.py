"""Birds and trails as coloured triangles and lines, in metres."""

from dataclasses import dataclass

import numpy as np

from ...analysis.stand_ins import BIRD, BIRD_FACES, axes_of, bird_points, least_pixels
from ...shot.model import Shot
from .cache import FrameCache, Snapshot, Take, evenly
from .followers import followers, shown_counts

# Clear of the default theme's grey, and of the orange that means selected.
FLOCK_COLOURS = np.array([[0.25, 0.75, 1], [1, 0.45, 0.6], [0.65, 1, 0.4], [0.8, 0.62, 1], [1, 0.92, 0.4]], np.float32)
OUT_OF_DATE = np.array([0.62, 0.64, 0.68], np.float32)
BIRD_WHITENESS = np.array([1, 0.9, 0.7, 0.3, *[0.9, 0.9, 0.7, 0.4] * 2], np.float32)[:, None]
LEAST_PIXELS = 18
FEW, FEW_PIXELS = 3, 32  # a flock of so few, such as a falcon, is drawn larger
MOST_TRAILS, TRAIL_POINTS = 500, 16
PINNED = np.array([1.0, 0.85, 0.3, 0.95], np.float32)
MOST_PATHS, PATH_SECONDS, PATH_POINTS = 20, 12, 300


@dataclass(frozen=True)
class Figure:
    points: np.ndarray
    colours: np.ndarray  # RGBA for each point
    corners: np.ndarray  # pairs of indices for lines, or triples for triangles


def _colours(cache: FrameCache, take: Take, boids: np.ndarray) -> np.ndarray:
    if take is not cache.take:
        return np.tile(OUT_OF_DATE, (len(boids), 1))
    return FLOCK_COLOURS[take.flock[boids] % len(FLOCK_COLOURS)]


def frames_to_show(cache: FrameCache, frame: int) -> list[int]:
    """The current frame, and until the new take has got there, the furthest that it has got."""
    frame = cache.wrapped(frame)
    is_behind = cache.take is not None and cache.head < frame <= cache.take.frames[-1]
    return [at for at in (frame, *[cache.head] * is_behind) if at in cache.snapshots]


def birds(cache: FrameCache, frame: int, pixel: np.ndarray, shot: Shot | None = None) -> Figure:
    """The width of a pixel at a point is `pixel` · (x, y, z, 1). Far birds are drawn large enough to read.

    With the `shot`, some followers are drawn too, like their guides.
    """
    snapshot = cache.snapshots[frame]
    living, take = snapshot.living, snapshot.take
    groups = [(living, snapshot.positions[living], axes_of(snapshot.rotations[living]))]
    for guides, follower in followers(cache, frame, shot) if shot else ():
        groups.append((guides, follower.positions, axes_of(follower.rotations) * follower.scale[:, None, None]))
    crowd = len(take.span) + sum(shown_counts(take, shot) if shot else ())
    living, places, axes = map(np.concatenate, zip(*groups, strict=True))
    pixels = np.where(np.bincount(take.flock)[take.flock[living]] <= FEW, FEW_PIXELS, least_pixels(LEAST_PIXELS, crowd))
    points = bird_points(places, axes, take.span[living], pixel, pixels)
    colours = np.full((len(living), len(BIRD), 4), 1 if take is cache.take else 0.55, np.float32)
    colours[..., :3] = colour = _colours(cache, take, living)[:, None]
    if take is cache.take:
        colours[..., :3] += (1 - colour) * BIRD_WHITENESS
    faces = BIRD_FACES + len(BIRD) * np.arange(len(living), dtype=np.int32)[:, None, None]
    return Figure(points.reshape(-1, 3), colours.reshape(-1, 4), faces.reshape(-1, 3))


def trails(cache: FrameCache, frame: int, seconds: float) -> Figure:
    """Behind each bird, fading with age."""
    take = cache.snapshots[frame].take
    length = round(seconds * take.fps)
    frames = range(frame, frame - length - 1, -max(length // TRAIL_POINTS, 1))
    stretch = cache.stretches(map(cache.wrapped, frames))[0]
    fade = np.linspace(1, 0, len(frames))[: len(stretch)] ** 2
    return _lines(cache, stretch, MOST_TRAILS, 0.5 * fade)


def paths(cache: FrameCache, frame: int) -> list[Figure]:
    """Where a few boids have been and will go, so that one frame shows what a change does to the shot."""
    if not cache.snapshots:
        return []
    reach = round(PATH_SECONDS * next(iter(cache.snapshots.values())).take.fps)
    stride, frame = max(reach // PATH_POINTS, 1), cache.wrapped(frame)
    stretches = cache.stretches(range((frame - reach) // stride * stride, frame + reach, stride))
    return [_lines(cache, s, MOST_PATHS, np.full(len(s), 0.1 if s[0].take is cache.take else 0.08)) for s in stretches]


def pinned_trails(cache: FrameCache) -> list[Figure]:
    if not (take := cache.take) or not len(take.pinned):
        return []
    return [lines(np.array([cache.snapshots[frame].positions[take.pinned] for frame in take.frames]), PINNED)]


def _lines(cache: FrameCache, stretch: list[Snapshot], most: int, opacity: np.ndarray) -> Figure:
    take = stretch[0].take
    boids = evenly(take.flock, most)
    points = np.array([snapshot.positions[boids] for snapshot in stretch])
    colours = np.empty((*points.shape[:2], 4), np.float32)
    colours[..., :3], colours[..., 3] = _colours(cache, take, boids), opacity[:, None]
    return lines(points, colours)


def lines(points: np.ndarray, colours: np.ndarray) -> Figure:
    """Through points that are frames × boids × 3, and NaN where a boid is absent."""
    is_there, colours = ~np.isnan(points[..., 0]), np.broadcast_to(colours, (*points.shape[:2], 4))
    starts = np.flatnonzero(is_there[:-1] & is_there[1:])
    pairs = np.column_stack([starts, starts + points.shape[1]])
    return Figure(np.nan_to_num(points).reshape(-1, 3), colours.reshape(-1, 4), pairs)
