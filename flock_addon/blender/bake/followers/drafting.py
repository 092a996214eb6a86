"""Making a flock's followers, aside from the scene."""

from dataclasses import replace
from itertools import islice

import numpy as np
from bpy.types import Material, Object, Scene

from ....flight.wings import FIELDS, Moment
from ....followers.reach import measuring
from ....shot.model import Shot
from ....take import Job, within
from ... import manifest
from ...attributes import read_attribute, write_attribute
from ...creatures import id_passes
from ...creatures.asset import LEVEL, Creature
from ...creatures.poses import Level
from ...pending import PendingData
from ...units import metres_per_unit
from .. import keyframes, materials, store
from ..info import INSTANCER, BakeInfo
from .installed import Followers, followers_of
from .player import FollowerPlayer, guides_mesh, sampling_of


def drafting(
    scene: Scene, flock: Object, shot: Shot, index: int, info: BakeInfo,
    objects: dict[str, Object], chunks: list[Object], lock: int | None, pending: PendingData,
    material: Material | None = None,
) -> Job[Followers]:  # fmt: skip
    """Of the flock with that index in the shot. A keyframe bake has no chunks, so its keys are stored as some.

    A bake that is still a draft gives its `material`, which the flock does not have yet.
    """
    metres, level = metres_per_unit(scene), _usual_level(objects)
    if not chunks:
        info = replace(info, sizes=np.array([keyframes.size_of(boid) for boid in objects.values()]))
        chunks = yield from within(_storing_keys(info, objects, pending), 0, 0.5)
    count, kept = len(info.columns), _locked_samples(flock, info, lock)
    positions, states = (store.read(chunks, count, field) for field in ("positions", "state"))
    rows = zip((own * metres for own in positions), states, strict=True)
    units = np.array([metres, 1, metres, 1, 1, 1], np.float32)
    samples = yield from within(
        measuring(shot, index, sampling_of(info), info.frame_start, rows, None if kept is None else kept * units),
        0.5,
        1,
    )
    samples /= units
    if kept is not None:  # the way through metres may have rounded them
        samples[: len(kept)] = kept[: len(samples)]
    reach, edge = _stored(info, "Reach", samples[..., :3], pending), _stored(info, "Edge", samples[..., 3:], pending)
    creature = Creature(scene, flock, pending, material)
    asset = creature.asset([min(max(level, creature.levels[0]), creature.levels[-1])], lands=False)
    materials.keep_swapped(flock, asset, is_noted=False)
    materials.vary(flock, asset, pending)
    if id_passes.are_wanted(scene):
        materials.write_ids(asset, pending)
    tree = FollowerPlayer(info, chunks, reach, edge, asset, pending).finish()
    guides = guides_mesh(info, max(shot.boid_count, int(info.columns.max()) + 1), pending)
    return Followers(guides, tree, chunks, reach, edge)


def _usual_level(objects: dict[str, Object]) -> int:
    """Of detail. Followers share their bodies, so they get what most of their guides have, short of a close-up's."""
    if INSTANCER in objects:
        levels = read_attribute(objects[INSTANCER].data, LEVEL, np.int32)  # type: ignore[arg-type]
    else:
        levels = np.array([boid.data.get(LEVEL, 0) for boid in objects.values()])
    return min(int(np.ceil(np.median(levels))), Level.MEDIUM)


def _storing_keys(info: BakeInfo, boids: dict[str, Object], pending: PendingData) -> Job[list[Object]]:
    tracks = []
    for boid in boids.values():
        tracks.append(keyframes.read(boid, info.frames))
        yield 0.9 * len(tracks) / len(boids)
    arrays = [np.stack([getattr(track, name) for track in tracks], axis=1) for name in FIELDS]
    rows = (Moment(*row) for row in zip(*arrays, strict=True))
    return (yield from within(store.write(info, rows, pending), 0.9, 1))


def _locked_samples(flock: Object, info: BakeInfo, lock: int | None) -> np.ndarray | None:
    old = followers_of(manifest.bake_of(flock))
    if lock is None or not old:
        return None
    ids, wanted = (
        read_attribute(old.guides, "flock_id", np.int32),
        sampling_of(info).shaping(lock - info.frame_start + 1),
    )
    samples = np.array(list(islice(old.samples(), wanted)))
    # One that was deleted before is never seen in the locked frames, so any other's will do.
    return samples[:, np.minimum(ids.searchsorted(info.columns), len(ids) - 1)]


def _stored(info: BakeInfo, name: str, samples: np.ndarray, pending: PendingData) -> list[Object]:
    """In chunks like the flight's, as the positions of their points."""
    chunks, each = [], max(store.POINTS_PER_CHUNK // len(info.columns), 1)
    for start in range(0, len(samples), each):
        points = samples[start : start + each].reshape(-1, 3)
        mesh = pending.mesh(f"{info.name[:40]} {name} {start // each}", len(points))
        write_attribute(mesh, "position", "FLOAT_VECTOR", points)
        chunks.append(pending.holder(mesh))
    return chunks
