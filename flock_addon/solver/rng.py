"""Randomness as a pure function of the seed, the boid and the purpose, so nothing else can change a take."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..spatial.vectors import unit

SPREAD, SPARE_BITS, FRACTION = np.uint32(0x9E3779B1), np.uint32(8), np.float32(2**-24)
MIXING = [(np.uint32(16), np.uint32(0x85EBCA6B)), (np.uint32(13), np.uint32(0xC2B2AE35))]  # as MurmurHash3 finishes


@dataclass(frozen=True)
class Rng:
    seed: int
    flock_index: int

    def uniform(self, ids: np.ndarray, purpose: str, rows: int = 1) -> np.ndarray:
        """rows × boids numbers in [0, 1)."""
        bits = ids.astype(np.uint32) * SPREAD + self._bits(purpose, rows)
        for shift, factor in MIXING:
            bits ^= bits >> shift
            bits *= factor
        return (bits >> SPARE_BITS).view(np.int32).astype(np.float32) * FRACTION

    def shared(self, purpose: str, rows: int = 1) -> np.ndarray:
        """rows × 1 numbers in [0, 1), for the whole flock."""
        return (self._bits(purpose, rows) >> SPARE_BITS).astype(np.float32) * FRACTION

    def _bits(self, purpose: str, rows: int) -> np.ndarray:
        digest = hashlib.shake_128(f"{self.seed} {self.flock_index} {purpose}".encode()).digest(4 * rows)
        return np.frombuffer(digest, "<u4")[:, None]

    def signed(self, ids: np.ndarray, purpose: str, rows: int = 1) -> np.ndarray:
        return 2 * self.uniform(ids, purpose, rows) - 1

    def direction(self, ids: np.ndarray, purpose: str) -> np.ndarray:
        height, turn = self.signed(ids, purpose, 2)
        ring = np.sqrt(1 - height * height)
        return unit(np.array([ring * np.cos(np.pi * turn), ring * np.sin(np.pi * turn), height]))
