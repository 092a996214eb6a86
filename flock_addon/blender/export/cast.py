"""Copies of a bake's objects, on their way into a file."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...flight.timing import Timing, closing_speed
from ..bake.info import BakeInfo
from ..creatures.asset import CreatureAsset
from .formats import SUBFRAMES


@dataclass(frozen=True)
class Cast:
    flock: Object
    info: BakeInfo
    asset: CreatureAsset
    timing: Timing  # over the file's frames, and one more at each end
    objects: dict[str, Object]  # boids by id, or one instancer
    is_exact: bool

    @property
    def frames(self) -> np.ndarray:
        return self.timing.frames[1:-1]

    @property
    def subframes(self) -> np.ndarray:
        return self.frames[0] + np.arange((len(self.frames) - 1) * SUBFRAMES + 1) / SUBFRAMES

    def wing_speed(self, beats: float) -> float:
        """For wings that beat so often from the take's first frame to its last."""
        speed = self.flock.flock.look.wing_speed
        return closing_speed(speed, beats) if self.info.loops else speed
