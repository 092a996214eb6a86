"""Values that change over time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Keyed:
    """Linear between keys and constant outside them. `values` has one row for each of the rising `frames`."""

    frames: np.ndarray
    values: np.ndarray

    @classmethod
    def constant(cls, value: np.ndarray) -> "Keyed":
        return cls(np.zeros(1), value[None])

    def at(self, frame: float) -> float:
        """Of a keyed number."""
        return float(np.interp(frame, self.frames, self.values))

    def vector_at(self, frame: float) -> np.ndarray:
        return np.array([np.interp(frame, self.frames, values) for values in self.values.T])

    @property
    def is_animated(self) -> bool:
        return len(self.frames) > 1

    @property
    def still_until(self) -> float:
        """The last frame before it first changes; infinite if it never does."""
        changes = (at for at in range(1, len(self.frames)) if not np.array_equal(self.values[at], self.values[0]))
        return next((float(self.frames[at - 1]) for at in changes), np.inf)


class LazyShapes:
    """Stands in for the values of keyed points that are too many to hold. Each row is made when it is asked for."""

    def __init__(
        self, shape: tuple[int, int, int], row: Callable[[int], np.ndarray], reach: float, digest: str
    ) -> None:
        """No coordinate is beyond the reach, and the digest changes when any does."""
        self.shape, self._row, self.reach, self.digest = shape, lru_cache(4)(row), reach, digest

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, at: int) -> np.ndarray:
        return self._row(range(len(self))[at])

    def __repr__(self) -> str:
        return f"LazyShapes({self.digest})"

    def tolist(self) -> list[Any]:
        return [self[at].tolist() for at in range(len(self))]
