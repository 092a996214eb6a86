"""The fish: a mackerel-backed schooling fish, which swims by a wave that runs down its body."""

from dataclasses import dataclass, replace

import numpy as np

from ..poses import Level
from .postures import Postures
from .shapes import Colour, Part, along, each, mix, tint, turned, vectors
from .trunk import Carriage, Coat, Eye, Patch, Trunk

SEA, SILVER, FIN, INK = (0.02, 0.11, 0.15), (0.68, 0.72, 0.74), (0.2, 0.25, 0.27), (0.006, 0.018, 0.035)
# fmt: off
TRUNK = Trunk(
    rings=(
        (-1.0, -0.012, 0.004, 0.006), (-0.975, -0.008, 0.024, 0.032), (-0.9, 0, 0.052, 0.08),
        (-0.78, 0.004, 0.076, 0.128), (-0.6, 0.005, 0.098, 0.175), (-0.35, 0, 0.108, 0.2), (-0.1, 0, 0.102, 0.192),
        (0.15, 0, 0.08, 0.152), (0.38, 0, 0.052, 0.098), (0.56, 0, 0.026, 0.048), (0.7, 0, 0.004, 0.044),
    ),
    back=SEA, belly=SILVER, neck=(-0.7, -0.5),
    eye=Eye(-0.85, 0.25, 0.042, (0.7, 0.66, 0.45), (0.1, 0.13, 0.14), 0.2, 0.68), waterline=(0.05, 0.6),
    patches=(
        Patch((0.1, -0.05, 0.025), (0.1, 0.6, 0.014), (0.5, 0.45, 0.22), 0.8),
        Patch((0.03, -0.95, -0.026), (0.07, 0.075, 0.007), INK, 0.5, 0.25),
        *(Patch((0, y / 100, 0.17 - max(y, 0) / 480), (0.15, 0.02, 0.11), INK, 0.5, -0.45) for y in range(-52, 50, 11)),
    ),
    coat=Coat(1500, 0.26, 0.22, 0.008, mottle=0.1, reach=(0.23, 0.93)), grain=(60, 60, 60), gloss=0.7,
)
# The y and z of the root and of the tip of some rays, from the front.
FINS = (
    (
        (0.6, 0.04, 1.0, 0.29), (0.66, 0.02, 0.88, 0.11), (0.68, 0, 0.8, 0), (0.66, -0.02, 0.88, -0.11),
        (0.6, -0.04, 1.0, -0.29),
    ),
    ((-0.38, 0.19, -0.24, 0.38), (-0.26, 0.19, -0.1, 0.31), (-0.08, 0.18, 0.0, 0.21)),
    ((0.14, 0.14, 0.25, 0.24), (0.24, 0.12, 0.32, 0.17), (0.36, 0.09, 0.41, 0.11)),
    ((0.18, -0.135, 0.3, -0.24), (0.28, -0.11, 0.36, -0.16), (0.4, -0.085, 0.45, -0.1)),
)
# fmt: on
PAIRED_FINS = ((-0.58, -0.25, 0.26), (-0.36, -1.15, 0.15))  # y, radians above the side, and length


@dataclass(frozen=True)
class Fish:
    viewport: Colour = (0.55, 0.72, 0.8)
    stride: float = 1.0

    def middle(self, level: Level, postures: Postures) -> list[Part]:
        parts = TRUNK.parts(level, _still(postures))
        for fin in FINS:
            rays = along(np.array(fin), np.linspace(0, len(fin) - 1, (len(fin) - 1) * level.pick(1, 4, 12) + 1), True)
            root, tip = (vectors(0, *rays[:, at : at + 2].T) for at in (0, 2))
            parts.append(_fin(level, root + 0 * each(postures.fold, 2), tip))
        return [_swimming(part, postures, 1) for part in parts]

    def side(self, level: Level, postures: Postures, offset: float) -> list[Part]:
        parts, shares = TRUNK.eyes(level, _still(postures)), np.linspace(0, 1, level.pick(2, 5, 15))
        paddle = 0.55 + 0.2 * np.sin(2 * np.pi * (postures.beat + 3 * postures.idle)) + 0.4 * postures.flare
        for y, height, length in PAIRED_FINS[: level.pick(1, 2, 2)]:
            root = TRUNK.surface(y + 0.02 * shares, height - 0.25 * shares, -0.004)
            rays = turned(vectors(0, length * mix(1, 0.55, shares), 0), 0.05 + 0.8 * shares, each(-paddle, 1))
            parts.append(_fin(level, root + 0 * rays, root + rays))
        if level > Level.LOW:
            parts.append(_gill_cover(level, postures))
        return [_swimming(part, postures, -1 if offset else 1) for part in parts]


def _still(postures: Postures) -> Carriage:
    none = 0 * postures.fold
    return Carriage(TRUNK, none, vectors(none, 0, 0), none, none, none, vectors(none, 0, 0), none)


def _fin(level: Level, roots: np.ndarray, tips: np.ndarray) -> Part:
    """Every other line is a ray, with clear skin between."""
    is_skin = (np.arange(roots.shape[1]) % 2 * (level > Level.LOW))[:, None]
    out = np.linspace(0, 1, level.pick(2, 3, 6)) * (1 - 0.04 * is_skin)
    points = mix(roots[:, :, None], tips[..., None, :], out[..., None]) + vectors(0.003 * is_skin * out, 0, 0)
    colours = tint(tint(SEA, FIN, out**0.5), (0.42, 0.46, 0.46), 0.7 * is_skin + 0 * out)
    return Part(points[:, None], colours, "tail", translucency=0.3 + 0.3 * is_skin, gloss=0.5)


def _gill_cover(level: Level, postures: Postures) -> Part:
    height, back = np.linspace(0.95, -1.35, level.pick(0, 7, 19)), np.array([0, 0.6, 0.93, 1])[:, None]
    y = mix(-0.76, -0.69 + 0.09 * np.cos(1.25 * (height + 0.2)), back)
    colours = TRUNK.paint(y, height) * (1 - 0.7 * (back == 1))[..., None]
    return Part(_still(postures).bent(TRUNK.surface(y, height, 0.007 * back - 0.001)[None]), colours, "ear", gloss=0.8)


def _swimming(part: Part, postures: Postures, sense: int) -> Part:
    """The side that is about to be mirrored sways the other way."""
    y, strength = part.points[..., 1], each(postures.beating + 0.25 * postures.fold * postures.ground, 3)
    turns = each(postures.beat + 3 * postures.idle, 3)
    sway = (0.025 + 0.05 * (y + 0.7) ** 2 + 0.02 * y) * np.sin(2 * np.pi * (turns - 0.5 * y)) * strength * sense
    return replace(part, points=part.points + vectors(sway + 0.12 * each(postures.bank, 3) * y**2, 0, 0))
