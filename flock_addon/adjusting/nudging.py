"""Nudges: the same take, moved or made wider."""

import math

import numpy as np

from ..memory import require_memory
from ..resumable_task import Job
from ..shot.adjustments import Nudge
from ..spatial.vectors import GRAVITY, TINY, capped, length, ramp
from . import giving_way
from .easing import blurred, eased, gentle_seconds, rows_from, swerves
from .trails import Draft, Trails

SETTLING_SECONDS = 1.5  # after the ease, in which a boid that lags may catch up
TURN_SECONDS, SWERVE_SECONDS, JINK_SECONDS = 0.75, 0.4, 0.15
DRIFT = 0.2  # of cruise speed
ROUNDS = 4
SHARES = 1.0, 0.7, 0.4, 0.15  # a boid that cannot fly the whole nudge tries less of it, and at last stays as it was
BYTES_PER_BOID_FRAME = 300


def nudging(draft: Draft, nudge: Nudge, label: str, may_move: np.ndarray) -> Job[list[str]]:
    """Returns warnings."""
    shot, take, warnings = draft.shot, draft.take, []
    start = shot.frame_start if nudge.frame_start is None else nudge.frame_start
    is_chosen = np.array([nudge.acts_on(flock.name) for flock in shot.flocks])[take.flock]
    if nudge.radius:
        row = max(start - shot.frame_start, 0)
        is_chosen &= take.alive[row] & (
            length((take.positions[row] - nudge.location.vector_at(start)).T) < nudge.radius
        )
        if not is_chosen.any():
            return [f"Nudge {label} has no boid in its sphere on frame {start}. Move it, or raise its Radius"]
    for index in np.unique(take.flock[is_chosen]).tolist():
        columns = np.flatnonzero(is_chosen & (take.flock == index))
        require_memory(len(columns) * shot.frame_count * BYTES_PER_BOID_FRAME, f"Nudge {label}", "Give it a Radius")
        short = yield from _nudging_flock(draft, nudge, index, columns, may_move[columns])
        if short > 0.25:
            warnings.append(
                f"Nudge {label} takes {short:.0%} of its boids less than half way. Obstacles, a perch, the lock, or"
                " their birth or goal hold them back"
            )
    return warnings


def _nudging_flock(draft: Draft, nudge: Nudge, index: int, columns: np.ndarray, may_move: np.ndarray) -> Job[float]:
    """Returns the share of the boids that never get half way."""
    shot, scenery = draft.shot, draft.scenery(index)
    first = -math.inf if nudge.frame_start is None else nudge.frame_start - shot.frame_start
    last = math.inf if nudge.frame_end is None else nudge.frame_end - shot.frame_start
    wanted = _wanted(draft, nudge, columns)
    during = slice(int(max(first, 0)), int(min(last + 1, shot.frame_count)))
    distance = length(wanted[:, during]) * draft.take.alive[during, columns]
    if not may_move.any() or not distance.any():
        return 0
    # They turn off their trails, drift across at a steady rate, and turn back.
    flock, far = scenery.flock, float(np.percentile(distance.max(axis=0), 90))
    turn = draft.rows_in(max(TURN_SECONDS, flock.speed / (flock.acceleration * GRAVITY)))
    drift = draft.rows_in(far / (DRIFT * flock.speed))
    rows, written = _window(draft, first - drift - 2 * turn, last + drift + 2 * turn, drift + 2 * turn)
    trails = Trails(draft, scenery, rows, columns[may_move])
    laps = shot.frame_count * np.array([[-1], [0], [1]]) * shot.loop
    beyond = np.maximum(first - rows - laps, rows + laps - last).min(axis=0)[:, None]
    share = blurred(ramp(np.minimum(drift + turn - beyond, rows_from(trails.is_held) - turn) / drift), turn)
    offset = trails.allowed(wanted.take(trails.stored, axis=1).compress(may_move, axis=2) * share)
    keeps_gaps = nudge.spread >= 1 and share.shape[1] == 1 and len(trails.columns) == len(draft.take.flock)
    before = draft.flight.positions[during][:, trails.columns]
    if not ((yield from _flying_bent(trails, offset, written)) and keeps_gaps):
        yield from _parting(trails, written)
    reached = length((draft.flight.positions[during][:, trails.columns] - before).T).max(axis=1)
    asked = distance.max(axis=0)[may_move]
    return float(np.mean((reached < 0.5 * asked)[asked > 0])) if asked.any() and not scenery.ground else 0


def _wanted(draft: Draft, nudge: Nudge, columns: np.ndarray) -> np.ndarray:
    """The whole offset, for every frame of the take."""
    offset = nudge.offset.astype(np.float32)[:, None, None]
    position, alive = draft.take.positions.take(columns, axis=1).transpose(2, 0, 1), draft.take.alive[:, columns]
    if nudge.spread == 1:
        return np.broadcast_to(offset, position.shape)
    return offset + _out_from_centre(draft, position, alive) * np.float32(nudge.spread - 1)


def _out_from_centre(draft: Draft, position: np.ndarray, alive: np.ndarray) -> np.ndarray:
    """Smoothed a little, so that a wider flock does not have sharper jinks."""
    return blurred(position - _centre(draft, position, alive), draft.rows_in(JINK_SECONDS))


def _centre(draft: Draft, position: np.ndarray, alive: np.ndarray) -> np.ndarray:
    """It moves as the boids do on average, and does not jump when some are born or vanish."""

    def mean(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return (values * counts).sum(axis=2, dtype=float, keepdims=True) / np.maximum(counts.sum(axis=1), 1)[:, None]

    if alive.all():
        return mean(position, alive).astype(np.float32)
    travel = np.cumsum(np.pad(mean(np.diff(position, axis=1), alive[1:] & alive[:-1]), [(0, 0), (1, 0), (0, 0)]), 1)
    count, rows = alive.sum(axis=1, keepdims=True), draft.rows_in(3)
    lag = blurred((mean(position, alive) - travel) * count, rows) / np.maximum(blurred(count, rows), 1e-6)
    return (travel + lag).astype(np.float32)


def _window(draft: Draft, first: float, last: float, ease: int) -> tuple[np.ndarray, slice]:
    """The rows to fly, and the part of them to keep. A loop is flown with some of the laps before and after."""
    count, settling = draft.shot.frame_count, draft.rows_in(SETTLING_SECONDS)
    if not draft.shot.loop:
        return np.arange(int(max(first - settling, 0)), int(min(last + settling + 1, count))), slice(None)
    margin = min(ease, count) + 2 * settling
    return np.arange(-margin, count + margin), slice(margin, margin + count)


def _flying_bent(trails: Trails, offset: np.ndarray, written: slice) -> Job[bool]:
    """Lets the boids give way to the set, flies them, and writes their trails. Returns whether none had to give way."""
    for share in SHARES:
        yield 0.0
        bent = offset * np.float32(share)
        gives_way = _give_way(trails, bent)
        flown = trails.flown(bent)
        trails.write(flown, flown.fits, written)
        if flown.fits.all():
            return share == 1 and not gives_way
        trails, offset = trails.of(~flown.fits), offset[..., ~flown.fits]
    return False


def _give_way(trails: Trails, offset: np.ndarray) -> bool:
    """Changes the offsets in place, and returns whether it did."""
    unsure, has_changed = np.arange(len(trails.columns)), False
    for attempt in range(ROUNDS if trails.scenery.colliders else 0):
        crosses = trails.of(unsure).crosses(offset[..., unsure])
        if len(who := unsure[meets := crosses.any(axis=0)]):
            pushes = giving_way.out_of_solids(trails.of(who), offset[..., who], crosses[:, meets], attempt < 2)
            offset[..., who] += _retreating(trails, offset[..., who], pushes)
        near, swerve = _swerving(trails.of(unsure), giving_way.off_surfaces(trails.of(unsure), offset[..., unsure]))
        offset[..., unsure[near]] += swerve
        if not len(unsure := np.union1d(who, unsure[near])):
            break
        has_changed = True
    return has_changed


def _retreating(trails: Trails, offset: np.ndarray, pushes: np.ndarray) -> np.ndarray:
    """Smoothed as a share of the offset, so that no boid goes back past its old trail. A long retreat starts early."""
    size, flock = length(offset), trails.scenery.flock
    shares, scale = capped(pushes / (size + TINY), 1), np.ceil(np.log2(length(pushes).max(axis=0) + flock.span))
    for each in np.unique(scale):
        rows = trails.draft.rows_in(gentle_seconds(flock, 2.0**each) / 5)
        shares[..., scale == each] = swerves(shares[..., scale == each], rows)
    return trails.allowed(shares) * size


def _parting(trails: Trails, written: slice) -> Job[None]:
    """Boids that now touch swerve apart. Only those can then touch another."""
    who = np.arange(len(trails.columns))
    for _ in range(ROUNDS):
        yield 0.0
        trails = trails.of(who)  # as they are now
        who, offset = _swerving(trails, giving_way.apart(trails, np.zeros_like(trails.position)))
        if not len(who):
            return
        _give_way(few := trails.of(who), offset)
        few.write(flown := few.flown(offset), flown.fits, written)


def _swerving(trails: Trails, pushes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those who are pushed, and their offsets."""
    who, rows = np.flatnonzero(pushes.any(axis=(0, 1))), trails.draft.rows_in(SWERVE_SECONDS)
    is_held = trails.is_held[:, who]
    is_held[0] |= trails.rows[0] != 0
    is_held[-1] |= trails.rows[-1] != trails.draft.shot.frame_count - 1
    return who, trails.allowed(swerves(pushes[..., who], rows)) * eased(rows_from(is_held) / (2 * rows))
