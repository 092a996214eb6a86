"""Putting finished bakes in the place of a scene's old ones."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Collection, Object, Scene

from ...errors import FlockError
from .. import manifest
from ..creatures.asset import CreatureAsset
from ..creatures.material import is_as_made
from ..manifest import bake_of
from ..pending import PendingData
from .info import BakeInfo

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Draft:
    """One flock's bake, built but not yet in the scene."""

    flock: Object
    info: BakeInfo
    objects: dict[str, Object]
    asset: CreatureAsset
    flight_parts: PendingData
    look_parts: PendingData
    hidden: list[int]


def replace_bakes(scene: Scene, drafts: list[Draft], method: str) -> None:
    old = manifest.bakes_in(scene)
    for collection in old:
        if owner := manifest.owner_of(collection):
            require_known_format(owner)
    # A flock keeps its collection, and with it the artist's view layer settings and whatever they put there.
    homes = [bake_of(draft.flock) for draft in drafts]
    successors = {home: draft.objects for home, draft in zip(homes, drafts, strict=True)}
    objects: dict[Object, Object | None] = {}
    parts: list[Any] = []
    for collection in old:
        objects |= {
            obj: successors.get(collection, {}).get(key) for key, obj in manifest.objects_of(collection).items()
        }
        parts += _release(collection, keep_material=collection in homes)
    scene[manifest.SCENE_BAKES] = [_install(scene, *pair, method) for pair in zip(drafts, homes, strict=True)]
    if not drafts:
        del scene[manifest.SCENE_BAKES]
    manifest.remove(objects, [part for part in parts if part not in objects])
    left = [c for c in old if c not in homes and not c.objects and not c.children]
    bpy.data.batch_remove(left)
    for draft in drafts:
        for key, obj in draft.objects.items():
            obj.name = draft.info.name_of(key)
            if obj.animation_data:
                obj.animation_data.action.name = obj.name


def require_known_format(flock: Object) -> None:
    if flock.flock.bake.version > FORMAT_VERSION:
        raise FlockError(f"{flock.name!r} was baked by a newer version of Flock; update the add-on to change its bake")


def _release(collection: Collection, keep_material: bool) -> list[Any]:
    """Makes the collection an ordinary one, and returns the data that may now be unused."""
    parts = manifest.parts_of(collection, "flight") + manifest.parts_of(collection, "look")
    if owner := manifest.owner_of(collection):
        owner.flock.property_unset("bake")
        material = owner.flock.look.material
        if material and not keep_material and is_as_made(material):
            owner.flock.look.material = None
            parts.append(material)
        if not owner.users_collection:  # deleted, and lingering only because the manifest names it
            parts.append(owner)
    parts += [material for material in manifest.parts_of(collection, "materials") if is_as_made(material)]
    del collection[manifest.MANIFEST]
    return parts


def _install(scene: Scene, draft: Draft, collection: Collection | None, method: str) -> Collection:
    flock, info = draft.flock, draft.info
    collection = collection or bpy.data.collections.new(f"{flock.name} Bake")
    for obj in draft.objects.values():
        collection.objects.link(obj)
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
    members = set(draft.objects.values())
    # The placeholder mesh has no user by now. It stays behind, to be removed with the draft.
    flight_parts = draft.flight_parts.hand_over()
    draft.flight_parts.blocks += [part for part in flight_parts if not part.users]
    flight_parts = [part for part in flight_parts if part.users and part not in members]
    manifest.record(collection, flock, draft.objects, flight=flight_parts)
    manifest.set_hidden(collection, draft.hidden)
    record_look(flock, collection, draft.asset, draft.look_parts)
    bake = flock.flock.bake
    bake.version, bake.collection, bake.method, bake.count = FORMAT_VERSION, collection, method, len(info.columns)
    bake.frame_start, bake.frame_end = info.frame_start, info.frame_start + info.frame_count - 1
    bake.fps, bake.species = info.fps, flock.flock.settings.species
    bake.first_id, bake.loop = int(info.columns[0]), info.loops
    return collection


def record_look(flock: Object, collection: Collection, asset: CreatureAsset, pending: PendingData) -> None:
    manifest.set_parts(collection, "look", [part for part in pending.hand_over() if part != asset.material])
    if asset.material:
        flock.flock.look.material = asset.material
    manifest.set_parts(collection, "materials", [flock.flock.look.material] if flock.flock.look.material else [])
