"""Arrays of quaternions with w, x, y and z on the first axis. A body's nose is local −Y and its back local +Z."""

import numpy as np

# The sixteen signed terms of a product, listed so that numpy can do them all in a few calls.
PRODUCT_ORDER = np.array([[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]])
PRODUCT_SIGNS = np.array([[1, 1, 1, 1], [-1, 1, -1, 1], [-1, 1, 1, -1], [-1, -1, 1, 1]], np.float32)[..., None]


def normalised(q: np.ndarray) -> np.ndarray:
    return q / np.sqrt(np.add.reduce(q * q))


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    terms = b.take(PRODUCT_ORDER, axis=0)
    terms *= PRODUCT_SIGNS
    terms *= a[:, None]
    return np.add.reduce(terms)


def matrix_of(q: np.ndarray) -> np.ndarray:
    """World axis × local axis: the columns are the body's left, tail and back."""
    twice = q[1:] + q[1:]
    (xx, xy, xz), (yy, yz), zz, (wx, wy, wz) = q[1] * twice, q[2] * twice[1:], q[3] * twice[2], q[0] * twice
    rest = 1 - zz
    return np.array([[rest - yy, xy - wz, xz + wy], [xy + wz, rest - xx, yz - wx], [xz - wy, yz + wx, 1 - xx - yy]])


def upright(heading: np.ndarray) -> np.ndarray:
    """Nose along a unit heading, wings level."""
    yaw = np.arctan2(heading[0], -heading[1]) / 2
    pitch = -np.arcsin(np.clip(heading[2], -1, 1)) / 2
    cos_yaw, sin_yaw, cos_pitch, sin_pitch = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch)
    return np.array([cos_yaw * cos_pitch, cos_yaw * sin_pitch, sin_yaw * sin_pitch, sin_yaw * cos_pitch])
