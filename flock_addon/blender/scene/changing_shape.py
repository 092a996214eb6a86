"""A shape whose vertices a shot can key, sampled through time."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable

import numpy as np

from ...memory import require_memory
from .shapes import Data, Evaluated
from .timeline import keyed

NOISE = 2e-6  # of its size: what float32 adds to a shape that only turns
COPIES = 3  # of each shape, by the time that it is in a shot


class ChangingShape:
    def __init__(
        self,
        read: Callable[[Evaluated], Data],
        main_frame: float,
        span: tuple[float, float] = (-math.inf, math.inf),
        key: str = "vertices",
        read_once: Callable[[Evaluated, Data], Data] | None = None,
    ) -> None:
        """It keeps the faces that it has on the main frame, and is read only in that span of frames.

        The key names its points. `read_once` adds to its first shape what is too slow to read on every frame.
        """
        self._key, self._read_once = key, read_once
        self._read, self._main_frame, self._span = read, main_frame, span
        self.begin(deforms=False, frames=[])

    def begin(self, deforms: bool, frames: list[float]) -> None:
        self._deforms, self._stretch, self._frames, self._sampled = deforms, np.zeros((3, 3)), frames or [0.0], 0
        first, last = bisect_right(self._frames, self._span[0]) - 1, bisect_left(self._frames, self._span[1]) + 1
        self._rows = range(len(self._frames))[max(first, 0) : last]
        self._shapes: list[Data] = []

    @property
    def changes_topology(self) -> bool:
        return len({len(shape[self._key]) for shape in self._shapes}) > 1

    def sample(self, shown: Evaluated) -> None:
        self._sampled += 1
        if self._sampled - 1 not in self._rows:
            return
        stretch, last = shown.stretch, self._shapes[-1] if self._shapes else None
        if last and not self._deforms and alike(stretch, self._stretch):
            self._shapes.append(last)
            return
        shape, self._stretch = self._read(shown), stretch
        if not last and self._read_once:
            shape |= self._read_once(shown, shape)
        for name, earlier in (last or {}).items():
            if name != self._key and name in shape and np.array_equal(shape[name], earlier):
                shape[name] = earlier  # one copy will do
        self._shapes.append(last if last and alike(shape[self._key], last[self._key]) else shape)
        if last is self._shapes[0] and self._shapes[-1] is not last:
            vertices, frames = shape[self._key], self._rows.stop - self._sampled
            subject = f"The {len(vertices):,} vertices of '{shown.obj.name}' on {frames:,} frames"
            require_memory(vertices.nbytes * frames * COPIES, subject, "Give its role to a lighter mesh")

    def data(self) -> Data:
        frames = [self._frames[row] for row in self._rows]
        main = self._shapes[min(bisect_left(frames, self._main_frame), len(frames) - 1)]
        fit = [at for at, shape in enumerate(self._shapes) if len(shape[self._key]) == len(main[self._key])]
        return main | {self._key: keyed([frames[at] for at in fit], [self._shapes[at][self._key] for at in fit])}


def alike(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and np.abs(a - b).max(initial=0) <= NOISE * np.abs(a).max(initial=0)
