"""A take being flown for the preview, one step of the solver at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...adjusting.adjusted import adjusting_take
from ...adjusting.locked import Locked
from ...adjusting.pinning import Unreachable
from ...flight.arrays import Flight
from ...shot.model import Shot
from ...solver.resume.retake.retaking import LastTake, retaking
from ...solver.simulation import Simulation
from ...take import Recorder
from .cache import Snapshot, Take

ROUTING_SECONDS = 0.02  # at a time


class Run:
    """The frames come as they are flown, and once more when pins and nudges have changed them."""

    def __init__(self, simulation: Simulation, last: LastTake | None = None, locked: Locked | None = None) -> None:
        simulation.patience, self._last, self._locked = ROUTING_SECONDS, last, locked
        self.simulation, self.take = simulation, Take(simulation.shot, simulation.cast())
        self.unadjusted: Flight | None = None  # kept only if there are pins or nudges
        self.unshown: dict[int, Snapshot] = {}
        self.warnings: tuple[str, ...] = ()
        self.refusal = ""  # of a pin
        self.steps = self._flying()

    @property
    def has_flown(self) -> bool:
        """Whether it is past any pre-roll and locked frames."""
        return self.simulation.step_reached > self.simulation.model.frame_times[0]

    def adjust(self, shot: Shot) -> None:
        """Gives the unadjusted take this shot's pins and nudges, with no new flight."""
        self.steps = self._adjusting(shot)

    def _flying(self) -> Iterator[float]:
        shot, numbers = self.simulation.shot, iter(self.take.frames)
        is_adjusted = shot.pins or shot.nudges or (self._locked and len(self._locked.columns))
        recorder = Recorder(self.simulation) if is_adjusted else None
        for frame in self.simulation.frames(partial(retaking, last=self._last, streams=True)):
            if frame:
                self.unshown[next(numbers)] = self.take.snapshot(frame)
                if recorder:
                    recorder.add(frame)
            yield 0
        self.warnings = self.simulation.warnings
        if recorder:
            self.unadjusted = recorder.flight()
            yield from self._adjusting(shot)

    def _adjusting(self, shot: Shot) -> Iterator[float]:
        assert self.unadjusted
        try:
            adjusted, self.refusal = (yield from adjusting_take(shot, self.unadjusted, self._locked)), ""
        except Unreachable as error:  # the artist may be dragging it, so the flock stays in view
            self.refusal = str(error)
            adjusted = yield from adjusting_take(replace(shot, pins=()), self.unadjusted, self._locked)
        self.unshown, self.warnings = self.take.snapshots(adjusted.flight), adjusted.flight.warnings
        self.take.pinned = np.flatnonzero(np.isin(self.take.columns, list(adjusted.pinned.values())))
