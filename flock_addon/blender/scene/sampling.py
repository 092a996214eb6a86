"""Sampling a scene's animation, a frame at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Context, Depsgraph, Object, Scene

from ...shot.model import Shot
from ...take import Job
from .changing_shape import ChangingShape
from .surfaces import Surfaces
from .timeline import Animated, evaluable, find_animated, go_to, restoring_frame, sample_frames

Data = dict[str, Any]
ROUGH_SAMPLES = 24


@dataclass
class Watched:
    """The part of an object's data that may be keyed."""

    obj: Object
    data: Data
    read: Callable[[Object], Data]
    read_shape: Callable[[Object], Data] | None = None  # on the first sample only
    samples: list[Data] = field(default_factory=list)
    changing_shape: ChangingShape | None = None  # instead, for a shape that may be keyed

    def sample(self, depsgraph: Depsgraph) -> None:
        evaluated = self.obj.evaluated_get(depsgraph)
        if self.read_shape and not self.samples:
            self.data.update(self.read_shape(evaluated))
        if self.changing_shape:
            self.changing_shape.sample(evaluated)
        self.samples.append(self.read(evaluated))


@dataclass
class Sampler:
    """Decides which frames to sample and what to take from each. Its caller supplies the scene to step through."""

    outline: Shot
    watched: list[Watched]
    surfaces: Surfaces
    needs_whole_frames: bool  # for a camera's view, or for moving obstacles that were read before
    is_rough: bool
    frames: list[float] = field(default_factory=list)  # none if nothing moves
    sampled: int = 0

    @property
    def objects(self) -> list[Object]:
        return list({*self.surfaces.owners, *(watched.obj for watched in self.watched)})

    @property
    def is_done(self) -> bool:
        return self.sampled == len(self.frames)

    @property
    def progress(self) -> float:
        return self.sampled / len(self.frames)

    def begin(self, depsgraph: Depsgraph, animated: Animated) -> None:
        self.surfaces.animated = animated
        self.surfaces.begin(depsgraph, 0)
        for watched in self.watched:
            watched.samples.clear()
            if watched.changing_shape:
                watched.changing_shape.begin(deforms=watched.obj in animated.in_shape)
        if self.surfaces.is_animated or any(w.obj in animated.at_all or w.obj.animation_data for w in self.watched):
            frames = sample_frames(self.outline, self.needs_whole_frames or self.surfaces.is_animated)
            self.frames = [*frames[: -1 : len(frames) // ROUGH_SAMPLES + 1], frames[-1]] if self.is_rough else frames
        else:
            self._sample_watched(depsgraph)

    def sample_next(self, scene: Scene, depsgraph: Depsgraph) -> None:
        frame = self.frames[self.sampled]
        go_to(scene, frame)
        (self.surfaces.sample if self.sampled else self.surfaces.begin)(depsgraph, frame)
        self._sample_watched(depsgraph)
        self.sampled += 1

    def _sample_watched(self, depsgraph: Depsgraph) -> None:
        for watched in self.watched:
            watched.sample(depsgraph)


Stepping = Callable[[Context, Sampler], Job[None]]


def stepping_the_scene(context: Context, sampler: Sampler) -> Job[None]:
    """Through the artist's own scene, which alone runs its simulations. It ends on the frame where it began."""
    scene, depsgraph = context.scene, context.evaluated_depsgraph_get()
    with evaluable(context, sampler.objects):
        sampler.begin(depsgraph, find_animated(context))
        if sampler.is_done:
            return
        with restoring_frame(scene):
            while not sampler.is_done:
                sampler.sample_next(scene, depsgraph)
                yield sampler.progress
