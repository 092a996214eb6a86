"""A shape whose vertices a shot can key, sampled through time."""

from collections.abc import Callable

import numpy as np
from bpy.types import Object

from .shapes import Data, stretch_of
from .timeline import keyed

NOISE = 2e-6  # of its size: what float32 adds to a shape that only turns


class ChangingShape:
    def __init__(self, read: Callable[[Object, float], Data], metres: float) -> None:
        self._read, self._metres = read, metres
        self.begin(deforms=False)

    def begin(self, deforms: bool) -> None:
        self._deforms, self._stretch = deforms, np.zeros((3, 3))
        self._shapes: list[Data] = []

    @property
    def changes_topology(self) -> bool:
        return len({len(shape["vertices"]) for shape in self._shapes}) > 1

    def sample(self, obj: Object) -> None:
        stretch, last = stretch_of(obj, self._metres), self._shapes[-1] if self._shapes else None
        if last and not self._deforms and _alike(stretch, self._stretch):
            self._shapes.append(last)
            return
        shape, self._stretch = self._read(obj, self._metres), stretch
        if last and np.array_equal(shape.get("faces"), last.get("faces")) and "faces" in shape:
            shape["faces"] = last["faces"]  # one copy will do
        self._shapes.append(last if last and _alike(shape["vertices"], last["vertices"]) else shape)

    def data(self, frames: list[float], main_frame: float | None) -> Data:
        """With the faces that it has on the main frame, or else on the last."""
        main = self._shapes[-1 if main_frame is None else np.abs(np.array(frames) - main_frame).argmin()]
        fit = [at for at, shape in enumerate(self._shapes) if len(shape["vertices"]) == len(main["vertices"])]
        vertices = keyed([frames[at] for at in fit], [self._shapes[at]["vertices"] for at in fit])
        return {"faces": [], "edges": []} | main | {"vertices": vertices}


def _alike(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and np.abs(a - b).max(initial=0) <= NOISE * np.abs(a).max(initial=0)
