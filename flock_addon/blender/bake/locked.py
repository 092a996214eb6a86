"""What a lock keeps of a flock's bake, and putting that into the next."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np
from bpy.types import Object

from ...errors import FlockError
from ...flight.wings import ABSENT, FIELDS, Moment
from .. import manifest
from ..attributes import read_attribute
from . import detail, keyframes, store, strips
from .baked import Baked
from .info import INSTANCER, BakeInfo
from .lock import Kept


@dataclass(frozen=True)
class LockedRows:
    """Stored rows, in Blender units."""

    head: Moment  # from the first, with any lead-in
    ending: Moment | None  # of a loop: its locked tail, and the row that closes it

    def put_into(self, rows: Iterable[Moment], row_count: int) -> Iterator[Moment]:
        """Each locked row takes the place of the new one."""
        first_ending = row_count - len(self.ending.state) if self.ending else row_count
        for at, row in enumerate(rows):
            if at < len(self.head.state):
                yield _exchanged(row, self.head[at])
            elif self.ending and at >= first_ending:
                yield _exchanged(row, self.ending[at - first_ending])
            else:
                yield row


def _exchanged(new: Moment, old: Moment) -> Moment:
    """The locked row, except that an absent boid waits where the new take has it."""
    is_alive = (old.state != ABSENT)[:, None]
    rotations = np.where(is_alive, old.rotations, new.rotations)
    # A quaternion's sign changes no pose, but must agree with the frames round it.
    rotations *= np.where((rotations * new.rotations).sum(axis=1, keepdims=True) < 0, -1, 1)
    positions, phase = np.where(is_alive, old.positions, new.positions), np.where(old.phase == 0, new.phase, old.phase)
    return replace(old, positions=positions, rotations=rotations, phase=phase)


@dataclass(frozen=True)
class LockedLook:
    was_seen: np.ndarray  # on a locked frame
    exact: np.ndarray  # who had wings of their own
    was_keyed: bool
    levels: np.ndarray  # of detail


@dataclass(frozen=True)
class LockedFrames:
    info: BakeInfo  # of the old bake, with any deleted boids
    rows: LockedRows
    seen_later: np.ndarray
    look: LockedLook


def read_locked_frames(flock: Object, baked: Baked, kept: Kept) -> LockedFrames:
    info, count = baked.info, manifest.stored(flock).count
    if baked.chunks:
        rows, seen_later = stored_rows(baked.chunks, info, kept), np.zeros(count, bool)
        for state in islice(store.read(baked.chunks, count, "state"), len(rows.head.state), None):
            seen_later |= state != ABSENT
    else:
        _require_readable(baked)
        info, whole = keyed_flight(baked.objects, info, baked.first_id + np.arange(count))
        head, ending = kept_rows(info, kept)
        rows = LockedRows(whole[head], whole[ending] if info.loops else None)
        seen_later = (whole.state[head.stop :] != ABSENT).any(axis=0)
    return LockedFrames(info, rows, seen_later, read_locked_look(baked, kept, info.columns))


def read_locked_look(baked: Baked, kept: Kept, columns: np.ndarray | None = None) -> LockedLook:
    """The wings and detail of the boids in these columns; by default, of those that are not deleted."""
    info, levels = baked.info, detail.levels_in(baked)
    is_locked = np.zeros(info.row_count, bool)
    for rows in kept_rows(info, kept):
        is_locked[rows] = True
    if baked.chunks:
        was_seen = np.zeros(len(info.columns), bool)
        for state in compress(store.read(baked.chunks, len(info.columns), "state"), is_locked):
            was_seen |= state != ABSENT
        exact = read_attribute(baked.objects[INSTANCER].data, "flock_exact", bool)
        return LockedLook(was_seen, exact, False, levels)
    columns = info.columns if columns is None else columns
    boids = [baked.objects.get(str(column)) for column in columns.tolist()]
    was_seen = np.array([boid is not None and keyframes.life(boid, info.frames[is_locked]).any() for boid in boids])
    exact = np.array([boid is not None and not keyframes.shares_wings(boid) for boid in boids])
    return LockedLook(was_seen, exact, True, levels[columns - baked.first_id])


def kept_rows(info: BakeInfo, kept: Kept) -> tuple[slice, slice]:
    """The locked rows at the start of the bake, and those at the end of a loop."""
    return slice(0, kept.last - info.frame_start + 1), slice(info.frame_count - kept.tail, info.row_count)


def stored_rows(chunks: list[Object], info: BakeInfo, kept: Kept) -> LockedRows:
    def part(rows: slice) -> Moment:
        fields = (islice(store.read(chunks, len(info.columns), name), rows.start, rows.stop) for name in FIELDS)
        return Moment(*(np.array(list(values)) for values in fields))

    head, ending = kept_rows(info, kept)
    return LockedRows(part(head), part(ending) if info.loops else None)


def keyed_flight(boids: dict[str, Object], info: BakeInfo, columns: np.ndarray) -> tuple[BakeInfo, Moment]:
    """All rows of the boids in these columns. One that the artist has deleted was never there."""
    whole, sizes = absent_frames(len(columns), info.row_count), np.ones(len(columns), np.float32)
    for at, column in enumerate(columns.tolist()):
        if boid := boids.get(str(column)):
            track, sizes[at] = keyframes.read_flight(boid, info.frames), keyframes.size_of(boid)
            for name in FIELDS:
                getattr(whole, name)[:, at] = getattr(track, name)
    return replace(info, columns=columns, sizes=sizes), whole


def absent_frames(count: int, rows: int) -> Moment:
    arrays: dict[str, np.ndarray] = {
        name: np.zeros((rows, count, *shape), dtype) for name, (_, _, dtype, shape) in store.LAYOUT.items()
    }
    arrays["state"][:], arrays["rotations"][..., 0] = ABSENT, 1
    return Moment(**arrays)


def _require_readable(baked: Baked) -> None:
    for boid in filter(strips.pushed_down, baked.objects.values()):
        raise FlockError(
            f"The lock cannot hold: '{boid.name}' plays its flight from an NLA strip. "
            "Make that its active action again and remove the strip, or turn the lock off"
        )
