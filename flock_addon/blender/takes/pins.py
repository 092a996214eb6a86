"""A pin for one boid that the artist has picked, and the trail that it would give in the bake."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Context, Object, Scene

from ...adjusting.adjusted import adjusting_take
from ...adjusting.pinning import Due, named_column, routes_of, tried_route
from ...adjusting.trails import Draft
from ...errors import FlockError
from ...shot.adjustments import Pin
from ...shot.settings import Group
from ...take import finish
from .. import roles
from ..scene.reading import SceneReader
from . import adjusting, changes, locking


def pin_of(scene: Scene, flock: Object, index: int | None, frame: int) -> Object | None:
    """The pin that this boid already has on this frame."""
    for obj in roles.with_role(scene, "PIN"):
        pin, flocks = obj.flock.pin, [link.flock for link in obj.flock.flocks] or roles.flown_flocks(scene)[:1]
        if pin.use_index and not obj.flock.is_muted and (pin.index, pin.frame, flocks) == (index, frame, [flock]):
            return obj
    return None


def require_unlocked(scene: Scene, frame: int) -> None:
    if (lock := locking.lock_of(scene)) is not None and frame <= lock:
        raise FlockError(f"Frame {frame} is locked. Go to a later frame, or turn the lock off")


class PinTrial:
    """Flies one boid of the bake through a pin, wherever that is put. It changes nothing. Lengths are in metres."""

    def __init__(self, context: Context, flock: Object, index: int, frame: int) -> None:
        scene, reader = context.scene, SceneReader(context)
        flocks, shot = reader.flocks, finish(reader.reading(context))
        stored, is_current = adjusting.stored_takes(flocks), adjusting.holds_the_take(flocks, changes.changes(scene))
        if not is_current or not (take := adjusting.recalled_take(scene, flocks, shot, stored)):
            raise FlockError("The bake is out of date. Press Bake first, or drag a boid of the preview")
        self._data = {"frame": frame, "index": index, "flocks": [shot.flocks[flocks.index(flock)].name]}
        draft = Draft(replace(shot, pins=(*shot.pins, self._pin([0, 0, 0]))), take)
        self._column = named_column(draft, len(shot.pins))
        route = next(route for route in routes_of(draft) if Due(len(shot.pins), frame) in route)
        others = tuple(pin for at, pin in enumerate(shot.pins) if Due(at, pin.frame) not in route)
        locked = adjusting.locked_of(scene, flocks, shot, stored)
        around = finish(adjusting_take(replace(shot, pins=others), take, locked)).flight
        self._draft = Draft(shot, around, locked.is_locked if locked else None)
        is_free = ~self._draft.is_locked
        self._its_pins = [shot.pins[at] for at, on in route if on != frame and is_free[on - shot.frame_start]]

    def _pin(self, location: Sequence[float]) -> Pin:
        return Group(Pin).read(self._data | {"location": location}, "")

    def trail(self, location: Sequence[float]) -> np.ndarray | None:
        """Frames × 3, with NaN where the boid is on its old trail. None if it cannot get there."""
        draft = self._draft
        draft.shot = replace(draft.shot, pins=(*self._its_pins, self._pin(location)))
        if (trail := tried_route(draft, routes_of(draft)[0], {})) is not None:
            trail[(trail == draft.take.positions[:, self._column]).all(axis=1)] = np.nan
        return trail
