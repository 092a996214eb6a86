"""What the viewport shows of a keyed boid that has wings of its own: one of a few shared loops, at low detail.

Nodes cost Blender ten times as much for each object as shape keys do. So the boid's mesh is the loop, and its wing
modifier, which replaces every position, is on only for renders. A boid can hold one shape of a shared mesh by
itself, and that is how it sits, or closes its wings, or glides, when its own wings do.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...flight.footing import LEAPING
from ...flight.timing import Timing
from .. import versions
from ..creatures.asset import CreatureAsset
from ..creatures.poses import Clip
from ..keys import CONSTANT, add_keys, changes_in, keys_of
from ..pending import PendingData
from . import keyframes, shared_wings
from .info import BakeInfo
from .instances import CLOSED_BELOW, GLIDING_BELOW
from .keyframes import HOLD, MODIFIER
from .loops import Loops

MOST_WITHOUT = 24  # so few boids play their own wings in a few milliseconds
LOOPS = 8  # each costs as much as two boids


def attach_creature(
    info: BakeInfo, boids: dict[str, Object], asset: CreatureAsset, levels: np.ndarray, pending: PendingData
) -> None:
    columns, clips = np.array(list(boids), int), asset.bodies[0].clips
    loops = Loops.spread(max(LOOPS // len(asset.variants), 3), info.beat)
    held = [clip for clip in (Clip.STAND, Clip.HANG, Clip.FLOAT, Clip.CLOSED) if clip in clips]
    meshes = shared_wings.looping_meshes(
        info, asset, asset.variant_of(columns), loops, columns % len(loops.rates), pending,
        held=held or [Clip.GLIDE] * (info.beat.least_stroke == 0), is_posed=True,
    )  # fmt: skip
    finer = asset.body_of(columns, levels) * bool(asset.levels)
    trees = {
        body: keyframes.wings_tree(info, asset, pending, asset.bodies[body].mesh if body else None)
        for body in np.unique(finer).tolist()
    }
    for boid, mesh, body in zip(boids.values(), meshes, finer.tolist(), strict=True):
        keyframes.give_wings(boid, mesh, trees[body])


def has_one(boid: Object) -> bool:
    return not keyframes.shares_wings(boid) and shared_wings.is_looping(boid.data)


def show_exact(boids: Iterable[Object], is_exact: bool) -> None:
    for boid in filter(has_one, boids):
        boid.modifiers[MODIFIER].show_viewport = is_exact


def key_hold(boid: Object, timing: Timing) -> None:
    """Keys when the boid holds a shape, from its wing keys."""
    let_go(boid)
    held = shared_wings.held_by(boid.data) if has_one(boid) else []
    if not held or not (phase := keyframes.wing_curve(boid, "phase")) or phase.id_data.library:
        return
    frames = keys_of(phase)[:, 0]
    clip, is_held = _hold_of(boid, held, frames, np.interp(frames, timing.take, timing.gliding))
    if clip in held and is_held.any():
        rows, curves = changes_in(is_held), versions.collection_of_curves(boid)
        rows[-1] = True  # a loop repeats between the first key and the last
        add_keys(curves, HOLD, 0, frames[rows], is_held[rows], CONSTANT)
        if phase.modifiers:
            curves.find(HOLD).modifiers.new("CYCLES")
        boid.active_shape_key_index = boid.data.shape_keys.key_blocks.find(clip.value)
        phase.id_data.update_tag()


def let_go(boid: Object) -> None:
    if (curve := versions.find_curve(boid, HOLD)) and not curve.id_data.library:
        versions.collection_of_curves(boid).remove(curve)
        boid.show_only_shape_key = False


def _hold_of(boid: Object, held: list[Clip], frames: np.ndarray, gliding: np.ndarray) -> tuple[Clip, np.ndarray]:
    """The one shape that it holds, and whether it does on each of these frames of the take."""
    if keyframes.lands(boid):
        is_down = keyframes.read_wing(boid, "settle", frames) > LEAPING
        for clip, name in ((Clip.HANG, "hang"), (Clip.FLOAT, "afloat")):
            if clip in held and 2 * keyframes.read_wing(boid, name, frames[is_down]).sum() > is_down.sum():
                return clip, is_down
        return Clip.STAND, is_down
    stroke = 1 + (keyframes.read_wing(boid, "stroke", frames) - 1) * gliding
    return (Clip.CLOSED, stroke < CLOSED_BELOW) if Clip.CLOSED in held else (Clip.GLIDE, stroke < GLIDING_BELOW)
