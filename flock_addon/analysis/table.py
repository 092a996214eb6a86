"""A table of text as people save it: any usual separator, a title above the header, decimal commas and blanks."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FlockError
from ..files import AnyPath
from ..memory import require_memory

SEPARATORS = ",;\t| "
HEADER_LINES = 200  # among which the header is sought
BYTES_PER_BYTE = 25  # of memory, for each of the file
BLANKS = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "--", "?", ".", "inf", "-inf", "infinity"}
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:\.\d*)?)")
TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", " ": None, "\xa0": None, "\u202f": None, "'": None, "’": None})


@dataclass(frozen=True)
class Table:
    path: AnyPath
    header: list[str]
    rows: list[list[str]]  # each at least as long as the header
    lines: list[int]

    def error(self, row: int, trouble: str) -> FlockError:
        return FlockError(f"{self.path}, line {self.lines[row]}: {trouble}")

    def texts(self, column: int) -> list[str]:
        """Empty for a missing value."""
        return ["" if (cell := row[column].strip()).lower() in BLANKS else cell for row in self.rows]

    def numbers(self, column: int) -> np.ndarray:
        """NaN for a missing value."""
        cells = [cell.translate(TYPOGRAPHY) for cell in self.texts(column)]
        marks = str.maketrans({",": ".", ".": None} if self._has_decimal_commas(cells, column) else {",": None})
        return self._parsed([cell.translate(marks) for cell in cells], column, float, "a number")

    def has_clock_times(self, column: int) -> bool:
        return any(":" in cell for cell in self.texts(column))

    def clock_seconds(self, column: int) -> np.ndarray:
        return self._parsed(self.texts(column), column, _seconds, "a time such as 12:30:05.2 or 2024-05-31 12:30:05.2")

    def _has_decimal_commas(self, cells: list[str], column: int) -> bool:
        commas = [at for at, cell in enumerate(cells) if "," in cell]
        if both := next((cells[at] for at in commas if "." in cells[at]), None):
            return both.rindex(",") > both.rindex(".")
        could_be_thousands = all(GROUPED.fullmatch(cells[at]) for at in commas)
        has_points = any("." in cell for cell in cells)
        if could_be_thousands and (has_points or not commas):
            return False
        # Thousands would leave the numbers under 1,000 bare, and decimals would leave none so.
        if has_points or (could_be_thousands and len(commas) < sum(map(bool, cells))):
            trouble = f"the comma of {cells[commas[0]]!r} in {self.header[column]!r} may mark decimals or thousands"
            raise self.error(commas[0], f"{trouble}; save the column with one decimal mark and no thousands")
        return True

    def _parsed(self, cells: list[str], column: int, parse: Callable[[str], float], expected: str) -> np.ndarray:
        values = np.full(len(cells), np.nan)
        for at, cell in enumerate(cells):
            try:
                values[at] = parse(cell) if cell else np.nan
            except ValueError:
                raise self.error(at, f"{self.header[column]!r} is {self.rows[at][column]!r}, not {expected}") from None
        return values


def _seconds(text: str) -> float:
    if clock := CLOCK.fullmatch(text := text.replace(",", ".")):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_table(path: AnyPath, known: Callable[[list[str]], int]) -> Table:
    """The header is the first line, split by any separator, in which `known` counts the most names."""
    try:
        require_memory(Path(path).stat().st_size * BYTES_PER_BYTE, f"The rows of {path}", "Save a shorter stretch")
        data = Path(path).read_bytes()
        lines = re.split("\r\n|\r|\n", data.decode(json.detect_encoding(data), "replace"))
        splits: Iterator[tuple[int, str, list[str]]] = (
            (at, separator, next(_reader([line.lstrip("#% ")[:100_000]], separator), []))
            for at, line in enumerate(lines[:HEADER_LINES])
            for separator in SEPARATORS
        )
        top, separator, header = max(splits, key=lambda split: known(split[2]))
        body = [line.strip(" ") for line in lines[top + 1 :]]
        rows, numbers, reader = [], [], _reader(body, separator)
        for row in reader:
            # Blank lines, comments, notes and the header of a second file are no data.
            if sum(bool(cell.strip()) for cell in row) > 1 and not row[0].startswith("#") and row != header:
                rows.append(row + [""] * (len(header) - len(row)))
                numbers.append(top + 1 + reader.line_num)
    except OSError as error:
        raise FlockError(f"cannot read {path}: {error.strerror}") from error
    except csv.Error as error:
        raise FlockError(f"{path} is not a table of text: {error}") from error
    table = Table(path, [name.strip() for name in header], rows, numbers)
    for at, row in enumerate(rows if known(header) > 2 else ()):
        if any(cell.strip() for cell in row[len(header) :]):
            trouble = f"{len(row)} values under {len(header)} names; with decimal commas, separate by semicolons"
            raise table.error(at, trouble)
    return table


def _reader(lines: list[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
