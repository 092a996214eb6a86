"""What boids must fly round: the artist's obstacles, and the clearance of the lens."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Collection, LayerCollection, Object, Scene

from ...shot import lens
from ...shot.model import Shot
from .. import manifest, roles
from ..as_rendered import unrendered_in
from ..sources import contents_of, instanced_by
from ..units import metres_per_unit, tidy

Marked = Object | Collection
Counted = Callable[[Object], bool]  # whether an object that an obstacle shows, as itself or as an instance, is solid


def obstacles_in(scene: Scene) -> dict[Object, Marked]:
    """Each with what made it one. An object's own choice comes before its parent's or collection's."""
    found, marks = _marked_in(scene), Instanced()
    hosts = [host for host in _instancers(scene) if host not in found and marks.marked_in(host)]
    rendered = _rendered(scene) if hosts else set()
    for host in hosts:
        if host in rendered:
            inside = set(marks.marked_in(host).values())
            is_alike = len({tuple(link.flock for link in marked.flock.flocks) for marked in inside}) == 1
            found[host] = min(inside, key=lambda marked: marked.name) if is_alike else host
    return {obj: found[obj] for obj in roles.in_order(list(found))}


def counted_in(scene: Scene, obstacles: list[Object]) -> dict[Object, Counted]:
    """Of a marked object all that renders is solid; of any other, only its instances of what is marked."""
    marked, instanced = _marked_in(scene), Instanced()

    def counted(obj: Object) -> Counted:
        if obj not in marked:
            return instanced.marked_in(obj).__contains__
        hidden = instanced.unrendered_in(obj)
        return lambda shown: shown not in hidden

    return {obj: counted(obj) for obj in obstacles}


def _marked_in(scene: Scene) -> dict[Object, Marked]:
    scenes = _with_backgrounds(scene)
    collections = [collection for other in scenes for collection in roles.obstacle_collections(other)]
    found = _marks([obj for other in scenes for obj in other.objects], collections, lambda: _rendered(scene))
    return {obj: marked for obj, marked in found.items() if not manifest.is_baked(obj)}


def _marks(
    objects: list[Object], collections: list[Collection], rendered: Callable[[], set[Object]]
) -> dict[Object, Marked]:
    found: dict[Object, Marked] = {}
    for collection in collections:
        found |= dict.fromkeys(collection.all_objects, collection)
    for obj in objects:
        marked: Object | None = obj
        while marked and not marked.flock.is_obstacle:
            marked = marked.parent
        if marked:
            found[obj] = marked
    # A Boolean cutter would block the hole that it cuts. It is solid only if it is marked, or is visibly in the set.
    operands = [(obj, operand) for obj in found for operand in _operands_of(obj) if not operand.flock.is_obstacle]
    shown = rendered() if operands else set()
    cutters = {
        operand
        for obj, operand in operands
        if operand.parent == obj or operand not in shown or _is_out_of_the_way(operand)
    }
    return {obj: marked for obj, marked in found.items() if obj not in cutters}


def _operands_of(obj: Object) -> list[Object]:
    booleans = [modifier for modifier in obj.modifiers if modifier.type == "BOOLEAN"]
    members = [member for modifier in booleans if modifier.collection for member in modifier.collection.all_objects]
    return members + [modifier.object for modifier in booleans if modifier.object]


def _is_out_of_the_way(obj: Object) -> bool:
    return obj.display_type in ("WIRE", "BOUNDS") or not obj.visible_camera


def _rendered(scene: Scene) -> set[Object]:
    def within(layer: LayerCollection) -> set[Object]:
        if layer.exclude or layer.collection.hide_render:
            return set()
        return {obj for obj in layer.collection.objects if not obj.hide_render}.union(*map(within, layer.children))

    layers = (layer for other in _with_backgrounds(scene) for layer in other.view_layers)
    return {obj for layer in layers for obj in within(layer.layer_collection)}


def _with_backgrounds(scene: Scene) -> list[Scene]:
    return [scene, *(_with_backgrounds(scene.background_set) if scene.background_set else ())]


def _instancers(scene: Scene) -> list[Object]:
    objects = (obj for other in _with_backgrounds(scene) for obj in other.objects)
    return [obj for obj in objects if (obj.is_instancer or obj.modifiers) and not manifest.is_baked(obj)]


class Instanced:
    """What objects instance, at any depth. Each collection is looked into once."""

    def __init__(self) -> None:
        self._marks, self._unrendered = cache(self._marks_of), cache(self._unrendered_of)

    def marked_in(self, host: Object) -> dict[Object, Marked]:
        return self._marks(tuple(instanced_by(host)))

    def unrendered_in(self, host: Object) -> set[Object]:
        return self._unrendered(tuple(instanced_by(host)))

    def _marks_of(self, blocks: tuple[Marked, ...]) -> dict[Object, Marked]:
        objects, collections = contents_of(blocks)
        found = _marks(objects, [collection for collection in collections if collection.flock.is_obstacle], set)
        for obj, marked in list(found.items()):
            found = dict.fromkeys(contents_of(instanced_by(obj))[0], marked) | found
        hidden = self._unrendered(blocks)
        return {obj: marked for obj, marked in found.items() if obj not in hidden}

    def _unrendered_of(self, blocks: tuple[Marked, ...]) -> set[Object]:
        nested = [block for obj in contents_of(blocks)[0] for block in instanced_by(obj)]
        return {obj for block in {*blocks, *nested} if isinstance(block, Collection) for obj in unrendered_in(block)}


def lens_obstacles(scene: Scene, frames: list[float], places: dict[Object, Any], shot: Shot) -> list[dict[str, Any]]:
    """From where each camera is on those frames."""
    clearance, obstacles = float(tidy(scene.flock.lens_clearance * metres_per_unit(scene), 6)), []
    for camera, start, end in roles.cameras(scene):
        whole = lens.SetUp(camera.name, np.array(frames), np.array(places[camera]), start, end)
        for set_up in lens.cut_at_jumps(whole, clearance):
            obstacles += lens.obstacles_for(set_up, clearance, shot)
    return obstacles
