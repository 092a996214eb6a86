"""The numbers that shaders and mattes know boids by. No two boids of a scene's bakes share one."""

import numpy as np
from bpy.types import Object, Scene

from ...shot.model import Shot
from .. import manifest
from ..attributes import read_attribute
from .followers.installed import followers_of
from .followers.player import ID_STEP
from .info import ID_SHIFT
from .lock import baked_flocks, locking_scene


def allotted(wanted: list[range], are_locked: list[bool]) -> list[range]:
    """Each flock gets the numbers that it wants, or else new ones above the rest. Locked flocks choose first."""
    given: dict[int, range] = {}
    end = max((numbers.stop for numbers in wanted), default=0)
    for at in sorted(range(len(wanted)), key=lambda at: not are_locked[at]):
        numbers = wanted[at]
        if any(max(numbers.start, other.start) < min(numbers.stop, other.stop) for other in given.values()):
            numbers, end = range(end, end + len(numbers)), end + len(numbers)
        given[at] = numbers
    return [given[at] for at in range(len(wanted))]


def locked_step(scene: Scene) -> int:
    """The step from a guide's id to its first follower's in the locked frames; 0 with no lock."""
    following = filter(None, (followers_of(manifest.bake_of(flock)) for flock in baked_flocks(scene)))
    steps = [int(read_attribute(followers.guides, ID_STEP, np.int32)[0]) for followers in following]
    return max(steps, default=0) if locking_scene(scene) else 0


def step_in(scene: Scene, shot: Shot) -> int:
    """The step from a guide's id to its first follower's, which clears every id in the scene's bakes."""
    return max(shot.boid_count, locked_step(scene), *map(_end_of, baked_flocks(scene)))


def _end_of(flock: Object) -> int:
    stored = manifest.stored(flock)
    return stored.first_id + manifest.entries(manifest.required_bake(flock)).get(ID_SHIFT, 0) + stored.count
