"""A large Count that is typed in gets the room that Add Flock would have given it."""

import bpy
import numpy as np
from bpy.types import Context

from ...shot.flocks import fitted_emitter, plain_flock
from ..roles import boid_count
from ..units import metres_per_unit

LARGE_COUNT = 5000  # below this, a new Count moves nothing


def follow_count(settings: "bpy.types.FlockEmitter", context: Context) -> None:
    """Changes only what is still as Add Flock chose it: the Roam Distance, and the emitter's size and height."""
    emitter, flock, metres = settings.id_data, settings.flock, metres_per_unit(context.scene)
    before = emitter.flock.fitted_count
    if not (flock and before and settings.count) or max(before, settings.count) <= LARGE_COUNT:
        return
    plain = plain_flock(flock.flock.settings.species)
    if flock.flock.settings.roam and flock.flock.settings.roam == flock.flock.usual_range:
        roam = plain.usual_range(boid_count(context.scene, flock)) / metres
        flock.flock.settings.roam = flock.flock.usual_range = roam
    old, new = (fitted_emitter(plain, count) for count in (before, settings.count))
    for name, key, factor in (("scale", "size", 0.5), ("location", "location", 1 / metres)):
        if np.allclose(getattr(emitter, name), np.multiply(old[key], factor)):
            setattr(emitter, name, np.multiply(new[key], factor))
    emitter.flock.fitted_count = settings.count
