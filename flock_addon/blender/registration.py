"""Adding the extension to Blender, and taking it away."""

from typing import Any

import bpy

from . import appending, revisions, upkeep
from .overridable import allow_overrides, overridable
from .properties import look, objects, preview, scene, tuning
from .takes import other_blenders, retiming, watch
from .ui import (
    auditions,
    baking,
    building,
    direction,
    menus,
    panels,
    presets,
    preview_panels,
    seats,
    shot_files,
    slices,
    species,
    take_panels,
    takes,
)
from .ui import look as look_ui
from .ui import tuning as tuning_ui

# Each may have CLASSES, and `register` with `unregister`. A panel comes after its parent.
MODULES = [
    revisions, look, tuning, objects, preview, scene,
    building, slices, baking, shot_files, presets, panels, species, seats, direction, look_ui, menus, takes,
    take_panels, preview_panels, tuning_ui, auditions, watch, retiming, other_blenders, appending, upkeep,
]  # fmt: skip
OWNERS: dict[Any, type] = {
    bpy.types.Object: objects.FlockObject,
    bpy.types.Collection: objects.FlockCollection,
    bpy.types.Scene: scene.FlockScene,
}


def register() -> None:
    for group in (*look.CLASSES, tuning.FlockWish, tuning.FlockPins, *objects.CLASSES, *scene.CLASSES):
        allow_overrides(group)
    for module in MODULES:
        for cls in getattr(module, "CLASSES", ()):
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()
    for owner, group in OWNERS.items():
        owner.flock = overridable(bpy.props.PointerProperty, type=group)


def unregister() -> None:
    for owner in OWNERS:
        del owner.flock
    for module in reversed(MODULES):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(getattr(module, "CLASSES", ())):
            bpy.utils.unregister_class(cls)
