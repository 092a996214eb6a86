"""Sampling a scene's animation, a frame at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from bpy.types import Context, Depsgraph, Object, Scene

from ...shot.model import Shot
from ...solver.collision.colliders import safe_distance
from ...take import Job
from ..as_rendered import as_rendered
from ..simulations import Simulated, run_up
from ..sources import with_sources
from .changing_shape import ChangingShape
from .shapes import Data, Evaluated
from .surfaces import Surfaces
from .timeline import Animated, evaluable, find_animated, go_to, restoring_frame, sample_frames

ROUGH_SAMPLES = 24
PROBES = 24  # moments between samples, at which obstacles are checked to have moved evenly
PROBE_SHARE = 0.382  # of the way to the next sample; no small number of turns in between hides from it
POINTS = ("vertices", "offsets")
SHAPE_CHECKS = 16  # every so many samples, a shape that a shot cannot key is checked to be the same


@dataclass
class Watched:
    """The part of an object's data that may be keyed."""

    obj: Object
    data: Data
    read: Callable[[Object], Data]
    read_shape: Callable[[Evaluated], Data] | None = None  # kept from the first sample only
    samples: list[Data] = field(default_factory=list)
    changing_shape: ChangingShape | None = None  # instead, for a shape that may be keyed
    metres: float = 1.0
    loses_its_shape: bool = False

    def sample(self, depsgraph: Depsgraph) -> None:
        shown = Evaluated(self.obj.evaluated_get(depsgraph), depsgraph, self.metres)
        if self.read_shape and not self.samples:
            self.data.update(self.read_shape(shown))
        elif self.read_shape and len(self.samples) % SHAPE_CHECKS == 0 and not self.loses_its_shape:
            shape = self.read_shape(shown)
            self.loses_its_shape = any(_differ(shape[name], self.data[name]) for name in shape if name in POINTS)
        if self.changing_shape:
            self.changing_shape.sample(shown)
        self.samples.append(self.read(shown.obj))


def _differ(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape != b.shape or not np.allclose(a, b, rtol=1e-4, atol=0.01)


@dataclass
class Sampler:
    """Decides which frames to sample and what to take from each. Its caller supplies the scene to step through."""

    outline: Shot
    watched: list[Watched]
    surfaces: Surfaces
    simulations: list[Simulated]
    needs_whole_frames: bool  # for a camera's view, or for moving obstacles that were read before
    is_rough: bool
    frames: list[float] = field(default_factory=list)  # none if nothing moves
    probes: list[float] = field(default_factory=list)
    sampled: int = 0

    @property
    def objects(self) -> list[Object]:
        return list({*self.surfaces.owners, *(watched.obj for watched in self.watched)})

    @property
    def shaping(self) -> list[Object]:
        """The objects whose shapes are read, and all that those depend on."""
        shaped = (watched.obj for watched in self.watched if watched.read_shape or watched.changing_shape)
        return with_sources([*self.surfaces.owners, *shaped])

    @property
    def is_done(self) -> bool:
        return self.sampled == len(self.frames) + len(self.probes)

    @property
    def progress(self) -> float:
        return self.sampled / (len(self.frames) + len(self.probes))

    def begin(self, depsgraph: Depsgraph, animated: Animated) -> None:
        self.surfaces.animated = animated
        self.surfaces.begin(depsgraph, 0)
        if self.surfaces.is_animated or any(w.obj in animated.at_all or w.obj.animation_data for w in self.watched):
            self._choose_frames()
        for watched in self.watched:
            watched.samples.clear()
            if watched.changing_shape:
                watched.changing_shape.begin(watched.obj in animated.in_shape, self.frames)
        if not self.frames:
            self._sample_watched(depsgraph)

    def _choose_frames(self) -> None:
        frames = sample_frames(self.outline, self.needs_whole_frames or self.surfaces.is_animated)
        if self.simulations:
            frames = list(map(float, range(math.floor(frames[0]), math.ceil(frames[-1]) + 1)))
        self.frames = [*frames[: -1 : len(frames) // ROUGH_SAMPLES + 1], frames[-1]] if self.is_rough else frames
        if self.surfaces.is_animated and not self.is_rough:
            gaps = [pair for pair in pairwise(frames) if self.outline.frame_start <= pair[0] < self.outline.frame_end]
            self.probes = [start + (end - start) * PROBE_SHARE for start, end in gaps[:: len(gaps) // PROBES + 1]]

    def sample_next(self, scene: Scene, depsgraph: Depsgraph) -> None:
        if (left := len(self.frames) - self.sampled) <= 0:
            go_to(scene, self.probes[-left])
            self.surfaces.probe(depsgraph, self.probes[-left], min(map(safe_distance, self.outline.flocks)) / 2)
        else:
            go_to(scene, frame := self.frames[self.sampled])
            if self.sampled:
                self.surfaces.sample(depsgraph, frame, left)
            else:
                self.surfaces.begin(depsgraph, frame)
            self._sample_watched(depsgraph)
        self.sampled += 1

    def _sample_watched(self, depsgraph: Depsgraph) -> None:
        for watched in self.watched:
            watched.sample(depsgraph)


Stepping = Callable[[Context, Sampler], Job[None]]


def stepping_the_scene(context: Context, sampler: Sampler) -> Job[None]:
    """Through the artist's own scene, which alone runs its simulations. It ends on the frame where it began."""
    scene, depsgraph = context.scene, context.evaluated_depsgraph_get()
    with as_rendered(scene, sampler.shaping), evaluable(context, sampler.objects):
        sampler.begin(depsgraph, find_animated(context))
        if sampler.is_done:
            return
        with restoring_frame(scene):
            for frame in run_up(sampler.simulations, sampler.frames[0]):
                go_to(scene, frame)
                yield 0.0
            while not sampler.is_done:
                sampler.sample_next(scene, depsgraph)
                yield sampler.progress
