"""Keep Off the Lens: a ball that the camera carries. As an obstacle, it is steered round and never entered."""

from functools import cache
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from .model import Shot

GROWING_SECONDS = 1.5  # before a cut, the ball swells from nothing, and after it shrinks again
LEAST_SHARE = 0.01
JUMP = 5  # a move this many times as long as those before and after it is a cut
FENCE_SIDES = 16
SUFFIX = " lens clearance"


class SetUp(NamedTuple):
    """A camera between two cuts."""

    name: str
    frames: np.ndarray
    places: np.ndarray  # one row for each of the frames
    start: float
    end: float


def cut_at_jumps(whole: SetUp, clearance: float) -> list[SetUp]:
    """One camera may be keyed to leap from shot to shot, and its ball must not sweep the flock as it does."""
    strides = np.pad(np.linalg.norm(np.diff(whole.places, axis=0), axis=1), 1)
    leaps = 1 + np.flatnonzero(strides[1:-1] > np.maximum(JUMP * np.maximum(strides[:-2], strides[2:]), clearance))
    times = np.clip([-np.inf, *whole.frames[leaps], np.inf], whole.start, whole.end).tolist()
    pieces = zip(np.split(whole.frames, leaps), np.split(whole.places, leaps), times, times[1:], strict=False)
    return [SetUp(whole.name, *piece) for piece in pieces if piece[2] < piece[3]]


def obstacles_for(set_up: SetUp, clearance: float, shot: Shot) -> list[dict[str, Any]]:
    """In the shot file's form. Walkers would climb a ball, so they get a fence."""
    if set_up.end <= shot.frame_start or set_up.start > shot.frame_end:
        return []
    growing = GROWING_SECONDS * shot.fps
    shares: dict[float, float] = {}
    if set_up.start > shot.frame_start:
        shares |= {set_up.start - 1 - growing: LEAST_SHARE, set_up.start - 1: 1.0}
    if set_up.end <= shot.frame_end:
        shares |= {set_up.end: 1.0, set_up.end + growing: LEAST_SHARE}
    moves = (set_up.places != set_up.places[0]).any()
    location = dict(zip(set_up.frames.tolist(), set_up.places, strict=True)) if moves else set_up.places[0]
    obstacles = []
    for walks, (points, faces) in ((False, _ball()), (True, _fence())):
        if flocks := [flock.name for flock in shot.flocks if flock.abilities.on_ground == walks]:
            full = np.round(points * clearance, 6)
            vertices = {frame: np.round(full * share, 6) for frame, share in shares.items()} or full
            about = {"name": set_up.name + SUFFIX, "flocks": flocks}
            obstacles.append(about | {"location": location, "vertices": vertices, "faces": faces})
    return obstacles


def _fence() -> tuple[np.ndarray, np.ndarray]:
    at = np.arange(FENCE_SIDES)
    ring = np.exp(2j * np.pi * at / FENCE_SIDES) / np.cos(np.pi / FENCE_SIDES)
    points = np.array([[point.real, point.imag, height] for height in (-1, 1) for point in ring])
    onward = (at + 1) % FENCE_SIDES
    return points, np.array([at, onward, onward + FENCE_SIDES, at + FENCE_SIDES]).T


@cache
def _ball() -> tuple[np.ndarray, np.ndarray]:
    """An icosahedron with each face split in four, whose faces all lie outside the unit sphere."""
    golden = (1 + 5**0.5) / 2
    corners = np.array([np.roll([0, a, b * golden], by) for a, b, by in product((-1, 1), (-1, 1), range(3))])
    edges = [pair for pair in combinations(range(12), 2) if np.linalg.norm(np.subtract(*corners[[*pair]])) < 2.1]
    middle = {pair: 12 + at for at, pair in enumerate(edges)}
    points = np.concatenate([corners, corners[np.array(edges)].mean(axis=1)])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    pieces = []
    for a, b, c in combinations(range(12), 3):
        if {(a, b), (b, c), (a, c)} <= middle.keys():
            ab, bc, ac = middle[a, b], middle[b, c], middle[a, c]
            pieces += [(a, ab, ac), (b, bc, ab), (c, ac, bc), (ab, bc, ac)]
    faces = np.array(pieces)
    first, second, third = points[faces].transpose(1, 0, 2)
    normals = np.cross(second - first, third - first)
    heights = (normals * first).sum(axis=1) / np.linalg.norm(normals, axis=1)
    return points / np.abs(heights).min(), np.where(heights[:, None] > 0, faces, faces[:, ::-1])
