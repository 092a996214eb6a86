"""A scratch scene, in which a few objects can be played without touching the artist's scene or its frame."""

import math
from collections.abc import Iterable

import bpy
from bpy.types import Depsgraph, Object, Scene

from ..bake.ledger import Made


def new_studio(like: Scene, objects: Iterable[Object], made: Made) -> Scene:
    studio = made.add(bpy.data.scenes.new(like.name + "~"))
    studio.render.fps, studio.render.fps_base = like.render.fps, like.render.fps_base
    for obj in objects:
        studio.collection.objects.link(obj)
    return studio


def at_frame(studio: Scene, frame: float) -> Depsgraph:
    whole = math.floor(frame)
    studio.frame_set(whole, subframe=frame - whole)
    return studio.view_layers[0].depsgraph
