"""What boids must fly round: the artist's obstacles, and the clearance of the lens."""

from typing import Any

import numpy as np
from bpy.types import Collection, Object, Scene

from ...shot import lens
from ...shot.model import Shot
from .. import manifest, roles
from ..units import metres_per_unit, tidy


def obstacles_in(scene: Scene) -> dict[Object, Object | Collection]:
    """Each with what made it one. An object's own choice comes before its parent's or collection's."""
    found: dict[Object, Object | Collection] = {}
    for collection in roles.obstacle_collections(scene):
        found |= dict.fromkeys(collection.all_objects, collection)
    backdrop = scene.background_set
    for obj in (*scene.objects, *(backdrop.objects if backdrop else ())):
        marked = obj
        while marked and not marked.flock.is_obstacle:
            marked = marked.parent
        if marked:
            found[obj] = marked
    # What cuts a doorway would plug it.
    booleans = [modifier for obj in found for modifier in obj.modifiers if modifier.type == "BOOLEAN"]
    cutters = {b.object for b in booleans} | {obj for b in booleans if b.collection for obj in b.collection.all_objects}
    kept = roles.in_order([obj for obj in found if not manifest.is_baked(obj) and obj not in cutters])
    return {obj: found[obj] for obj in kept}


def lens_obstacles(scene: Scene, frames: list[float], places: dict[Object, Any], shot: Shot) -> list[dict[str, Any]]:
    """From where each camera is on those frames."""
    clearance, obstacles = float(tidy(scene.flock.lens_clearance * metres_per_unit(scene), 6)), []
    for camera, start, end in roles.cameras(scene):
        whole = lens.SetUp(camera.name, np.array(frames), np.array(places[camera]), start, end)
        for set_up in lens.cut_at_jumps(whole, clearance):
            obstacles += lens.obstacles_for(set_up, clearance, shot)
    return obstacles
