"""Knowing exactly what a bake made, so that exactly that is removed.

A bake's collection lists its data by pointer. A mark on the data would not do, since duplicates inherit marks.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import ID, Action, Collection, Mesh, Object, Scene

from .nodes import Graph

LEDGER = "flock_bake"
SCENE_BAKES = "flock_bakes"
MEMBER = "flock_member"
ATTRIBUTE_FIELDS = {"FLOAT_VECTOR": "vector"}

Block = TypeVar("Block")


class Made:
    """Data made for a bake and not yet part of any scene. Unless it is handed over, leaving the block removes it."""

    def __init__(self) -> None:
        self.blocks: list[Any] = []

    def __enter__(self) -> "Made":
        return self

    def __exit__(self, *raised: object) -> None:
        bpy.data.batch_remove(self.hand_over())

    def hand_over(self) -> list[Any]:
        blocks, self.blocks = self.blocks, []
        return blocks

    def add(self, block: Block) -> Block:
        self.blocks.append(block)
        return block

    def copy(self, block: Any) -> Any:
        return self.add(block.copy())

    def mesh(self, name: str, vertices: int = 0) -> Mesh:
        mesh = self.add(bpy.data.meshes.new(name))
        mesh.vertices.add(vertices)
        return mesh

    def action(self, name: str) -> Action:
        return self.add(bpy.data.actions.new(name))

    def graph(self, name: str) -> Graph:
        return Graph(self.add(bpy.data.node_groups.new(name, "GeometryNodeTree")))

    def holder(self, mesh: Mesh) -> Object:
        """An object through which nodes read a mesh. Appending puts it in a scene and unhides it, hence no size."""
        holder = self.add(bpy.data.objects.new(mesh.name, mesh))
        holder.hide_viewport = holder.hide_render = True
        holder.scale, holder.display_type = (0, 0, 0), "BOUNDS"
        holder[MEMBER] = ""
        return holder


def write_attribute(mesh: Mesh, name: str, kind: str, values: np.ndarray) -> None:
    attribute: Any = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")  # type: ignore[arg-type]
    attribute.data.foreach_set(ATTRIBUTE_FIELDS.get(kind, "value"), values.ravel())


def read_attribute(mesh: Mesh, name: str, dtype: type, *shape: int) -> np.ndarray:
    """Like the nodes, reads a missing attribute as zeros."""
    values: np.ndarray = np.zeros((len(mesh.vertices), *shape), dtype)
    if name in mesh.attributes:
        attribute = mesh.attributes[name]
        attribute.data.foreach_get(ATTRIBUTE_FIELDS.get(attribute.data_type, "value"), values.ravel())
    return values


def record(collection: Collection, owner: Object, objects: dict[str, Object], **parts: list[Any]) -> None:
    collection[LEDGER] = {"owner": owner, "objects": objects}
    for kind, blocks in parts.items():
        set_parts(collection, kind, blocks)


def set_parts(collection: Collection, kind: str, blocks: list[Any]) -> None:
    collection[LEDGER][kind] = blocks


def parts_of(collection: Collection, kind: str) -> list[Any]:
    return [block for block in collection[LEDGER][kind] if block]


def set_hidden(collection: Collection, indices: Iterable[int]) -> None:
    collection[LEDGER]["hidden"] = sorted(indices)


def hidden_in(collection: Collection | None) -> list[int]:
    """The boids that the artist has hidden, by their index within the flock."""
    return list(collection[LEDGER].get("hidden", ())) if collection else []


def objects_of(collection: Collection) -> dict[str, Object]:
    return {key: obj for key, obj in collection[LEDGER]["objects"].items() if obj}


def owner_of(collection: Collection) -> Object | None:
    return collection[LEDGER].get("owner")


def bake_of(flock: Object) -> Collection | None:
    collection = flock.flock.bake.collection
    return collection if collection and collection.get(LEDGER) and owner_of(collection) == flock else None


def bakes_in(scene: Scene) -> list[Collection]:
    """Those that the scene lists, whose flock may be gone, and those that came with an appended flock."""
    listed = list(scene.get(SCENE_BAKES, ()))
    return [
        collection
        for collection in bpy.data.collections
        if collection.get(LEDGER) and not collection.library and _belongs(collection, scene, collection in listed)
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
    ledgers = (collection[LEDGER] for collection in bpy.data.collections if collection.get(LEDGER))
    return key == "" or any(ledger["objects"].get(key) == obj for ledger in ledgers)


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
