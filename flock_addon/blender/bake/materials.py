"""Materials that the artist has put in the slots of a bake's meshes, which every new look replaces."""

from functools import cache, partial

from bpy.types import Material, Mesh, Object

from .. import manifest
from ..creatures import texture_space
from ..creatures.asset import CreatureAsset
from ..creatures.material import COPY_OF, STAND_IN, id_copy, set_variation, varied_copy
from ..pending import PendingData

MADE_WITH = "flock_made_with"  # a mesh's own materials, by slot


def keep_swapped(flock: Object, asset: CreatureAsset, is_noted: bool = True) -> None:
    """Repeats the artist's material swaps on a new creature. With `is_noted`, the next creature gets them too."""
    swaps = _swaps_in(flock)
    for mesh in (body.mesh for body in asset.bodies):
        if is_noted:
            mesh[MADE_WITH] = {str(slot): material for slot, material in enumerate(mesh.materials) if material}
        if None in swaps and not mesh.materials:
            mesh.materials.append(None)
        for slot, material in enumerate(mesh.materials):
            mesh.materials[slot] = swaps.get(material, material)


def vary(flock: Object, asset: CreatureAsset, pending: PendingData) -> None:
    """Gives each boid of the artist's model a colour of its own, if that is wanted, and pins its textures."""
    look, copy_of = flock.flock.look, cache(partial(varied_copy, pending=pending))
    for mesh in (body.mesh for body in asset.bodies if look.source != "BUILT_IN" and look.model_color_variation):
        set_variation(mesh, look.model_color_variation)
        for slot, material in enumerate(mesh.materials):
            mesh.materials[slot] = material and copy_of(material)
    for body in asset.bodies:
        texture_space.pin(body.mesh, pending)


def write_ids(asset: CreatureAsset, pending: PendingData) -> None:
    copy_of = cache(partial(id_copy, pending=pending))
    for mesh in (body.mesh for body in asset.bodies):
        if not mesh.materials:
            mesh.materials.append(None)
        for slot, material in enumerate(mesh.materials):
            mesh.materials[slot] = copy_of(material)


def _swaps_in(flock: Object) -> dict[Material | None, Material]:
    bake, swaps = manifest.bake_of(flock), {}
    for mesh in manifest.parts_of(bake, "look") if bake else ():
        if isinstance(mesh, Mesh) and (made := (mesh.shape_keys or mesh).get(MADE_WITH)) is not None:
            for slot, material in enumerate(mesh.materials):
                material = material and (material.get(COPY_OF) or material)
                if (
                    material
                    and not material.get(STAND_IN)
                    and material != made.get(str(slot))
                    and (str(slot) in made or not slot)
                ):
                    swaps[made.get(str(slot))] = material
    return swaps
