"""The artist's own model as a creature."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...errors import FlockError
from ...shot.bodies import BODIES
from ..as_rendered import as_rendered, viewport_warnings
from ..manifest import is_baked
from ..meshes import mesh_triangles
from ..pending import PendingData
from ..simulations import simulations_in
from ..sources import with_sources
from ..stretching import playhead, stretched
from . import clips, fitting, rhythm
from .joining import join_into
from .model_copy import ModelCopy, with_rigs
from .poses import LOOP, MAX_VERTICES, Clip, Variant, set_positions
from .torso import Torso

DRAWN_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
RHYTHM_VERTICES = 1000
MOST_TRIED_CLIPS = 4
MAX_VARIANTS = 32


def build(scene: Scene, flock: Object, pending: PendingData) -> list[Variant]:
    look, groups = flock.flock.look, _groups(flock)
    if not np.linalg.det(fitting.facing(look.forward_axis, look.up_axis)):
        raise FlockError(f"{flock.name!r}: the model's Forward and Up are on the same axis")
    players = clips.players_of(with_sources([obj for group in groups.values() for obj in group]))
    for clip in (look.flap_clip, look.glide_clip, look.sit_clip):
        if clip and not clips.fits(players, clip):
            raise FlockError(f"{flock.name!r}: the clip {clip.name!r} moves no part of the model")
    variants: list[Variant] = []
    for name, group in groups.items():
        with PendingData() as scratch:
            model = ModelCopy(scene, group, name, scratch)
            room = MAX_VERTICES - sum(len(variant.mesh.vertices) for variant in variants)
            with as_rendered(scene, list(model.copies.values())):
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
    picked, glide_clip, sit_clip = (
        clip if clip and clips.fits(players, clip) else clips.named_for(players, words)
        for clip, words in (
            (look.flap_clip, ()),
            (look.glide_clip, clips.GLIDE_WORDS),
            (look.sit_clip, clips.SIT_WORDS),
        )
    )

    def shapes(clip: Action, words: tuple[str, ...], shares: Any) -> np.ndarray:
        model.play(clip, clips.cast(players, clip, words, [flap_clip, glide_clip, sit_clip]))
        return model.shapes(np.interp(shares, [0, 1], clip.frame_range[:])) @ turn

    model.play_as_shown(playhead(scene))
    if not (count := sum(len(mesh.vertices) for _, mesh, _ in model.parts(playhead(scene)))):
        raise FlockError(f"{name} has no faces")
    if count > room:
        raise FlockError(
            f"{name} is too dense: it renders with {count:,} vertices, and all variants together may have "
            f"{MAX_VERTICES:,}"
        )
    flap_clip, beat = _wingbeat(scene, model, picked, [glide_clip, sit_clip])
    start, end = beat or ((flap_clip.frame_range[0] if flap_clip else playhead(scene),) * 2)
    mesh = pending.mesh(f"{flock.name} {model.name}")
    join_into(mesh, model.parts(start), scratch)
    flap = model.shapes(np.linspace(start, end, LOOP + 1) if beat else [start]) @ turn
    glide = shapes(glide_clip, clips.GLIDE_WORDS, [0.5])[0] if glide_clip else None
    sit = shapes(sit_clip, clips.SIT_WORDS, np.linspace(0, 1, LOOP + 1)) if sit_clip else None
    span_axis = 1 if settings.species == "fish" else 0
    if {shape.shape[-2] for shape in (flap, glide, sit) if shape is not None} != {len(mesh.vertices)}:
        raise FlockError(f"{name} changes its number of vertices from clip to clip")
    sizes = np.ptp(flap, axis=1)
    if not np.isfinite(flap).all() or sizes[:, span_axis].max() <= 1e-6 * sizes.max():
        raise FlockError(f"{name} has no width; check its scale, and Forward and Up")
    flap, torso = np.broadcast_to(flap, (LOOP + 1, *flap.shape[1:])), Torso(flap, mesh_triangles(mesh))
    poses = fitting.fitted(flap, glide, sit, torso, settings.radius, span_axis)
    set_positions(mesh, poses[Clip.GLIDE][0])
    frames = sit_clip.frame_range[1] - sit_clip.frame_range[0] if sit_clip else 1
    warnings = [f"{name} {fault}" for fault in _faults(scene, flock, model, flap_clip, poses[Clip.FLAP])]
    warnings += viewport_warnings(scene, model.originals, is_simplified=False)
    return Variant(mesh, poses, max(frames, 1) * scene.render.fps_base / scene.render.fps, warnings=tuple(warnings))


def _wingbeat(
    scene: Scene, model: ModelCopy, picked: Action | None, others: list[Action | None]
) -> tuple[Action | None, rhythm.Span | None]:
    """Its clip and the frames of one beat, as far as it has them. Leaves the model playing it."""
    players, shapes = list(model.players), partial(model.shapes, most_vertices=RHYTHM_VERTICES)

    def beat_in(clip: Action) -> rhythm.Span | None:
        model.play(clip, clips.cast(players, clip, clips.FLAP_WORDS, others))
        return rhythm.beat_in_clip(shapes, *clip.frame_range)

    tried = [picked] if picked else clips.candidates(players, model.carrier)[:MOST_TRIED_CLIPS]
    if not tried:
        return None, rhythm.beat_from(shapes, stretched(scene, scene.frame_start))
    for clip in tried:
        if beat := beat_in(clip):
            return clip, beat
    return tried[0], beat_in(tried[0]) if len(tried) > 1 else None


def _faults(scene: Scene, flock: Object, model: ModelCopy, clip: Action | None, poses: np.ndarray) -> Iterator[str]:
    settings = flock.flock.settings
    if rhythm.motion(poses[:LOOP]) <= rhythm.STILL and flock.flock.look.wing_speed:
        yield "does not move. Give it a Flap clip, or set Wing Speed to 0"
    for own in simulations_in(scene, model.originals):
        yield f"is moved by a simulation on {own.obj.name!r}, which Flock cannot play; bake that to shape keys"
    if BODIES[settings.body].on_ground or (clip and clips.is_named(clip, clips.WALK_WORDS)):
        height, feet = np.ptp(poses[:LOOP, :, 2]), -poses[:LOOP, :, 2].min()
        yield (
            f"walks, but is fitted like a flyer: as wide as the wingspan, so {height:.2f} m tall, and centred on the "
            f"boid, with its feet {feet:.2f} m below. The ground is {settings.radius:.2f} m below a walker"
        )
