"""The street shot in Blender, from Bake to playing."""

import importlib
import time
from collections.abc import Iterator

from scripts.clean_profile import MODULE, install_in_clean_profile

from .timing import SHOTS, Row


def run() -> Iterator[Row]:
    install_in_clean_profile()
    import bpy

    prepared = importlib.import_module(f"{MODULE}.solver.collision.bodies").still_sets
    for method in ("AUTO", "KEYFRAMES"):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.flock.import_shot(filepath=str(SHOTS / "street.json"))
        prepared.items.clear()
        for take in ("first take", "next take"):
            began = time.perf_counter()
            bpy.ops.flock.bake(method=method)
            bpy.context.scene.frame_set(100)
            yield f"From Bake to playing, {method}, {take}", f"{time.perf_counter() - began:.1f} s", "5 s"
            bpy.context.scene.flock.seed += 1
