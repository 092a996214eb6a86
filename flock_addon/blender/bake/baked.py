"""Reading a flock's bake back, so that it can be given another look or exported without flying again."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Collection, Object

from ...errors import FlockError
from ...flight.wings import wingbeat_of
from .. import manifest
from . import instances
from .info import ID_SHIFT, INSTANCER, LEAD_IN, BakeInfo

FORMAT_VERSION = 4


class DeletedBake(FlockError):
    pass


@dataclass(frozen=True)
class Baked:
    collection: Collection
    info: BakeInfo
    objects: dict[str, Object]
    chunks: list[Object]  # none in a keyframe bake
    first_id: int
    count: int  # with those that the artist has deleted


def require_known_format(flock: Object) -> None:
    if manifest.stored(flock).version > FORMAT_VERSION:
        raise FlockError(f"{flock.name!r} was baked by a newer version of Flock; update the add-on to change its bake")


def require_library(flock: Object) -> None:
    if (linked := manifest.library_block(flock)).is_missing:
        raise FlockError(f"{flock.name!r} is missing from its library {linked.library.name}; relocate the library")


def read_editable_bake(flock: Object) -> Baked:
    """Reads a bake that is to be changed. Raises FlockError if it belongs to a library."""
    baked = read_bake(flock)
    if flock.library:
        raise FlockError(f"The bake of '{flock.name}' is linked from another file; change it there")
    if not manifest.is_local(baked.collection):
        raise FlockError(
            f"The bake of '{flock.name}' is the library's. Bake it here first; a lock on its last frame keeps the take"
        )
    return baked


def read_bake(flock: Object) -> Baked:
    collection, bake = manifest.required_bake(flock), manifest.stored(flock)
    require_known_format(flock)
    if not manifest.is_local(collection):
        require_library(flock)
    objects = manifest.live_objects_of(collection)
    chunks = [part for part in manifest.parts_of(collection, "flight") if isinstance(part, Object)]
    lead_in, id_shift = (manifest.entries(collection).get(key, 0) for key in (LEAD_IN, ID_SHIFT))
    first = bake.frame_start - lead_in
    frame_count = bake.frame_end - first + 1
    if INSTANCER in objects:
        columns, sizes = instances.boids_of(objects[INSTANCER].data)
        points = sum(len(chunk.data.vertices) for chunk in chunks)
        whole = len(columns) == bake.count and points == bake.count * (frame_count + bake.loop)
    else:
        columns, sizes, whole = np.array([int(key) for key in objects]), np.ones(len(objects)), bool(objects)
    if not whole:
        raise DeletedBake(f"Part of the bake of {flock.name!r} has been deleted; bake again")
    beat = wingbeat_of(bake.species)
    info = BakeInfo(flock.name, columns, sizes, first, frame_count, bake.fps, beat, bake.loop, lead_in, id_shift)
    # Format 1 did not store it, and a linked bake cannot be migrated.
    first_id = bake.first_id if bake.is_property_set("first_id") else int(columns.min())
    return Baked(collection, info, objects, chunks, first_id, bake.count)
