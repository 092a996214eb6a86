"""One flock's take, with states from which it can be flown on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ....shot.model import Shot
from ...perception.other_flocks import box_of
from ...simulation import Simulation
from ...state import Shown, State
from ..snapshot import Snapshot, state_of

SNAPSHOT_FRAMES = 24
BYTES_PER_BOID_FRAME, BYTES_PER_FLOCK_FRAME = 60, 2500  # snapshots included


@dataclass
class Trace:
    snapshots: dict[int, Snapshot]  # by the frame that comes next
    shown: dict[int, Shown] = field(default_factory=dict)  # by frame
    boxes: dict[int, np.ndarray] = field(default_factory=dict)  # by step: where other flocks would see it
    passed: dict[int, np.ndarray] = field(default_factory=dict)  # by step: who flew on from a goal
    winners: dict[int, frozenset[str]] = field(default_factory=dict)  # by step

    @property
    def next_frame(self) -> int:
        return max(self.snapshots)

    def before(self, frame: int) -> "Trace":
        """Up to the snapshot for that frame."""
        step = self.snapshots[frame].step
        by_step: list[dict[int, Any]] = [self.boxes, self.passed, self.winners]
        return Trace(
            {at: snapshot for at, snapshot in self.snapshots.items() if at <= frame},
            {at: shown for at, shown in self.shown.items() if at < frame},
            *({at: value for at, value in kept.items() if at <= step} for kept in by_step),
        )

    def last_snapshot(self) -> "Trace":
        return Trace({self.next_frame: self.snapshots[self.next_frame]})

    def extend(self, later: "Trace") -> None:
        for name, kept in vars(self).items():
            kept |= getattr(later, name)


Traces = dict[int, Trace]  # by the flock's index


def bytes_to_trace(shot: Shot) -> int:
    return shot.frame_count * (shot.boid_count * BYTES_PER_BOID_FRAME + len(shot.flocks) * BYTES_PER_FLOCK_FRAME)


def cut_to(traces: Traces, time: float, foresees: bool = True) -> Traces:
    """Each up to the last snapshot that all have, and that nothing after this time can have touched."""
    frames = [
        {at for at, snapshot in trace.snapshots.items() if (snapshot.foresight if foresees else snapshot.step) <= time}
        | {min(trace.snapshots)}
        for trace in traces.values()
    ]
    return {index: trace.before(max(set.intersection(*frames))) for index, trace in traces.items()}


def tracing(like: Simulation, traces: Traces) -> Iterator[int]:
    """Flies these flocks on from their last snapshots as if there were no others, and yields each step's number."""
    shot, model, frame = like.shot, like.model, min(trace.next_frame for trace in traces.values())
    starts = {index: trace.snapshots[frame] for index, trace in traces.items()}
    simulation = like.fork(state_of(model, starts))
    simulation.flying, flown = set(traces), [model.flocks[index] for index in traces]
    for flock in flown:
        flock.warnings.clear()
        flock.warnings |= dict.fromkeys((*flock.first_warnings, *starts[flock.index].warnings))
        simulation.passed[flock.index] = traces[flock.index].passed
        simulation.winners[flock.index] = traces[flock.index].winners
    if len(shot.flocks) > 1:
        _note_boxes(simulation.state, traces)
    for is_frame in simulation.steps():
        state = simulation.state
        if len(shot.flocks) > 1:
            _note_boxes(state, traces)
        for flock in flown if is_frame else ():
            trace, now = traces[flock.index], state.flocks[flock.index]
            trace.shown[state.frame - 1] = replace(now.shown, position=now.shown.position.astype(np.float32))
            if (state.frame - shot.frame_start) % SNAPSHOT_FRAMES == 0 or state.frame > shot.frame_end:
                foresight = max(flock.clock.furthest_read, starts[flock.index].foresight, state.step + 1)
                arisen = tuple(text for text in flock.warnings if text not in flock.first_warnings)
                trace.snapshots[state.frame] = Snapshot(state.step, state.frame, now, foresight, arisen)
        yield state.step


def _note_boxes(state: State, traces: Traces) -> None:
    for index, trace in traces.items():
        trace.boxes[state.step] = box_of(state.flocks[index].boids)
