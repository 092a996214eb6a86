"""Flock's version, which the package takes from here. Blender needs it in blender_manifest.toml too."""

VERSION = "0.2.0"
