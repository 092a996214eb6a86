"""The baked flocks that a scene shows: its own, a background scene's, and those of collection instances."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import Collection, Depsgraph, NodeTree, Object, Scene
from mathutils import Matrix

from .. import manifest, roles
from ..bake import instances, keyframes
from ..bake.info import INSTANCER
from .left_out import duplicates_among, enabled_objects, is_disabled

Holders = tuple[Object, ...]  # collection instances, each inside the one before


class Placed(NamedTuple):
    flock: Object
    home: Scene | Collection  # which holds it and its heroes
    holders: Holders = ()
    duplicates: tuple[Object, ...] = ()  # the artist's, of its boids or of its instancer

    @property
    def duplicate_count(self) -> int:
        """In boids."""
        whole = manifest.stored(self.flock).count
        return sum(whole if obj[manifest.MEMBER] == INSTANCER else 1 for obj in self.duplicates)


def placed_flocks(scene: Scene) -> list[Placed]:
    """A flock is listed once for each time that it shows."""
    found = list(_inside(scene, list(scene.objects), ()))
    if background := scene.background_set:
        shared = set(scene.objects)
        found += _inside(background, [obj for obj in background.objects if obj not in shared], ())
    return found


def _inside(home: Scene | Collection, objects: list[Object], holders: Holders) -> Iterator[Placed]:
    enabled = enabled_objects(home) if isinstance(home, Scene) else set(objects)
    duplicates = duplicates_among(obj for obj in objects if obj in enabled)
    for flock in roles.in_order([obj for obj in objects if obj.flock.role == "FLOCK"]):
        if (bake := manifest.bake_of(flock)) and (isinstance(home, Scene) or bake in home.children_recursive):
            boids = manifest.objects_of(bake) if duplicates else {}
            same = (obj for obj in duplicates if _players(obj) & _players(boids.get(obj[manifest.MEMBER])))
            yield Placed(flock, home, holders, tuple(same))
    for obj in (obj for obj in objects if obj in enabled):
        if obj.instance_type == "COLLECTION" and obj.instance_collection and not is_disabled(obj):
            yield from _inside(obj.instance_collection, list(obj.instance_collection.all_objects), (*holders, obj))


def _players(obj: Object | None) -> set[NodeTree]:
    """A bake's node groups, which a duplicate shares until the next bake."""
    modifiers: Any = (obj.modifiers.get(name) for name in {keyframes.MODIFIER, instances.MODIFIER}) if obj else ()
    return {modifier.node_group for modifier in modifiers if modifier}


def placement(holders: Holders, depsgraph: Depsgraph) -> Matrix:
    matrix = Matrix()
    for holder in holders:
        assert holder.instance_collection
        offset = Matrix.Translation(-holder.instance_collection.instance_offset)  # type: ignore[arg-type]
        matrix = matrix @ holder.evaluated_get(depsgraph).matrix_world @ offset
    return matrix
