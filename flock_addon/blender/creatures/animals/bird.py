"""A bird: how it carries itself, and its beak and legs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....flight.footing import FLOAT_DEPTH, PERCH_DEPTH
from ..poses import Level
from .plumage import Tail, Wing, WingModel, tail
from .postures import Postures
from .shapes import Colour, Part, X, Y, Z, along, each, knee, mix, smoothstep, tint, tube, turned, vectors
from .trunk import Carriage, Trunk

FREEBOARD = 0.45  # of half its depth, by which the middle of a floating body is above the water
GRIP_ANGLE = 1.9  # radians round a wire, for the longest toe


class Beak(NamedTuple):
    length: float
    width: float  # half of it, at the base
    depth: float  # likewise
    colour: Colour
    base: Colour | None = None  # the cere
    spot: Colour | None = None  # near the tip of the lower half
    hook: float = 0.0  # how far the tip hangs, in depths
    fullness: float = 1.0  # at 1 a cone; below that, it keeps its depth for longer
    droop: float = 0.1  # radians


class Legs(NamedTuple):
    colour: Colour
    length: float  # from the middle of the body to the ground, as it stands
    toe: float
    thickness: float = 0.007
    is_webbed: bool = False
    claw: float = 0.2  # of a toe


@dataclass(frozen=True)
class Bird:
    trunk: Trunk
    wing: Wing
    tail: Tail
    beak: Beak
    legs: Legs
    viewport: Colour
    stance: float = 30.0  # degrees nose up, as it stands
    crane: float = 20.0  # how much further its neck is raised
    deepest_bow: float = 48.0  # degrees of a peck, at which its beak meets the ground
    head_bob: float = 0.0  # the share of a step for which the head stays still
    stride: float = 0.4

    def middle(self, level: Level, postures: Postures) -> list[Part]:
        carriage = self._carriage(postures)
        parts = [*self.trunk.parts(level, carriage), tail(self.tail, self.trunk, postures, carriage, level)]
        return [*self._beak(level, carriage), *parts]

    def side(self, level: Level, postures: Postures, offset: float) -> list[Part]:
        carriage = self._carriage(postures)
        wing = WingModel(self.wing, self.trunk, postures, carriage).parts(level)
        return [*wing, *self.trunk.eyes(level, carriage), *self._leg(level, postures, carriage, offset)]

    def _carriage(self, postures: Postures) -> Carriage:
        p, rise, none = postures, self.wing.stroke.rise(postures), 0 * postures.fold
        bow = p.peck / np.radians(self.deepest_bow)
        lean, standing = smoothstep(0.1, 1.05, bow), p.upright * (1 - 0.25 * p.gait - 0.3 * p.hop)
        pitch = mix(np.radians(self.stance) * standing, -0.4, lean) + 0.03 * np.sin(p.angle) * p.beating
        levelling = pitch * p.afloat  # on water the body lies level, and the neck stays up
        sink = (
            self.legs.length - PERCH_DEPTH - 0.25 * self.legs.length * p.crouch - 0.04 * lean + 0.002 * p.breath
        ) * p.ground
        sink = mix(sink, FREEBOARD * self.trunk.section(0.0)[2] - self.trunk.section(0.0)[0] - FLOAT_DEPTH, p.afloat)
        pitch = pitch - levelling
        step = 2 * p.stride % 1
        thrust = self.head_bob * self.stride / 2 * p.gait * (step - smoothstep(0.6, 1, step) - 0.3)
        carriage = Carriage(
            self.trunk, pitch, vectors(0, 0, rise + sink),
            head_pitch=mix(-0.1 * p.ground, -1.15, lean) - 0.45 * p.flare * (1 - p.ground),
            head_yaw=p.look + 0.2 * p.bank, head_roll=p.cock + 0.5 * p.bank,
            head_shift=vectors(none, thrust, -rise + self.trunk.neck[0] * 0.018 * np.sin(p.angle) * p.beating),
            crane=mix(np.radians(self.crane) * standing, -0.3, lean) + levelling,
            # This keeps the tail off the ground.
            rump=0.56 * p.ground * np.maximum(pitch, 0) + 0.3 * p.afloat + 0.2 * p.flare * (1 - p.ground),
        )  # fmt: skip
        height = carriage.bent(self._beak_line(np.ones(1)))[:, 0, 2] + PERCH_DEPTH - 0.004
        reach = np.maximum(height * smoothstep(0.55, 1, bow), np.minimum(height, 0) + 0 * bow) if bow.any() else none
        return replace(carriage, head_shift=carriage.head_shift - Z * np.where(height < 0, height, reach)[:, None])

    def _beak_line(self, shares: np.ndarray) -> np.ndarray:
        beak, (y, z, _, _) = self.beak, self.trunk.rings[0]
        root = (0, y, z - 0.15 * beak.depth)
        return turned(vectors(0, 0.02 - (beak.length + 0.02) * shares, 0), -beak.droop) + root

    def _beak(self, level: Level, carriage: Carriage) -> list[Part]:
        """Each half is flat where it meets the other."""
        beak, parts = self.beak, []
        shares = np.array(level.pick([1, 0.5, 0], [1, 0.9, 0.7, 0.4, 0], 1 - np.linspace(0, 1, 15) ** 1.4))[:, None]
        around = np.linspace(0, 2 * np.pi, level.pick(4, 6, 12), endpoint=False)
        for half in (1,) if level == Level.LOW else (1, -1):
            taper = np.maximum((1 - shares) ** beak.fullness, 0.03)
            height = np.cos(around)
            if level > Level.LOW:
                height = half * np.maximum(half * height, -0.05) - 0.02 * (half < 0)
            reach = shares * (1 if half > 0 else 0.96 - 0.16 * min(beak.hook, 1))
            hook = beak.hook * beak.depth * smoothstep(0.55, 1.25, reach) ** 1.5 * 1.65 * (1 if half > 0 else 0.3)
            depth = beak.depth * (1.15 if half > 0 else 0.7)
            offsets = vectors(-beak.width * taper * np.sin(around), 0, depth * taper * height - hook)
            cere = smoothstep(0.48, 0.38, shares + 0 * around) * (half > 0)
            colours = tint(beak.colour, beak.base or beak.colour, cere)
            if beak.spot and half < 0:
                colours = tint(colours, beak.spot, np.abs(shares + 0 * around - 0.8) < 0.11)
            if level == Level.HIGH:
                nostril = (half > 0) * (np.abs(shares - 0.38) < 0.05) * (np.abs(np.cos(around) - 0.5) < 0.1)
                colours = colours * (1 - 0.85 * nostril - 0.45 * (half * np.cos(around) < 0.01))[..., None]
            rest = self._beak_line(reach) + offsets
            parts.append(Part(carriage.bent(rest[None]), colours, "beak", gloss=0.55, is_tube=True))
        return parts

    def _leg(self, level: Level, postures: Postures, carriage: Carriage, offset: float) -> list[Part]:
        """In flight it lies under the tail, with its toes closed."""
        p, legs, (z, wide, tall) = postures, self.legs, self.trunk.section(0.03)
        hip = carriage.carried(vectors(0.45 * wide, 0.0, z - 0.45 * tall)[None])
        back, lift = p.footfall(self.stride, offset)
        floor = legs.thickness * 0.7 - PERCH_DEPTH
        planted = vectors(0.4 * wide, 0.015 * (1 - p.grip) + back + 0.03 * p.hop, floor + 0.045 * lift + 0.035 * p.hop)
        bone = 0.56 * (legs.length + z - 0.45 * tall)
        under_tail = self.trunk.surface(1.75 * bone, -1.25, -0.3 * legs.thickness)
        down = np.maximum(p.flare, p.ground)
        foot = mix(
            carriage.carried(under_tail[None]), vectors(0.5 * wide, 0.35 * legs.length, -legs.length), p.flare[:, None]
        )
        foot = mix(mix(foot, planted, p.ground[:, None]), (0.02, PERCH_DEPTH - 0.03, -0.03), p.hang[:, None])
        foot = foot + (Y * 0.08 + Z * (PERCH_DEPTH - FLOAT_DEPTH - 0.7 * legs.length)) * p.afloat[:, None]
        heel = knee(hip, foot, bone, bone, mix(Z, Y, down[:, None]))
        stations = np.array(
            level.pick([0, 1, 2], [0, 0.6, 1, 1.2, 2], [0, 0.3, 0.6, 0.8, 0.9, 1, 1.12, *np.linspace(1.25, 2, 12)])
        )
        radii = np.interp(stations, [0, 0.85, 1, 1.25, 1.9, 2], np.array([0, 1.3, 1.4, 1, 0.95, 1.3]) * legs.thickness)
        radii = radii + 0.36 * wide * smoothstep(0.95, 0, stations)
        scales = 1 - 0.3 * (np.arange(len(stations)) % 2) * (level == Level.HIGH)
        thigh = self.trunk.paint(np.array(0.08), np.array(-1.0))
        colours = tint(np.outer(scales, legs.colour), thigh, stations < 0.85)[:, None]
        line = along(np.stack([hip, heel, foot], axis=1), stations)
        gloss = 0.3 * (stations > 0.85)[:, None]
        shank = Part(tube(line, radii, level.pick(3, 5, 8))[:, None], colours, "leg", gloss=gloss, is_tube=True)
        return [shank, *self._toes(level, foot, down * (1 - 0.55 * lift - 0.4 * p.hop), p.grip, p.afloat)]

    def _toes(
        self, level: Level, foot: np.ndarray, opened: np.ndarray, grip: np.ndarray, afloat: np.ndarray
    ) -> list[Part]:
        """Three in front and one behind, each with a claw."""
        legs, opened = self.legs, each(opened, 2)
        shares = np.array(level.pick([0, 1], [0, 0.75, 1], [0, 0.15, 0.3, 0.45, 0.6, 0.72, 0.8, 0.9, 1]))
        yaws = np.array([0.62, 0.05, -0.55, 0.0])[:, None] * mix(0.15, 1, opened) * (1 - 0.55 * each(grip, 2))
        lengths = legs.toe * np.array([0.85, 1, 0.8, -0.25 if legs.is_webbed else -0.62])[:, None]
        is_claw = shares > 1 - legs.claw - 0.01
        arch = legs.thickness * (legs.claw * 2 * np.sin(np.pi * smoothstep(0.55, 1, shares)) - 0.55 * shares**4)
        pitch = -np.pi * smoothstep(0.9, -0.1, opened) * (lengths > 0)
        # In a grip each toe runs round a circle under the foot: three in front of the wire, and one behind.
        circle, angle = legs.toe / GRIP_ANGLE, GRIP_ANGLE * shares * lengths / legs.toe
        closed = vectors(0, -circle * np.sin(angle), circle * (np.cos(angle) - 1))
        lines = mix(vectors(0, -lengths * shares, arch), closed, each(grip, 3))
        lines = turned(turned(lines, yaw=yaws), pitch * 0.97) + each(foot, 2)
        lines[..., 2] = np.maximum(lines[..., 2], 0.001 - PERCH_DEPTH - each(grip + afloat, 2))
        if level == Level.LOW:
            return [Part(lines[:, None, :3], legs.colour, "toe")]
        knuckles = 0.7 + 0.1 * np.cos(np.pi * np.arange(len(shares)))
        radii = legs.thickness * np.where(is_claw, 0.05 + 0.5 * (1 - shares) / legs.claw, knuckles)
        colours = tint(legs.colour, (0.015, 0.013, 0.012), is_claw)[:, None]
        toes = Part(tube(lines, radii, level.pick(0, 3, 6), X), colours, "toe", gloss=0.3, is_tube=True)
        if not legs.is_webbed:
            return [toes]
        web = along(np.moveaxis(lines[:, :3, shares < 0.92], 1, 2), np.linspace(0, 2, 5))
        web[:, -1, 1::2] = mix(web[:, -1, 1::2], web[:, 0, 1::2], 0.12)
        return [toes, Part(web[:, None], legs.colour, "toe", translucency=0.25, gloss=0.3)]
