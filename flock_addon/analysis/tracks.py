"""Tracks of real animals, from a CSV file with a row for each animal at each time."""

import re
from dataclasses import dataclass

import numpy as np

from ..errors import FlockError
from ..files import AnyPath
from .table import Table, read_table

EARTH_RADIUS = 6_371_000
METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "um": 1e-6, "µm": 1e-6, "km": 1000, "ft": 0.3048, "in": 0.0254}
METRES |= {f"{part}{word}": METRES[f"{short}m"] for part, short in (("", ""), ("centi", "c"), ("milli", "m"))
           for word in ("metres", "meters", "metre", "meter")} | {"feet": 0.3048, "inches": 0.0254}  # fmt: skip
SECONDS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3, "us": 1e-6}
SECONDS |= {"µs": 1e-6, "ns": 1e-9, "min": 60, "minutes": 60, "h": 3600, "hours": 3600, "centisec": 0.01}
NOMINAL_FPS = 24  # spacing and polarisation hardly depend on it
SIZELESS = {"px", "pixel", "pixels", "bl"}  # bl is body lengths
PLACE = "(?:pos|position|coord|coordinate|centroid|cent(?:er|re)|location|loc|world|utm|p|c|r)"
WHO = "(?:track(?:let)?|traj(?:ectory)?|individual|ind|indiv|animal|agent|object|particle|tag|subject|bird|bat|fish)"
NUMBER = "(?:id|identity|identifier|localidentifier|number|num|no|nr|index|idx|name)"
# Of a name's letters, less its unit. An earlier pattern wins.
NAMES = {
    "time": ["t|time", "timestamp|datetime|seconds|secs?|elapsed(?:time)?|times|(?:pos|position)t|zeit|temps"],
    "frame": [f"frames?{NUMBER}?", "f|fr|(?:time)?step|tick"],
    "id": ["id|identity", f"{WHO}{NUMBER}?", "(?!frame|row|spot|video|trial)[a-z]+id|name|label"],
    "x": ["x", f"{PLACE}x|x{PLACE}", "east(?:ing)?"],
    "y": ["y", f"{PLACE}y|y{PLACE}", "north(?:ing)?"],
    "z": ["z", f"{PLACE}z|z{PLACE}", "alt(?:itude)?|elevation|depth|up|height(?:abovemsl|aboveellipsoid)?"],
    "longitude": ["(?:location)?(?:lon|long|lng|longitude)"],
    "latitude": ["(?:location)?(?:lat|latitude)"],
}  # fmt: skip


@dataclass(frozen=True)
class Tracks:
    """Sorted by animal and then by time."""

    animal: np.ndarray
    time: np.ndarray  # seconds
    points: np.ndarray  # 3 × N, metres
    is_flat: bool  # there were only two coordinates
    has_rate: bool  # or else `time` is in nominal seconds, and gives no speed
    reading: str  # how the columns were understood


@dataclass(frozen=True)
class Column:
    at: int
    name: str
    unit: str


def load_tracks(path: AnyPath, fps: float | None = None, scale: float | None = None) -> Tracks:
    """`fps` is the rate of a frame column, and `scale` the metres in one unit of the coordinates."""
    table = read_table(path, lambda header: len(_candidates(header)))
    found = _candidates(table.header)
    clock = "frame" if "frame" in found and (fps or "time" not in found or _is_coarse(table, found)) else "time"
    is_on_globe = "x" not in found and "longitude" in found
    axes = ["longitude", "latitude"] if is_on_globe else ["x", "y"]
    if missing := [role for role in (clock, "id", *axes) if role not in found]:
        lacking = ", ".join("time or frame" if role == "time" else role for role in missing)
        names = ", ".join(map(repr, table.header[:12]))[:200] or "no names"
        raise FlockError(
            f"{path}: no column for {lacking} among {names}. It needs a header, and a row for each sighting"
        )
    # A bounding box has a height too.
    is_box = "z" in found and found["z"][0].name.lower() == "height" and "width" in map(str.lower, table.header)
    has_z = "z" in found and not is_box and any(table.texts(found["z"][0].at))
    when, who, *where = (_only(found[role], role, path) for role in (clock, "id", *axes, *["z"] * has_z))

    time, time_unit = _times(table, when, clock == "frame", fps)
    points = np.zeros((3, len(time)))
    for row, column in enumerate(where):
        is_angle = is_on_globe and row < 2
        points[row] = table.numbers(column.at) * (1 if is_angle else _metres(column, where[0], scale, path))
    ids = np.array(table.texts(who.at), str)
    rows = np.flatnonzero(np.isfinite(points).all(axis=0) & np.isfinite(time) & (ids != ""))
    if not len(rows):
        raise FlockError(f"{path}: no row has a {clock}, an id and a place")
    animal = np.unique(ids, return_inverse=True)[1]
    rows = _without_repeats(table, rows[np.lexsort((time[rows], animal[rows]))], animal, time, points, who)
    points = _on_a_map(points[:, rows]) if is_on_globe else points[:, rows]
    length_unit = "degrees" if is_on_globe else f"units of {_metres(where[0], where[0], scale, path):g} m"
    places = ", ".join(repr(column.name) for column in where)
    reading = f"{who.name!r}; {when.name!r} {time_unit}; {places} in {length_unit.replace('units of 1 m', 'metres')}"
    has_rate = bool(fps) or clock == "time" or table.has_clock_times(when.at)
    return Tracks(animal[rows], time[rows] - time[rows].min(), points, not has_z, has_rate, reading)


def _candidates(header: list[str]) -> dict[str, list[Column]]:
    """For each role that any column may have, those that fit it best."""
    ranked: dict[str, dict[int, list[Column]]] = {}
    for at, name in enumerate(header[:500]):
        words = re.findall(r"[a-zµ]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
        unit = words.pop() if len(words) > 1 and words[-1] in {*METRES, *SECONDS, *SIZELESS, "deg", "frames"} else ""
        letters = "".join(words[:-1] if unit and words[-1] == "in" else words)
        letters = "frame" if unit == "frames" else letters
        fits = (
            (role, rank) for role, own in NAMES.items() for rank, form in enumerate(own) if re.fullmatch(form, letters)
        )
        if fit := next(fits, None):
            ranked.setdefault(fit[0], {}).setdefault(fit[1], []).append(Column(at, name.strip(), unit))
    return {role: ranks[min(ranks)] for role, ranks in ranked.items()}


def _only(columns: list[Column], role: str, path: AnyPath) -> Column:
    """The same length may be given both in pixels and in a real unit."""
    columns = [column for column in columns if column.unit not in SIZELESS] or columns
    if len(columns) > 1:
        raise FlockError(f"{path}: both {columns[0].name!r} and {columns[1].name!r} could be {role}; rename one")
    return columns[0]


def _is_coarse(table: Table, found: dict[str, list[Column]]) -> bool:
    """Whether the times are too rough to tell the frames apart."""
    times, frames = (set(table.texts(found[role][0].at)) for role in ("time", "frame"))
    return len(times) < len(frames) / 2


def _times(table: Table, column: Column, is_frames: bool, fps: float | None) -> tuple[np.ndarray, str]:
    if table.has_clock_times(column.at):
        return table.clock_seconds(column.at), "by the clock"
    values = table.numbers(column.at)
    if fps and (is_frames or not column.unit and not np.nan_to_num(values % 1).any()):
        return values / fps, f"at {fps:g} a second"
    if is_frames:
        return values / NOMINAL_FPS, "at an unknown rate"
    seconds = SECONDS.get(column.unit, 1)
    return values * seconds, "in seconds" if seconds == 1 else f"in units of {seconds:g} s"


def _metres(column: Column, first: Column, scale: float | None, path: AnyPath) -> float:
    unit = column.unit or first.unit
    if unit in SIZELESS and not scale:
        raise FlockError(f"{path}: {column.name!r} is in {unit}, so give the scale: the metres in one (--scale)")
    return scale or METRES.get(unit, 1)


def _without_repeats(
    table: Table, rows: np.ndarray, animal: np.ndarray, time: np.ndarray, points: np.ndarray, who: Column
) -> np.ndarray:
    repeats = (np.diff(animal[rows]) == 0) & (np.diff(time[rows]) == 0)
    if len(clashes := np.flatnonzero(repeats & np.diff(points[:, rows]).any(axis=0))):
        first, second = rows[clashes[0] : clashes[0] + 2]
        trouble = (
            f"{who.name} {table.rows[second][who.at]!r} is elsewhere at the same time on line {table.lines[first]}"
        )
        raise table.error(second, f"{trouble}. Give one recording, with an id for each animal and exact times")
    return rows[np.concatenate([[True], ~repeats])]


def _on_a_map(points: np.ndarray) -> np.ndarray:
    east, north = np.radians([(points[0] - points[0, 0] + 180) % 360 - 180, points[1]])
    return np.array([east * np.cos(np.median(north)) * EARTH_RADIUS, (north - north[0]) * EARTH_RADIUS, points[2]])
