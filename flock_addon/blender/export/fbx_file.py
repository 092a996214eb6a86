"""A binary FBX file as a tree. Values stay as they are stored, so copying a mesh unpacks nothing."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

HEAD_BYTES = 27
RECORD = struct.Struct("<IIIB")  # of version 7.4, which Blender writes: its end, its values, their bytes, its name's
END = bytes(RECORD.size)
VALUE_BYTES = {b"B": 1, b"C": 1, b"Z": 1, b"Y": 2, b"I": 4, b"F": 4, b"D": 8, b"L": 8}
ARRAYS = {"<i4": b"i", "<i8": b"l", "<f4": b"f", "<f8": b"d"}
ALWAYS_ENDED = {b"AnimationStack", b"AnimationLayer"}
FOOT_ID_BYTES, FOOT_END_BYTES = 20, 140  # before and after the padding


class Record(NamedTuple):
    name: bytes
    values: Sequence[bytes] = ()  # each begins with the letter of its type
    children: Sequence["Record"] = ()

    def child(self, name: bytes) -> "Record":
        return next(child for child in self.children if child.name == name)


def text(value: str) -> bytes:
    data = value.encode()
    return b"S" + struct.pack("<I", len(data)) + data


def text_in(value: bytes) -> str:
    return value[5:].decode()


def integer(value: int) -> bytes:
    return struct.pack("<ci", b"I", value)


def long(value: int) -> bytes:
    return struct.pack("<cq", b"L", value)


def double(value: float) -> bytes:
    return struct.pack("<cd", b"D", value)


def array(values: Sequence[float] | np.ndarray, kind: str) -> bytes:
    data = np.asarray(values, kind).tobytes()
    return struct.pack("<cIII", ARRAYS[kind], len(values), 0, len(data)) + data


class Document:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.records, end = _read_records(data, HEAD_BYTES, len(data))
        self.head, self.foot = data[:HEAD_BYTES], (data[end : end + FOOT_ID_BYTES], data[-FOOT_END_BYTES:])

    def save(self, path: Path) -> None:
        parts = [self.head]
        end = _pack_records(self.records, HEAD_BYTES, parts) + FOOT_ID_BYTES
        with path.open("wb") as file:
            file.writelines([*parts, self.foot[0], bytes(16 - end % 16), self.foot[1]])


def _read_records(data: bytes, at: int, until: int) -> tuple[list[Record], int]:
    records = []
    while at < until:
        end, count, _, name_bytes = RECORD.unpack_from(data, at)
        at += RECORD.size
        if not end:
            break
        name, values, at = data[at : at + name_bytes], [], at + name_bytes
        for _ in range(count):
            if (size := VALUE_BYTES.get(kind := data[at : at + 1])) is None:
                head = 4 if kind in b"SR" else 12
                size = head + struct.unpack_from("<I", data, at + head - 3)[0]
            values.append(data[at : (at := at + 1 + size)])
        records.append(Record(name, values, _read_records(data, at, end)[0]))
        at = end
    return records, at


def _pack_records(records: Sequence[Record], at: int, parts: list[bytes]) -> int:
    """Adds them and their end mark to the parts, and returns the place after that."""
    for record in records:
        name, values, children = record
        head, size = len(parts), sum(map(len, values))
        parts += [b"", *values]
        at += RECORD.size + len(name) + size
        if children or name in ALWAYS_ENDED or not (values or record is records[-1]):
            at = _pack_records(children, at, parts)
        if at >= 2**32:
            raise OSError("FBX cannot hold more than 4 GB")
        parts[head] = RECORD.pack(at, len(values), size, len(name)) + name
    parts.append(END)
    return at + len(END)
