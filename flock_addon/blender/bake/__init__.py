"""From a finished flight to objects that play without the add-on."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...errors import FlockError
from ...flight import arrays
from ...flight.arrays import Flight
from ...flight.wings import Moment, moments, wingbeat_of
from ...shot.model import Shot
from ...take import Job, Result, require_memory
from ..creatures.material import is_as_made
from ..units import metres_per_unit
from . import keyframes, ledger
from .costume import Costume, make_costume, tune
from .ledger import Made, bake_of, is_baked
from .troupe import Troupe

__all__ = ["bake_of", "choose_method", "clear", "has_bake", "is_baked", "retune", "writing"]

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Draft:
    """One flock's bake, built but not yet in the scene."""

    flock: Object
    troupe: Troupe
    objects: dict[str, Object]
    costume: Costume
    flight_parts: Made
    look_parts: Made


def choose_method(method: str, flocks: list[Object], shot: Shot) -> tuple[str, list[str]]:
    """Resolves AUTO and refuses, before any flying, a bake that could not be written. Also returns notes to report."""
    require_memory(shot, arrays.BYTES_PER_BOID_FRAME + keyframes.BYTES_PER_BOID_FRAME, "Bake to instances instead")
    return "KEYFRAMES", []


def writing(scene: Scene, flocks: list[Object], flight: Flight, method: str) -> Job[None]:
    """Builds the new bakes aside, and only then puts them in the place of the scene's old ones."""
    with ExitStack() as unfinished:
        drafts, done = [], 0.0
        for index, flock in enumerate(flocks):
            columns = np.flatnonzero(flight.flock == index)
            if len(columns):
                flight_parts, look_parts = unfinished.enter_context(Made()), unfinished.enter_context(Made())
                share = len(columns) / len(flight.flock)
                drafting = _drafting(scene, flock, flight, columns, method, flight_parts, look_parts)
                drafts.append((yield from _within(drafting, done, share)))
                done += share
        _replace_bakes(scene, drafts, method)


def clear(scene: Scene) -> None:
    _replace_bakes(scene, [], "")


def has_bake(scene: Scene) -> bool:
    return bool(ledger.bakes_in(scene))


def retune(flock: Object) -> None:
    """Shows the flock's wing settings in its bake at once."""
    if collection := bake_of(flock):
        for part in ledger.parts_of(collection, "look"):
            if isinstance(part, bpy.types.NodeTree):
                tune(part, flock)


def _within(job: Job[Result], start: float, share: float) -> Job[Result]:
    try:
        while True:
            yield start + share * next(job)
    except StopIteration as stop:
        return stop.value
    finally:
        job.close()


def _drafting(
    scene: Scene, flock: Object, flight: Flight, columns: np.ndarray, method: str, flight_parts: Made, look_parts: Made
) -> Job[Draft]:
    troupe = Troupe(flock.name, columns, flight.size[columns], flight.frame_start, len(flight.alive), flight.fps)
    costume = make_costume(flock, look_parts)
    yield 0.0
    rows = _in_units(moments(flight, columns, wingbeat_of(flock.flock.settings.species)), metres_per_unit(scene))
    objects = yield from keyframes.write(troupe, rows, flight_parts)
    keyframes.dress(flock, troupe, objects, costume, look_parts)
    yield 1.0
    return Draft(flock, troupe, objects, costume, flight_parts, look_parts)


def _in_units(rows: Iterator[Moment], metres: float) -> Iterator[Moment]:
    return (replace(row, positions=row.positions / metres) for row in rows)


def _replace_bakes(scene: Scene, drafts: list[Draft], method: str) -> None:
    old = ledger.bakes_in(scene)
    for collection in old:
        if owner := ledger.owner_of(collection):
            require_known_format(owner)
    # A flock keeps its collection, and with it the artist's view layer settings and whatever they put there.
    homes = [bake_of(draft.flock) for draft in drafts]
    successors = {home: draft.objects for home, draft in zip(homes, drafts, strict=True)}
    objects: dict[Object, Object | None] = {}
    parts: list[Any] = []
    for collection in old:
        objects |= {obj: successors.get(collection, {}).get(key) for key, obj in ledger.objects_of(collection).items()}
        parts += _strike_out(collection, keep_material=collection in homes)
    scene[ledger.SCENE_BAKES] = [_install(scene, *pair, method) for pair in zip(drafts, homes, strict=True)]
    if not drafts:
        del scene[ledger.SCENE_BAKES]
    ledger.remove(objects, [part for part in parts if part not in objects])
    left = [c for c in old if c not in homes and not c.objects and not c.children]
    bpy.data.batch_remove(left)
    for draft in drafts:
        for key, obj in draft.objects.items():
            obj.name = draft.troupe.name_of(key)
            if obj.animation_data:
                obj.animation_data.action.name = obj.name


def require_known_format(flock: Object) -> None:
    if flock.flock.bake.version > FORMAT_VERSION:
        raise FlockError(f"{flock.name!r} was baked by a newer version of Flock; update the add-on to change its bake")


def _strike_out(collection: Collection, keep_material: bool) -> list[Any]:
    """Makes the collection an ordinary one, and returns the data that may now be unused."""
    parts = ledger.parts_of(collection, "flight") + ledger.parts_of(collection, "look")
    if owner := ledger.owner_of(collection):
        owner.flock.property_unset("bake")
        material = owner.flock.look.material
        if material and not keep_material and is_as_made(material):
            owner.flock.look.material = None
            parts.append(material)
        if not owner.users_collection:  # deleted, and lingering only because the ledger names it
            parts.append(owner)
    parts += [material for material in ledger.parts_of(collection, "materials") if is_as_made(material)]
    del collection[ledger.LEDGER]
    return parts


def _install(scene: Scene, draft: Draft, collection: Collection | None, method: str) -> Collection:
    flock, troupe = draft.flock, draft.troupe
    collection = collection or bpy.data.collections.new(f"{flock.name} Bake")
    for obj in draft.objects.values():
        collection.objects.link(obj)
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
    members = set(draft.objects.values())
    flight_parts = [part for part in draft.flight_parts.hand_over() if part not in members]
    ledger.record(collection, flock, draft.objects, flight=flight_parts)
    _record_look(flock, collection, draft.costume, draft.look_parts)
    bake = flock.flock.bake
    bake.version, bake.collection, bake.method, bake.count = FORMAT_VERSION, collection, method, len(troupe.columns)
    bake.frame_start, bake.frame_end = troupe.frame_start, troupe.frame_start + troupe.frame_count - 1
    bake.fps = troupe.fps
    return collection


def _record_look(flock: Object, collection: Collection, costume: Costume, made: Made) -> None:
    ledger.set_parts(collection, "look", [part for part in made.hand_over() if part != costume.material])
    if costume.material:
        flock.flock.look.material = costume.material
    ledger.set_parts(collection, "materials", [flock.flock.look.material] if flock.flock.look.material else [])
