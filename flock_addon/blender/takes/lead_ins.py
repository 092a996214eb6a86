"""The frames before a take's first, which a Time Offset that delays the flock brings onto the timeline."""

import numpy as np
from bpy.types import Object, Scene

from ...errors import FlockError
from ...extending import flying_back
from ...flight.arrays import BYTES_PER_BOID_FRAME, Flight
from ...flight.wings import ABSENT, Moment
from ...memory import require_memory
from ...shot.model import MAX_LEAD_IN_SECONDS, Shot
from ...take import Job
from ..bake.locked import LockedFrames
from ..scene.timeline import lead_in
from ..units import metres_per_unit


def lengths_of(scene: Scene, flocks: list[Object], shot: Shot, locked: dict[Object, LockedFrames]) -> list[int]:
    """The frames of each flock's lead-in. Under a lock, a flock keeps the length that it has."""
    lengths = [locked[flock].info.lead_in if flock in locked else lead_in(scene, flock) for flock in flocks]
    for flock, settings, length in zip(flocks, shot.flocks, lengths, strict=True):
        if length > MAX_LEAD_IN_SECONDS * shot.fps:
            raise FlockError(f"The Time Offset of '{flock.name}' delays it by over an hour; lower that")
        what = f"The {length:,} frames by which '{flock.name}' is delayed"
        require_memory(3 * settings.count * length * BYTES_PER_BOID_FRAME, what, "Lower its Time Offset")
    return lengths


def flying_lead_ins(
    scene: Scene,
    flocks: list[Object],
    shot: Shot,
    flight: Flight,
    locked: dict[Object, LockedFrames],
    lengths: list[int],
) -> Job[dict[Object, Flight]]:
    lead_ins = {}
    for index, (flock, length) in enumerate(zip(flocks, lengths, strict=True)):
        if not length or not len(columns := np.flatnonzero(flight.flock == index)):
            continue
        start = flight.of(columns, slice(round(flight.fps) + 3))
        if flock in locked:
            rows, first = locked[flock].rows.head[:length], flight.frame_start - length
            lead_ins[flock] = flight_of(rows, start.size, flight.fps, first, metres_per_unit(scene))
        else:
            start.alive[0] &= _were_flying(shot, index)
            lead_ins[flock] = yield from flying_back(shot, index, start, length)
    return lead_ins


def flight_of(rows: Moment, sizes: np.ndarray, fps: float, first: int, metres: float) -> Flight:
    """A Flight made from stored rows."""
    alive, state = rows.state != ABSENT, np.maximum(rows.state, 0).astype(np.uint8)
    flock = np.zeros(len(sizes), np.int32)
    return Flight(rows.positions * np.float32(metres), rows.rotations, alive, state, flock, sizes, fps, first, ())


def _were_flying(shot: Shot, index: int) -> np.ndarray:
    """Flags the boids that fly in the lead-in: all but a burst or stream that begins with the take."""
    flock = shot.flocks[index]
    earlier = [
        emitter.frame_start is None or emitter.frame_start < shot.frame_start or flock.preroll > 0
        for emitter in flock.emitters
    ]
    return np.repeat(earlier, [emitter.count for emitter in flock.emitters])
