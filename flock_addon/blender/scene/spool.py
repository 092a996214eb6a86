"""The shapes of deforming obstacles, kept on disk so that memory does not grow with the frames."""

import hashlib
import shutil
import tempfile
import weakref
from threading import Lock

import numpy as np

from ...errors import FlockError
from ...files import cause_of
from ...memory import require_room

BYTES_IN_MEMORY = 16_000_000
BYTES_PER_VERTEX = 12
ADVICE = "Make a lighter proxy the obstacle instead, or bake fewer frames"


class Spool:
    def __init__(self) -> None:
        self._file, self._lock = tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY), Lock()  # noqa: SIM115
        self.digest = hashlib.sha256()
        weakref.finalize(self, self._file.close)

    def add(self, vertices: np.ndarray) -> int:
        """Returns where they are."""
        self.digest.update(vertices.data)
        try:
            place = self._file.seek(0, 2)
            self._file.write(vertices.data)
            self._file.flush()
        except OSError as error:
            raise FlockError(f"cannot write in {tempfile.gettempdir()}: {cause_of(error)}. {ADVICE}") from error
        return place

    def read(self, place: int, count: int) -> np.ndarray:
        with self._lock:
            self._file.seek(place)
            return np.frombuffer(self._file.read(count * BYTES_PER_VERTEX), np.float32).reshape(-1, 3)


def require_disk(name: str, vertices: int, frames: int) -> None:
    if (needed := vertices * frames * BYTES_PER_VERTEX) > BYTES_IN_MEMORY:
        folder, subject = tempfile.gettempdir(), f"The {vertices:,} vertices that deform, most of them in '{name}',"
        require_room(needed, shutil.disk_usage(folder).free, f"disk in {folder}", subject, ADVICE)
