"""Pins: which boid takes each, and what the artist is told when none can."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import FlockError
from ..flight.arrays import has_landed
from ..resumable_task import Job
from ..spatial.vectors import length
from .routes import find_route
from .trails import Draft, Flown, Trails

CANDIDATES = 3  # boids that try a pin which names none
APART_SECONDS = 10  # between pins this far apart, a boid goes back to its place


class Due(NamedTuple):
    at: int  # among the shot's pins
    frame: int


class Unreachable(FlockError):
    pass


def routes_of(draft: Draft) -> list[list[Due]]:
    """The pins that name one boid, in the order of their frames; and each other pin by itself."""
    routes: dict[int, list[Due]] = {}
    for at, pin in enumerate(draft.shot.pins):
        routes.setdefault(-1 - at if pin.index is None else named_column(draft, at), []).append(Due(at, pin.frame))
    return [sorted(route, key=lambda due: due.frame) for route in routes.values()]


def named_column(draft: Draft, at: int) -> int:
    return int(_columns(draft, at)[draft.shot.pins[at].index])


def _columns(draft: Draft, at: int) -> np.ndarray:
    pin, flocks = draft.shot.pins[at], draft.shot.flocks
    return np.flatnonzero(np.array([pin.acts_on(flock.name) for flock in flocks])[draft.take.flock])


def fly_route(
    draft: Draft, route: Sequence[Due], pinned: Mapping[int, int], favourite: int | None = None
) -> int | None:
    """Returns the column of the boid that flew it, if any can. `pinned` has the columns of the pins flown so far."""
    for column in _candidates(draft, route[0], pinned, favourite):
        undo = _undoing(draft, column)
        if _has_flown(draft, column, route):
            return column
        undo()
    return None


def tried_route(draft: Draft, route: Sequence[Due], pinned: Mapping[int, int]) -> np.ndarray | None:
    """The positions of the boid that would fly it, on every frame, if any can. The draft stays as it is."""
    for column in _candidates(draft, route[0], pinned, None):
        undo = _undoing(draft, column)
        positions = draft.flight.positions[:, column].copy() if _has_flown(draft, column, route) else None
        undo()
        if positions is not None:
            return positions
    return None


def _undoing(draft: Draft, column: int) -> Callable[[], None]:
    """A function that puts the boid's flight back to what it is now."""
    flight = draft.flight
    before = flight.positions[:, column].copy(), flight.rotations[:, column].copy(), draft.is_changed[column]

    def undo() -> None:
        flight.positions[:, column], flight.rotations[:, column], draft.is_changed[column] = before

    return undo


def _has_flown(draft: Draft, column: int, route: Sequence[Due]) -> bool:
    for found in _legs(draft, column, route):
        if not found:
            return False
        found[0].write(found[1], found[1].fits)
    return True


def _legs(draft: Draft, column: int, route: Sequence[Due]) -> Iterator[tuple[Trails, Flown] | None]:
    shot, earliest = draft.shot, -(2**30)
    rows = np.array([due.frame - shot.frame_start for due in route])
    points = np.array([shot.pins[due.at].location.vector_at(due.frame) for due in route]).T
    breaks = 1 + np.flatnonzero((np.diff(rows) > draft.rows_in(APART_SECONDS)) & (not shot.loop))
    for leg in np.split(np.arange(len(rows)), breaks):
        yield find_route(draft, column, rows[leg], points[:, leg], earliest)
        earliest = rows[leg[-1]]


def _candidates(draft: Draft, due: Due, pinned: Mapping[int, int], favourite: int | None) -> list[int]:
    """The nearest on that frame, of those in the air that have no other pin."""
    shot, pin = draft.shot, draft.shot.pins[due.at]
    if pin.index is not None:
        return [named_column(draft, due.at)]
    taken = {
        *pinned.values(),
        *(named_column(draft, at) for at, other in enumerate(shot.pins) if other.index is not None),
    }
    columns, row = _columns(draft, due.at), due.frame - shot.frame_start
    columns = columns[draft.take.alive[row, columns] & ~has_landed(draft.take.state[row, columns])]
    distance = length((draft.flight.positions[row, columns] - pin.location.vector_at(due.frame)).T)
    nearest = columns[np.argsort(distance, kind="stable")[: CANDIDATES + len(taken)]].tolist()
    free = [column for column in nearest if column not in taken] or (nearest if len(taken) >= len(columns) else [])
    return list(dict.fromkeys([*([] if favourite is None else [favourite]), *free[:CANDIDATES]]))


def refusing(draft: Draft, route: Sequence[Due], pinned: Mapping[int, int]) -> Job[Unreachable]:
    """For the first pin of the route that cannot be reached, with the nearest frame on which it can."""
    shot = draft.shot

    def can_fly(pins: Sequence[Due]) -> bool:
        is_ordered = all(a.frame < b.frame for a, b in zip(pins, pins[1:], strict=False))
        return is_ordered and tried_route(draft, pins, pinned) is not None

    count = next(count for count in range(1, len(route) + 1) if count == len(route) or not can_fly(route[:count]))
    *earlier, due = route[:count]

    def can_on(frame: int) -> bool:
        return can_fly([*earlier, Due(due.at, frame)])

    failed, gap = {1: due.frame, -1: due.frame}, draft.rows_in(0.15)
    found: list[tuple[int, int]] = []
    while not found and (failed[1] < shot.frame_end or failed[-1] > shot.frame_start):
        for way in (1, -1):
            frame = min(max(due.frame + way * gap, shot.frame_start), shot.frame_end)
            yield 0.0
            if frame != failed[way] and can_on(frame):
                found.append((failed[way], frame))
            failed[way] = frame
        gap = min(2 * gap, gap + max(shot.frame_count // 8, 1))
    frames = []
    for bad, good in found:
        while abs(good - bad) > 1:
            yield 0.0
            bad, good = (bad, middle) if can_on(middle := (bad + good) // 2) else (middle, good)
        frames.append(good)
    pin = shot.pins[due.at]
    who = "no boid can" if pin.index is None else f"boid {pin.index} cannot"
    advice = "Move the pin nearer to the flock, or out of the obstacle"
    if frames:
        advice = f"The nearest frame that works is {min(frames, key=lambda frame: abs(frame - due.frame))}"
    key = f"'{pin.name}', frame" if pin.name else f"pins[{due.at}].frame"
    return Unreachable(
        f"{key}: {who} be at this pin on {'frame ' * bool(frames)}{due.frame if frames else 'any frame'}. {advice}"
    )
