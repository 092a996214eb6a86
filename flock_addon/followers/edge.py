"""The edge of a flock, at which followers are mirrored back inside so that it stays as sharp as their guides'.

An edge is a vector for each guide. It points out of the flock, and its length runs from 0, for a guide whose followers
cannot get out, to 1, for one at the very surface.
"""

import numpy as np

from ..spatial.neighbours import Sight, nearest_in_view
from ..spatial.vectors import TINY, dot, length, summed, unit
from .draws import FURTHEST

AROUND, AGREEING = 20, 6  # guides that tell which way is out, and the nearest, with whom that is averaged
MARGIN = 0.03  # reaches by which the edge lies beyond the outermost guide
LOPSIDED = (0.02, 0.15)  # the mean direction to those around: from what chance gives inside, to plainly at an edge


def edge_of(points: np.ndarray, reach: np.ndarray) -> np.ndarray:
    points = np.ascontiguousarray(points, np.float32)
    usual = float(np.median(reach))
    near = nearest_in_view(points, points, Sight(AROUND, 2 * usual, spare=AROUND // 2), reach * 0.9)
    offset = points.take(near, axis=1) - points[:, None]
    inward = summed(unit(offset)) / AROUND
    inward = (inward + summed(inward.take(near[:AGREEING], axis=1))) / (AGREEING + 1)
    outward = -unit(inward)
    depth = dot(offset, outward[:, None]).max(axis=0).clip(0) / reach + MARGIN
    is_edge = np.interp(length(inward), LOPSIDED, (0, 1)) ** 0.5
    return (outward * (np.maximum(1 - depth / FURTHEST, 0) * is_edge)).astype(np.float32)


def mirrored(offset: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """Never further from the guide than before, so what was clear of obstacles still is."""
    nearness = length(edge)
    outward = edge / (nearness + TINY)
    return offset - outward * (2 * np.maximum(dot(offset, outward) - FURTHEST * (1 - nearness), 0))
