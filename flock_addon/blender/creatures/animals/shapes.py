"""Surfaces as grids of points, and the sums that shape them. A first axis of P runs over postures."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

Colour = tuple[float, float, float]
Point = tuple[float, float, float]
X, Y, Z = np.eye(3)
MIRROR = np.array([-1, 1, 1])


@dataclass(frozen=True)
class Part:
    """Some grids of one size, such as a row of feathers. All but the points are the same in every posture."""

    points: np.ndarray  # P × grids × rows × columns × 3
    colours: Any  # these three need only broadcast to the grids
    island: str  # its place on the UV map
    uv: Any = None  # within that; by default the grid fills it
    grain: Any = 0.0  # where it samples the fine noise of fur, barbs or skin
    translucency: Any = 0.0
    gloss: Any = 0.0
    is_tube: bool = False  # the last column joins the first

    def mirrored(self) -> "Part":
        """Its faces turn inside out, which `built_in` puts right."""
        return replace(self, points=self.points * MIRROR)


def smoothstep(low: Any, high: Any, value: Any) -> np.ndarray:
    share = np.clip((value - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def mix(low: Any, high: Any, share: Any) -> np.ndarray:
    return low + (np.asarray(high) - low) * share


def tint(colours: Any, colour: Any, share: Any) -> np.ndarray:
    return mix(np.asarray(colours), colour, np.asarray(share)[..., None])


def vectors(*parts: Any) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*parts), axis=-1).astype(float)


def norm(vector: np.ndarray) -> np.ndarray:
    return np.sqrt((vector * vector).sum(axis=-1, keepdims=True))


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.maximum(norm(vector), 1e-9)


def each(values: np.ndarray, axes: int) -> np.ndarray:
    """With so many more axes after the postures', to meet a grid."""
    return values.reshape(len(values), *[1] * axes, *values.shape[1:])


def turned(points: np.ndarray, pitch: Any = None, yaw: Any = None, roll: Any = None) -> np.ndarray:
    """First rolled about Y, then pitched nose up, and then yawed about Z."""
    x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)
    if roll is not None:
        x, z = rotated(x, z, roll)
    if pitch is not None:
        z, y = rotated(z, y, pitch)
    if yaw is not None:
        x, y = rotated(x, y, yaw)
    return vectors(x, y, z)


def rotated(a: np.ndarray, b: np.ndarray, angle: Any) -> tuple[np.ndarray, np.ndarray]:
    cos, sin = np.cos(angle), np.sin(angle)
    return a * cos - b * sin, a * sin + b * cos


def weights(knots: Any, at: Any, is_smooth: bool = True) -> np.ndarray:
    """What each knot gives to a curve through them all, at those places: places × knots."""
    knots, at = np.asarray(knots, float), np.clip(at, knots[0], knots[-1])
    span, identity = np.clip(np.searchsorted(knots, at) - 1, 0, len(knots) - 2), np.eye(len(knots))
    width = np.diff(knots)[span][..., None]
    t = (at - knots[span])[..., None] / width
    if not is_smooth:
        return mix(identity[span], identity[span + 1], t)
    slopes = np.gradient(identity, knots, axis=0)
    ends = mix(identity[span], identity[span + 1], t * t * (3 - 2 * t))
    return ends + width * t * (1 - t) * ((1 - t) * slopes[span] - t * slopes[span + 1])


def along(points: np.ndarray, at: Any, is_smooth: bool = False) -> np.ndarray:
    """Of lines whose points are on the last axis but one, and counted from 0."""
    return np.einsum("ak,...kc->...ac", weights(np.arange(points.shape[-2]), at, is_smooth), points)


def tube(centres: np.ndarray, radii: Any, sides: int, across: Any = X, flat: Any = 1.0) -> np.ndarray:
    """Rings round lines that never run along `across`. They are `flat` times as wide that way."""
    forward = unit(np.gradient(centres, axis=-2))
    up = unit(np.cross(forward, across))
    around = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    wide = np.cross(up, forward) * np.asarray(flat)[..., None]
    ring = up[..., None, :] * np.cos(around) + wide[..., None, :] * np.sin(around)
    return centres[..., None, :] + ring * np.asarray(radii)[..., None, None]


def ball(centre: Any, radius: Any, outward: Any, angles: Any, sides: int) -> np.ndarray:
    """Rings at these angles from the pole that looks outward."""
    pole = unit(np.asarray(outward, float))
    centres = np.asarray(centre) + pole * (radius * np.cos(angles))[:, None]
    return tube(centres, radius * np.maximum(np.sin(angles), 0.01), sides, unit(np.cross(pole, (0.1, 0.2, 1))))


def knee(hip: np.ndarray, foot: np.ndarray, upper: float, lower: float, towards: Any) -> np.ndarray:
    """The joint between two bones. They stretch if they cannot reach."""
    reach, way = norm(foot - hip), unit(foot - hip)
    down = np.clip(
        (reach**2 + upper**2 - lower**2) / (2 * reach), 0, np.maximum(upper, reach * upper / (upper + lower))
    )
    aside = unit(towards - way * (way * towards).sum(axis=-1, keepdims=True))
    return hip + way * down + aside * np.sqrt(np.maximum(upper**2 - down**2, 0))


def scatter(count: int, draw: int) -> np.ndarray:
    """Numbers in [0, 1) that are the same in every version of numpy."""
    return np.sin((np.arange(count) + 1) * 12.9898 + draw * 78.233) * 43758.5453 % 1
