"""The street shot in Blender, from Bake to playing."""

import time
from collections.abc import Iterator
from pathlib import Path

from scripts.clean_profile import install_in_clean_profile

from .timing import Row

SHOT = Path(__file__).parent.parent / "tests" / "shots" / "street.json"


def run() -> Iterator[Row]:
    install_in_clean_profile()
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.flock.import_shot(filepath=str(SHOT))
    rows = []
    for name in ("1,000 bats × 240 frames, from Bake to playing", "The next take"):
        began = time.perf_counter()
        bpy.ops.flock.bake()
        bpy.context.scene.frame_set(100)
        rows.append((name, f"{time.perf_counter() - began:.1f} s", "5 s"))
        bpy.context.scene.flock.seed += 1
    yield from rows
