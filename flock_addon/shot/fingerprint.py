"""Telling whether a shot, or a part of one, has changed in a way that may change its take."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def fingerprint(value: Any, is_left_out: Callable[[Any], bool] = lambda item: False) -> bytes:
    digest, waiting = hashlib.sha256(), [value]
    while waiting:
        item = waiting.pop()
        if is_left_out(item):
            continue
        if isinstance(item, np.ndarray):
            digest.update(repr(item.shape).encode() + item.tobytes())
        elif is_dataclass(item):
            waiting += _values_of(item)
        elif isinstance(item, tuple | list):
            waiting += [*item, len(item)]
        else:
            digest.update(f"{item!r},".encode())
    return digest.digest()


def _values_of(section: Any) -> Iterator[Any]:
    """A setting with `since` counts only when it is not at its default, so that stored fingerprints still match.

    The same holds for an optional field that is not a setting, and has `since` in its metadata.
    """
    for field in (field for field in fields(section) if field.compare):
        value, declared = getattr(section, field.name), field.metadata.get("setting")
        if "since" in field.metadata and value is None:
            continue
        if not (declared and declared.since):
            yield value
            continue
        default = None if declared.default is None else declared.kind.read(declared.default, field.name)
        if fingerprint(value) != fingerprint(default):
            yield field.name, value
