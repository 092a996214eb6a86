"""Randomness as a pure function of the seed, the boid and the purpose, so nothing else can change a take."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..spatial.vectors import unit


@dataclass(frozen=True)
class Rng:
    seed: int
    flock_index: int

    def uniform(self, ids: np.ndarray, purpose: str, rows: int = 1) -> np.ndarray:
        """rows × boids numbers in [0, 1)."""
        digest = hashlib.shake_128(f"{self.seed} {self.flock_index} {purpose}".encode()).digest(4 * rows)
        bits = ids.astype(np.uint32) * np.uint32(0x9E3779B1) + np.frombuffer(digest, "<u4")[:, None]
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):  # MurmurHash3's finishing constants
            bits ^= bits >> np.uint32(shift)
            bits *= np.uint32(factor)
        return (bits >> np.uint32(8)).astype(np.float32) * np.float32(2**-24)

    def signed(self, ids: np.ndarray, purpose: str, rows: int = 1) -> np.ndarray:
        return 2 * self.uniform(ids, purpose, rows) - 1

    def direction(self, ids: np.ndarray, purpose: str) -> np.ndarray:
        height, turn = self.signed(ids, purpose, 2)
        ring = np.sqrt(1 - height * height)
        return unit(np.array([ring * np.cos(np.pi * turn), ring * np.sin(np.pi * turn), height]))
