"""A million boids, and the layouts that make a neighbour search fall off a cliff."""

import tracemalloc
from collections.abc import Iterator

from flock_addon import parse_shot
from flock_addon.solver.simulation import Simulation

from .timing import Row, microseconds_per_boid_frame, seconds_for, side_for, starlings

COUNT, FRAMES = 100_000, 24


def working_bytes_per_boid(count: int) -> float:
    tracemalloc.start()
    for _ in Simulation(parse_shot(starlings(count, 5))).frames():
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / count


def pigeons_over_a_square(is_perched: bool, restlessness: float = 0) -> float:
    """Microseconds for a boid in each further frame, so without finding the seats."""
    square = {"vertices": [[x, y, 0] for x in (-40, 40) for y in (-40, 40)], "faces": [[0, 2, 3, 1]]}
    flock = {"species": "pigeon", "emitters": [{"count": 5000, "location": [0, 0, 20], "size": [60, 60, 10]}]}
    perches = [square | {"start_perched": True, "restlessness": restlessness}] * is_perched
    shot = {"flocks": [flock], "obstacles": [square], "perches": perches}
    short, long = (seconds_for(shot | {"frame_end": frames}, 2) for frames in (24, 264))
    return (long - short) * 1e6 / (5000 * 240)


def run() -> Iterator[Row]:
    even = microseconds_per_boid_frame(starlings(COUNT, FRAMES), 2)
    million = microseconds_per_boid_frame(starlings(10 * COUNT, FRAMES))
    yield "Cost per boid at 1,000,000, against 100,000", f"{million / even:.2f}× ({million:.2f} µs)", "1.5×"
    yield "Working memory at 1,000,000", f"{working_bytes_per_boid(10 * COUNT):.0f} B a boid", "1,000 B"

    half, sheet = {"count": COUNT // 2, "size": [side_for(COUNT // 2)] * 3}, (COUNT * side_for(1) ** 2) ** 0.5
    apart = starlings(COUNT, FRAMES, half, half | {"location": [10_000, 0, 0]})
    apart["volumes"].append(apart["volumes"][0] | {"location": [10_000, 0, 0]})
    flat = starlings(COUNT, FRAMES, {"size": [sheet, sheet, 0]}) | {"volumes": [{"size": [sheet + 100] * 3}]}
    layouts = {
        "100,000 from one point": starlings(COUNT, FRAMES, {"size": [0, 0, 0], "direction": [0, 0, 0]}),
        "Two groups of 50,000, 10 km apart": apart,
        "100,000 in a flat sheet": flat,
    }
    for name, data in layouts.items():
        yield f"{name}, against the even case", f"{microseconds_per_boid_frame(data, 2) / even:.2f}×", "3×"

    few = {"count": 1000, "size": [side_for(1000)] * 3}
    waiting = starlings(COUNT, 240, few, {"frame_start": 1000})
    extra = seconds_for(waiting, 2) - seconds_for(starlings(COUNT, 240, few), 2)
    yield "An unborn boid, its row in the flight included", f"{extra * 1e6 / (COUNT * 240):.3f} µs a frame", ""

    flying = pigeons_over_a_square(is_perched=False)
    for label, restlessness in (("A perched pigeon", 0), ("One that walks and pecks", 1)):
        cost = pigeons_over_a_square(is_perched=True, restlessness=restlessness)
        yield f"{label}, against one in flight", f"{cost / flying:.2f}× ({cost:.2f} µs; {flying:.2f} µs)", ""
