"""Every ordinary shot through every interface, worst first. Each wait is set beside that of as many free starlings.

To pick some shots, counts or interfaces, name them: python -m benchmarks.waits bat vortex 200 bake
"""

import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from scripts.clean_profile import MODULE, install_in_clean_profile

from .ordinary_shots import FRAMES, SHOTS
from .preview import after_change
from .timing import Row

COUNTS, BASELINE = (20, 200, 2000), "starling"
PLAYED = range(150, 170)


def command_line(path: Path) -> None:
    command = [sys.executable, "-m", "flock_addon", "simulate", path, "-o", path.with_suffix(".npz")]
    subprocess.run(command, check=True, capture_output=True)


def preview(_: Path) -> None:
    import bpy

    bpy.context.window_manager.flock_preview.enabled = True
    after_change(importlib.import_module(f"{MODULE}.blender.preview.live"))
    bpy.context.window_manager.flock_preview.enabled = False


def bake(_: Path) -> None:
    import bpy

    bpy.ops.flock.bake()
    bpy.context.scene.frame_set(PLAYED[0] - 1)


def playback(_: Path) -> None:
    import bpy

    for frame in PLAYED:
        bpy.context.scene.frame_set(frame)


def export(suffix: str, path: Path) -> None:
    import bpy

    bpy.ops.flock.export(filepath=str(path.with_suffix(f".{suffix}")))


# In this order: the later ones need the bake.
INTERFACES: dict[str, Callable[[Path], None]] = {
    "simulate": command_line,
    "preview": preview,
    "bake": bake,
    "playback": playback,
    **{suffix: partial(export, suffix) for suffix in ("glb", "usdc", "fbx", "abc")},
}


def waits_for(name: str, count: int, interfaces: Sequence[str]) -> dict[str, float]:
    """In seconds; for playback, of the whole shot. An export that is refused for its size has none."""
    import bpy

    waits = {}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "shot.json").write_text(json.dumps(SHOTS[name](count)))
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.flock.import_shot(filepath=str(path))
        for interface in (each for each in INTERFACES if each in interfaces or each == "bake"):
            began = time.perf_counter()
            try:
                INTERFACES[interface](path)
            except RuntimeError:
                if interface == "bake":
                    raise
                continue
            waits[interface] = (time.perf_counter() - began) * (FRAMES / len(PLAYED) if interface == "playback" else 1)
    return {interface: seconds for interface, seconds in waits.items() if interface in interfaces}


def run(picked: Sequence[str] = ()) -> Iterator[Row]:
    install_in_clean_profile()
    names, counts, interfaces = (
        [each for each in choices if each in picked] or list(choices)
        for choices in (SHOTS, list(map(str, COUNTS)), INTERFACES)
    )
    rows = []
    for count in map(int, counts):
        baseline = waits_for(BASELINE, count, interfaces)
        for name in names:
            waits = baseline if name == BASELINE else waits_for(name, count, interfaces)
            rows += [
                (seconds / baseline[each], seconds, f"{name}, {count:,}: {each}") for each, seconds in waits.items()
            ]
    for ratio, seconds, label in sorted(rows, reverse=True):
        yield label, f"{ratio:.1f}× ({seconds:.2f} s)", ""


if __name__ == "__main__":
    print(*(f"| {label} | {measured} |" for label, measured, _ in run(sys.argv[1:])), sep="\n")
