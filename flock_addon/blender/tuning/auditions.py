"""The round of auditions that is on show. It is no part of the scene, so Blender neither saves nor undoes it."""

from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Object, SpaceView3D

from ...errors import FlockError
from ...take import Job
from ...tuning.auditions import auditioning, next_round
from ..handlers import Handlers, redraw_views
from ..takes.changes import scene_digests
from ..takes.progress import stage
from .drawing import Sheet
from .subject import READING_SHARE, apply_variation, keyed_settings, pinned_settings, reading


@dataclass
class Round:
    number: int
    scene_id: int
    flock_id: int
    digests: dict[str, str]  # of the scene that was flown
    sheet: Sheet
    favourites: set[int] = field(default_factory=set)

    def flock_in(self, context: Context) -> Object:
        flock = next((obj for obj in context.scene.objects if obj.session_uid == self.flock_id), None)
        if not flock:
            raise FlockError("The flock of these takes was deleted")
        return flock

    def index_of(self, number: int) -> int:
        if not 1 <= number <= len(self.sheet.takes):
            raise FlockError(f"There is no take {number}; they go from 1 to {len(self.sheet.takes)}")
        return number - 1


class Shown:
    round: Round | None = None
    drawer: Any = None
    flown = 0  # rounds so far, so that asking again gives other takes


def round_in(context: Context) -> Round | None:
    return Shown.round if Shown.round and Shown.round.scene_id == context.scene.session_uid else None


def the_round(context: Context) -> Round:
    if not (shown := round_in(context)):
        raise FlockError("No takes are on show; press Audition")
    return shown


def auditioning_flock(context: Context, flock: Object, last: Round | None = None) -> Job[Round]:
    """Breeds from the last round's favourites, or else from the flock as it is. Closed early, it keeps that round."""
    scene, options = context.scene, context.window_manager.flock_auditions
    favourites = [last.sheet.takes[at].variation for at in sorted(last.favourites)] if last else []
    subject = yield from reading(context, flock)
    variations = next_round(subject, favourites, options.takes, options.variety, pinned_settings(flock), Shown.flown)
    takes = yield from stage("Flying takes", auditioning(subject, variations), READING_SHARE, 1)
    notes = ["kept" if variation in favourites else "" for variation in variations] if last else ["as it is"]
    close()
    sheet, number = Sheet(subject.shot, takes, notes), last.number + 1 if last else 1
    Shown.round = Round(number, scene.session_uid, flock.session_uid, scene_digests(scene), sheet)
    Shown.drawer, Shown.flown = SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"), Shown.flown + 1
    redraw_views()
    return Shown.round


def choose(context: Context, flock: Object, number: int) -> list[str]:
    """Gives the scene that take's seed and settings. Returns what has changed in the scene since it was flown."""
    shown, now, keyed = the_round(context), scene_digests(context.scene), keyed_settings(flock)
    variation = shown.sheet.takes[shown.index_of(number)].variation
    apply_variation(context.scene, flock, {name: value for name, value in variation.items() if name not in keyed})
    close()
    return [what for what in now | shown.digests if what != "the seed" and now.get(what) != shown.digests.get(what)]


@persistent
def close(*_: Any) -> None:
    if Shown.round:
        SpaceView3D.draw_handler_remove(Shown.drawer, "WINDOW")
        Shown.round = Shown.drawer = None
        redraw_views()


def _draw() -> None:
    if shown := round_in(bpy.context):
        shown.sheet.draw(bpy.context, shown.favourites)


ON_LOAD = Handlers(load_pre=close)
register = ON_LOAD.add


def unregister() -> None:
    close()
    ON_LOAD.remove()
