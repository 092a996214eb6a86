"""Boids of a scene that an export does not hold."""

from bpy.types import LayerCollection, Object, Scene

from .. import manifest, roles
from ..bake.keyframes import VISIBILITY
from ..bake.refilling import switched_off


def is_disabled(boid: Object) -> bool:
    """By the artist, in both viewports and renders."""
    return len(switched_off(boid)) == len(VISIBILITY)


def disabled_flocks(scene: Scene, flocks: list[Object]) -> list[Object]:
    """Those of which nothing shows. If that is all of them, it is only to work faster, and none counts."""
    enabled = {obj for layer in scene.view_layers for obj in _enabled_in(layer.layer_collection)}

    def shows(flock: Object) -> bool:
        boids = (*manifest.objects_of(manifest.bake_of(flock)).values(), *roles.heroes_of(scene, flock))
        return any(boid in enabled and not is_disabled(boid) for boid in boids)

    disabled = [flock for flock in flocks if not shows(flock)]
    return disabled if disabled != flocks else []


def _enabled_in(layer: LayerCollection) -> set[Object]:
    if layer.collection.hide_viewport and layer.collection.hide_render:
        return set()
    return set(() if layer.exclude else layer.collection.objects).union(*map(_enabled_in, layer.children))


def instanced_flocks(scene: Scene) -> list[str]:
    return [
        f"The flock that '{holder.name}' instances is not exported; put its collection itself in the scene"
        for holder in scene.objects
        if holder.instance_collection and any(map(manifest.is_baked, holder.instance_collection.all_objects))
    ]


def duplicates(scene: Scene, flocks: list[Object]) -> list[str]:
    baked = {obj for flock in flocks for obj in manifest.objects_of(manifest.bake_of(flock)).values()}
    others = (obj for obj in scene.objects if obj.get(manifest.MEMBER) and obj not in baked)
    copies = [obj for obj in others if not (obj.flock.hero.flock or manifest.is_baked(obj) or is_disabled(obj))]
    return [f"Your duplicates of a bake, such as '{obj.name}', are not exported" for obj in copies[:1]]
