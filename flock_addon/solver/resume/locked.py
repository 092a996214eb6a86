"""A take under a lock: the locked frames as they are, and then new ones.

Where the shot still flies those frames, it goes on from the very state that it had, and so is the same take.
"""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...flight.arrays import Cast
from ...flight.wings import ABSENT
from ...shot.model import Shot
from ..loop import OpenLoopError
from ..simulation import Frames, Simulation
from ..state import Shown, State
from .checkpoint import Checkpoint, checkpoint_of, restored
from .from_frames import Reconstruction
from .locked_loop import ending_on_locked_frames
from .snapshot import Snapshot
from .trail import Past

KEPT_FRAME_COST = 0.2  # of a step, for the progress bar
STORED_ERROR = 1e-4, 1e-6  # metres, and a share of the coordinate, by which a bake may have rounded a position


class Resumed(Simulation):
    """There is a Past for each of the shot's flocks."""

    def __init__(self, shot: Shot, pasts: Sequence[Past]) -> None:
        super().__init__(shot)
        self.pasts, self.lock = pasts, shot.frame_start + len(pasts[0].state) - 1
        self.start: State | None = None  # the state on the locked frame, once it is known
        self._lock_step, self._kept = math.ceil(self.model.clock.time(self.lock)), 0
        self._passed_before = [past.passed_until(self.lock) for past in pasts]

    @property
    def progress(self) -> float:
        flown = max(self.step_reached - self._lock_step, 0) * (self.state.frame > self.lock)
        whole = KEPT_FRAME_COST * len(self.pasts[0].state) + self.model.last_step - self._lock_step
        closing = 2 * self.model.period
        closed = self.loop.progress * closing if self.loop else 0
        return (KEPT_FRAME_COST * self._kept + flown + closed) / (whole + closing)

    def cast(self) -> Cast:
        return replace(super().cast(), size=np.concatenate([past.size for past in self.pasts]))

    def passed_by(self, flock: int) -> np.ndarray:
        before = self._passed_before[flock]
        return np.concatenate([*([] if before is None else [before]), super().passed_by(flock)])

    def checkpoints(self, flock: int) -> list[Checkpoint]:
        """To be stored with the bake: that of the locked frame, and the one from which this shot was first flown."""
        if not self.start:
            return []
        start = checkpoint_of(self.shot, Snapshot.of(self.start, flock))
        earlier = [kept for kept in self.pasts[flock].checkpoints if kept.shot == start.shot and kept.frame < self.lock]
        is_flown = self.start.flocks[flock].boids.parts  # a loop that is played back has no state to fly on from
        return [*sorted(earlier, key=lambda kept: kept.frame)[:1], *([start] if is_flown else [])]

    def frames(self, flying_on: Callable[[Simulation], Frames] | None = None) -> Frames:
        for row in range(len(self.pasts[0].state)):
            self._kept = row + 1
            yield self.frame_of(_shown(self.pasts, row))
        tails = [past.tail for past in self.pasts if past.tail]
        if (left := self.shot.frame_end - self.pasts[0].tail_count - self.lock) > 0:
            yield from self._recalling()
            if not self.start:
                rebuilt = Reconstruction(self.model, self.pasts, self._passed_before)
                self.start = yield from rebuilt.state(_shown(self.pasts, -1))
                self._passed_before = list(rebuilt.passed)
                if self.loop:
                    yield from ending_on_locked_frames(self.loop, self._flown_step, self.start, self.pasts)
            self.state = self.start
            for frame in super().frames(flying_on):
                yield frame
                if tails and frame and not (left := left - 1):
                    break
        for row in range(self.pasts[0].tail_count):
            yield self.frame_of(_shown(tails, row))

    def recall(self) -> bool:
        """Whether the shot still flies the locked frames, so that `start` is known."""
        deque(self._recalling(), 0)
        return self.start is not None

    def _recalling(self) -> Iterator[None]:
        """Sets `start` if the shot flies the locked frames: from the latest checkpoint that suits it, or from birth."""
        stored = [{kept.frame: kept for kept in past.checkpoints if kept.frame <= self.lock} for past in self.pasts]
        frames = sorted(set(stored[0]).intersection(*stored), reverse=True)
        origins = [*filter(None, (restored(self.model, [by_frame[frame] for by_frame in stored]) for frame in frames))]
        first = self.model.first_state()
        # A loop is flown whole in any case, and a checkpoint of it is where it was once led back to its locked frames.
        for origin in (first, *origins[::-1]) if self.loop else (*origins, first):
            with suppress(OpenLoopError):  # it may yet close from the locked frame
                if self.loop and origin is not first:
                    yield from ending_on_locked_frames(self.loop, self._flown_step, origin, self.pasts)
                elif self.loop:
                    yield from self.loop.closing(self._flown_step)
                replay = self.fork(origin)
                if (yield from self._replaying(replay)):
                    self.start = replay.state
                    pairs = enumerate(self._passed_before)
                    self._passed_before = [replay.passed_by(at) if rows is None else rows for at, rows in pairs]
                    return

    def _replaying(self, replay: Simulation) -> Generator[None, None, bool]:
        """On the way, a few boids may differ, since the artist may have edited their keys."""
        steps = replay.frames()
        while replay.state.frame <= self.lock:
            if next(steps) and self._share_in_place(replay.state) < 0.5:
                return False
            yield None
        return self._share_in_place(replay.state) == 1

    def _share_in_place(self, state: State) -> float:
        row, shares = state.frame - 1 - self.shot.frame_start, []
        for flock, past in zip(state.flocks, self.pasts, strict=True):
            ids, position = flock.shown.ids, flock.shown.position.T
            if not np.array_equal(np.sort(ids), np.flatnonzero(past.state[row] != ABSENT)):
                return 0
            if len(ids):
                atol, rtol = STORED_ERROR
                shares.append(np.isclose(position, past.positions[row, ids], rtol, atol).all(axis=1).mean())
        return float(min(shares, default=1))


def _shown(pasts: Sequence[Past], row: int) -> list[Shown]:
    frame = []
    for past in pasts:
        ids = np.flatnonzero(past.state[row] != ABSENT).astype(np.int32)
        position, rotation = (array[row].take(ids, axis=0).T for array in (past.positions, past.rotations))
        frame.append(Shown(ids, position.astype(float), rotation, past.state[row, ids].view(np.uint8)))
    return frame
