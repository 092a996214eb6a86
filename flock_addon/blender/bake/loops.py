"""The looping wingbeats that far boids share."""

from dataclasses import dataclass

import numpy as np

from ...flight.wings import RATE_SPREAD, Wingbeat, level_stroke, luck

GOLDEN_RATIO = 1.618034


@dataclass(frozen=True)
class Loops:
    offsets: np.ndarray  # beats
    rates: np.ndarray  # beats a second

    @classmethod
    def spread(cls, count: int, beat: Wingbeat) -> "Loops":
        """Loops that are evenly spread in phase and in rate, with no link between the two."""
        numbers = np.arange(count)
        rates = beat.rate * (1 + RATE_SPREAD * (2 * ((0.5 + numbers * GOLDEN_RATIO) % 1) - 1))
        return cls((numbers / count).astype(np.float32), rates.astype(np.float32))

    def number_of(self, columns: np.ndarray) -> np.ndarray:
        return (luck(columns, 6) * len(self.offsets)).astype(np.int32)


def looped_stroke(beat: Wingbeat, offset: float, takes: np.ndarray, fps: float, cycle: int) -> np.ndarray:
    """A shared loop's stroke on these frames of the take. `cycle` is a looping bake's length, or else 0."""
    period = beat.rest_period * fps
    period = cycle / max(round(cycle / period), 1) if cycle else period
    return level_stroke(beat, offset * 24 * GOLDEN_RATIO + takes / period)
