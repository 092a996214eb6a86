"""Whether a looped shot's set comes back to where it began."""

from collections.abc import Iterator

import numpy as np

from .keyed import Keyed
from .model import INFLUENCES, Shot
from .settings import Section, settings_of


def unlooped(shot: Shot) -> Iterator[str]:
    """A warning for each thing that jumps between the last frame and the first."""
    things = [
        (item.label(f"{group}[{at}]"), item) for group in INFLUENCES for at, item in enumerate(getattr(shot, group))
    ]
    for index, flock in enumerate(shot.flocks):
        things += [(flock.label(index), flock), (flock.label(index), flock.weights)]
        things += [
            (emitter.label(f"flocks[{index}].emitters[{at}]"), emitter) for at, emitter in enumerate(flock.emitters)
        ]
    for label, thing in things:
        if name := next(_jumping(thing, shot.frame_start, shot.frame_end), None):
            yield f"Loop is on, but the {name} of {label} is not the same at the end as at the start. Match its keys"


def _jumping(thing: Section, first: int, last: int) -> Iterator[str]:
    for name, about in settings_of(thing).items():
        if isinstance(keyed := thing.stored(name), Keyed) and keyed.is_animated:
            start, second, last_but_one, end = (_value(keyed, frame) for frame in (first, first + 1, last - 1, last))
            is_turn = name == "rotation"
            stride = max(_gap(start, second, is_turn), _gap(last_but_one, end, is_turn))
            if _gap(end, start, is_turn) > 2 * stride + 1e-3:
                yield about.label


def _value(keyed: Keyed, frame: int) -> np.ndarray:
    before, share = divmod(float(np.interp(frame, keyed.frames, np.arange(len(keyed.frames)))), 1)
    return keyed.values[int(before)] * (1 - share) + keyed.values[int(before) + (share > 0)] * share


def _gap(a: np.ndarray, b: np.ndarray, either_sign: bool) -> float:
    return float(min(np.abs(a - b).max(), np.abs(a + b).max() if either_sign else np.inf))
