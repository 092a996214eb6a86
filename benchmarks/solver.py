"""Our solver beside Blender's own Boids, at the same count and starting density."""

import time
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from .timing import Row, microseconds_per_boid_frame, side_for, starlings

CASES = [(1_000, 96, 2.5, 9), (10_000, 48, 6, 3), (100_000, 24, 12, 1)]  # boids, frames, the least speed-up, runs


def blender_boids(count: int, ruleset: str) -> Any:
    """The settings of Boids in a new scene. Their emitter is the active object."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add(size=side_for(count))
    emitter = bpy.context.object
    settings = emitter.modifiers.new("Boids", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.frame_start, settings.frame_end, settings.lifetime = count, 1, 1, 1000
    settings.emit_from, settings.distribution, settings.physics_type = "VOLUME", "RAND", "BOIDS"
    state = settings.boids.states[0]
    state.ruleset_type = ruleset
    assert [rule.type for rule in state.rules] == ["SEPARATE", "FLOCK"]
    return settings.boids


def seconds_to_play(frames: int) -> float:
    scene = bpy.context.scene
    scene.frame_set(1)
    began = time.perf_counter()
    for frame in range(2, frames + 2):
        scene.frame_set(frame)
    return time.perf_counter() - began


def blender_microseconds(count: int, frames: int, ruleset: str) -> float:
    blender_boids(count, ruleset)
    return seconds_to_play(frames) * 1e6 / (count * frames)


def _one_of_each(count: int, frames: int) -> list[float]:
    ours = microseconds_per_boid_frame(starlings(count, frames))
    return [ours, *(blender_microseconds(count, frames, ruleset) for ruleset in ("AVERAGE", "FUZZY"))]


def run() -> Iterator[Row]:
    for count, frames, floor, runs in CASES:
        # By turns, so that a slow spell of the machine falls on both.
        ours, average, fuzzy = np.min([_one_of_each(count, frames) for _ in range(runs)], axis=0)
        costs = f"{ours:.2f} µs a boid-frame; Blender {average:.1f} (Fuzzy {fuzzy:.1f})"
        yield f"{count:,} starlings, {frames} frames", f"{average / ours:.1f}× faster: {costs}", f"{floor}×"
