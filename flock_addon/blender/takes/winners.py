"""Which of a flock's directions won a boid in its bake. It is kept with the bake."""

import json

import bpy
from bpy.types import Object, Scene

from ...shot.model import Shot
from ...solver.simulation import Simulation
from .. import manifest
from ..manifest import MANIFEST
from ..scene.directors import SHOT_LISTS, competes, is_director

WINNERS = "winners"
Results = dict[str, tuple[int, bool]]  # by each direction's name: its order, and whether it won


def results_of(
    scene: Scene, flocks: list[Object], shot: Shot, flown: Simulation | None, is_locked: bool
) -> list[Results | None]:
    """For the bake that is about to replace the present one. What was not `flown` again keeps its results."""
    if not flown:
        return [read(flock) for flock in flocks]
    named = {obj.name_full: obj for obj in scene.objects if is_director(obj)}
    items = {f"{name}[{at}]": item for name in SHOT_LISTS.values() for at, item in enumerate(getattr(shot, name))}
    found: list[Results | None] = []
    for index, flock in enumerate(flocks):
        before, won = read(flock) if is_locked and manifest.bake_of(flock) else {}, flown.winners_of(index)
        objects = {key: named[item.name] for key, item in items.items() if item.acts_on(flock.name)}
        results = {
            obj.name_full: (obj.flock.order, key in won or bool(has_won(obj, before)))
            for key, obj in objects.items()
            if competes(obj, flock)
        }
        found.append(None if before is None else results)
    return found


def store(flocks: list[Object], found: list[Results | None]) -> None:
    for flock, results in zip(flocks, found, strict=True):
        if results is not None and (collection := manifest.bake_of(flock)):
            collection[MANIFEST][WINNERS] = json.dumps(results)


def read(flock: Object) -> Results | None:
    """None without a bake, and for one with frames from before 0.3."""
    collection = manifest.bake_of(flock)
    return json.loads(manifest.entries(collection).get(WINNERS, "null")) if collection else None


def has_won(obj: Object, results: Results | None) -> bool | None:
    """None if it was not in the bake. A duplicate has its original's order, and a renamed one has its own."""
    same = {name: won for name, (order, won) in (results or {}).items() if order == obj.flock.order}
    if obj.name_full in same:
        return same[obj.name_full]
    gone = [won for name, won in same.items() if not any(other.name_full == name for other in bpy.data.objects)]
    return any(gone) if gone else None
