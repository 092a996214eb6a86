"""Bringing what an earlier release stored in a .blend file up to date, once. No frame of a bake changes.

A take's digests leave out what is at its default. So to change a property's default, add a step here.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Collection, Object, Scene

from ..errors import FlockError
from . import manifest, roles
from .bake import as_baked, edited_keys, homes, lock
from .bake.baked import read_bake
from .bake.retiming import played_timing
from .declared import property_value
from .takes import record
from .takes.changes import scene_digests
from .takes.digests import Digests
from .units import metres_per_unit

# Of settings version 1: the properties' defaults, and what a species gave for a setting that was never set.
DEFAULTS_1 = {("FlockSettings", "speed"): 8.0, ("FlockSettings", "avoids_flocks"): False}
SPECIES_1: dict[str, dict[str, Any]] = {"bat": {"speed": 8.0}, "pigeon": {"speed": 13.0, "spacing": 3.0}}


def upgrade(scene: Scene) -> None:
    for bake in manifest.bakes_in(scene):
        if "replaced" not in bake[manifest.MANIFEST] and (flock := manifest.owner_of(bake)):
            _upgrade_bake(flock, bake)
    if flocks := [flock for flock in roles.flown_flocks(scene) if flock.flock.version == 1]:
        _upgrade_settings(scene, flocks)
    if manifest.is_local(scene):
        _upgrade_lock(scene)


def _upgrade_settings(scene: Scene, flocks: list[Object]) -> None:
    """Flocks keep the values that they had, and a take that was up to date still is."""
    before = [scene_digests(scene, Digests(defaults))["flocks"] for defaults in (DEFAULTS_1, {})]
    for flock in flocks:
        settings, look = flock.flock.settings, flock.flock.look
        for name, value in (SPECIES_1.get(settings.species, {}) | {"avoids_flocks": False}).items():
            if not settings.is_property_set(name):
                setattr(settings, name, property_value(settings, name, value, metres_per_unit(scene)))
        if 0 < manifest.stored(flock).version < 3 and not look.is_property_set("forward_axis"):
            look.forward_axis = "NEG_Y"
        flock.flock.version = roles.SETTINGS_VERSION
    after = scene_digests(scene)["flocks"]
    for flock in lock.baked_flocks(scene):
        taken = record.read(flock)
        if taken and taken.digests.get("flocks") in before and manifest.is_local(manifest.required_bake(flock)):
            record.store(flock, replace(taken, digests=taken.digests | {"flocks": after}))


def _upgrade_bake(flock: Object, bake: Collection) -> None:
    """Adds what format 4 stores to a bake of format 3 or older."""
    if not isinstance(home := bake.get(homes.PUT_IN, ""), str):
        bake[homes.PUT_IN] = home.name if home else ""
    try:
        baked = read_bake(flock)
    except FlockError:
        return
    manifest.stored(flock).first_id = baked.first_id
    heroes = (hero for scene in flock.users_scene for hero in roles.heroes_of(scene, flock))
    manifest.set_replaced(bake, {hero.flock.hero.index for hero in heroes})
    for boid in () if baked.chunks else baked.objects.values():
        if boid.animation_data and boid.animation_data.action and not as_baked.has_note(boid.animation_data.action):
            edited_keys.note_as_baked(boid, baked.info.frames)


def _upgrade_lock(scene: Scene) -> None:
    """Turns the lock's frame from a frame of the take into a frame of the timeline."""
    settings = scene.flock
    if not settings.use_lock or settings.is_property_set("locked_take") or not (flocks := lock.baked_flocks(scene)):
        return
    take_frame = settings.lock_frame
    if any(played_timing(flock).is_retimed for flock in flocks):
        frames = np.arange(scene.frame_start, scene.frame_end + 1)
        shown = np.max([played_timing(flock).take_at(frames) for flock in flocks], axis=0)
        settings.lock_frame = int(frames[np.maximum.accumulate(shown) <= take_frame - 1].max(initial=frames[0]))
    settings.locked_take = take_frame, 0
