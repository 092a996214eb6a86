"""A wing is laid out flat, and then bent as one sheet, so that nothing in it cuts through anything else."""

from typing import NamedTuple

import numpy as np

from .postures import Postures
from .shapes import each, mix, rotated, smoothstep, vectors

STATIONS = np.linspace(0, 1.1, 45)


class Stroke(NamedTuple):
    """Angles are in degrees."""

    middle: float  # the arm's mean lift above level
    swing: float  # to each side of that
    droop: float  # of the hand, on the upstroke
    tuck: float  # how far the wing folds then, from 0 to 1
    glide: tuple[float, float, float]  # the arm's lift, the hand's droop, and the fold
    bob: float = 0.02

    def fold(self, postures: Postures) -> np.ndarray:
        upstroke = ((1 - np.sin(postures.angle + 0.1)) / 2) ** 2.5
        flying = mix(self.glide[2] + 0.07 * np.maximum(postures.bank, 0), self.tuck * upstroke, postures.beating)
        return mix(flying * (1 - postures.raised), 1, postures.fold)

    def rise(self, postures: Postures) -> np.ndarray:
        """Of the body, which the downstroke lifts."""
        return -self.bob * np.cos(postures.angle) * postures.beating


def bent(flat: np.ndarray, stroke: Stroke, postures: Postures, wrist: np.ndarray) -> np.ndarray:
    """Flat points have x out from the shoulder, and z above the sheet. `wrist` is its x in each posture."""
    angle, beating, axes = postures.angle, postures.beating, flat.ndim - 2
    lift = mix(stroke.glide[0], stroke.middle + stroke.swing * np.cos(angle), beating)
    lift = np.radians(mix(lift * (1 - postures.fold), 62, postures.raised))
    trailing = ((1 - np.sin(angle + 0.25)) / 2) ** 1.5 * 1.3 - 0.22
    droop = np.radians(mix(stroke.glide[1], stroke.droop * trailing, beating)) * (1 - postures.raised)
    twist, reach = 0.42 * np.sin(angle) * beating + 0.1 * postures.bank, -0.12 * np.cos(angle + 0.5) * beating
    span, y, z = np.moveaxis(flat, -1, 0)
    y = y - each(reach, axes) * span
    beyond = STATIONS - wrist[:, None]
    bend = smoothstep(-0.09, 0.09, beyond) + 0.5 * np.maximum(beyond, 0)
    slopes = lift[:, None] * smoothstep(-0.08, 0.08, STATIONS) - droop[:, None] * bend
    spines = np.cumsum(np.insert(np.exp(1j * slopes[:, :-1]) * np.diff(STATIONS), 0, 0, axis=1), axis=1)
    spine, slope = (
        np.array([np.interp(share, STATIONS, line) for share, line in zip(span, lines, strict=True)])
        for lines in (spines, slopes)
    )
    # The leading edge goes down on the downstroke, and more so towards the tip.
    y, z = rotated(y, z, each(twist, axes) * np.maximum(span, 0))
    placed = spine + np.minimum(span, 0) + 1j * z * np.exp(1j * slope)
    return vectors(placed.real, y, placed.imag)
