"""The points that a table follows: each is a set of coordinate columns, for an animal or for a part of its body."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ...errors import FlockError
from .names import AXES, METRES, SIZELESS, is_plain, meaning_of, owners, words_of
from .table import Table

LEAST = {"likelihood": 0.6, "score": 0.2}  # the cut-offs that DeepLabCut and SLEAP use themselves
WELL_SEEN = 0.7  # of the rows on which the best body part is seen


@dataclass(frozen=True)
class Marker:
    label: tuple[str, ...]
    columns: dict[str, int]  # by axis
    unit: str
    animal: str = ""
    part: str = ""

    @property
    def is_on_globe(self) -> bool:
        return "longitude" in self.columns and "latitude" in self.columns

    @property
    def axes(self) -> list[int]:
        names = ("longitude", "latitude", "height", "z") if self.is_on_globe else ("x", "y", "z", "height")
        return [self.columns[name] for name in names if name in self.columns][:3]


def markers_of(table: Table, has_row_per_animal: bool) -> list[Marker]:
    """A table with a row for each animal has only body parts; another may have several animals side by side."""
    levels = _levels(table)
    markers = _grouped(table, levels)
    if "individuals" in levels:
        named = [replace(one, animal=levels["individuals"][one.axes[0]]) for one in markers]
        # DeepLabCut lists the landmarks of the scene under "single".
        animals = [one for one in named if one.animal != "single"] or named
        return [replace(one, part=levels.get("bodyparts", table.header)[one.axes[0]].strip()) for one in animals]
    plain = [one for one in markers if is_plain(one.label)]
    numbered = [one for one in markers if any(word.isdigit() for word in one.label)]
    is_sleap = "instance.score" in table.header
    if plain and not is_sleap and (has_row_per_animal or (len(markers) - len(plain) < 3 and not numbered)):
        return [min(plain, key=lambda one: _preference(table, one))]
    markers = [one for one in markers if one.unit not in SIZELESS] or markers
    if has_row_per_animal or is_sleap or not markers:
        return [replace(one, part=" ".join(one.label)) for one in markers]
    # Beside columns for numbered animals, an unnumbered centre is that of the whole group.
    markers = [one for one in markers if not (numbered and one.label and one in plain)]
    found = owners([one.label for one in markers])
    return [replace(one, animal=animal, part=part) for one, (animal, part) in zip(markers, found, strict=True)]


def _preference(table: Table, marker: Marker) -> tuple[bool, ...]:
    """The same place may be given in several ways. TRex's plain X is the head, which it often lacks."""
    is_centre = any(word.endswith("centroid") for word in marker.label)
    is_empty = not np.isfinite(table.numbers(marker.axes[0])).any()
    return is_empty, not marker.is_on_globe, marker.unit in SIZELESS, not is_centre, bool(marker.label)


def _levels(table: Table) -> dict[str, list[str]]:
    """Where the header repeats x and y, the rows over it say whose they are. A merged cell is filled once."""
    width, counts = len(table.header), Counter(table.header)
    repeats = sum(counts[name] > 1 and meaning_of(name).role in AXES for name in counts) > 1
    if not repeats and table.header[:1] != ["coords"]:
        return {}
    rows = [row for row in table.above[-3:] if sum(map(bool, row)) > 1 and "scorer" not in row]
    filled = [list(accumulate((row + [""] * width)[:width], _filled)) for row in rows]
    turns = [str(table.header[:at].count(name) + 1) for at, name in enumerate(table.header)]
    return {next(filter(None, row)): row for row in filled} or {"": turns}


def _filled(cell_before: str, cell: str) -> str:
    return cell or cell_before


def _grouped(table: Table, levels: dict[str, list[str]]) -> list[Marker]:
    groups: dict[tuple[tuple[str, ...], bool], dict[str, list[int]]] = {}
    for at, found in enumerate(map(meaning_of, table.header)):
        if found.role in AXES:
            label = (*(word for row in levels.values() for word in words_of(row[at])), *found.label)
            groups.setdefault((label, found.unit in SIZELESS), {}).setdefault(found.role, []).append(at)
    # A plain height, z or score serves any plain x and y. A bounding box has a height too.
    shared = {
        axis: columns
        for (label, _), group in groups.items()
        for axis, columns in group.items()
        if is_plain(label) and axis in ("z", "height", *LEAST)
    }
    is_box = any("width" in words_of(name) for name in table.header)
    markers = []
    for (label, _), found_axes in groups.items():
        group = shared | found_axes if is_plain(label) else found_axes
        if not ({"x", "y"} <= group.keys() or {"longitude", "latitude"} <= group.keys()):
            continue
        for axis in ("x", "y", "z"):
            if len(names := [table.header[at] for at in group.get(axis, [])]) > 1 and _are_rivals(names):
                raise FlockError(f"{table.path}: both {names[0]!r} and {names[1]!r} could be {axis}; rename one")
        marker = Marker(label, {axis: at[0] for axis, at in group.items() if not (is_box and axis == "height")}, "")
        markers.append(replace(marker, unit=meaning_of(table.header[marker.axes[0]]).unit))
    return markers


def _are_rivals(names: list[str]) -> bool:
    """Columns with different units are the same length twice."""
    return len({meaning_of(name).unit for name in names}) == 1


def places_of(table: Table, markers: list[Marker], scale: float | None) -> np.ndarray:
    """3 × (animals × rows), in metres or degrees; NaN where the tracker was not sure."""
    animals, parts = (list(dict.fromkeys(getattr(one, name) for one in markers)) for name in ("animal", "part"))
    places = np.full((len(parts), 3, len(animals), len(table.lines)), np.nan)
    for marker in markers:
        places[parts.index(marker.part), :, animals.index(marker.animal)] = _coordinates(table, marker, scale)
    return places.reshape(3, -1) if len(parts) == 1 else _body_centres(places.reshape(len(parts), 3, -1))


def _coordinates(table: Table, marker: Marker, scale: float | None) -> np.ndarray:
    points = np.full((3, len(table.lines)), np.nan)
    for row, column in enumerate(marker.axes):
        unit = meaning_of(table.header[column]).unit or marker.unit
        is_angle = marker.is_on_globe and row < 2
        points[row] = table.numbers(column) * (1 if is_angle else scale or METRES.get(unit, 1))
    for name, least in LEAST.items():
        # A score that is never above 0 was not computed.
        if name in marker.columns and ((sureness := table.numbers(marker.columns[name])) > 0).any():
            points[:, sureness < least] = np.nan
    return np.where(np.isfinite(points), points, np.nan)


def _body_centres(parts: np.ndarray) -> np.ndarray:
    """The same parts stand for the animal on every row, since a mean of those in view would jump as they vanish."""
    counts = np.isfinite(parts[:, 0]).sum(axis=1)
    parts = parts[counts >= WELL_SEEN * counts.max()]
    centres = parts.mean(axis=0)
    whole = np.isfinite(centres[0])
    if whole.sum() >= WELL_SEEN * counts.max():
        return centres
    return parts[np.abs(parts[:, :2, whole] - centres[:2, whole]).sum(axis=(1, 2)).argmin()]
