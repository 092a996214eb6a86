"""Knowing exactly what a bake made, so that exactly that is removed.

A bake's collection lists its data by pointer. A mark on the data would not do, since duplicates inherit marks.
"""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, Collection, Object, Scene

MANIFEST = "flock_bake"
SCENE_BAKES = "flock_bakes"
MEMBER = "flock_member"


def record(collection: Collection, owner: Object, objects: dict[str, Object], **parts: list[Any]) -> None:
    collection[MANIFEST] = {"owner": owner, "objects": objects}
    for kind, blocks in parts.items():
        set_parts(collection, kind, blocks)


def set_parts(collection: Collection, kind: str, blocks: list[Any]) -> None:
    collection[MANIFEST][kind] = blocks


def parts_of(collection: Collection, kind: str) -> list[Any]:
    return [block for block in collection[MANIFEST][kind] if block]


def set_hidden(collection: Collection, indices: Iterable[int]) -> None:
    collection[MANIFEST]["hidden"] = sorted(indices)


def hidden_in(collection: Collection | None) -> list[int]:
    """The boids that the artist has hidden, by their index within the flock."""
    return list(collection[MANIFEST].get("hidden", ())) if collection else []


def objects_of(collection: Collection) -> dict[str, Object]:
    return {key: obj for key, obj in collection[MANIFEST]["objects"].items() if obj}


def owner_of(collection: Collection) -> Object | None:
    return collection[MANIFEST].get("owner")


def bake_of(flock: Object) -> Collection | None:
    collection = flock.flock.bake.collection
    return collection if collection and collection.get(MANIFEST) and owner_of(collection) == flock else None


def is_local(block: ID) -> bool:
    """Whether all of it is saved in this file. Of an override, only some changes are."""
    return not block.library and not block.override_library


def bakes_in(scene: Scene) -> list[Collection]:
    """Those that the scene lists, whose flock may be gone, and those that came with an appended flock."""
    listed = list(scene.get(SCENE_BAKES, ()))
    return [
        collection
        for collection in bpy.data.collections
        if collection.get(MANIFEST) and not collection.library and _belongs(collection, scene, collection in listed)
    ]


def _belongs(collection: Collection, scene: Scene, listed: bool) -> bool:
    owner = owner_of(collection)
    if owner and owner.users_scene:
        return bake_of(owner) == collection and scene in owner.users_scene
    return listed


def is_baked(obj: Object) -> bool:
    key = obj.get(MEMBER)
    if key is None:
        return False
    manifests = (collection[MANIFEST] for collection in bpy.data.collections if collection.get(MANIFEST))
    return key == "" or any(manifest["objects"].get(key) == obj for manifest in manifests)


def remove(objects: dict[Object, Object | None], parts: Iterable[Any]) -> None:
    """Removes the objects, and the parts that nothing else uses. What followed an object follows its successor."""
    doomed, spare = set(objects), set(parts)
    if not doomed | spare:
        return
    users = bpy.data.user_map(subset=list(doomed | spare))
    for obj, successor in objects.items():
        followers = [user for user in users[obj] - doomed if not _only_lists(user, obj)]
        if followers and successor:
            for collection in obj.users_collection:
                collection.objects.unlink(obj)
            obj.user_remap(successor)
        elif followers:
            for child in obj.children:
                place = child.matrix_world.copy()
                child.parent = None
                child.matrix_world = place
    spare = {block for block in spare if not block.use_fake_user}
    users = {block: {user for user in users[block] if not _only_lists(user, block)} for block in spare}
    while needed := {block for block in spare if any(u not in doomed and u not in spare for u in users[block])}:
        spare -= needed
    bpy.data.batch_remove(list(doomed | spare))


def _only_lists(user: ID, block: ID) -> bool:
    return isinstance(user, Collection) or (isinstance(user, Scene) and isinstance(block, Object))
