"""Flying groups of flocks at the same time: the largest here, and others in processes where that saves time."""

import time
from collections.abc import Iterator
from contextlib import suppress

from ....errors import FlockError
from ....memory import free_memory
from ....parallel import thread_count
from ....processes import BYTES_PER_TRIANGLE, WORKER_BYTES, Workers
from ....shot.model import Shot
from ...clock import STEPS_PER_SECOND
from ...simulation import Simulation
from .trace import Traces, bytes_to_trace, tracing

# Rough seconds on one core. Only their ratios matter.
STEP_COST, BOID_STEP_COST, AMONG_OBSTACLES = 1e-3, 2e-6, 2.5
START_COST, TRIANGLE_COST = 0.7, 1e-5  # a new process loads numpy, and prepares the set again
POLL_SECONDS = 0.1


def shared_out(shot: Shot, groups: list[Traces]) -> tuple[list[Traces], list[list[Traces]]]:
    """Those to fly here, and those for each other process."""
    triangles = sum(obstacle.triangle_count for obstacle in shot.obstacles)
    most = thread_count()
    if len(groups) > 1 and most > 1:
        most = min(
            most,
            1 + int(free_memory() / 2 / (WORKER_BYTES + BYTES_PER_TRIANGLE * triangles + 2 * bytes_to_trace(shot))),
        )
    loads = [0.0] + [START_COST + TRIANGLE_COST * triangles] * (most - 1)
    shares: list[list[Traces]] = [[] for _ in loads]
    for group in sorted(groups, key=lambda traces: -_cost(shot, traces)):
        least = loads.index(min(loads))
        shares[least].append(group)
        loads[least] += _cost(shot, group)
    return shares[0], [share for share in shares[1:] if share]


def _cost(shot: Shot, group: Traces) -> float:
    cost = 0.0
    for index, trace in group.items():
        flock, seconds = shot.flocks[index], (shot.frame_end + 1 - trace.next_frame) / shot.fps
        seconds += flock.preroll * (trace.next_frame == shot.frame_start)
        cost += seconds * STEPS_PER_SECOND * (STEP_COST + BOID_STEP_COST * flock.count)
    return cost * (AMONG_OBSTACLES if shot.obstacles else 1)


def flying_apart(simulation: Simulation, groups: list[Traces]) -> Iterator[float]:
    """Yields the share done."""
    shot = simulation.shot
    here, elsewhere = shared_out(shot, _unfinished(shot, groups))
    # Whatever stops a process, its flocks are then flown here, where a fault of the shot's own shows again.
    with suppress(FlockError):
        if elsewhere:
            yield from _flying_with_workers(simulation, here, elsewhere)
    yield from _flying_here(simulation, _unfinished(shot, groups))


def _unfinished(shot: Shot, groups: list[Traces]) -> list[Traces]:
    return [group for group in groups if any(trace.next_frame <= shot.frame_end for trace in group.values())]


def _flying_here(simulation: Simulation, groups: list[Traces]) -> Iterator[float]:
    for done, group in enumerate(groups):
        first = min(trace.snapshots[trace.next_frame].step for trace in group.values())
        for step in tracing(simulation, group):
            yield (done + (step - first) / max(simulation.model.last_step - first, 1)) / len(groups)


def _flying_with_workers(simulation: Simulation, here: list[Traces], elsewhere: list[list[Traces]]) -> Iterator[float]:
    calls = [([{at: trace.last_snapshot() for at, trace in group.items()} for group in share],) for share in elsewhere]

    def waiting(workers: Workers) -> Iterator[float]:
        for share, results in zip(elsewhere, (yield from workers.running_apart(_flown, calls)), strict=True):
            for group, result in zip(share, results, strict=True):
                for index, trace in group.items():
                    trace.extend(result[index])

    with Workers(simulation.shot, len(calls)) as workers:
        others, polled = waiting(workers), -POLL_SECONDS
        for done in _flying_here(simulation, here):
            if time.monotonic() - polled > POLL_SECONDS:
                next(others, None)
                polled = time.monotonic()
            yield done
        yield from (1.0 for _ in others)


def _flown(shot: Shot, groups: list[Traces]) -> list[Traces]:
    for _ in _flying_here(Simulation(shot), groups):
        pass
    return groups
