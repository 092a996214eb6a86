"""From a finished flight to objects that play without the add-on."""

from .baking import choose_method, clear, has_bake, pending_creatures, update_wing_settings, updating_look, writing

__all__ = [
    "choose_method",
    "clear",
    "has_bake",
    "updating_look",
    "update_wing_settings",
    "pending_creatures",
    "writing",
]
