"""Obstacles of many instances that have not moved yet. Following each instance through time would take minutes."""

import hashlib
from collections import defaultdict
from typing import Any

from bpy.types import Depsgraph, Object

from ..meshes import mesh_of, mesh_vertices


class Resting:
    def __init__(self, depsgraph: Depsgraph, still: set[Object], animated: set[Object]) -> None:
        """The animated ones depend on time, as particles always do, and so may yet move."""
        self.owners, self._first = still | animated, _snapshot(depsgraph, animated)

    def woken(self, depsgraph: Depsgraph) -> list[Object]:
        """Those that have changed since the first frame. They are removed from `owners`."""
        now = _snapshot(depsgraph, set(self._first))
        changed = [owner for owner, first in self._first.items() if now[owner] != first]
        for owner in changed:
            del self._first[owner]
            self.owners.remove(owner)
        return changed


def _snapshot(depsgraph: Depsgraph, owners: set[Object]) -> dict[Object, list[Any]]:
    """The shape and the matrix of all that each shows."""
    found: dict[Object, list[Any]] = defaultdict(list)
    shapes: dict[Any, bytes | None] = {}
    for instance in depsgraph.object_instances if owners else ():
        shown = instance.object
        if (owner := (instance.parent or shown).original) in owners:
            if (data := shown.data) not in shapes:
                is_mesh = shown.type == "MESH"
                shapes[data] = hashlib.sha256(mesh_vertices(mesh_of(shown)).data).digest() if is_mesh else None
            found[owner].append((shapes[data], instance.matrix_world.copy()))
    return found
