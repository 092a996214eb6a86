"""What an object's place and shape come from: parents, rigs, targets, node inputs, and what it instances."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import bpy
from bpy.types import ID, Collection, NodeTree, Object

from . import manifest, versions

Link = tuple[Any, str]  # a pointer, as its owner and its name


def reachable(starts: Iterable[Any], neighbours: Callable[[Any], Iterable[Any]]) -> list[Any]:
    """The starts, then their neighbours, then the neighbours of those and so on, each once. None is skipped."""
    found = list(dict.fromkeys(starts))
    known = {None, *found}
    for block in found:
        fresh = [other for other in dict.fromkeys(neighbours(block)) if other not in known]
        found += fresh
        known.update(fresh)
    return found


def with_sources(objects: Iterable[Object]) -> list[Object]:
    """The objects, and then all that they depend on, however indirectly."""
    return [block for block in reachable(objects, _sources_of) if isinstance(block, Object)]


def _sources_of(block: ID) -> list[Any]:
    if isinstance(block, Collection):
        return list(block.all_objects)
    if isinstance(block, NodeTree):
        return _named_in(block)
    if not isinstance(block, Object) or manifest.is_baked(block):
        return []
    return [block.parent, *instanced_by(block), *(getattr(*link) for link in links_of(block)), *_node_inputs(block)]


def links_of(obj: Object) -> list[Link]:
    """The pointers in its modifiers, constraints and drivers."""
    bones = obj.pose.bones if obj.pose else ()
    constraints = [constraint for owner in (obj, *bones) for constraint in owner.constraints]
    owners: list[Any] = [*obj.modifiers, *constraints]
    owners += [target for constraint in constraints for target in getattr(constraint, "targets", ())]
    owners += [obj.data] if obj.type in ("CURVE", "FONT") else []
    drivers = [curve for part in animated_parts(obj) if part.animation_data for curve in part.animation_data.drivers]
    variables = [variable for curve in drivers for variable in curve.driver.variables]
    targets = [(target, "id") for variable in variables for target in variable.targets]
    return [(owner, name) for owner in owners for name in _pointer_names(owner.__class__)] + targets


def armatures_of(obj: Object) -> list[Object | None]:
    return [modifier.object for modifier in obj.modifiers if modifier.type == "ARMATURE"]


def animated_parts(obj: Object) -> list[Any]:
    """It, its data and its shape keys, each of which has its own keys and drivers."""
    parts = (obj, obj.data, getattr(obj.data, "shape_keys", None))
    return [part for part in parts if hasattr(part, "animation_data")]


@cache
def _pointer_names(kind: Any) -> list[str]:
    pointers = (about for about in kind.bl_rna.properties if about.type == "POINTER" and not about.is_readonly)
    return [
        about.identifier for about in pointers if about.fixed_type.identifier in ("Object", "Collection", "NodeTree")
    ]


def instanced_by(obj: Object) -> list[Object | Collection]:
    """What it may show as instances."""
    found: list[Any] = [obj.instance_collection] if obj.instance_type == "COLLECTION" else []
    found += obj.children if obj.instance_type in ("VERTS", "FACES") else []
    for settings in (system.settings for system in obj.particle_systems):
        kinds = {"OBJECT": settings.instance_object, "COLLECTION": settings.instance_collection}
        found.append(kinds.get(settings.render_type))
    if any(map(_makes_instances, nodes_of(obj))):
        found += [*_node_inputs(obj), *(block for tree in _trees_of(obj) for block in _named_in(tree))]
    return [block for block in found if isinstance(block, Object | Collection)]


def contents_of(blocks: Iterable[Object | Collection]) -> tuple[list[Object], list[Collection]]:
    """These, and all that they hold or instance at any depth."""
    found = reachable(blocks, _inside)
    objects = [block for block in found if isinstance(block, Object)]
    return objects, [block for block in found if isinstance(block, Collection)]


def _inside(block: Object | Collection) -> list[Object | Collection]:
    return instanced_by(block) if isinstance(block, Object) else [*block.objects, *block.children]


def _makes_instances(node: Any) -> bool:
    if node.bl_idname == "GeometryNodeObjectInfo":
        return node.inputs[1].default_value or node.inputs[1].is_linked
    return node.bl_idname == "GeometryNodeCollectionInfo"


def nodes_of(obj: Object) -> Iterator[Any]:
    """The working nodes of its modifiers, those in groups too."""
    return (node for tree in _trees_of(obj) for node in tree.nodes if not node.mute)


def _trees_of(obj: Object) -> list[NodeTree]:
    trees = [modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES" and modifier.node_group]
    return reachable(trees, lambda tree: (getattr(node, "node_tree", None) for node in tree.nodes))


def _named_in(tree: NodeTree) -> list[Any]:
    sockets = (socket for node in tree.nodes for socket in node.inputs if socket.type in ("OBJECT", "COLLECTION"))
    named = [getattr(node, name, None) for node in tree.nodes for name in ("node_tree", "object", "collection")]
    return named + [socket.default_value for socket in sockets if not socket.is_linked]


def _node_inputs(obj: Object) -> list[ID]:
    values = (value for modifier in obj.modifiers if modifier.type == "NODES" for value in versions.inputs_of(modifier))
    return [value for value in values if isinstance(value, bpy.types.ID)]
