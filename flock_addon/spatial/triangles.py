"""Exact tests of points and segments against triangles, pair by pair. A triangle is a corner and two edges, 9 × N."""

import numpy as np

from .vectors import cross, dot, ramp

DEGENERATE = 1e-30
SEAM = 1e-7  # triangles overlap by this share, so that nothing slips between two of them


def normals(triangles: np.ndarray) -> np.ndarray:
    normal = cross(triangles[3:6], triangles[6:])
    return normal / np.sqrt(dot(normal, normal) + DEGENERATE)


def closest_points(triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    corner, first, second = triangles[:3], triangles[3:6], triangles[6:]
    offset = points - corner
    ff, fs, ss = dot(first, first), dot(first, second), dot(second, second)
    fp, sp = dot(first, offset), dot(second, offset)
    # The best point on each edge, and its squared distance less a term that all share.
    u, v = ramp(fp / (ff + DEGENERATE)), ramp(sp / (ss + DEGENERATE))
    third, tp = np.abs(ff - 2 * fs + ss), sp - fp - fs + ff
    w = ramp(tp / (third + DEGENERATE))
    on_first, on_second = u * (u * ff - 2 * fp), v * (v * ss - 2 * sp)
    on_third = ff - 2 * fp + w * (w * third - 2 * tp)
    use_first, use_third = on_first <= on_second, on_third < np.minimum(on_first, on_second)
    u, v = np.where(use_third, 1 - w, u * use_first), np.where(use_third, w, v * ~use_first)
    area = ff * ss - fs * fs
    inner_u, inner_v = ss * fp - fs * sp, ff * sp - fs * fp
    inside = (inner_u >= 0) & (inner_v >= 0) & (inner_u + inner_v <= area) & (area > 1e-13 * ff * ss)
    area = np.where(inside, area, 1)
    return corner + first * np.where(inside, inner_u / area, u) + second * np.where(inside, inner_v / area, v)


def crossing_shares(triangles: np.ndarray, starts: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """How far along its stride each segment meets its triangle, from either side; infinite where it does not."""
    first, second, offset = triangles[3:6], triangles[6:], starts - triangles[:3]
    p, q = cross(strides, second), cross(offset, first)
    determinant = dot(first, p)
    slanted = np.abs(determinant) > DEGENERATE
    scale = 1 / np.where(slanted, determinant, 1)
    u, v, share = dot(offset, p) * scale, dot(strides, q) * scale, dot(second, q) * scale
    meets = slanted & (u >= -SEAM) & (v >= -SEAM) & (u + v <= 1 + SEAM) & (share >= 0) & (share <= 1)
    # Where a solid stands on the ground, the face met from behind comes first, which tells inside from outside.
    return np.where(meets, share - 1e-10 * (determinant < 0), np.inf)


def barycentric(triangles: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much of each edge leads from the corner to a point on the triangle, which may be only a line."""
    first, second, offset = triangles[3:6], triangles[6:], points - triangles[:3]
    normal = cross(first, second)
    normal = normal / (dot(normal, normal) + DEGENERATE)
    along = dot(offset, first) / (dot(first, first) + DEGENERATE) * ~normal.any(axis=0)
    return ramp(dot(cross(offset, second), normal) + along), ramp(dot(cross(first, offset), normal))
