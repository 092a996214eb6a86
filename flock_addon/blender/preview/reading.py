"""Running the scene reader without touching the artist's frame or un-keyed edits."""

import time
from functools import partial

import bpy
from bpy.types import Context

from ...shot.shortening import cut_short
from ...take import Job
from ..as_rendered import as_rendered, differences
from ..scene.obstacle_cache import ObstacleCache
from ..scene.proxy import proxy_scene, stands_still
from ..scene.reading import SceneReader
from ..scene.sampling import Sampler
from ..scene.timeline import animated_in
from .cache import MOST_FRAMES
from .locks import LockCache
from .scheduler import SLICE_SECONDS, Reading

ROUGH_SECONDS = 0.25  # a reading that spans slices starts again on each change, so a rough one gets a long slice


def read(obstacles: ObstacleCache, locks: LockCache, is_rough: bool) -> Job[Reading]:
    reader = SceneReader(bpy.context)
    if reader.outline.frame_count > MOST_FRAMES:
        reader.end_on(reader.outline.frame_start + MOST_FRAMES - 1)
        reader.warnings.append(f"The preview stops after {MOST_FRAMES:,} frames")
    shot = yield from reader.reading(bpy.context, _stepping_a_proxy, obstacles, is_rough)
    reader.warnings += [
        f"The preview sees '{simulation.obj.name}' move only as far as its simulation is cached; play or bake it first"
        for simulation in reader.simulations
        if not simulation.is_baked
    ]
    shot = cut_short(shot, reader.outline.frame_end)
    is_exact, lock = not (is_rough and reader.is_animated), locks.version(bpy.context.scene, shot)
    return Reading(shot, is_exact, tuple(reader.warnings), lock, partial(locks.simulation, lock), locks.adjusted)


def _stepping_a_proxy(context: Context, sampler: Sampler) -> Job[None]:
    """Between slices, nothing of it is in the file."""
    original, objects, paused = context.scene, sampler.objects, time.perf_counter()
    shaping = sampler.shaping
    if all(stands_still(obj, context.view_layer) for obj in objects) and not differences(original, shaping):
        sampler.surfaces.begin(context.evaluated_depsgraph_get(), 0)  # the reader has sampled the rest already
        return
    while True:
        with as_rendered(original, shaping), proxy_scene(original, objects) as (scene, depsgraph):
            if not sampler.frames:
                sampler.begin(depsgraph, animated_in(scene))
            # In a heavy file, setting up and clearing away would otherwise take nearly all the time.
            now = time.perf_counter()
            until = now + (ROUGH_SECONDS if sampler.is_rough else min(max(SLICE_SECONDS, now - paused), ROUGH_SECONDS))
            while not sampler.is_done and (paused := time.perf_counter()) < until:
                sampler.sample_next(scene, depsgraph)
        if sampler.is_done:
            return
        yield sampler.progress
