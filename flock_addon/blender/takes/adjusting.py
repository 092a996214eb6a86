"""Pins and nudges in a bake. When nothing else has changed, the take is read back and not flown again."""

import numpy as np
from bpy.types import Object, Scene

from ...adjusting.adjusted import Adjusted
from ...adjusting.locked import Locked
from ...flight.arrays import Flight, no_overrides
from ...flight.wings import ABSENT
from ...shot.fingerprint import fingerprint
from ...shot.model import ADJUSTMENTS, Shot
from ...take import Job, within
from .. import manifest, roles
from ..bake import hiding, patching, stored_take
from ..bake.baked import DeletedBake, read_bake
from ..bake.lock import kept_frames
from ..units import metres_per_unit
from . import changes, record
from .digests import Digests, digest

Stored = list[stored_take.StoredTake | None]  # for each flock


def holds_the_take(flocks: list[Object], found: list[str]) -> bool:
    """Whether the bakes differ from the scene in nothing but pins and nudges, given the `changes` found."""
    return set(found) <= set(ADJUSTMENTS) and all(record.read(flock) for flock in flocks)


def have_changed_alone(scene: Scene, flocks: list[Object]) -> bool:
    has_any = any(roles.with_role(scene, role) for role in ("PIN", "NUDGE"))
    if not has_any and not any(
        set(ADJUSTMENTS) & set(taken.digests) for taken in filter(None, map(record.read, flocks))
    ):
        return False
    return bool(found := changes.changes(scene)) and holds_the_take(flocks, found)


def recalled_take(scene: Scene, flocks: list[Object], shot: Shot, stored: Stored) -> Flight | None:
    """None unless the bakes are whole, and of this shot."""
    if (first := stored[0]) and first.shot != fingerprint(shot).hex():
        return None
    try:
        metres = metres_per_unit(scene)
        parts = [
            stored_take.take_of(read_bake(flock), each, metres) for flock, each in zip(flocks, stored, strict=True)
        ]
    except DeletedBake:
        return None
    if [part[2].shape for part in parts] != [(shot.frame_count, flock.count) for flock in shot.flocks]:
        return None
    positions, rotations, state = (np.concatenate([part[at] for part in parts], axis=1) for at in range(3))
    flock = np.repeat(np.arange(len(flocks), dtype=np.int32), [flock.count for flock in shot.flocks])
    warnings, overrides = (tuple(map(str, first.warnings)), first.overrides) if first else ((), no_overrides())
    activity, size = np.maximum(state, 0).view(np.uint8), np.concatenate([part[3] for part in parts])
    return Flight(
        positions, rotations, state != ABSENT, activity, flock, size, shot.fps, shot.frame_start, warnings, overrides
    )


def locked_of(scene: Scene, flocks: list[Object], shot: Shot, stored: Stored) -> Locked | None:
    """The adjusted boids as the bakes show them on the locked frames. The shot may have more or fewer frames."""
    if not (kept := kept_frames(scene)):
        return None
    is_locked = np.arange(shot.frame_count) <= kept.last - shot.frame_start
    is_locked[shot.frame_count - kept.tail * shot.loop :] = True
    count, first = int(is_locked.sum()), 0
    parts = [(np.zeros(0, int), np.zeros((count, 0, 3), np.float32), np.zeros((count, 0, 4), np.float32))]
    for flock, settings, each in zip(flocks, shot.flocks, stored, strict=True):
        if each and len(each.adjusted) and len(each.checksums) == settings.count:
            baked = read_bake(flock)
            rows = stored_take.rows_of(baked, each.adjusted)[baked.info.lead_in + np.flatnonzero(is_locked)]
            is_there = (rows.state != ABSENT).any(axis=0)  # the artist may have deleted it
            rows = rows[:, is_there]
            parts.append(
                (first + each.adjusted[is_there], rows.positions * np.float32(metres_per_unit(scene)), rows.rotations)
            )
        first += settings.count
    columns, positions, rotations = zip(*parts, strict=True)
    return Locked(is_locked, np.concatenate(columns), np.concatenate(positions, 1), np.concatenate(rotations, 1))


def stored_takes(flocks: list[Object]) -> Stored:
    return [stored_take.read(flock) if manifest.bake_of(flock) else None for flock in flocks]


def look_of(flock: Object) -> str:
    return digest(Digests().values(flock.flock.look))


def _checksums(adjusted: Adjusted, index: int) -> np.ndarray:
    columns = np.flatnonzero(adjusted.flight.flock == index)
    return stored_take.checksums_of(adjusted.flight, columns, adjusted.is_changed[columns])


def drafting_patches(
    scene: Scene, flocks: list[Object], shot: Shot, take: Flight, adjusted: Adjusted, stored: Stored
) -> Job[list[patching.Patch] | None]:
    """For the boids that the bakes hold otherwise. None if the bakes must be written anew."""
    patches = []
    for index, (flock, each) in enumerate(zip(flocks, stored, strict=True)):
        indices = np.flatnonzero(_checksums(adjusted, index) != (each.checksums if each else 0))
        if not patching.can_patch(flock, baked := read_bake(flock), indices):
            return None
        if len(indices):
            drafting = patching.drafting(scene, flock, baked, shot, index, take, adjusted.flight, indices)
            patches.append((yield from within(drafting, index / len(flocks), (index + 1) / len(flocks))))
    return patches


def store(flocks: list[Object], shot: Shot, take: Flight, adjusted: Adjusted) -> None:
    of_shot = fingerprint(shot).hex()
    for index, flock in enumerate(flocks):
        if manifest.bake_of(flock):
            columns = np.flatnonzero(take.flock == index)
            stored_take.write(flock, take, columns, _checksums(adjusted, index), of_shot, look_of(flock))


def warnings(scene: Scene, flocks: list[Object], shot: Shot, adjusted: Adjusted) -> list[str]:
    found, flock_of = [], adjusted.flight.flock
    for at, column in adjusted.pinned.items():
        flock, index = flocks[flock_of[column]], column - int(flock_of.searchsorted(flock_of[column]))
        if hiding.left_out(scene, flock)[index]:
            label = shot.pins[at].label(f"pins[{at}]")
            found.append(f"Pin {label} has boid {index}, which is hidden or a hero. Set its Boid to another")
    return found
