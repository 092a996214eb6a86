"""Under a lock, the preview shows the bake's frames up to it and flies on from there, as Bake would."""

from collections.abc import Hashable, Sequence

import bpy
from bpy.types import Scene

from ...adjusting.locked import Locked
from ...shot.model import Shot
from ...solver.resume.locked import Resumed
from ...solver.resume.trail import Past
from ...solver.simulation import Simulation
from .. import manifest, roles
from ..bake.lock import kept_frames
from ..revisions import revision_of
from ..takes import adjusting, locking, record
from ..units import metres_per_unit


class LockCache:
    """The locked frames as last read, since reading a bake back is too slow for each move of the mouse."""

    def __init__(self) -> None:
        self._key: Hashable = None
        self._pasts: Sequence[Past] = ()
        self._adjusted: Locked | None = None

    def version(self, scene: Scene, shot: Shot) -> Hashable:
        """It changes when what is locked does. A bake makes its meshes anew, unless only pins or nudges changed."""
        if (lock := kept_frames(scene)) is None:
            self._key, self._pasts, self._adjusted = None, (), None
            return None
        locking.require_lock_to_hold(scene, shot)
        bakes = filter(None, map(manifest.bake_of, flocks := roles.with_role(scene, "FLOCK")))
        objects = [obj for collection in bakes for obj in manifest.live_objects_of(collection).values()]
        actions = (obj.animation_data.action for obj in objects if obj.animation_data)
        return (
            lock,
            metres_per_unit(scene),
            revision_of(action.session_uid for action in actions if action),
            hash(frozenset(obj.data.session_uid for obj in objects if obj.data)),
            hash(repr([record.read(flock) for flock in flocks])),
        )

    def simulation(self, version: Hashable, shot: Shot) -> Simulation:
        if version is None:
            return Simulation(shot)
        casts = [(flock.name, flock.variation, [emitter.count for emitter in flock.emitters]) for flock in shot.flocks]
        key = repr((version, shot.seed, casts, [goal.name for goal in shot.goals], shot.frame_end, shot.loop))
        if key != self._key:
            self._pasts, self._key = locking.pasts_of(bpy.context.scene, shot), key
            flocks = roles.flown_flocks(bpy.context.scene)
            self._adjusted = adjusting.locked_of(bpy.context.scene, flocks, shot, adjusting.stored_takes(flocks))
        return Resumed(shot, self._pasts)

    def adjusted(self, _: Shot) -> Locked | None:
        """What pins and nudges have done to the locked frames of the last simulation."""
        return self._adjusted
