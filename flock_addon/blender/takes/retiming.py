"""Keeps each bake in step with its flock's timing, whose keys change with no update call, and warns of clashes."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from bpy.app.handlers import persistent
from bpy.types import Context, Object, Scene

from ...shot import lens
from ...shot.keyed import Keyed
from ...shot.model import Shot
from ...shot.placed import Placed
from .. import manifest, roles, timing
from ..bake import retiming
from ..handlers import Handlers
from ..scene.timeline import frame_range
from . import record
from .progress import Progress

PREFIX = "Timing of "


def moving_parts(shot: Shot) -> list[str]:
    """The names of the obstacles and perches that move."""
    parts = [part for part in (*shot.obstacles, *shot.perches) if not part.name.endswith(lens.SUFFIX)]
    return list(dict.fromkeys(part.name for part in parts if _moves(part)))


def _moves(part: Placed) -> bool:
    tracks = (getattr(part, name) for name in ("location", "rotation", "vertices"))
    return any(isinstance(track, Keyed) and track.still_until < math.inf for track in tracks)


def take_frame(context: Context) -> int:
    """The frame of the take that the active flock shows now."""
    flock, now = roles.active_flock(context), context.scene.frame_current_final
    return round(float(timing.timing_of(flock, frame_range(context.scene)[0]).take_at(now)) if flock else now)


def warnings(scene: Scene) -> list[str]:
    flocks = (flock for flock in roles.with_role(scene, "FLOCK") if manifest.bake_of(flock))
    return [f"{PREFIX}'{flock.name}': {trouble}" for flock in flocks for trouble in _troubles(flock)]


def _troubles(flock: Object) -> Iterator[str]:
    if not manifest.is_local(manifest.required_bake(flock)):
        start = manifest.stored(flock).frame_start
        if timing.fingerprint(flock, start) != timing.fingerprint(manifest.baked_by(flock), start):
            yield "its bake is the library's, and keeps the library's timing; bake it here"
        return
    for name in timing.unfollowed(flock):
        label = flock.flock.look.bl_rna.properties[name].name
        yield f"{label} has a driver or an NLA strip, and is not used; key it instead"
    if not retiming.can_retime(flock) and retiming.needs_clock(flock):
        yield "its bake is from an older version; press Update Look"
    if not retiming.played_timing(flock).is_retimed:
        return
    if (taken := record.read(flock)) and taken.moving:
        others = f" and {len(taken.moving) - 1} more move" if len(taken.moving) > 1 else " moves"
        yield f"'{taken.moving[0]}'{others} at the scene's pace, so boids may pass through. Retime the set to match"
    for hero in filter(retiming.steers, retiming.heroes_of(flock)):
        yield f"the hero '{hero.name}' steers boids, so it is not retimed"


def show(flock: Object) -> None:
    """Updates the bake after a change to the flock's timing, wing settings or heroes."""
    retiming.apply(flock)
    show_warnings(flock)


def show_warnings(flock: Object) -> None:
    replace_warnings(flock, PREFIX, warnings)


def replace_warnings(flock: Object, prefix: str, new: Callable[[Scene], list[str]]) -> None:
    """Replaces the warnings under the Bake button that start with `prefix`."""
    for scene in (scene for scene in flock.users_scene if manifest.is_local(scene)):
        notes = scene.flock.warnings
        texts = [note.text for note in notes if not note.text.startswith(prefix)] + new(scene)
        if texts != [note.text for note in notes]:
            notes.clear()
            for text in texts:
                notes.add().text = text


@persistent
def refresh(*_: Any) -> None:
    owners = map(manifest.owner_of, filter(manifest.is_local, manifest.all_bakes()))
    for flock in () if Progress.stage else filter(None, owners):
        if retiming.refresh(flock):
            show_warnings(flock)


HANDLERS = Handlers(depsgraph_update_post=refresh, frame_change_pre=refresh, save_pre=refresh)
register, unregister = HANDLERS.add, HANDLERS.remove
