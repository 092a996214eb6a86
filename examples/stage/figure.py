"""A passer-by: a jointed figure of plain solids, with a keyed walk."""

import math

import bpy
from bpy.types import Material, Object
from mathutils import Vector

from . import paint
from .model import Model, Outline
from .sky import Sky

HIP, THIGH, SWING = 0.92, 0.44, 0.42  # metres, metres and radians
STRIDE = 4 * HIP * math.sin(SWING)  # of two steps
COAT = [(0, -0.22), (0.23, -0.22), (0.19, 0.15), (0.21, 0.45), (0.18, 0.55), (0.06, 0.6), (0, 0.6)]
HEAD = [(0, 0.56), (0.05, 0.57), (0.05, 0.63), (0.09, 0.68), (0.1, 0.75), (0.08, 0.82), (0, 0.84)]
HAT = [(0, 0.78), (0.18, 0.78), (0.18, 0.79), (0.105, 0.8), (0.09, 0.89), (0, 0.9)]


def _turned(*solids: tuple[Outline, Material]) -> Model:
    model = Model()
    for profile, material in solids:
        model.lathe(profile, 0, 0, material, 14)
    return model


def _rod(length: float, top: float, foot: float) -> Outline:
    return [(0, -length - foot), (foot, -length), (top, 0), (0.7 * top, 0.7 * top), (0, top)]


def _jointed(model: Model, name: str, parent: Object | None, x: float, z: float) -> Object:
    part = model.placed(name, x)
    part.parent, part.location.z = parent, z
    part.data.shade_smooth()
    part.data.set_sharp_from_angle(angle=0.9)
    return part


def passer_by(sky: Sky, start: tuple[float, float], velocity: tuple[float, float]) -> Object:
    """Walks from that place at so many metres a second. It faces −Y, and its origin is between its hips."""
    coat, cloth, skin = (paint.plaster(sky, colour) for colour in ("#b82818", "#282c38", "#d8a080"))
    body = _jointed(_turned((COAT, coat), (HEAD, skin), (HAT, cloth)), "Passer-by", None, 0, HIP)
    limbs = {}
    for side in (-1, 1):
        thigh = _jointed(_turned((_rod(THIGH, 0.09, 0.065), cloth)), "Thigh", body, 0.09 * side, 0)
        lower = _turned((_rod(HIP - THIGH - 0.06, 0.065, 0.045), cloth))
        lower.box((-0.045, 0.045), (-0.17, 0.06), (THIGH - HIP, THIGH - HIP + 0.06), cloth)
        arm = _turned((_rod(0.52, 0.06, 0.045), coat), ([(0, -0.66), (0.035, -0.62), (0.03, -0.52)], skin))
        limbs[side] = thigh, _jointed(lower, "Shin", thigh, 0, -THIGH), _jointed(arm, "Arm", body, 0.24 * side, 0.49)

    scene, way = bpy.context.scene, Vector(velocity)
    body.rotation_euler.z = math.atan2(way.x, -way.y)
    for frame in range(1, scene.frame_end + 2):
        seconds = (frame - 1) / scene.render.fps
        phase = math.tau * seconds * way.length / STRIDE
        body.location = (*(Vector(start) + way * seconds), HIP * math.cos(SWING * math.sin(phase)) + 0.01)
        body.keyframe_insert("location", frame=frame)
        for side, parts in limbs.items():
            ahead, knee = side * SWING * math.sin(phase), max(side * math.cos(phase + 0.4), 0) ** 2
            for part, angle in zip(parts, (-ahead - 0.35 * knee, knee, 0.8 * ahead), strict=True):
                part.rotation_euler.x = angle
                part.keyframe_insert("rotation_euler", index=0, frame=frame)
    return body
