"""Lock: a bake keeps the last one up to a frame, and flies on from there."""

import math
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

from ...errors import FlockError
from ...shot.flocks import Flock
from ...shot.model import Shot
from ...solver.resume.locked import Resumed
from ...solver.resume.trail import Past
from ...solver.rng import Rng
from ...solver.simulation import Simulation
from ...solver.spawn import sizes_of
from ...take import finish
from .. import manifest, roles
from ..bake.locked import LockedFrames, absent_frames, read_locked_frames
from ..bake.retiming import played_timing
from ..scene.reading import SceneReader
from ..units import metres_per_unit
from . import record


def lock_of(scene: Scene) -> int | None:
    return holder.flock.lock_frame if (holder := locking_scene(scene)) else None


def locking_scene(scene: Scene) -> Scene | None:
    """Of the scenes that share a bake with this one, the one whose lock keeps most. With no bake there is none."""
    sharing = {other for flock in _baked_flocks(scene) for other in flock.users_scene}
    locking = [other for other in (scene, *bpy.data.scenes) if other in sharing and other.flock.use_lock]
    return max(locking, key=lambda other: other.flock.lock_frame, default=None)


def require_no_other_lock(scene: Scene) -> None:
    for flock in _baked_flocks(scene):
        for other in flock.users_scene:
            if other != scene and other.flock.use_lock:
                raise FlockError(f"The bake of '{flock.name}' is locked in scene '{other.name}'; unlock it there first")


def _baked_flocks(scene: Scene) -> list[Object]:
    return [flock for flock in roles.flown_flocks(scene) if manifest.bake_of(flock)]


def frame_to_lock(scene: Scene, frame: int) -> int:
    """The frame of the take that must be locked to keep all that the timeline shows up to this one."""
    flocks = _baked_flocks(scene)
    if not flocks:
        raise FlockError("There is no bake to lock; press Bake first")
    bakes, timings = [manifest.stored(flock) for flock in flocks], list(map(played_timing, flocks))
    first, last = max(own.frame_start for own in bakes), min(own.frame_end for own in bakes)
    if any(timing.is_retimed for timing in timings):
        frames = np.arange(min(first, frame), frame + 1)
        # The curve between two frames depends on the one after them too.
        return min(max(math.ceil(max(timing.take_at(frames).max() for timing in timings)) + 1, first), last)
    if not first <= frame <= last:
        raise FlockError(f"Frame {frame} is not in the bake, which runs from {first} to {last}")
    return frame


def simulation_of(scene: Scene, shot: Shot, kept: dict[Object, LockedFrames] | None = None) -> Simulation:
    """What a bake of the scene would run. Under a lock, its frames are first the kept ones and then the new.

    The shot's emitters may give only a share of the scene's boids. Raises FlockError if the lock cannot hold.
    """
    if (lock := lock_of(scene)) is None:
        return Simulation(shot)
    kept, pasts = kept or read_locked(scene, shot), []
    goals = goals_of(scene, shot)
    for index, (flock, settings) in enumerate(zip(roles.flown_flocks(scene), shot.flocks, strict=True)):
        if own := kept.get(flock):
            frames, metres = own.frames, metres_per_unit(scene)
            positions = frames.positions if metres == 1 else frames.positions * metres
            passed = record.passed_goals(flock, goals)
            past = Past(
                positions,
                frames.rotations,
                frames.state,
                own.sizes,
                own.seen_later,
                passed,
                record.read_checkpoints(flock),
            )
            pasts.append(past if len(own.ids) == settings.count else past.of(_share(scene, flock, settings)))
        else:
            frames, unseen = absent_frames(settings.count, lock - shot.frame_start + 1), np.zeros(settings.count, bool)
            sizes = sizes_of(settings, Rng(shot.seed, index))
            pasts.append(Past(frames.positions, frames.rotations, frames.state, sizes, unseen, None))
    return Resumed(shot, pasts)


def goals_of(scene: Scene, shot: Shot) -> list[Object]:
    named = {goal.name_full: goal for goal in roles.with_role(scene, "GOAL")}
    return [named[goal.name] for goal in shot.goals]


def store_state(context: Context) -> None:
    """Flies the shot up to the lock and keeps its state, unless it no longer flies the bake's frames."""
    with suppress(FlockError):  # Bake will say what is wrong with the scene
        reader = SceneReader(context)
        simulation = simulation_of(context.scene, finish(reader.reading(context)))
        if isinstance(simulation, Resumed) and simulation.recall():
            store_checkpoints(reader.flocks, simulation)


def store_checkpoints(flocks: list[Object], simulation: Simulation) -> None:
    for index, flock in enumerate(flocks) if isinstance(simulation, Resumed) else ():
        record.write_checkpoints(flock, simulation.checkpoints(index))


def read_locked(scene: Scene, shot: Shot) -> dict[Object, LockedFrames]:
    if (lock := lock_of(scene)) is None:
        return {}
    require_lock_to_hold(scene, shot)
    return {flock: read_locked_frames(flock, lock) for flock in _baked_flocks(scene)}


def require_lock_to_hold(scene: Scene, shot: Shot) -> None:
    if (lock := lock_of(scene)) is None:
        return
    for flock, settings in zip(roles.flown_flocks(scene), shot.flocks, strict=True):
        if trouble := _trouble(scene, flock, settings, shot, lock):
            where = "" if (holder := locking_scene(scene)) == scene else f" in scene '{holder.name}'"
            raise FlockError(f"The lock on frame {lock}{where} cannot hold: {trouble}, or turn the lock off")


def _trouble(scene: Scene, flock: Object, settings: Flock, shot: Shot, lock: int) -> str:
    baked, count = manifest.stored(flock), sum(_counts(scene, flock))
    if not manifest.bake_of(flock):
        first = min(emitter.birth_frames(shot.frame_start)[0] for emitter in settings.emitters)
        return f"'{flock.name}' is not in the bake. Have it born after that frame" if count and first <= lock else ""
    if count != baked.count:
        return f"'{flock.name}' now has {count:,} boids. Put its count back to {baked.count:,}"
    if not math.isclose(shot.fps, baked.fps, rel_tol=1e-6):
        return f"the frame rate is now {shot.fps:.5g}. Put it back to {baked.fps:.5g}"
    if shot.frame_start != baked.frame_start:
        return f"the first frame is now {shot.frame_start}. Put it back to {baked.frame_start}"
    if not baked.frame_start <= lock <= baked.frame_end:
        return f"'{flock.name}' is baked from frame {baked.frame_start} to {baked.frame_end}. Lock one of those"
    # A loop fits whole wingbeats into its length, on the locked frames too.
    if shot.loop != baked.loop:
        return f"Loop is now {'on' if shot.loop else 'off'}. Put it back"
    if shot.loop and shot.frame_end != baked.frame_end:
        return f"the loop now ends on frame {shot.frame_end}. Put it back to {baked.frame_end}"
    if lock > shot.frame_end:
        return f"the last frame is now {shot.frame_end}. Make it {lock} or later"
    return ""


def _counts(scene: Scene, flock: Object) -> list[int]:
    return [emitter.flock.emitter.count for emitter in roles.emitters_of(scene, flock)]


def _share(scene: Scene, flock: Object, settings: Flock) -> np.ndarray:
    """Ids spread evenly over each emitter's births."""
    ends = np.cumsum([0, *_counts(scene, flock)])
    spans = zip(ends, ends[1:] - 1, (emitter.count for emitter in settings.emitters), strict=False)
    return np.concatenate([np.linspace(*span).round().astype(np.int32) for span in spans])
