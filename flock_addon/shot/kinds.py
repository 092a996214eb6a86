"""The kinds of value that a setting can hold. Each checks plain data and writes it back."""

import difflib
import re
import reprlib
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from ..errors import FlockError
from .keyed import Keyed, LazyShapes
from .polygons import Polygons

MAX_COORDINATE = 1_000_000
MAX_FRAME = 1_048_574  # Blender's own limit
SEQUENCES = (list, tuple, np.ndarray)


def refuse(key: str, expected: str, value: Any) -> FlockError:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return FlockError(f"{key}: must be {expected}, not {reprlib.repr(value)}")


def unknown(name: str, noun: str, known: Collection[str], prefix: str = "") -> FlockError:
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"known {noun}s are " + ", ".join(known)
    return FlockError(f"{prefix}{name}: unknown {noun}; {hint}")


class Kind:
    def read(self, value: Any, key: str) -> Any:
        raise NotImplementedError

    def write(self, value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | Polygons) else value

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Number(Kind):
    low: float
    high: float
    unit: str = ""
    whole: bool = False
    usual: float = 0  # where a slider stops, if short of `high`

    def read(self, value: Any, key: str) -> float:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and self.low <= value <= self.high) or (self.whole and value % 1):
            raise refuse(key, self.describe(), value)
        return int(value) if self.whole else float(value)

    def describe(self) -> str:
        noun = "a whole number" if self.whole else "a number"
        return f"{noun} from {self.low:,.10g} to {self.high:,.10g} {self.unit}".rstrip()


class Switch(Kind):
    def read(self, value: Any, key: str) -> bool:
        if not isinstance(value, bool):
            raise refuse(key, self.describe(), value)
        return value

    def describe(self) -> str:
        return "true or false"


class Text(Kind):
    def read(self, value: Any, key: str) -> str:
        if not isinstance(value, str):
            raise refuse(key, self.describe(), value)
        if re.search("[\ud800-\udfff]", value):
            raise refuse(key, "text with no half of a Unicode surrogate pair", value)
        return value

    def describe(self) -> str:
        return "text"


@dataclass(frozen=True)
class Choice(Kind):
    options: dict[str, str] = field(hash=False)  # each with a sentence for the artist

    def read(self, value: Any, key: str) -> str:
        if not isinstance(value, str) or value not in self.options:
            raise refuse(key, self.describe(), value)
        return value

    def describe(self) -> str:
        return "one of " + ", ".join(self.options)


@dataclass(frozen=True)
class Vector(Kind):
    unit: str = ""
    low: float = -MAX_COORDINATE
    length: int = 3

    def read(self, value: Any, key: str) -> np.ndarray:
        if not isinstance(value, SEQUENCES) or len(value) != self.length:
            raise refuse(key, self.describe(), value)
        part = Number(self.low, MAX_COORDINATE, self.unit)
        return np.array([part.read(number, f"{key}[{axis}]") for axis, number in enumerate(value)])

    def describe(self) -> str:
        return f"{self.length} numbers" + (f" in {self.unit}" if self.unit else "")


class Rotation(Kind):
    def read(self, value: Any, key: str) -> np.ndarray:
        quaternion = Vector(length=4).read(value, key)
        if np.abs(quaternion).max() < 1e-6:
            raise refuse(key, self.describe(), value)
        return quaternion

    def describe(self) -> str:
        return "a quaternion w, x, y, z"


class Points(Kind):
    def read(self, value: Any, key: str) -> np.ndarray:
        if not isinstance(value, SEQUENCES):
            raise refuse(key, self.describe(), value)
        if not isinstance(value, np.ndarray) and not all(isinstance(p, SEQUENCES) and len(p) == 3 for p in value):
            return self._read_slowly(value, key)
        try:
            points = np.asarray(value)
        except ValueError:
            return self._read_slowly(value, key)
        if points.dtype.kind in "fi" and points.shape[1:] == (3,) and (np.abs(points) <= MAX_COORDINATE).all():
            return points.astype(float, copy=False)
        return self._read_slowly(value, key)

    def _read_slowly(self, value: Any, key: str) -> np.ndarray:
        """Point by point, so that the message names the bad one."""
        return np.array([Vector("m").read(point, f"{key}[{at}]") for at, point in enumerate(value)]).reshape(-1, 3)

    def describe(self) -> str:
        return "a list of points in m"


class Matrices(Kind):
    def read(self, value: Any, key: str) -> np.ndarray:
        if not isinstance(value, SEQUENCES) or not len(value):
            raise refuse(key, self.describe(), value)
        is_array = isinstance(value, np.ndarray) and value.dtype.kind in "fi" and value.shape[1:] == (3, 4)
        if is_array and (np.abs(value) <= MAX_COORDINATE).all():
            return np.asarray(value, float)
        return np.array([self._read_one(matrix, f"{key}[{at}]") for at, matrix in enumerate(value)])

    def _read_one(self, value: Any, key: str) -> list[np.ndarray]:
        if not isinstance(value, SEQUENCES) or len(value) != 3:
            raise refuse(key, "3 rows of 4 numbers", value)
        return [Vector(length=4).read(row, f"{key}[{at}]") for at, row in enumerate(value)]

    def describe(self) -> str:
        return "a list of one or more matrices, each 3 rows of 4 numbers"


class Faces(Kind):
    def read(self, value: Any, key: str) -> Polygons:
        if isinstance(value, np.ndarray) and value.dtype.kind == "i" and value.ndim == 2 and value.shape[1] > 2:
            return Polygons(value.ravel(), np.full(len(value), value.shape[1]))
        if not isinstance(value, SEQUENCES):
            raise refuse(key, self.describe(), value)
        for at, face in enumerate(value):
            if not (isinstance(face, SEQUENCES) and len(face) > 2 and all(map(_is_index, face))):
                raise refuse(f"{key}[{at}]", "three or more vertex indices", face)
        return Polygons(np.fromiter(chain.from_iterable(value), np.int64), np.fromiter(map(len, value), np.int64))

    def describe(self) -> str:
        return "a list of polygons, each a list of vertex indices"


class Edges(Kind):
    def read(self, value: Any, key: str) -> np.ndarray:
        if not isinstance(value, SEQUENCES):
            raise refuse(key, self.describe(), value)
        for at, edge in enumerate(value):
            if not (isinstance(edge, SEQUENCES) and len(edge) == 2 and all(map(_is_index, edge))):
                raise refuse(f"{key}[{at}]", "two vertex indices", edge)
        return np.array(value, np.int64).reshape(-1, 2)

    def describe(self) -> str:
        return "a list of pairs of vertex indices"


class Moves(Text):
    def read(self, value: Any, key: str) -> str:
        self.steps(super().read(value, key), key)
        return value

    def steps(self, text: str, key: str = "moves") -> list[tuple[str, float]]:
        steps = []
        for move in filter(str.strip, re.split(r"[,;\n]", text)):
            match = re.fullmatch(r"\s*(ahead|turn|climb)\s+([-+]?\d{1,4}(?:\.\d+)?)\s*", move.lower())
            if not match or (match[1] == "ahead" and float(match[2]) <= 0):
                raise refuse(key, "ahead, turn or climb and then a number below 10,000, as in 'turn -90'", move.strip())
            steps.append((match[1], float(match[2])))
        if not any(amount for _, amount in steps):
            raise refuse(key, self.describe(), text)
        return steps

    def describe(self) -> str:
        return "one or more moves with commas between them"


def _is_index(value: Any) -> bool:
    return (type(value) is int or isinstance(value, np.integer)) and 0 <= int(value) < 2**31


@dataclass(frozen=True)
class Keyable(Kind):
    inner: Kind

    def read(self, value: Any, key: str) -> Keyed:
        if isinstance(value, Keyed) and isinstance(value.values, LazyShapes):
            for at, frame in () if value.values.reach <= MAX_COORDINATE else enumerate(value.frames):
                self.inner.read(value.values[at], f"{key}[{frame:g}]")
            return value
        if not isinstance(value, dict):
            return Keyed.constant(np.asarray(self.inner.read(value, key)))
        keys = {_frame(frame, key): self.inner.read(item, f"{key}[{frame!r}]") for frame, item in value.items()}
        if not keys or len(keys) < len(value):
            raise refuse(key, "keyed on one or more frames, once on each", value)
        if len({np.shape(item) for item in keys.values()}) > 1:
            raise FlockError(f"{key}: every key must have the same number of points")
        frames = sorted(keys)
        return Keyed(np.array(frames), np.array([keys[frame] for frame in frames]))

    def write(self, value: Keyed) -> Any:
        if not value.is_animated:
            return value.values[0].tolist()
        frames = (repr(frame).removesuffix(".0") for frame in value.frames.tolist())
        return dict(zip(frames, value.values.tolist(), strict=True))

    def describe(self) -> str:
        return f"{self.inner.describe()}; may be keyed"


def _frame(text: Any, key: str) -> float:
    try:
        frame = float(text)
    except (TypeError, ValueError):
        raise refuse(key, "keyed by frame number", text) from None
    return Number(-2 * MAX_FRAME, 2 * MAX_FRAME).read(frame, f"{key} (a key's frame)")


@dataclass(frozen=True)
class ListOf(Kind):
    inner: Kind

    def read(self, value: Any, key: str) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise refuse(key, "a list", value)
        return tuple(self.inner.read(item, f"{key}[{at}]") for at, item in enumerate(value))

    def write(self, value: tuple[Any, ...]) -> list[Any]:
        return [self.inner.write(item) for item in value]

    def describe(self) -> str:
        return f"a list of {self.inner.describe()}"
