"""Notices that a hero's path has been edited, and has its rotation and wings follow."""

from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Object

from .. import manifest, versions
from ..handlers import Handlers, is_running, start_timer, stop_timer
from ..revisions import revision_of
from . import hero_keys
from .progress import Progress

KEY_EDITORS = ("TRANSFORM_OT", "GRAPH_OT", "ACTION_OT")  # these hold on to keys, so none may come or go meanwhile
WAITING_SECONDS = 0.1


class Found:
    """Looking through thousands of boids on every frame would slow playback."""

    names: list[str] = []
    when: tuple[int, int] | None = None  # the number of objects, and the revision that an undo or a load raises


def forget() -> None:
    Found.when = None


def _follows(obj: Object) -> bool:
    return hero_keys.has_note(obj) and manifest.is_local(obj) and manifest.is_local(versions.action_of(obj))


def _heroes() -> list[Object]:
    objects, now = bpy.data.objects, (len(bpy.data.objects), revision_of(()))
    heroes = [objects[name] for name in Found.names if name in objects]
    if Found.when != now or sum(map(_follows, heroes)) < len(Found.names):
        heroes = list(filter(_follows, objects))
        Found.names, Found.when = [hero.name for hero in heroes], now
    return heroes


def follow_paths() -> None:
    due = [hero for hero in _heroes() if hero_keys.is_due(hero)]
    if due and is_running(KEY_EDITORS):
        start_timer(_after_dragging, WAITING_SECONDS)
        return
    for hero in due:
        hero_keys.follow_path(hero)


def _after_dragging() -> float | None:
    if is_running(KEY_EDITORS):
        return WAITING_SECONDS
    _look()
    return None


@persistent
def _look(*_: Any) -> None:
    if not Progress.stage:
        follow_paths()


HANDLERS = Handlers(depsgraph_update_post=_look, frame_change_pre=_look, save_pre=_look)
register = HANDLERS.add


def unregister() -> None:
    HANDLERS.remove()
    stop_timer(_after_dragging)
