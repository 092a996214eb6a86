"""The ways to and from a seat: minimum-jerk curves in time, which are planned whole and then flown."""

from typing import NamedTuple

import numpy as np

from ...clock import STEP

TERMS = 6


class Motion(NamedTuple):
    position: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray


class Trajectories(NamedTuple):
    """One for each of some boids, in the world. Times are steps, and may have an axis of samples before the boids'."""

    terms: np.ndarray  # TERMS × 3 × boids: of a polynomial in the share of the duration that has passed
    start: np.ndarray
    duration: np.ndarray

    @classmethod
    def between(cls, first: Motion, last: Motion, start: int, duration: np.ndarray) -> "Trajectories":
        seconds = duration * STEP
        linear, square = first.velocity * seconds, first.acceleration * (seconds * seconds / 2)
        way = last.position - first.position - linear - square
        gain = last.velocity * seconds - linear - 2 * square
        bend = last.acceleration * (seconds * seconds / 2) - square
        higher = 10 * way - 4 * gain + bend, 7 * gain - 15 * way - 2 * bend, 6 * way - 3 * gain + bend
        terms = np.array(np.broadcast_arrays(first.position, linear, square, *higher))
        return cls(terms, np.full(len(duration), start), duration)

    @property
    def end(self) -> np.ndarray:
        return self.start + self.duration

    def picked(self, which: np.ndarray) -> "Trajectories":
        return Trajectories(*(array[..., which] for array in self))

    def joined(self, *others: "Trajectories") -> "Trajectories":
        return Trajectories(*(np.concatenate(arrays, axis=-1) for arrays in zip(self, *others, strict=True)))

    def evenly(self, count: int) -> np.ndarray:
        """So many times, from each one's start to its end."""
        return self.start + np.linspace(0, 1, count)[:, None] * self.duration

    def position(self, time: np.ndarray | int) -> np.ndarray:
        return self._derivative(time, (1, 1, 1, 1, 1, 1))

    def velocity(self, time: np.ndarray | int) -> np.ndarray:
        return self._derivative(time, (1, 2, 3, 4, 5)) / (self.duration * STEP)

    def acceleration(self, time: np.ndarray | int) -> np.ndarray:
        return self._derivative(time, (2, 6, 12, 20)) / (self.duration * STEP) ** 2

    def _derivative(self, time: np.ndarray | int, factors: tuple[int, ...]) -> np.ndarray:
        """After the end, it stays as it is at the end."""
        share = np.minimum((time - self.start) / self.duration, 1)
        terms = self.terms[:, :, None] if share.ndim > 1 else self.terms
        total = terms[-1] * factors[-1]
        for term, factor in zip(terms[-2::-1], factors[-2::-1], strict=False):
            total = total * share + term * factor
        return total
