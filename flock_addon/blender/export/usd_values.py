"""Names and arrays as USD takes them."""

from functools import cache
from typing import Any

import numpy as np

from .formats import pxr_module


def prim_name(name: str) -> str:
    """USD allows the letters of any script, by the same rule as Python."""
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in name)
    return name if name.isidentifier() else f"_{name}"


def vectors(values: Any) -> Any:
    return _arrays().Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def floats(values: np.ndarray) -> Any:
    return _arrays().FloatArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def integers(values: np.ndarray) -> Any:
    return _arrays().IntArray.FromNumpy(np.ascontiguousarray(values, np.int32))


@cache
def _arrays() -> Any:
    return pxr_module("Vt")
