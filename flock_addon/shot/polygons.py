"""Polygons of any size, and their triangles."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Polygons:
    """Vertex indices of all corners end to end, and how many belong to each polygon."""

    corners: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Polygons":
        return cls(rows.ravel(), np.full(len(rows), rows.shape[1]))

    def tolist(self) -> list[list[int]]:
        corners, ends = self.corners.tolist(), np.cumsum(self.sizes).tolist()
        return [corners[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def triangles(self, vertices: np.ndarray) -> np.ndarray:
        """Vertex indices, T × 3, in polygon order. Concave polygons keep their outline."""
        pieces = self.sizes - 2
        first_corner, first_piece = np.cumsum(self.sizes) - self.sizes, np.cumsum(pieces) - pieces
        owner = np.repeat(np.arange(len(pieces)), pieces)
        second = first_corner[owner] + np.arange(len(owner)) - first_piece[owner] + 1
        fan = self.corners[np.stack([first_corner[owner], second, second + 1], axis=1)]
        if (pieces == 1).all():
            return fan
        normals = np.cross(vertices[fan[:, 1]] - vertices[fan[:, 0]], vertices[fan[:, 2]] - vertices[fan[:, 0]])
        facing = np.add.reduceat(normals, first_piece)
        for polygon in np.unique(owner[(normals * facing[owner]).sum(axis=1) < 0]):
            ring = self.corners[first_corner[polygon] :][: self.sizes[polygon]]
            fan[first_piece[polygon] :][: pieces[polygon]] = _clip_ears(ring, vertices, facing[polygon])
        return fan


def _clip_ears(ring: np.ndarray, vertices: np.ndarray, facing: np.ndarray) -> list[np.ndarray]:
    axis = int(np.abs(facing).argmax())
    flat = vertices[ring, (axis + 1) % 3] + 1j * np.sign(facing[axis]) * vertices[ring, (axis + 2) % 3]
    triangles, at, tried = [], 0, 0
    while len(ring) > 3:
        ear = np.arange(at - 1, at + 2) % len(ring)
        # An outline that crosses itself may have no ear left; any corner will do then.
        if _is_ear(flat[ear], flat) or tried == len(ring):
            triangles.append(ring[ear])
            ring, flat, tried = np.delete(ring, ear[1]), np.delete(flat, ear[1]), 0
        else:
            at, tried = at + 1, tried + 1
    return [*triangles, ring]


def _is_ear(corners: np.ndarray, outline: np.ndarray) -> bool:
    edges = np.roll(corners, -1) - corners
    others = outline[~np.isin(outline, corners)]
    inside = ((edges.conj()[:, None] * (others - corners[:, None])).imag >= 0).all(axis=0)
    return bool((edges[0].conj() * edges[1]).imag >= 0 and not inside.any())
