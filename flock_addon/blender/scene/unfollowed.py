"""Warnings of what a shot cannot hold, as far as the objects' settings tell."""

from bpy.types import Object

from .. import versions

KEEP_THE_LINE = ("NODES", "SOLIDIFY", "BEVEL", "SUBSURF", "REMESH", "WELD", "TRIANGULATE", "COLLISION")


def visibility_warnings(objects: list[Object]) -> list[str]:
    """For obstacles and what they instance."""
    found = []
    for obj in (obj for obj in objects if obj.animation_data):
        curves = (*versions.curves_of(obj), *obj.animation_data.drivers)
        paths = [curve.data_path for curve in curves if not curve.mute]
        if "hide_render" in paths:
            found.append(f"'{obj.name}' is hidden on some frames only; boids take it to be the same throughout")
        if any(path.endswith((".show_render", ".show_viewport")) for path in paths):
            found.append(f"A modifier of '{obj.name}' is switched on some frames; boids may not see it as it renders")
    return found


def spline_warnings(objects: list[Object]) -> list[str]:
    """For curves that are read as lines."""
    return [
        f"Boids follow the splines of '{obj.name}' without its modifiers and shape keys"
        for obj in objects
        if obj.type == "CURVE"
        and (obj.data.shape_keys or any(own.show_render and own.type not in KEEP_THE_LINE for own in obj.modifiers))
    ]
