"""A shot must not depend on its own last bake, or each bake would differ from the one before."""

from bpy.types import Object, Scene

from ...errors import FlockError
from .. import manifest
from ..sources import with_sources


def require_independent_of_bake(scene: Scene, inputs: list[Object], sources: list[Object]) -> None:
    """The sources are the inputs and all that those depend on."""
    if not _baked_among(scene, sources):
        return
    for obj in inputs:
        for baked in _baked_among(scene, with_sources([obj])):
            what = f"'{obj.name}' is" if baked == obj else f"'{obj.name}' depends on '{baked.name}', which is"
            raise FlockError(
                f"{what} part of the bake, so each bake would change the next. Make that boid a hero, and use the hero"
            )


def _baked_among(scene: Scene, sources: list[Object]) -> list[Object]:
    """A bake from a library stays as it is. So does the place of an instancer, which may therefore be a parent."""
    if not (members := [obj for obj in sources if obj.get(manifest.MEMBER) is not None]):
        return []
    replaced = {
        obj
        for bake in manifest.bakes_in(scene)
        for obj in (*manifest.objects_of(bake).values(), *manifest.parts_of(bake, manifest.FOLLOWERS_OBJECT))
    }
    parents = {obj.parent for obj in sources if obj.parent_type == "OBJECT"}
    return [obj for obj in members if obj in replaced and (manifest.is_keyed_boid(obj) or obj not in parents)]
