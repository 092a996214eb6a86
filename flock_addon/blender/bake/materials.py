"""Materials that the artist has put in the slots of a bake's meshes, which every new look replaces."""

from bpy.types import Material, Mesh, Object

from .. import manifest
from ..creatures.asset import CreatureAsset

MADE_WITH = "flock_made_with"  # a mesh's own materials, by slot


def keep_swapped(flock: Object, asset: CreatureAsset, is_noted: bool = True) -> None:
    """Makes the same swaps in a new creature. Only one that is noted hands them on in its turn."""
    swaps = _swaps_in(flock)
    for mesh in (variant.mesh for variant in asset.variants):
        if is_noted:
            mesh[MADE_WITH] = {str(slot): own for slot, own in enumerate(mesh.materials) if own}
        if None in swaps and not mesh.materials:
            mesh.materials.append(None)
        for slot, own in enumerate(mesh.materials):
            mesh.materials[slot] = swaps.get(own, own)


def _swaps_in(flock: Object) -> dict[Material | None, Material]:
    bake, swaps = manifest.bake_of(flock), {}
    for mesh in manifest.parts_of(bake, "look") if bake else ():
        if isinstance(mesh, Mesh) and (made := mesh.get(MADE_WITH)) is not None:
            for slot, own in enumerate(mesh.materials):
                if own and own != made.get(str(slot)) and (str(slot) in made or not slot):
                    swaps[made.get(str(slot))] = own
    return swaps
