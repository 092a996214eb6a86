"""Boids of a scene that an export does not hold."""

from collections.abc import Iterable

from bpy.types import LayerCollection, Object, Scene

from .. import manifest, roles
from ..bake.keyframes import VISIBILITY
from ..bake.refilling import switched_off


def is_disabled(boid: Object) -> bool:
    """By the artist, in both viewports and renders."""
    return len(switched_off(boid)) == len(VISIBILITY)


def disabled_flocks(scene: Scene, flocks: list[Object], are_all: bool) -> list[Object]:
    """Those of which nothing shows. None if all are: then the artist has disabled them only to work faster."""
    enabled = enabled_objects(scene)

    def shows(flock: Object) -> bool:
        boids = (*manifest.objects_of(manifest.required_bake(flock)).values(), *roles.heroes_of(scene, flock))
        return any(boid in enabled and not is_disabled(boid) for boid in boids)

    disabled = [flock for flock in flocks if not shows(flock)]
    return [] if are_all and disabled == flocks else disabled


def enabled_objects(scene: Scene) -> set[Object]:
    """Those whose collections are on in some view layer."""
    return {obj for layer in scene.view_layers for obj in _enabled_in(layer.layer_collection)}


def _enabled_in(layer: LayerCollection) -> set[Object]:
    if layer.collection.hide_viewport and layer.collection.hide_render:
        return set()
    return set(() if layer.exclude else layer.collection.objects).union(*map(_enabled_in, layer.children))


def duplicates_among(objects: Iterable[Object]) -> list[Object]:
    """The artist's copies of a boid or of a whole bake."""
    members = [obj for obj in objects if obj.get(manifest.MEMBER) and not obj.flock.hero.flock]
    baked = {obj for bake in manifest.all_bakes() for obj in manifest.objects_of(bake).values()}
    return [obj for obj in members if obj not in baked and not manifest.is_baked(obj) and not is_disabled(obj)]
