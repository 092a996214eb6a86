"""What every way of resuming starts from. A retake keeps snapshots in memory, and a lock stores them as checkpoints."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..model import Model
from ..state import FlockState, State


class Snapshot(NamedTuple):
    """One flock between two frames. Flying on from it gives the same take, bit for bit."""

    step: int
    frame: int  # the next to give
    state: FlockState
    foresight: float = -math.inf  # the latest time whose keys it depends on
    warnings: tuple[str, ...] = ()  # those that arose in flight

    @classmethod
    def of(cls, state: State, flock: int) -> "Snapshot":
        return cls(state.step, state.frame, state.flocks[flock])


def state_of(model: Model, snapshots: Mapping[int, Snapshot]) -> State:
    """From snapshots of one frame, by the flock's index. A flock that has none has no boids."""
    flocks = (snapshots[at].state if at in snapshots else flock.first_state() for at, flock in enumerate(model.flocks))
    latest = max(snapshots.values(), key=lambda snapshot: snapshot.step)
    return State(latest.step, latest.frame, tuple(flocks))
