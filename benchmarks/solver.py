"""Our solver beside Blender's own Boids, at the same count and starting density."""

import time
from collections.abc import Iterator

import bpy

from .timing import Row, microseconds_per_boid_frame, side_for, starlings

CASES = [(1_000, 96, 1.5), (10_000, 48, 3), (100_000, 24, 6)]  # boids, frames, the least speed-up


def blender_microseconds(count: int, frames: int, ruleset: str) -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add(size=side_for(count))
    emitter, scene = bpy.context.object, bpy.context.scene
    settings = emitter.modifiers.new("Boids", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.frame_start, settings.frame_end, settings.lifetime = count, 1, 1, 1000
    settings.emit_from, settings.distribution, settings.physics_type = "VOLUME", "RAND", "BOIDS"
    state = settings.boids.states[0]
    state.ruleset_type = ruleset
    assert [rule.type for rule in state.rules] == ["SEPARATE", "FLOCK"]
    scene.frame_set(1)
    began = time.perf_counter()
    for frame in range(2, frames + 2):
        scene.frame_set(frame)
    return (time.perf_counter() - began) * 1e6 / (count * frames)


def run() -> Iterator[Row]:
    for count, frames, floor in CASES:
        runs = 3 if count < 100_000 else 1
        ours = microseconds_per_boid_frame(starlings(count, frames), 3)
        average, fuzzy = (
            min(blender_microseconds(count, frames, ruleset) for _ in range(runs)) for ruleset in ("AVERAGE", "FUZZY")
        )
        costs = f"{ours:.2f} µs a boid-frame; Blender {average:.1f} (Fuzzy {fuzzy:.1f})"
        yield f"{count:,} starlings, {frames} frames", f"**{average / ours:.1f}×** faster: {costs}", f"{floor}×"
