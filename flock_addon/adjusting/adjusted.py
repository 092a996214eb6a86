"""A take with its shot's nudges, and then its pins."""

from dataclasses import dataclass, replace

import numpy as np

from ..flight.arrays import Flight
from ..resumable_task import Job
from ..shot.model import Shot
from ..spatial.vectors import length
from .locked import Locked, agrees, release
from .nudging import nudging
from .pinning import Due, fly_route, refusing, routes_of
from .trails import Draft


@dataclass(frozen=True)
class Adjusted:
    flight: Flight
    is_changed: np.ndarray  # for each boid, whether it differs from the take
    pinned: dict[int, int]  # the column of each pin's boid, by the pin's index


def adjusting_take(shot: Shot, take: Flight, locked: Locked | None = None) -> Job[Adjusted]:
    """Raises FlockError for a pin that cannot be reached."""
    everyone = np.ones(len(take.flock), bool)
    if not (shot.pins or shot.nudges or (locked and len(locked.columns))):
        return Adjusted(take, ~everyone, {})
    draft = Draft(shot, take)
    pinned: dict[int, int] = {}
    warnings = yield from _nudging_all(draft, everyone)
    nudged = draft.copy() if locked else draft
    for route in routes_of(draft):
        yield 0.5
        if (column := fly_route(draft, route, pinned)) is not None:
            pinned |= dict.fromkeys((due.at for due in route), column)
        elif not locked:
            raise (yield from refusing(draft, route, pinned))
    if locked:
        draft, pinned, warnings = yield from _adjusting_after(locked, nudged, draft, pinned, warnings)
    return Adjusted(replace(draft.flight, warnings=(*take.warnings, *warnings)), draft.is_changed, pinned)


def _nudging_all(draft: Draft, may_move: np.ndarray) -> Job[list[str]]:
    warnings = []
    for at, nudge in enumerate(draft.shot.nudges):
        warnings += yield from nudging(draft, nudge, nudge.label(f"nudges[{at}]"), may_move)
    return warnings


def _adjusting_after(
    locked: Locked, nudged: Draft, free: Draft, chosen: dict[int, int], warnings: list[str]
) -> Job[tuple[Draft, dict[int, int], list[str]]]:
    """A boid flies as it would with no lock, if that agrees with its locked frames. The others start from those."""
    draft = locked.draft_of(free)
    fits_nudged, fits_free = (agrees(draft, other) for other in (nudged, free))
    is_stale = ~(fits_nudged | fits_free)
    release(draft, is_stale)
    warnings = [*warnings, *(yield from _nudging_all(draft, is_stale))]
    for other, fits in ((nudged, fits_nudged), (free, fits_free)):
        cells = np.ix_(~draft.is_locked, columns := np.flatnonzero(fits & other.is_changed))
        draft.flight.positions[cells], draft.flight.rotations[cells] = (
            other.flight.positions[cells],
            other.flight.rotations[cells],
        )
        draft.is_changed[columns] = True
    pinned = {at: column for at, column in chosen.items() if fits_free[column]}
    for route in routes_of(draft):
        later = [
            due for due in route if due.at not in pinned and not draft.is_locked[due.frame - draft.shot.frame_start]
        ]
        warnings += [_too_late(draft, due) for due in route if due not in later and not _is_met(draft, due)]
        if later:
            yield 0.75
            if (column := fly_route(draft, later, pinned, chosen.get(later[0].at))) is None:
                raise (yield from refusing(draft, later, pinned))
            pinned |= dict.fromkeys((due.at for due in later), column)
    return draft, pinned, list(dict.fromkeys(warnings))


def _is_met(draft: Draft, due: Due) -> bool:
    shot = draft.shot
    gaps = draft.flight.positions[due.frame - shot.frame_start] - shot.pins[due.at].location.vector_at(due.frame)
    walks, span = np.array([(flock.abilities.on_ground, flock.span) for flock in shot.flocks])[draft.take.flock].T
    gaps[:, 2] *= 1 - walks
    return bool((length(gaps.T) < span / 4).any())


def _too_late(draft: Draft, due: Due) -> str:
    label = draft.shot.pins[due.at].label(f"pins[{due.at}]")
    return f"Pin {label} does nothing, since frame {due.frame} is locked. Lock an earlier frame"
