"""How a bent trail makes room for the set and for other boids. Each function gives pushes, frame by frame."""

import numpy as np

from ..spatial.neighbours import Sight, nearest_in_view
from ..spatial.vectors import TINY, across, dot, length, unit
from .easing import widened
from .trails import Trails

WANTED_ROOM = 1.5  # of the least that a boid keeps, from a surface or from another boid
TOUCHING = 1.2  # wingspans between two boids' centres
MOST_SQUEEZE = 0.25  # boids that a wall holds back keep this share of their depth, so that they do not pile up
MOST_SEARCHED = 20_000  # boid-frames; beyond this, frames are skipped
SKIPPED_SECONDS = 0.1


def off_surfaces(trails: Trails, offset: np.ndarray) -> np.ndarray:
    """Away from surfaces that they now come too close to, and closer than they did."""
    scenery, pushes = trails.scenery, np.zeros(offset.shape, np.float32)
    wanted = WANTED_ROOM * scenery.clearance
    room, away = scenery.room(trails.stored, trails.placed(offset), wanted)
    if len(who := np.flatnonzero((room < scenery.clearance).any(axis=0))):
        had = scenery.room(trails.stored, trails.position[..., who], wanted)[0]
        is_close = (room[:, who] < 0.9 * had) & trails.is_seen[:, who]
        pushes[..., who] = away[..., who] * ((had - room[:, who]) * is_close)
    return pushes


def out_of_solids(trails: Trails, offset: np.ndarray, crosses: np.ndarray, slides: bool) -> np.ndarray:
    """Back to their own side of a surface that they cross: straight out of it if they slide, or else the way they came.

    A boid may pass on the other side of a tower, as long as its trail does not go through it.
    """
    clearance, way = WANTED_ROOM * trails.scenery.clearance, trails.placed(offset) - trails.position
    distance, direction = length(way), unit(way)
    share, normal = trails.scenery.first_faces(trails.stored, trails.position, trails.position + way)
    is_behind = np.isfinite(share) & trails.is_seen
    run = np.cumsum((~is_behind).T.ravel()).reshape(is_behind.shape[::-1]).T
    is_behind &= np.isin(run, run[widened(crosses, 1) & is_behind])
    free = np.minimum(share, 1) * distance
    back = distance - free + np.minimum(MOST_SQUEEZE * np.minimum(free, distance - free), free)
    squareness = -dot(direction, normal)
    retreat = -direction * np.minimum(back + clearance / (squareness + TINY), distance)
    is_beside = slides & (np.abs(dot(normal, unit(trails.velocity))) < 0.7)
    return (np.where(is_beside, normal * -dot(retreat, normal), retreat) * is_behind).astype(np.float32)


def apart(trails: Trails, offset: np.ndarray) -> np.ndarray:
    """Away from any boid that they now touch, and that was further off in the take."""
    draft, span, placed = trails.draft, trails.scenery.flock.span, trails.placed(offset)
    is_moved = trails.is_seen & ~trails.is_held
    is_moved &= length(placed - trails.picked(draft.take.positions).transpose(2, 0, 1)) > 0.05 * span
    if is_moved.sum() > MOST_SEARCHED:
        is_moved[np.arange(len(is_moved)) % draft.rows_in(SKIPPED_SECONDS) > 0] = False
    pushes, (at, boid) = np.zeros(offset.shape, np.float32), np.nonzero(is_moved)
    if not len(at):
        return pushes
    touches, other, gap, is_mutual = _touching(trails, at, boid, placed[:, at, boid], TOUCHING * span)
    at, boid, row = at[touches], boid[touches], trails.stored[at[touches]]
    had = length((draft.take.positions[row, trails.columns[boid]] - draft.take.positions[row, other]).T)
    lack = np.where(length(gap) < 0.9 * had, np.minimum(had, WANTED_ROOM * span) - length(gap), 0)
    # A push along the way that they pass would only change the moment at which they touch.
    earlier = np.maximum(at - 1, 0)
    passing = (draft.flight.positions[row, other] - draft.flight.positions[trails.stored[earlier], other]).T
    passing = placed[:, at, boid] - placed[:, earlier, boid] - passing
    is_swift = length(passing) * draft.shot.fps > 2 * span
    pushes[:, at, boid] = unit(across(gap, unit(passing) * is_swift)) * (lack * np.where(is_mutual, 0.6, 1))
    return pushes


def _touching(
    trails: Trails, at: np.ndarray, boid: np.ndarray, places: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Which of these places have a boid within reach; its column, the way from it, and whether it is one of these."""
    flight, (used, starts, frame) = trails.draft.flight, np.unique(at, return_index=True, return_inverse=True)
    rows = trails.stored[used]
    # Only the others in the box of the places matter. The frames' boxes are laid side by side, for one search.
    low, high = np.minimum.reduceat(places, starts, 1) - reach, np.maximum.reduceat(places, starts, 1) + reach
    is_other, along = flight.alive[rows], flight.positions[rows, :, 0]
    is_other[frame, trails.columns[boid]] = False
    other_frame, other = np.nonzero(is_other & (along > low[0, :, None]) & (along < high[0, :, None]))
    others = flight.positions[rows[other_frame], other].T
    is_near = ((others > low[:, other_frame]) & (others < high[:, other_frame])).all(axis=0)
    frame, column = np.r_[frame, other_frame[is_near]], np.r_[trails.columns[boid], other[is_near]]
    points = np.concatenate([places, others[:, is_near]], axis=1) - low[:, frame]
    spaced, itself = points.astype(np.float32), np.arange(len(frame))
    spaced[:2] += np.array(np.divmod(frame, int(len(rows) ** 0.5) + 1)) * (high - low)[:2].max(axis=1, keepdims=True)
    nearest = nearest_in_view(spaced, spaced, Sight(1, reach), np.full(len(frame), reach), itself < len(at))[0]
    theirs = nearest[mine := np.flatnonzero(nearest != itself)]
    return mine, column[theirs], points[:, mine] - points[:, theirs], theirs < len(at)
