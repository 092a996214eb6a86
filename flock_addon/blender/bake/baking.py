"""Choosing a bake, writing it, and changing its look."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import NodeTree, Object, Scene

from ...flight import arrays
from ...flight.arrays import Flight
from ...flight.wings import ABSENT, Moment, moments, wingbeat_of
from ...shot.model import Shot
from ...take import Job, require_memory, within
from ..units import metres_per_unit
from . import hiding, instances, keyframes, ledger, store
from .baked import read_bake
from .costume import Costume, make_costume, tune
from .installing import Draft, record_look, replace_bakes, require_known_format
from .keeping import Kept
from .ledger import Made
from .nearness import near_boids
from .troupe import INSTANCER, Troupe

MOST_KEYED_BOIDS = 500  # beyond this, playback falls under about twelve frames a second
MOST_KEYED_BOID_FRAMES = 500_000
MOST_POSED_VERTICES = 2_000_000


class Outfit(NamedTuple):
    costume: Costume
    made: Made


@contextmanager
def wardrobe(scene: Scene, flocks: list[Object]) -> Iterator[list[Outfit]]:
    """Each flock's creature. They are made first, so that a bad model costs no flying and changes nothing."""
    with ExitStack() as unused:
        outfits = []
        for flock in flocks:
            require_known_format(flock)
            made = unused.enter_context(Made())
            outfits.append(Outfit(make_costume(scene, flock, made), made))
        yield outfits


def choose_method(method: str, outfits: list[Outfit], shot: Shot) -> tuple[str, list[str]]:
    """Resolves AUTO and refuses, before any flying, a bake that could not be written. Also returns notes to report."""
    vertices = sum(flock.count * own.costume.vertex_count for flock, own in zip(shot.flocks, outfits, strict=True))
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
    outfits: list[Outfit] | None = None,
    kept: dict[Object, Kept] | None = None,
) -> Job[None]:
    """Builds the new bakes aside, and only then puts them in the place of the scene's old ones."""
    with ExitStack() as unfinished:
        outfits = outfits or unfinished.enter_context(wardrobe(scene, flocks))
        drafts = []
        for index, (flock, outfit) in enumerate(zip(flocks, outfits, strict=True)):
            if len(columns := np.flatnonzero(flight.flock == index)):
                made, own = unfinished.enter_context(Made()), (kept or {}).get(flock)
                drafting = _drafting(scene, flock, flight, columns, method, outfit, own, made)
                start, end = ((columns[[0, -1]] + [0, 1]) / len(flight.flock)).tolist()
                drafts.append((yield from within(drafting, start, end)))
        replace_bakes(scene, drafts, method)
    for draft in drafts:
        hiding.apply(scene, draft.flock, read_bake(draft.flock))


def redressing(scene: Scene, flocks: list[Object]) -> Job[None]:
    """Gives baked flocks their present model, and exact wings near the present camera. The flight stays."""
    bakes = [read_bake(flock) for flock in flocks]
    with wardrobe(scene, flocks) as outfits:
        for flock, baked, outfit in zip(flocks, bakes, outfits, strict=True):
            yield from _dressing(scene, flock, baked.troupe, baked.objects, baked.chunks, outfit, None)
            old = ledger.parts_of(baked.collection, "look")
            record_look(flock, baked.collection, *outfit)
            ledger.remove({}, old)
            hiding.apply(scene, flock, baked)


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
    scene: Scene, flock: Object, flight: Flight, columns: np.ndarray,
    method: str, outfit: Outfit, kept: Kept | None, made: Made,
) -> Job[Draft]:  # fmt: skip
    beat, ids = wingbeat_of(flock.flock.settings.species), kept.ids if kept else columns
    troupe = Troupe(flock.name, ids, flight.size[columns], flight.frame_start, len(flight.alive), flight.fps, beat)
    yield 0.0
    rows = _in_units(moments(flight, columns, beat, ids, kept.frames if kept else None), metres_per_unit(scene), kept)
    chunks: list[Object] = []
    if method == "KEYFRAMES":
        objects = yield from within(keyframes.write(troupe, rows, made), 0, 0.9)
    else:
        chunks = yield from within(store.write(troupe, rows, made), 0, 0.9)
        objects = {INSTANCER: instances.new_instancer(troupe, made)}
    yield from within(_dressing(scene, flock, troupe, objects, chunks, outfit, kept), 0.9, 1)
    hidden = [index for index in ledger.hidden_in(ledger.bake_of(flock)) if index < len(columns)]
    return Draft(flock, troupe, objects, outfit.costume, made, outfit.made, hidden)


def _in_units(rows: Iterator[Moment], metres: float, kept: Kept | None) -> Iterator[Moment]:
    """Kept frames are taken as they were stored, since the way through metres may have rounded them."""
    for at, row in enumerate(rows):
        positions = row.positions / metres
        if kept and at < len(kept.frames.state):
            positions = np.where((row.state != ABSENT)[:, None], kept.frames.positions[at], positions)
        yield replace(row, positions=positions)


def _dressing(
    scene: Scene, flock: Object, troupe: Troupe, objects: dict[str, Object],
    chunks: list[Object], outfit: Outfit, kept: Kept | None,
) -> Job[None]:  # fmt: skip
    costume, made = outfit
    if not chunks:
        keyframes.dress(flock, troupe, objects, costume, made)
        return
    most = min(flock.flock.look.exact_wings, 5 * MOST_POSED_VERTICES // costume.vertex_count)
    exact = yield from near_boids(scene, troupe, chunks, 2 * flock.flock.settings.radius, most)
    if kept and kept.exact is not None:
        # To swap a boid's own wings for a loop, or back, would change the locked frames.
        newcomers = exact & (kept.frames.state == ABSENT).all(axis=0)
        exact = kept.exact | (newcomers & (np.cumsum(newcomers & ~kept.exact) <= most - kept.exact.sum()))
    instances.dress(flock, troupe, objects[INSTANCER], chunks, costume, exact, made)
