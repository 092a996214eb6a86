"""The objects that direct a flock, in the order in which they take precedence."""

from types import SimpleNamespace
from typing import Any

from bpy.types import Object, Scene

from ...shot.model import INFLUENCES
from ...solver.steering.priorities import rank_of
from .. import roles
from .role_table import DIRECTIONS

# For each role that directs, its list in a shot.
SHOT_LISTS = {key: row.shot_list for key, row in DIRECTIONS.items()} | {"GOAL": "goals", "VOLUME": "volumes"}
ADJUSTING, CONFINING, STEERING, BLOWING = range(4)  # the highest first


def is_director(obj: Object) -> bool:
    return obj.flock.role in SHOT_LISTS or roles.is_wind(obj)


def settings_of(obj: Object) -> Any:
    """Of an object that has a role."""
    return getattr(obj.flock, obj.flock.role.lower())


def directs(obj: Object, flock: Object) -> bool:
    """Whether it would, if it were not muted. A flock does not react to itself."""
    row = DIRECTIONS.get(obj.flock.role)
    is_itself = row and row.flock_link and getattr(row.settings_of(obj), row.flock_link) == flock
    return roles.acts_on(obj, flock) and not is_itself and not roles.is_of_linked_flock(obj)


def directors_of(scene: Scene, flock: Object, besides: Object | None = None) -> list[Object]:
    """Muted ones too; and `besides`, even if it directs only other flocks."""
    found = roles.in_order(
        [obj for obj in scene.objects if is_director(obj) and (obj == besides or directs(obj, flock))]
    )
    ranks = {obj: _rank(obj, place, flock) for place, obj in enumerate(found)}
    return sorted(found, key=ranks.__getitem__)


def competes(obj: Object, flock: Object) -> bool:
    """Whether it has to win a boid from the others in order to steer it."""
    return _rank(obj, 0, flock)[0] == STEERING


def _rank(obj: Object, place: int, flock: Object) -> tuple[float, ...]:
    if not (shot_list := SHOT_LISTS.get(obj.flock.role)):
        return (BLOWING,)
    if shot_list not in INFLUENCES:
        return ADJUSTING, list(SHOT_LISTS).index(obj.flock.role)
    settings = settings_of(obj)
    values = {name: getattr(settings, name) for name in settings.declared}
    values |= {name: None for name in settings.optional if not getattr(settings, f"use_{name}")}
    rank = rank_of(shot_list, SimpleNamespace(**values), place, flock.flock.settings)
    return (STEERING, *rank) if rank else (CONFINING,)
