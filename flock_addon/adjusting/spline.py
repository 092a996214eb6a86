"""Smooth offsets from one boid's trail, which pass through given points and fade out at both ends."""

import numpy as np

KNOT_SECONDS = 0.2
MOST_KNOTS = 80  # LAPACK solves a system of this size on one core, so that every machine rounds alike
FIRMNESS = 12.0  # per second squared: how a change of velocity counts beside one of acceleration


class Spline:
    """A cubic B-spline. Its coefficients are 3 × knots, and the vectors along it 3 × frames."""

    def __init__(self, count: int, step: float, pins: np.ndarray) -> None:
        """Over so many frames of `step` seconds, with pins on some of them."""
        spans = max(min(round(count * step / KNOT_SECONDS), MOST_KNOTS, count - 1), 4 + len(pins))
        gap = np.abs(np.linspace(0, spans, count) - np.arange(2, spans - 1)[:, None])
        self.basis = (np.maximum(2 - gap, 0) ** 3 - 4 * np.maximum(1 - gap, 0) ** 3) / 6
        self.pins, rates = pins, np.diff(self.basis) / step
        self.rates = np.concatenate([rates * FIRMNESS**0.5, np.diff(rates) / step], axis=1)
        self._bending, self._moving = self._solver(self.rates[:, count - 1 :]), self._solver(self.rates)

    def _solver(self, rates: np.ndarray) -> np.ndarray:
        """For least squares on those rates, with the pins met exactly."""
        knots, at_pins = len(self.basis), self.basis[:, self.pins]
        normal = np.einsum("it,jt->ij", rates, rates)
        scale = normal[0, 0]
        system = np.block([[normal / scale, at_pins], [at_pins.T, -1e-12 * np.eye(len(self.pins))]])
        return np.linalg.inv(system)[:knots] / np.r_[np.full(knots, scale), np.ones(len(self.pins))]

    def along(self, coefficients: np.ndarray) -> np.ndarray:
        return np.einsum("ak,kt->at", coefficients, self.basis)

    def motion(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The velocity between frames, and the acceleration on all but the first and the last."""
        rates, count = np.einsum("ak,kt->at", coefficients, self.rates), self.basis.shape[1]
        return rates[:, : count - 1] / FIRMNESS**0.5, rates[:, count - 1 :]

    def bent(self, at_pins: np.ndarray, acceleration: np.ndarray | None = None) -> np.ndarray:
        """The one whose acceleration is nearest to this; by default, the one that bends least."""
        rates = self.rates[:, self.basis.shape[1] - 1 :]
        wanted = np.zeros((3, len(rates))) if acceleration is None else np.einsum("at,kt->ak", acceleration, rates)
        return np.einsum("aj,kj->ak", np.concatenate([wanted, at_pins], axis=1), self._bending)

    def moved(self, at_pins: np.ndarray, velocity: np.ndarray, acceleration: np.ndarray) -> np.ndarray:
        """The one whose motion is nearest to this."""
        wanted = np.einsum("at,kt->ak", np.concatenate([velocity * FIRMNESS**0.5, acceleration], axis=1), self.rates)
        return np.einsum("aj,kj->ak", np.concatenate([wanted, at_pins], axis=1), self._moving)

    def like(self, offset: np.ndarray, step: float) -> np.ndarray:
        """The one that is most like this offset, and is nothing at the pins."""
        velocity = np.diff(offset) / step
        return self.moved(np.zeros((3, len(self.pins))), velocity, np.diff(velocity) / step)
