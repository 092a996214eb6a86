"""Randomness as a pure function of the seed, the boid and the purpose, so nothing else can change a take."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..spatial.vectors import unit

SPREAD, SPARE_BITS, FRACTION = np.uint32(0x9E3779B1), np.uint32(8), np.float32(2**-24)
MIXING = [(np.uint32(16), np.uint32(0x85EBCA6B)), (np.uint32(13), np.uint32(0xC2B2AE35))]  # as MurmurHash3 finishes
PAGE_STEPS = 128  # one hash serves so many steps, since it costs as much as a rule


@lru_cache(maxsize=256)
def _hashed(text: str, count: int) -> np.ndarray:
    return np.frombuffer(hashlib.shake_128(text.encode()).digest(4 * count), "<u4")[:, None]


@dataclass(frozen=True)
class Rng:
    seed: int
    flock_index: int

    def uniform(self, ids: np.ndarray, purpose: str, rows: int = 1, step: int | None = None) -> np.ndarray:
        """rows × boids numbers in [0, 1)."""
        bits = ids.astype(np.uint32) * SPREAD + self._bits(purpose, rows, step)
        for shift, factor in MIXING:
            bits ^= bits >> shift
            bits *= factor
        return (bits >> SPARE_BITS).view(np.int32).astype(np.float32) * FRACTION

    def shared(self, purpose: str, rows: int = 1, step: int | None = None) -> np.ndarray:
        """rows × 1 numbers in [0, 1), for the whole flock."""
        return (self._bits(purpose, rows, step) >> SPARE_BITS).astype(np.float32) * FRACTION

    def _bits(self, purpose: str, rows: int, step: int | None) -> np.ndarray:
        text = f"{self.seed} {self.flock_index} {purpose}"
        if step is None:
            return _hashed(text, rows)
        page, line = divmod(step, PAGE_STEPS)
        return _hashed(f"{text} {page}", rows * PAGE_STEPS)[line::PAGE_STEPS]

    def signed(self, ids: np.ndarray, purpose: str, rows: int = 1) -> np.ndarray:
        return 2 * self.uniform(ids, purpose, rows) - 1

    def direction(self, ids: np.ndarray, purpose: str) -> np.ndarray:
        height, turn = self.signed(ids, purpose, 2)
        ring = np.sqrt(1 - height * height)
        return unit(np.array([ring * np.cos(np.pi * turn), ring * np.sin(np.pi * turn), height]))
