"""A copy of a scene or a collection has its own boids, but shares their nodes, in which the timing is set."""

from collections.abc import Iterable

from bpy.types import Collection, NodesModifier, NodeTree, Object

from .. import manifest
from . import clock


def unshare_bake(collection: Collection) -> None:
    _unshare(collection, "look", manifest.objects_of(collection).values())
    _unshare(collection, manifest.FOLLOWERS, manifest.parts_of(collection, manifest.FOLLOWERS_OBJECT))


def _unshare(collection: Collection, kind: str, objects: Iterable[Object]) -> None:
    parts = manifest.parts_of(collection, kind)
    others = (other for other in manifest.all_bakes() if other != collection)
    theirs = {part for other in others for part in manifest.parts_of(other, kind)}
    trees = [part for part in parts if isinstance(part, NodeTree)]
    if theirs.isdisjoint(trees):
        return
    copies = {tree: tree.copy() for tree in trees}
    for copy in copies.values():
        parts += [copy, *clock.copy_table(copy)]
        for node in copy.nodes:
            if node.type == "GROUP":
                node.node_tree = copies.get(node.node_tree, node.node_tree)
    for obj in objects:
        for modifier in obj.modifiers:
            if modifier.type == "NODES":
                modifier.node_group = copies.get(modifier.node_group, modifier.node_group)
    manifest.set_parts(collection, kind, [part for part in parts if part not in copies])


def unshare_wings(wings: NodesModifier) -> None:
    """Gives a hero's wing modifier its own nodes."""
    if wings.node_group and wings.node_group.users > 1:
        wings.node_group = wings.node_group.copy()
        clock.copy_table(wings.node_group)
