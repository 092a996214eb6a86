"""From a change to the preview's first frames, without drawing."""

import importlib
import statistics
import time
from collections.abc import Callable, Iterator
from types import ModuleType

from scripts.clean_profile import MODULE, install_in_clean_profile

from .timing import SHOTS, Row

CHANGES = 3


def after_change(live: ModuleType) -> tuple[float, float, list[float]]:
    """Ticks as Blender's timer would: seconds to the first frames, to the whole true take, and in each slice."""
    cache, began, first, slices = live.current.scheduler.cache, time.perf_counter(), 0.0, []
    old, pause = cache.take, 0.0
    while pause is not None:
        time.sleep(pause)
        start = time.perf_counter()
        pause = live.tick()
        slices.append(time.perf_counter() - start)
        if not first and cache.take is not old:
            first = time.perf_counter() - began
    return first, time.perf_counter() - began, slices


def timed(label: str, change: Callable[[], None]) -> Iterator[Row]:
    import bpy

    live, runs = importlib.import_module(f"{MODULE}.blender.preview.live"), []
    bpy.context.scene.frame_set(200)
    bpy.context.window_manager.flock_preview.enabled = True
    after_change(live)
    for _ in range(CHANGES):
        change()
        runs.append(after_change(live))
    first, whole, slices = zip(*runs, strict=True)
    every = [1000 * seconds for run in slices for seconds in run]
    yield f"{label}: first frames", f"{max(first):.2f} s", "0.5 s"
    yield f"{label}: the whole take", f"{max(whole):.1f} s", ""
    yield f"{label}: median and longest slice", f"{statistics.median(every):.0f} ms, {max(every):.0f} ms", "100 ms"


def run() -> Iterator[Row]:
    install_in_clean_profile()
    import bpy

    def move_goal() -> None:
        bpy.data.objects["Goal"].location.y += 0.5

    def move_keys() -> None:
        goal = bpy.data.objects["Goal"]
        for frame in (1, 250):
            goal.location.y += 5
            goal.keyframe_insert("location", frame=frame)

    def change_weight() -> None:
        bpy.data.objects["bats"].flock.weights.cohesion += 0.2

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.flock.add(count=1000)
    bpy.context.scene.cursor.location = (40, 0, 5)
    bpy.ops.flock.add_goal()
    bpy.context.object.flock.goal.on_arrival = "circle"
    yield from timed("Open air, goal moved", move_goal)
    yield from timed("Open air, goal keyed", move_keys)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.flock.import_shot(filepath=str(SHOTS / "street.json"))
    yield from timed("Street, goal moved", move_goal)
    yield from timed("Street, weight changed", change_weight)
