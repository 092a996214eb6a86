"""The simple bird that the preview and auditions draw."""

import numpy as np

from ..spatial.quaternions import matrix_of, normalised

# One span wide: nose, shoulder, rump and keel; then cheek, wrist, wing tip and tail tip for each side.
_SIDE = np.array([[0.07, -0.1, 0], [0.2, -0.17, 0.08], [0.5, 0.1, 0.05], [0.09, 0.36, 0]])
BIRD = np.array([[0, -0.32, 0], [0, -0.13, 0], [0, 0.13, 0], [0, -0.08, -0.1], *_SIDE, *_SIDE * [-1, 1, 1]], np.float32)
BIRD_FACES = np.array([[0, 2, 3], [0, 4, 8], [1, 5, 2], [5, 6, 2], [1, 9, 2], [9, 10, 2], [1, 7, 11]], np.int32)
CROWD = 250  # a larger one is drawn finer, or it would be one blot


def axes_of(rotations: np.ndarray) -> np.ndarray:
    """Boid × local axis × world axis."""
    return matrix_of(normalised(rotations.T.astype(np.float32))).T


def least_pixels(alone: float, crowd: int) -> float:
    return alone * min(CROWD / crowd, 1) ** 0.3


def bird_points(
    places: np.ndarray, axes: np.ndarray, spans: np.ndarray, pixel: np.ndarray, pixels: np.ndarray | float
) -> np.ndarray:
    """Boid × point × 3. Each is at least so many pixels wide; a pixel's width at a point is `pixel` · (x, y, z, 1)."""
    spans = np.maximum(spans, pixels * (places @ pixel[:3] + pixel[3])).astype(np.float32)
    return BIRD @ (axes * spans[:, None, None]) + places[:, None]
