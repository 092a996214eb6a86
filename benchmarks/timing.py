"""The shots that are timed, and how."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flock_addon import parse_shot
from flock_addon.take import finish, flying

SHOTS = Path(__file__).parent.parent / "tests" / "shots"
CUBIC_METRES_PER_BOID = 2
Row = tuple[str, str, str]


def side_for(count: int) -> float:
    return (count * CUBIC_METRES_PER_BOID) ** (1 / 3)


def box(middle: Sequence[float], size: Sequence[float]) -> dict[str, Any]:
    faces = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    return {"vertices": (middle + (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size).tolist(), "faces": faces}


def starlings(count: int, frames: int, *emitters: dict[str, Any]) -> dict[str, Any]:
    """The preset as shipped, in a volume, with every rule on."""
    side = side_for(count)
    even = {"count": count, "size": [side] * 3, "direction": [1, 0, 0]}
    flock = {"species": "starling", "emitters": [even | emitter for emitter in emitters or [{}]]}
    return {"frame_end": frames, "flocks": [flock], "volumes": [{"size": [side + 100, side + 100, side + 40]}]}


def seconds_for(data: dict[str, Any], runs: int = 1) -> float:
    """The best of some whole takes: births and storing the flight are included."""
    shot, times = parse_shot(data), []
    for _ in range(runs):
        began = time.perf_counter()
        finish(flying(shot))
        times.append(time.perf_counter() - began)
    return min(times)


def microseconds_per_boid_frame(data: dict[str, Any], runs: int = 1) -> float:
    shot = parse_shot(data)
    return seconds_for(data, runs) * 1e6 / (shot.boid_count * shot.frame_count)
