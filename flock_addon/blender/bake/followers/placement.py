"""Where the followers' object stands: as most of its guides do, unless the artist has placed it."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ... import manifest
from .. import edits
from ..info import INSTANCER

GIVEN_PARENT, GIVEN_DELTA = "flock_given_parent", "flock_given_delta"


def typical_delta(boids: dict[str, Object]) -> np.ndarray:
    """The Delta Location that most keyed boids have. Each guide's own, less this, is part of its flight."""
    if not boids or INSTANCER in boids:
        return np.zeros(3, np.float32)
    return np.array(edits.Edits(boids.values()).typical.delta_location, np.float32)


def given_delta(followers: Object) -> np.ndarray:
    return np.array(followers.get(GIVEN_DELTA, followers.delta_location), np.float32)


def place(followers: Object, boids: dict[str, Object], delta: np.ndarray, keeps_parent: bool) -> None:
    """Gives the followers their guides' parent and delta. An instancer, as parent, has that delta itself."""
    delta = delta * (INSTANCER not in boids)
    followers.delta_location += Vector(delta - given_delta(followers))
    followers[GIVEN_DELTA] = delta.tolist()
    if keeps_parent or _has_artists_parent(followers):
        return
    if instancer := boids.get(INSTANCER):
        followers.parent, followers.parent_type, followers.matrix_parent_inverse = instancer, "OBJECT", Matrix()
    else:
        edits.copy_parent(edits.Edits(boids.values()).typical, followers)
    followers[GIVEN_PARENT] = followers.parent.name if followers.parent else ""


def _has_artists_parent(followers: Object) -> bool:
    parent = followers.parent
    return bool(parent and not parent.get(manifest.MEMBER) and followers.get(GIVEN_PARENT, parent.name) != parent.name)
