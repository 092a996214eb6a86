"""Arrays of quaternions with w, x, y and z on the first axis. A body's nose is local −Y and its back local +Z."""

import numpy as np

# The sixteen signed terms of a product, listed so that numpy can do them all in a few calls.
PRODUCT_ORDER = np.array([[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]])
PRODUCT_SIGNS = np.array([[1, 1, 1, 1], [-1, 1, -1, 1], [-1, 1, 1, -1], [-1, -1, 1, 1]], np.float32)[..., None]
MATRIX_ORDER = np.array([[0, 6, 2], [3, 0, 4], [5, 1, 0]])  # of 2ww − 1, then 2wx, 2wy and 2wz, then their negatives


def normalised(q: np.ndarray) -> np.ndarray:
    return q / np.sqrt(np.add.reduce(q * q))


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    terms = b.take(PRODUCT_ORDER, axis=0)
    terms *= PRODUCT_SIGNS
    terms *= a[:, None]
    return np.add.reduce(terms)


def matrix_of(q: np.ndarray) -> np.ndarray:
    """World axis × local axis: the columns are the body's left, tail and back."""
    twice = q + q
    by_w = q[0] * twice
    by_w[0] -= 1
    matrix = np.concatenate([by_w, -by_w[1:]]).take(MATRIX_ORDER, axis=0)
    matrix += q[1:, None] * twice[1:]
    return matrix


def upright(heading: np.ndarray) -> np.ndarray:
    """Nose along a unit heading, wings level."""
    yaw = np.arctan2(heading[0], -heading[1]) / 2
    pitch = -np.arcsin(np.clip(heading[2], -1, 1)) / 2
    cos_yaw, sin_yaw, cos_pitch, sin_pitch = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch)
    return np.array([cos_yaw * cos_pitch, cos_yaw * sin_pitch, sin_yaw * sin_pitch, sin_yaw * cos_pitch])


def about(axis: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Anticlockwise, seen from the tip of a unit axis."""
    return np.array([np.cos(angle / 2), *(axis * np.sin(angle / 2))])


def inverse(q: np.ndarray) -> np.ndarray:
    return np.concatenate([q[:1], -q[1:]])


def nearest_sign(q: np.ndarray, like: np.ndarray) -> np.ndarray:
    """q and −q are one rotation; this is the one that blends the short way from `like`."""
    return q * np.copysign(1, np.add.reduce(q * like))
