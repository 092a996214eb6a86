"""Where a bake's collection goes: inside its flock's, so that linking the flock's collection brings the boids."""

from collections.abc import Iterator

import bpy
from bpy.types import Collection, LayerCollection, Object, Scene

from .. import manifest
from ..manifest import MANIFEST

PUT_IN = "put_in"  # the name of the collection that Flock chose; "" for a scene's own
LAYER_SETTINGS = ("exclude", "holdout", "indirect_only", "hide_viewport")


def home_of(scene: Scene, flock: Object) -> Collection:
    """The innermost collection round the flock that can take boids, and would show them."""

    def inward(layer: LayerCollection) -> list[Collection]:
        holding = (child for child in layer.children if flock in child.collection.all_objects[:] and _is_fit(child))
        return [layer.collection, *max(map(inward, holding), key=len, default=[])]

    return max((inward(layer.layer_collection) for layer in scene.view_layers), key=len)[-1]


def _is_fit(layer: LayerCollection) -> bool:
    collection = layer.collection
    is_hidden = collection.hide_render or collection.hide_viewport or any(getattr(layer, n) for n in LAYER_SETTINGS)
    return manifest.is_local(collection) and not (is_hidden or collection.flock.is_obstacle or collection.get(MANIFEST))


def put(scene: Scene, flock: Object, bake: Collection) -> None:
    home = home_of(scene, flock)
    home.children.link(bake)
    # A pointer to the collection round it would make Blender play the bake even while it is disabled.
    bake[PUT_IN] = "" if home == scene.collection else home.name


def follow_flock(flock: Object, bake: Collection) -> None:
    """Moves the bake to its flock's collection, unless the artist has placed the bake somewhere else."""
    if not isinstance(bake.get(PUT_IN), str) or len(flock.users_scene) != 1:
        return
    (scene,) = flock.users_scene
    parents = [
        collection
        for collection in (scene.collection, *scene.collection.children_recursive)
        if bake in collection.children[:]
    ]
    chosen = bpy.data.collections.get((bake[PUT_IN], None)) if bake[PUT_IN] else scene.collection
    if len(parents) != 1 or chosen not in (parents[0], None):  # None if it has been renamed
        del bake[PUT_IN]
        return
    (old,), new = parents, home_of(scene, flock)
    bake[PUT_IN] = "" if old == scene.collection else old.name
    if new in (old, scene.collection) or (new in _around(scene, old) and flock in old.all_objects[:]):
        return
    inside = [bake, *bake.children_recursive]
    settings = [[getattr(layer, name) for name in LAYER_SETTINGS] for layer in _layers_of(scene, inside)]
    old.children.unlink(bake)
    put(scene, flock, bake)
    for layer, values in zip(_layers_of(scene, inside), settings, strict=False):
        for name, value in zip(LAYER_SETTINGS, values, strict=True):
            setattr(layer, name, value)


def show_library_bake(flock: Object, shown: bool) -> None:
    """An overridden flock has the library's boids, until it has a bake of its own."""
    if not (bake := manifest.library_bake(flock)):
        return
    if not bake.library:
        bake.hide_viewport = bake.hide_render = not shown
        return
    for scene in filter(manifest.is_local, flock.users_scene):
        for layer in _layers_of(scene, [bake]):
            layer.exclude = not shown


def _around(scene: Scene, inner: Collection) -> list[Collection]:
    return [collection for collection in scene.collection.children_recursive if inner in collection.children_recursive]


def _layers_of(scene: Scene, collections: list[Collection]) -> list[LayerCollection]:
    def walk(layer: LayerCollection) -> Iterator[LayerCollection]:
        yield layer
        for child in layer.children:
            yield from walk(child)

    layers = (layer for view_layer in scene.view_layers for layer in walk(view_layer.layer_collection))
    return [layer for layer in layers if layer.collection in collections]
