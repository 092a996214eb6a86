"""The bee and the butterfly: a body in three parts, six legs, feelers, and two pairs of veined wings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....flight.footing import PERCH_DEPTH
from ..poses import Level
from .postures import Postures
from .shapes import Colour, Part, Point, X, Y, Z, along, each, knee, mix, smoothstep, tint, tube, turned, vectors
from .trunk import Carriage, Coat, Eye, Patch, Trunk

CHITIN, AMBER, WHITE = (0.012, 0.009, 0.007), (0.5, 0.22, 0.02), (0.8, 0.78, 0.7)
# Takes the way round a wing from 0 to 1, the way out to its edge, and whether it is a forewing.
Pattern = Callable[[np.ndarray, np.ndarray, bool], np.ndarray]


class Wings(NamedTuple):
    outlines: tuple[tuple[tuple[float, float], ...], ...]  # of the forewing and the hindwing, from the root
    root: Point
    pattern: Pattern
    translucency: float
    gloss: float
    beat: tuple[float, float]  # degrees: the mean lift, and the swing to each side
    at_rest: tuple[float, float, float]  # degrees: the lift, how far it sinks now and then, and the sweep back
    bob: float


@dataclass(frozen=True)
class Insect:
    trunk: Trunk
    wings: Wings
    feeler: tuple[Point, ...]
    club: float  # the radius of a feeler's tip
    leg: float  # the length of each of its two long bones
    thickness: float  # of a leg
    viewport: Colour
    stride: float = 0.3

    def middle(self, level: Level, postures: Postures) -> list[Part]:
        return self.trunk.parts(level, self._carriage(postures))

    def side(self, level: Level, postures: Postures, offset: float) -> list[Part]:
        carriage = self._carriage(postures)
        parts = [self._wing(level, postures, carriage, number) for number in range(2)]
        shares = np.linspace(0, 1, level.pick(3, 6, 16))
        line = along(np.array(self.feeler), shares * (len(self.feeler) - 1), is_smooth=True)
        radii = mix(0.6 * self.thickness, self.club, smoothstep(0.78, 0.93, shares)) * np.where(shares < 1, 1, 0.3)
        feeler = Part(carriage.bent(tube(line, radii, level.pick(3, 4, 6))[None]), CHITIN, "ear", is_tube=True)
        return [*parts, feeler, self._legs(level, postures, carriage, offset), *self.trunk.eyes(level, carriage)]

    def _carriage(self, p: Postures) -> Carriage:
        rise, lean = -self.wings.bob * np.cos(p.angle) * p.beating, smoothstep(0, 0.85, p.peck)
        sink = (1.15 * self.leg - PERCH_DEPTH - 0.04 * p.crouch) * p.ground
        pitch = 0.08 * p.ground - 0.25 * lean + 2 * self.wings.bob * np.sin(p.angle) * p.beating
        return Carriage(
            self.trunk, pitch, vectors(0, 0, rise + sink), pitch - 0.4 * lean, 0.3 * p.look, 0.5 * p.cock,
            vectors(0, 0, 0 * rise), 0 * rise
        )  # fmt: skip

    def _wing(self, level: Level, p: Postures, carriage: Carriage, number: int) -> Part:
        wings, outline = self.wings, np.array(self.wings.outlines[number])
        around = np.linspace(0, 1, level.pick(7, 25, 73))[:, None]
        out = np.linspace(0.02, 1, level.pick(4, 10, 34)) ** 0.7
        flat = along(outline, around[:, 0] * (len(outline) - 1), is_smooth=True)[:, None] * out[:, None]
        lag = 0.35 * number + 0.7 * flat[..., 0]  # the tip and the hindwing trail the root
        (middle, swing), (rest, basking, sweep) = wings.beat, wings.at_rest
        flying = mix(14, middle + swing * np.cos(each(p.angle, 2) - lag + 0.4), each(p.beating, 2))
        resting = each(rest - basking * smoothstep(0.2, 1, -np.cos(4 * np.pi * p.idle)), 2) - 3 * number
        lift = mix(mix(flying, 65, each(p.raised, 2)), resting, each(p.fold, 2))
        camber = 0.03 * np.sin(np.pi * out) * np.sin(np.pi * around)
        sheet = vectors(flat[..., 0], flat[..., 1], camber - 0.012 * number)
        twist = each(-0.2 * np.sin(p.angle) * p.beating, 2) * flat[..., 0]
        swept = turned(sheet, twist, each(np.radians(sweep) * p.fold, 2))
        points = carriage.carried(turned(swept, roll=np.radians(lift)) + wings.root)
        # Too few points for the pattern get its average.
        blur = np.linspace(-0.5, 0.5, level.pick(9, 3, 1) + 2)[1:-1]
        samples = [wings.pattern(around + a / len(around), out + b / len(out), not number) for a in blur for b in blur]
        uv = vectors(flat[..., 0], 0.5 - 0.65 * (flat[..., 1] - outline[:, 1].mean()))
        return Part(
            points[:, None, ::-1], np.mean(samples, axis=0)[::-1], ("wing", "hindwing")[number], uv[::-1],
            sheet[::-1] * 150, wings.translucency, wings.gloss
        )  # fmt: skip

    def _legs(self, level: Level, p: Postures, carriage: Carriage, offset: float) -> Part:
        """They walk three at a time, and are drawn up in flight."""
        order, down = np.arange(3) - 1, each(np.maximum(p.ground, 0.7 * p.flare), 2)
        hips = carriage.carried(self.trunk.surface(self.wings.root[1] + 0.3 * self.leg * order, -0.95, -0.01)[None])
        steps = [p.footfall(self.stride, offset + at / 2) for at in range(3)]
        back, lift = (np.stack(points, axis=1) for points in zip(*steps, strict=True))
        y = self.wings.root[1] + 1.15 * self.leg * order + 0.2 * self.leg
        z = self.thickness - PERCH_DEPTH + 0.05 * lift + 0.04 * each(p.hop, 1)
        planted = vectors(self.leg * (1.35 - 0.3 * order**2), y + back, z)
        feet = mix(hips + self.leg * vectors(0.2, 0.75 + 0.35 * order, -0.6), planted, down)
        outward = vectors(1, 0.8 * order, 0)
        joint = knee(hips, feet, self.leg * 0.85, self.leg, outward + Z * down - Y * (1 - down))
        toes = feet + 0.35 * self.leg * mix(Y - 0.5 * Z, outward, down)
        stations = np.array(
            level.pick([0, 1, 2], [0, 1, 2, 3], [0, 0.4, 0.9, 1, 1.1, 1.6, 1.95, 2, 2.3, 2.4, 2.7, 2.8, 3])
        )
        radii = self.thickness * np.interp(stations, [0, 0.4, 1, 1.6, 2, 3], [1.2, 1.6, 1, 1.3, 0.8, 0.4])
        lines = along(np.stack([hips, joint, feet, toes], axis=2), stations)
        return Part(tube(lines, radii, level.pick(3, 4, 6), Y + 0.3 * X), CHITIN, "leg", gloss=0.5, is_tube=True)


def _veins(around: np.ndarray, out: np.ndarray, count: int, width: float) -> np.ndarray:
    """They fan out from a long cell in the middle of the wing."""
    cell = np.hypot((around - 0.42) / 0.17, (out - 0.28) / 0.27)
    ribs = smoothstep(1 - width, 1 - width / 4, np.cos(2 * np.pi * count * around)) * (cell > 1)
    return np.maximum(ribs, smoothstep(0.2, 0.08, np.abs(cell - 1)))


def _monarch(around: np.ndarray, out: np.ndarray, is_fore: bool) -> np.ndarray:
    colours = tint((0.75, 0.13, 0.006), (0.85, 0.3, 0.02), out + 0 * around)
    apex = smoothstep(0.62, 0.68, out - 1.6 * np.maximum(around - 0.4, 0)) * is_fore
    border = np.maximum(smoothstep(0.82, 0.86, out), smoothstep(0.46, 0.48, np.abs(around - 0.5)))
    colours = tint(colours, CHITIN, np.maximum(np.maximum(border, apex), _veins(around, out, 9, 0.4)))
    dots = np.cos(2 * np.pi * 18 * around + np.pi) > 0.3
    spots = dots * ((np.abs(out - 0.9) < 0.014) | (np.abs(out - 0.962) < 0.012)) * (np.abs(around - 0.52) < 0.38)
    flecks = (apex > 0.9) * (np.abs(out - 0.76) < 0.03) * (np.cos(2 * np.pi * 9 * around) < -0.1) * (around > 0.1)
    return tint(colours, WHITE, np.maximum(spots, flecks))


def _glassy(around: np.ndarray, out: np.ndarray, is_fore: bool) -> np.ndarray:
    wobble = 0.04 * np.cos(2 * np.pi * 3 * around)
    cross = sum(smoothstep(0.03, 0.01, np.abs(out - at - wobble)) for at in (0.55, 0.78)) * (around < 0.75)
    ribs = 0.85 * _veins(around, out, 6, 0.2) * smoothstep(1, 0.85, out)
    membrane = tint((0.4, 0.28, 0.13), (0.6, 0.6, 0.56), smoothstep(0, 0.6, out + 0 * around))
    return tint(membrane, (0.07, 0.035, 0.012), np.maximum(ribs, np.maximum(0.6 * cross, around < 0.04)))


# fmt: off
BEE = Insect(
    Trunk(
        rings=(
            (-0.53, -0.03, 0.01, 0.01), (-0.5, -0.015, 0.075, 0.085), (-0.43, 0, 0.115, 0.115), (-0.36, 0, 0.085, 0.09),
            (-0.33, 0, 0.06, 0.06), (-0.27, 0.005, 0.135, 0.135), (-0.15, 0.005, 0.155, 0.155),
            (-0.03, -0.005, 0.11, 0.115), (0.02, -0.02, 0.055, 0.055), (0.09, -0.03, 0.13, 0.125),
            (0.23, -0.05, 0.16, 0.15), (0.38, -0.08, 0.135, 0.125), (0.51, -0.12, 0.07, 0.065),
            (0.59, -0.15, 0.004, 0.004),
        ),
        back=CHITIN, belly=CHITIN, neck=(-0.36, -0.3),
        eye=Eye(-0.45, 0.25, 0.075, (0.012, 0.008, 0.006), (0.012, 0.008, 0.006), 0.45, 0.55),
        patches=(
            Patch((0, -0.17, 0), (0.4, 0.15, 0.4), (0.13, 0.07, 0.02)),
            *(Patch((0, y, 0), (0.6, 0.035, 0.6), AMBER, 0.25) for y in (0.1, 0.23, 0.36)),
        ),
        coat=Coat(2600, 0.22, 0.025, 0.26, tips=(0.5, 0.33, 0.1), reach=(0.1, 0.48)), grain=(90, 90, 90), gloss=0.45,
    ),
    Wings(
        (
            ((0.4, -0.075), (0.75, -0.1), (0.9, -0.04), (0.84, 0.07), (0.6, 0.15), (0.3, 0.11)),
            ((0.35, 0.11), (0.55, 0.17), (0.6, 0.24), (0.42, 0.3), (0.18, 0.2)),
        ),
        (0.1, -0.19, 0.11), _glassy, 0.75, 0.8, beat=(18, 48), at_rest=(14, 0, 74), bob=0,
    ),
    feeler=((0.025, -0.51, 0.03), (0.06, -0.58, 0.12), (0.11, -0.67, 0.1), (0.15, -0.74, 0.01)), club=0.008, leg=0.22,
    thickness=0.0105, viewport=(0.85, 0.7, 0.35),
)
BUTTERFLY = Insect(
    Trunk(
        rings=(
            (-0.27, 0, 0.004, 0.004), (-0.255, 0, 0.03, 0.032), (-0.22, 0.002, 0.042, 0.042), (-0.185, 0, 0.03, 0.032),
            (-0.14, -0.005, 0.052, 0.06), (-0.05, -0.01, 0.055, 0.066), (0.03, -0.008, 0.03, 0.036),
            (0.14, -0.018, 0.036, 0.042), (0.3, -0.035, 0.027, 0.032), (0.39, -0.045, 0.003, 0.003),
        ),
        back=CHITIN, belly=CHITIN, neck=(-0.2, -0.16),
        eye=Eye(-0.235, 0.2, 0.025, (0.03, 0.015, 0.008), (0.03, 0.015, 0.008), 0.5, 0.35),
        patches=tuple(
            Patch(spot, (0.014, 0.011, 0.011), WHITE)
            for spot in (
                (0.018, -0.2, 0.03), (0.045, -0.14, -0.03), (0.05, -0.09, -0.01), (0.04, -0.06, -0.05),
                (0.02, -0.14, 0.05),
            )
        ),
        coat=Coat(1400, 0.4, 0.05, 0.16, reach=(0.1, 0.6)),
    ),
    Wings(
        (
            (
                (0.3, -0.26), (0.62, -0.44), (0.9, -0.48), (0.975, -0.37), (0.82, -0.14), (0.7, 0.1), (0.38, 0.11),
                (0.12, 0.06),
            ),
            ((0.3, 0.03), (0.6, 0.08), (0.69, 0.26), (0.58, 0.47), (0.36, 0.6), (0.14, 0.54), (0.02, 0.3)),
        ),
        (0.03, -0.1, 0.035), _monarch, 0.35, 0.05, beat=(22, 58), at_rest=(88, 55, 0), bob=0.09,
    ),
    feeler=((0.012, -0.25, 0.025), (0.06, -0.38, 0.1), (0.15, -0.54, 0.14)), club=0.011, leg=0.15, thickness=0.006,
    viewport=(0.95, 0.5, 0.12),
)
# fmt: on
