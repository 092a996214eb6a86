"""Wings as shape keys, for formats that cannot run the bake's nodes."""

import numpy as np
from bpy.types import Mesh, Object

from ...flight.wings import FLARED
from .. import versions
from ..bake import keyframes
from ..bake.keys import add_keys
from ..bake.loops import Loops
from ..creatures.poses import FLARE_ANGLE, GLIDE, LOOP, SIT, Variant
from ..pending import PendingData
from .cast import Cast

SHAPES = 12  # of a wingbeat


def looping_mesh(body: Variant, loops: Loops, number: int, cast: Cast, pending: PendingData) -> Mesh:
    frames, rate = cast.subframes, float(loops.rates[number])
    phase = loops.offsets[number] + rate * cast.timing.take_at(frames) / cast.info.fps
    phase *= cast.wing_speed(rate * cast.info.seconds)
    return _morphing_mesh(body, frames, phase, np.ones_like(phase), np.zeros_like(phase), pending)


def exact_mesh(body: Variant, boid: Object, cast: Cast, pending: PendingData) -> Mesh:
    frames = cast.subframes
    phase, stroke, settle = keyframes.read_wings(boid, cast.timing.take_at(frames))
    stroke += (np.maximum(stroke, 1) - stroke) * (1 - cast.timing.gliding_at(frames))
    return _morphing_mesh(body, frames, phase * cast.wing_speed(keyframes.beats_of(boid)), stroke, settle, pending)


def _morphing_mesh(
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
        add_keys(curves, key.path_from_id("value"), 0, frames, weights)
    return mesh
