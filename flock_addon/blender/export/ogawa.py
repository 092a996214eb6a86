"""Adding to an Alembic file, for which Blender has no Python library.

The container, Ogawa, is a tree of groups and blocks of data that point at each other by their places in the file.
So what Blender wrote stays where it is, and new objects can share any part of it.
"""

import hashlib
import struct
from collections.abc import Iterable, Sequence
from io import SEEK_END, BytesIO
from typing import BinaryIO, NamedTuple

import numpy as np

DATA = 1 << 63  # marks a reference to data, and not to a group; alone, it is empty data
ROOT_AT = 8
TOP, SAMPLINGS = 2, 4  # among the root's children
INLINE = 0xFF  # as the number of some metadata: its text follows
DIGEST_BYTES = 16
# The parts of a property's flags.
KIND, WIDTH, TIMED, RANGED, CONSTANT, METADATA_SHIFT = 0x3, 0xC, 0x100, 0x200, 0x800, 20
COMPOUND, SCALAR, WIDEST = 0, 1, 0x8


class Property(NamedTuple):
    name: str
    flags: int
    group: int = 0
    samples: int = 1
    changes: tuple[int, int] = (0, 0)  # the first and the last sample that differ from the one before
    sampling: int = 0  # the number of its times
    metadata: bytes = b""  # unless the flags have its number

    def header(self) -> bytes:
        flags, numbers = self.flags & ~(WIDTH | TIMED | RANGED | CONSTANT) | WIDEST, []
        if flags & KIND != COMPOUND:
            flags, numbers = flags | TIMED | RANGED, [self.samples, *self.changes, self.sampling]
        header = struct.pack(f"<{1 + len(numbers)}I", flags, *numbers) + _sized(self.name.encode())
        return header + _sized(self.metadata) * (flags >> METADATA_SHIFT == INLINE)


class Node(NamedTuple):
    """An Alembic object."""

    name: str
    metadata: bytes  # as it is stored: a number, and perhaps a text
    group: int


def inline_metadata(text: str) -> bytes:
    return bytes([INLINE]) + _sized(text.encode())


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        file.seek(ROOT_AT)
        self.root = self._group(*struct.unpack("<Q", file.read(8)))
        self.top = Node("", b"", self.root[TOP])
        self.samplings = [struct.pack("<IdId", 1, 1, 1, 0)]  # the first is always that of what never changes

    def children(self, node: Node) -> list[Node]:
        _, *groups, last = self._group(node.group)
        headers, nodes = BytesIO(self._data(last)), []
        for group in groups:
            name, metadata = _read_sized(headers, "<I"), headers.read(1)
            metadata += _sized(_read_sized(headers, "<I")) if metadata[0] == INLINE else b""
            nodes.append(Node(name.decode(), metadata, group))
        return nodes

    def properties(self, owner: Node | Property) -> dict[str, Property]:
        """Of an object or a compound property, as they are on their first sample."""
        *groups, last = self._group(self._group(owner.group)[0] if isinstance(owner, Node) else owner.group) or [DATA]
        headers, found = BytesIO(self._data(last)), {}
        for group in groups:
            flags = _read_number(headers, "<I")
            width = ("<B", "<H", "<I")[(flags & WIDTH) >> 2]
            count = (flags & KIND != COMPOUND) * (1 + 2 * bool(flags & RANGED) + bool(flags & TIMED))
            numbers = [_read_number(headers, width) for _ in range(count)]
            name = _read_sized(headers, width).decode()
            metadata = _read_sized(headers, width) if flags >> METADATA_SHIFT == INLINE else b""
            found[name] = Property(name, flags, group, min([*numbers[:1], 1]), metadata=metadata)
        return found

    def add_sampling(self, first: float, step: float, count: int) -> int:
        """In seconds. Returns its number."""
        self.samplings.append(struct.pack("<IdId", count, step, 1, first))
        return len(self.samplings) - 1

    def sampled(self, like: Property, samples: np.ndarray, sampling: int = 0) -> Property:
        """The property with these samples, which have its type. One that repeats the last is not stored again."""
        rows = np.ascontiguousarray(samples).reshape(len(samples), -1).view(np.uint8)
        words = rows if rows.shape[1] % 4 else rows.view(np.uint32)  # which are quicker to compare
        is_new = np.r_[True, (words[1:] != words[:-1]).any(axis=1)]
        rows, size = rows if is_new.all() else rows[is_new], rows.shape[1]
        blocks = np.empty((len(rows), 8 + DIGEST_BYTES + size), np.uint8)
        places = self.file.seek(0, SEEK_END) + np.arange(len(rows), dtype=np.uint64) * np.uint64(blocks.shape[1])
        # Readers take samples with one digest to be equal. Hashing them all would take longer than all the rest.
        heads = np.empty((len(rows), 3), "<u8")
        heads[:, 0], heads[:, 1] = DIGEST_BYTES + size, places
        heads[:, 2] = np.frombuffer(_digest(rows[0].tobytes() + rows[-1].tobytes()), "<u8")[0]
        blocks[:, : 8 + DIGEST_BYTES], blocks[:, 8 + DIGEST_BYTES :] = heads.view(np.uint8), rows
        self.file.write(blocks.data)
        changed = np.flatnonzero(is_new)[1:]
        first, last = changed[[0, -1]].tolist() if len(changed) else (0, 0)
        stored = (places | np.uint64(DATA))[np.r_[0, is_new.cumsum()[max(first, 1) : last + 1] - 1]]
        if like.flags & KIND != SCALAR:  # each array is followed by its dimensions, which a plain list leaves empty
            stored = np.stack([stored, np.full_like(stored, DATA)], axis=1).ravel()
        group = self._add_group(stored)
        return like._replace(group=group, samples=len(samples), changes=(first, last), sampling=sampling)

    def compound(self, like: Property, properties: Iterable[Property]) -> Property:
        return like._replace(group=self._add_properties(list(properties)))

    def node(self, like: Node, properties: Iterable[Property], children: Sequence[Node] = ()) -> Node:
        group = self._add_properties(list(properties))
        groups = [group, *(child.group for child in children)]
        headers = b"".join(_sized(child.name.encode()) + child.metadata for child in children)
        digests = _digest(b"%d" % group) + _digest(np.array(groups[1:], "<u8").tobytes())
        return like._replace(group=self._add_group([*groups, self._add_data(headers + digests)]))

    def finish(self, top: Node) -> None:
        self.root[TOP], self.root[SAMPLINGS] = top.group, self._add_data(b"".join(self.samplings))
        root = self._add_group(self.root)
        self.file.seek(ROOT_AT)
        self.file.write(struct.pack("<Q", root))

    def _add_properties(self, properties: list[Property]) -> int:
        if not properties:
            return 0
        headers = self._add_data(b"".join(each.header() for each in properties))
        return self._add_group([*(each.group for each in properties), headers])

    def _add_group(self, children: Sequence[int] | np.ndarray) -> int:
        return self._append(len(children), np.asarray(children, "<u8").tobytes())

    def _add_data(self, data: bytes) -> int:
        return self._append(len(data), data) | DATA

    def _append(self, count: int, content: bytes) -> int:
        place = self.file.seek(0, SEEK_END)
        self.file.write(struct.pack("<Q", count) + content)
        return place

    def _group(self, place: int) -> list[int]:
        return np.frombuffer(self._read(place, 8), "<u8").tolist()

    def _data(self, reference: int) -> bytes:
        return self._read(reference & ~DATA, 1)

    def _read(self, place: int, item_bytes: int) -> bytes:
        self.file.seek(place)
        return self.file.read(_read_number(self.file, "<Q") * item_bytes) if place else b""


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=DIGEST_BYTES).digest()


def _sized(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def _read_number(file: BinaryIO, layout: str) -> int:
    return struct.unpack(layout, file.read(struct.calcsize(layout)))[0]


def _read_sized(file: BinaryIO, layout: str) -> bytes:
    return file.read(_read_number(file, layout))
