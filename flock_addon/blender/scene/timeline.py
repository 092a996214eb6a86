"""Stepping through the scene's animation, and leaving it as it was."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Depsgraph, Object, Scene

from ...shot.model import Shot
from ...solver.clock import STEPS_PER_SECOND, Clock
from ...solver.collision.colliders import FORESEEN_STEPS, SPELL_STEPS
from .. import manifest, roles, versions
from ..as_rendered import temporarily
from ..handlers import Handlers
from ..stretching import set_playhead, stretched, unstretched
from ..timing import timing_of

ROUNDING_ERROR = 1e-4  # of a frame


@dataclass(frozen=True)
class Animated:
    """The objects that depend on time, by whatever means."""

    at_all: set[Object]
    in_shape: set[Object]


def frame_range(scene: Scene) -> tuple[int, int]:
    """The first and last frames of the take, before retiming."""
    if scene.flock.use_range:
        return scene.flock.frame_start, scene.flock.frame_end
    return math.ceil(stretched(scene, scene.frame_start)), math.ceil(stretched(scene, scene.frame_end))


def flown_range(scene: Scene) -> tuple[int, int]:
    """The frames that a bake flies. A flock that is retimed to play faster or earlier needs more at the end."""
    first, last = frame_range(scene)
    needed = last
    for flock in roles.flown_flocks(scene):
        latest = math.ceil(_shown_frames(scene, flock, last).max() - ROUNDING_ERROR)
        if scene.flock.use_lock and manifest.bake_of(flock):
            baked = manifest.stored(flock).frame_end
            if _shown_frames(scene, flock, scene.flock.lock_frame).max() > baked + ROUNDING_ERROR:
                return first, max(last, baked)  # the frames on which it stands still are locked
        needed = max(needed, latest)
    return first, needed


def lead_in(scene: Scene, flock: Object) -> int:
    """How many frames before the take's first the timeline shows, because a Time Offset delays the flock."""
    first, last = frame_range(scene)
    return max(math.ceil(first - _shown_frames(scene, flock, last).min() - ROUNDING_ERROR), 0)


def _shown_frames(scene: Scene, flock: Object, until: int) -> np.ndarray:
    """The frames of the take that the timeline shows up to that one. A loop or a custom range is baked as it is."""
    first = frame_range(scene)[0]
    if scene.flock.use_range or scene.flock.loop:
        return np.array([first])
    return timing_of(flock, first).take_at(np.arange(first, max(until, first) + 1))


def go_to(scene: Scene, frame: float) -> None:
    """Shows this frame of the animation."""
    set_playhead(scene, unstretched(scene, frame))


def find_animated(context: Context) -> Animated:
    context.evaluated_depsgraph_get()
    return animated_in(context.scene)


def animated_in(scene: Scene) -> Animated:
    """Asks the dependency graph what a change of frame touches, which covers keys, drivers, parents and nodes alike."""
    found = Animated(set(), set())

    def note(_: Scene, depsgraph: Depsgraph) -> None:
        for update in depsgraph.updates:
            if isinstance(update.id, Object):
                found.at_all.add(update.id.original)
                if update.is_updated_geometry:
                    found.in_shape.add(update.id.original)

    (handlers := Handlers(frame_change_post=note)).add()
    try:
        set_playhead(scene, scene.frame_float)
    finally:
        handlers.remove()
    return found


def sample_frames(shot: Shot, for_obstacles: bool) -> list[float]:
    """The solver's own moments, so that the frame rate does not matter; for obstacles, the frames as well."""
    clock = Clock(shot.first_birth_frame, shot.fps)
    first = min(0, clock.time(shot.frame_start)) - max(flock.preroll for flock in shot.flocks) * STEPS_PER_SECOND
    # Boids foresee obstacles beyond the last frame too.
    last = clock.time(shot.frame_end) + 2 + (SPELL_STEPS + FORESEEN_STEPS) * for_obstacles
    frames = [clock.frame(step) for step in range(math.floor(first) - 1, math.ceil(last) + 1)]
    frames += range(shot.frame_start, shot.frame_end + 1) if for_obstacles else []
    return np.unique(np.round(frames, 9)).tolist()


def keyed(frames: list[float], values: list[Any]) -> Any:
    """In the shot file's form, without the keys that change nothing."""
    changes = [not np.array_equal(before, after) for before, after in zip(values, values[1:], strict=False)]
    if not any(changes):
        return values[0]
    return {frames[at]: values[at] for at in needed_keys(changes)}


def needed_keys(changes: Any) -> np.ndarray:
    """From whether each sample differs from the next."""
    return np.flatnonzero(np.array([False, *changes]) | np.array([*changes, False]))


@contextmanager
def evaluable(context: Context, objects: list[Object]) -> Iterator[None]:
    """Blender evaluates only what is shown, and artists hide their proxies. Shows them until the block ends."""
    scene, layer = context.scene, context.view_layer
    layer.update()
    with ExitStack() as stack:
        blinking = {obj: c for obj in objects for c in versions.curves_of(obj) if c.data_path == "hide_viewport"}
        for curve in blinking.values():
            stack.enter_context(temporarily(curve, "mute", True))
        if hidden := [obj for obj in objects if not obj.visible_get(view_layer=layer)]:
            collection = bpy.data.collections.new("Flock reading")
            stack.callback(bpy.data.collections.remove, collection)
            for obj in hidden:
                collection.objects.link(obj)
                stack.enter_context(temporarily(obj, "hide_viewport", False))
            scene.collection.children.link(collection)
            layer.update()
            for obj in hidden:
                if obj.hide_get(view_layer=layer):
                    obj.hide_set(False, view_layer=layer)
                    stack.callback(obj.hide_set, True, view_layer=layer)
        yield


@contextmanager
def restoring_frame(scene: Scene) -> Iterator[None]:
    """Comes back to the current frame, and spares each step the cost of playing the old bake."""
    with ExitStack() as stack:
        stack.callback(set_playhead, scene, scene.frame_float)
        for collection in scene.collection.children_recursive:
            if collection.objects and not collection.children and all(map(manifest.is_baked, collection.objects)):
                stack.enter_context(temporarily(collection, "hide_viewport", True))
        yield
