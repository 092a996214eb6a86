"""The looping wingbeats that far boids share."""

from dataclasses import dataclass

import numpy as np

from ...flight.wings import RATE_SPREAD, Wingbeat, luck

GOLDEN_RATIO = 1.618034


@dataclass(frozen=True)
class Loops:
    offsets: np.ndarray  # beats
    rates: np.ndarray  # beats a second

    @classmethod
    def spread(cls, count: int, beat: Wingbeat) -> "Loops":
        """Evenly in phase and in rate, with no link between the two."""
        numbers = np.arange(count)
        rates = beat.rate * (1 + RATE_SPREAD * (2 * ((0.5 + numbers * GOLDEN_RATIO) % 1) - 1))
        return cls((numbers / count).astype(np.float32), rates.astype(np.float32))

    def number_of(self, columns: np.ndarray) -> np.ndarray:
        return (luck(columns, 6) * len(self.offsets)).astype(np.int32)
