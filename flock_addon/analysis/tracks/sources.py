"""The files behind what the user chose, and what each kind of file holds."""

import json
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...errors import FlockError
from .names import meaning_of
from .sightings import Sightings, sightings_of
from .table import NotTracksError, Table, read_table

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".npz", "")
MOST_FILES, DEEPEST = 5000, 3
EXPORTS = (
    "In SLEAP, use Export Analysis CSV. In DeepLabCut, analyse with save_as_csv=True. "
    "In idtracker.ai, add csv to the trajectory formats"
)
UNREAD = dict.fromkeys((".h5", ".hdf5", ".slp", ".pickle", ".pkl", ".npy"), EXPORTS)
UNREAD |= dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "Open it, and save it as CSV")
UNREAD |= dict.fromkeys((".mat", ".rds", ".rdata", ".parquet", ".nc", ".gpx", ".kml"), "Export it as time,id,x,y,z")
UNREAD |= dict.fromkeys((".pv", ".results"), "Export the tracks from TRex")
UNREAD |= dict.fromkeys((".zip", ".gz"), "Unpack it first")


def files_of(chosen: list[Path]) -> list[Path]:
    return [file for path in chosen for file in (_files_in(path) if path.is_dir() else [path])]


def _files_in(folder: Path) -> list[Path]:
    """Those that may hold tracks, in it or in its folders."""
    found: list[Path] = []
    for depth in range(DEEPEST):
        for path in folder.glob("*/" * depth + "*"):
            is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            if path.suffix.lower() in (*SUFFIXES, *UNREAD) and not is_hidden and path.is_file():
                found.append(path)
            if len(found) > MOST_FILES:
                raise FlockError(f"{folder} holds more than {MOST_FILES:,} files; choose the folder of one recording")
    if not found:
        raise FlockError(f"{folder} holds no tracking files (.csv, .tsv, .txt, .dat or .npz)")
    return sorted(found)


def is_flight_file(path: Path) -> bool:
    """Any .npz but a tracker's, so that a broken one is explained as a flight file."""
    if path.suffix.lower() != ".npz":
        return False
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return not any(meaning_of(name.removesuffix(".npy")).role == "x" for name in archive.namelist())
    return True


def read_file(path: Path, fps: float | None, scale: float | None) -> tuple[Sightings, str]:
    """Also the video's name, where a tracker wrote a file for each animal in it."""
    try:
        path.stat()
        if advice := UNREAD.get(path.suffix.lower()):
            raise NotTracksError(f"{path}: Flock cannot read {path.suffix} files, and needs a CSV file. {advice}")
        table, about = _read_arrays(path) if path.suffix.lower() == ".npz" else (read_table(path), {})
    except OSError as error:
        raise FlockError(f"cannot read {path}: {error.strerror}") from error
    idtracker_fps = _idtracker_fps(path) if "x1" in table.header else None
    if not any(meaning_of(name).role == "time" for name in table.header):
        fps = fps or idtracker_fps or about.get("frame_rate")
    # TRex leaves cm_per_pixel at 1 until it is calibrated.
    is_in_pixels = bool(idtracker_fps) or about.get("cm_per_pixel") == 1
    is_trex = any(re.match("missing$|[XY]#", name) for name in table.header)
    video = re.fullmatch(r"(.*)_(?:fish|id)\d+", path.stem) if is_trex else None
    return sightings_of(table, fps, scale, is_in_pixels), video[1] if video else ""


def _idtracker_fps(path: Path) -> float | None:
    for name in ("attributes.json", f"{path.name.partition('.')[0]}.attributes.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            return max(float(json.loads(path.with_name(name).read_bytes())["frames_per_second"]), 0)
    return None


def _read_arrays(path: Path) -> tuple[Table, dict[str, float]]:
    """TRex's file for one animal: an array for each column, and some single numbers."""
    arrays = {}
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            for name in stored.files:
                if meaning_of(name).role or name in ("cm_per_pixel", "frame_rate"):
                    arrays[name] = np.asarray(stored[name], float).squeeze()
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise NotTracksError(f"{path} is not a file of TRex's tracks: {error}") from error
    rows = max((len(array) for array in arrays.values() if array.ndim == 1), default=0)
    columns = {name: array for name, array in arrays.items() if array.shape == (rows,)}
    header = [f"{name} (cm)" if re.fullmatch(r"[XY](#\w+)?", name) else name for name in columns]
    about = {name: float(array) for name, array in arrays.items() if not array.ndim}
    return Table(path, header, list(columns.values()), np.arange(rows) + 1), about
