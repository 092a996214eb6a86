"""The live preview and its overlays."""

CLASSES: list[type] = []
