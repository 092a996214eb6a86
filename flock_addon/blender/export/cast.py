"""Copies of a bake's objects, on their way into a file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Color

from ...flight.timing import Timing, closing_speed
from ..bake.clock import sitting_pace
from ..bake.info import BakeInfo
from ..bake.loops import Loops, looped_stroke
from ..creatures.asset import CreatureAsset
from ..creatures.blending import Drive
from ..creatures.material import varied_colours
from . import colours
from .formats import SUBFRAMES

NAME_BYTES = 40  # of the 63 in a name in Blender 4, which leaves room for the number


@dataclass(frozen=True, eq=False)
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
    chunks: list[Object] = field(default_factory=list)  # an instancer's stored flight
    indices: np.ndarray | None = None  # of the instancer's boids in that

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

    def looping_drive(self, number: int, frames: np.ndarray) -> Drive:
        """It glides as a boid in level flight does."""
        info, takes = self.info, self.timing.take_at(frames)
        stroke = looped_stroke(
            info.beat, float(self.loops.offsets[number]), takes, info.fps, info.frame_count * info.loops
        )
        return Drive(*np.broadcast_arrays(*Drive(self.loop_phase(number, frames), self.stroke_at(stroke, frames))))

    def exact_drive(
        self, wings: list[np.ndarray], beats: float, random: float, rotations: np.ndarray, frames: np.ndarray
    ) -> Drive:
        """From a boid's stored wing inputs on those frames, and its rotations on the file's."""
        (phase, stroke, *on_foot), (w, x, y, z) = wings, rotations.T
        drive = Drive(phase * self.wing_speed(beats), self.stroke_at(stroke, frames), *on_foot)
        pace = sitting_pace(self.info, self.asset.variants[0].stand_seconds)
        seconds = self.timing.take_at(frames) / self.info.fps * pace + 60 * random
        return drive._replace(seconds=seconds, roll=np.interp(frames, self.frames, 2 * (x * z - w * y)))

    def name_of(self, column: int) -> str:
        return f"{self.info.name.encode()[:NAME_BYTES].decode(errors='ignore')}_{column:04}"

    def colours_of(self, meshes: list[Mesh], choices: np.ndarray, randoms: np.ndarray) -> np.ndarray:
        """The average colour of boids that have chosen among the meshes, as Color Variation makes it."""
        look = self.flock.flock.look
        amount = look.color_variation if look.source == "BUILT_IN" else look.model_color_variation
        return varied_colours(np.array([Color(colours.average(mesh)).hsv for mesh in meshes])[choices], randoms, amount)
