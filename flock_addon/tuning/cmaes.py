"""The covariance matrix adaptation evolution strategy (CMA-ES), with its usual constants."""

import math

import numpy as np


class CMAES:
    """`ask` for a generation, and `tell` its costs. `mean` is the best guess at where they are least."""

    def __init__(self, mean: np.ndarray, covariance: np.ndarray, population: int, rng: np.random.Generator) -> None:
        self.mean, self.covariance, self.step = mean, covariance, 1.0
        self.population, self._rng, self._generation = population, rng, 0
        weights = math.log((population + 1) / 2) - np.log(np.arange(population // 2) + 1)
        self._weights = weights / weights.sum()
        self._step_path, self._path = np.zeros((2, len(mean)))

    def ask(self) -> np.ndarray:
        """In mirrored pairs, which tell a slope from noise with fewer takes."""
        half = self._rng.standard_normal((self.population // 2, len(self.mean)))
        return self.mean + self.step * np.concatenate([half, -half]) @ self._power(0.5)

    def tell(self, points: np.ndarray, costs: np.ndarray) -> None:
        size, weights = len(self.mean), self._weights
        parents = 1 / (weights**2).sum()
        step_rate = (parents + 2) / (size + parents + 5)
        path_rate = (4 + parents / size) / (size + 4 + 2 * parents / size)
        rank_one = 2 / ((size + 1.3) ** 2 + parents)
        rank_many = min(1 - rank_one, 2 * (parents - 2 + 1 / parents) / ((size + 2) ** 2 + parents))
        damping = 1 + step_rate + 2 * max(math.sqrt((parents - 1) / (size + 1)) - 1, 0)
        usual_length = math.sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size**2))

        best = (points[np.argsort(costs, kind="stable")[: len(weights)]] - self.mean) / self.step
        move, self._generation = weights @ best, self._generation + 1
        self.mean = self.mean + self.step * move
        self._step_path *= 1 - step_rate
        self._step_path += math.sqrt(step_rate * (2 - step_rate) * parents) * (self._power(-0.5) @ move)
        length = float(np.linalg.norm(self._step_path)) / usual_length
        is_steady = length / math.sqrt(1 - (1 - step_rate) ** (2 * self._generation)) < 1.4 + 2 / (size + 1)
        self._path *= 1 - path_rate
        self._path += is_steady * math.sqrt(path_rate * (2 - path_rate) * parents) * move
        self.covariance = (
            (1 - rank_one - rank_many) * self.covariance
            + rank_one * np.outer(self._path, self._path)
            + rank_many * (best.T * weights) @ best
        )
        self.step *= math.exp(min(step_rate / damping * (length - 1), 1))

    def _power(self, exponent: float) -> np.ndarray:
        variances, axes = np.linalg.eigh(self.covariance)
        return (axes * np.maximum(variances, 1e-20) ** exponent) @ axes.T
