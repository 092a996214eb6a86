"""Arrays of quaternions with w, x, y and z on the first axis. A body's nose is local −Y and its back local +Z."""

import numpy as np

from .vectors import cross, dot


def normalised(q: np.ndarray) -> np.ndarray:
    return q / np.sqrt((q * q).sum(axis=0))


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    scalar = a[0] * b[0] - dot(a[1:], b[1:])
    return np.concatenate([scalar[None], a[0] * b[1:] + b[0] * a[1:] + cross(a[1:], b[1:])])


def left_of(q: np.ndarray) -> np.ndarray:
    w, x, y, z = q
    return 2 * np.array([0.5 - y * y - z * z, x * y + w * z, x * z - w * y])


def nose_of(q: np.ndarray) -> np.ndarray:
    w, x, y, z = q
    return 2 * np.array([w * z - x * y, x * x + z * z - 0.5, -y * z - w * x])


def back_of(q: np.ndarray) -> np.ndarray:
    w, x, y, z = q
    return 2 * np.array([x * z + w * y, y * z - w * x, 0.5 - x * x - y * y])


def matrix_of(q: np.ndarray) -> np.ndarray:
    """Of a single quaternion."""
    return np.array([left_of(q), -nose_of(q), back_of(q)]).T


def rolled(q: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Leant to its own left."""
    cos, sin = np.cos(angle / 2), np.sin(angle / 2)
    w, x, y, z = q
    return np.array([w * cos - y * sin, x * cos - z * sin, y * cos + w * sin, z * cos + x * sin])


def upright(heading: np.ndarray) -> np.ndarray:
    """Nose along a unit heading, wings level."""
    yaw = np.arctan2(heading[0], -heading[1]) / 2
    pitch = -np.arcsin(np.clip(heading[2], -1, 1)) / 2
    cos_yaw, sin_yaw, cos_pitch, sin_pitch = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch)
    return np.array([cos_yaw * cos_pitch, cos_yaw * sin_pitch, sin_yaw * sin_pitch, sin_yaw * cos_pitch])
