"""Running a shot to its end, into memory or into a file."""

import shutil
from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np

from . import memory
from .adjusting.adjusted import adjusting_take
from .files import AnyPath, replacing
from .flight.arrays import ARRAYS, BYTES_PER_BOID_FRAME, Flight, Frame, Rows
from .flight.file import FlightWriter, save_flight
from .parallel import using_threads
from .resumable_task import Job, Result
from .shot.model import Shot
from .solver.resume.retake.retaking import LastTake, retaking
from .solver.simulation import Simulation

Progress = Callable[[float], object]
WORKING_BYTES_PER_BOID = 1000


def simulate(shot: Shot, *, progress: Progress | None = None, threads: int | None = None) -> Flight:
    """Flies a shot. `progress` is called with the share done; raising from it cancels.

    The take is the same with any number of `threads`.
    """
    with using_threads(threads):
        return finish(flying_adjusted(shot), progress)


def finish(job: Job[Result], progress: Progress | None = None) -> Result:
    try:
        with memory.running_out_explained():
            while True:
                share = next(job)
                if progress:
                    progress(share)
    except StopIteration as stop:
        return stop.value
    finally:
        job.close()


def within(job: Job[Result], start: float, end: float, tell: Progress | None = None) -> Job[Result]:
    """The job as one stretch of a longer one's progress."""
    with closing(job):
        try:
            while True:
                share = start + (end - start) * next(job)
                if tell:
                    tell(share)
                yield share
        except StopIteration as stop:
            return stop.value


def require_memory(shot: Shot, bytes_per_boid_frame: int, advice: str) -> None:
    needed = shot.boid_count * (shot.frame_count * bytes_per_boid_frame + WORKING_BYTES_PER_BOID)
    memory.require_memory(needed, _size_of(shot), advice)


def _size_of(shot: Shot) -> str:
    return f"{shot.boid_count:,} boids × {shot.frame_count:,} frames"


def flying_adjusted(shot: Shot) -> Job[Flight]:
    """With its pins and nudges."""
    share = 0.9 if shot.pins or shot.nudges else 1
    take = yield from within(flying(shot), 0, share)
    return (yield from within(adjusting_take(shot, take), share, 1)).flight


def flying(shot: Shot, simulation: Simulation | None = None, last: LastTake | None = None) -> Job[Flight]:
    """The take, before any pin or nudge.

    What still holds of the `last` take is not flown again, and this one is left there for the next.
    """
    require_memory(shot, BYTES_PER_BOID_FRAME, "Lower the count or frame_end, or use the command line")
    recorder = Recorder(simulation := simulation or Simulation(shot))
    for frame in simulation.frames(partial(retaking, last=last)):
        if frame:
            recorder.add(frame)
        yield simulation.progress
    return recorder.flight()


class Recorder:
    """Gathers a simulation's frames into a Flight."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation, self.cast, self.count = simulation, simulation.cast(), 0
        self.rows, frames = Rows(self.cast), simulation.shot.frame_count
        self.arrays = [np.empty((frames, *a.shape), a.dtype) for a in (getattr(self.rows, name) for name in ARRAYS)]

    def add(self, frame: Frame) -> None:
        self.rows.update(frame)
        for name, array in zip(ARRAYS, self.arrays, strict=True):
            array[self.count] = getattr(self.rows, name)
        self.count += 1

    def flight(self) -> Flight:
        shot, (positions, rotations, alive, state) = self.simulation.shot, self.arrays
        about = shot.fps, shot.frame_start, self.simulation.warnings, self.rows.overrides(shot.frame_start)
        return Flight(positions, rotations, alive, state, self.cast.flock, self.cast.size, *about)


def flying_to_file(shot: Shot, path: AnyPath) -> Job[tuple[str, ...]]:
    """With no pin or nudge, it is held one frame at a time, so it may be larger than memory. Returns the warnings."""
    if shot.pins or shot.nudges:
        save_flight(flight := (yield from flying_adjusted(shot)), path)
        return flight.warnings
    require_memory(shot, 0, "Lower the count")
    with replacing(path) as draft:
        needed = shot.boid_count * shot.frame_count * FlightWriter.DISK_BYTES_PER_BOID_FRAME
        advice = "A flight that large fits neither in memory nor on this disk; lower the count or frame_end"
        memory.require_room(needed, shutil.disk_usage(draft.parent).free, "disk", _size_of(shot), advice)
        simulation = Simulation(shot)
        cast = simulation.cast()
        rows = Rows(cast)
        with FlightWriter(draft, shot.frame_count, rows) as writer:
            for frame in simulation.frames(retaking):
                if frame:
                    rows.update(frame)
                    writer.add_row()
                yield simulation.progress
            writer.finish(cast, shot.fps, shot.frame_start, simulation.warnings)
    return simulation.warnings
