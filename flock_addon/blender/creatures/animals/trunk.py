"""Head, neck and body as one skin, with its markings, its coat and its eyes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..poses import Level
from .shapes import Colour, Part, Point, ball, each, mix, scatter, smoothstep, tint, turned, vectors, weights

PUPIL = (0.002, 0.002, 0.002)
SPINE_STATIONS = 24


class Patch(NamedTuple):
    """Paint within an ellipsoid, on both sides."""

    centre: Point
    radii: Point
    colour: Colour
    softness: float = 0.25
    slant: float = 0.0  # radians by which its front is raised


class Eye(NamedTuple):
    y: float
    height: float  # radians above the side
    radius: float
    iris: Colour
    rim: Colour
    forward: float = 0.25
    sunk: float = 0.45  # of its radius


class Coat(NamedTuple):
    """Body feathers, scales or tufts of fur, at the highest level of detail."""

    pieces: int
    length: float  # these three in shares of the body's radius there
    width: float
    lift: float
    tips: Colour | None = None
    tipped: float = 1.0  # the share that has such tips
    mottle: float = 0.12
    reach: tuple[float, float] = (0.05, 0.97)  # along the body


@dataclass(frozen=True)
class Trunk:
    rings: tuple[tuple[float, float, float, float], ...]  # y, z, half width and half height, from the nose
    back: Colour
    belly: Colour
    neck: tuple[float, float]  # the y of its two ends, the head's first
    eye: Eye
    patches: tuple[Patch, ...] = ()
    coat: Coat | None = None
    waterline: tuple[float, float] = (-0.4, 0.3)  # between which heights, from −1 to 1, belly turns into back
    grain: Point = (260, 45, 260)
    gloss: float = 0.0

    def section(self, y: Any) -> np.ndarray:
        """The z, half width and half height there, on the first axis."""
        rings = np.array(self.rings)
        return np.moveaxis(weights(rings[:, 0], y) @ rings[:, 1:], -1, 0)

    def surface(self, y: Any, height: Any, gap: Any = 0.0) -> np.ndarray:
        z, wide, tall = self.section(y)
        return vectors((wide + gap) * np.cos(height), y, z + (tall + gap) * np.sin(height))

    def paint(self, y: Any, height: Any) -> np.ndarray:
        points = self.surface(y, height)
        colours = tint(self.belly, self.back, smoothstep(*self.waterline, np.sin(height) + 0 * y))
        points[..., 0] = np.abs(points[..., 0])
        for centre, radii, colour, softness, slant in self.patches:
            distance = np.linalg.norm(turned(points - centre, -slant) / radii, axis=-1)
            colours = tint(colours, colour, smoothstep(1 + softness, 1 - softness, distance))
        return colours

    def parts(self, level: Level, carriage: "Carriage") -> list[Part]:
        """Those that have no twin on the other side."""
        knots = np.array(self.rings)[:, 0]
        rows = np.linspace(0, len(knots) - 1, (len(knots) - 1) * level.pick(1, 2, 7) + 1)
        y = np.interp(rows, np.arange(len(knots)), knots)[:, None]
        height = np.linspace(1.5 * np.pi, -0.5 * np.pi, level.pick(8, 18, 44), endpoint=False)
        rest, colours = self.surface(y, height), self.paint(y, height)
        uv = vectors((y - knots[0]) / np.ptp(knots), np.arange(len(height)) / len(height))
        skin = Part(carriage.bent(rest[None]), colours, "body", uv, rest * self.grain, gloss=self.gloss, is_tube=True)
        return [skin, *([self._coat(self.coat, carriage)] if self.coat and level == Level.HIGH else [])]

    def eyes(self, level: Level, carriage: "Carriage") -> list[Part]:
        if level == Level.LOW:
            return []
        eye = self.eye
        outward = vectors(np.cos(eye.height), -eye.forward, 0.7 * np.sin(eye.height))
        centre = self.surface(eye.y, eye.height, -eye.sunk * eye.radius)
        angles = np.array(level.pick((), (0, 0.5, 0.9, 1.6), (0, 0.25, 0.48, 0.54, 0.72, 0.88, 0.94, 1.2, 1.7)))
        colours = np.array([PUPIL, eye.iris, eye.rim])[np.digitize(angles, (0.51, 0.91))][:, None]
        rest = ball(centre, eye.radius, outward, angles, level.pick(0, 6, 14))
        return [Part(carriage.bent(rest[None]), colours, "eye", gloss=1.0 * (angles < 0.91)[:, None], is_tube=True)]

    def _coat(self, coat: Coat, carriage: "Carriage") -> Part:
        """Evenly for their size, which follows the body's girth. Each lies over those behind it."""
        first, last = self.rings[0][0], self.rings[-1][0]
        stations = mix(first, last, np.linspace(coat.reach[0], coat.reach[1], 200))
        girths = self.section(stations)[1:].mean(axis=0)
        sizes = np.maximum(girths, 0.55 * girths.max())
        crowding, numbers = np.cumsum(girths / sizes**2), np.arange(coat.pieces)
        y = np.interp((numbers + 0.5) / coat.pieces, crowding / crowding[-1], stations)
        height = numbers * 2.399963 + 0.15 * scatter(coat.pieces, 1)
        size = np.interp(y, stations, sizes) * (0.8 + 0.4 * scatter(coat.pieces, 2))
        eye = self.surface(self.eye.y, self.eye.height)
        middles = self.surface(y + coat.length * size / 2, height)
        to_eye = np.linalg.norm(vectors(np.abs(middles[:, 0]), *middles.T[1:]) - eye, axis=-1)
        size = size * smoothstep(0.8 * self.eye.radius, 4 * self.eye.radius, to_eye)
        girth, y, height, size = (values[:, None, None] for values in (np.interp(y, stations, girths), y, height, size))
        is_fur = coat.lift > 0.05
        down = np.array([0, 1] if is_fur else [0, 0.72, 1])[:, None]
        across = np.array([[-1, 1], [-0.1, 0.1]] if is_fur else [[-0.8, 0.8], [-1, 1], [-0.3, 0.3]])
        comb = (scatter(coat.pieces, 3)[:, None, None] - 0.5) * down * (0.5 if is_fur else 0.15) * coat.length
        ys, heights = y + coat.length * size * down, height - (across * coat.width / 2 + comb) * size / girth
        ys, ruffle = ys + 0 * heights, 0.6 + 0.8 * scatter(coat.pieces, 4)[:, None, None]
        rest = self.surface(np.minimum(ys, last), heights, size * coat.lift * ruffle * (down - 0.05))
        colours = self.paint(ys, heights) * (1 + coat.mottle * (2 * scatter(coat.pieces, 5) - 1))[:, None, None, None]
        if coat.tips:
            is_tipped = (scatter(coat.pieces, 6) < coat.tipped)[:, None, None]
            colours = tint(colours, coat.tips, is_tipped * (down == 1) * np.ones(2))
        around = np.clip((0.75 - height / (2 * np.pi)) % 1 + (height - heights) / (2 * np.pi), 0, 1)
        uv = vectors((ys - first) / (last - first), around)
        return Part(carriage.bent(rest), colours, "body", uv, rest * self.grain, gloss=self.gloss)


@dataclass(frozen=True)
class Carriage:
    """How the body and the head are held in each posture. Angles are radians, and pitch is nose up."""

    trunk: Trunk
    pitch: np.ndarray  # about the origin
    shift: np.ndarray  # P × 3
    head_pitch: np.ndarray
    head_yaw: np.ndarray
    head_roll: np.ndarray
    head_shift: np.ndarray  # P × 3, from where the neck would hold it
    crane: np.ndarray  # more pitch in the middle of the neck
    rump: Any = 0.0  # how far the rump is bent up, with the tail and the wing tips that lie on it

    def carried(self, points: np.ndarray) -> np.ndarray:
        """Points of each posture, which go with the body."""
        axes = points.ndim - 2
        return turned(points, each(self.pitch, axes)) + each(self.shift, axes)

    def bent(self, rest: np.ndarray) -> np.ndarray:
        """Points at rest, which go with the head, the neck or the body by where they are."""
        (nape, base), axes = self.trunk.neck, rest.ndim - 1
        stations, y = np.linspace(0, 1, SPINE_STATIONS), rest[..., 1]
        middles = self.trunk.section(mix(base, nape, stations))[0]
        rests = vectors(0, mix(base, nape, stations), middles)
        pitch = self._pitch(stations[None, 1:] - 0.5 / SPINE_STATIONS, 1)
        spine = np.cumsum(np.insert(turned(np.diff(rests, axis=0), pitch), 0, 0, axis=1), axis=1)
        spine += self.carried(rests[None, :1]) + each(self.head_shift, 1) * smoothstep(0, 1, stations)[:, None]
        share = np.clip((y - base) / (nape - base), 0, 1)
        on_spine, head = weights(stations, share, is_smooth=False), smoothstep(0.3, 1, share)
        yaw, roll = each(self.head_yaw, axes) * head, each(self.head_roll, axes) * head
        offsets = turned(rest - on_spine @ rests, self._pitch(share, axes), yaw, roll)
        raised = turned(vectors(0, 0, self.raised(y[None])), each(self.pitch, axes)) if np.any(self.rump) else 0
        return np.moveaxis(np.tensordot(on_spine, spine, (-1, 1)), -2, 0) + offsets + raised

    def raised(self, y: np.ndarray) -> np.ndarray:
        """How far the bend in the rump lifts what lies there, for each posture."""
        behind = np.maximum(y - mix(self.trunk.rings[-3][0], self.trunk.rings[-2][0], 0.4), 0)
        return each(np.tan(self.rump), y.ndim - 1) * behind * smoothstep(-0.1, 0.2, behind)

    def _pitch(self, share: np.ndarray, axes: int) -> np.ndarray:
        pitch, head, crane = (each(angle, axes) for angle in (self.pitch, self.head_pitch, self.crane))
        arch = smoothstep(0, 0.3, share) * smoothstep(1, 0.72, share)
        return mix(pitch, head, smoothstep(0.45, 1, share)) + crane * arch
