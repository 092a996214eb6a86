"""Putting finished bakes in the place of a scene's old ones."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Collection, Object, Scene

from ...errors import FlockError
from .. import manifest, versions
from ..creatures.asset import Creature
from ..creatures.material import is_as_made
from ..pending import PendingData
from . import homes
from .baked import FORMAT_VERSION, require_known_format
from .edits import Succession
from .followers import installed
from .info import ID_SHIFT, INSTANCER, LEAD_IN, BakeInfo
from .lock import locking_scene


@dataclass(frozen=True)
class Draft:
    """One flock's bake, built but not yet in the scene."""

    flock: Object
    info: BakeInfo
    objects: dict[str, Object]
    chunks: list[Object]
    creature: Creature
    flight_parts: PendingData
    hidden: list[int]
    replaced: list[int]  # by heroes
    followers: installed.Drafted | None = None
    filled_in: int = 0  # followers that are part of the Count


def require_replaceable(scene: Scene) -> None:
    """Raises for anything that would stop `replace_bakes`, which cannot be undone half way."""
    if not manifest.is_local(scene):
        raise FlockError(f"Scene '{scene.name}' is from another file; bake it there, or link its collections instead")
    for owner in filter(None, map(manifest.owner_of, manifest.bakes_in(scene))):
        require_known_format(owner)


def replace_bakes(scene: Scene, drafts: list[Draft], method: str) -> None:
    require_replaceable(scene)
    old, is_locked = manifest.bakes_in(scene), locking_scene(scene) is not None
    successions = [Succession(draft.flock, is_locked) for draft in drafts]
    objects = {obj for collection in old for obj in manifest.objects_of(collection).values()}
    showing = {collection: installed.object_of(collection) for collection in old}
    objects |= set(filter(None, showing.values()))
    # A flock keeps its collection, and with it the artist's view layer settings and whatever they put there.
    kept = [succession.last for succession in successions]
    parts = [part for collection in old for part in _release(collection, is_kept=collection in kept)]
    bakes = [_install(scene, *pair, method) for pair in zip(drafts, successions, strict=True)]
    scene[manifest.SCENE_BAKES] = bakes
    if not bakes:
        del scene[manifest.SCENE_BAKES]
    for bake, succession in zip(bakes, successions, strict=True):
        objects -= {*manifest.objects_of(bake).values(), *succession.released}
    for draft, bake in zip(drafts, bakes, strict=True):
        if draft.followers:
            installed.install(draft.flock, bake, showing.get(bake), draft.followers)
            objects.discard(installed.object_of(bake))
    manifest.remove(objects, [part for part in parts if part not in objects])
    bpy.data.batch_remove([c for c in old if c not in kept and not c.objects and not c.children])
    for draft, bake, succession in zip(drafts, bakes, successions, strict=True):
        _name_objects(draft.info, manifest.objects_of(bake), succession.renamed)


def _release(collection: Collection, is_kept: bool) -> list[Any]:
    """Makes the collection an ordinary one, and returns the data that may now be unused."""
    parts = manifest.parts_of(collection, "flight") + manifest.parts_of(collection, "look")
    parts += installed.parts_of(collection)
    collection.flock.property_unset("bake")
    if owner := manifest.owner_of(collection):
        if manifest.is_local(owner):
            owner.flock.property_unset("bake")
        material = owner.flock.look.material
        if material and not is_kept and not material.library and is_as_made(material):
            owner.flock.look.material = None
            parts.append(material)
        if not owner.users_collection:  # deleted, and lingering only because the manifest names it
            parts.append(owner)
        elif not is_kept:
            homes.show_library_bake(owner, True)
    parts += [material for material in manifest.parts_of(collection, "materials") if is_as_made(material)]
    del collection[manifest.MANIFEST]
    if not is_kept:
        collection.pop(homes.PUT_IN, None)
    return parts


def _install(scene: Scene, draft: Draft, succession: Succession, method: str) -> Collection:
    flock, info, collection = draft.flock, draft.info, succession.last
    if not collection or not manifest.is_local(collection):
        collection = bpy.data.collections.new(f"{flock.name} Bake")
    objects = succession.hand_over(draft.objects, int(info.columns[0]), collection)
    if collection not in scene.collection.children_recursive:
        homes.put(scene, flock, collection)
    homes.show_library_bake(flock, False)
    # The placeholder mesh has no user by now. It stays behind, to be removed with the draft.
    drafted, flight_parts = set(draft.objects.values()), draft.flight_parts.hand_over()
    draft.flight_parts.blocks += [part for part in flight_parts if not part.users and part not in drafted]
    flight_parts = [part for part in flight_parts if part.users and part not in drafted]
    bpy.data.batch_remove(drafted - set(objects.values()))
    manifest.record(collection, flock, objects, flight=flight_parts)
    manifest.set_hidden(collection, draft.hidden)
    manifest.set_replaced(collection, draft.replaced)
    collection[manifest.MANIFEST].update({LEAD_IN: info.lead_in, ID_SHIFT: info.id_shift})
    record_look(flock, collection, draft.creature)
    bake = (collection if flock.override_library else flock).flock.bake
    bake.version, bake.collection, bake.method, bake.count = FORMAT_VERSION, collection, method, len(info.columns)
    bake.frame_start, bake.frame_end = info.frame_start + info.lead_in, info.frame_start + info.frame_count - 1
    bake.fps, bake.species, bake.filled_in = info.fps, flock.flock.settings.species, draft.filled_in
    bake.first_id, bake.loop = int(info.columns[0]), info.loops
    homes.follow_flock(flock, collection)
    return collection


def _name_objects(info: BakeInfo, objects: dict[str, Object], renamed: set[Object]) -> None:
    """Renames in two rounds, since one may need the name that another still has."""
    misnamed = {key: obj for key, obj in objects.items() if obj not in renamed and obj.name != info.name_of(key)}
    for key, obj in misnamed.items():
        obj.name = info.name_of(key) + "~"
    for key, obj in misnamed.items():
        obj.name = info.name_of(key)
    for key, obj in objects.items():
        if key != INSTANCER:
            versions.action_of(obj).name = obj.name


def record_look(flock: Object, collection: Collection, creature: Creature) -> None:
    manifest.set_parts(collection, "look", [part for part in creature.pending.hand_over() if part != creature.material])
    if creature.material and creature.material != flock.flock.look.material:
        flock.flock.look.material = creature.material
    manifest.set_parts(collection, "materials", [flock.flock.look.material] if flock.flock.look.material else [])
