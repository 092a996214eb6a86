"""Adding the extension to Blender, and taking it away."""

import bpy

from . import belongings, look, notes, preview, properties
from .ui import baking, building, direction, menus, panels, presets, shot_files
from .ui import look as look_ui

MODULES = [
    look,
    properties,
    building,
    baking,
    shot_files,
    presets,
    panels,
    direction,
    look_ui,
    menus,
    notes,
    preview,
    belongings,
]
OWNERS = {
    bpy.types.Object: properties.FlockObject,
    bpy.types.Collection: properties.FlockCollection,
    bpy.types.Scene: properties.FlockScene,
}


def register() -> None:
    for module in MODULES:
        for cls in module.CLASSES:
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()
    for owner, group in OWNERS.items():
        owner.flock = bpy.props.PointerProperty(type=group)


def unregister() -> None:
    for owner in OWNERS:
        del owner.flock
    for module in reversed(MODULES):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(module.CLASSES):
            bpy.utils.unregister_class(cls)
