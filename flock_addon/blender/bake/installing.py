"""Putting finished bakes in the place of a scene's old ones."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Collection, Object, Scene

from ...errors import FlockError
from ..creatures.material import is_as_made
from . import ledger
from .costume import Costume
from .ledger import Made, bake_of
from .troupe import Troupe

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Draft:
    """One flock's bake, built but not yet in the scene."""

    flock: Object
    troupe: Troupe
    objects: dict[str, Object]
    costume: Costume
    flight_parts: Made
    look_parts: Made
    hidden: list[int]


def replace_bakes(scene: Scene, drafts: list[Draft], method: str) -> None:
    old = ledger.bakes_in(scene)
    for collection in old:
        if owner := ledger.owner_of(collection):
            require_known_format(owner)
    # A flock keeps its collection, and with it the artist's view layer settings and whatever they put there.
    homes = [bake_of(draft.flock) for draft in drafts]
    successors = {home: draft.objects for home, draft in zip(homes, drafts, strict=True)}
    objects: dict[Object, Object | None] = {}
    parts: list[Any] = []
    for collection in old:
        objects |= {obj: successors.get(collection, {}).get(key) for key, obj in ledger.objects_of(collection).items()}
        parts += _strike_out(collection, keep_material=collection in homes)
    scene[ledger.SCENE_BAKES] = [_install(scene, *pair, method) for pair in zip(drafts, homes, strict=True)]
    if not drafts:
        del scene[ledger.SCENE_BAKES]
    ledger.remove(objects, [part for part in parts if part not in objects])
    left = [c for c in old if c not in homes and not c.objects and not c.children]
    bpy.data.batch_remove(left)
    for draft in drafts:
        for key, obj in draft.objects.items():
            obj.name = draft.troupe.name_of(key)
            if obj.animation_data:
                obj.animation_data.action.name = obj.name


def require_known_format(flock: Object) -> None:
    if flock.flock.bake.version > FORMAT_VERSION:
        raise FlockError(f"{flock.name!r} was baked by a newer version of Flock; update the add-on to change its bake")


def _strike_out(collection: Collection, keep_material: bool) -> list[Any]:
    """Makes the collection an ordinary one, and returns the data that may now be unused."""
    parts = ledger.parts_of(collection, "flight") + ledger.parts_of(collection, "look")
    if owner := ledger.owner_of(collection):
        owner.flock.property_unset("bake")
        material = owner.flock.look.material
        if material and not keep_material and is_as_made(material):
            owner.flock.look.material = None
            parts.append(material)
        if not owner.users_collection:  # deleted, and lingering only because the ledger names it
            parts.append(owner)
    parts += [material for material in ledger.parts_of(collection, "materials") if is_as_made(material)]
    del collection[ledger.LEDGER]
    return parts


def _install(scene: Scene, draft: Draft, collection: Collection | None, method: str) -> Collection:
    flock, troupe = draft.flock, draft.troupe
    collection = collection or bpy.data.collections.new(f"{flock.name} Bake")
    for obj in draft.objects.values():
        collection.objects.link(obj)
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
    members = set(draft.objects.values())
    # The stand-in mesh has no user by now. It stays behind, to be removed with the draft.
    flight_parts = draft.flight_parts.hand_over()
    draft.flight_parts.blocks += [part for part in flight_parts if not part.users]
    flight_parts = [part for part in flight_parts if part.users and part not in members]
    ledger.record(collection, flock, draft.objects, flight=flight_parts)
    ledger.set_hidden(collection, draft.hidden)
    record_look(flock, collection, draft.costume, draft.look_parts)
    bake = flock.flock.bake
    bake.version, bake.collection, bake.method, bake.count = FORMAT_VERSION, collection, method, len(troupe.columns)
    bake.frame_start, bake.frame_end = troupe.frame_start, troupe.frame_start + troupe.frame_count - 1
    bake.fps, bake.species = troupe.fps, flock.flock.settings.species
    bake.first_id = int(troupe.columns[0])
    return collection


def record_look(flock: Object, collection: Collection, costume: Costume, made: Made) -> None:
    ledger.set_parts(collection, "look", [part for part in made.hand_over() if part != costume.material])
    if costume.material:
        flock.flock.look.material = costume.material
    ledger.set_parts(collection, "materials", [flock.flock.look.material] if flock.flock.look.material else [])
