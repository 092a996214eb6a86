"""Knowing exactly what a bake made, so that exactly that is removed.

A bake's collection lists its data by pointer. A mark on the data would not do, since duplicates inherit marks.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import ID, Collection, Key, Object, Scene

from ..errors import FlockError

MANIFEST = "flock_bake"
SCENE_BAKES = "flock_bakes"
MEMBER = "flock_member"
FOLLOWERS, FOLLOWERS_OBJECT = "followers", "followers_object"  # kinds of part


def record(collection: Collection, owner: Object, objects: dict[str, Object], **parts: list[Any]) -> None:
    collection[MANIFEST] = {"owner": owner, "objects": objects}
    for kind, blocks in parts.items():
        set_parts(collection, kind, blocks)


def set_parts(collection: Collection, kind: str, blocks: list[Any]) -> None:
    collection[MANIFEST][kind] = blocks


def entries(collection: Collection) -> Any:
    """The manifest. For an override it is the library's, since its copy may point at either file's objects."""
    return library_block(collection).get(MANIFEST) or collection[MANIFEST]  # the library may be missing


def parts_of(collection: Collection, kind: str) -> list[Any]:
    return [block for block in entries(collection).get(kind, ()) if block]


def set_hidden(collection: Collection, indices: Iterable[int]) -> None:
    collection[MANIFEST]["hidden"] = sorted(indices)


def hidden_in(collection: Collection | None) -> list[int]:
    """The boids that the artist has hidden, by their index within the flock."""
    return list(entries(collection).get("hidden", ())) if collection else []


def set_replaced(collection: Collection, indices: Iterable[int]) -> None:
    collection[MANIFEST]["replaced"] = sorted(indices)


def replaced_in(collection: Collection | None) -> list[int]:
    """The boids that were last left out for a hero."""
    return list(entries(collection).get("replaced", ())) if collection else []


def objects_of(collection: Collection) -> dict[str, Object]:
    overrides = {library_block(obj): obj for obj in collection.all_objects} if collection.override_library else {}
    return {key: overrides.get(obj, obj) for key, obj in entries(collection)["objects"].items() if obj}


def live_objects_of(collection: Collection) -> dict[str, Object]:
    """Without deleted objects, which stay in the file because the manifest points at them."""
    live = {*collection.all_objects, *(obj for scene in bpy.data.scenes for obj in scene.objects)}
    return {key: obj for key, obj in objects_of(collection).items() if obj in live}


def all_bakes() -> Iterator[Collection]:
    """In this file and its libraries."""
    return (collection for collection in bpy.data.collections if collection.get(MANIFEST))


def owner_of(collection: Collection) -> Object | None:
    return entries(collection).get("owner")


def bake_of(flock: Object) -> Collection | None:
    if collection := _bake_of_override(flock) or library_bake(flock):
        return collection
    collection = flock.flock.bake.collection
    return collection if collection and collection.get(MANIFEST) and owner_of(collection) == flock else None


def required_bake(flock: Object) -> Collection:
    if not (collection := bake_of(flock)):
        raise FlockError(f"{flock.name!r} has no bake; press Bake first")
    return collection


def baked_by(flock: Object) -> Object:
    """The flock whose settings its bake was made with: itself, or the library's."""
    return owner_of(required_bake(flock)) or flock


def _bake_of_override(flock: Object) -> Collection | None:
    """A bake made in this file for an overridden flock. The flock may have been made local since."""
    local = (c for c in all_bakes() if not c.override_library and owner_of(c) == flock)
    return next((c for c in local if c.flock.bake.collection == c), None)


def library_bake(flock: Object) -> Collection | None:
    """The bake that came with an overridden flock. A duplicate of the override has none."""
    collection, linked = flock.flock.bake.collection, library_block(flock)
    if not flock.override_library or not collection or is_local(collection) or not collection.get(MANIFEST):
        return None
    twins = (obj for obj in bpy.data.objects if obj.override_library and library_block(obj) == linked)
    first = next(obj for obj in twins if obj.flock.bake.collection == collection)
    return collection if first == flock and owner_of(collection) == linked else None


def stored(flock: Object) -> "bpy.types.FlockBake":
    """What describes its bake.

    An override keeps only values that differ from the library's, so there it is on the bake's collection.
    """
    return (_bake_of_override(flock) or flock).flock.bake


def is_local(block: ID) -> bool:
    """Whether all of it is saved in this file. Of an override, only some changes are."""
    return not block.library and not block.override_library


def library_block(block: Any) -> Any:
    """What an override overrides; any other block itself."""
    return block.override_library.reference if block.override_library else block


def bakes_in(scene: Scene) -> list[Collection]:
    """The local ones: those that the scene lists, whose flock may be gone, and those that came with a flock."""
    listed = list(scene.get(SCENE_BAKES, ()))
    return [bake for bake in all_bakes() if is_local(bake) and _belongs(bake, scene, bake in listed)]


def _belongs(collection: Collection, scene: Scene, listed: bool) -> bool:
    owner = owner_of(collection)
    if owner and owner.users_scene:
        return bake_of(owner) == collection and scene in owner.users_scene
    return listed


def is_baked(obj: Object) -> bool:
    key = obj.get(MEMBER)
    if key is None:
        return False
    return key == "" or any(entries(bake)["objects"].get(key) == library_block(obj) for bake in all_bakes())


def is_keyed_boid(obj: Object) -> bool:
    return obj.get(MEMBER, "").isdigit() and is_baked(obj)


def remove(doomed: set[Object], parts: Iterable[Any]) -> None:
    """Removes the objects, and the local parts that nothing else uses. The objects' children stay where they are."""
    spare = set(filter(is_local, parts))
    if not doomed | spare:
        return
    users = bpy.data.user_map(subset=list(doomed | spare))
    for obj in doomed:
        for child in (user for user in users[obj] - doomed if isinstance(user, Object) and user.parent == obj):
            place = child.matrix_world.copy()
            child.parent = None
            child.matrix_world = place
    spare = {block for block in spare if not block.use_fake_user}
    users = {
        block: {user.user if isinstance(user, Key) else user for user in users[block] if not _only_lists(user, block)}
        for block in spare
    }
    while needed := {block for block in spare if any(u not in doomed and u not in spare for u in users[block])}:
        spare -= needed
    bpy.data.batch_remove(list(doomed | spare))


def _only_lists(user: ID, block: ID) -> bool:
    return isinstance(user, Collection) or (isinstance(user, Scene) and isinstance(block, Object))
