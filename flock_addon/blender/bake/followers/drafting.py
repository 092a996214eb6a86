"""Making a flock's followers, aside from the scene."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from bpy.types import Material, Object, Scene

from ....flight.wings import ABSENT, Moment
from ....followers.draws import Draws
from ....followers.reach import measuring
from ....followers.splicing import spliced
from ....shot.model import Shot
from ....take import Job, within
from ... import manifest
from ...attributes import read_attribute, write_attribute
from ...creatures import id_passes
from ...creatures.asset import LEVEL, Creature
from ...creatures.poses import Level
from ...pending import PendingData
from ...units import metres_per_unit
from .. import detail, keyframes, materials, store
from ..info import INSTANCER, BakeInfo
from ..instances import boids_of
from ..lock import Kept, kept_frames
from ..locked import LockedRows, absent_frames, kept_rows, keyed_flight, stored_rows
from . import placement
from .installed import Drafted, Followers, followers_of, object_of
from .player import FollowerPlayer, guides_mesh, sampling_of, stored_draws

REJOINING_SECONDS = 2  # after a lock, in which followers come to a guide that the artist has moved


@dataclass(frozen=True)
class Guides:
    """A bake, or the draft of one."""

    info: BakeInfo
    objects: dict[str, Object]
    chunks: list[Object]  # none for keyed boids
    first_column: int  # even if that boid has been deleted
    id_step: int  # above every simulated boid's flock_id


def drafting(
    scene: Scene, flock: Object, shot: Shot, index: int, guides: Guides, pending: PendingData,
    material: Material | None = None,
) -> Job[Drafted]:  # fmt: skip
    """Builds the followers of the flock with that index in the shot.

    A bake that is still a draft gives its `material`, which the flock does not have yet.
    """
    bake, metres = manifest.bake_of(flock), metres_per_unit(scene)
    old, boids = followers_of(bake), manifest.live_objects_of(bake) if bake else {}
    kept = kept_frames(scene) if old else None
    info, chunks, delta = guides.info, guides.chunks, placement.typical_delta(boids)
    level, locked_rows, locked = _usual_level(guides.objects), None, None
    table = Draws.made(info.seconds * info.loops)
    if bake and old and kept and (obj := object_of(bake)):
        table = stored_draws(bake)
        (columns, sizes), level = boids_of(old.guides), old.guides.get(LEVEL, level)
        locked = _locked_samples(old, info := replace(info, columns=columns, sizes=sizes), kept)
        # Chunks that they share with the bake have the locked rows in them already.
        if not (chunks and set(old.chunks) <= set(manifest.parts_of(bake, "flight"))):
            locked_rows = stored_rows(old.chunks, info, kept)
            for part in filter(None, (locked_rows.head, locked_rows.ending)):
                part.positions[:] += placement.given_delta(obj) - delta
    if locked_rows or not chunks:
        info, chunks = yield from within(_storing(flock, guides, info, delta, locked_rows, pending), 0, 0.5)
    positions, states = (store.read(chunks, len(info.columns), field) for field in ("positions", "state"))
    rows = zip((row * metres for row in positions), states, strict=True)
    units = np.array([metres, 1, metres, 1, 1, 1], np.float32)
    in_metres = locked and (locked[0] * units, locked[1] * units)
    samples = yield from within(measuring(shot, index, sampling_of(info), info.frame_start, rows, in_metres), 0.5, 1)
    samples /= units
    if locked:  # the way through metres may have rounded them
        samples[len(samples) - len(locked[1]) :], samples[: len(locked[0])] = locked[1], locked[0][: len(samples)]
    reach, edge = _stored(info, "Reach", samples[..., :3], pending), _stored(info, "Edge", samples[..., 3:], pending)
    creature = Creature(scene, flock, pending, material)
    asset = creature.asset([min(max(level, creature.levels[0]), creature.levels[-1])], lands=False)
    materials.keep_swapped(flock, asset, is_noted=False)
    materials.vary(flock, asset, pending)
    if id_passes.are_wanted(scene):
        materials.write_ids(asset, pending)
    tree = FollowerPlayer(info, chunks, reach, edge, table, asset, pending).finish()
    (mesh := guides_mesh(info, guides.id_step, pending))[LEVEL] = level
    keeps_parent = bool(kept) and (INSTANCER in boids) == (INSTANCER in guides.objects)
    return Drafted(Followers(mesh, tree, chunks, reach, edge), delta, keeps_parent, pending)


def _usual_level(objects: dict[str, Object]) -> int:
    """The followers' level of detail: the one that most guides have, but never a close-up's."""
    if INSTANCER in objects:
        levels = read_attribute(objects[INSTANCER].data, LEVEL, np.int32)
    else:
        levels = np.array([detail.level_of(boid) for boid in objects.values()])
    return min(int(np.ceil(np.median(levels))), int(Level.MEDIUM))


def _storing(
    flock: Object, guides: Guides, info: BakeInfo, delta: np.ndarray, old: LockedRows | None, pending: PendingData
) -> Job[tuple[BakeInfo, list[Object]]]:
    """The guides' flight as chunks of the followers' own. It has the artist's edits, except on locked frames."""
    if guides.chunks:
        indices = guides.info.columns.searchsorted(info.columns)
        whole = Moment.stacked(store.read_moments(guides.chunks, len(guides.info.columns), indices))
    else:
        keyed, whole = keyed_flight(guides.objects, info, info.columns)
        info = info if old else keyed
        _add_deltas(flock, whole, info, guides.first_column, delta)
    yield 0.5
    rows = whole.rows()
    if old:
        ending = old.ending or absent_frames(len(info.columns), 0)
        is_deleted = (whole.state[len(old.head.state) - 1] == ABSENT)[:, None]
        joined = spliced(whole.positions, old.head.positions, ending.positions, REJOINING_SECONDS * info.fps)
        whole.positions[:] = np.where(is_deleted, whole.positions, joined)
        rows = old.put_into(rows, info.row_count)
    return info, (yield from within(store.write(info, rows, pending), 0.5, 1))


def _add_deltas(flock: Object, whole: Moment, info: BakeInfo, first_column: int, typical: np.ndarray) -> None:
    """Adds each boid's Delta Location to its flight. A drafted boid inherits that of the boid it replaces."""
    bake, shift = manifest.bake_of(flock), manifest.stored(flock).first_id - first_column
    boids = manifest.live_objects_of(bake) if bake else {}
    for at, column in enumerate(info.columns.tolist()):
        if boid := boids.get(str(column + shift)):
            whole.positions[:, at] += keyframes.read_track(boid, "delta_location", info.frames) - typical


def _locked_samples(old: Followers, info: BakeInfo, kept: Kept) -> tuple[np.ndarray, np.ndarray]:
    parts = sampling_of(info).shaping(kept_rows(info, kept)[0].stop, kept.tail)
    head, ending = (np.array(list(islice(old.samples(), part.start, part.stop))) for part in parts)
    return head, ending if kept.tail else head[:0]


def _stored(info: BakeInfo, name: str, samples: np.ndarray, pending: PendingData) -> list[Object]:
    """Stores the samples in chunks like the flight's, as the positions of their points."""
    chunks, each = [], max(store.POINTS_PER_CHUNK // len(info.columns), 1)
    for start in range(0, len(samples), each):
        points = samples[start : start + each].reshape(-1, 3)
        mesh = pending.mesh(f"{info.name[:40]} {name} {start // each}", len(points))
        write_attribute(mesh, "position", "FLOAT_VECTOR", points)
        chunks.append(pending.holder(mesh))
    return chunks
