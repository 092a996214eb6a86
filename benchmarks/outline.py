"""How far a flock's picture is from an egg. docs/starlings.md explains the measures."""

from typing import NamedTuple

import numpy as np

PIXELS, HALF_WIDTH, BLUR = 96, 4.5, 0.16  # the last two in standard deviations of the picture
INSIDE = 0.92  # of the birds
PIXEL = 2 * HALF_WIDTH / PIXELS
CAMERAS = np.radians([(60 * at, 15 + 15 * (at % 2)) for at in range(6)])  # bearing, and how far each looks up


class Outline(NamedTuple):
    solidity: float
    contrast: float
    change: float


def _smoothed(image: np.ndarray, sigma: float) -> np.ndarray:
    waves = np.fft.fftfreq(PIXELS, PIXEL) ** 2
    return np.fft.ifft2(np.fft.fft2(image) * np.exp(-2 * (np.pi * sigma) ** 2 * (waves + waves[:, None]))).real


def _picture(points: np.ndarray, bearing: float, tilt: float) -> np.ndarray:
    """The share of the birds in each pixel, stretched so that any egg is the same disc."""
    x, y, z = points.T.astype(float)
    depth = x * np.cos(bearing) + y * np.sin(bearing)
    flat = np.array([x * np.sin(bearing) - y * np.cos(bearing), z * np.cos(tilt) - depth * np.sin(tilt)])
    is_body = np.ones(len(points), bool)
    for _ in range(4):  # strays must not set the scale
        variances, axes = np.linalg.eigh(np.cov(flat[:, is_body]))
        even = axes @ np.diag(variances**-0.5) @ axes.T @ (flat - flat[:, is_body].mean(axis=1, keepdims=True))
        is_body = np.hypot(*even) < 3.5
    counts = np.histogram2d(even[0], even[1], PIXELS, [[-HALF_WIDTH, HALF_WIDTH]] * 2)[0]
    return _smoothed(counts / counts.sum(), BLUR)


def _mask(picture: np.ndarray) -> np.ndarray:
    levels = np.sort(picture.ravel())
    return picture > levels[np.cumsum(levels).searchsorted(1 - INSIDE)]


def _solidity(mask: np.ndarray) -> float:
    pixels, hull = np.indices(mask.shape), np.ones_like(mask)
    for angle in np.arange(24) * (np.pi / 24):
        across = pixels[0] * np.cos(angle) + pixels[1] * np.sin(angle)
        hull &= (across >= across[mask].min()) & (across <= across[mask].max())
    return float(mask.sum() / hull.sum())


def _contrast(picture: np.ndarray, mask: np.ndarray, birds: int) -> float:
    darkness, depth = picture[mask], _smoothed(mask.astype(float), 0.6)[mask]
    unexplained = np.var(darkness - np.polyval(np.polyfit(depth, darkness, 2), depth))
    grain = darkness.mean() * PIXEL**2 / (4 * np.pi * BLUR**2 * birds)
    return float(np.sqrt(max(unexplained - grain, 0)) / darkness.mean())


def outline(seconds: np.ndarray) -> Outline:
    """Medians over all cameras, of positions that are second × bird × 3."""
    pictures = np.array([[_picture(points, *camera) for camera in CAMERAS] for points in seconds])
    masks = np.array([[_mask(picture) for picture in row] for row in pictures])
    pairs = list(zip(pictures.reshape(-1, PIXELS, PIXELS), masks.reshape(-1, PIXELS, PIXELS), strict=True))
    shared, either = ((combine(masks[1:], masks[:-1])).sum(axis=(2, 3)) for combine in (np.logical_and, np.logical_or))
    return Outline(
        float(np.median([_solidity(mask) for _, mask in pairs])),
        float(np.median([_contrast(picture, mask, seconds.shape[1]) for picture, mask in pairs])),
        float(np.median(1 - shared / either)),
    )
