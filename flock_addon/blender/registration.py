"""Adding the extension to Blender, and taking it away."""

import importlib
import pkgutil
from collections.abc import Iterable
from typing import Any

import bpy

from . import appending, revisions, ui, upkeep
from .overridable import allow_overrides, groups_in, overridable
from .preview import live, markers
from .properties.objects import FlockCollection, FlockObject
from .properties.preview import FlockPreview
from .properties.scene import FlockScene
from .properties.tuning import FlockAuditions
from .takes import hero_watch, other_blenders, retiming, watch
from .tuning import auditions
from .ui import cue_markers, menus, seats, slices

# The `flock` property of each type.
SAVED: dict[Any, type] = {
    bpy.types.Object: FlockObject,
    bpy.types.Collection: FlockCollection,
    bpy.types.Scene: FlockScene,
}
# Properties of the window manager.
UNSAVED = {"flock_auditions": FlockAuditions, "flock_preview": FlockPreview}
# Modules with handlers, timers or menu entries. Each has `unregister`, and most have `register`.
HOOKED = [
    revisions,
    auditions,
    live,
    markers,
    slices,
    seats,
    menus,
    cue_markers,
    watch,
    retiming,
    hero_watch,
    other_blenders,
    appending,
    upkeep,
]


def _with_inner_groups(groups: Iterable[type]) -> list[type]:
    """Each once, and after the groups that it holds."""
    found = (each for group in groups for each in (*_with_inner_groups(groups_in(group).values()), group))
    return list(dict.fromkeys(found))


def _ui_classes() -> list[type]:
    """Every class in `ui` that is named FLOCK_…. Subpanels show in the order of their modules' names and lines."""
    modules = [importlib.import_module(f".{about.name}", ui.__name__) for about in pkgutil.iter_modules(ui.__path__)]
    found = [
        cls
        for module in modules
        for name, cls in vars(module).items()
        if name.startswith("FLOCK_") and cls.__module__ == module.__name__
    ]
    return sorted(found, key=lambda cls: hasattr(cls, "bl_parent_id"))  # a parent must be registered first


SAVED_GROUPS = _with_inner_groups(SAVED.values())
CLASSES = [*SAVED_GROUPS, *UNSAVED.values(), *_ui_classes()]


def register() -> None:
    for group in SAVED_GROUPS:
        allow_overrides(group)
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for owner, group in SAVED.items():
        owner.flock = overridable(bpy.props.PointerProperty, type=group)
    for name, group in UNSAVED.items():
        setattr(bpy.types.WindowManager, name, bpy.props.PointerProperty(type=group))
    for module in HOOKED:
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(HOOKED):
        module.unregister()
    for name in UNSAVED:
        delattr(bpy.types.WindowManager, name)
    for owner in SAVED:
        del owner.flock
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
