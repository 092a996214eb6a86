"""Baking a scene: reading it, flying it, and storing the flight with its record."""

import time
from dataclasses import dataclass

from bpy.types import Context, Object, Scene

from ...analysis.marks import missed_marks
from ...shot.model import Shot
from ...solver.retake.retaking import LastTake
from ...take import Job, finish, flying
from .. import bake, manifest
from ..bake import edits
from ..scene.reading import SceneReader
from . import changes, followers, locking, record, report, retiming
from .progress import stage

ROUTING_SECONDS, ROUTING_SECONDS_PER_BOID = 0.04, 1e-5  # at a time; after each pause, a step is begun again
LAST_TAKE = LastTake()


@dataclass(frozen=True)
class BakeResult:
    summary: str
    warnings: tuple[str, ...]


def bake_scene(context: Context, method: str | None = None) -> BakeResult:
    """Bakes by that method, or else the scene's own. On a FlockError the old bake stays."""
    return finish(baking_scene(context, method))


def baking_scene(context: Context, method: str | None = None) -> Job[BakeResult]:
    """`bake_scene` in slices. Closed early, it leaves the old bake."""
    scene, reader, began = context.scene, SceneReader(context), time.perf_counter()
    with bake.pending_creatures(scene, reader.flocks) as creatures:
        method, notes = bake.choose_method(method or scene.flock.method, creatures, reader.outline)
        kept = locking.read_locked(scene, reader.outline)
        shot = yield from stage("Reading the scene", reader.reading(context), 0, 0.1)
        simulation = locking.simulation_of(scene, shot, kept)
        simulation.patience = ROUTING_SECONDS + ROUTING_SECONDS_PER_BOID * shot.boid_count
        flight = yield from stage("Flying", flying(shot, simulation, LAST_TAKE), 0.1, 0.75)
        lock = locking.lock_of(scene)
        reports = yield from stage("Checking", report.reporting(shot, flight, lock), 0.75, 0.8)
        goals = [(goal.name, goal.flock.order) for goal in locking.goals_of(scene, shot)]
        lost = yield from stage(
            "Writing", bake.writing(scene, reader.flocks, flight, method, creatures, kept, shot), 0.8, 1
        )
    digests, moving = changes.scene_digests(scene), retiming.moving_parts(shot)
    for index, flock in enumerate(reader.flocks):
        taken = record.Record(kept_until=lock, goals=goals, digests=digests, report=reports[index], moving=moving)
        record.write(flock, taken, simulation.passed_by(index))
    locking.store_checkpoints(reader.flocks, simulation)
    scene.flock.use_lock &= lock is not None  # a lock with no bake must not hold this one unasked
    warnings = (
        *reader.warnings,
        *flight.warnings,
        *missed_marks(shot, flight, lock),
        *report.lens_warnings(shot, flight),
        *lost,
        *_moved(reader.flocks, shot),
        *retiming.warnings(scene),
        *followers.warnings(reader.flocks),
        *(warning for own in creatures for warning in own.warnings),
    )
    scene.flock.warnings.clear()
    for warning in warnings:
        scene.flock.warnings.add().text = warning
    done = f"Baked {shot.boid_count:,} boids over {shot.frame_count:,} frames in {time.perf_counter() - began:.1f} s"
    if holder := locking.locking_scene(scene):
        notes.append(f"Kept the frames up to {lock}" + f", which scene '{holder.name}' has locked" * (holder != scene))
    return BakeResult(". ".join([done, *notes]), warnings)


def _moved(flocks: list[Object], shot: Shot) -> list[str]:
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
