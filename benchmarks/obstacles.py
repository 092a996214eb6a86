"""5,000 bats through a city of 500,000 triangles, and the same take in open sky."""

import resource
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from flock_addon import parse_shot
from flock_addon.solver.collision.bodies import still_sets
from flock_addon.take import finish, flying

from .timing import Row, seconds_for

BLOCKS, PITCH, BLOCK_WIDTH, PANES = 20, 30, 18, 11
GROUND = [[-5000, -5000, 0], [5000, -5000, 0], [5000, 5000, 0], [-5000, 5000, 0]]


def building(centre: np.ndarray, height: float, random: np.random.Generator) -> dict[str, Any]:
    """Six sides of uneven panes."""
    u, v = np.meshgrid(*[np.linspace(-1, 1, PANES + 1)] * 2)
    relief = 1 + np.pad(random.uniform(-0.02, 0.02, (PANES - 1,) * 2), 1)
    sides = [np.roll([sign * relief, sign * v, u], axis, axis=0) for axis in range(3) for sign in (-1, 1)]
    del sides[4]  # no floor
    vertices = np.concatenate([side.reshape(3, -1).T for side in sides]) * [
        BLOCK_WIDTH / 2,
        BLOCK_WIDTH / 2,
        height / 2,
    ]
    corner = np.arange((PANES + 1) ** 2).reshape(PANES + 1, -1)[:-1, :-1].reshape(-1, 1)
    quads = corner + [0, PANES + 1, PANES + 2, 1]
    faces = np.concatenate([quads + side * (PANES + 1) ** 2 for side in range(len(sides))])
    return {"vertices": vertices, "faces": faces, "location": [*centre, height / 2]}


def city_shot(frames: int) -> dict[str, Any]:
    random = np.random.default_rng(1)
    centres = (np.indices((BLOCKS + 1, BLOCKS)).reshape(2, -1).T - BLOCKS // 2 + 0.5) * PITCH
    obstacles = [building(centre, random.uniform(15, 45), random) for centre in centres]
    emitter = {"count": 5000, "location": [-60, 0, 7], "size": [4, 8, 8], "direction": [1, 0, 0], "frame_end": 145}
    return {
        "frame_end": frames,
        "flocks": [{"species": "bat", "emitters": [emitter]}],
        "goals": [{"location": [60, 60, 7], "radius": 4}],
        "obstacles": [*obstacles, {"vertices": GROUND, "faces": [[0, 1, 2, 3]]}],
    }


def run() -> Iterator[Row]:
    data = city_shot(6)
    triangles = sum(2 * len(obstacle["faces"]) for obstacle in data["obstacles"])
    began = time.perf_counter()
    finish(flying(parse_shot(data)))
    yield f"Preparing {triangles:,} triangles and the route", f"{time.perf_counter() - began:.1f} s", "15 s"
    yield "The same again, unchanged", f"{seconds_for(data):.2f} s", ""
    data = city_shot(400)
    takes = []
    for _ in range(2):
        still_sets.items.clear()
        seconds_for(city_shot(6))
        takes.append((seconds_for(data), seconds_for(data | {"seed": 2}), seconds_for(data | {"obstacles": []})))
    first, later, sky = np.min(takes, axis=0)
    yield "5,000 bats × 400 frames in it, against open sky", f"{first / sky:.1f}× ({first:.1f} s; {sky:.1f} s)", "3×"
    yield "The next take, with another seed", f"{later / sky:.1f}×", "3×"
    yield "Peak memory of the process", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB", "2 GB"
