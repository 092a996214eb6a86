"""Showing a flock's timing and wing settings in its bake, with no new flight."""

import numpy as np
from bpy.types import NodesModifier, NodeTree, Object

from ...flight.timing import Timing
from ...flight.wings import wingbeat_of
from .. import manifest, roles, timing
from ..manifest import MANIFEST
from . import clock, keyframes, shared_wings, stand_ins, strips, unsharing

FINGERPRINT = "timing"


def refresh(flock: Object) -> bool:
    """Applies the timing if it has changed since it was last applied, and says whether it had."""
    collection = manifest.bake_of(flock)
    if not collection or not manifest.is_local(collection):
        return False
    stored = collection[MANIFEST].get(FINGERPRINT)
    if stored == timing.fingerprint(flock, manifest.stored(flock).frame_start) or not (stored or needs_clock(flock)):
        return False
    apply(flock)
    return True


def apply(flock: Object) -> None:
    collection, start = manifest.bake_of(flock), manifest.stored(flock).frame_start
    if not collection or not manifest.is_local(collection):
        return
    collection[MANIFEST][FINGERPRINT] = timing.fingerprint(flock, start)
    played = played_timing(flock)
    unsharing.unshare_bake(collection)
    for tree in _trees(flock) + _trees(flock, manifest.FOLLOWERS):
        clock.set_wing_speed(tree, flock.flock.look.wing_speed)
        clock.set_timing(tree, played)
    keys, stored = strips.time_keys(played), manifest.stored(flock)
    if stored.method == "KEYFRAMES":
        for boid in manifest.objects_of(collection).values():
            stand_ins.key_hold(boid, played)
            strips.retime(boid, keys)
        ends = [
            start,
            stored.frame_end,
            *(frame for scene in flock.users_scene for frame in (scene.frame_start, scene.frame_end)),
        ]
        frames, cycle = np.arange(min(ends) - 1, max(ends) + 2), (stored.frame_end - start + 1) * stored.loop
        parts, speed = manifest.parts_of(collection, "look"), flock.flock.look.wing_speed
        shared_wings.set_timing(parts, played, frames, speed, wingbeat_of(stored.species), stored.fps, cycle)
    for hero in heroes_of(flock):
        _retime_hero(hero, hero_timing(hero, played))


def played_timing(flock: Object) -> Timing:
    """The timing that the flock's bake shows. A library's bake has the library's."""
    wanted = timing.timing_of(manifest.baked_by(flock), manifest.stored(flock).frame_start)
    return wanted if can_retime(flock) else wanted.unretimed()


def hero_timing(hero: Object, played: Timing) -> Timing:
    return played.unretimed() if steers(hero) else played


def can_retime(flock: Object) -> bool:
    return any(map(clock.has_clock, _trees(flock)))


def needs_clock(flock: Object) -> bool:
    """Whether it asks for more than a bake before format 3 can play."""
    wanted = timing.timing_of(flock, manifest.stored(flock).frame_start)
    return wanted.is_retimed or wanted.gliding.min() < wanted.gliding.max()


def heroes_of(flock: Object) -> list[Object]:
    heroes = {hero for scene in flock.users_scene for hero in roles.heroes_of(scene, flock)}
    return roles.in_order([hero for hero in heroes if manifest.is_local(hero)])


def steers(hero: Object) -> bool:
    """A hero that boids heed is a part of the shot, and to retime it would change the take."""
    parts = (obj for obj in (hero, *hero.children_recursive) if obj.users_collection)
    return any(obj.flock.role != "NONE" or obj.flock.is_obstacle for obj in parts)


def _trees(flock: Object, kind: str = "look") -> list[NodeTree]:
    return [part for part in manifest.parts_of(manifest.required_bake(flock), kind) if isinstance(part, NodeTree)]


def _retime_hero(hero: Object, played: Timing) -> None:
    strips.retime(hero, strips.time_keys(played))
    wings: NodesModifier | None = hero.modifiers.get(keyframes.MODIFIER)
    if wings and wings.node_group and clock.has_clock(wings.node_group):
        unsharing.unshare_wings(wings)
        clock.set_timing(wings.node_group, played)
