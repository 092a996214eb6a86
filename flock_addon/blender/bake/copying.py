"""Some of a bake's boids as keyed objects of their own, whichever way it was baked."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...flight.wings import Moment
from ...spatial.quaternions import multiply
from ...spatial.vectors import transformed
from ...take import finish
from ..pending import PendingData
from . import keyframes, store
from .baked import Baked
from .info import INSTANCER


def keyed_copies(baked: Baked, indices: np.ndarray, pending: PendingData) -> dict[str, Object]:
    """By id, and still without a creature. The copies of keyframed boids share their actions."""
    if not baked.chunks:
        keys = (str(baked.first_id + index) for index in indices.tolist())
        return {key: pending.copy(baked.objects[key]) for key in keys if key in baked.objects}
    info, matrix = baked.info, baked.objects[INSTANCER].matrix_world
    few = replace(info, columns=info.columns[indices], sizes=info.sizes[indices] * matrix.median_scale)
    return finish(
        keyframes.write(few, _moved(store.read_moments(baked.chunks, len(info.columns), indices), matrix), pending)
    )


def _moved(rows: Iterator[Moment], matrix: Matrix) -> Iterator[Moment]:
    """The artist may have moved the whole bake."""
    turn, affine = np.array(matrix.to_quaternion()[:], np.float32)[:, None], np.array(matrix)[:3]
    for row in rows:
        positions = transformed(affine[:, :3], row.positions.T).T + affine[:, 3]
        yield replace(row, positions=positions, rotations=multiply(turn, row.rotations.T).T)
