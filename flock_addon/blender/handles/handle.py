"""One setting as a knob in the world, and what dragging that does."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..sight import Sight
from ..versions import curves_of

REACH_PIXELS = 11  # within which the mouse is on a knob
OFF_PIXELS = 14  # a knob that is dragged this near to its origin turns its setting off
LEAST_SLANT = 0.15  # the sine of a line's angle to the line of sight, below which a drag along it would be wild


@dataclass(frozen=True)
class Handle:
    """Its knob is at origin + value × step. A vector has a row of `step` for each of its parts."""

    label: str
    owner: Any
    name: str
    origin: np.ndarray
    step: np.ndarray
    index: int = -1  # of one part of a vector
    limits: tuple[float, float] = (-math.inf, math.inf)
    parked: Any = None  # if 0 turns the setting off, the value at which its knob is then shown
    is_direction: bool = False
    outline: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))  # from the origin, for a value of 1

    @cached_property
    def value(self) -> np.ndarray:
        """As it was when first asked for, which a drag starts from."""
        stored = np.array(getattr(self.owner, self.name), float)
        return stored if self.index < 0 else stored[self.index]

    @property
    def is_off(self) -> bool:
        return self.parked is not None and not self.value.any()

    @property
    def shown(self) -> np.ndarray:
        return self.parked if self.is_off else self._tidied(self.value) if self.is_direction else self.value

    @property
    def knob(self) -> np.ndarray:
        return self.origin + np.dot(self.shown, self.step)

    @property
    def is_keyed(self) -> bool:
        path = self.owner.path_from_id(self.name)
        return any(curve.data_path == path for curve in curves_of(self.owner.id_data))

    def can_be_dragged(self, sight: Sight) -> bool:
        if np.isnan(sight.pixels(self.knob)).any():
            return False
        seen = np.linalg.norm(sight.motion(self.knob, self.step)) if self.step.ndim == 1 else math.inf
        return bool(seen * sight.pixel_size(self.knob) > LEAST_SLANT * np.linalg.norm(self.step))

    def dragged(self, sight: Sight, pixels: np.ndarray) -> np.ndarray | None:
        """The value after the mouse has moved so far. None if the knob cannot go there."""
        target = sight.pixels(self.knob) + pixels
        if self.step.ndim == 1:
            value = np.clip(self.shown + sight.along(self.knob, self.step, target), *self.limits)
        else:
            value = (sight.beside(self.knob, target) - self.origin) @ np.linalg.pinv(self.step)
        if not np.isfinite(value).all():
            return None
        if self.parked is not None and np.linalg.norm(np.dot(value, self.step)) < OFF_PIXELS * sight.pixel_size(
            self.origin
        ):
            return 0 * value
        return self._tidied(value) if self.is_direction else value

    def set(self, value: np.ndarray) -> None:
        if self.index < 0:
            setattr(self.owner, self.name, value.tolist())
        else:
            getattr(self.owner, self.name)[self.index] = float(value)

    @staticmethod
    def _tidied(direction: np.ndarray) -> np.ndarray:
        return np.round(direction / np.linalg.norm(direction), 3)


def under_mouse(handles: list[Handle], sight: Sight, mouse: Any, ui_scale: float = 1) -> int:
    """The index of the nearest knob, or -1."""
    gaps = [np.linalg.norm(sight.pixels(handle.knob) - mouse) for handle in handles]
    return int(np.argmin(gaps)) if gaps and min(gaps) <= REACH_PIXELS * ui_scale else -1
