"""What a lock keeps of a flock's bake."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from bpy.types import Object

from ...errors import FlockError
from ...flight.wings import ABSENT, FIELDS, Moment
from .. import manifest
from ..attributes import read_attribute
from . import detail, keyframes, store, strips
from .baked import Baked, read_bake
from .info import INSTANCER


@dataclass(frozen=True)
class LockedFrames:
    frames: Moment  # up to the lock, in Blender units
    ids: np.ndarray
    sizes: np.ndarray
    seen_later: np.ndarray
    exact: np.ndarray  # who had wings of their own
    was_keyed: bool
    levels: np.ndarray  # of detail


def read_locked_frames(flock: Object, lock: int) -> LockedFrames:
    baked = read_bake(flock)
    rows = lock - baked.info.frame_start + 1
    return _from_instances(baked, rows) if baked.chunks else _from_keys(baked, manifest.stored(flock).count, rows)


def absent_frames(count: int, rows: int) -> Moment:
    arrays: dict[str, np.ndarray] = {
        name: np.zeros((rows, count, *shape), dtype) for name, (_, _, dtype, shape) in store.LAYOUT.items()
    }
    arrays["state"][:], arrays["rotations"][..., 0] = ABSENT, 1
    return Moment(**arrays)


def _from_instances(baked: Baked, rows: int) -> LockedFrames:
    info, count = baked.info, len(baked.info.columns)
    frames, seen_later = absent_frames(count, rows), np.zeros(count, bool)
    for name in FIELDS:
        for row, values in enumerate(islice(store.read(baked.chunks, count, name), rows)):
            getattr(frames, name)[row] = values
    for state in islice(store.read(baked.chunks, count, "state"), rows, None):
        seen_later |= state != ABSENT
    exact = read_attribute(baked.objects[INSTANCER].data, "flock_exact", bool)  # type: ignore[arg-type]
    return LockedFrames(frames, info.columns, info.sizes, seen_later, exact, False, detail.levels_in(baked))


def _from_keys(baked: Baked, count: int, rows: int) -> LockedFrames:
    """A boid that the artist has deleted was never there."""
    frames, sizes, seen_later = absent_frames(count, rows), np.ones(count, np.float32), np.zeros(count, bool)
    exact = np.zeros(count, bool)
    for key, boid in baked.objects.items():
        if strips.pushed_down(boid):
            raise FlockError(
                f"The lock cannot hold: '{boid.name}' plays its flight from an NLA strip. "
                "Make that its active action again and remove the strip, or turn the lock off"
            )
        at, whole = int(key) - baked.first_id, keyframes.read(boid, baked.info.frames)
        for name in FIELDS:
            getattr(frames, name)[:, at] = getattr(whole, name)[:rows]
        exact[at] = not keyframes.shares_wings(boid)
        sizes[at], seen_later[at] = keyframes.size_of(boid), (whole.state[rows:] != ABSENT).any()
    return LockedFrames(
        frames, baked.first_id + np.arange(count), sizes, seen_later, exact, True, detail.levels_in(baked)
    )
