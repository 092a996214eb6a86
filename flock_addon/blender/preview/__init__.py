"""The live preview and its overlays."""

import bpy

from . import live
from .panel import FLOCK_PT_preview, FLOCK_PT_preview_options, FlockPreview

CLASSES = [FlockPreview, FLOCK_PT_preview, FLOCK_PT_preview_options]


def register() -> None:
    bpy.types.WindowManager.flock_preview = bpy.props.PointerProperty(type=FlockPreview)


def unregister() -> None:
    live.stop()
    del bpy.types.WindowManager.flock_preview
