"""Telling whether a shot, or a part of one, has changed in a way that may change its take."""

import hashlib
from collections.abc import Callable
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
            waiting += [getattr(item, field.name) for field in fields(item) if field.compare]
        elif isinstance(item, tuple | list):
            waiting += [*item, len(item)]
        else:
            digest.update(f"{item!r},".encode())
    return digest.digest()
