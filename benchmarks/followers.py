"""A million starlings, as Add Flock makes them."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scripts.clean_profile import install_in_clean_profile

from .timing import Row

COUNTS, FRAMES = (20_000, 1_000_000), 240
# In a Blender without the add-on. It prints the seconds, and the peak memory in kB.
RENDER = """
import resource, sys, time, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
bpy.context.scene.render.use_motion_blur = sys.argv[2] == "True"
began = time.perf_counter()
bpy.ops.render.render()
print("Took", time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def seconds_to_bake() -> str:
    import bpy

    began, cpu = time.perf_counter(), time.process_time()
    bpy.ops.flock.bake()
    bpy.context.scene.frame_set(100)
    return f"{time.perf_counter() - began:.0f} s ({time.process_time() - cpu:.0f} s of CPU)"


def play_time() -> str:
    import bpy

    times = []
    for frame in range(100, 120):
        began = time.perf_counter()
        bpy.context.scene.frame_set(frame)
        times.append(time.perf_counter() - began)
    return f"{1000 * sorted(times)[len(times) // 2]:.0f} ms"


def spacing(frame: int) -> Row:
    """Of the evaluated instances, from one in 499 to its nearest."""
    import bpy
    from mathutils.kdtree import KDTree

    bpy.context.scene.frame_set(frame)
    items = bpy.context.evaluated_depsgraph_get().object_instances
    places = [item.matrix_world.translation[:] for item in items if item.is_instance]
    tree = KDTree(len(places))
    for at, place in enumerate(places):
        tree.insert(place, at)
    tree.balance()
    gaps = np.array([tree.find_n(place, 2)[1][2] for place in places[::499]])
    found = f"{gaps.mean():.2f} m; {(gaps < 0.4).mean():.1%} within a wingspan"
    return f"Frame {frame}: the nearest of {len(places):,}", found, "0.7 to 1.5 m; 10%"


def look_up() -> None:
    import bpy

    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, 0, -800), rotation=(3.1416, 0, 0))
    scene.camera, scene.render.engine, scene.cycles.samples = bpy.context.object, "CYCLES", 1
    scene.render.resolution_x, scene.render.resolution_y, scene.cycles.use_denoising = 640, 360, False


def rendered(path: Path, blurs: bool) -> Iterator[Row]:
    """With one sample, nearly all the time goes on preparing."""
    said = subprocess.run([sys.executable, "-c", RENDER, path, str(blurs)], capture_output=True, text=True, check=True)
    seconds, peak = map(float, said.stdout.rpartition("Took")[2].split()[:2])
    what = f"to render in Cycles, {'with' if blurs else 'without'} motion blur"
    yield f"Time {what}", f"{seconds:.0f} s", "45 s"
    yield f"Memory {what}", f"{peak * 1024 / 1e9:.1f} GB", "4 GB"


def run() -> Iterator[Row]:
    install_in_clean_profile()
    import bpy

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "million.blend")
        for count in COUNTS:
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.flock.add(species="starling", count=count)
            bpy.context.scene.frame_end, look, name = FRAMES, bpy.context.object.flock.look, f"{count:,} starlings"
            yield f"{name}: from Bake to playing", seconds_to_bake(), "60 s"
            yield f"{name}: play a frame in the viewport", play_time(), ""
            look_up()
            bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
            yield f"{name}: the file, not compressed", f"{path.stat().st_size / 1e6:.0f} MB", "300 MB"
        yield "Memory to bake", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.1f} GB", "6 GB"
        look.viewport_followers = count
        yield from map(spacing, (1, FRAMES // 2, FRAMES))
        bpy.ops.wm.read_homefile(use_empty=True)
        for blurs in (False, True):
            yield from rendered(path, blurs)
