"""Choosing a bake, writing it, and changing its look."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...flight import arrays
from ...flight.arrays import Flight
from ...flight.wings import moments, wingbeat_of
from ...shot.model import Shot
from ...solver.behaviours.perch.supports import Supports
from ...take import Job, require_memory, within
from .. import manifest, roles
from ..creatures.asset import Creature
from ..pending import PendingData
from ..units import metres_per_unit
from . import hiding, ids, instances, keyframes, retiming, store
from .baked import FORMAT_VERSION, read_bake, read_editable_bake, require_known_format, require_library
from .dressing import MOST_KEYED_BOIDS, MOST_POSED_VERTICES, attaching_creature
from .followers import installed
from .followers.drafting import Guides
from .followers.drafting import drafting as drafting_followers
from .info import INSTANCER, BakeInfo
from .installing import Draft, record_look, replace_bakes, require_replaceable
from .lock import baked_flocks, kept_frames
from .locked import LockedFrames, read_locked_look

MOST_KEYED_BOID_FRAMES = 500_000


class FlockFlight(NamedTuple):
    """One flock's part of a flight, as it is to be baked."""

    flock: Object
    number: int  # in the shot
    flight: Flight
    columns: np.ndarray  # in that flight
    info: BakeInfo
    locked: LockedFrames | None


@contextmanager
def pending_creatures(scene: Scene, flocks: list[Object]) -> Iterator[list[Creature]]:
    """Each flock's creature. They are made first, so that a bad model costs no flying and changes nothing."""
    require_replaceable(scene)
    with ExitStack() as unused:
        creatures = []
        for flock in flocks:
            require_known_format(flock)
            require_library(flock)
            creatures.append(Creature(scene, flock, unused.enter_context(PendingData())))
        yield creatures


def choose_method(scene: Scene, method: str, creatures: list[Creature], shot: Shot) -> tuple[str, list[str]]:
    """Resolves AUTO and refuses, before any flying, a bake that could not be written. Also returns notes to report."""
    vertices = sum(
        flock.count * creature.vertex_count() for flock, creature in zip(shot.flocks, creatures, strict=True)
    )
    notes = []
    locked = {manifest.stored(flock).method for flock in baked_flocks(scene)} if kept_frames(scene) else set()
    if method == "AUTO" and len(locked) == 1:  # the other would give the locked frames other wings
        (method,) = locked
    elif method == "AUTO":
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
    locked: dict[Object, LockedFrames] | None = None,
    shot: Shot | None = None,
    lead_ins: dict[Object, Flight] | None = None,
    when_ready: Callable[[], None] | None = None,
) -> Job[None]:
    """Builds the new bakes aside, calls `when_ready`, and only then puts them in the place of the scene's old ones.

    Followers and legs need the `shot`. A lead-in is one flock's frames before the flight's first.
    """
    parts = _parts_of(scene, flocks, flight, locked or {}, lead_ins or {})
    id_step = max([ids.locked_step(scene), *(int(part.info.columns[-1]) + part.info.id_shift + 1 for part in parts)])
    with ExitStack() as unfinished:
        creatures = creatures or unfinished.enter_context(pending_creatures(scene, flocks))
        drafts, done = [], 0
        for part in parts:
            supports, pending = Supports(shot, part.number) if shot else None, unfinished.enter_context(PendingData())
            drafting = _drafting(scene, part, method, creatures[part.number], supports, pending)
            if shot and shot.flocks[part.number].follower_count and not installed.stay_deleted(scene, part.flock):
                pending = unfinished.enter_context(PendingData())
                drafting = _with_followers(scene, drafting, shot, part.number, id_step, pending)
            start, done = done, done + len(part.columns)
            drafts.append((yield from within(drafting, start / len(flight.flock), done / len(flight.flock))))
        if when_ready:
            when_ready()
        replace_bakes(scene, drafts, method)
    for draft in drafts:
        installed.show_counts(draft.flock, manifest.required_bake(draft.flock))
        retiming.apply(draft.flock)
        hiding.apply(scene, draft.flock, read_bake(draft.flock))


def _parts_of(
    scene: Scene,
    flocks: list[Object],
    flight: Flight,
    locked: dict[Object, LockedFrames],
    lead_ins: dict[Object, Flight],
) -> list[FlockFlight]:
    """Splits the flight among the flocks that have boids."""
    parts = []
    for index, flock in enumerate(flocks):
        if len(columns := np.flatnonzero(flight.flock == index)):
            frames, beat = locked.get(flock), wingbeat_of(flock.flock.settings.species)
            baked_as, id_shift = (frames.info.columns, frames.info.id_shift) if frames else (columns, 0)
            whole, lead_in = flight, 0
            if earlier := lead_ins.get(flock):
                whole, columns, lead_in = earlier.then(flight.of(columns)), np.arange(len(columns)), len(earlier.alive)
            info = BakeInfo(
                flock.name, baked_as, whole.size[columns], whole.frame_start, len(whole.alive), whole.fps, beat,
                scene.flock.loop, lead_in, id_shift,
            )  # fmt: skip
            parts.append(FlockFlight(flock, index, whole, columns, info, frames))
    firsts = [int(part.info.columns[0]) + part.info.id_shift for part in parts]
    wanted = [range(first, first + len(part.columns)) for first, part in zip(firsts, parts, strict=True)]
    return [
        part._replace(info=replace(part.info, id_shift=numbers.start - int(part.info.columns[0])))
        for part, numbers in zip(parts, ids.allotted(wanted, [bool(part.locked) for part in parts]), strict=True)
    ]


def updating_look(scene: Scene, flocks: list[Object]) -> Job[list[str]]:
    """Gives baked flocks their present model, and exact wings near the present camera. Returns the models' warnings."""
    bakes = [read_editable_bake(flock) for flock in flocks]
    with pending_creatures(scene, flocks) as creatures:
        for flock, baked, creature in zip(flocks, bakes, creatures, strict=True):
            look = read_locked_look(baked, kept) if (kept := kept_frames(scene)) else None
            yield from attaching_creature(scene, flock, baked.info, baked.objects, baked.chunks, creature, look)
            old = manifest.parts_of(baked.collection, "look")
            record_look(flock, baked.collection, creature)
            manifest.remove(set(), old)
            manifest.stored(flock).version = FORMAT_VERSION
            installed.set_blur(baked.collection)
            retiming.apply(flock)
            hiding.apply(scene, flock, baked)
    return [warning for creature in creatures for warning in creature.warnings]


def clear(scene: Scene) -> None:
    replace_bakes(scene, [], "")


def has_bake(scene: Scene) -> bool:
    """Whether the scene has a bake, of this file or of a library."""
    return bool(manifest.bakes_in(scene)) or any(map(manifest.bake_of, roles.with_role(scene, "FLOCK")))


def _drafting(
    scene: Scene, part: FlockFlight, method: str, creature: Creature, supports: Supports | None, pending: PendingData
) -> Job[Draft]:
    yield 0.0
    flock, info, locked, metres = part.flock, part.info, part.locked and part.locked.rows, metres_per_unit(scene)
    head, ending = (locked.head, locked.ending) if locked else (None, None)
    radius, strides = creature.radius * metres, creature.strides_of(info.columns)
    rows = moments(
        part.flight, part.columns, info.beat, info.columns, head, info.loops, radius, strides, ending, supports
    )
    rows = (replace(row, positions=row.positions / metres) for row in rows)
    rows = locked.put_into(rows, info.row_count) if locked else rows
    chunks: list[Object] = []
    if method == "KEYFRAMES":
        objects = yield from within(keyframes.write(info, rows, pending), 0, 0.9)
    else:
        chunks = yield from within(store.write(info, rows, pending), 0, 0.9)
        objects = {INSTANCER: instances.new_instancer(info, pending)}
    yield 0.9
    look = part.locked.look if part.locked else None
    yield from within(attaching_creature(scene, flock, info, objects, chunks, creature, look), 0.9, 1)
    old = manifest.bake_of(flock)
    hidden = [index for index in manifest.hidden_in(old) if index < len(info.columns)]
    return Draft(flock, info, objects, chunks, creature, pending, hidden, manifest.replaced_in(old))


def _with_followers(
    scene: Scene, drafting: Job[Draft], shot: Shot, index: int, id_step: int, pending: PendingData
) -> Job[Draft]:
    draft = yield from within(drafting, 0, 0.6)
    guides = Guides(draft.info, draft.objects, draft.chunks, int(draft.info.columns[0]), id_step)
    followers = drafting_followers(scene, draft.flock, shot, index, guides, pending, draft.creature.material)
    filled_in = shot.flocks[index].shown_count - shot.flocks[index].count
    return replace(draft, followers=(yield from within(followers, 0.6, 1)), filled_in=filled_in)
