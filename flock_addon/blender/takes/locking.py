"""Lock: a bake keeps the last one up to a frame, and flies on from there."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
from bpy.types import Context, Object, Scene

from ...errors import FlockError
from ...flight.wings import Moment
from ...shot.flocks import Flock
from ...shot.model import Shot
from ...solver.resume.locked import Resumed
from ...solver.resume.trail import Past
from ...solver.rng import Rng
from ...solver.simulation import Simulation
from ...solver.spawn import sizes_of
from ...take import finish
from .. import manifest, roles
from ..bake import stored_take
from ..bake.baked import DeletedBake, read_bake
from ..bake.lock import baked_flocks, kept_frames, locking_scene, shown_until
from ..bake.locked import LockedFrames, absent_frames, read_locked_frames
from ..bake.stored_take import StoredTake
from ..scene.reading import SceneReader
from ..units import metres_per_unit
from . import record


def lock_of(scene: Scene) -> int | None:
    """The frame of the take from which a bake flies on."""
    return kept.last if (kept := kept_frames(scene)) else None


def require_no_other_lock(scene: Scene) -> None:
    for flock in baked_flocks(scene):
        for other in flock.users_scene:
            if other != scene and other.flock.use_lock:
                raise FlockError(f"The bake of '{flock.name}' is locked in scene '{other.name}'; unlock it there first")


def lock_up_to(context: Context, frame: int) -> None:
    scene = context.scene
    if not (bakes := [manifest.stored(flock) for flock in baked_flocks(scene)]):
        raise FlockError("There is no bake to lock; press Bake first")
    first, last = max(bake.frame_start for bake in bakes), min(bake.frame_end for bake in bakes)
    if not first <= shown_until(scene, frame).last <= last:
        raise FlockError(f"Frame {frame} is not in the bake, which runs from {first} to {last}")
    scene.flock.lock_frame, scene.flock.use_lock = frame, True
    _store_state(context)


def simulation_of(scene: Scene, shot: Shot, locked: dict[Object, LockedFrames] | None = None) -> Simulation:
    """The simulation that a bake would run. Under a lock, it gives the kept frames first and then new ones."""
    return Resumed(shot, pasts) if (pasts := pasts_of(scene, shot, locked)) else Simulation(shot)


def pasts_of(scene: Scene, shot: Shot, locked: dict[Object, LockedFrames] | None = None) -> list[Past]:
    """Each flock's locked frames; none without a lock.

    The shot's emitters may give only a share of the scene's boids. Raises FlockError if the lock cannot hold.
    """
    if not (kept := kept_frames(scene)):
        return []
    locked, pasts, goals = locked or read_locked(scene, shot), [], goals_of(scene, shot)
    tail_count, metres = kept.tail * shot.loop, metres_per_unit(scene)
    for index, (flock, settings) in enumerate(zip(roles.flown_flocks(scene), shot.flocks, strict=True)):
        if frames := locked.get(flock):
            head, ending = frames.rows.head[frames.info.lead_in :], frames.rows.ending
            sizes, seen_later = frames.info.sizes, frames.seen_later
            notes = {"passed": record.passed_goals(flock, goals), "checkpoints": record.read_checkpoints(flock)}
        else:
            head, ending = (absent_frames(settings.count, n) for n in (kept.last - shot.frame_start + 1, tail_count))
            sizes, seen_later, notes = sizes_of(settings, Rng(shot.seed, index)), np.zeros(settings.count, bool), {}
        stored = stored_take.read(flock) if frames else None
        past, tail = _past(head, metres, sizes, seen_later, stored, 0), None
        if ending and tail_count:
            tail = _past(ending[:tail_count], metres, sizes, seen_later, stored, shot.frame_count - tail_count)
        past = replace(past, tail=tail, **notes)  # type: ignore[arg-type]
        pasts.append(past if len(sizes) == settings.count else past.of(_share(scene, flock, settings)))
    return pasts


def _past(
    rows: Moment, metres: float, sizes: np.ndarray, seen_later: np.ndarray, stored: StoredTake | None, first_row: int
) -> Past:
    """The solver goes on from the take as it was flown, before any pin or nudge."""
    positions, rotations = rows.positions if metres == 1 else rows.positions * metres, rows.rotations
    if stored and len(ids := stored.adjusted):
        positions, rotations, frames = positions.copy(), rotations.copy(), slice(first_row, first_row + len(positions))
        at = stored.indices.searchsorted(ids)
        positions[:, ids], rotations[:, ids] = stored.positions[frames, at], stored.rotations[frames, at]
    return Past(positions, rotations, rows.state, sizes, seen_later, None)


def goals_of(scene: Scene, shot: Shot) -> list[Object]:
    named = {goal.name_full: goal for goal in roles.with_role(scene, "GOAL")}
    return [named[goal.name] for goal in shot.goals]


def _store_state(context: Context) -> None:
    """Flies the shot up to the lock and keeps its state, unless it no longer flies the bake's frames."""
    with suppress(FlockError):  # Bake will say what is wrong with the scene
        reader = SceneReader(context)
        simulation = simulation_of(context.scene, finish(reader.reading(context)))
        if isinstance(simulation, Resumed) and simulation.recall():
            store_checkpoints(reader.flocks, simulation)


def store_checkpoints(flocks: list[Object], simulation: Simulation) -> None:
    if not isinstance(simulation, Resumed):
        return
    for index, flock in enumerate(flocks):
        record.write_checkpoints(flock, simulation.checkpoints(index))


def read_locked(scene: Scene, shot: Shot) -> dict[Object, LockedFrames]:
    if not (kept := kept_frames(scene)):
        return {}
    require_lock_to_hold(scene, shot)
    locked = {}
    for flock in baked_flocks(scene):
        try:
            locked[flock] = read_locked_frames(flock, read_bake(flock), kept)
        except DeletedBake:
            raise _cannot_hold(scene, f"the bake of '{flock.name}' has been deleted. Undo that") from None
    return locked


def require_lock_to_hold(scene: Scene, shot: Shot) -> None:
    if (lock := lock_of(scene)) is None:
        return
    for flock, settings in zip(roles.flown_flocks(scene), shot.flocks, strict=True):
        if trouble := _trouble(scene, flock, settings, shot, lock):
            raise _cannot_hold(scene, trouble)


def _cannot_hold(scene: Scene, trouble: str) -> FlockError:
    where = "" if (holder := locking_scene(scene) or scene) == scene else f" in scene '{holder.name}'"
    return FlockError(
        f"The lock on frame {holder.flock.lock_frame}{where} cannot hold: {trouble}, or turn the lock off"
    )


def _trouble(scene: Scene, flock: Object, settings: Flock, shot: Shot, lock: int) -> str:
    baked, count = manifest.stored(flock), sum(_counts(scene, flock, settings))
    if not manifest.bake_of(flock):
        first = min(emitter.birth_frames(shot.frame_start)[0] for emitter in settings.emitters)
        return f"'{flock.name}' is not in the bake. Have it born after that frame" if count and first <= lock else ""
    if count != baked.count and (settings.guide_counts or baked.filled_in):
        return f"'{flock.name}' now simulates {count:,} boids. Under Followers, set Simulated to {baked.count:,}"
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


def _counts(scene: Scene, flock: Object, settings: Flock) -> list[int]:
    """How many each emitter simulates in a bake."""
    return list(settings.guide_counts) or [emitter.flock.emitter.count for emitter in roles.emitters_of(scene, flock)]


def _share(scene: Scene, flock: Object, settings: Flock) -> np.ndarray:
    """Ids spread evenly over each emitter's births."""
    ends = np.cumsum([0, *_counts(scene, flock, settings)])
    spans = zip(ends, ends[1:] - 1, (emitter.count for emitter in settings.emitters), strict=False)
    return np.concatenate([np.linspace(*span).round().astype(np.int32) for span in spans])
