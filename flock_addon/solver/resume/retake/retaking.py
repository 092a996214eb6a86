"""A take made of what is still true of the last one, and new flight for the rest. It equals one flown afresh."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....flight.arrays import Frame
from ....memory import SMALL, free_memory
from ...simulation import Simulation
from ..snapshot import Snapshot, state_of
from .apart import flying_apart, shared_out
from .groups import Pair, first_meeting, groups_of, likely_to_meet, reaches, tied
from .inputs import Inputs
from .trace import Trace, Traces, bytes_to_trace, cut_to, tracing

MOST_BYTES = 1_000_000_000


@dataclass
class LastTake:
    """What one kind of work, such as baking, remembers from one take to the next."""

    inputs: list[Inputs] = field(default_factory=list)
    traces: Traces = field(default_factory=dict)
    tied: list[Pair] = field(default_factory=list)
    reaches: dict[Pair, float] = field(default_factory=dict)

    def forget(self) -> None:
        self.inputs, self.traces, self.tied, self.reaches = [], {}, [], {}

    def meetings(self) -> list[Pair]:
        pairs = self.reaches.items()
        return [(a, b) for (a, b), reach in pairs if first_meeting(self.traces[a], self.traces[b], reach) < math.inf]

    def still_true(self, inputs: list[Inputs], meetings: list[Pair]) -> Traces:
        """A change to one flock also invalidates every flock that it interacted with."""
        times = [*map(Inputs.agree_until, self.inputs, inputs), *[-math.inf] * len(self.inputs)]
        kept: Traces = {}
        for group in groups_of(len(self.inputs), (*self.tied, *meetings)):
            if (time := min(times[index] for index in group)) > -math.inf:
                kept |= cut_to({index: self.traces[index] for index in group}, time)
        return kept


def retaking(simulation: Simulation, last: LastTake | None = None, streams: bool = False) -> Iterator[Frame | None]:
    """The frames from the simulation's state on. If it `streams`, each comes as soon as it can, from this process."""
    shot, model, start = simulation.shot, simulation.model, simulation.state
    needed = bytes_to_trace(shot)
    fits = needed < SMALL or needed < min(MOST_BYTES, free_memory() / 8)
    if shot.loop or not fits or not (last or len(shot.flocks) > 1):
        if last:
            last.forget()
        yield from simulation.flying_on()
        return
    inputs = [Inputs.of(shot, flock, start) for flock in model.flocks] if last else []
    meetings = last.meetings() if last else []
    traces = {at: Trace({start.frame: Snapshot.of(start, at)}) for at in range(len(start.flocks))}
    traces |= last.still_true(inputs, meetings) if last else {}
    new = LastTake(inputs, traces, tied(shot), reaches(shot))
    known = len(last.inputs) if last else 0
    guesses = [pair for pair in new.reaches if (pair in meetings if pair[1] < known else likely_to_meet(shot, pair))]
    groups = groups_of(len(traces), (*new.tied, *guesses))
    is_fresh = all(trace.next_frame == start.frame for trace in traces.values())
    if streams or (is_fresh and not shared_out(shot, _picked(traces, groups))[1]):
        groups = [list(traces)]
    if len(groups) == 1 and not last:
        yield from simulation.flying_on()
        return
    for group in _picked(traces, groups):
        traces |= cut_to(group, math.inf)
    if len(groups) > 1:
        yield from _flying_in_groups(simulation, new, groups)
    if last:
        vars(last).update(vars(new))  # from here on the traces only grow, so they stay true if the take is given up
    yield from _frames(simulation, traces)


def _picked(traces: Traces, groups: list[list[int]]) -> list[Traces]:
    return [{index: traces[index] for index in group} for group in groups]


def _flying_in_groups(simulation: Simulation, take: LastTake, groups: list[list[int]]) -> Iterator[None]:
    """Groups that turn out to meet are flown again as one, from just before that."""
    traces, first, last = take.traces, simulation.state.step, simulation.model.last_step
    while True:
        for done in flying_apart(simulation, _picked(traces, groups)):
            simulation.unseen_step = max(simulation.unseen_step, first + done * (last - first))
            yield None
        strangers = {pair: reach for pair, reach in take.reaches.items() if not any({*pair} <= {*g} for g in groups)}
        steps = {(a, b): first_meeting(traces[a], traces[b], reach) for (a, b), reach in strangers.items()}
        if not (met := {pair: step for pair, step in steps.items() if step < math.inf}):
            return
        groups = groups_of(len(traces), (*groups, *met))
        for group in _picked(traces, groups):
            step = min((step for pair, step in met.items() if pair[0] in group), default=math.inf)
            traces |= cut_to(group, step, foresees=False)


def _frames(simulation: Simulation, traces: Traces) -> Iterator[Frame | None]:
    """Flies all flocks as one where the traces end."""
    shot, start, steps = simulation.shot, simulation.state, tracing(simulation, traces)
    for frame in range(start.frame, shot.frame_end + 1):
        while frame not in traces[0].shown:
            simulation.unseen_step = max(simulation.unseen_step, next(steps))
            if frame not in traces[0].shown:
                yield None
        time = simulation.model.frame_times[frame - shot.frame_start]
        simulation.unseen_step = max(simulation.unseen_step, time)
        yield simulation.frame_of([traces[index].shown[frame] for index in range(len(traces))])
    for _ in steps:  # if nothing had to be flown, this only hands the flocks their warnings
        pass
    simulation.passed = [traces[index].passed for index in range(len(traces))]
    simulation.winners = [traces[index].winners for index in range(len(traces))]
    ends = {index: trace.snapshots[trace.next_frame] for index, trace in traces.items()}
    simulation.state = state_of(simulation.model, ends)
