"""Where followers are, in numpy. A bake's nodes do the same sums as it plays."""

from typing import NamedTuple

import numpy as np

from ..spatial.quaternions import matrix_of, multiply, normalised
from .draws import EDGE_SECONDS, LAG_GROWTH_SECONDS, LAG_SECONDS, MOST_SWAY, ROCKING, SWAY, TAPS, Draws
from .edge import mirrored


class Tap(NamedTuple):
    """The guides at one moment, with the guide first in each array."""

    positions: np.ndarray
    rotations: np.ndarray
    is_present: np.ndarray
    reach: np.ndarray  # below 0, the distance by which the last follower catches up
    swell: np.ndarray  # of the reach, in a second
    shown: np.ndarray
    cruise: np.ndarray  # not the guide's own speed, which on a lock's last frame depends on the next
    edge_before: np.ndarray
    edge_after: np.ndarray


class Placed(NamedTuple):
    positions: np.ndarray
    rotations: np.ndarray
    scale: np.ndarray  # 0 when absent or away


def tap_rows(row: float, fps: float, loops: bool) -> np.ndarray:
    grown = 1 if loops else 1 - np.exp(-row / (fps * LAG_GROWTH_SECONDS))
    return row - np.linspace(0, LAG_SECONDS * fps * grown, TAPS)


def placed(taps: list[Tap], guides: np.ndarray, draws: Draws, seconds: float, radius: float) -> Placed:
    """Each follower has an index into the taps' guides, and its draws."""
    lag = draws.lag * np.clip(1 + taps[0].reach / (LAG_SECONDS * taps[0].cruise), 0, 1)[guides]
    first, stacked = lag.astype(int), [np.array(arrays) for arrays in zip(*taps, strict=True)]
    near, far = (Tap(*(array[at, guides] for array in stacked)) for at in (first, first + 1))
    share = lag - first
    opposed = (near.rotations * far.rotations).sum(axis=1, keepdims=True) < 0
    far = far._replace(rotations=np.where(opposed, -far.rotations, far.rotations))
    blended = Tap(*(a.T * (1 - share) + b.T * share for a, b in zip(near, far, strict=True)))
    blended = blended._replace(reach=np.maximum(blended.reach, 0), swell=blended.swell * (blended.reach > 0))
    sway, angle = np.minimum(blended.reach * SWAY, radius * MOST_SWAY), (draws.sway_rate * seconds + draws.sway_phase).T
    before, after = (mirrored(draws.offset.T, edge) for edge in (blended.edge_before, blended.edge_after))
    offset = (before + after) / 2
    positions = blended.positions + offset * blended.reach + np.sin(angle) * sway
    drift = offset * blended.swell + np.cos(angle) * draws.sway_rate.T * sway
    drift += (after - before) * (blended.reach / (2 * EDGE_SECONDS))
    rotations = normalised(blended.rotations)
    nose = -matrix_of(rotations)[:, 1]
    pace = np.sqrt(blended.cruise**2 + (drift**2).sum(axis=0))
    turn = np.cross(nose, drift, axis=0) / pace + nose * (ROCKING * np.sin(angle[0]))
    half = np.linalg.norm(turn, axis=0) / 2
    rotations = multiply(np.array([np.cos(half), *(turn * np.sinc(half / np.pi) / 2)]), rotations)
    scale = np.clip(2 * blended.shown - draws.random, 0, 1) * (near.is_present & far.is_present)
    return Placed(positions.T.astype(np.float32), rotations.T.astype(np.float32), scale.astype(np.float32))
