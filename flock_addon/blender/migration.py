"""Bringing what an earlier release stored in a .blend file up to date. No frame of a bake changes."""

import numpy as np
from bpy.types import Collection, Object, Scene

from ..errors import FlockError
from . import manifest
from .bake import as_baked, edited_keys, homes, lock
from .bake.baked import read_bake
from .bake.retiming import played_timing
from .roles import heroes_of


def upgrade(scene: Scene) -> None:
    for bake in manifest.bakes_in(scene):
        if flock := manifest.owner_of(bake):
            _upgrade_bake(flock, bake)
    if manifest.is_local(scene):
        _upgrade_lock(scene)


def _upgrade_bake(flock: Object, bake: Collection) -> None:
    """From format 3 or older."""
    if not isinstance(home := bake.get(homes.PUT_IN, ""), str):
        bake[homes.PUT_IN] = home.name if home else ""
    if "replaced" in bake[manifest.MANIFEST]:
        return
    try:
        baked = read_bake(flock)
    except FlockError:
        return
    heroes = (hero for scene in flock.users_scene for hero in heroes_of(scene, flock))
    manifest.set_replaced(bake, {hero.flock.hero.index for hero in heroes})
    for boid in () if baked.chunks else baked.objects.values():
        if boid.animation_data and boid.animation_data.action and not as_baked.has_note(boid.animation_data.action):
            edited_keys.note_as_baked(boid, baked.info.frames)


def _upgrade_lock(scene: Scene) -> None:
    """Its frame was one of the take, and is now one of the timeline."""
    settings = scene.flock
    if not settings.use_lock or settings.is_property_set("locked_take") or not (flocks := lock.baked_flocks(scene)):
        return
    take_frame = settings.lock_frame
    if any(played_timing(flock).is_retimed for flock in flocks):
        frames = np.arange(scene.frame_start, scene.frame_end + 1)
        shown = np.max([played_timing(flock).take_at(frames) for flock in flocks], axis=0)
        settings.lock_frame = int(frames[np.maximum.accumulate(shown) <= take_frame - 1].max(initial=frames[0]))
    settings.locked_take = take_frame, 0
