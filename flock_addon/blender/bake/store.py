"""A flight kept in the .blend: runs of frames as the points of meshes that are in no scene.

One array over 2 GiB crashes Blender, and nodes lose indices above 2²⁴, hence the chunks.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np
from bpy.types import Object

from ...flight import footing
from ...flight.wings import Moment
from ...take import Job
from ..attributes import read_attribute, write_attribute
from ..pending import PendingData
from .info import BakeInfo

POINTS_PER_CHUNK = 500_000
BYTES_PER_BOID_FRAME = 45  # and up to 36 more while some boid is on its feet
# Each field of a Moment as an attribute: its name, type, dtype and shape.
LAYOUT: dict[str, tuple[str, str, type, tuple[int, ...]]] = {
    "positions": ("position", "FLOAT_VECTOR", np.float32, (3,)),
    "rotations": ("rotation", "QUATERNION", np.float32, (4,)),
    "state": ("state", "INT8", np.int8, ()),
    "speed": ("speed", "FLOAT", np.float32, ()),
    "phase": ("phase", "FLOAT", np.float32, ()),
    "stroke": ("stroke", "FLOAT", np.float32, ()),
    **{name: (name, "FLOAT", np.float32, ()) for name in footing.FIELDS},
}


def write(info: BakeInfo, moments: Iterator[Moment], pending: PendingData) -> Job[list[Object]]:
    chunks: list[Object] = []
    count, done = len(info.columns), 0
    while done < info.row_count:
        rows = []
        for moment in islice(moments, max(POINTS_PER_CHUNK // count, 1)):
            rows.append(moment)
            done += 1
            yield done / info.row_count
        mesh = pending.mesh(f"{info.name[:40]} Frames {len(chunks)}", count * len(rows))
        for field, (name, kind, dtype, _) in LAYOUT.items():
            values: np.ndarray = np.concatenate([getattr(row, field) for row in rows], dtype=dtype)
            if field not in footing.FIELDS or values.any():
                write_attribute(mesh, name, kind, values)
        chunks.append(pending.holder(mesh))
    return chunks


def read(chunks: list[Object], count: int, field: str) -> Iterator[np.ndarray]:
    """One field of each frame's Moment."""
    name, _, dtype, shape = LAYOUT[field]
    for chunk in chunks:
        yield from read_attribute(chunk.data, name, dtype, *shape).reshape(-1, count, *shape)


def read_whole(chunks: list[Object], count: int, field: str) -> np.ndarray:
    name, _, dtype, shape = LAYOUT[field]
    parts = [read_attribute(chunk.data, name, dtype, *shape) for chunk in chunks]
    return np.concatenate(parts).reshape(-1, count, *shape)


def read_moments(chunks: list[Object], count: int, indices: np.ndarray) -> Iterator[Moment]:
    """Each stored frame of the boids at these indices."""
    for row in zip(*(read(chunks, count, field) for field in LAYOUT), strict=True):
        yield Moment(**{field: values[indices] for field, values in zip(LAYOUT, row, strict=True)})


def has_landings(chunks: list[Object]) -> bool:
    return any("settle" in chunk.data.attributes for chunk in chunks)


def frame_reader(chunks: list[Object], count: int, field: str) -> Callable[[int], np.ndarray]:
    """A function from a row to one field of it. Read in order, each chunk is read once."""
    rows_in = lru_cache(maxsize=1)(lambda number: list(read([chunks[number]], count, field)))
    per_chunk = len(chunks[0].data.vertices) // count
    return lambda row: rows_in(row // per_chunk)[row % per_chunk]


def read_frame(chunks: list[Object], count: int, field: str, row: int) -> np.ndarray:
    return frame_reader(chunks, count, field)(row)
