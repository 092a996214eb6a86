"""Choosing a bake, writing it, and changing its look."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import compress

import numpy as np
from bpy.types import Object, Scene

from ...flight import arrays
from ...flight.arrays import Flight
from ...flight.wings import ABSENT, Moment, moments, wingbeat_of
from ...shot.model import Shot
from ...take import Job, require_memory, within
from .. import manifest, roles
from ..creatures import id_passes, old_files
from ..creatures.asset import Creature
from ..pending import PendingData
from ..units import metres_per_unit
from . import detail, hiding, instances, keyframes, materials, retiming, shared_wings, store
from .baked import read_bake, read_own_bake
from .followers import installed
from .followers.drafting import drafting as drafting_followers
from .info import INSTANCER, BakeInfo
from .installing import (
    FORMAT_VERSION,
    Draft,
    record_look,
    replace_bakes,
    require_known_format,
    require_library,
    require_replaceable,
)
from .locked import LockedFrames
from .near_camera import nearest, widths_seen

MOST_KEYED_BOIDS = 500  # beyond this, wings of their own would play at under about twelve frames a second
MOST_KEYED_EXACT = 50  # in a flock beyond that
MOST_KEYED_BOID_FRAMES = 500_000
MOST_POSED_VERTICES = 2_000_000


@contextmanager
def pending_creatures(scene: Scene, flocks: list[Object]) -> Iterator[list[Creature]]:
    """Each flock's creature. They are made first, so that a bad model costs no flying and changes nothing."""
    require_replaceable(scene)
    with ExitStack() as unused:
        creatures = []
        for flock in flocks:
            require_known_format(flock)
            require_library(flock)
            old_files.keep_look(flock)
            creatures.append(Creature(scene, flock, unused.enter_context(PendingData())))
        yield creatures


def choose_method(method: str, creatures: list[Creature], shot: Shot) -> tuple[str, list[str]]:
    """Resolves AUTO and refuses, before any flying, a bake that could not be written. Also returns notes to report."""
    vertices = sum(flock.count * own.vertex_count() for flock, own in zip(shot.flocks, creatures, strict=True))
    notes = []
    if method == "AUTO":
        weights = (
            (shot.boid_count, MOST_KEYED_BOIDS, "boids"),
            (shot.boid_count * shot.frame_count, MOST_KEYED_BOID_FRAMES, "boid-frames"),
            (vertices, MOST_POSED_VERTICES, "vertices"),
        )
        excess = [f"{amount:,} {what}" for amount, most, what in weights if amount > most]
        method = "INSTANCES" if excess else "KEYFRAMES"
        notes = [f"Used instances, because {why} are too heavy as keyframed objects" for why in excess[:1]]
    if method == "KEYFRAMES":
        require_memory(shot, arrays.BYTES_PER_BOID_FRAME + keyframes.BYTES_PER_BOID_FRAME, "Bake to instances instead")
    else:
        require_memory(shot, arrays.BYTES_PER_BOID_FRAME + store.BYTES_PER_BOID_FRAME, "Lower the count or the frames")
    return method, notes


def writing(
    scene: Scene,
    flocks: list[Object],
    flight: Flight,
    method: str,
    creatures: list[Creature] | None = None,
    kept: dict[Object, LockedFrames] | None = None,
    shot: Shot | None = None,
) -> Job[list[str]]:
    """Builds the new bakes aside, and only then puts them in the place of the scene's old ones. Returns warnings.

    Followers need the `shot`, for its obstacles.
    """
    with ExitStack() as unfinished:
        creatures = creatures or unfinished.enter_context(pending_creatures(scene, flocks))
        drafts = []
        for index, (flock, creature) in enumerate(zip(flocks, creatures, strict=True)):
            if len(columns := np.flatnonzero(flight.flock == index)):
                pending, own = unfinished.enter_context(PendingData()), (kept or {}).get(flock)
                drafting = _drafting(scene, flock, flight, columns, method, creature, own, pending)
                start, end = ((columns[[0, -1]] + [0, 1]) / len(flight.flock)).tolist()
                if shot and shot.flocks[index].follower_count:
                    drafting = _with_followers(
                        scene, drafting, shot, index, own, unfinished.enter_context(PendingData())
                    )
                drafts.append((yield from within(drafting, start, end)))
        warnings = replace_bakes(scene, drafts, method)
    for draft in drafts:
        installed.show_counts(draft.flock, manifest.bake_of(draft.flock))
        retiming.apply(draft.flock)
        hiding.apply(scene, draft.flock, read_bake(draft.flock))
    return warnings


def updating_look(scene: Scene, flocks: list[Object]) -> Job[list[str]]:
    """Gives baked flocks their present model, and exact wings near the present camera. Returns the models' warnings."""
    bakes = [read_own_bake(flock) for flock in flocks]
    with pending_creatures(scene, flocks) as creatures:
        for flock, baked, creature in zip(flocks, bakes, creatures, strict=True):
            yield from _attaching_creature(scene, flock, baked.info, baked.objects, baked.chunks, creature, None)
            old = manifest.parts_of(baked.collection, "look")
            record_look(flock, baked.collection, creature)
            manifest.remove(set(), old)
            manifest.stored(flock).version, manifest.stored(flock).first_id = FORMAT_VERSION, baked.first_id
            retiming.apply(flock)
            hiding.apply(scene, flock, baked)
    return [warning for own in creatures for warning in own.warnings]


def clear(scene: Scene) -> None:
    replace_bakes(scene, [], "")


def has_bake(scene: Scene) -> bool:
    """Of this file's own, or a library's."""
    return bool(manifest.bakes_in(scene)) or any(map(manifest.bake_of, roles.with_role(scene, "FLOCK")))


def _drafting(
    scene: Scene, flock: Object, flight: Flight, columns: np.ndarray,
    method: str, creature: Creature, kept: LockedFrames | None, pending: PendingData,
) -> Job[Draft]:  # fmt: skip
    beat, ids = wingbeat_of(flock.flock.settings.species), kept.ids if kept else columns
    info = BakeInfo(
        flock.name, ids, flight.size[columns], flight.frame_start, len(flight.alive), flight.fps, beat, scene.flock.loop
    )
    yield 0.0
    metres = metres_per_unit(scene)
    rows = moments(flight, columns, beat, ids, kept.frames if kept else None, info.loops, creature.radius * metres)
    rows = _in_units(rows, metres, kept)
    chunks: list[Object] = []
    if method == "KEYFRAMES":
        objects = yield from within(keyframes.write(info, rows, pending), 0, 0.9)
    else:
        chunks = yield from within(store.write(info, rows, pending), 0, 0.9)
        objects = {INSTANCER: instances.new_instancer(info, pending)}
    yield 0.9
    yield from within(_attaching_creature(scene, flock, info, objects, chunks, creature, kept), 0.9, 1)
    hidden = [index for index in manifest.hidden_in(manifest.bake_of(flock)) if index < len(columns)]
    return Draft(flock, info, objects, chunks, creature, pending, hidden)


def _with_followers(
    scene: Scene, drafting: Job[Draft], shot: Shot, index: int, kept: LockedFrames | None, pending: PendingData
) -> Job[Draft]:
    draft = yield from within(drafting, 0, 0.6)
    parts = draft.info, draft.objects, draft.chunks
    lock = draft.info.frame_start + len(kept.frames.state) - 1 if kept else None
    followers = drafting_followers(scene, draft.flock, shot, index, *parts, lock, pending, draft.creature.material)
    made = yield from within(followers, 0.6, 1)
    return replace(draft, followers=(made, pending))


def _in_units(rows: Iterator[Moment], metres: float, kept: LockedFrames | None) -> Iterator[Moment]:
    """Kept frames are taken as they were stored, since the way through metres may have rounded them."""
    for at, row in enumerate(rows):
        positions = row.positions / metres
        if kept and at < len(kept.frames.state):
            positions = np.where((row.state != ABSENT)[:, None], kept.frames.positions[at], positions)
        yield replace(row, positions=positions)


def _attaching_creature(
    scene: Scene, flock: Object, info: BakeInfo, objects: dict[str, Object],
    chunks: list[Object], creature: Creature, kept: LockedFrames | None,
) -> Job[None]:  # fmt: skip
    look, count = flock.flock.look, len(info.columns)
    most = min(look.exact_wings, 5 * MOST_POSED_VERTICES // creature.vertex_count() if chunks else MOST_KEYED_EXACT)
    shares = bool(chunks) or (count > MOST_KEYED_BOIDS and not (look.use_classic or info.beat.closes))
    widths = np.zeros(count, np.float32)
    if most if shares else len(creature.levels) > 1:
        widths = yield from widths_seen(scene, flock, info, objects, chunks)
    exact = nearest(widths, most) if shares else np.ones(count, bool)
    if kept and kept.was_keyed != bool(chunks):
        exact = _as_locked(exact, most if shares else count, kept)
    landers = np.array([not chunks and keyframes.lands(boid) for boid in objects.values()])
    exact |= landers
    pixels = widths * exact * scene.render.resolution_x
    levels = detail.levels_for(pixels, creature, detail.RENDER_BUDGET if chunks else detail.KEYED_BUDGET)
    if kept:
        levels = np.where((kept.frames.state == ABSENT).all(axis=0), levels, detail.allowed(kept.levels, creature))
    shown = np.minimum(levels, detail.levels_for(pixels, creature, detail.VIEWPORT_BUDGET)) if chunks else levels
    used = {*creature.levels[: bool(chunks)], *np.unique([levels, shown])}
    asset = creature.asset(used, store.has_landings(chunks) or bool(landers.any()))
    materials.keep_swapped(flock, asset)
    materials.vary(flock, asset, creature.pending)
    if id_passes.are_wanted(scene):
        materials.write_ids(asset, creature.pending)
    if chunks:
        nearness = instances.Nearness(exact, levels, shown)
        instances.attach_creature(info, objects[INSTANCER], chunks, asset, nearness, creature.pending)
        return
    own, sharing = (dict(compress(objects.items(), chosen)) for chosen in (exact, ~exact))
    for boid in filter(keyframes.shares_wings, own.values()):
        keyframes.mute_wings(boid, False)
    keyframes.attach_creature(info, own, asset, levels[exact], creature.pending)
    shared_wings.attach_creature(info, sharing, asset, levels[~exact], creature.pending)


def _as_locked(near: np.ndarray, most: int, kept: LockedFrames) -> np.ndarray:
    """To swap a boid's own wings for a loop, or back, would change the locked frames."""
    newcomers = near & (kept.frames.state == ABSENT).all(axis=0)
    return kept.exact | (newcomers & (np.cumsum(newcomers & ~kept.exact) <= most - kept.exact.sum()))
