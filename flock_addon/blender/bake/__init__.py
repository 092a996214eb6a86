"""From a finished flight to objects that play without the add-on."""

from .baking import choose_method, clear, has_bake, pending_creatures, updating_look, writing

__all__ = [
    "choose_method",
    "clear",
    "has_bake",
    "updating_look",
    "pending_creatures",
    "writing",
]
