"""A table of text as people save it: any usual separator, a title above the header, decimal commas and blanks."""

import csv
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FlockError
from ...memory import require_memory
from .names import UNITS, meaning_of

SEPARATORS = ",;\t| "
HEADER_LINES = 200  # among which the header is sought
BYTES_PER_BYTE = 25  # of memory, for each of the file
MOST_GLITCHES = 0.05  # of the rows; more are no accident, and mean that the file is misunderstood
BLANKS = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "--", "?", ".", "inf", "-inf", "infinity"}
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", " ": None, "\xa0": None, "\u202f": None, "'": None, "’": None})


class NotTracksError(FlockError):
    """The file holds something else, so in a folder it is passed over."""


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    columns: list[Any]  # lists of text, or arrays of numbers
    lines: np.ndarray  # of each row
    above: list[list[str]] = field(default_factory=list)  # the rows over the header
    unreadable: set[int] = field(default_factory=set)  # the lines that were skipped so far

    def error(self, row: int, trouble: str) -> FlockError:
        return FlockError(f"{self.path}, line {self.lines[row]}: {trouble}")

    def codes(self, column: int, rows: np.ndarray | None = None) -> tuple[np.ndarray, list[str]]:
        """The column's different texts, and each row's index among them. A missing value has the empty text."""
        cells = self.columns[column]
        cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
        cells = cells if rows is None else [cells[row] for row in rows.tolist()]
        texts: dict[str, int] = {}
        index = {cell: texts.setdefault(_text(cell), len(texts)) for cell in dict.fromkeys(cells)}
        return np.fromiter(map(index.__getitem__, cells), int, len(cells)), list(texts)

    def flags(self, column: int, *texts: str) -> np.ndarray:
        codes, found = self.codes(column)
        return np.array([text.lower().removesuffix(".0") in texts for text in found], bool)[codes]

    def numbers(self, column: int) -> np.ndarray:
        """NaN or infinite for a missing value."""
        cells = self.columns[column]
        with suppress(ValueError):
            return np.array(cells, float)
        text = "\n".join(cells).translate(TYPOGRAPHY)
        has_decimal_commas = "," in text and self._has_decimal_commas(text.split("\n"), column)
        text = text.replace(".", "").replace(",", ".") if has_decimal_commas else text.replace(",", "")
        return self.parsed(text.split("\n"), column, float, "a number")

    def parsed(self, cells: list[str], column: int, parse: Callable[[str], float], expected: str) -> np.ndarray:
        values, bad = [], []
        for at, cell in enumerate(cells):
            try:
                values.append(parse(cell) if cell else np.nan)
            except ValueError:
                values.append(np.nan)
                bad += [at] * bool(_text(cell))
        if len(bad) > MOST_GLITCHES * len(cells):
            raise self.error(bad[0], f"{self.header[column]!r} is {self.columns[column][bad[0]]!r}, not {expected}")
        self.unreadable.update(self.lines[bad].tolist())
        return np.array(values)

    def _has_decimal_commas(self, cells: list[str], column: int) -> bool:
        commas = [at for at, cell in enumerate(cells) if "," in cell]
        if both := next((cells[at] for at in commas if "." in cells[at]), None):
            return both.rindex(",") > both.rindex(".")
        could_be_thousands = all(GROUPED.fullmatch(cells[at]) for at in commas)
        has_points = any("." in cell and cell != "." for cell in cells)
        if could_be_thousands and has_points:
            return False
        # Thousands would leave the numbers under 1,000 bare, and decimals would leave none so.
        if has_points or (could_be_thousands and len(commas) < sum(bool(_text(cell)) for cell in cells)):
            trouble = f"the comma of {cells[commas[0]]!r} in {self.header[column]!r} may mark decimals or thousands"
            raise self.error(commas[0], f"{trouble}; save the column with one decimal mark and no thousands")
        return True


def _text(cell: object) -> str:
    return "" if (text := str(cell).strip()).lower() in BLANKS else text


def read_table(path: Path) -> Table:
    require_memory(path.stat().st_size * BYTES_PER_BYTE, f"The rows of {path}", "Save a shorter stretch")
    data = path.read_bytes()
    lines = data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    try:
        tops = ((at, separator) for at in range(min(len(lines), HEADER_LINES)) for separator in SEPARATORS)
        top, separator = max(tops, key=lambda top: _likeness_to_header(lines, *top))
        header, above = _split(lines[top], separator), [_split(line, separator) for line in lines[:top]]
        header, top = _with_units(header, lines, top, separator)
        return _with_rows(Table(path, header, [], np.zeros(0, int), above), lines, top, separator)
    except csv.Error as error:
        raise NotTracksError(f"{path} is not a table of text: {error}") from error


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([line.lstrip("#% ").rstrip(" ")[:100_000]], separator), [])]


def _likeness_to_header(lines: list[str], at: int, separator: str) -> float:
    """A title may name columns too, but the lines under it have another width."""
    if separator not in lines[at] or not re.search("(?i)[xy]|lat|north|time|frame", lines[at]):
        return 0
    cells = _split(lines[at], separator)
    roles = {meaning_of(cell).role for cell in cells[:60] if len(cell) < 80 and not cell[:1].isdigit()} - {""}
    below = next(filter(None, lines[at + 1 : at + 4]), "")
    return len(roles) * (1.5 if abs(len(_split(below, separator)) - len(cells)) < 2 else 1)


def _with_units(header: list[str], lines: list[str], top: int, separator: str) -> tuple[list[str], int]:
    """Takes in a row of units under the names, and gives the header's last line."""
    for at, line in enumerate(lines[top + 1 : top + 4], top + 1):
        cells = [cell.strip("()[] ").lower() for cell in _split(line, separator)]
        if any(re.fullmatch(r"[-+\d.,:]*\d", cell) for cell in cells):
            break
        if len(cells) == len(header) and sum(cell in UNITS for cell in cells) > 1:
            return [f"{name} ({unit})" if unit in UNITS else name for name, unit in zip(header, cells, strict=True)], at
    return header, top


def _with_rows(table: Table, lines: list[str], top: int, separator: str) -> Table:
    header, width = table.header, len(table.header)
    reader = _reader((line.strip(" ") for line in islice(lines, top + 1, None)), separator)
    cells: list[str] = []  # one list for all rows is several times quicker than one for each
    numbers, overlong = [], {}
    for row in reader:
        # Blank lines, notes, comments and the header of a second file are no data.
        if len(row) - row.count("") < 2 or row[0][:1] == "#" or row == header:
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                overlong[top + 1 + reader.line_num] = len(row)
                continue
            row = (row + [""] * width)[:width]
        cells += row
        numbers.append(top + 1 + reader.line_num)
    if len(overlong) > MOST_GLITCHES * len(numbers) and sum(bool(meaning_of(name).role) for name in header) > 2:
        line, count = next(iter(overlong.items()))
        trouble = f"{count} values under {width} names; with decimal commas, separate by semicolons"
        raise FlockError(f"{table.path}, line {line}: {trouble}")
    columns = [cells[at::width] for at in range(width)]
    return Table(table.path, header, columns, np.array(numbers, int), table.above, set(overlong))


def _reader(lines: Any, separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
