"""World transforms as tracks, whatever made them: keys, parents, constraints, drivers or retiming."""

from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

from ...take import Job, within
from .. import versions
from ..as_rendered import temporarily
from ..bake import keyframes, strips
from ..keys import values_on
from ..pending import PendingData
from ..scratch_scene import new_scratch_scene
from .placing import Holders, placement
from .span import Span
from .tracks import UNMOVED, place, tracks_of

PATHS = ("location", "rotation_quaternion", "scale")


def world_tracks(context: Context, holders: dict[Object, Holders], span: Span) -> Job[dict[Object, np.ndarray]]:
    """The objects, each with what instances it, are in no scene.

    Stepping through the frames is slow, so it is done only for parents, and for objects that more than keys move.
    """
    tracks, families = {}, dict[tuple[Object | None, Holders, bytes], list[Object]]()
    for at, (obj, chain) in enumerate(holders.items()):
        if (times := _action_times(obj, span.frames * span.pace)) is not None:
            tracks[obj] = np.concatenate([keyframes.read_track(obj, path, times) for path in PATHS], axis=1)
            if obj.parent or chain:
                families.setdefault((obj.parent, chain, np.array(obj.matrix_parent_inverse).tobytes()), []).append(obj)
        yield 0.5 * at / len(holders)
    with PendingData() as pending:
        others = {obj: chain for obj, chain in holders.items() if obj not in tracks}
        stand_ins = {_stand_in(children[0], pending): chain for (_, chain, _), children in families.items()}
        matrices = yield from within(_stepping(context, others | stand_ins, span.frames), 0.5, 1)
    tracks |= {obj: tracks_of(each.astype(float)) for obj, each in zip(others, matrices, strict=False)}
    for children, parents in zip(families.values(), matrices[len(others) :], strict=True):
        place(placed := np.array([tracks[child] for child in children]), parents)
        tracks |= zip(children, placed, strict=True)
    return tracks


def _action_times(obj: Object, frames: np.ndarray) -> np.ndarray | None:
    """Where its action is on those frames. None unless its keys and its parent alone place it."""
    animation = obj.animation_data
    deltas = (*obj.delta_location[:], *obj.delta_rotation_quaternion[:], *obj.delta_scale[:])
    if not animation or animation.drivers or _is_bound(obj) or obj.rotation_mode != "QUATERNION":
        return None
    if deltas != tuple(UNMOVED.tolist()) or animation.action_blend_type != "REPLACE":
        return None
    for curve in versions.curves_of(obj):
        is_muted = curve.mute or (curve.group and curve.group.mute) or curve.is_empty
        if (is_muted and curve.data_path in PATHS) or curve.data_path.startswith(("delta_", "rotation_mode")):
            return None
    if not animation.nla_tracks:
        return frames if animation.action_influence == 1 else None
    track, *others = animation.nla_tracks
    if others or track.name != strips.TRACK or track.mute or animation.action_influence or not animation.use_nla:
        return None
    strip, *more = track.strips or [None]
    if more or not strip or strip.mute or strip.action != animation.action or len(strip.fcurves) != 1:
        return None
    return values_on(strip.fcurves[0], frames) if strip.use_animated_time and strip.blend_type == "REPLACE" else None


def _stand_in(child: Object, pending: PendingData) -> Object:
    """An empty at the origin of the child's space."""
    empty = pending.add(bpy.data.objects.new("Flock export", None))
    empty.parent, empty.matrix_parent_inverse = child.parent, child.matrix_parent_inverse
    return empty


def _stepping(context: Context, holders: dict[Object, Holders], frames: np.ndarray) -> Job[np.ndarray]:
    """Objects × frames of matrices."""
    objects, chains = list(holders), set(holders.values())
    moves = any(map(_may_move, {*objects, *(holder for chain in chains for holder in chain)}))
    matrices = np.empty((len(objects), len(frames) if moves else 1, 4, 4), np.float32)
    with PendingData() as pending, ExitStack() as stack:
        for modifier in [modifier for obj in objects for modifier in obj.modifiers if modifier.show_viewport]:
            stack.enter_context(temporarily(modifier, "show_viewport", False))
        # What they follow may be simulated, which only the real scene does.
        if any(map(_follows, objects)) or any(chains):
            scene, layer = context.scene, context.view_layer
            stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        else:
            scene = _stretched_like(context.scene, pending)
            layer = scene.view_layers[0]
        collection = bpy.data.collections.new("Flock export")
        stack.callback(bpy.data.collections.remove, collection)
        for obj in objects:
            obj.hide_viewport = False
            collection.objects.link(obj)
        scene.collection.children.link(collection)
        for at, frame in enumerate(frames[: matrices.shape[1] * bool(objects)].tolist()):
            scene.frame_set(frame)
            places = {chain: placement(chain, layer.depsgraph) for chain in chains}
            evaluated = (obj.evaluated_get(layer.depsgraph) for obj in objects)
            matrices[:, at] = np.array([places[holders[obj.original]] @ obj.matrix_world for obj in evaluated])
            yield at / len(frames)
    return np.broadcast_to(matrices, (len(objects), len(frames), 4, 4))


def _is_bound(obj: Object) -> bool:
    return bool(obj.constraints or obj.rigid_body or obj.parent_type != "OBJECT")


def _follows(obj: Object) -> bool:
    return _is_bound(obj) or (obj.parent is not None and _follows(obj.parent))


def _may_move(obj: Object) -> bool:
    """A curve can carry its children along itself."""
    if obj.animation_data or _is_bound(obj) or obj.type == "CURVE":
        return True
    return obj.parent is not None and _may_move(obj.parent)


def _stretched_like(scene: Scene, pending: PendingData) -> Scene:
    scratch_scene = new_scratch_scene(scene, [], pending)
    scratch_scene.render.frame_map_old = scene.render.frame_map_old
    scratch_scene.render.frame_map_new = scene.render.frame_map_new
    return scratch_scene
