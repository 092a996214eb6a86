"""Some of a bake's boids as keyed objects of their own, whichever way it was baked."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...take import finish
from ..pending import PendingData
from . import keyframes, store
from .baked import Baked
from .info import INSTANCER


def keyed_copies(baked: Baked, indices: np.ndarray, pending: PendingData) -> dict[str, Object]:
    """Returns the copies by id. They have no creature yet.

    The copies of keyframed boids share their actions. Those of instances are children of the instancer.
    """
    if not baked.chunks:
        keys = (str(baked.first_id + index) for index in indices.tolist())
        return {key: pending.copy(baked.objects[key]) for key in keys if key in baked.objects}
    info = baked.info
    few = replace(info, columns=info.columns[indices], sizes=info.sizes[indices])
    copies = finish(keyframes.write(few, store.read_moments(baked.chunks, len(info.columns), indices), pending))
    for copy in copies.values():
        copy.parent = baked.objects[INSTANCER]
    return copies
