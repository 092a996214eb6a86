"""What a bake records of its take. It is kept with each flock's bake, so it goes wherever that is appended."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np
from bpy.types import Object

from ...solver.resume.checkpoint import Checkpoint
from .. import manifest
from ..manifest import MANIFEST

VERSION = 1
RECORD, PASSED, CHECKPOINTS = "take", "passed", "checkpoints"
STORED_NAMES = {"digests": "prints"}


@dataclass(frozen=True)
class Record:
    version: int = VERSION
    kept_until: int | None = None  # the lock that it was baked under
    goals: list[tuple[str, int]] = field(default_factory=list)  # the name and order of each in the shot
    digests: dict[str, str] = field(default_factory=dict)  # a digest of each kind of thing in the scene
    report: list[str] = field(default_factory=list)
    moving: list[str] = field(default_factory=list)  # the obstacles and perches that moved


def write(flock: Object, record: Record, passed: np.ndarray | None) -> None:
    if collection := manifest.bake_of(flock):
        store(flock, record)
        collection[MANIFEST][PASSED] = b"" if passed is None else passed.astype("<i4").tobytes()


def store(flock: Object, record: Record) -> None:
    stored = {STORED_NAMES.get(name, name): value for name, value in asdict(record).items()}
    manifest.required_bake(flock)[MANIFEST][RECORD] = json.dumps(stored)


def read(flock: Object) -> Record | None:
    """None without a bake, and for one that an older or a newer Flock made."""
    collection = manifest.bake_of(flock)
    stored = json.loads(manifest.entries(collection).get(RECORD, "{}")) if collection else {}
    names = {key: name for name, key in STORED_NAMES.items()}
    return Record(**{names.get(k, k): v for k, v in stored.items()}) if stored.get("version") == VERSION else None


def write_checkpoints(flock: Object, checkpoints: list[Checkpoint]) -> None:
    if checkpoints and (collection := manifest.bake_of(flock)) and manifest.is_local(collection):
        collection[MANIFEST][CHECKPOINTS] = {str(checkpoint.frame): checkpoint.to_bytes() for checkpoint in checkpoints}


def read_checkpoints(flock: Object) -> tuple[Checkpoint, ...]:
    stored = manifest.entries(manifest.required_bake(flock)).get(CHECKPOINTS, {})
    return tuple(filter(None, map(Checkpoint.from_bytes, stored.values())))


def passed_goals(flock: Object, goals: list[Object]) -> np.ndarray | None:
    """The stored Simulation.passed_by, renumbered for today's goals, which may have been renamed or deleted."""
    if not (record := read(flock)):
        return None
    now, then = [(goal.name, goal.flock.order) for goal in goals], [(name, order) for name, order in record.goals]
    renamed = {order: at for at, (name, order) in enumerate(now) if (name, order) not in then}
    places = np.array([now.index(goal) if goal in now else renamed.get(goal[1], -1) for goal in then], np.int32)
    passed = np.frombuffer(manifest.entries(manifest.required_bake(flock))[PASSED], "<i4").reshape(-1, 3).copy()
    passed[:, 2] = places[passed[:, 2]]
    return passed[passed[:, 2] >= 0]
