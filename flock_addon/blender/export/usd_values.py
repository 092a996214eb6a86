"""Names and arrays as USD takes them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .formats import pxr_module


def prim_name(name: str) -> str:
    """USD allows the letters of any script, by the same rule as Python."""
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in name)
    return name if name.isidentifier() else f"_{name}"


def vectors(values: Any) -> Any:
    return pxr_module("Vt").Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def floats(values: np.ndarray) -> Any:
    return pxr_module("Vt").FloatArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def integers(values: np.ndarray) -> Any:
    return pxr_module("Vt").IntArray.FromNumpy(np.ascontiguousarray(values, np.int32))


def set_samples(layer: Any, attribute: Any, frames: np.ndarray, values: Iterable[Any]) -> None:
    """Of the attribute at that path. This is several times as fast as setting them through the stage."""
    with pxr_module("Sdf").ChangeBlock():
        set_sample = layer.SetTimeSample
        for frame, value in zip(frames.tolist(), values, strict=True):
            set_sample(attribute, frame, value)
