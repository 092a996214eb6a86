"""When each row of a table was seen."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from .names import SECONDS, meaning_of
from .table import Table

NOMINAL_FPS = 24  # spacing and polarisation hardly depend on it
STAMP = re.compile(
    r"(?i)(?:(\d+)[-/.](\d+)[-/.](\d+)[ T,]+)?(?:(\d+):)?(\d+):(\d+(?:[.,]\d*)?) ?([ap]m)? ?(?:Z|UTC|GMT)?"
)
DATE = re.compile(r"\d+[-/.]\d+[-/.]")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
NAMED_DATE = re.compile(rf"(?ai)^(\d\d?)[- ]({'|'.join(MONTHS)})[a-z]*[- ](\d{{4}})")
UNIX_UNITS = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))  # the least count since 1970, and its unit in seconds
EXPECTED = "a time such as 12:30:05.2 or 2024-05-31 12:30:05.2"


@dataclass(frozen=True)
class Clock:
    seconds: np.ndarray
    has_rate: bool  # or else the seconds are nominal, and give no speed
    reading: str


def column_for(table: Table, role: str) -> int | None:
    """The column whose name fits the role best."""
    fits = sorted((found.rank, at) for at, found in enumerate(map(meaning_of, table.header)) if found.role == role)
    return fits[0][1] if fits else None


def clock_of(table: Table, fps: float | None) -> Clock:
    """With no column for it, each row is a frame."""
    time, frame, date = (column_for(table, role) for role in ("time", "frame", "date"))
    if time is None and date is not None and _has_stamps(table, date):
        time, date = date, None
    if time is not None and (frame is None or not (fps or _is_coarse(table, time, frame))):
        name, unit = table.header[time], meaning_of(table.header[time]).unit
        if _has_stamps(table, time):
            return Clock(_stamps(table, time, date), True, f"{name!r} by the clock")
        values = table.numbers(time)
        known = values[np.isfinite(values)]
        usual = np.median(known) if len(known) else 0
        seconds = SECONDS.get(unit) or next((size for least, size in UNIX_UNITS if usual > least), 1)
        if not fps or unit or seconds != 1 or (known % 1).any():
            return Clock(values * seconds, True, f"{name!r} in {'seconds' if seconds == 1 else f'{seconds:g} s'}")
        frame = time
    if frame is not None and _has_stamps(table, frame):
        return Clock(_stamps(table, frame, date), True, f"{table.header[frame]!r} by the clock")
    if frame is None:
        frames, name = table.lines / (np.diff(table.lines).min() if len(table.lines) > 1 else 1), "rows"
        frames -= frames[:1]
    else:
        frames, name = table.numbers(frame), repr(table.header[frame])
    rate = f"{fps:g} a second" if fps else "an unknown rate"
    return Clock(frames / (fps or NOMINAL_FPS), bool(fps), f"{name} at {rate}")


def _has_stamps(table: Table, column: int) -> bool:
    cells = table.columns[column]
    return any(":" in str(cell) for cell in cells[:: len(cells) // 50 or 1])


def _is_coarse(table: Table, time: int, frame: int) -> bool:
    """Whether the times are too rough to tell the frames apart."""
    return len(set(table.columns[time])) <= len(set(table.columns[frame])) / 2


def _stamps(table: Table, time: int, date: int | None) -> np.ndarray:
    cells = _tidied(table.columns[time])
    if date is not None and not DATE.match(cells[len(cells) // 2]):
        days = [day if DATE.match(day) else "" for day in _tidied(table.columns[date])]
        cells = [cell and f"{day} {cell}".strip() for day, cell in zip(days, cells, strict=True)]
    texts = set(cells)
    readings = [_read(texts, day_first=True)]
    if re.match(r"\d\d?[-/.]\d+[-/.]", cells[len(cells) // 2]):
        readings.append(_read(texts, day_first=False))
    # Only the time between rows matters, and the right order of day and month keeps a recording's days together.
    known = min(readings, key=lambda known: (-len(known), np.ptp([*known.values()] or [0])))

    def look_up(text: str) -> float:
        if text not in known:
            raise ValueError
        return known[text]

    return table.parsed(cells, time, look_up, EXPECTED)


def _tidied(cells: list[str]) -> list[str]:
    """With a date such as 31 May 2024 in numbers."""

    def in_numbers(date: re.Match[str]) -> str:
        return f"{date[3]}-{MONTHS.index(date[2].lower()) + 1}-{date[1]}"

    tidy = {cell: NAMED_DATE.sub(in_numbers, cell.strip()) for cell in set(cells)}
    return [tidy[cell] for cell in cells]


def _read(texts: set[str], day_first: bool) -> dict[str, float]:
    known = {}
    for text in texts:
        with suppress(ValueError, OverflowError):
            known[text] = _seconds(text, day_first)
    return known


def _seconds(text: str, day_first: bool) -> float:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not (stamp := STAMP.fullmatch(text)):
        raise ValueError
    first, second, third, hours, minutes, seconds, half = stamp.groups("")
    clock = [int(hours or 0), int(minutes), float(seconds.replace(",", "."))]
    if first and not hours:  # after a date, 12:30 is hours and minutes
        clock = [*clock[1:], 0]
    if half:
        clock[0] = clock[0] % 12 + 12 * (half.lower() == "pm")
    midnight = 0.0
    if first:
        dates = (third, second, first) if day_first else (third, first, second)
        year, month, day = map(int, (first, second, third) if len(first) == 4 else dates)
        midnight = datetime(year + 2000 * (year < 100), month, day, tzinfo=UTC).timestamp()
    return midnight + 3600 * clock[0] + 60 * clock[1] + clock[2]
