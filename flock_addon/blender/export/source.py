"""What every format's writer is given, and what it does."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from bpy.types import Object, Scene

from ...take import Job
from ..pending import PendingData
from .cast import Cast
from .plan import Plan


@dataclass(frozen=True)
class Source:
    scene: Scene
    plan: Plan
    casts: list[Cast]
    tracks: dict[Object, np.ndarray]  # of each object of the casts, in the world
    pending: PendingData

    @property
    def fps(self) -> float:
        return self.scene.render.fps / self.scene.render.fps_base


class Writer(Protocol):
    """Blender's exporter writes a still body of each kind, with its materials. A writer adds the boids from arrays."""

    def making_bodies(self) -> Job[list[Object]]: ...

    def adding_boids(self, bodies: Path, path: Path) -> Job[None]:
        """Writes the file of the bodies to `path`, with the boids in their place."""
