"""Baking again after a pin or a nudge, against the first bake. The file is opened anew before each."""

import importlib
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from scripts.clean_profile import MODULE, install_in_clean_profile

from .timing import Row

FLOCKS = {"crow": 40, "bat": 200, "pigeon": 1000, "starling": 2000}


def seconds_to_bake() -> float:
    import bpy

    bpy.context.view_layer.update()
    began = time.perf_counter()
    bpy.ops.flock.bake()
    return time.perf_counter() - began


def pin() -> None:
    import bpy

    scene = bpy.context.scene
    scene.frame_set(120)
    flock = next(obj for obj in scene.objects if obj.flock.role == "FLOCK")
    indices, places = importlib.import_module(f"{MODULE}.blender.takes.heroes").visible_boids(scene, flock)
    highest = places[:, 2].argmax()
    bpy.ops.flock.pin_boid(index=int(indices[highest]), location=places[highest] + (0, 0, 4))


def nudge(**settings: object) -> Callable[[], None]:
    def add() -> None:
        import bpy

        bpy.ops.flock.add_direction(kind="NUDGE")
        frames = {"use_frame_start": True, "frame_start": 100, "use_frame_end": True, "frame_end": 140}
        for name, value in (frames | settings).items():
            setattr(bpy.context.object.flock.nudge, name, value)

    return add


NOTES = {"a pin": (pin, 0.2), "moved": (nudge(offset=(0, 0, 3)), 0.5), "wider": (nudge(spread=1.5), 0.5)}


def run() -> Iterator[Row]:
    install_in_clean_profile()
    import bpy

    with tempfile.TemporaryDirectory() as folder:
        for species, count in FLOCKS.items():
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.flock.add(species=species, count=count)
            whole, path = seconds_to_bake(), str(Path(folder) / f"{species}.blend")
            bpy.ops.wm.save_as_mainfile(filepath=path)
            for name, (add, bound) in NOTES.items():
                bpy.ops.wm.open_mainfile(filepath=path)
                add()
                again = seconds_to_bake()
                yield (
                    f"{count:,} {species}s ({whole:.1f} s), {name}",
                    f"{again / whole:.2f}× ({again:.2f} s)",
                    f"{bound}×",
                )
