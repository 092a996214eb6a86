"""Writing and playing both bakes."""

import importlib
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scripts.clean_profile import MODULE, install_in_clean_profile

from .timing import Row

FRAMES = 250
# As Add Flock makes them: the species, the count, and whether it lands.
ORDINARY = [
    ("bat", 200, False), ("bat", 400, False), ("sparrow", 300, False), ("crow", 40, False), ("pigeon", 60, False),
    ("fish", 200, False), ("pigeon", 200, True),
]  # fmt: skip


def circling(count: int, frames: int = FRAMES) -> object:
    """A made-up flight, since flying 100,000 boids would take far longer than what is measured here."""
    random = np.random.default_rng(1)
    centres = random.uniform(-1, 1, (count, 3)).astype(np.float32) * count ** (1 / 3)
    starts = random.uniform(0, 2 * np.pi, count).astype(np.float32)
    positions, rotations = np.empty((frames, count, 3), np.float32), np.zeros((frames, count, 4), np.float32)
    for frame in range(frames):
        angle = starts + frame / 24
        positions[frame] = centres + 8 * np.column_stack([np.cos(angle), np.sin(angle), 0.2 * np.sin(angle)])
        rotations[frame, :, 0], rotations[frame, :, 3] = -np.sin(angle / 2), np.cos(angle / 2)
    alive, state = np.ones((frames, count), bool), np.zeros((frames, count), np.uint8)
    flock, size = np.zeros(count, np.int32), np.ones(count, np.float32)
    return importlib.import_module(MODULE).Flight(positions, rotations, alive, state, flock, size, 24.0, 1, ())


def fresh_scene() -> None:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.flock.add()


def add_camera(distance: float) -> None:
    import bpy

    bpy.ops.object.camera_add(location=(0, -distance, 0), rotation=(np.pi / 2, 0, 0))
    bpy.context.scene.camera = bpy.context.object


def seconds_to_write(flight: object, method: str) -> float:
    import bpy

    bake, roles = (importlib.import_module(f"{MODULE}.blender.{name}") for name in ("bake", "roles"))
    scene, began = bpy.context.scene, time.perf_counter()
    for _ in bake.writing(scene, roles.with_role(scene, "FLOCK"), flight, method):
        pass
    return time.perf_counter() - began


def milliseconds_to_play(*others: Any) -> list[float]:
    """This scene, and any others. They are timed by turns, so that a slow spell of the machine falls on all."""
    import bpy

    times: dict[Any, list[float]] = {scene: [] for scene in (bpy.context.scene, *others)}
    for first in range(1, FRAMES - 10, 30):
        for scene, samples in times.items():
            for frame in range(first, first + 10):
                began = time.perf_counter()
                scene.frame_set(frame)
                samples.append(1000 * (time.perf_counter() - began))
    return [statistics.median(samples) for samples in times.values()]


def bare_objects(flight: Any) -> Any:
    """The baseline: a scene of objects that share a mesh, with location and rotation keys alone."""
    import bpy

    versions, keys = (importlib.import_module(f"{MODULE}.blender.{name}") for name in ("versions", "keys"))
    bpy.ops.mesh.primitive_uv_sphere_add()
    mesh, frames, scene = bpy.context.object.data, 1 + np.arange(FRAMES), bpy.data.scenes.new("Bare")
    bpy.data.objects.remove(bpy.context.object)
    for column in range(len(flight.flock)):
        obj = bpy.data.objects.new("Bare", mesh)
        scene.collection.objects.link(obj)
        obj.rotation_mode, curves = "QUATERNION", versions.animate(obj, bpy.data.actions.new("Bare"))
        for path, values in (("location", flight.positions), ("rotation_quaternion", flight.rotations)):
            for axis in range(values.shape[2]):
                keys.add_keys(curves, path, axis, frames, values[:, column, axis])
    # As for the scene that is shown, Blender must write what it evaluates back to the objects.
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.context.evaluated_depsgraph_get()
    return scene


def file_bytes() -> int:
    import bpy

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bake.blend")
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False, copy=True)
        return path.stat().st_size


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def add_perch() -> None:
    import bpy

    bpy.ops.mesh.primitive_plane_add(size=30, location=(0, 0, -5))
    bpy.ops.flock.add_direction(kind="PERCH")
    perch = bpy.context.object.flock.perch
    perch.use_land_frame, perch.land_frame = True, 20


def ordinary_playback() -> Iterator[Row]:
    import bpy

    for species, count, lands in ORDINARY:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.flock.add(species=species, count=count)
        if lands:
            add_perch()
        bpy.ops.flock.bake()
        baseline = bare_objects(circling(count))
        for view, distance in (("no camera", 0), ("a camera 8 m from the emitter", 8)):
            if distance:
                add_camera(distance)
                bpy.ops.flock.update_look()
            playing, bare = milliseconds_to_play(baseline)
            label = f"{species.title()} × {count}{', landing' * lands}, {view}: play, over bare keyed objects"
            yield label, f"{playing / bare:.1f}× ({playing:.1f} ms)", "at most 5×"


def run() -> list[Row]:
    install_in_clean_profile()
    import bpy

    keyed, instanced = "Keyframes, 1,000 boids × 250 frames", "Instances, 100,000 boids × 250 frames"
    rows = list(ordinary_playback())
    fresh_scene()
    seconds = seconds_to_write(flight := circling(1000), "KEYFRAMES")
    playing, bare = milliseconds_to_play(baseline := bare_objects(flight))
    rows += [
        (f"{keyed}: write", f"{seconds:.2f} s", "under 2 s"),
        (f"{keyed}: play a frame", f"{playing:.0f} ms", f"{bare:.0f} ms for bare keyed objects"),
        (f"{keyed}: the same, over bare keyed objects", f"{playing / bare:.1f}×", "at most 3×"),
    ]
    add_camera(15)
    seconds_to_write(flight, "KEYFRAMES")
    playing, bare = milliseconds_to_play(baseline)
    rows += [(f"{keyed}: the same, camera inside the flock", f"{playing / bare:.1f}×", "at most 3×")]
    fresh_scene()
    flight = circling(100_000)
    rows += [
        (f"{instanced}: write", f"{seconds_to_write(flight, 'INSTANCES'):.2f} s", "under 5 s"),
        (f"{instanced}: play a frame", f"{milliseconds_to_play()[0]:.0f} ms", "under 50 ms"),
        (f"{instanced}: a boid-frame in the file", f"{file_bytes() / (100_000 * FRAMES):.1f} B", "at most 48 B"),
    ]
    add_camera(40)
    memory = []
    for _ in range(6):
        seconds = seconds_to_write(flight, "INSTANCES")
        bpy.context.view_layer.update()
        memory.append(resident_megabytes())
    return rows + [
        (f"{instanced}: re-bake, camera inside the flock", f"{seconds:.2f} s", "under 5 s"),
        (f"{instanced}: play a frame, 300 with exact wings", f"{milliseconds_to_play()[0]:.0f} ms", "under 50 ms"),
        (f"{instanced}: growth over five re-bakes", f"{memory[-1] - memory[0]:.0f} MB", "under one bake, 1,000 MB"),
    ]
