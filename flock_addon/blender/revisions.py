"""Counts the edits that Blender reports, so that any cache can tell whether what it read is still the same."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bpy.app.handlers import persistent
from bpy.types import Action, Depsgraph, Scene

from .handlers import Handlers

EVERYTHING, ANY_ACTION = -1, -2  # in place of a session_uid


class Revisions:
    counts: Counter[int] = Counter()  # by session_uid
    last_edit = 0.0  # on the clock of time.perf_counter
    is_paused = False


def revision_of(session_uids: Iterable[int]) -> int:
    """It rises with each change to the place, shape or keys of these blocks, and with each undo."""
    return sum(Revisions.counts[uid] for uid in (EVERYTHING, *session_uids))


def note_edits(session_uids: Iterable[int]) -> None:
    Revisions.counts.update(session_uids)
    Revisions.last_edit = time.perf_counter()


def seconds_since_edit() -> float:
    return time.perf_counter() - Revisions.last_edit


@contextmanager
def paused() -> Iterator[None]:
    """For changes that are put back before the block ends."""
    Revisions.is_paused = True
    try:
        yield
    finally:
        Revisions.is_paused = False


@persistent
def _updated(_: Scene, depsgraph: Depsgraph) -> None:
    updates = () if Revisions.is_paused else depsgraph.updates
    for update in updates:
        is_action = isinstance(update.id, Action)
        is_changed = is_action or update.is_updated_transform or update.is_updated_geometry
        note_edits([update.id.original.session_uid] * is_changed + [ANY_ACTION] * is_action)


@persistent
def _replaced(*_: object) -> None:
    note_edits([EVERYTHING])


HANDLERS = Handlers(depsgraph_update_post=_updated, undo_post=_replaced, redo_post=_replaced, load_post=_replaced)
register, unregister = HANDLERS.add, HANDLERS.remove
