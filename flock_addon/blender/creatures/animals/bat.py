"""The bat: a furred body, and skin stretched between its arms, fingers, legs and tail."""

from dataclasses import dataclass

import numpy as np

from ....flight.footing import PERCH_DEPTH
from ..poses import Level
from . import wing_plane
from .postures import Postures
from .shapes import Colour, Part, X, Y, Z, along, ball, each, mix, norm, smoothstep, tint, tube, turned, unit, vectors
from .trunk import Carriage, Coat, Eye, Patch, Trunk
from .wing_plane import Stroke

FUR, MUZZLE, SKIN, BONE = (0.085, 0.046, 0.024), (0.05, 0.027, 0.02), (0.032, 0.019, 0.014), (0.085, 0.05, 0.036)
FLESH, IVORY = (0.09, 0.028, 0.025), (0.7, 0.66, 0.55)
# fmt: off
TRUNK = Trunk(
    rings=(
        (-0.338, 0.004, 0.005, 0.004), (-0.332, 0.004, 0.019, 0.013), (-0.312, 0.007, 0.031, 0.023),
        (-0.285, 0.011, 0.049, 0.045), (-0.24, 0.012, 0.061, 0.058), (-0.18, 0.006, 0.058, 0.054),
        (-0.11, 0, 0.083, 0.072), (-0.02, -0.004, 0.084, 0.076), (0.08, 0, 0.066, 0.058), (0.16, 0.006, 0.044, 0.036),
        (0.21, 0.012, 0.006, 0.006),
    ),
    back=FUR, belly=(0.19, 0.13, 0.08), neck=(-0.22, -0.11),
    eye=Eye(-0.297, 0.55, 0.008, (0.006, 0.004, 0.003), MUZZLE, 0.8, 0.2),
    patches=(
        Patch((0, -0.33, 0), (0.08, 0.04, 0.08), MUZZLE, 0.3),
        Patch((0, -0.318, -0.012), (0.017, 0.02, 0.01), FLESH),
    ),
    coat=Coat(5400, 0.26, 0.04, 0.1, tips=(0.18, 0.11, 0.06), tipped=0.7, mottle=0.25, reach=(0.05, 0.96)),
    grain=(500, 60, 500),
)
STROKE = Stroke(middle=8, swing=46, droop=62, tuck=0.5, glide=(12, 20, 0.04), bob=0.03)
SHOULDER = np.array([0.055, -0.125, 0.024])
# The joints, in the order of the tables below. A finger has a knuckle and a tip; the first is the leading one.
ELBOW, WRIST, THUMB, KNEE, ANKLE = 1, 2, 3, 12, 13
FINGERS = ((4, 5), (6, 7), (8, 9), (10, 11))
# Flat, from the shoulder: the arm and the hand spread, and then drawn in as on an upstroke.
SPREAD = np.array([
    (0, 0), (0.15, 0.05), (0.39, -0.115), (0.385, -0.185), (0.56, -0.16), (0.71, -0.128), (0.65, -0.125), (0.96, 0.02),
    (0.59, 0.04), (0.735, 0.235), (0.43, 0.12), (0.445, 0.325), (0.075, 0.33), (0.085, 0.43),
])
DRAWN_IN = np.array([
    (0, 0), (0.06, 0.13), (0.17, -0.12), (0.165, -0.19), (0.27, 0.02), (0.33, 0.16), (0.28, 0.11), (0.35, 0.43),
    (0.22, 0.13), (0.24, 0.37), (0.16, 0.12), (0.15, 0.32), (0.07, 0.32), (0.06, 0.43),
])
# On all fours, with the fingers along the forearm; z is from the ground.
CRAWLING = np.array([
    (0.055, -0.125, 0.15), (0.17, 0.0, 0.2), (0.19, -0.23, 0.014), (0.2, -0.295, 0.006), (0.225, -0.09, 0.1),
    (0.225, 0.02, 0.19), (0.235, -0.02, 0.15), (0.2, 0.17, 0.15), (0.215, -0.01, 0.14), (0.17, 0.16, 0.11),
    (0.195, -0.02, 0.12), (0.14, 0.12, 0.08), (0.125, 0.17, 0.12), (0.15, 0.25, 0.012),
])
# Wrapped round the belly, with the wrists by the chin.
HANGING = np.array([
    (0.055, -0.125, 0.024), (0.115, 0.04, 0.035), (0.085, -0.215, -0.055), (0.06, -0.275, -0.07), (0.04, -0.09, -0.112),
    (0.015, 0.03, -0.108), (0.015, -0.03, -0.12), (0.005, 0.23, -0.05), (0.068, 0.0, -0.108), (0.035, 0.22, -0.04),
    (0.108, 0.0, -0.055), (0.06, 0.2, -0.02), (0.045, 0.22, 0.02), (0.025, 0.31, 0.005),
])
# fmt: on
CRAWLING_HEIGHT = 0.125


@dataclass(frozen=True)
class Bat:
    viewport: Colour = (0.95, 0.76, 0.6)
    stride: float = 0.3

    def middle(self, level: Level, postures: Postures) -> list[Part]:
        carriage = _carriage(postures)
        parts = TRUNK.parts(level, carriage)
        if level == Level.LOW:
            return parts
        tail = tube(_tail(postures, carriage, np.linspace(0, 1, 6)), np.linspace(0.007, 0.002, 6), 5)
        return [*parts, Part(tail[:, None], BONE, "bone", is_tube=True), *_jaw(level, carriage)]

    def side(self, level: Level, postures: Postures, offset: float) -> list[Part]:
        carriage = _carriage(postures)
        joints = self._joints(postures, carriage, offset)
        parts = [*_membranes(level, postures, carriage, joints), _ear(level, carriage)]
        if level == Level.LOW:
            arm = tube(joints[:, None, : WRIST + 1], [0.024, 0.013, 0.01], 3, Z + 0.3 * X)
            return [*parts, Part(arm, BONE, "bone", is_tube=True)]
        return [*parts, *_bones(level, postures, joints), *TRUNK.eyes(level, carriage), *_face(level, carriage)]

    def _joints(self, postures: Postures, carriage: Carriage, offset: float) -> np.ndarray:
        """P × joints × 3."""
        p, flat = postures, mix(SPREAD, DRAWN_IN, each(STROKE.fold(postures), 2))
        flying = wing_plane.bent(vectors(flat[..., 0], flat[..., 1], 0), STROKE, p, flat[:, WRIST, 0]) + SHOULDER
        # The legs follow the beat only a little, and swing down to brake.
        flying[:, KNEE:] = mix(flying[:, KNEE:], np.insert(SPREAD[KNEE:], 2, 0, axis=1) + SHOULDER, 0.6)
        flying[:, KNEE:] += each(p.flare + 0.3 * p.bank, 2) * np.array([(0, -0.01, -0.04), (0, -0.04, -0.11)])
        crawling = CRAWLING - PERCH_DEPTH * Z + 0 * flying
        for limb, foot, stagger in ((slice(ELBOW, KNEE), WRIST, offset), (slice(KNEE, None), ANKLE, offset + 0.5)):
            back, lift = p.footfall(self.stride, stagger)
            from_foot = norm(CRAWLING[limb] - CRAWLING[foot]) * (np.arange(14)[limb] != THUMB)[:, None]
            crawling[:, limb] += vectors(0, back, 0.04 * lift + 0.03 * p.hop)[:, None] * smoothstep(
                0.3, 0.02, from_foot
            )
        crawling[:, 0] = carriage.carried(SHOULDER[None])
        joints = mix(carriage.carried(flying), crawling, each(p.ground * p.fold, 2))
        joints[:, KNEE:] = mix(joints[:, KNEE:], crawling[:, KNEE:], each(p.ground, 2))
        return mix(joints, HANGING * each(1 + 0.015 * p.breath, 2) ** (1, 0, 1), each(p.hang, 2))


def _carriage(p: Postures) -> Carriage:
    rise, lean = STROKE.rise(p), smoothstep(0, 0.85, p.peck)
    sink = (CRAWLING_HEIGHT - PERCH_DEPTH - 0.03 * p.crouch - 0.02 * lean + 0.002 * p.breath) * p.ground
    return Carriage(
        TRUNK, 0.12 * p.ground - 0.25 * lean, vectors(0, 0, rise + sink),
        head_pitch=0.1 * p.ground - 0.7 * lean - 0.4 * p.flare * (1 - p.ground) - 0.5 * p.hang,
        head_yaw=0.7 * p.look + 0.2 * p.bank, head_roll=p.cock + 0.4 * p.bank, head_shift=vectors(0, 0, -0.9 * rise),
        crane=0 * rise,
    )  # fmt: skip


def _tail(p: Postures, carriage: Carriage, shares: np.ndarray) -> np.ndarray:
    curl = each(0.5 * p.flare + 0.55 * p.ground + 1.2 * p.hang + 0.15 * np.sin(p.angle) * p.beating, 1)
    length = 0.25 * each(1 - 0.45 * np.maximum(p.ground, p.hang), 1)
    return carriage.carried(turned(vectors(0, length * shares, 0), curl * shares) + (0, 0.17, 0.014))


def _finger(joints: np.ndarray, number: int, shares: np.ndarray) -> np.ndarray:
    return along(joints[:, [WRIST, *FINGERS[number]]], 2 * shares, is_smooth=True)


def _membranes(level: Level, p: Postures, carriage: Carriage, joints: np.ndarray) -> list[Part]:
    """Each panel runs from one line to the next, and from the leading edge to a free edge that sags between them."""
    down = np.linspace(0, 1, level.pick(4, 9, 25))
    both = np.concatenate([joints, vectors(*SPREAD.T, 0)[None] + SHOULDER])  # one more, flat, for the UV map

    def with_rest(line: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return np.concatenate([line, rest[None]])

    side = vectors([0.055, 0.07, 0.04], [-0.125, 0.02, 0.15], [0.024, 0.02, 0.014])
    flank = np.concatenate([with_rest(carriage.carried(side[None]), side), both[:, KNEE:]], axis=1)
    fingers = [_finger(both, number, down) for number in range(4)]
    tail = with_rest(_tail(p, carriage, down), vectors(0, 0.17 + 0.25 * down, 0))
    inner, arm = along(flank, np.interp(down, [0, 0.3, 0.6, 0.8, 1], range(5))), both[:, : WRIST + 1]
    stations = np.linspace(0, 1, level.pick(5, 11, 31))
    front = along(arm, np.interp(stations, [0, 0.4 if level else 0.5, 1], range(3)))
    short = np.linspace(0, 1, level.pick(2, 3, 5))[:, None, None]
    straight = mix(arm[:, :1], arm[:, WRIST:], stations[:, None])
    taut = mix(arm[:, :1] - 0.035 * Y, arm[:, WRIST:], stations[:, None]) + 0.1 * (front - straight)
    narrow = np.linspace(0, 1, level.pick(3, 7, 17))
    panels = [
        _panel(inner, fingers[3], stations, 0.2, p, front),
        _panel(fingers[3], fingers[2], narrow, 0.2, p),
        _panel(fingers[2], fingers[1], narrow, 0.16, p),
        _panel(fingers[1], fingers[0], narrow[:: len(narrow) // 2], 0, p),
        _panel(tail, along(flank[:, 2:], 2 * down), narrow, 0.12, p),
        (np.moveaxis(mix(taut, front, short[..., None]), 0, 1), 0.5 + 0 * stations),
    ]
    parts = []
    for number, (points, openness) in enumerate(panels):
        rest = points[-1]
        veins = _veins(rest) * (level == Level.HIGH)
        skin = tint(np.multiply(SKIN, 0.9), np.multiply(SKIN, 1.25), openness + 0 * rest[..., 0])
        colours = skin * (1 - 0.55 * veins)[..., None]
        wrinkles = turned(rest, yaw=(0.25, 0.4, 0.9, 1.3, 1.4, 1.4)[number]) * (170, 22, 0)
        uv, clear = vectors(0.98 * rest[..., 0], 0.6 - 1.3 * rest[..., 1]), mix(0.2, 0.55, openness) * (1 - 0.5 * veins)
        parts.append(Part(points[:-1, None], colours, "wing", uv, wrinkles, clear, gloss=0.12))
    return parts


def _panel(
    first: np.ndarray, second: np.ndarray, across: np.ndarray, sag: float, p: Postures, front: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Its points, and how far each is from a bone. The air fills it on the downstroke, and it puckers when slack."""
    rows, middle = first.shape[1], 4 * across * (1 - across)
    down = np.linspace(0, 1, rows)[:, None]
    gap = norm(second[-1, -1] - first[-1, -1]) / norm(first[-1, -1] - first[-1, 0])
    reach = down * (1 - sag * min(gap.item(), 1) * middle)
    first_at, second_at = (
        along(line, (reach * (rows - 1)).ravel()).reshape(len(line), rows, -1, 3) for line in (first, second)
    )
    points = mix(first_at, second_at, across[:, None])
    if front is not None:
        points += (front - points[:, 0])[:, None] * (1 - down[..., None]) ** 1.5
    normal = unit(np.cross(second - first + 1e-4 * X, np.gradient(first + second, axis=1)))[:, :, None]
    width = norm(second - first)[:, :, None]
    slack = np.clip(1 - width / np.maximum(width[-1], 1e-6), 0, 1)
    filled = np.append(mix(0.09, 0.06 + 0.11 * np.sin(p.angle), p.beating) + 0.12 * p.hang, 0)
    openness = middle * (smoothstep(0, 0.45, down) if front is not None else 1)
    pucker = 0.012 * slack * np.sin(5 * np.pi * across)[:, None] * (len(across) > 10) * down[..., None]
    return points + normal * openness[..., None] * (each(filled, 3) * width + pucker), np.sqrt(openness)


def _veins(rest: np.ndarray) -> np.ndarray:
    """They wander out from the elbow."""
    x, y = rest[..., 0] - 0.2, rest[..., 1] + 0.12
    return smoothstep(0.75, 1, np.cos(11 * np.arctan2(y, x) + 1.6 * np.sin(23 * np.hypot(x, y)))) * 0.7


def _bones(level: Level, p: Postures, joints: np.ndarray) -> list[Part]:
    sides, shares = level.pick(0, 4, 8), np.linspace(0, 1, level.pick(0, 5, 17))
    across = unit(np.cross(joints[:, WRIST] - joints[:, ELBOW], joints[:, 0] - joints[:, ELBOW]))[:, None, None]

    def limb(lines: np.ndarray, radii: np.ndarray, colours: object = BONE, side: object = across) -> Part:
        return Part(tube(lines, radii, sides, side), colours, "bone", gloss=0.3, is_tube=True)

    arm = along(joints[:, None, : WRIST + 1], 2 * shares)
    thick = np.interp(
        shares, [0, 0.06, 0.2, 0.44, 0.5, 0.62, 0.92, 1], [0.003, 0.029, 0.025, 0.014, 0.017, 0.016, 0.009, 0.013]
    )
    fingers = np.stack([_finger(joints, number, shares) for number in range(4)], axis=1)
    knuckled = mix(0.0075, 0.002, shares) + 0.0025 * np.isin(shares, (0.5, 0.75))
    hook = Z * 0.012 * (shares**4)[:, None] * each(1 - p.ground, 3)
    thumb = mix(joints[:, None, WRIST, None], joints[:, None, THUMB, None], shares[:, None]) - hook
    hip = mix(joints[:, 0], joints[:, KNEE], 0.8) * (0.3, 1, 1)
    leg = along(np.stack([hip, joints[:, KNEE], joints[:, ANKLE]], axis=1)[:, None], 2 * shares)
    # Five toes, which point back and end in hooks.
    toe = vectors(
        np.linspace(-0.027, 0.027, 5)[:, None] * shares**0.6, 0.055 * np.sin(1.9 * shares), -0.022 * shares**3
    )
    toes = each(joints[:, ANKLE], 2) + toe * each(vectors(1, 1, 1 - 0.6 * p.ground), 2)
    claws = tint(BONE, (0.2, 0.17, 0.13), shares > 0.7)[:, None]
    wrist = ball((0, 0, 0), 0.0125, Y, np.linspace(0, np.pi, 5), sides) + each(joints[:, WRIST], 3)
    return [
        limb(arm, thick, tint(FUR, BONE, smoothstep(0.1, 0.35, shares))[:, None]), limb(fingers, knuckled),
        limb(thumb, np.interp(shares, [0, 0.6, 0.7, 1], [0.007, 0.005, 0.0035, 0.0004]), claws, X),
        limb(leg, np.interp(shares, [0, 0.45, 0.5, 0.9, 1], [0.02, 0.009, 0.01, 0.005, 0.008]), side=Z + 0.4 * X),
        limb(toes, np.interp(shares, [0, 0.7, 1], [0.004, 0.003, 0.0004]), claws, X),
        Part(wrist, BONE, "bone", is_tube=True),
    ]  # fmt: skip


def _ear(level: Level, carriage: Carriage) -> Part:
    """A cupped leaf that opens forwards, with ridges inside; and a small one, the tragus, before it."""
    up, around = np.linspace(0, 1, level.pick(3, 6, 17))[:, None], np.linspace(-1, 1, level.pick(3, 5, 11))
    width = 0.031 * np.sin(np.pi * (0.2 + 0.79 * up)) ** 0.75
    ridges = (np.arange(len(up))[:, None] % 2) * (level == Level.HIGH) * (around > 0) * (around < 0.9) * (up < 0.8)
    leaf = vectors(
        width * np.sin(1.45 * around), width * (0.85 * np.cos(1.45 * around) - 0.3) - 0.0022 * ridges, 0.105 * up
    )
    sizes = np.array([(1, 1, 1), (0.25, 0.2, 0.5)])[: 1 + (level > Level.LOW), None, None]
    rest = turned(leaf * sizes - Y * 0.012 * (sizes[..., :1] < 1), -0.2, 0.5, -0.42) + (0.038, -0.253, 0.04)
    colours = tint(MUZZLE, (0.13, 0.062, 0.045), (1 - around**2) * smoothstep(1, 0.5, up) * (1 - 0.4 * ridges))
    return Part(carriage.bent(rest), colours, "ear", grain=rest * 200, translucency=0.3, gloss=0.2)


def _face(level: Level, carriage: Carriage) -> list[Part]:
    """A nostril, and teeth."""
    angles = np.array([0, 0.45, 0.7, 1.2, 1.8, 2.6])
    nostril = ball((0.0085, -0.333, 0.008), 0.008, (0.6, -1, 0.2), angles, level.pick(0, 5, 10))
    nostril[:2] += (-0.001, 0.003, 0)
    colours = tint((0.002, 0.001, 0.001), (0.075, 0.04, 0.032), angles > 0.5)[:, None]
    nose = Part(carriage.bent(nostril[None]), colours, "beak", gloss=0.5, is_tube=True)
    if level < Level.HIGH:
        return [nose]
    upper = [(0.013, -0.328, -0.003), (0.005, -0.333, -0.002), (0.019, -0.317, -0.005), (0.022, -0.308, -0.006)]
    roots = np.array([*upper, (0.01, -0.318, -0.028)])
    lengths = np.array([-0.016, -0.007, -0.008, -0.007, 0.012])[:, None] * np.linspace(0, 1, 3)
    teeth = tube(roots[:, None] + lengths[..., None] * Z, [0.0028, 0.002, 0.0002], 5)
    return [nose, Part(carriage.bent(teeth), IVORY, "beak", gloss=0.7, is_tube=True)]


def _jaw(level: Level, carriage: Carriage) -> list[Part]:
    """A little open, as a bat's is while it calls."""
    shares, sides = np.linspace(0, 1, 7), level.pick(0, 6, 12)
    line = mix(np.array([0, -0.26, -0.014]), (0, -0.326, -0.031), shares[:, None] ** 0.7)
    taper = np.sqrt(1.002 - shares**2.5)
    jaw = tube(line, 0.014 * taper, sides, X, 2.2)
    is_inside = (jaw[..., 2] - line[:, None, 2] > 0.45 * 0.014 * taper[:, None]) & (shares < 0.9)[:, None]
    colours, gloss = tint(MUZZLE, FLESH, is_inside), 0.2 + 0.4 * is_inside
    return [Part(carriage.bent(jaw[None]), colours, "beak", gloss=gloss, is_tube=True)]
