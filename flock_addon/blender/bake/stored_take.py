"""A flock's take as it was before any pin or nudge, so that those can be changed with no new flight.

An instance bake holds the take of its other boids itself, so only the adjusted ones are stored. Keys are slow to read
and may be edited, so for a keyframe bake all boids are.
"""

import io
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from bpy.types import Object

from ...flight.arrays import Flight
from ...flight.wings import ABSENT, Moment
from .. import manifest
from . import store
from .baked import Baked
from .locked import keyed_flight

VERSION = 1
STORED_TAKE = "unadjusted"
PIECE_BYTES = 2**28  # Blender cannot save a property of 2 GiB


@dataclass(frozen=True)
class StoredTake:
    shot: str  # a fingerprint of the shot that flew it
    look: str  # a digest of the look that the bake has
    indices: np.ndarray  # of the boids that the next four arrays hold
    positions: np.ndarray  # metres
    rotations: np.ndarray
    state: np.ndarray  # an Activity, or ABSENT
    size: np.ndarray
    checksums: np.ndarray  # for every boid: of its flight in the bake if that is adjusted, or else 0
    overrides: np.ndarray  # of the whole shot, as are the warnings
    warnings: np.ndarray

    @property
    def adjusted(self) -> np.ndarray:
        return np.flatnonzero(self.checksums)


def checksums_of(flight: Flight, columns: np.ndarray, is_adjusted: np.ndarray) -> np.ndarray:
    checksums, weights = np.zeros(len(columns), np.uint64), np.arange(len(flight.alive) * 3, dtype=np.uint64) * 2 + 1
    bits = flight.positions.take(columns[is_adjusted], axis=1).view(np.uint32)
    checksums[is_adjusted] = np.einsum("fbk,fk->b", bits, weights.reshape(-1, 3), dtype=np.uint64) | np.uint64(1)
    return checksums


def write(flock: Object, take: Flight, columns: np.ndarray, checksums: np.ndarray, shot: str, look: str) -> None:
    is_keyed = manifest.stored(flock).method == "KEYFRAMES"
    part = take.of(columns[indices := np.flatnonzero(is_keyed | (checksums > 0))])
    state = np.where(part.alive, part.state.view(np.int8), np.int8(ABSENT))
    about = take.overrides, np.array(take.warnings, str)
    stored = StoredTake(shot, look, indices, part.positions, part.rotations, state, part.size, checksums, *about)
    np.savez(file := io.BytesIO(), **vars(stored))
    data = file.getvalue()
    pieces = {str(at): data[at : at + PIECE_BYTES] for at in range(0, len(data), PIECE_BYTES)}
    manifest.required_bake(flock)[manifest.MANIFEST][STORED_TAKE] = {"version": VERSION, "pieces": pieces}


def read(flock: Object) -> StoredTake | None:
    """None for a bake from before 0.3, which has no pin or nudge."""
    stored = manifest.entries(manifest.required_bake(flock)).get(STORED_TAKE)
    if not stored or stored["version"] != VERSION:
        return None
    with np.load(io.BytesIO(b"".join(stored["pieces"][at] for at in sorted(stored["pieces"], key=int)))) as file:
        arrays: dict[str, Any] = {field.name: file[field.name] for field in fields(StoredTake)}
    return StoredTake(str(arrays.pop("shot")), str(arrays.pop("look")), **arrays)


def take_of(baked: Baked, stored: StoredTake | None, metres: float) -> list[np.ndarray]:
    """The positions, rotations, states and sizes of all its boids, with no lead-in."""
    if stored and len(stored.indices) == baked.count:
        return [stored.positions, stored.rotations, stored.state, stored.size]
    info, frames = baked.info, slice(baked.info.lead_in, baked.info.frame_count)
    if baked.chunks:
        arrays = [store.read_whole(baked.chunks, baked.count, name) for name in ("positions", "rotations", "state")]
    else:
        info, whole = keyed_flight(baked.objects, info, baked.first_id + np.arange(baked.count))
        arrays = [whole.positions, whole.rotations, whole.state]
    positions, rotations, state = (array[frames] for array in arrays)
    positions *= np.float32(metres)
    if stored:
        positions[:, stored.indices], rotations[:, stored.indices] = stored.positions, stored.rotations
    return [positions, rotations, state, info.sizes]


def rows_of(baked: Baked, indices: np.ndarray) -> Moment:
    """All that the bake holds of these boids, in Blender units."""
    if baked.chunks:
        return Moment.stacked(store.read_moments(baked.chunks, baked.count, indices))
    return keyed_flight(baked.objects, baked.info, baked.first_id + indices)[1]
