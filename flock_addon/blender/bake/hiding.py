"""Boids that are in a bake and not shown: the hidden, and those whose place a hero takes.

They are flown and stored like the rest, so that the others do not change.
"""

import numpy as np
from bpy.types import Object, Scene

from .. import manifest, roles
from . import instances, keyframes
from .baked import Baked
from .followers import installed
from .info import INSTANCER


def left_out(scene: Scene, flock: Object) -> np.ndarray:
    """A flag for each boid of the flock's bake."""
    heroes = [hero.flock.hero.index for hero in roles.heroes_of(scene, flock)]
    return np.isin(np.arange(manifest.stored(flock).count), [*manifest.hidden_in(manifest.bake_of(flock)), *heroes])


def apply(scene: Scene, flock: Object, baked: Baked) -> None:
    hidden = left_out(scene, flock)
    installed.hide(baked.collection, [baked.first_id + index for index in manifest.hidden_in(baked.collection)])
    if baked.chunks:
        instances.hide(baked.objects[INSTANCER], hidden)
        return
    for key, boid in baked.objects.items():
        keyframes.hide(boid, bool(hidden[int(key) - baked.first_id]), scene.frame_float)
