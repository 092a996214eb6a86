"""A scratch scene, in which a few objects can be played without touching the artist's scene or its frame."""

from collections.abc import Iterable

import bpy
from bpy.types import Depsgraph, Object, Scene

from .pending import PendingData
from .stretching import set_playhead


def new_scratch_scene(like: Scene, objects: Iterable[Object], pending: PendingData) -> Scene:
    scratch_scene = pending.add(bpy.data.scenes.new(like.name + "~"))
    scratch_scene.render.fps, scratch_scene.render.fps_base = like.render.fps, like.render.fps_base
    for obj in objects:
        scratch_scene.collection.objects.link(obj)
    return scratch_scene


def at_frame(scratch_scene: Scene, frame: float) -> Depsgraph:
    set_playhead(scratch_scene, frame)
    return scratch_scene.view_layers[0].depsgraph
