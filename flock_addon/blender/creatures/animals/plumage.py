"""A bird's wings and tail, feather by feather."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..poses import Level
from . import wing_plane
from .postures import Postures
from .shapes import Colour, Part, along, each, mix, scatter, smoothstep, tint, turned, vectors
from .trunk import Carriage, Trunk
from .wing_plane import Stroke

# Degrees back from straight out, of the upper arm, the forearm and the hand.
SPREAD_BONES, FOLDED_BONES = np.array([22, -24, 10]), np.array([80, -62, 82])
LAYER = 0.0045  # between rows of feathers
# For each row: how many feathers, and where they start and end, in shares of a flight feather's length.
LESSER_COVERTS = ((26, (0.08, 0.39)), (32, (0, 0.26)), (38, (-0.06, 0.15)), (44, (-0.1, 0.05)))


class Band(NamedTuple):
    """Paint across some feathers of a row."""

    down: tuple[float, float]  # from quill to tip
    colour: Colour
    among: tuple[float, float] = (0, 1)  # from the innermost feather to the outermost


class Vanes(NamedTuple):
    colour: Colour
    bands: tuple[Band, ...] = ()
    fringe: Colour | None = None

    def paint(self, place: np.ndarray, down: np.ndarray, across: np.ndarray, softness: float) -> np.ndarray:
        colours = np.zeros((*np.broadcast_shapes(place.shape, down.shape, across.shape), 3)) + self.colour
        for (low, high), colour, (first, last) in self.bands:
            share = smoothstep(low - softness, low + softness, down)
            share = share * smoothstep(high + softness, high - softness, down)
            colours = tint(colours, colour, share * (place >= first) * (place <= last) + 0 * across)
        if self.fringe:
            edge = np.maximum(np.abs(across) > 0.9, down > 0.98) if across.size > 2 else 0.25
            colours = tint(colours, self.fringe, 0.7 * edge + 0 * place * down * across)
        return colours


@dataclass(frozen=True)
class Wing:
    shoulder: float  # its y
    bones: tuple[float, float, float]
    chord: float  # the length of a secondary
    primaries: tuple[float, ...]  # the lengths of some, from the innermost; all are then scaled to the wingspan
    stroke: Stroke
    flight: Vanes  # the secondaries are its first half, and the primaries its second
    coverts: Vanes  # likewise
    lesser: Vanes
    lining: Colour
    lining_bands: tuple[Band, ...] = ()
    slots: float = 0.0  # how much the outer primaries narrow into fingers
    point: float = 0.0  # how much the outer primaries taper, which makes the wing pointed
    fan: float = 16.0  # degrees back from straight out, of the outermost primary


@dataclass(frozen=True)
class Tail:
    root: float  # its y
    length: float
    vanes: Vanes
    spread: float = 20.0  # degrees to each side, in flight
    corners: float = 0.95  # the outer feathers' share of the length


def _outline(level: Level, is_long: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A feather's rows from quill to tip, the width of each, and its columns."""
    if level == Level.HIGH and is_long:
        down = np.array([0, 0.25, 0.4, 0.5, 0.58, 0.66, 0.73, 0.8, 0.86, 0.91, 0.95, 0.985, 1])
        across = np.array([-1, -0.6, -0.1, 0, 0.1, 0.6, 1])
    else:
        down = np.array([0, 0.35, 0.55, 0.72, 0.88, 0.97, 1] if is_long or level == Level.HIGH else [0, 0.6, 0.9, 1])
        across = np.array([-1, 0, 1] if level == Level.HIGH else [-1, 1])
    round_from = 0.8 if is_long else 0.62
    rounded_tip = np.sqrt(1 - 0.95 * np.clip((down - round_from) / (1 - round_from), 0, 1) ** 2)
    width = rounded_tip * mix(0.55, 1, smoothstep(0, 0.35, down))
    return down[:, None], width[:, None], across


def _shaded(colours: np.ndarray, down: np.ndarray, across: np.ndarray, draw: int) -> np.ndarray:
    """No two are alike; each has a shaft, and is darker where its neighbour covers it."""
    shade = (0.9 + 0.2 * scatter(len(colours), draw))[:, None, None] * (1 + 0.1 * across)
    shaft = (across == 0) * (down < 0.95) * (len(across) > 3)
    return colours * (shade * (1 - 0.45 * shaft))[..., None]


def _barbs(count: int, down: np.ndarray, across: np.ndarray, length: Any, width: Any) -> np.ndarray:
    """They slant from the shaft towards the tip."""
    slant = down * length - 1.3 * np.abs(across) * width / 2
    return vectors(across * width * 18, slant * 330, 7.0 * np.arange(count)[:, None, None])


class WingModel:
    """The wing on the +X side. A feather's place runs from 0 at the body, by 0.5 at the wrist, to 1 at the tip."""

    def __init__(self, wing: Wing, trunk: Trunk, postures: Postures, carriage: Carriage) -> None:
        self.wing, self.trunk, self.postures, self.carriage = wing, trunk, postures, carriage
        self.shoulder = trunk.surface(wing.shoulder, 0.62, -0.012)
        self.fold = np.append(wing.stroke.fold(postures), 0)  # one more, spread, for the UV map
        # The hand sweeps back before the arm draws in.
        angles = np.radians(mix(SPREAD_BONES, FOLDED_BONES, self.fold[:, None] ** np.array([1.15, 1.15, 0.9])))
        self.joints = np.cumsum(np.insert(np.exp(1j * angles) * wing.bones, 0, 0, axis=1), axis=1)
        roots, ways, lengths = self._quills(np.linspace(0.5, 1, 10))
        self.scale = (1 - self.shoulder[0]) / (roots + ways * lengths)[-1].real.max()

    def parts(self, level: Level) -> list[Part]:
        wing = self.wing
        if level == Level.LOW:
            return [self._sheet(), self._arm(level)]
        places = np.concatenate([np.linspace(0.02, 0.475, 11), np.linspace(0.52, 1, 10)])
        rows = [
            self._row(level, places, wing.flight, (0, 1), 0),
            self._row(level, places - 0.01, wing.coverts, (0.1, 0.6), 1),
        ]
        lining = Vanes(wing.lining, wing.lining_bands)
        rows.append(self._row(level, places - 0.01, lining, (0.1, 0.55), -1))
        if level == Level.HIGH:
            for layer, (count, reach) in enumerate(LESSER_COVERTS, 2):
                rows.append(self._row(level, np.linspace(0.02, 0.97, count), wing.lesser, reach, layer))
            rows.append(self._row(level, np.linspace(0.02, 0.97, 28), lining, (0.02, 0.33), -2))
        return [*rows, self._arm(level)]

    def _quills(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each flight feather starts and which way it points, as complex numbers, and its length."""
        wing, fold = self.wing, self.fold[:, None]
        roots = along(self.joints[..., None], np.interp(places, [0, 0.16, 0.5, 1], [0, 1, 2, 3]))[..., 0]
        spread = np.interp(places, [0, 0.2, 0.5, 0.75, 1], [97, 92, 76, mix(76, wing.fan, 0.45), wing.fan])
        folded = np.interp(places, [0, 0.5, 1], [88, 86, 90])
        stations = np.concatenate([[0, 0.16, 0.46], np.linspace(0.52, 1, len(wing.primaries))])
        lengths = np.interp(places, stations, [1.05 * wing.chord, 0.94 * wing.chord, wing.chord, *wing.primaries])
        return roots, np.exp(1j * np.radians(mix(spread, folded, fold**0.9))), lengths

    def _thickness(self, places: np.ndarray, down: np.ndarray) -> np.ndarray:
        """Half of the arm's, which the coverts lie on."""
        return mix(0.017, 0.002, places**0.8) * smoothstep(0.5, 0, down) * smoothstep(-0.3, -0.02, down)

    def _row(self, level: Level, places: np.ndarray, vanes: Vanes, reach: tuple[float, float], layer: int) -> Part:
        down, width, across = _outline(level, is_long=not layer)
        roots, ways, lengths = (quill[..., None, None] for quill in self._quills(places))
        count, places = len(places), places[:, None, None]
        uneven = 1 + (0.1 if layer else 0.025) * (scatter(count, layer + 9)[:, None, None] - 0.5)
        reach_of = lengths if abs(layer) < 2 else np.minimum(lengths, 1.05 * self.wing.chord)
        shares = mix(reach[0] * (1 - places * (reach[0] < 0)), reach[1] * uneven, down)
        fingers = self.wing.slots * smoothstep(0.66, 0.8, places) * smoothstep(0.5, 0.68, down) * (not layer)
        tapered = 1 - self.wing.point * smoothstep(0.6, 0.9, places) * smoothstep(0.55, 1.05, down) * (not layer)
        breadth = 1.5 / count * (1 - 0.15 * smoothstep(0.8, 1, places)) * (0.85 if layer else 1)
        breadth = breadth * mix(1, self.wing.chord / 0.3, 0.4)
        breadth = breadth * mix(1, 0.55, smoothstep(0.6, 1, places) * (abs(layer) > 0))
        curve = 0.05 * smoothstep(0.5, 1, places) * shares**2
        sideways = across * width * tapered * (1 - fingers) * breadth / 2
        flat = roots + ways * (reach_of * (shares + 1j * curve) - 1j * sideways)
        # Each lies over its outer neighbour, and is arched across.
        shingle = (0.0016 * across - 0.0009 * across**2) * width * (0.6 if layer else 1) - 0.008 * places
        side = np.sign(layer)  # above or below the flight feathers
        rise = side * (self._thickness(places, shares) + 0.003) + LAYER * layer * 0.3 + side * 0.002 * down
        curl = fingers * 0.05 * (places - 0.7) * down**3
        height = self._camber(places, shares * reach_of / lengths) + shingle + rise + curl
        # Folded, the hand slides under the arm's feathers.
        height = height + 0.022 * each(smoothstep(0.6, 1, self.fold), 3) * smoothstep(0.56, 0.42, places)
        colours = _shaded(vanes.paint(places, down, across, 0.02 if level == Level.HIGH else 0.08), down, across, layer)
        grain = _barbs(count, down, across, reach_of * (reach[1] - reach[0]), breadth)
        return self._part(
            flat, height, colours, grain=grain, translucency=0.0 if layer else 0.2, gloss=self.trunk.gloss
        )

    def _camber(self, places: np.ndarray, down: np.ndarray) -> np.ndarray:
        arch = self.wing.chord * 0.3 * mix(1, 0.4, places) * down * (0.75 - down)
        return arch * each(1 - self.fold, 3)

    def _sheet(self) -> Part:
        """All feathers as one, for a bird that is a few pixels wide."""
        wing, down = self.wing, np.array([0, 0.45, 0.75, 1])
        places = np.array([0, 0.16, 0.34, 0.5, 0.62, 0.73, 0.82, 0.89, 0.95, 1])
        roots, ways, lengths = (quill[..., None, :, None] for quill in self._quills(places))
        places = places[None, :, None]
        coverts = wing.coverts.paint(places, down / 0.6, np.zeros(1), 0.15)
        colours = tint(coverts, wing.flight.paint(places, down - 0.05, np.zeros(1), 0.15), down > 0.5)
        flat = (roots + ways * lengths * down)[:, :, ::-1]
        return self._part(flat, self._camber(places, down)[:, :, ::-1], colours[:, ::-1], translucency=0.15)

    def _arm(self, level: Level) -> Part:
        """Skin from the leading edge back over the quills, above and below."""
        places = np.array([0, 0.25, 0.5, 0.75, 1]) if level == Level.LOW else np.linspace(0, 1, level.pick(0, 13, 25))
        down = np.array(
            level.pick(
                [0.3, -0.1, 0.3],
                [0.36, 0.1, -0.06, -0.1, -0.06, 0.1, 0.36],
                [0.2, 0.08, -0.02, -0.08, -0.1, -0.08, -0.02, 0.08, 0.2],
            )
        )
        side = np.sign(np.arange(len(down)) - len(down) // 2) * -1
        roots, ways, lengths = (quill[..., None, :, None] for quill in self._quills(places))
        # A web from the shoulder to the wrist fills the crook of the elbow.
        straight = along(self.joints[:, [0, 2, 3], None], 2 * places)[:, None]
        web = (straight - roots) * smoothstep(0.1, -0.1, down) * 0.7
        places = places[None, :, None]
        chords = np.minimum(lengths, 1.05 * self.wing.chord)
        flat = roots + web + ways * chords * down * np.where(down < 0, 1.25 - places, 1)
        lift = self._thickness(places, down) + (0.002 if level == Level.HIGH else 0.008) * smoothstep(-0.1, 0.1, down)
        height = self._camber(places, np.maximum(down, -0.04)) + side * lift - 0.008 * places
        top = self.wing.lesser.paint(places, 0.5 + 0 * down, np.zeros(1), 0.1)
        colours = tint(top, self.wing.lining, side < 0)[:, ::-1]
        grain = vectors(flat[-1].real * 260, flat[-1].imag * 50, 0)[:, ::-1]
        return self._part(flat[:, :, ::-1], height[:, :, ::-1], colours, grain=grain, gloss=self.trunk.gloss)

    def _part(self, flat: np.ndarray, height: np.ndarray, colours: np.ndarray, **finish: Any) -> Part:
        flat = flat * self.scale
        points, wrist = vectors(flat.real, flat.imag, height)[:-1], self.joints[:-1, 2].real * self.scale
        spread = wing_plane.bent(points, self.wing.stroke, self.postures, wrist) + self.shoulder
        closed = each(smoothstep(0.5, 1, self.fold[:-1]) * (1 - self.postures.raised), 4)
        if (some := closed.ravel() > 0).any():
            wrapped = self._wrapped(points[some], wrist[some])
            wrapped[..., 2] += self.carriage.raised(points[..., 1] + self.wing.shoulder + 0.05)[some]
            spread[some] = mix(spread[some], wrapped, closed[some])
        uv = vectors(0.04 + flat[-1].real, 0.7 - flat[-1].imag * 1.3)
        return Part(self.carriage.carried(spread), colours, "wing", uv, **finish)

    def _wrapped(self, flat: np.ndarray, wrist: np.ndarray) -> np.ndarray:
        """Folded, it lies on the flank with its wrist lowest, and its tip over the tail."""
        out, y, height = np.moveaxis(flat, -1, 0)
        y, rump = y + self.wing.shoulder + 0.05, self.trunk.rings[-2][0]
        z, wide, tall = self.trunk.section(np.minimum(y, rump))
        behind = smoothstep(rump - 0.2, rump + 0.25, y)
        around = mix(1.25, 1.45, behind) - out / (each(wrist, 3) + 0.06) * mix(1.65, 1.15, behind)
        # Its front edge is tucked under the feathers of the breast.
        gap = (0.016 + 0.55 * height) * smoothstep(-0.03, 0.13, y - self.wing.shoulder) - 0.004
        # And its inner edge under those of the back.
        gap = gap * mix(smoothstep(-0.05, 0.09, out), 1, behind)
        wide = wide * mix(1, 0.55, smoothstep(rump, rump + 0.3, y))
        return vectors((wide + gap) * np.cos(around), y, z + (tall + gap) * np.sin(around))


def tail(shape: Tail, trunk: Trunk, postures: Postures, carriage: Carriage, level: Level) -> Part:
    """It fans to brake and to turn, twists to steer, and closes on a perch."""
    if level == Level.LOW:
        sides, down, width, across = np.zeros((1, 1, 1)), np.array([[0], [0.7], [1]]), np.ones(1), np.linspace(-1, 1, 5)
        sides, breadth = sides - across, 0.025
    else:
        (down, width, across), sides = _outline(level, is_long=True), np.linspace(-1, 1, 12)[:, None, None]
        breadth = 0.03
    in_flight = 1 + 0.7 * np.abs(postures.bank) + 0.15 * np.sin(postures.angle) * postures.beating
    opening = mix(in_flight, 0.12, postures.fold)
    spread = np.radians(mix(shape.spread * opening, 58, np.maximum(postures.flare, 0.6 * postures.raised)))
    ways = np.exp(1j * (np.pi / 2 - each(np.append(spread, 0.8), 3) * sides))
    lengths = shape.length * mix(1, shape.corners, sides**2)
    flat = 0.8 * trunk.section(shape.root)[1] * sides + ways * (lengths * down - 1j * across * width * breadth)
    height = (-0.012 * np.abs(sides) - 0.0014 * np.sign(sides) * across) * (0.3 + down) + 0.0003 * sides
    lift = 0.1 * postures.flare * (1 - postures.ground) - 0.35 * postures.hop + 0.03 * postures.breath
    lift = lift - 0.1 * np.cos(postures.angle - 0.8) * postures.beating
    points = turned(vectors(flat.real, flat.imag, height)[:-1], each(lift, 3), roll=each(-0.4 * postures.bank, 3))
    points[..., 2] += carriage.raised(points[..., 1] + shape.root)
    colours = shape.vanes.paint(np.abs(sides), down, across, 0.02 if level == Level.HIGH else 0.08)
    return Part(
        carriage.carried(points + (0, shape.root, trunk.section(shape.root)[0] + 0.008)),
        colours if level == Level.LOW else _shaded(colours, down, across, 3),
        "tail",
        vectors(0.5 + flat[-1].real / (2 * shape.length), 0.98 - 0.9 * flat[-1].imag / shape.length),
        _barbs(len(sides), down, across, lengths, 2 * breadth),
        translucency=0.2,
        gloss=trunk.gloss,
    )
