"""The flight file: an .npz without pickles."""

import shutil
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import FlockError
from ..files import AnyPath, replacing
from .arrays import ARRAYS, BYTES_PER_BOID_FRAME, Cast, Flight, Rows

FLIGHT_VERSION = 1


def save_flight(flight: Flight, path: AnyPath) -> None:
    """Writes a flight file. A failure leaves any older file as it was."""
    with replacing(path) as draft, draft.open("wb") as file:
        rest = _small_arrays(flight, flight.fps, flight.frame_start, flight.warnings)
        np.savez(file, **{name: getattr(flight, name) for name in ARRAYS}, **rest)


def _small_arrays(cast: Cast | Flight, fps: float, frame_start: int, warnings: tuple[str, ...]) -> dict[str, Any]:
    about = {"version": FLIGHT_VERSION, "fps": fps, "frame_start": frame_start, "warnings": np.array(warnings, str)}
    return {"flock": cast.flock, "size": cast.size, **about}


class FlightWriter(ExitStack):
    """Writes a row at a time. A zip takes one member at a time, so the others wait in files beside it."""

    DISK_BYTES_PER_BOID_FRAME = BYTES_PER_BOID_FRAME + 18

    def __init__(self, path: Path, frame_count: int, rows: Rows) -> None:
        super().__init__()
        self.rows, self.archive = rows, self.enter_context(zipfile.ZipFile(path, "w"))
        self.files = [self.enter_context(self._member(ARRAYS[0]))]
        self.files += [self.enter_context(tempfile.TemporaryFile(dir=path.parent)) for _ in ARRAYS[1:]]  # noqa: SIM115
        for name, file in zip(ARRAYS, self.files, strict=True):
            header = np.lib.format.header_data_from_array_1_0(getattr(rows, name))
            np.lib.format.write_array_header_1_0(file, header | {"shape": (frame_count, *header["shape"])})

    def _member(self, name: str) -> IO[bytes]:
        return self.archive.open(f"{name}.npy", "w", force_zip64=True)

    def add_row(self) -> None:
        for name, file in zip(ARRAYS, self.files, strict=True):
            file.write(getattr(self.rows, name).tobytes())

    def finish(self, cast: Cast, fps: float, frame_start: int, warnings: tuple[str, ...]) -> None:
        self.files[0].close()
        for name, file in zip(ARRAYS[1:], self.files[1:], strict=True):
            file.seek(0)
            with self._member(name) as member:
                shutil.copyfileobj(file, member)
        for name, value in _small_arrays(cast, fps, frame_start, warnings).items():
            with self._member(name) as member:
                np.save(member, value, allow_pickle=False)


def load_flight(path: AnyPath) -> Flight:
    """Reads a flight file."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as stored:
            if (version := int(stored["version"])) > FLIGHT_VERSION:
                raise FlockError(f"{path}: version {version} is from a newer Flock; this one reads {FLIGHT_VERSION}")
            return Flight(
                **{name: stored[name] for name in (*ARRAYS, "flock", "size")},
                fps=float(stored["fps"]),
                frame_start=int(stored["frame_start"]),
                warnings=tuple(stored["warnings"].tolist()),
            )
    except OSError as error:
        raise FlockError(f"cannot read {path}: {error.strerror}") from error
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise FlockError(f"{path} is not a flight file: {error}") from error
