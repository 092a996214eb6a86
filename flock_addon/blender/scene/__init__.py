"""From a Blender scene to a shot, and back."""
