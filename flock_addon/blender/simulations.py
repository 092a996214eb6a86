"""Physics and simulation nodes, which advance only by whole frames from their start."""

from typing import NamedTuple

from bpy.types import Object, Scene

from .sources import nodes_of


class Simulated(NamedTuple):
    obj: Object
    start: int
    end: int
    is_baked: bool


def simulations_in(scene: Scene, objects: list[Object]) -> list[Simulated]:
    found, world = [], scene.rigidbody_world
    for obj in objects:
        caches = [modifier.point_cache for modifier in obj.modifiers if modifier.type in ("CLOTH", "SOFT_BODY")]
        if world and world.enabled and obj.rigid_body and obj.rigid_body.type == "ACTIVE":
            caches.append(world.point_cache)
        found += [Simulated(obj, cache.frame_start, cache.frame_end, cache.is_baked) for cache in caches]
        for system in obj.particle_systems:
            if system.settings.type == "EMITTER" and system.settings.render_type in ("OBJECT", "COLLECTION"):
                found.append(Simulated(obj, scene.frame_start, scene.frame_end, system.point_cache.is_baked))
        if any(node.bl_idname == "GeometryNodeSimulationOutput" for node in nodes_of(obj)):
            found.append(Simulated(obj, scene.frame_start, scene.frame_end, False))  # Blender does not tell
    return found


def run_up(simulations: list[Simulated], frame: float) -> list[int]:
    """The frames to play first, so that they have run up to this one."""
    unbaked = (simulation for simulation in simulations if not simulation.is_baked)
    spans = (range(simulation.start, min(simulation.end + 1, int(frame))) for simulation in unbaked)
    return sorted(set().union(*spans))
