"""Choosing a bake, writing it, and changing its look."""

from contextlib import ExitStack, closing
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene

from ...flight import arrays
from ...flight.arrays import Flight
from ...flight.wings import moments, wingbeat_of
from ...shot.model import Shot
from ...take import Job, Result, require_memory
from ..units import metres_per_unit
from . import instances, keyframes, ledger, store
from .baked import read_bake
from .costume import Costume, make_costume, make_variants, tune
from .installing import Draft, record_look, replace_bakes, require_known_format
from .ledger import Made
from .nearness import near_boids
from .troupe import INSTANCER, Troupe

MOST_KEYED_BOIDS = 500  # beyond this, playback falls under about twelve frames a second
MOST_KEYED_BOID_FRAMES = 500_000
MOST_POSED_VERTICES = 2_000_000


def choose_method(method: str, flocks: list[Object], shot: Shot) -> tuple[str, list[str]]:
    """Resolves AUTO and refuses, before any flying, a bake that could not be written. Also returns notes to report."""
    vertices = 0
    for flock, settings in zip(flocks, shot.flocks, strict=True):
        require_known_format(flock)
        with Made() as trial:
            variants, _ = make_variants(bpy.context.scene, flock, trial)
            vertices += settings.count * max(variant.poses.shape[1] for variant in variants)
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
        replace_bakes(scene, drafts, method)


def redressing(scene: Scene, flocks: list[Object]) -> Job[None]:
    """Gives baked flocks their present model, and exact wings near the present camera. The flight stays."""
    with ExitStack() as unfinished:
        bakes, parts = [read_bake(flock) for flock in flocks], [unfinished.enter_context(Made()) for _ in flocks]
        # Every model is read first, so that a bad one leaves all the flocks as they were.
        costumes = [make_costume(scene, flock, made) for flock, made in zip(flocks, parts, strict=True)]
        for flock, baked, costume, made in zip(flocks, bakes, costumes, parts, strict=True):
            yield from _dressing(scene, flock, baked.troupe, baked.objects, baked.chunks, costume, made)
            old = ledger.parts_of(baked.collection, "look")
            record_look(flock, baked.collection, costume, made)
            ledger.remove({}, old)


def retune(flock: Object) -> None:
    """Shows the flock's wing settings in its bake at once."""
    if collection := ledger.bake_of(flock):
        for part in ledger.parts_of(collection, "look"):
            if isinstance(part, NodeTree):
                tune(part, flock)


def clear(scene: Scene) -> None:
    replace_bakes(scene, [], "")


def has_bake(scene: Scene) -> bool:
    return bool(ledger.bakes_in(scene))


def _drafting(
    scene: Scene, flock: Object, flight: Flight, columns: np.ndarray, method: str, flight_parts: Made, look_parts: Made
) -> Job[Draft]:
    beat, metres = wingbeat_of(flock.flock.settings.species), metres_per_unit(scene)
    troupe = Troupe(flock.name, columns, flight.size[columns], flight.frame_start, len(flight.alive), flight.fps, beat)
    costume = make_costume(scene, flock, look_parts)
    yield 0.0
    rows = (replace(row, positions=row.positions / metres) for row in moments(flight, columns, beat))
    chunks: list[Object] = []
    if method == "KEYFRAMES":
        objects = yield from _within(keyframes.write(troupe, rows, flight_parts), 0, 0.9)
    else:
        chunks = yield from _within(store.write(troupe, rows, flight_parts), 0, 0.9)
        objects = {INSTANCER: instances.new_instancer(troupe, flight_parts)}
    yield from _within(_dressing(scene, flock, troupe, objects, chunks, costume, look_parts), 0.9, 0.1)
    return Draft(flock, troupe, objects, costume, flight_parts, look_parts)


def _dressing(
    scene: Scene,
    flock: Object,
    troupe: Troupe,
    objects: dict[str, Object],
    chunks: list[Object],
    costume: Costume,
    made: Made,
) -> Job[None]:
    if not chunks:
        keyframes.dress(flock, troupe, objects, costume, made)
        return
    most = min(flock.flock.look.exact_wings, 5 * MOST_POSED_VERTICES // costume.vertex_count)
    exact = yield from near_boids(scene, troupe, chunks, 2 * flock.flock.settings.radius, most)
    instances.dress(flock, troupe, objects[INSTANCER], chunks, costume, exact, made)


def _within(job: Job[Result], start: float, share: float) -> Job[Result]:
    with closing(job):
        try:
            while True:
                yield start + share * next(job)
        except StopIteration as stop:
            return stop.value
