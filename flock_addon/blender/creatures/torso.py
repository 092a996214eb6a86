"""Where a model's body is, as against its wings, tail, neck and legs."""

import numpy as np

from .root_motion import centred

STRIP, SPINE = 0.25, 0.1  # of the way from the middle to a wing tip
THIN = 0.03  # wingspans; a body that is thinner than this one way cannot be balanced that way
REACH = 0.4  # wingspans from the wings, beyond which it is all tail, neck or legs


class Torso:
    def __init__(self, flap: np.ndarray, triangles: np.ndarray) -> None:
        """From the shapes of a wingbeat. Vertices count by their area, so a finely modelled head does not outweigh."""
        shape = centred(flap).mean(axis=0)
        self.span = float(np.ptp(flap, axis=1).max())
        areas, width = _areas(shape, triangles), np.ptp(shape[:, 0])
        middle = _held_within((shape[:, 0].min() + shape[:, 0].max()) / 2, shape[:, 0], areas)
        out = np.abs(shape[:, 0] - middle)
        out = (out - out.min()) / max(np.ptp(out), 1e-30)
        body = strip = out <= STRIP
        if not strip.all():
            wings = [_quantiles(along[~strip], areas[~strip], [0.5])[0] for along in shape.T[1:]]
            near = strip & (np.linalg.norm(shape[:, 1:] - wings, axis=1) <= REACH * width)
            is_winged = width > np.ptp(shape[:, 1]) / 4  # a fish's widest parts say nothing of its middle
            body = near if is_winged and near.any() else strip
        centre = [_held_within((v[strip].min() + v[strip].max()) / 2, v[body], areas[body]) for v in shape.T[1:]]
        spine = areas * (body & (out <= out[body].min() + SPINE))
        self._weights = _balanced_on(np.array([middle, *centre]), shape, spine / spine.sum(), THIN * self.span)
        self._offset = np.array([middle, *centre]) - (self._weights[:, None] * shape).sum(axis=0)

    def centres(self, shapes: np.ndarray) -> np.ndarray:
        """Of one shape, or of each of several."""
        return (self._weights[:, None] * shapes).sum(axis=-2) + self._offset


def _balanced_on(point: np.ndarray, shape: np.ndarray, weights: np.ndarray, thin: float) -> np.ndarray:
    """The weights, tilted so that their mean is at the point, which then turns with the body."""
    mean = (weights[:, None] * shape).sum(axis=0)
    spread = np.cov(shape.T, aweights=weights, bias=True) + thin**2 * np.eye(3)
    return weights * (1 + (shape - mean) @ np.linalg.solve(spread, point - mean))


def _areas(shape: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = shape[triangles].transpose(1, 0, 2)
    areas = np.bincount(triangles.ravel(), np.linalg.norm(np.cross(b - a, c - a), axis=1).repeat(3), len(shape))
    return areas + 1e-9 * (areas.max() or 1)


def _held_within(value: float, values: np.ndarray, weights: np.ndarray) -> float:
    """Within the middle half of the values."""
    return float(np.clip(value, *_quantiles(values, weights, [0.25, 0.75])))


def _quantiles(values: np.ndarray, weights: np.ndarray, shares: list[float]) -> np.ndarray:
    order = np.argsort(values, kind="stable")
    return values[order][np.searchsorted(np.cumsum(weights[order]), np.multiply(shares, weights.sum()))]
