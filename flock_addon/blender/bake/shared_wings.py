"""The far boids of a large keyframe bake share a few meshes whose shape keys loop the wingbeat.

These boids have no modifier. Their wing keys stay, muted, for a lock, a hero or an export.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, Mesh, Object

from ...flight.timing import Timing, closing_speed
from ...flight.wings import Wingbeat
from .. import manifest, versions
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
HELD = "flock_held"  # on the shape keys: the clips that boids may hold


def attach_creature(
    info: BakeInfo, boids: dict[str, Object], asset: CreatureAsset, levels: np.ndarray, pending: PendingData
) -> None:
    loops, columns = Loops.spread(max(LOOPS // len(asset.variants), 6), info.beat), np.array(list(boids), int)
    meshes = looping_meshes(info, asset, asset.body_of(columns, levels), loops, loops.number_of(columns), pending)
    for boid, mesh in zip(boids.values(), meshes, strict=True):
        boid.data = mesh
        if not keyframes.shares_wings(boid):
            boid.modifiers.remove(boid.modifiers[keyframes.MODIFIER])
        keyframes.mute_wings(boid, True)


def looping_meshes(
    info: BakeInfo, asset: CreatureAsset, bodies: np.ndarray, loops: Loops, numbers: np.ndarray, pending: PendingData,
    held: Sequence[Clip] = (), is_posed: bool = False,
) -> list[Mesh]:  # fmt: skip
    """A mesh for each boid: its body in the loop of its number, with a shape for each clip that boids may hold."""
    kinds = list(zip(bodies.tolist(), numbers.tolist(), strict=True))
    firsts: dict[int, Mesh] = {}
    meshes = {}
    for body, loop in sorted(set(kinds)):
        mesh = pending.copy(firsts[body]) if body in firsts else _looping(asset.bodies[body], held, is_posed, pending)
        assert mesh.shape_keys
        mesh.shape_keys[BEAT] = [float(loops.rates[loop] / info.fps), float(loops.offsets[loop])]
        meshes[body, loop] = mesh
        firsts.setdefault(body, mesh)
    return [meshes[kind] for kind in kinds]


def is_looping(data: ID) -> bool:
    return bool(isinstance(data, Mesh) and data.shape_keys and data.shape_keys.get(BEAT))


def held_by(mesh: Mesh) -> list[Clip]:
    assert mesh.shape_keys
    return [Clip(name) for name in mesh.shape_keys.get(HELD, "").split()]


def share_materials(edited: Iterable[ID]) -> None:
    """The loops of a body stand for one mesh, so a material that the artist gives to one of them goes to all."""
    for action in {_action_of(mesh) for mesh in edited if is_looping(mesh)} - {None}:
        loops = [mesh for mesh in bpy.data.meshes if is_looping(mesh) and _action_of(mesh) == action]
        counts = Counter(tuple(mesh.materials) for mesh in loops).most_common()
        if len(counts) == 2 and counts[0][1] > counts[1][1] == 1 and len(counts[0][0]) <= len(given := counts[1][0]):
            for mesh in filter(manifest.is_local, loops):
                for _ in given[len(mesh.materials) :]:
                    mesh.materials.append(None)
                for slot, material in enumerate(given):
                    mesh.materials[slot] = material


def _action_of(mesh: Any) -> Action | None:
    animation = mesh.shape_keys.animation_data
    return animation and animation.action


def set_timing(
    parts: Iterable[Any], timing: Timing, frames: np.ndarray, wing_speed: float, beat: Wingbeat, fps: float, cycle: int
) -> None:
    """Retimes the looping meshes, and keys their glides on `frames`. `cycle` is a loop's length, or else 0."""
    bends, takes = strips.bends(timing)
    for mesh in filter(is_looping, parts):
        rate, offset = (key := mesh.shape_keys)[BEAT]
        speed = closing_speed(wing_speed, rate * cycle) if cycle else wing_speed
        strips.play_at(key, bends, offset + rate * takes * speed)
        if Clip.GLIDE in held_by(mesh):  # each boid has its own glides
            continue
        stroke = looped_stroke(beat, offset, timing.take_at(frames), fps, cycle)
        stroke = np.r_[1, 1 + (stroke - 1) * timing.gliding_at(frames), 1]
        strips.fade(key, np.r_[frames[0] - 1, frames, frames[-1] + 1], stroke)


def _looping(body: Variant, held: Sequence[Clip], is_posed: bool, pending: PendingData) -> Mesh:
    """Its action is one beat on each frame."""
    times, weights, never = np.array([-1, 0, 1, SHAPES - 1]), np.array([0, 1, 0, 0]), np.zeros(0)
    poses = enumerate(resampled(Clip.FLAP, body.clips[Clip.FLAP], SHAPES))
    shapes = [(f"{Clip.FLAP.value} {at + 1}", pose, (at + times) / SHAPES, weights) for at, pose in poses]
    shapes += [(clip.value, body.clips[clip][0], never, never) for clip in held if clip != Clip.GLIDE]
    mesh = mesh_with_shape_keys(body, shapes, pending)
    assert mesh.shape_keys
    mesh.shape_keys[HELD] = " ".join(clip.value for clip in held)
    for curve in versions.curves_of(mesh.shape_keys):
        curve.modifiers.new("CYCLES")
    # Each boid copies all that the mesh holds, on every frame.
    spare = {".select_vert", ".select_edge", ".select_poly", *(() if is_posed else (ROW, STRIDE))}
    for name in spare.intersection(mesh.attributes.keys()):
        mesh.attributes.remove(mesh.attributes[name])
    for name in list(mesh.keys()):
        mesh.shape_keys[name] = mesh[name]
        del mesh[name]
    return mesh
