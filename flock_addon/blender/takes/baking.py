"""Baking a scene: reading it, flying it, and storing the flight with its record."""

import time
from contextlib import ExitStack
from dataclasses import dataclass

from bpy.types import Context, Object, Scene

from ...analysis.marks import missed_marks
from ...shot.model import Shot
from ...solver.resume.retake.retaking import LastTake
from ...take import Job, flying, within
from .. import bake, manifest
from ..bake import edits
from ..bake.lock import locking_scene
from ..bake.retiming import heroes_of
from ..scene.reading import SceneReader
from . import changes, edited_boids, followers, hero_flights, lead_ins, locking, record, report, retiming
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
    flocks = reader.flocks
    with bake.pending_creatures(scene, flocks) as creatures, ExitStack() as trials:
        method, notes = bake.choose_method(scene, method or scene.flock.method, creatures, reader.outline)
        locked = locking.read_locked(scene, reader.outline)
        delays = lead_ins.lengths_of(scene, flocks, reader.outline, locked)
        edited = edited_boids.at_risk(scene, flocks, method)
        reader, shot = yield from stage("Reading the scene", _reading(context, reader, trials), 0, 0.1)
        simulation = locking.simulation_of(scene, shot, locked)
        simulation.patience = ROUTING_SECONDS + ROUTING_SECONDS_PER_BOID * shot.boid_count
        flight = yield from stage("Flying", flying(shot, simulation, LAST_TAKE), 0.1, 0.75)
        earlier = yield from stage(
            "Flying", lead_ins.flying_lead_ins(scene, flocks, shot, flight, locked, delays), 0.75, 0.75
        )
        new_heroes = {flock: [*heroes_of(flock), *edited.get(flock, ())] for flock in flocks}
        extensions = yield from stage(
            "Flying", hero_flights.extending(scene, new_heroes, shot, flight, earlier), 0.75, 0.75
        )
        lock = locking.lock_of(scene)
        reports = yield from stage("Checking", report.reporting(shot, flight, lock), 0.75, 0.8)

        def keep_the_artists_boids() -> None:
            edited_boids.make_heroes(scene, edited)
            for extension in extensions:
                extension.install()

        goals = [(goal.name, goal.flock.order) for goal in locking.goals_of(scene, shot)]
        writing = bake.writing(scene, flocks, flight, method, creatures, locked, shot, earlier, keep_the_artists_boids)
        yield from stage("Writing", writing, 0.8, 1)
    digests, moving = changes.scene_digests(scene), retiming.moving_parts(shot)
    for index, flock in enumerate(flocks):
        taken = record.Record(kept_until=lock, goals=goals, digests=digests, report=reports[index], moving=moving)
        record.write(flock, taken, simulation.passed_by(index))
    locking.store_checkpoints(flocks, simulation)
    if lock is None:  # a lock that was set with no bake must not hold the new one
        scene.flock.use_lock = False
    warnings = (
        *reader.warnings,
        *flight.warnings,
        *missed_marks(shot, flight, lock),
        *report.lens_warnings(shot, flight),
        *edited_boids.notes(edited),
        *_moved_bake_warnings(flocks, shot),
        *retiming.warnings(scene),
        *followers.warnings(flocks),
        *(warning for creature in creatures for warning in creature.warnings),
    )
    scene.flock.warnings.clear()
    for warning in warnings:
        scene.flock.warnings.add().text = warning
    done = f"Baked {shot.boid_count:,} boids over {shot.frame_count:,} frames in {time.perf_counter() - began:.1f} s"
    if holder := locking_scene(scene):
        whose = f", which scene '{holder.name}' has locked" * (holder != scene)
        notes.append(f"Kept the frames up to {holder.flock.lock_frame}{whose}")
    return BakeResult(". ".join([done, *notes]), warnings)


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
