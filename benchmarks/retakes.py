"""Flying flocks side by side, and flying only what changed."""

import time
from collections.abc import Iterator
from typing import Any

from flock_addon import parse_shot
from flock_addon.parallel import using_threads
from flock_addon.solver.resume.retake.retaking import LastTake
from flock_addon.take import finish, flying

from .timing import Row

FLOCKS, COUNT, FRAMES = 4, 2000, 250


def shot(first_speed: float = 7, goal_y: float = 0) -> dict[str, Any]:
    """Each flock circles a goal of its own, which starts to move on frame 200."""
    flocks, goals = [], []
    for at in range(FLOCKS):
        emitter = {"count": COUNT, "location": [500 * at, 0, 10], "size": [16, 16, 16]}
        flocks.append({"name": str(at), "speed": 7 if at else first_speed, "emitters": [emitter]})
        keys = {"200": [500 * at + 40, 0, 10], "250": [500 * at + 50, goal_y, 10]}
        goals.append({"flocks": [str(at)], "location": keys, "radius": 8, "on_arrival": "circle"})
    return {"frame_end": FRAMES, "flocks": flocks, "goals": goals}


def seconds(data: dict[str, Any], last: LastTake | None = None, threads: int | None = None) -> float:
    began = time.perf_counter()
    with using_threads(threads):
        finish(flying(parse_shot(data), None, last))
    return time.perf_counter() - began


def run() -> Iterator[Row]:
    whole, last = seconds(shot(), threads=1), LastTake()
    yield f"{FLOCKS} flocks of {COUNT:,} bats, {FRAMES} frames, on one core", f"{whole:.1f} s", ""
    changes = {
        "The same, side by side": shot(),
        "Again, with one flock changed": shot(8),
        "Again, with every goal changed after frame 200": shot(8, 10),
        "Again, with nothing changed": shot(8, 10),
    }
    for label, data in changes.items():
        retake = seconds(data, last)
        yield label, f"{retake / whole:.2f}× ({retake:.1f} s)", ""
