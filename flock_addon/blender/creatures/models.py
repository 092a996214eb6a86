"""The artist's own model as a creature."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...errors import FlockError
from ..manifest import is_baked
from ..pending import PendingData
from . import clips, fitting
from .model_copy import ModelCopy, with_rigs
from .poses import GLIDE, LOOP, MAX_VERTICES, Variant, set_positions

DRAWN_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
RHYTHM_SAMPLES = 48
MAX_VARIANTS = 32


def build(scene: Scene, flock: Object, pending: PendingData) -> list[Variant]:
    look, groups = flock.flock.look, _groups(flock)
    if not np.linalg.det(fitting.facing(look.forward_axis, look.up_axis)):
        raise FlockError(f"{flock.name!r}: the model's Forward and Up are on the same axis")
    players = clips.players_of(with_rigs([obj for group in groups.values() for obj in group]))
    for clip in (look.flap_clip, look.glide_clip, look.sit_clip):
        if clip and not clips.fits(players, clip):
            raise FlockError(f"{flock.name!r}: the clip {clip.name!r} moves no part of the model")
    variants: list[Variant] = []
    for name, group in groups.items():
        with PendingData() as scratch:
            model = ModelCopy(scene, group, name, scratch)
            room = MAX_VERTICES - sum(variant.poses.shape[1] for variant in variants)
            variants.append(_variant(scene, flock, model, room, pending, scratch))
    return variants


def _groups(flock: Object) -> dict[str, list[Object]]:
    """The objects to draw for each variant, by its name."""
    look = flock.flock.look
    source = look.object if look.source == "OBJECT" else look.collection
    if not source:
        raise FlockError(f"{flock.name!r}: its model is missing; pick one under Creature, or choose Built-in")
    if look.source == "OBJECT":
        found = {source.name: _family(source)}
    else:
        found = {f"{source.name}/{child.name}": list(child.all_objects) for child in source.children}
        for obj in source.objects:
            inside = [mover for mover in with_rigs([obj]) if mover.name in source.objects]
            found.setdefault(inside[-1].name, []).append(obj)
    bone_shapes = {bone.custom_shape for obj in bpy.data.objects if obj.pose for bone in obj.pose.bones}
    groups = {}
    for name, objects in sorted(found.items()):
        if any(map(is_baked, objects)):
            raise FlockError(f"{flock.name!r}: its model {source.name!r} is part of a bake; use a duplicate of it")
        solid = [o for o in objects if (o.type in DRAWN_TYPES or o.instance_collection) and o not in bone_shapes]
        # Hidden parts stay out, unless the whole model is hidden to keep it out of the shot.
        if drawn := [obj for obj in solid if not obj.hide_render] or solid:
            groups[name] = drawn
    if not groups:
        raise FlockError(f"{flock.name!r}: its model {source.name!r} has no mesh")
    if len(groups) > MAX_VARIANTS:
        raise FlockError(f"{flock.name!r}: {source.name!r} holds {len(groups)} variants; the limit is {MAX_VARIANTS}")
    return groups


def _family(root: Object) -> list[Object]:
    """Its descendants, and whatever its armatures deform."""
    family = [root, *root.children_recursive]
    rigs = {obj for obj in family if obj.type == "ARMATURE"}
    skins = [obj for obj in bpy.data.objects if any(m.type == "ARMATURE" and m.object in rigs for m in obj.modifiers)]
    return list(dict.fromkeys(family + [skin for skin in skins if skin.users_collection]))


def _variant(
    scene: Scene, flock: Object, model: ModelCopy, room: int, pending: PendingData, scratch: PendingData
) -> Variant:
    look, settings, players = flock.flock.look, flock.flock.settings, list(model.players)
    turn, name = fitting.facing(look.forward_axis, look.up_axis), f"{flock.name!r}: its model {model.name!r}"

    def chosen(clip: Action | None, words: tuple[str, ...]) -> Action | None:
        return clip if clip and clips.fits(players, clip) else clips.named_for(players, words)

    def shapes(clip: Action | None, shares: Any) -> np.ndarray:
        model.play(clip)
        start, end = clip.frame_range[:] if clip else (scene.frame_current,) * 2
        return model.shapes(start + (end - start) * np.asarray(shares)) @ turn

    roots = [obj for obj in model.originals if not obj.parent]
    flap_clip = chosen(look.flap_clip, clips.FLAP_WORDS) or clips.playing(players, roots)
    flap = shapes(flap_clip, [0])
    if not flap.size:
        raise FlockError(f"{name} has no faces")
    if flap.shape[1] > room:
        raise FlockError(f"{name} is too dense: all variants together may have {MAX_VERTICES:,} vertices")
    mesh = pending.mesh(f"{flock.name} {model.name}")
    model.join_into(mesh, flap_clip.frame_range[0] if flap_clip else scene.frame_current, scratch)
    if flap_clip:
        beats = fitting.beats_in(shapes(flap_clip, np.arange(RHYTHM_SAMPLES) / RHYTHM_SAMPLES))
        flap = fitting.looped(shapes(flap_clip, np.linspace(0, 1 / beats, LOOP + 1)))
    else:
        flap = flap.repeat(LOOP, axis=0)
    glide_clip, sit_clip = chosen(look.glide_clip, clips.GLIDE_WORDS), chosen(look.sit_clip, clips.SIT_WORDS)
    glide = shapes(glide_clip, [0.5])[0] if glide_clip else None
    sit = fitting.looped(shapes(sit_clip, np.linspace(0, 1, LOOP + 1))) if sit_clip else None
    span_axis = 1 if settings.species == "fish" else 0
    if {shape.shape[-2] for shape in (flap, glide, sit) if shape is not None} != {len(mesh.vertices)}:
        raise FlockError(f"{name} changes its number of vertices from clip to clip")
    if not np.isfinite(flap).all() or np.ptp(flap[..., span_axis]) <= 1e-6 * np.ptp(flap, axis=1).max():
        raise FlockError(f"{name} has no width; check its scale, and Forward and Up")
    poses = fitting.fitted(flap, glide, sit, settings.radius, span_axis)
    set_positions(mesh, poses[GLIDE])
    frames = sit_clip.frame_range[1] - sit_clip.frame_range[0] if sit_clip else 1
    return Variant(mesh, poses, max(frames, 1) * scene.render.fps_base / scene.render.fps)
