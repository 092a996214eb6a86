"""Copies of a bake's objects, on their way into a file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object

from ...flight.timing import Timing, closing_speed
from ..bake import keyframes
from ..bake.clock import sitting_pace
from ..bake.info import BakeInfo
from ..bake.loops import Loops
from ..creatures.asset import CreatureAsset
from ..creatures.blending import Drive
from .formats import SUBFRAMES


@dataclass(frozen=True)
class Cast:
    """Some boids of one flock that are exported in the same way: keyed boids, an instancer, followers or a hero."""

    flock: Object
    info: BakeInfo
    asset: CreatureAsset
    timing: Timing  # over the file's frames, and one more at each end
    objects: dict[str, Object]  # boids by id, or one instancer
    is_exact: bool  # each boid has its baked wingbeat, and not a shared loop
    loops: Loops  # the shared wingbeats
    hero: str = ""  # its name, if it is one
    holders: tuple[Object, ...] = ()  # the collection instances that show it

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

    def loop_phase(self, number: int, frames: Any) -> np.ndarray:
        rate = float(self.loops.rates[number])
        phase = float(self.loops.offsets[number]) + rate * self.timing.take_at(frames) / self.info.fps
        return phase * self.wing_speed(rate * self.info.seconds)

    def stroke_at(self, stored: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """With the Gliding of those frames."""
        return stored + (np.maximum(stored, 1) - stored) * (1 - self.timing.gliding_at(frames))

    def drive_of(self, boid: Object, rotations: np.ndarray) -> Drive:
        """On the subframes, for a keyed boid that has those rotations on the frames."""
        frames, (w, x, y, z) = self.subframes, rotations.T
        phase, stroke, *on_foot = keyframes.read_wings(boid, takes := self.timing.take_at(frames))
        drive = Drive(phase * self.wing_speed(keyframes.beats_of(boid)), self.stroke_at(stroke, frames), *on_foot)
        pace = sitting_pace(self.info, self.asset.variants[0].stand_seconds)
        seconds = takes / self.info.fps * pace + 60 * boid.get("flock_random", 0.0)
        return drive._replace(seconds=seconds, roll=np.interp(frames, self.frames, 2 * (x * z - w * y)))
