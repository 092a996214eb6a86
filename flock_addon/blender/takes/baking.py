"""Baking a scene: reading it, flying it, and storing the flight with its record."""

import time
from contextlib import ExitStack
from dataclasses import dataclass, replace

from bpy.types import Context, Object, Scene

from ...adjusting.adjusted import Adjusted, adjusting_take
from ...analysis.marks import missed_marks
from ...shot.model import Shot
from ...solver.resume.retake.retaking import LastTake
from ...take import Job, finish, flying, within
from .. import bake, manifest
from ..bake import edits
from ..bake.installing import require_replaceable
from ..bake.lock import locking_scene
from ..bake.retiming import heroes_of
from ..scene.reading import SceneReader
from . import (
    adjusting,
    changes,
    edited_boids,
    followers,
    hero_flights,
    lead_ins,
    locking,
    record,
    report,
    retiming,
    winners,
)
from .progress import stage

ROUTING_SECONDS, ROUTING_SECONDS_PER_BOID = 0.04, 1e-5  # of route finding between two progress reports
LAST_TAKE = LastTake()


@dataclass(frozen=True)
class BakeResult:
    summary: str
    warnings: tuple[str, ...]


def baking_scene(context: Context, method: str | None = None) -> Job[BakeResult]:
    """Bakes by `method`, or else by the scene's. If it is cancelled or raises FlockError, the old bake stays."""
    scene, reader, began = context.scene, SceneReader(context), time.perf_counter()
    flocks, method = reader.flocks, method or scene.flock.method
    keeps_take = adjusting.have_changed_alone(scene, flocks)
    if keeps_take and all(method in ("AUTO", manifest.stored(flock).method) for flock in flocks):
        if result := (yield from _patching(context, reader, began)):
            return result
        reader = SceneReader(context)
    with bake.pending_creatures(scene, flocks) as creatures, ExitStack() as trials:
        method, notes = bake.choose_method(scene, method, creatures, reader.outline)
        locked, lock = locking.read_locked(scene, reader.outline), locking.lock_of(scene)
        delays = lead_ins.lengths_of(scene, flocks, reader.outline, locked)
        edited = edited_boids.at_risk(scene, flocks, method)
        reader, shot = yield from stage("Reading the scene", _reading(context, reader, trials), 0, 0.1)
        goals, simulation = locking.goals_of(scene, shot), None
        stored = adjusting.stored_takes(flocks) if locked or keeps_take else []
        checkpoints = {flock: list(record.read_checkpoints(flock)) for flock in flocks if keeps_take}
        if keeps_take and (take := adjusting.recalled_take(scene, flocks, shot, stored)):
            passed = [record.passed_goals(flock, goals) for flock in flocks]
        else:
            simulation = locking.simulation_of(scene, shot, locked)
            simulation.patience = ROUTING_SECONDS + ROUTING_SECONDS_PER_BOID * shot.boid_count
            take = yield from stage("Flying", flying(shot, simulation, LAST_TAKE), 0.1, 0.72)
            passed = [simulation.passed_by(index) for index in range(len(flocks))]
        kept = adjusting.locked_of(scene, flocks, shot, stored)
        flight = (adjusted := (yield from stage("Flying", adjusting_take(shot, take, kept), 0.72, 0.75))).flight
        earlier = yield from stage(
            "Flying", lead_ins.flying_lead_ins(scene, flocks, shot, flight, locked, delays), 0.75, 0.75
        )
        new_heroes = {flock: [*heroes_of(flock), *edited.get(flock, ())] for flock in flocks}
        extensions = yield from stage(
            "Flying", hero_flights.extending(scene, new_heroes, shot, flight, earlier), 0.75, 0.75
        )
        reports = yield from stage("Checking", report.reporting(shot, flight, lock), 0.75, 0.8)

        def keep_the_artists_boids() -> None:
            edited_boids.make_heroes(scene, edited)
            for extension in extensions:
                extension.install()

        named = [(goal.name, goal.flock.order) for goal in goals]
        won = winners.results_of(scene, flocks, shot, simulation, bool(locked))
        writing = bake.writing(scene, flocks, flight, method, creatures, locked, shot, earlier, keep_the_artists_boids)
        yield from stage("Writing", writing, 0.8, 1)
    digests, moving = changes.scene_digests(scene), retiming.moving_parts(shot)
    for index, flock in enumerate(flocks):
        taken = record.Record(kept_until=lock, goals=named, digests=digests, report=reports[index], moving=moving)
        record.write(flock, taken, passed[index])
    adjusting.store(flocks, shot, take, adjusted)
    winners.store(flocks, won)
    if simulation:
        locking.store_checkpoints(flocks, simulation)
    else:
        for flock in flocks:
            record.write_checkpoints(flock, checkpoints[flock])
    if lock is None:  # a lock that was set with no bake must not hold the new one
        scene.flock.use_lock = False
    warnings = [*edited_boids.notes(edited), *(warning for creature in creatures for warning in creature.warnings)]
    done = f"Baked {shot.boid_count:,} boids over {shot.frame_count:,} frames in {time.perf_counter() - began:.1f} s"
    return _result(scene, reader, shot, adjusted, [done, *notes], warnings)


def _patching(context: Context, reader: SceneReader, began: float) -> Job[BakeResult | None]:
    """Writes only the boids that a changed pin or nudge concerns. None, with nothing changed, if that will not do."""
    scene, flocks, lock = context.scene, reader.flocks, locking.lock_of(context.scene)
    require_replaceable(scene)
    shot = yield from stage("Reading the scene", reader.reading(context), 0, 0.2)
    if not (take := adjusting.recalled_take(scene, flocks, shot, stored := adjusting.stored_takes(flocks))):
        return None
    kept = adjusting.locked_of(scene, flocks, shot, stored)
    adjusted = yield from stage("Flying", adjusting_take(shot, take, kept), 0.2, 0.6)
    drafting = adjusting.drafting_patches(scene, flocks, shot, take, adjusted, stored)
    if (patches := (yield from stage("Writing", drafting, 0.6, 0.8))) is None:
        return None
    reports = yield from stage("Checking", report.reporting(shot, adjusted.flight, lock), 0.8, 0.9)
    looks = {
        flock for flock, each in zip(flocks, stored, strict=True) if not each or each.look != adjusting.look_of(flock)
    }
    warnings = finish(bake.updating_look(scene, [flock for flock in flocks if flock in looks])) if looks else []
    for patch in patches:
        patch.install()
    adjusting.store(flocks, shot, take, adjusted)
    digests = changes.scene_digests(scene)
    for flock, lines in zip(flocks, reports, strict=True):
        if taken := record.read(flock):
            kept_until = taken.kept_until if lock is None else max(lock, taken.kept_until or lock)
            record.store(flock, replace(taken, digests=digests, report=lines, kept_until=kept_until))
    if nearer := [patch.flock for patch in patches if patch.needs_finer_look]:
        finish(bake.updating_look(scene, nearer))
    for flock in (flock for flock in flocks if flock in {*looks, *(patch.flock for patch in patches)}):
        followers.update(flock, context, shot)
    count = sum(len(patch.indices) for patch in patches)
    done = f"Flew {count:,} of {shot.boid_count:,} boids again in {time.perf_counter() - began:.1f} s"
    return _result(scene, reader, shot, adjusted, [done], warnings)


def _result(
    scene: Scene, reader: SceneReader, shot: Shot, adjusted: Adjusted, notes: list[str], more_warnings: list[str]
) -> BakeResult:
    """Also shows the warnings in the panel."""
    flocks, flight = reader.flocks, adjusted.flight
    warnings = (
        *reader.warnings,
        *flight.warnings,
        *adjusting.warnings(scene, flocks, shot, adjusted),
        *missed_marks(shot, flight, locking.lock_of(scene)),
        *report.lens_warnings(shot, flight),
        *_moved_bake_warnings(flocks, shot),
        *retiming.warnings(scene),
        *followers.warnings(flocks),
        *more_warnings,
    )
    scene.flock.warnings.clear()
    for warning in warnings:
        scene.flock.warnings.add().text = warning
    if holder := locking_scene(scene):
        whose = f", which scene '{holder.name}' has locked" * (holder != scene)
        notes.append(f"Kept the frames up to {holder.flock.lock_frame}{whose}")
    return BakeResult(". ".join(notes), warnings)


def _reading(context: Context, reader: SceneReader, trials: ExitStack) -> Job[tuple[SceneReader, Shot]]:
    """A hero that boids heed is part of the shot, so it must first have keys on all frames."""
    shot = yield from reader.reading(context)
    heroes = {flock: heroes_of(flock) for flock in reader.flocks}
    if not (extensions := (yield from within(hero_flights.extending(context.scene, heroes, shot), 1, 1))):
        return reader, shot
    for extension in extensions:
        trials.enter_context(extension.on_trial())
    reader = SceneReader(context)
    return reader, (yield from within(reader.reading(context), 1, 1))


def _moved_bake_warnings(flocks: list[Object], shot: Shot) -> list[str]:
    bakes = {flock: manifest.bake_of(flock) for flock in flocks if shot.obstacles or shot.perches}
    return [
        f"The bake of '{flock.name}' stays where you moved it, so its boids no longer fit the obstacles and perches."
        " Move it back"
        for flock, collection in bakes.items()
        if collection and any(edits.is_moved(*pair) for pair in manifest.objects_of(collection).items())
    ]


def clear_scene(scene: Scene) -> None:
    """Removes the bake with its warnings and its lock."""
    locking.require_no_other_lock(scene)
    bake.clear(scene)
    LAST_TAKE.forget()
    scene.flock.warnings.clear()
    scene.flock.use_lock = False
