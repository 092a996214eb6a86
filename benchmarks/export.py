"""Exports, each case in a process of its own: ordinary flocks against their bake, then each format's limit."""

import importlib
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from scripts.clean_profile import MODULE, install_in_clean_profile

from .bake import circling, fresh_scene, seconds_to_write
from .timing import Row

MEMORY_CAP = 6 * 2**30
BAKES_ALLOWED = {"glb": ("glTF", 3), "usdc": ("USD", 3), "fbx": ("FBX", 5), "abc": ("Alembic", 10)}


class Ordinary(NamedTuple):
    """A flock from Add Flock, for 250 frames."""

    species: str
    count: int
    method: str = "AUTO"
    lands: bool = False
    usd_bound: str = ""


ORDINARY = [
    Ordinary("crow", 40, usd_bound=", 25 MB"),
    Ordinary("crow", 40, "INSTANCES"),
    Ordinary("pigeon", 40, lands=True),
    Ordinary("bat", 400),
    Ordinary("starling", 2000),
]


class Case(NamedTuple):
    label: str
    suffix: str
    count: int
    frames: int
    bound: str = "6 GB"
    instancer: bool = True
    landers: int = 0


CASES = [
    Case("USD", "usdc", 10_000, 100, "30 s, 2.5 GB, 120 MB"),
    Case("USD", "usdc", 100_000, 100),
    Case("USD", "usdc", 1_000_000, 12),
    Case("USD meshes", "usdc", 5000, 12, instancer=False, landers=500),
    Case("Alembic", "abc", 100_000, 12, landers=2000),
    Case("glTF", "glb", 5000, 12, landers=500),
    Case("FBX", "fbx", 2000, 12, landers=300),
]


def against_the_bake(case: Ordinary) -> list[Row]:
    """Each is the better of two, since the first export also loads Blender's exporter."""
    install_in_clean_profile()
    import bpy

    def seconds(operator: Any, **options: str) -> float:
        began = time.process_time()
        operator(**options)
        return time.process_time() - began

    def new_bake() -> float:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.flock.add(species=case.species, count=case.count)
        if case.lands:
            bpy.ops.mesh.primitive_plane_add(size=30, location=(0, 0, -8))
            bpy.ops.flock.add_direction(kind="PERCH")
        return seconds(bpy.ops.flock.bake, method=case.method)

    baking, rows = min(new_bake(), new_bake()), []
    name = f"{case.count:,} {case.species}s" + " that land" * case.lands + " as instances" * (case.method != "AUTO")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, (label, allowed) in BAKES_ALLOWED.items():
            path = Path(folder, f"flock.{suffix}")
            taken = min(seconds(bpy.ops.flock.export, filepath=str(path)) for _ in range(2))
            measured = f"{taken / baking:.1f}× the bake's {baking:.2f} s, {path.stat().st_size / 1e6:,.0f} MB"
            rows.append((f"{label}, {name}", measured, f"{allowed}×" + case.usd_bound * (label == "USD")))
    return rows


def measure(case: Case) -> str:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    install_in_clean_profile()
    import bpy

    exporting, formats, size = (
        importlib.import_module(f"{MODULE}.blender.export.{name}") for name in ("exporting", "formats", "size")
    )
    fresh_scene()
    flight: Any = circling(case.count, case.frames)
    for first, activity in ((2, "LANDING"), (6, "PERCHED")):
        flight.state[first:, : case.landers] = importlib.import_module(f"{MODULE}.flight.arrays").Activity[activity]
    seconds_to_write(flight, "INSTANCES")
    format = next(known for known in formats.FORMATS.values() if f".{case.suffix}" in known.suffixes)
    plan = exporting.plan_export(bpy.context.scene, format, True, True, case.instancer)
    with tempfile.TemporaryDirectory() as folder:
        path, began = Path(folder, f"flock.{case.suffix}"), time.process_time()
        bpy.ops.flock.export(filepath=str(path), point_instancer=case.instancer)
        seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        written, foreseen = path.stat().st_size / 1e6, size.file_bytes(plan, path) / 1e6
    return f"{seconds:.0f} s, {peak:.1f} GB, {written:,.0f} MB (estimated: {foreseen:,.0f} MB)"


def run() -> Iterator[Row]:
    for ordinary in ORDINARY:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield from pool.submit(against_the_bake, ordinary).result()
    for case in CASES:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            landing = f", {case.landers:,} landing" * bool(case.landers)
            name = f"{case.label}, {case.count:,} boids × {case.frames} frames{landing}"
            yield name, pool.submit(measure, case).result(), case.bound
