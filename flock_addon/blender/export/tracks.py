"""Tracks: arrays with a location, a quaternion and a scale on their last axis, and frames on the one before."""

import numpy as np

from ...spatial import quaternions
from ..bake.keyframes import EARLY_BIRTH

LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
UNMOVED = np.array([0, 0, 0, 1, 0, 0, 0, 1, 1, 1], np.float32)
BATCH = 50_000  # transforms that are worked on at once
JUMP = 0.02  # of a frame. Blender's importers merge keys that are closer


def matrices_of(tracks: np.ndarray) -> np.ndarray:
    parts = tracks.reshape(-1, 10).T.astype(float)
    turns = parts[ROTATION] / np.maximum(np.linalg.norm(parts[ROTATION], axis=0), 1e-20)
    matrices = np.zeros((4, 4, parts.shape[1]))
    matrices[:3, :3], matrices[:3, 3], matrices[3, 3] = quaternions.matrix_of(turns) * parts[SCALE], parts[LOCATION], 1
    return matrices.transpose(2, 0, 1).reshape(*tracks.shape[:-1], 4, 4)


def tracks_of(matrices: np.ndarray) -> np.ndarray:
    """As Blender's `decompose`: a slant is lost, and a mirrored matrix has three negative scales."""
    parts = np.ascontiguousarray(matrices.reshape(-1, 4, 4).transpose(1, 2, 0))
    axes = parts[:3, :3]
    is_mirrored = (np.cross(axes[:, 0], axes[:, 1], axis=0) * axes[:, 2]).sum(axis=0) < 0
    scales = np.linalg.norm(axes, axis=0) * np.where(is_mirrored, -1, 1)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = axes / np.where(scales == 0, 1, scales)
    # Each row is the quaternion times one of its parts. The largest part gives the most exact one.
    rows = np.array([
        [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
    ])  # fmt: skip
    turns = quaternions.normalised(rows[rows.diagonal().argmax(axis=1), :, np.arange(len(xx))].T)
    return np.concatenate([parts[:3, 3], turns, scales]).T.astype(np.float32).reshape(*matrices.shape[:-2], 10)


def place(tracks: np.ndarray, parents: np.ndarray) -> None:
    """Moves boids × frames from their parent's space to the world's. It has a matrix on each frame."""
    if not (parents == np.eye(4)).all():
        for batch in batches_of(tracks):
            batch[:] = tracks_of(parents @ matrices_of(batch))


def batches_of(tracks: np.ndarray) -> list[np.ndarray]:
    step = max(BATCH // tracks.shape[1], 1)
    return [tracks[first : first + step] for first in range(0, len(tracks), step)]


def y_up(tracks: np.ndarray) -> np.ndarray:
    """For a file in which the meshes too have Y up."""
    return tracks[..., [0, 2, 1, 3, 4, 6, 5, 7, 9, 8]] * np.array([1, 1, -1, 1, 1, 1, -1, 1, 1, 1], np.float32)


def prepare(tracks: np.ndarray, present: np.ndarray, metres: float) -> None:
    """Makes boids × frames as files need them: in metres, with no jumps in sign, and of no size while absent."""
    for boid in np.flatnonzero(~present.all(axis=1)).tolist():
        tracks[boid] = tracks[boid, _rows_while_absent(present[boid])]
    tracks[..., LOCATION] *= metres
    tracks[..., SCALE] *= (present * np.float32(metres))[..., None]
    for batch in batches_of(tracks):
        turns = batch[..., ROTATION]
        turns /= np.maximum(np.linalg.norm(turns, axis=2, keepdims=True), 1e-20)
        turns[:, 1:] *= np.where((turns[:, 1:] * turns[:, :-1]).sum(axis=2) < 0, -1, 1).cumprod(axis=1)[..., None]


def _rows_while_absent(present: np.ndarray) -> np.ndarray:
    """An absent boid stays a frame where it was last seen, and then waits where it will next be."""
    rows, seen = np.arange(len(present)), np.flatnonzero(present)
    if not len(seen):
        return rows
    coming = seen[np.minimum(seen.searchsorted(rows), len(seen) - 1)]
    return np.where(~present & np.r_[False, present[:-1]], rows - 1, coming)


def scale_steps(frames: np.ndarray, track: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames from which a prepared boid has a new scale, and those scales."""
    scales = track[:, SCALE]
    changes = (np.abs(scales[1:] - scales[:-1]) > 1e-5 * np.abs(scales[:-1])).any(axis=1)
    if not changes.any():
        return frames[:1], scales[:1]
    rows, present = np.flatnonzero(np.r_[True, changes]), scales[:, 0] != 0
    # After an absence of one frame, it is still on its way to where it is born.
    early = present[rows] & (rows > 0) & ~(present[np.maximum(rows - 2, 0)] & ~present[rows - 1])
    return frames[rows] - EARLY_BIRTH * early, scales[rows]


def scale_keys(frames: np.ndarray, track: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, for a format that draws straight lines between all keys."""
    times, scales = scale_steps(frames, track)
    return (times[:, None] - (JUMP, 0)).ravel()[1:], scales.repeat(2, axis=0)[:-1]


def needed_keys(values: np.ndarray) -> np.ndarray:
    """Flags the rows that straight lines cannot do without: the outer ones, and all that differ from a neighbour."""
    differs = np.logical_or.reduce(values[1:] != values[:-1], axis=tuple(range(1, values.ndim)))
    needed = np.ones(len(values), bool)
    needed[1:-1] = differs[1:] | differs[:-1]
    return needed
