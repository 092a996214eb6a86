"""Giving some boids of a bake another flight, in place. They keep their births, landings and ends."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...flight.arrays import Flight
from ...flight.wings import ABSENT, FIELDS, Moment, moments
from ...shot.model import Shot
from ...solver.behaviours.perch.supports import Supports
from ...take import Job
from .. import manifest, versions
from ..attributes import read_attribute, write_attribute
from ..creatures import slots
from ..creatures.asset import Creature, levels_of
from ..pending import PendingData
from ..units import metres_per_unit
from . import as_baked, detail, edited_keys, keyframes, stand_ins, store, strips
from .baked import FORMAT_VERSION, Baked
from .followers import installed
from .info import INSTANCER
from .lock import kept_frames
from .locked import LockedRows, kept_rows
from .near_camera import NEAR_WIDTH, widths_seen
from .retiming import played_timing
from .stored_take import rows_of

MUCH_NEARER = 1.5  # times as large in the picture as in the take


@dataclass(frozen=True)
class Patch:
    flock: Object
    baked: Baked
    indices: np.ndarray
    rows: Moment  # in Blender units
    needs_finer_look: bool

    def install(self) -> None:
        if self.baked.chunks:
            _patch_chunks(self.baked, self.indices, self.rows)
        for at, boid in _keyed_boids(self.baked, self.indices).items():
            _patch_keys(boid, self.baked, self.rows[:, at])
            stand_ins.key_hold(boid, played_timing(self.flock))


def can_patch(flock: Object, baked: Baked, indices: np.ndarray) -> bool:
    """Whether that would change nothing of the artist's: their edits, or their copy of the bake."""
    stored = manifest.stored(flock)
    if stored.version != FORMAT_VERSION or baked.info.lead_in or not manifest.is_local(baked.collection):
        return False
    if baked.chunks:
        return _is_only_user(baked)
    boids = _keyed_boids(baked, indices).values()
    return (
        len(boids) == len(indices)
        and not played_timing(flock).is_retimed
        and all(manifest.is_local(boid) and not strips.pushed_down(boid) for boid in boids)
        and all(_has_baked_keys(boid) for boid in boids)
    )


def _has_baked_keys(boid: Object) -> bool:
    action = boid.animation_data and boid.animation_data.action
    return bool(action and action.users <= 2 and as_baked.has_note(action)) and edited_keys.edited_frames(boid) == []


def _is_only_user(baked: Baked) -> bool:
    own = {baked.collection, baked.objects[INSTANCER], installed.object_of(baked.collection)}
    seen: set[ID] = set()
    waiting: set[ID] = set(baked.chunks)
    while waiting:
        seen |= waiting
        users = set().union(*bpy.data.user_map(subset=list(waiting)).values()) - seen - own
        if not all(isinstance(user, bpy.types.NodeTree) for user in users):
            return False
        waiting = users
    return True


def _keyed_boids(baked: Baked, indices: np.ndarray) -> dict[int, Object]:
    keys = (str(baked.first_id + index) for index in indices.tolist())
    return {at: baked.objects[key] for at, key in enumerate(keys) if key in baked.objects}


def drafting(
    scene: Scene, flock: Object, baked: Baked, shot: Shot, index: int, take: Flight, flight: Flight, indices: np.ndarray
) -> Job[Patch]:
    """For these boids of the flock with that index in the shot. Nothing is changed yet."""
    info, metres, columns = baked.info, metres_per_unit(scene), np.flatnonzero(flight.flock == index)[indices]
    ids, locked, strides = baked.first_id + indices, None, None
    if kept := kept_frames(scene):
        old, (head, ending) = rows_of(baked, indices), kept_rows(info, kept)
        locked = LockedRows(old[head], old[ending] if info.loops else None)
    if slots.walks(flock):
        with PendingData() as pending:
            strides = Creature(scene, flock, pending).strides_of(ids)
    radius, supports = flock.flock.settings.radius * metres, Supports(shot, index)
    first, last = (locked.head, locked.ending) if locked else (None, None)
    rows = moments(flight, columns, info.beat, ids, first, info.loops, radius, strides, last, supports)
    rows = (replace(row, positions=row.positions / metres) for row in rows)
    whole = Moment.stacked(locked.put_into(rows, info.row_count) if locked else rows)
    yield 0.5
    # The take's boids and the new ones, side by side.
    both = np.concatenate([take.positions[:, columns] / metres, whole.positions[: info.frame_count]], axis=1)
    is_there = np.tile(whole.state != ABSENT, 2)
    widths = yield from widths_seen(scene, flock, info, both.shape[1], lambda row: (both[row], is_there[row]))
    return Patch(flock, baked, indices, whole, _needs_finer_look(scene, flock, baked, indices, *np.split(widths, 2)))


def _needs_finer_look(
    scene: Scene, flock: Object, baked: Baked, indices: np.ndarray, before: np.ndarray, widths: np.ndarray
) -> bool:
    """Whether a boid that now comes much nearer to the camera lacks the detail or the wings for that."""
    if not (is_nearer := (widths > MUCH_NEARER * before) & (widths > NEAR_WIDTH)).any():
        return False
    indices, pixels = indices[is_nearer], widths[is_nearer] * scene.render.resolution_x
    if baked.chunks:
        is_exact = read_attribute(baked.objects[INSTANCER].data, "flock_exact", bool)[indices]
    else:
        is_exact = np.array([not keyframes.shares_wings(boid) for boid in _keyed_boids(baked, indices).values()])
    levels = detail.levels_in(baked)[indices]
    finer = [(levels < level) & (pixels >= detail.LEAST_PIXELS[level]) for level in levels_of(flock)[1:]]
    return bool(np.any(finer) or (flock.flock.look.exact_wings and not is_exact.all()))


def _patch_chunks(baked: Baked, indices: np.ndarray, rows: Moment) -> None:
    first = 0
    for chunk in baked.chunks:
        count = len(chunk.data.vertices) // baked.count
        for field in FIELDS:
            name, kind, dtype, shape = store.LAYOUT[field]
            new = getattr(rows, field)[first : first + count]
            if name in chunk.data.attributes or new.any():
                values = read_attribute(chunk.data, name, dtype, *shape).reshape(count, baked.count, *shape)
                if not np.array_equal(values[:, indices], new):
                    values[:, indices] = new
                    write_attribute(chunk.data, name, kind, values)
        chunk.data.update()
        first += count


def _patch_keys(boid: Object, baked: Baked, track: Moment) -> None:
    life, flight = keyframes.keyed_rows(baked.info, track), {}
    frames, track = baked.info.frames[life], track[life]
    names = {at: name for name, at in keyframes.WING_INPUTS.items()}
    for curve in versions.curves_of(boid):
        path, axis = keyframes.WING_PATHS.get(curve.data_path, curve.data_path), curve.array_index
        at: slice | np.ndarray = slice(None)
        if path in edited_keys.TRANSFORM:
            values = (track.positions if path == "location" else track.rotations)[:, axis]
        elif path in names:
            values = getattr(track, names[path])
        elif path == '["flock_speed"]':
            values, at = track.speed, keyframes.speed_rows(baked.info, len(frames))
        else:
            continue
        keys = np.stack([frames[at], values[at]], axis=1, dtype=np.float32)
        if len(keys) == len(curve.keyframe_points):
            curve.keyframe_points.foreach_set("co", keys.ravel())
        if isinstance(at, slice):
            flight[path, axis] = keys
    as_baked.note_flight(action := versions.action_of(boid), flight)
    action.update_tag()
    boid.update_tag(refresh={"TIME"})
    if not keyframes.shares_wings(boid):
        keyframes.set_constants(boid)
