"""Warnings of what a shot cannot hold, as far as the objects' settings tell."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Material, Object

from .. import versions
from .splines import has_unfollowed_modifiers


def visibility_warnings(objects: list[Object]) -> list[str]:
    """For obstacles and what they instance."""
    found = []
    for obj in objects:
        curves = (*versions.curves_of(obj), *(obj.animation_data.drivers if obj.animation_data else ()))
        paths = [curve.data_path for curve in curves if not curve.mute]
        if "hide_render" in paths:
            found.append(f"'{obj.name}' is hidden on some frames only; boids take it to be the same throughout")
        if any(path.endswith((".show_render", ".show_viewport")) for path in paths):
            found.append(f"A modifier of '{obj.name}' is switched on some frames; boids may not see it as it renders")
    return found


def surface_warnings(objects: list[Object]) -> list[str]:
    """For what only the render adds to obstacles. One that is disabled in renders is a proxy, and has nothing added."""
    found = []
    wearers: dict[Material, Object] = {}
    for obj in (obj for obj in objects if not obj.hide_render):
        wearers |= {slot.material: obj for slot in obj.material_slots if slot.material}
        rendered = (modifier for modifier in obj.modifiers if modifier.show_render)
        particles = (modifier.particle_system for modifier in rendered if modifier.type == "PARTICLE_SYSTEM")
        if any(system.settings.type == "HAIR" and system.settings.render_type == "PATH" for system in particles):
            found.append(f"'{obj.name}' has hair, which boids fly through")
    return found + [
        f"The material '{material.name}' displaces '{obj.name}', and boids know only the surface without that"
        for material, obj in wearers.items()
        if _displaces(material)
    ]


def _displaces(material: Material) -> bool:
    if material.displacement_method == "BUMP" or not material.node_tree:
        return False
    outputs = (material.node_tree.get_output_node(target) for target in ("CYCLES", "EEVEE"))
    return any(output and output.inputs["Displacement"].is_linked for output in outputs)


def cache_warnings(objects: list[Object]) -> list[str]:
    """Without its file an object stands still, and Blender says so only on the modifier."""
    found = []
    for obj in objects:
        readers: list[Any] = [modifier for modifier in obj.modifiers if modifier.show_render]
        readers += [constraint for constraint in obj.constraints if constraint.enabled]
        files = [(reader.filepath, obj.library) for reader in readers if reader.type == "MESH_CACHE"]
        files += [
            (cache.filepath, cache.library) for reader in readers if (cache := getattr(reader, "cache_file", None))
        ]
        paths = {Path(bpy.path.abspath(path, library=library)) for path, library in files if path}
        missing = sorted(path.name for path in paths if not os.path.exists(path))
        found += [f"The cache {name} of '{obj.name}' is missing, so boids do not see it move" for name in missing]
    return found


def spline_warnings(objects: list[Object]) -> list[str]:
    """For curves that are read as lines."""
    return [
        f"Boids follow the splines of '{obj.name}' without some of its modifiers; use a bare curve that they only bend"
        for obj in objects
        if obj.type == "CURVE" and has_unfollowed_modifiers(obj)
    ]
