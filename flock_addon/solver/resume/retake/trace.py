"""One flock's take, with states from which it can be flown on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ....shot.model import Shot
from ...perception.other_flocks import box_of
from ...simulation import Simulation
from ...state import FlockState, Shown, State

BOOKMARK_FRAMES = 24
BYTES_PER_BOID_FRAME, BYTES_PER_FLOCK_FRAME = 60, 2500  # bookmarks included


class Bookmark(NamedTuple):
    step: int
    state: FlockState
    foresight: float  # the latest time whose keys it depends on
    warnings: tuple[str, ...] = ()  # those that arose in flight


@dataclass
class Trace:
    bookmarks: dict[int, Bookmark]  # by the frame that comes next
    shown: dict[int, Shown] = field(default_factory=dict)  # by frame
    boxes: dict[int, np.ndarray] = field(default_factory=dict)  # by step: where other flocks would see it
    passed: dict[int, np.ndarray] = field(default_factory=dict)  # by step: who flew on from a goal

    @property
    def next_frame(self) -> int:
        return max(self.bookmarks)

    def before(self, frame: int) -> "Trace":
        """Up to the bookmark for that frame."""
        step = self.bookmarks[frame].step
        return Trace(
            {at: own for at, own in self.bookmarks.items() if at <= frame},
            {at: own for at, own in self.shown.items() if at < frame},
            *({at: own for at, own in kept.items() if at <= step} for kept in (self.boxes, self.passed)),
        )

    def last_bookmark(self) -> "Trace":
        return Trace({self.next_frame: self.bookmarks[self.next_frame]})

    def extend(self, later: "Trace") -> None:
        for name, kept in vars(self).items():
            kept |= getattr(later, name)


Traces = dict[int, Trace]  # by the flock's index


def bytes_to_trace(shot: Shot) -> int:
    return shot.frame_count * (shot.boid_count * BYTES_PER_BOID_FRAME + len(shot.flocks) * BYTES_PER_FLOCK_FRAME)


def cut_to(traces: Traces, time: float, foresees: bool = True) -> Traces:
    """Each up to the last bookmark that all have, and that nothing after this time can have touched."""
    frames = [
        {at for at, own in trace.bookmarks.items() if (own.foresight if foresees else own.step) <= time}
        | {min(trace.bookmarks)}
        for trace in traces.values()
    ]
    return {index: trace.before(max(set.intersection(*frames))) for index, trace in traces.items()}


def tracing(like: Simulation, traces: Traces) -> Iterator[int]:
    """Flies these flocks on from their last bookmarks as if there were no others, and yields each step's number."""
    shot, model, simulation = like.shot, like.model, Simulation(like.shot, like)
    frame = min(trace.next_frame for trace in traces.values())
    marks = {index: trace.bookmarks[frame] for index, trace in traces.items()}
    flocks = [marks[at].state if at in marks else idle for at, idle in enumerate(simulation.state.flocks)]
    simulation.state = State(max(own.step for own in marks.values()), frame, tuple(flocks))
    simulation.flying, flown = set(traces), [model.flocks[index] for index in traces]
    for own in flown:
        own.warnings.clear()
        own.warnings |= dict.fromkeys((*own.first_warnings, *marks[own.index].warnings))
        simulation.passed[own.index] = traces[own.index].passed
    if len(shot.flocks) > 1:
        _note_boxes(simulation.state, traces)
    for is_frame in simulation.steps():
        state = simulation.state
        if len(shot.flocks) > 1:
            _note_boxes(state, traces)
        for own in flown if is_frame else ():
            trace, now = traces[own.index], state.flocks[own.index]
            trace.shown[state.frame - 1] = replace(now.shown, position=now.shown.position.astype(np.float32))
            if (state.frame - shot.frame_start) % BOOKMARK_FRAMES == 0 or state.frame > shot.frame_end:
                foresight = max(own.clock.furthest_read, marks[own.index].foresight, state.step + 1)
                arisen = tuple(text for text in own.warnings if text not in own.first_warnings)
                trace.bookmarks[state.frame] = Bookmark(state.step, now, foresight, arisen)
        yield state.step


def _note_boxes(state: State, traces: Traces) -> None:
    for index, trace in traces.items():
        trace.boxes[state.step] = box_of(state.flocks[index].boids)
