"""Wings as keyed shape keys, for where the nodes that pose them cannot be used."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Mesh

from .. import versions
from ..keys import add_keys
from ..pending import PendingData
from .poses import Clip, Variant

# Its name, its vertices, some frames and its weight on each.
KeyedShape = tuple[str, np.ndarray, np.ndarray, np.ndarray]


def mesh_with_shape_keys(body: Variant, shapes: Iterable[KeyedShape], pending: PendingData) -> Mesh:
    """A copy of the body. Its basis is the glide."""
    mesh = pending.copy(body.mesh)
    holder = pending.holder(mesh)
    curves = versions.animate(holder.shape_key_add(name=Clip.GLIDE.value).id_data, pending.action(mesh.name))
    for name, vertices, frames, weights in shapes:
        key = holder.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", vertices.astype(np.float32).ravel())
        key.slider_max, key.value = 2, 0
        if len(frames):
            add_keys(curves, key.path_from_id("value"), 0, frames, weights)
    return mesh
