"""One table as sightings: who was where, and when."""

import re
from dataclasses import dataclass

import numpy as np

from ...errors import FlockError
from .clock import Clock, clock_of, column_for
from .identity import animal_column, swapped_share
from .markers import Marker, markers_of, places_of
from .names import METRES, SIZELESS, meaning_of
from .table import MOST_GLITCHES, NotTracksError, Table

MOST_SWAPS = 0.2  # of the rows; with more, the ids only count the animals of each frame


@dataclass(frozen=True)
class Sightings:
    """Sorted by animal and then by time."""

    animal: np.ndarray
    recording: np.ndarray  # animals of different recordings never met
    time: np.ndarray  # seconds
    points: np.ndarray  # 3 × N, in metres or degrees
    is_on_globe: bool
    is_flat: bool  # there were only two coordinates
    has_rate: bool  # or else `time` is in nominal seconds, and gives no speed
    has_unit: bool  # or else metres are assumed
    unreadable: int  # rows that were skipped
    repeated: int
    reading: str  # how the columns were understood


def sightings_of(table: Table, fps: float | None, scale: float | None, is_in_pixels: bool) -> Sightings:
    has_clock = any(column_for(table, role) is not None for role in ("time", "frame", "date"))
    if not (markers := markers_of(table, has_row_per_animal=False)):
        raise NotTracksError(_lacking(table, ["time or frame", "id"] * (not has_clock) + ["x", "y"]))
    if not has_clock and column_for(table, "id") is not None:
        raise NotTracksError(_lacking(table, ["time or frame"]))
    clock = clock_of(table, fps)
    is_shared = len(np.unique(clock.seconds)) < 0.7 * np.isfinite(clock.seconds).sum()
    if is_shared and column_for(table, "id") is not None:
        markers = markers_of(table, has_row_per_animal=True)
    unit = _unit(table, markers[0], scale, is_in_pixels)
    points = places_of(table, markers, scale)
    count = len({marker.animal for marker in markers})
    time, recording = np.tile(clock.seconds, count), np.tile(_recordings(table), count)
    seen = np.isfinite(points[:2]).all(axis=0) & np.isfinite(time) & np.tile(_wanted_rows(table), count)
    if is_flat := bool(np.isfinite(points[2, seen]).sum() <= seen.sum() / 2):
        points[2] = 0
    seen &= np.isfinite(points[2])

    id_column, animal = None, np.arange(count).repeat(len(table.lines))
    if count == 1:
        apart = recording * (2 * np.ptp(time[seen]) if seen.any() else 0)
        id_column = animal_column(table, np.where(seen, time + apart, np.nan), points)
    if id_column is not None:
        animal, texts = table.codes(id_column)
        seen &= np.array(list(map(bool, texts)), bool)[animal]
    if not len(rows := np.flatnonzero(seen)):
        raise NotTracksError(f"{table.path}: no row has a time, an id and a place that the tracker was sure of")
    animal = animal + recording * (animal.max() + 1)
    rows = rows[np.lexsort((time[rows], animal[rows]))]
    rows, repeated = _without_repeats(table, rows, animal, time, points, id_column, count)
    if id_column is not None and (share := swapped_share(animal[rows], time[rows], points[:, rows])) > MOST_SWAPS:
        trouble = f"{table.header[id_column]!r} passes from one animal to another on {share:.0%} of the rows"
        raise FlockError(f"{table.path}: {trouble}. It needs a column that follows each animal")
    return Sightings(
        animal[rows], recording[rows], time[rows], points[:, rows], markers[0].is_on_globe, is_flat, clock.has_rate,
        bool(unit), len(table.unreadable), repeated, _reading(table, markers, id_column, clock, unit),
    )  # fmt: skip


def _lacking(table: Table, roles: list[str]) -> str:
    names = ", ".join(map(repr, table.header[:12]))[:200] or "no names"
    return f"{table.path}: no column for {', '.join(roles)} among {names}. It needs a header, such as time,id,x,y,z"


def _unit(table: Table, marker: Marker, scale: float | None, is_in_pixels: bool) -> str:
    """In words; empty if nothing says."""
    if marker.is_on_globe:
        return "degrees"
    # DeepLabCut, SLEAP and idTracker write pixels, and don't say so.
    is_of_video = any(re.fullmatch(r"coords|instance\.score|ProbId1", name) for name in table.header)
    is_in_pixels |= is_of_video and not marker.unit and len(marker.axes) == 2
    if not scale and (is_in_pixels or marker.unit in SIZELESS):
        name, unit = table.header[marker.axes[0]], "pixels" if is_in_pixels else marker.unit
        raise FlockError(f"{table.path}: {name!r} is in {unit}, so give the scale: the metres in one (--scale)")
    metres = scale or METRES.get(marker.unit)
    return "" if not metres else "metres" if metres == 1 else f"units of {metres:g} m"


def _recordings(table: Table) -> np.ndarray:
    column = column_for(table, "recording")
    return np.zeros(len(table.lines), int) if column is None else table.codes(column)[0]


def _wanted_rows(table: Table) -> np.ndarray:
    """Those that are not marked as bad. Of a table with a row for each body part, those of one part."""
    wanted = np.ones(len(table.lines), bool)
    for at, role in enumerate(meaning_of(name).role for name in table.header):
        if role == "unseen":
            wanted &= ~table.flags(at, "1", "true", "yes", "inf")
        elif role == "seen":
            wanted &= ~table.flags(at, "0", "false", "no")
        elif role == "part" and len(wanted):
            codes, parts = table.codes(at)
            central = [code for code, part in enumerate(parts) if re.search("(?i)cent|body$|thorax", part)]
            wanted &= codes == (central[0] if central else np.bincount(codes).argmax())
    return wanted


def _without_repeats(
    table: Table,
    rows: np.ndarray,
    animal: np.ndarray,
    time: np.ndarray,
    points: np.ndarray,
    id_column: int | None,
    count: int,
) -> tuple[np.ndarray, int]:
    repeats = (np.diff(animal[rows]) == 0) & (np.diff(time[rows]) == 0)
    clashes = np.flatnonzero(repeats & np.diff(points[:, rows]).any(axis=0))
    is_many = len(clashes) > 4 * MOST_GLITCHES * len(rows)
    if id_column is None and count == 1 and (is_many or len(table.lines) == 1):
        kind = FlockError if is_many else NotTracksError
        raise kind(f"{_lacking(table, ['id'])}, with an id for each animal and exact times")
    if is_many:
        first, second = rows[clashes[0] : clashes[0] + 2] % len(table.lines)
        name = "an animal" if id_column is None else f"{table.header[id_column]} {table.columns[id_column][second]!r}"
        trouble = f"{name} is elsewhere at the same time on line {table.lines[first]}, as on {len(clashes):,} rows"
        raise table.error(second, f"{trouble}. Give one recording, with an id for each animal and exact times")
    return rows[np.concatenate([[True], ~repeats])], int(repeats.sum())


def _reading(table: Table, markers: list[Marker], id_column: int | None, clock: Clock, unit: str) -> str:
    places = ", ".join(repr(table.header[column]) for column in markers[0].axes)
    if (parts := len({marker.part for marker in markers})) > 1:
        places += f" of {parts} body parts"
    animals = ["sets of columns"] * any(marker.animal for marker in markers)
    if id_column is not None:
        animals = [repr(table.header[id_column])]
    return "; ".join([*animals, clock.reading, f"{places} in {unit or 'metres, since no unit is given'}"])
