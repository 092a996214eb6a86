"""Wings as shape keys, for formats that cannot run the bake's nodes."""

import numpy as np
from bpy.types import Mesh, Object

from ...flight.wings import FLARED
from .. import versions
from ..bake import keyframes
from ..bake.info import BakeInfo
from ..bake.loops import Loops
from ..creatures.poses import FLARE_ANGLE, GLIDE, LOOP, SIT, Variant
from ..pending import PendingData
from .formats import SUBFRAMES

SHAPES = 12  # of a wingbeat


def keyed_wings(boid: Object, frames: np.ndarray) -> list[np.ndarray]:
    """A keyframed boid's phase, stroke and settle on those frames."""
    curves = {curve.data_path: curve for curve in versions.curves_of(boid)}
    found = [curves.get(versions.input_path(keyframes.MODIFIER, socket)) for socket in keyframes.WING_INPUTS.values()]
    return [np.array([curve.evaluate(frame) if curve else 0.0 for frame in frames.tolist()]) for curve in found]


def looping_mesh(
    variant: Variant, loops: Loops, number: int, info: BakeInfo, wing_speed: float, pending: PendingData
) -> Mesh:
    frames = subframes_of(info)
    phase = (loops.offsets[number] + loops.rates[number] * frames / info.fps) * wing_speed
    return morphing_mesh(variant, frames, phase, np.ones_like(phase), np.zeros_like(phase), pending)


def subframes_of(info: BakeInfo) -> np.ndarray:
    return info.frame_start + np.arange((info.frame_count - 1) * SUBFRAMES + 1) / SUBFRAMES


def morphing_mesh(
    variant: Variant,
    frames: np.ndarray,
    phase: np.ndarray,
    stroke: np.ndarray,
    settle: np.ndarray,
    pending: PendingData,
) -> Mesh:
    """A copy of the variant whose shape keys follow the wing values given for each of the frames."""
    poses = variant.poses
    flare, fold = np.clip(settle, 0, FLARED), np.clip(settle - FLARED, 0, 1)
    distances = np.abs((phase[:, None] * SHAPES - np.arange(SHAPES) + SHAPES / 2) % SHAPES - SHAPES / 2)
    beat = np.maximum(1 - distances, 0) * (stroke * (1 - fold))[:, None]
    shapes = {f"Beat {at + 1}": (poses[at * LOOP // SHAPES], beat[:, at]) for at in range(SHAPES)}
    if settle.any():
        cos, sin = np.cos(FLARE_ANGLE), np.sin(FLARE_ANGLE)
        nose_up = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], np.float32)
        shapes |= {"Flare": (poses[GLIDE] @ nose_up, flare * (1 - fold)), "Sit": (poses[SIT], fold)}
    mesh = pending.copy(variant.mesh)
    holder = pending.holder(mesh)
    holder.shape_key_add(name="Glide")
    curves = versions.animate(mesh.shape_keys, pending.action(mesh.name))
    for name, (shape, weights) in shapes.items():
        key = holder.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", shape.ravel())
        key.slider_max, key.value = 2, 0
        keyframes.add_keys(curves, key.path_from_id("value"), 0, frames, weights)
    return mesh
