"""Locked frames that pins or nudges have changed, and how boids get from those back to the take."""

from typing import NamedTuple

import numpy as np

from ..errors import FlockError
from ..solver.clock import STEP
from ..solver.guidance.bending import Bend
from ..solver.resume.locked import STORED_ERROR
from ..spatial.vectors import length
from .easing import gentle_seconds, widened
from .trails import Draft, Trails

EASES = 1.0, 0.5, 2.0, 0.25  # of the gentle one, in the order that they are tried
RUN_UP_SECONDS = 1.5


class Locked(NamedTuple):
    """The take holds these frames as they were flown. Some boids were then adjusted on them."""

    is_locked: np.ndarray  # for each frame
    columns: np.ndarray
    positions: np.ndarray  # locked frames × those boids × 3
    rotations: np.ndarray

    def draft_of(self, like: Draft) -> Draft:
        draft, cells = like.afresh(self.is_locked), np.ix_(self.is_locked, self.columns)
        draft.flight.positions[cells], draft.flight.rotations[cells] = self.positions, self.rotations
        draft.is_changed[self.columns] = (self.positions != draft.take.positions[cells]).any(axis=(0, 2))
        return draft


def agrees(draft: Draft, other: Draft) -> np.ndarray:
    """For each boid, whether the two are the same on the locked frames next to those that are flown."""
    is_free = ~draft.is_locked
    is_near = widened(np.tile(is_free, 3), 3)[len(is_free) : -len(is_free)] if draft.shot.loop else widened(is_free, 3)
    ours, theirs = (each.flight.positions[draft.is_locked & is_near] for each in (draft, other))
    atol, rtol = STORED_ERROR
    return np.isclose(ours, theirs, rtol, atol).all(axis=(0, 2))


def release(draft: Draft, is_stale: np.ndarray) -> None:
    """Eases these boids from their locked frames onto the take; and in a loop, from the take onto those again."""
    is_off = is_stale & ~agrees(draft, plain := draft.afresh(draft.is_locked))
    free, run_up = np.flatnonzero(~draft.is_locked), draft.rows_in(RUN_UP_SECONDS)
    for index in np.unique(draft.take.flock[is_off]).tolist():
        rows = np.arange(free[0] - run_up, free[-1] + 1 + run_up * draft.shot.loop)
        rows = rows if draft.shot.loop else rows[rows >= 0]
        # Its pin may have had it inside the lens clearance.
        scenery = draft.scenery(index, keeps_off_the_lens=False)
        trails = Trails(plain, scenery, rows, np.flatnonzero(is_off & (draft.take.flock == index)))
        for times in EASES:
            flown = trails.flown(_bridged(draft, trails, free - rows[0], times))
            Trails(draft, scenery, rows, trails.columns).write(flown, flown.fits)
            if not len((trails := trails.of(~flown.fits)).columns):
                break
        else:
            raise FlockError(
                f"A pin or a nudge has boids of flock {scenery.flock.label(index)} away from their places on the locked"
                " frame, and they find no way back. Lock another frame"
            )


def _bridged(draft: Draft, trails: Trails, free: np.ndarray, times: float) -> np.ndarray:
    """The locked offsets, faded out over the free rows."""
    offset = trails.allowed(trails.picked(draft.flight.positions).transpose(2, 0, 1) - trails.position)
    offset[:, free] = 0
    forwards, backwards = (offset, free[0] - 1), (offset[:, ::-1], len(trails.rows) - 2 - free[-1])
    for view, edge in (forwards, backwards) if draft.shot.loop else (forwards,):
        gap, stride = view[:, edge], view[:, edge] - view[:, max(edge - 1, 0)]
        reach = length(gap).max() + length(stride).max() * draft.shot.fps
        rows = draft.rows_in(times * gentle_seconds(trails.scenery.flock, float(reach)))
        rows = min(rows, len(free)) if draft.shot.loop else rows
        fading = Bend.eased_in(rows, gap, -stride / STEP).offset[-2::-1].swapaxes(0, 1)[:, : len(free)]
        view[:, edge + 1 : edge + 1 + fading.shape[1]] += fading
    return offset
