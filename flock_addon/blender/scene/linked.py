"""What other files bring to a scene that a bake cannot use."""

import bpy
from bpy.types import Object, Scene

from .. import roles


def skipped_flocks(scene: Scene) -> list[str]:
    instanced = (obj for own in scene.objects for obj in _instanced_by(own) if obj.flock.role == "FLOCK")
    linked = [flock for flock in dict.fromkeys((*roles.with_role(scene, "FLOCK"), *instanced)) if flock.library]
    return [
        f"Flock '{flock.name}' is linked from {flock.library.name}, and keeps that file's bake. "
        "To bake it here, make a library override of its collection"
        for flock in linked
    ]


def missing_libraries() -> list[str]:
    return [
        f"The library {library.name} is missing, so boids know nothing of what it holds"
        for library in bpy.data.libraries
        if library.is_missing
    ]


def _instanced_by(obj: Object) -> list[Object]:
    return list(obj.instance_collection.all_objects) if obj.instance_collection else []
