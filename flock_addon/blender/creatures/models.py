"""The artist's own model as a creature."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...errors import FlockError
from ..as_rendered import as_rendered
from ..manifest import is_baked
from ..pending import PendingData
from ..sources import armatures_of, with_sources
from . import clips, fitting
from .model_copy import ModelCopy, with_rigs
from .model_variant import variant_of
from .poses import MAX_VERTICES, Variant
from .slots import slots_of

DRAWN_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
MAX_VARIANTS = 32


def build(scene: Scene, flock: Object, pending: PendingData) -> list[Variant]:
    look, groups = flock.flock.look, _groups(flock)
    if look.forward_axis != "AUTO" and not np.cross(*fitting.chosen_axes(look.forward_axis, look.up_axis)).any():
        raise FlockError(f"{flock.name!r}: the model's Forward and Up are on the same axis")
    repertoire = clips.Repertoire(clips.players_of(with_sources([obj for group in groups.values() for obj in group])))
    for slot in ("flap", *slots_of(flock)):
        clip, (start, end) = getattr(look, f"{slot}_clip"), getattr(look, f"{slot}_frames")
        if clip and not repertoire.fits(clip):
            raise FlockError(f"{flock.name!r}: the clip {clip.name!r} moves no part of the model")
        if end < start:
            label = look.bl_rna.properties[f"{slot}_frames"].name
            raise FlockError(f"{flock.name!r}: its {label} end on {end}, before they start on {start}")
    variants: list[Variant] = []
    for name, group in groups.items():
        with PendingData() as scratch:
            model = ModelCopy(scene, group, name, scratch)
            room = MAX_VERTICES - sum(len(variant.mesh.vertices) for variant in variants)
            with as_rendered(scene, list(model.copies.values())):
                variants.append(variant_of(scene, flock, model, room, pending, scratch))
    return variants


def _groups(flock: Object) -> dict[str, list[Object]]:
    """The objects to draw for each variant, by its name."""
    look = flock.flock.look
    source = look.object if look.source == "OBJECT" else look.collection
    if not source:
        raise FlockError(f"{flock.name!r}: its model is missing; pick one under Creature, or choose Built-in")
    if isinstance(source, Object):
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
    skins = [obj for obj in bpy.data.objects if not rigs.isdisjoint(armatures_of(obj))]
    return list(dict.fromkeys(family + [skin for skin in skins if skin.users_collection]))
