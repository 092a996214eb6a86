"""The flight file: an .npz without pickles."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import FlockError
from ..files import AnyPath, cause_of, replacing
from ..shot.model import Shot
from .arrays import ARRAYS, BYTES_PER_BOID_FRAME, Cast, Flight, Rows, no_overrides

FLIGHT_VERSION = 1
REQUIRED_ARRAYS = ("positions", "rotations", "alive", "flock")


def save_flight(flight: Flight, path: AnyPath) -> None:
    """Writes a flight file. A failure leaves any older file as it was."""
    with replacing(path) as draft, draft.open("wb") as file:
        rest = _small_arrays(flight, flight.fps, flight.frame_start, flight.warnings)
        np.savez(file, **{name: getattr(flight, name) for name in ARRAYS}, overrides=flight.overrides, **rest)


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
        small = _small_arrays(cast, fps, frame_start, warnings) | {"overrides": self.rows.overrides(frame_start)}
        for name, value in small.items():
            with self._member(name) as member:
                np.save(member, value, allow_pickle=False)


def load_flight(path: AnyPath, shot: Shot | None = None) -> Flight:
    """Reads a flight file. Given its `shot`, it checks that the two fit, and takes from it what the file leaves out."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as stored:
            if (version := int(stored.get("version", FLIGHT_VERSION))) > FLIGHT_VERSION:
                raise FlockError(f"{path}: version {version} is from a newer Flock; this one reads {FLIGHT_VERSION}")
            flight = Flight(
                **_checked_arrays(stored),
                fps=float(stored.get("fps", shot.fps if shot else 24)),
                frame_start=int(stored.get("frame_start", shot.frame_start if shot else 1)),
                warnings=tuple(map(str, stored.get("warnings", ()))),
                overrides=_checked_overrides(np.asarray(stored.get("overrides", no_overrides()))),
            )
    except OSError as error:
        raise FlockError(f"cannot read {path}: {cause_of(error)}") from error
    except MemoryError:
        raise FlockError(f"{path} does not fit in memory") from None
    except (TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise FlockError(f"{path} is not a flight file: {error}") from error
    if shot and (misfit := _misfit(flight, shot)):
        raise FlockError(f"{path} is not a flight of this shot: {misfit}")
    return flight


def _checked_arrays(stored: Mapping[str, Any]) -> dict[str, np.ndarray]:
    if missing := [name for name in REQUIRED_ARRAYS if name not in stored]:
        raise ValueError(f"it has no array named {missing[0]}")
    arrays = {name: np.asarray(stored[name]) for name in (*REQUIRED_ARRAYS, "state", "size") if name in stored}
    if len(shape := arrays["alive"].shape) != 2 or not all(shape):
        raise ValueError(f"alive has the shape {shape}, and not frames × boids")
    arrays.setdefault("state", np.zeros(shape, np.uint8))
    arrays.setdefault("size", np.ones(shape[1], np.float32))
    shapes = {"positions": (*shape, 3), "rotations": (*shape, 4), "flock": shape[1:], "size": shape[1:]}
    for name, array in arrays.items():
        if array.shape != shapes.get(name, shape):
            raise ValueError(f"{name} has the shape {array.shape}, and not {shapes.get(name, shape)}")
        if array.dtype.kind not in "biuf" or not np.isfinite([array.min(), array.max()]).all():
            raise ValueError(f"{name} holds values that are not finite numbers")
    return arrays | {"alive": arrays["alive"].astype(bool, copy=False)}


def _checked_overrides(overrides: np.ndarray) -> np.ndarray:
    if overrides.shape[1:] != (4,) or overrides.dtype.kind not in "iu":
        raise ValueError("overrides does not hold rows of four whole numbers")
    return overrides


def _misfit(flight: Flight, shot: Shot) -> str | None:
    pairs = {
        "the number of frames": (len(flight.alive), shot.frame_count),
        "the first frame": (flight.frame_start, shot.frame_start),
        "the frame rate": (round(flight.fps, 3), round(shot.fps, 3)),
        "the number of boids": (len(flight.flock), shot.boid_count),
    }
    for at, flock in enumerate(shot.flocks):
        pairs[f"the count of flocks[{at}]"] = (int((flight.flock == at).sum()), flock.count)
    misfits = (
        f"{what} is {found:,}, and the shot's is {due:,}" for what, (found, due) in pairs.items() if found != due
    )
    return next(misfits, None)
