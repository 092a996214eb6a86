"""500 bats for 250 frames among 5,000 instances of a tree of 20,000 triangles, baked in Blender."""

import importlib
import json
import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scripts.clean_profile import MODULE, install_in_clean_profile

from .timing import Row

ROWS, COLUMNS, PITCH = 50, 100, 7
BRANCHES, LEAVES = 24, 7000
GROUND = [[-2000, -2000, 0], [2000, -2000, 0], [2000, 2000, 0], [-2000, 2000, 0]]


def limb(start: np.ndarray, end: np.ndarray, radius: float, rings: int, sides: int) -> np.ndarray:
    """Quad × corner × axis."""
    left = np.cross(end - start, [0.1, 1, 0])
    left, up = (axis / np.linalg.norm(axis) for axis in (left, np.cross(end - start, left)))
    along, angle = np.linspace(0, 1, rings + 1)[:, None, None], np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    grid = start + (end - start) * along + (left * np.cos(angle) + up * np.sin(angle)) * radius * (1 - 0.8 * along)
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2).reshape(-1, 4, 3)


def tree(random: np.random.Generator) -> dict[str, Any]:
    """11 m high and 6 m across: a trunk, branches, and leaves round their ends."""
    heights, angles = random.uniform(4, 9, BRANCHES), np.arange(BRANCHES) * 2.4
    roots = heights[:, None] * [0, 0, 1]
    tips = roots + np.c_[np.cos(angles), np.sin(angles), np.full(BRANCHES, 0.5)] * (3.6 - heights[:, None] / 4)
    wood = [limb(np.zeros(3), np.array([0, 0, 11]), 0.35, 30, 20)]
    wood += [limb(root, tip, 0.1, 10, 10) for root, tip in zip(roots, tips, strict=True)]
    centres = tips[random.integers(BRANCHES, size=LEAVES)] + random.normal(0, 0.4, (LEAVES, 3))
    a, b = random.normal(0, 0.06, (2, LEAVES, 3))
    quads = np.concatenate([*wood, centres[:, None] + np.stack([a, b, -a, -b], axis=1)])
    return {"vertices": quads.reshape(-1, 3).tolist(), "faces": np.arange(4 * len(quads)).reshape(-1, 4).tolist()}


def scattered(random: np.random.Generator) -> np.ndarray:
    """Each turned, leaning and unevenly scaled; half are mirrored."""
    count = ROWS * COLUMNS
    spots = (np.indices((COLUMNS, ROWS)).reshape(2, -1).T - [COLUMNS / 2, ROWS / 2] + 0.5) * PITCH
    matrices = np.zeros((count, 3, 4))
    matrices[:, :2, 3] = spots + random.uniform(-2.5, 2.5, (count, 2))
    angle, up = random.uniform(0, 2 * np.pi, count), np.c_[random.normal(0, 0.05, (count, 2)), np.ones(count)]
    left = np.cross(up, np.c_[np.cos(angle), np.sin(angle), np.zeros(count)])
    axes = np.stack([np.cross(left, up), left * random.choice([-1, 1], (count, 1)), up], axis=2)
    matrices[:, :, :3] = axes / np.linalg.norm(axes, axis=1, keepdims=True) * random.uniform(0.8, 1.25, (count, 1, 3))
    return matrices


def forest_shots() -> dict[str, dict[str, Any]]:
    random = np.random.default_rng(1)
    trees = tree(random) | {"name": "Trees", "instances": scattered(random).tolist()}
    obstacles = [trees, {"name": "Ground", "vertices": GROUND, "faces": [[0, 1, 2, 3]]}]

    def shot(emitter: dict[str, Any], **more: Any) -> dict[str, Any]:
        flock = {"species": "bat", "emitters": [{"count": 500, "direction": [1, 0, 0]} | emitter]}
        return {"frame_end": 250, "flocks": [flock], "obstacles": obstacles} | more

    stream = {"location": [-300, 0, 4], "size": [6, 10, 5], "frame_end": 48}
    return {
        "A stream, to a goal 700 m off beyond the forest": shot(stream, goals=[{"location": [400, 0, 4], "radius": 4}]),
        "Spread through all of it, with no goal": shot({"location": [0, 0, 6], "size": [650, 320, 8]}),
    }


def run() -> Iterator[Row]:
    install_in_clean_profile()
    import bpy

    prepared = importlib.import_module(f"{MODULE}.solver.collision.bodies").still_sets
    for name, data in forest_shots().items():
        bpy.ops.wm.read_homefile(use_empty=True)
        prepared.items.clear()
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "forest.json")).write_text(json.dumps(data))
            bpy.ops.flock.import_shot(filepath=str(path))
        began, used = time.perf_counter(), time.process_time()
        bpy.ops.flock.bake()
        yield name, f"{time.perf_counter() - began:.0f} s ({time.process_time() - used:.0f} s of CPU)", "60 s"
    yield "Peak memory of the process", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB", "3 GB"
