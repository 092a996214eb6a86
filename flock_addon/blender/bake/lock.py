"""The lock's one rule: what the timeline shows up to the locked frame, no bake or Update Look changes.

This module says which frames of the take that is. `locked.py` carries them into a new bake.
"""

import math
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...flight.wings import wingbeat_of
from ...followers.draws import rows_behind
from .. import manifest, roles
from ..stretching import stretched
from .retiming import played_timing

LEAST_HEAD = 3  # frames, from which a boid's motion can be worked out


class Kept(NamedTuple):
    """Frames of the take: from its first up to `last`, and in a loop the `tail` of so many at its end."""

    last: int
    tail: int = 0


def baked_flocks(scene: Scene) -> list[Object]:
    return [flock for flock in roles.flown_flocks(scene) if manifest.bake_of(flock)]


def locking_scene(scene: Scene) -> Scene | None:
    """Of the scenes that share a bake with this one, the one whose lock is latest. With no bake there is none."""
    return max(_locking_scenes(scene), key=lambda other: other.flock.lock_frame, default=None)


def _locking_scenes(scene: Scene) -> list[Scene]:
    sharing = {other for flock in baked_flocks(scene) for other in flock.users_scene}
    return [other for other in (scene, *bpy.data.scenes) if other in sharing and other.flock.use_lock]


def kept_frames(scene: Scene) -> Kept | None:
    """The take's frames that the locked part of the timeline shows, or showed before it was retimed."""
    if not (holders := _locking_scenes(scene)):
        return None
    earlier = [Kept(*holder.flock.locked_take) for holder in holders if holder.flock.is_property_set("locked_take")]
    last, tail = np.max([*earlier, *(shown_until(holder, holder.flock.lock_frame) for holder in holders)], axis=0)
    end = min(manifest.stored(flock).frame_end for flock in baked_flocks(scene))
    return Kept(end) if tail and last + tail >= end else Kept(int(last), int(tail))


def remember(scene: Scene) -> None:
    """Stores which frames of the take are locked, when the lock is set or moved."""
    if scene.flock.use_lock and baked_flocks(scene):
        scene.flock.locked_take = shown_until(scene, scene.flock.lock_frame)
    else:
        scene.flock.property_unset("locked_take")


def shown_until(scene: Scene, frame: int) -> Kept:
    """All frames of the take from which something is drawn, on the timeline's frames up to this one."""
    last, tail = np.max([_shown_of(scene, flock, frame) for flock in baked_flocks(scene)], axis=0)
    return Kept(int(last), int(tail))


def _shown_of(scene: Scene, flock: Object, frame: int) -> Kept:
    bake, timing = manifest.stored(flock), played_timing(flock)
    if not (timing.is_retimed or bake.loop):
        return Kept(frame)
    first = min(bake.frame_start, math.floor(stretched(scene, scene.frame_start)), frame)
    shown = timing.take_at(np.arange(first, frame + 1))
    # Retimed boids fly curves, which depend on one more frame at each end.
    earliest, latest = math.floor(shown.min()) - timing.is_retimed, math.ceil(shown.max()) + timing.is_retimed
    if not bake.loop:
        return Kept(min(max(latest, bake.frame_start), bake.frame_end))
    if flock.flock.settings.followers or bake.filled_in:
        earliest -= rows_behind(wingbeat_of(bake.species), bake.fps)
    return _round_the_loop(earliest - bake.frame_start, latest - bake.frame_start, bake.frame_start, bake.frame_end)


def _round_the_loop(earliest: int, latest: int, start: int, end: int) -> Kept:
    """The fewest frames that hold these rows, which may lie in any cycle."""
    count = end - start + 1
    earliest, latest = earliest - latest // count * count, latest % count
    if earliest < 0:
        return Kept(start + max(latest, LEAST_HEAD - 1), -earliest)
    if LEAST_HEAD + count - earliest < latest:
        return Kept(start + LEAST_HEAD - 1, count - earliest)
    return Kept(start + latest)
