"""A model's surface and motion, in the form in which its axes are looked for."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from .root_motion import without_drift

FEWEST_POINTS = 1500
Places = list[tuple[str, np.ndarray]]  # of bones and parts, by name


@dataclass(frozen=True)
class Clues:
    """In the world, as the model stands."""

    shapes: np.ndarray  # through a wingbeat, or just one: poses × vertices × 3
    triangles: np.ndarray
    frames: list[np.ndarray]  # the axes of its objects as rows, the topmost first
    places: Places


class Figure:
    """About its middle, and scaled to a size of 1. Its points are those of the surface, each with its share of it."""

    def __init__(self, clues: Clues) -> None:
        self.triangles, size = clues.triangles, max(float(np.ptp(clues.shapes, axis=1).max()), 1e-30)
        moves = without_drift(clues.shapes)
        few = self.triangles[:: len(self.triangles) // 20_000 + 1]
        corners = moves[:, few] / size
        shares = _even_shares(int(np.ceil(np.sqrt(FEWEST_POINTS / len(few)))))
        normals = np.cross(corners[:, :, 1] - corners[:, :, 0], corners[:, :, 2] - corners[:, :, 0])
        self.normals = normals.repeat(len(shares), axis=1)
        areas = np.linalg.norm(self.normals, axis=-1).mean(axis=0) + 1e-12
        self.areas = areas / areas.sum()
        points = (shares @ corners).reshape(len(corners), -1, 3)
        middle = self.mean(points.mean(axis=0))
        self.points, self.shapes, self.corners = points - middle, moves / size - middle, corners - middle
        self.rest = self.points.mean(axis=0)
        self.places = [(name, place / size - middle) for name, place in clues.places]
        self.spread = self.moments(self.points)
        self.travel = np.linalg.norm(self.points - self.rest, axis=-1).mean(axis=0)
        self.is_moving = self.travel.max() > 0.01

    def mean(self, values: np.ndarray, among: Any = 1.0) -> Any:
        weights = self.areas * among
        return weights @ values / max(weights.sum(), 1e-30)

    def moments(self, vectors: np.ndarray, among: Any = 1.0) -> np.ndarray:
        return np.einsum("p,fpi,fpj->ij", self.areas * among, vectors, vectors) / len(vectors)

    def out(self, side: np.ndarray) -> np.ndarray:
        """How far each point is from the body's middle plane: 1 at a wing tip."""
        reach = np.abs(self.points @ side).max(axis=0)
        return reach / max(reach.max(), 1e-30)

    def place(self, words: str) -> np.ndarray | None:
        """The mean place of the bones and parts whose names have one of these words."""
        pattern = f"(?<![A-Za-z])(?i:{words})|(?<=[a-z])(?:{words.title()})"
        found = [place for name, place in self.places if re.search(pattern, name)]
        return np.mean(found, axis=0) if found else None

    def named(self, words: str, axis: np.ndarray) -> float:
        """From −1 to 1: which way along the axis they are."""
        return 0.0 if (place := self.place(words)) is None else vote(place @ axis, 0.05)

    def correlation(self, first: np.ndarray, second: np.ndarray) -> float:
        first, second = first - self.mean(first), second - self.mean(second)
        return float(self.mean(first * second) / np.sqrt(self.mean(first**2) * self.mean(second**2) + 1e-24))


def across(moments: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The moments within the plane at right angles to the axis."""
    flat = np.eye(3) - np.outer(axis, axis)
    return flat @ moments @ flat


def vote(value: Any, clear: float) -> float:
    """From −1 to 1. A value of `clear` gives about 0.75."""
    return float(np.tanh(value / clear))


def _even_shares(rows: int) -> np.ndarray:
    """Of a triangle's corners, for the middles of rows² equal parts of it."""
    a, b = np.divmod(np.arange(rows * rows), rows) + np.full((2, 1), 1 / 3)
    a, b = np.where(a + b < rows, [a, b], [rows - a, rows - b]) / rows
    return np.column_stack([a, b, 1 - a - b])
