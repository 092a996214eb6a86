"""The far boids of a large keyframe bake share a few meshes whose shape keys loop the wingbeat.

Any nodes modifier, even one that is off, triples the time that Blender spends on an object. So these boids have none.
Their wing keys stay, muted, for a lock, a hero or an export.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import ID, Key, Mesh, Object

from ...flight.timing import Timing, closing_speed
from ...flight.wings import Wingbeat
from .. import versions
from ..creatures.asset import CreatureAsset
from ..creatures.poses import Clip, Variant, resampled
from ..creatures.posing import ROW, STRIDE
from ..creatures.shape_keys import mesh_with_shape_keys
from ..pending import PendingData
from . import keyframes, strips
from .info import BakeInfo
from .loops import Loops, looped_stroke

LOOPS, SHAPES = 24, 8
BEAT = "flock_shared_beat"  # on the shape keys: the beats in a frame, and the offset


def attach_creature(
    info: BakeInfo, boids: dict[str, Object], asset: CreatureAsset, levels: np.ndarray, pending: PendingData
) -> None:
    loops, columns = Loops.spread(max(LOOPS // len(asset.variants), 6), info.beat), np.array(list(boids), int)
    kinds = list(zip(asset.body_of(columns, levels).tolist(), loops.number_of(columns).tolist(), strict=True))
    meshes = {
        (body, loop): _looping(asset.bodies[body], loops.rates[loop] / info.fps, loops.offsets[loop], pending)
        for body, loop in sorted(set(kinds))
    }
    for boid, kind in zip(boids.values(), kinds, strict=True):
        boid.data = meshes[kind]
        if not keyframes.shares_wings(boid):
            boid.modifiers.remove(boid.modifiers[keyframes.MODIFIER])
        keyframes.mute_wings(boid, True)


def set_timing(
    parts: Iterable[ID], timing: Timing, frames: np.ndarray, wing_speed: float, beat: Wingbeat, fps: float, cycle: int
) -> None:
    """Retimes the looping meshes, and keys their glides on `frames`. `cycle` is a loop's length, or else 0."""
    keys: list[Key] = [part.shape_keys for part in parts if isinstance(part, Mesh) and part.shape_keys]
    bends, takes = strips.bends(timing)
    for key in (key for key in keys if key.get(BEAT)):
        rate, offset = key[BEAT]
        speed = closing_speed(wing_speed, rate * cycle) if cycle else wing_speed
        strips.play_at(key, bends, offset + rate * takes * speed)
        stroke = looped_stroke(beat, offset, timing.take_at(frames), fps, cycle)
        stroke = np.r_[1, 1 + (stroke - 1) * timing.gliding_at(frames), 1]
        strips.fade(key, np.r_[frames[0] - 1, frames, frames[-1] + 1], stroke)


def _looping(body: Variant, rate: float, offset: float, pending: PendingData) -> Mesh:
    """Its action is one beat on each frame."""
    times, weights = np.array([-1, 0, 1, SHAPES - 1]), np.array([0, 1, 0, 0])
    poses = enumerate(resampled(Clip.FLAP, body.clips[Clip.FLAP], SHAPES))
    shapes = ((f"{Clip.FLAP.value} {at + 1}", pose, (at + times) / SHAPES, weights) for at, pose in poses)
    mesh = mesh_with_shape_keys(body, shapes, pending)
    assert mesh.shape_keys
    mesh.shape_keys[BEAT] = [float(rate), float(offset)]
    for curve in versions.curves_of(mesh.shape_keys):
        curve.modifiers.new("CYCLES")
    # Each boid copies all that the mesh holds, on every frame.
    for name in set(mesh.attributes.keys()) & {ROW, STRIDE, ".select_vert", ".select_edge", ".select_poly"}:
        mesh.attributes.remove(mesh.attributes[name])
    for name in list(mesh.keys()):
        mesh.shape_keys[name] = mesh[name]
        del mesh[name]
    return mesh
