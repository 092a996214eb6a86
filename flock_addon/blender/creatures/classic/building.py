"""Putting a classic creature together, and moving it through its poses."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from bpy.types import Material, Mesh

from ....flight.footing import PERCH_DEPTH
from ..material import COLOUR, classic_material
from ..poses import LOOP, Clip, Variant
from . import surfaces
from .anatomy import Anatomy, Limb, anatomy_of
from .surfaces import Surface, smoothstep

DOWNSTROKE = 0.55  # of a beat
SIT_SECONDS = 4.0
LEG_COLOUR = (0.22, 0.08, 0.06)


@dataclass(frozen=True)
class Posture:
    """Angles are in radians."""

    lift: float = 0.0
    droop: float = 0.0
    sweep: float = 0.0
    tuck: float = 0.0
    twist: float = 0.0  # leading edge down
    reach: float = 0.0  # of the wing tip, forwards
    bob: float = 0.0
    tail_beat: float | None = None  # a swimmer's phase
    sitting: bool = False
    head_turn: float = 0.0


def new_material(name: str, species: str) -> Material:
    anatomy = anatomy_of(species)
    return classic_material(name, anatomy.wing.colours[1], anatomy.roughness)


def build(species: str, radius: float, mesh: Mesh, material: Material) -> Variant:
    unit_poses, faces, colours = _modelled(anatomy_of(species))
    poses = radius * unit_poses
    mesh.from_pydata(poses[LOOP].tolist(), [], faces)
    mesh.shade_smooth()
    mesh.color_attributes.new(COLOUR, "FLOAT_COLOR", "POINT").data.foreach_set("color", colours)
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = COLOUR
    mesh.materials.append(material)
    flap, glide, stand = np.split(poses.astype(np.float32), [LOOP, LOOP + 1])
    return Variant(mesh, {Clip.GLIDE: glide, Clip.FLAP: flap, Clip.STAND: stand}, SIT_SECONDS)


@cache
def _modelled(anatomy: Anatomy) -> tuple[np.ndarray, list[list[int]], np.ndarray]:
    """Its poses, faces and colours."""
    turns = np.arange(LOOP) / LOOP
    lift, droop, sweep = np.radians(anatomy.stroke.glide)
    postures = [_beating(anatomy, turn) for turn in turns] + [Posture(lift, droop, sweep)]
    postures += [Posture(sitting=True, head_turn=0.5 * np.tanh(3 * np.sin(2 * np.pi * turn))) for turn in turns]
    posed = [_parts(anatomy, posture) for posture in postures]
    poses = np.array([np.concatenate([part.points.reshape(-1, 3) for part in parts]) for parts in posed])
    firsts = np.cumsum([0] + [part.points.size // 3 for part in posed[0]])
    faces = [face for part, first in zip(posed[0], firsts, strict=False) for face in part.faces(first)]
    return poses, faces, np.concatenate([part.colours.ravel() for part in posed[0]], dtype=np.float32)


def _beating(anatomy: Anatomy, turn: float) -> Posture:
    """A beat starts at the top. The wing comes down spread, and goes up folded with the hand trailing."""
    stroke = anatomy.stroke
    angle = float(np.interp(turn, [0, DOWNSTROKE, 1], [0, np.pi, 2 * np.pi]))
    folding = ((1 - np.sin(angle + 0.1)) / 2) ** 2.5
    return Posture(
        lift=np.radians(stroke.middle + stroke.swing * np.cos(angle)),
        droop=np.radians(stroke.droop) * (((1 - np.sin(angle + 0.25)) / 2) ** 1.5 * 1.3 - 0.2),
        sweep=np.radians(stroke.sweep) * folding,
        tuck=stroke.tuck * folding,
        twist=0.3 * np.sin(angle),
        reach=-0.12 * np.cos(angle + 0.5),
        bob=-stroke.bob * np.cos(angle),
        tail_beat=turn if anatomy.swims else None,
    )


def _parts(anatomy: Anatomy, posture: Posture) -> list[Surface]:
    folded = posture.sitting and not anatomy.swims
    side = list(_wing(anatomy, None if folded else posture))
    if anatomy.tail:
        tail = surfaces.fan(anatomy.tail)
        side.append(replace(tail, points=tail.points * (0.5 if folded else 1, 1, 0.3) + (0, 0, 0.024)))
    side += map(surfaces.limb, anatomy.limbs)
    parts = [surfaces.body(anatomy), *(surfaces.upright(surfaces.fan(fin)) for fin in anatomy.fins)]
    parts += side + [part.mirrored() for part in side]
    parts = [replace(part, points=_carried(anatomy, part.points, posture)) for part in parts]
    if anatomy.has_legs:
        leg = surfaces.limb(_leg(posture.sitting))
        parts += [leg, leg.mirrored()]
    return parts


@cache
def _wing(anatomy: Anatomy, posture: Posture | None) -> tuple[Surface, ...]:
    """Folded, with no posture."""
    flat = [surfaces.fan(anatomy.wing), *map(surfaces.limb, anatomy.wing_bones)]
    return tuple(
        replace(part, points=_spread(anatomy, part.points, posture) if posture else _folded(anatomy, part.points))
        for part in flat
    )


def _spread(anatomy: Anatomy, points: np.ndarray, posture: Posture) -> np.ndarray:
    x, y, z = np.moveaxis(points, -1, 0)
    shoulder, (wrist_x, wrist_y) = anatomy.wing.ribs[0][0], anatomy.stroke.wrist
    # In the wing's own plane, the hand swings back about the wrist and the arm draws in.
    sweep = posture.sweep * smoothstep(-0.12, 0.4, x - wrist_x)
    out, back = x - wrist_x, y - wrist_y
    drawn_in = posture.tuck * np.clip(x - shoulder, 0, wrist_x - shoulder)
    span = wrist_x + out * np.cos(sweep) - 0.5 * back * np.sin(sweep) - drawn_in - shoulder
    y = wrist_y + out * np.sin(sweep) + back * np.cos(sweep) - 0.3 * drawn_in - posture.reach * span
    z = z + posture.twist * span * (y - wrist_y - 0.1)
    # Then the plane is bent, at the shoulder and at the wrist, without stretching.
    wrist = (wrist_x - shoulder) * (1 - posture.tuck)
    along = np.linspace(0, 1.2, 61)
    bend = smoothstep(wrist - 0.07, wrist + 0.07, along) + 0.5 * np.maximum(along - wrist, 0)
    slope = posture.lift * smoothstep(-0.06, 0.1, along) - posture.droop * bend
    spine = np.concatenate([[0], np.cumsum(np.exp(1j * slope[:-1]) * np.diff(along))])
    bent = np.interp(span, along, spine) + np.minimum(span, 0) + 1j * z * np.exp(1j * np.interp(span, along, slope))
    return np.stack([shoulder + bent.real, y, anatomy.shoulder_height + bent.imag], -1)


def _folded(anatomy: Anatomy, points: np.ndarray) -> np.ndarray:
    """The wing lies along the flank, with its leading edge lowest and its tip over the tail."""
    x, y, z = np.moveaxis(points, -1, 0)
    ribs = np.array(anatomy.wing.ribs)
    leading = np.interp(x, [*ribs[:, 0], ribs[-1, 2]], [*ribs[:, 1], ribs[-1, 3]])
    chord = np.clip((y - leading) / (ribs[:, 3] - ribs[:, 1]).max(), 0, 1)
    length = ribs[0, 1] + 0.6 * x**1.5 + 0.25 * chord * (1 - x)
    rings = np.array([ring[:4] for ring in anatomy.body])
    middle, width, height = (np.interp(length, rings[:, 0], values) for values in rings[:, 1:].T)
    around = 0.7 - 1.1 * np.sin(np.pi * np.clip(x, 0, 1) ** 0.6) * (1 - chord) + 0.7 * chord
    gap = 0.012 + 0.2 * np.abs(z) + 0.008 * (1 - x)
    return np.stack([(width + gap) * np.cos(around), length, middle + (height + gap) * np.sin(around)], -1)


def _carried(anatomy: Anatomy, points: np.ndarray, posture: Posture) -> np.ndarray:
    """What the whole body does."""
    x, y, z = np.moveaxis(points, -1, 0)
    neck = anatomy.wing.ribs[0][1]
    head = smoothstep(0, 0.16, neck - y) * (np.abs(x) < 0.1)
    z = z + posture.bob * (1 - 0.8 * head)
    if posture.tail_beat is not None:
        x = x + (0.025 + 0.05 * (y + 0.7) ** 2 + 0.02 * y) * np.sin(2 * np.pi * (posture.tail_beat - 0.5 * y))
    if posture.sitting and not anatomy.swims:
        pitch, craning = np.radians([anatomy.sitting_pitch, anatomy.sitting_neck])
        nape = anatomy.body[0][0] + 0.17
        skull = smoothstep(-0.08, 0.06, nape - y) * (np.abs(x) < 0.1)
        turned = (x + 1j * (y - nape)) * np.exp(1j * posture.head_turn * skull)
        # The body and the neck rise, and the head turns back to level.
        profile = nape + (turned.imag + 1j * z) * np.exp(1j * (pitch + craning) * skull)
        profile = (neck - 0.06 + (profile - neck + 0.06) * np.exp(-1j * craning * head)) * np.exp(-1j * pitch)
        x, y, z = turned.real, profile.real, profile.imag
        if anatomy.has_legs:
            z = np.maximum(z - 0.08, -PERCH_DEPTH)
    return np.stack([x, y, z], -1)


def _leg(standing: bool) -> Limb:
    floor = 0.008 - PERCH_DEPTH
    stood = ((0.04, 0.02, -0.12), (0.045, 0.05, -0.23), (0.045, 0.01, floor), (0.055, -0.08, floor))
    stowed = ((0.03, 0.04, -0.05), (0.03, 0.13, -0.06), (0.02, 0.21, -0.04), (0.016, 0.27, -0.025))
    return Limb(stood if standing else stowed, (0.028, 0.01, 0.009, 0.006), LEG_COLOUR)
