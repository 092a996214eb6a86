"""The live preview and its overlays."""
