"""Baked flocks to exchange formats, through Blender's own exporters."""
