"""Bats led past towers to a goal, beside Blender's own Boids with the same goal and colliders."""

from collections.abc import Iterator
from typing import Any

import bpy

from flock_addon.solver.collision.bodies import still_sets

from .solver import blender_boids, seconds_to_play
from .timing import Row, box, seconds_for, side_for

FRAMES, FAR, HEIGHT = 240, 75, 25
CASES = [(200, 0.4, 5), (1_000, 1.5, 3), (10_000, 5, 2)]  # boids, the least speed-up, runs
TOWERS = [((25, -1, 40), (4, 4, 80)), ((40, 3, 40), (4, 4, 80)), ((55, -2, 40), (4, 4, 80))]  # middles and sizes
SOLIDS = [*TOWERS, ((40, 0, -0.5), (400, 400, 1))]


def led_bats(count: int) -> dict[str, Any]:
    """None vanishes, since Blender's do not."""
    side = side_for(count)
    emitter = {"count": count, "location": [0, 0, HEIGHT], "size": [side] * 3, "direction": [1, 0, 0]}
    return {
        "frame_end": FRAMES,
        "flocks": [{"species": "bat", "emitters": [emitter]}],
        "goals": [{"location": [FAR, 0, HEIGHT], "radius": side / 2, "on_arrival": "circle"}],
        "obstacles": [box(*solid) for solid in SOLIDS],
    }


def our_seconds(count: int) -> float:
    """A first take: the set and the route are prepared anew."""
    still_sets.items.clear()
    return seconds_for(led_bats(count))


def blender_seconds(count: int) -> float:
    boids = blender_boids(count, "AVERAGE")
    emitter, boids.air_speed_max = bpy.context.object, 7.2
    emitter.location.z = HEIGHT
    bpy.ops.object.empty_add(location=(FAR, 0, HEIGHT))
    goal = bpy.context.object
    for middle, size in SOLIDS:
        bpy.ops.mesh.primitive_cube_add(size=1, location=middle, scale=size)
        bpy.context.object.modifiers.new("Collision", "COLLISION")
    for kind in ("AVOID_COLLISION", "GOAL"):
        with bpy.context.temp_override(particle_settings=emitter.particle_systems[0].settings):
            bpy.ops.boid.rule_add(type=kind)
    boids.states[0].rules[-1].object = goal
    return seconds_to_play(FRAMES - 1)


def run() -> Iterator[Row]:
    for count, floor, runs in CASES:
        # By turns, so that a slow spell of the machine falls on both.
        ours, theirs = map(min, zip(*((our_seconds(count), blender_seconds(count)) for _ in range(runs)), strict=True))
        yield (
            f"{count:,} bats, {FRAMES} frames",
            f"{theirs / ours:.2f}× as fast: {ours:.2f} s; Blender {theirs:.2f} s",
            f"{floor}×",
        )
