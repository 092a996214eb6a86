"""What other files bring to a scene that a bake cannot use."""

import bpy
from bpy.types import Object, Scene

from .. import roles
from ..sources import contents_of


def skipped_flocks(scene: Scene) -> list[str]:
    instanced = (obj for holder in scene.objects for obj in _instanced_by(holder) if obj.flock.role == "FLOCK")
    return [
        f"Flock '{flock.name}' is linked from {flock.library.name}, and keeps that file's bake. "
        "To bake it here, make a library override of its collection"
        for flock in dict.fromkeys((*roles.with_role(scene, "FLOCK"), *instanced))
        if flock.library
    ]


def parts_outside(scene: Scene) -> list[str]:
    """Goals and the like that show in the scene without being in it. Those that come with a flock are that flock's."""
    holders = {obj.instance_collection: f"'{obj.name}'" for obj in scene.objects if obj.instance_collection}
    if scene.background_set:
        holders[scene.background_set.collection] = f"the background scene '{scene.background_set.name}'"
    found: dict[Object, str] = {}
    in_scene = set(scene.objects)
    for collection, holder in holders.items():
        parts = [obj for obj in contents_of([collection])[0] if obj.flock.role != "NONE" or roles.is_wind(obj)]
        if not any(obj.flock.role == "FLOCK" for obj in parts):
            found |= {obj: holder for obj in parts if obj not in in_scene}
    return [
        f"Boids ignore '{obj.name}', which is inside {holder}; put its collection itself in the scene"
        for obj, holder in found.items()
    ]


def missing_libraries() -> list[str]:
    return [
        f"The library {library.name} is missing, so boids know nothing of what it holds"
        for library in bpy.data.libraries
        if library.is_missing
    ]


def _instanced_by(obj: Object) -> list[Object]:
    return list(obj.instance_collection.all_objects) if obj.instance_collection else []
