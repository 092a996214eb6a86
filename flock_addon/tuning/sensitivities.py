"""Correcting each missed measure with the settings that mainly move it."""

import numpy as np

from .genes import Genes
from .wishes import MEASURES, Measures

LONGEST_STEP = 0.9  # of any gene, in one correction
FAR = 0.25  # a shortfall that chance does not explain
PATIENCE = 3  # steps that do nothing, before a measure's correction is undone and given up
# A flock that splits measures differently on every seed. One that heeds its far flockmates, and turns less
# sharply, stays whole.
STEADYING = {"traits.far_alignment_time": -0.7, "traits.rejoin_pull": 0.35, "traits.waves_pull": -0.6}
MOST_STEADYINGS = 3


def sensitivities_for(wanted: Measures, genes: Genes) -> np.ndarray:
    """Measure × gene. A setting that is itself wished for is left to that wish."""
    rows = (
        {g: share for g, share in MEASURES[name].sensitivity.items() if g == name or g not in wanted} for name in wanted
    )
    return np.array([genes.direction(shares) for shares in rows])


class Correction:
    """A correction that overshoots is smaller next time, and one that falls short is larger."""

    def __init__(self, wanted: Measures, sensitivities: np.ndarray, count: int, gain: float) -> None:
        self._wanted, self._sensitivities, self._count = wanted, sensitivities, count
        self._gains, self._last = np.full(len(wanted), float(gain)), np.zeros(len(wanted))
        self._stalls, self._wasted, self._steps = np.zeros(len(wanted)), 0 * sensitivities, 0 * sensitivities

    def step(self, reached: Measures, is_off: np.ndarray) -> np.ndarray:
        """The change of genes that should mend the measures which are off."""
        shorts = [MEASURES[name].shortfall(value, reached[name], self._count) for name, value in self._wanted.items()]
        short, last = np.nan_to_num(shorts) * is_off, self._last
        is_stalled = (np.abs(last) > FAR) & (short * last > 0.92 * last**2)
        self._stalls, self._wasted = (self._stalls + 1) * is_stalled, (self._wasted + self._steps) * is_stalled[:, None]
        self._gains *= np.where(short * last < 0, 0.6, np.where(short * last > 0.5 * last**2, 1.4, 1))
        gives_up = self._stalls == PATIENCE
        self._gains[gives_up] = 0
        steps = self._sensitivities * (self._gains * short)[:, None]
        self._steps, self._last = steps / np.maximum(np.abs(steps).max(axis=1, keepdims=True) / LONGEST_STEP, 1), short
        return self._steps.sum(axis=0) - self._wasted[gives_up].sum(axis=0)
