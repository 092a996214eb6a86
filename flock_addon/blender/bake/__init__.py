"""From a finished flight to objects that play without the add-on."""

from .baking import choose_method, clear, has_bake, redressing, retune, wardrobe, writing
from .ledger import bake_of, is_baked

__all__ = ["bake_of", "choose_method", "clear", "has_bake", "is_baked", "redressing", "retune", "wardrobe", "writing"]
