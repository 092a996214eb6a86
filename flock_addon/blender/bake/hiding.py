"""Boids that are in a bake and not shown: the hidden, and those whose place a hero takes.

They are flown and stored like the rest, so that the others do not change.
"""

import numpy as np
from bpy.types import Object, Scene

from .. import manifest, roles
from . import instances, keyframes, lock
from .baked import Baked
from .followers import installed
from .info import INSTANCER


def left_out(scene: Scene, flock: Object) -> np.ndarray:
    """A flag for each boid of the flock's bake."""
    indices = [*manifest.hidden_in(manifest.bake_of(flock)), *_replaced(scene, flock)]
    return np.isin(np.arange(manifest.stored(flock).count), indices)


def _replaced(scene: Scene, flock: Object) -> set[int]:
    """The boid of a deleted hero comes back, but not into locked frames."""
    earlier = manifest.replaced_in(manifest.bake_of(flock)) if lock.locking_scene(scene) else []
    return {*earlier, *(hero.flock.hero.index for hero in roles.heroes_of(scene, flock))}


def apply(scene: Scene, flock: Object, baked: Baked) -> None:
    hidden = left_out(scene, flock)
    manifest.set_replaced(baked.collection, _replaced(scene, flock))
    installed.hide(baked.collection, [baked.first_id + index for index in manifest.hidden_in(baked.collection)])
    if baked.chunks:
        instances.hide(baked.objects[INSTANCER], hidden)
        return
    for key, boid in baked.objects.items():
        keyframes.hide(boid, bool(hidden[int(key) - baked.first_id]), scene.frame_float)
