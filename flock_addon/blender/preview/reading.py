"""The scene as a shot, read without touching the artist's frame or un-keyed edits."""

import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import bpy
from bpy.types import Context, Depsgraph, Object

from ...take import Job
from ..scene.proxy import proxy_scene, stands_still
from ..scene.reading import SceneReader
from ..scene.surfaces import Surfaces
from ..scene.timeline import Animated, animated_in, go_to, sample_frames
from .cache import MOST_FRAMES
from .locks import LockCache
from .scheduler import SLICE_SECONDS, Reading

ROUGH_SAMPLES = 24
ROUGH_SECONDS = 0.25  # a reading that spans slices starts again on each change, so a rough one gets a long one


@dataclass
class ObstacleCache:
    """The obstacles as last read, since most changes leave them alone. It holds nothing of Blender's."""

    key: Any = None
    members: set[int] = field(default_factory=set)
    is_animated: bool = False
    meshes: dict[bool, tuple[list[dict[str, Any]], list[str]]] = field(default_factory=dict)  # by roughness

    def notice(self, depsgraph: Depsgraph) -> None:
        for update in depsgraph.updates:
            is_moved = update.is_updated_transform or update.is_updated_geometry
            if isinstance(update.id, bpy.types.Action) or (is_moved and update.id.original.session_uid in self.members):
                self.meshes.clear()


def read(known: ObstacleCache, past: LockCache, roughly: bool) -> Job[Reading]:
    reading = yield from QuietReader(bpy.context).reading_quietly(bpy.context, known, roughly)
    lock = past.mark(bpy.context.scene, reading.shot)
    return replace(reading, lock=lock, simulation_of=partial(past.simulation, lock))


class QuietReader(SceneReader):
    def reading_quietly(self, context: Context, known: ObstacleCache, roughly: bool) -> Job[Reading]:
        """The same shot as `reading` gives. Between slices, nothing of it is in the file."""
        if self.outline.frame_count > MOST_FRAMES:
            self.data["frame_end"] = self.outline.frame_start + MOST_FRAMES - 1
            self.outline = replace(self.outline, frame_end=self.data["frame_end"])
            self.warnings.append(f"The preview stops after {MOST_FRAMES:,} frames")
        obstacles = self._obstacles()
        self._check(known, obstacles)
        unread = [] if roughly in known.meshes else list(obstacles)
        objects = list({*unread, *(watched.obj for watched in self.watched)})
        surfaces, frames = Surfaces(unread, Animated(set(), set()), self.metres, []), [0.0]
        if all(stands_still(obj, context.view_layer) for obj in objects):
            surfaces.begin(self.depsgraph, 0)
        else:
            frames = yield from self._sampling(objects, surfaces, known.is_animated and not unread, roughly)
        if roughly not in known.meshes:
            meshes = [mesh | {"flocks": obstacles[obj]} for obj in unread for mesh in surfaces.meshes_of(obj)]
            known.is_animated = surfaces.is_animated
            known.meshes |= dict.fromkeys(
                [roughly] if known.is_animated else [True, False], (meshes, surfaces.warnings)
            )
        self.data["obstacles"], warnings = known.meshes[roughly]
        is_exact = not roughly or (len(frames) == 1 and not known.is_animated)
        return Reading(self._parsed(frames), is_exact, (*self.warnings, *warnings))

    def _check(self, known: ObstacleCache, obstacles: dict[Object, list[str]]) -> None:
        shot = self.outline
        timing = (shot.fps, shot.frame_start, shot.frame_end, shot.first_birth_frame, [f.preroll for f in shot.flocks])
        key = (self.metres, timing, [(obj.session_uid, obj.name, flocks) for obj, flocks in obstacles.items()])
        # Blender tells of no changes to what is hidden.
        if key != known.key or not all(obj.visible_get() for obj in obstacles):
            known.key, known.members, known.meshes = key, {obj.session_uid for obj in obstacles}, {}

    def _sampling(self, objects: list[Object], surfaces: Surfaces, set_moves: bool, roughly: bool) -> Job[list[float]]:
        frames: list[float] = []
        at, paused = 0, time.perf_counter()
        for watched in self.watched:
            watched.samples.clear()
        while True:
            with proxy_scene(self.scene, objects) as (scene, depsgraph):
                if not frames:
                    surfaces.animated = animated_in(scene)
                    surfaces.begin(depsgraph, 0)
                    moving = surfaces.animated.at_all
                    if not (surfaces.is_animated or any(w.obj in moving or w.obj.animation_data for w in self.watched)):
                        self._take_samples(depsgraph)
                        return [0.0]
                    frames = sample_frames(self.outline, set_moves or surfaces.is_animated)
                    if roughly:
                        frames = [*frames[: -1 : len(frames) // ROUGH_SAMPLES + 1], frames[-1]]
                # In a heavy file, setting up and clearing away would otherwise take nearly all the time.
                now = time.perf_counter()
                until = now + (ROUGH_SECONDS if roughly else min(max(SLICE_SECONDS, now - paused), ROUGH_SECONDS))
                while (paused := time.perf_counter()) < until:
                    go_to(scene, frames[at])
                    (surfaces.sample if at else surfaces.begin)(depsgraph, frames[at])
                    self._take_samples(depsgraph)
                    at += 1
                    if at == len(frames):
                        return frames
            yield at / len(frames)
