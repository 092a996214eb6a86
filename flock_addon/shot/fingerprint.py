"""Telling whether a shot, or a part of one, has changed."""

import hashlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def fingerprint(value: Any) -> bytes:
    digest, waiting = hashlib.sha256(), [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.ndarray):
            digest.update(repr(item.shape).encode() + item.tobytes())
        elif is_dataclass(item):
            waiting += [getattr(item, field.name) for field in fields(item)]
        elif isinstance(item, tuple | list):
            waiting += [*item, len(item)]
        else:
            digest.update(f"{item!r},".encode())
    return digest.digest()
