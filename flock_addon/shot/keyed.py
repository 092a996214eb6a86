"""Values that change over time."""

from dataclasses import dataclass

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

    @property
    def is_animated(self) -> bool:
        return len(self.frames) > 1

    @property
    def still_until(self) -> float:
        """The last frame before it first changes; infinite if it never does."""
        changes = (self.values[1:] != self.values[0]).any(axis=tuple(range(1, self.values.ndim)))
        return float(self.frames[changes.argmax()]) if changes.any() else np.inf
