"""The image files of an export, under names that no other image has, in it or beside it."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material

from ...errors import FlockError
from ..pending import PendingData
from .shader_nodes import surface_of, upstream

FOLDER = "textures"  # beside a USD file; Blender's exporter allows no other
UDIM = "<UDIM>"
SUFFIXES = {"JPEG": ".jpg", "OPEN_EXR": ".exr", "TARGA": ".tga", "TARGA_RAW": ".tga", "JPEG2000": ".jp2"}


def folders_of(path: Path) -> list[Path]:
    """A file that is written through a link can be opened from either folder."""
    return list({Path(os.path.realpath(file.parent / FOLDER)) for file in (path, Path(os.path.realpath(path)))})


def stage(materials: list[Material], scratch: Path, taken: list[Path], pending: PendingData) -> None:
    """Points the materials at files in `scratch`. A name is free where no other image has it."""
    sources = (source for material in materials for source in upstream(surface_of(material)))
    outer = dict.fromkeys(source.node for source in sources if not source.groups)  # a group may be the artist's
    nodes = [node for node in outer if node.type == "TEX_IMAGE" and node.image]
    scratch.mkdir()
    staged = {}
    for image in dict.fromkeys(node.image for node in nodes):
        suffix, files = _files_of(image, scratch)
        if files:
            names = _free_name(_stem_of(image), suffix, files, [scratch, *taken])
            for tile, content in files.items():
                (scratch / names.replace(UDIM, tile)).write_bytes(content)
            staged[image] = _loaded_like(image, scratch / names, pending)
    for node in nodes:
        node.image = staged.get(node.image, node.image)


@contextmanager
def published(drafts: Path, folders: list[Path]) -> Iterator[None]:
    """Copies what the folders lack. If that or the block fails, it takes those files away again."""
    with ExitStack() as undo:
        for draft in sorted(drafts.glob("*")):
            for folder in folders:
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                if not folder.is_dir():
                    raise FlockError(f"cannot write in {folder}: it is not a folder")
                if not os.path.lexists(file := folder / draft.name):
                    undo.callback(_remove_if_there, file)
                    shutil.copyfile(draft, file)
                elif not (file.is_file() and filecmp.cmp(draft, file, shallow=False)):
                    raise FlockError(f"cannot write {file}: another file has that name. Export to another folder")
        yield
        undo.pop_all()


def _stem_of(image: Image) -> str:
    name = bpy.path.basename(image.filepath_raw.replace("\\", "/")) or image.name
    stem = Path(name.replace(UDIM, "").replace("<UVTILE>", "").replace("/", "_")).stem if "." in name else name
    return "".join(letter if letter.isalnum() or letter == "-" else "_" for letter in stem).strip("_") or "image"


def _files_of(image: Image, scratch: Path) -> tuple[str, dict[str, bytes]]:
    """Its suffix, and its bytes by tile. There are none if its file is missing."""
    path = bpy.path.abspath(image.filepath_raw, library=image.library)
    suffix = Path(path).suffix or SUFFIXES.get(image.file_format, f".{image.file_format.lower()}")
    is_tiled = image.source == "TILED"
    if not is_tiled and (image.is_dirty or image.source == "GENERATED"):
        return _encoded(image, scratch)
    if image.packed_files:
        return suffix, {str(file.tile_number) * is_tiled: file.packed_file.data for file in image.packed_files}
    files = {str(tile.number) * is_tiled: Path(_of_tile(path, tile.number)) for tile in image.tiles}
    return suffix, {tile: file.read_bytes() for tile, file in files.items() if file.is_file()}


def _of_tile(path: str, number: int) -> str:
    row, column = divmod(number - 1001, 10)
    return path.replace(UDIM, str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")


def _encoded(image: Any, scratch: Path) -> tuple[str, dict[str, bytes]]:
    """Saving the image itself would mark the artist's painting as saved."""
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    with PendingData() as pending:
        copy: Any = pending.add(bpy.data.images.new("Flock", *image.size, alpha=True, float_buffer=image.is_float))
        copy.pixels.foreach_set(pixels)
        copy.file_format, suffix = ("OPEN_EXR", ".exr") if image.is_float else ("PNG", ".png")
        copy.save(filepath=str(file := scratch / f".unsaved{suffix}"))
    return suffix, {"": file.read_bytes()}


def _free_name(stem: str, suffix: str, files: dict[str, bytes], folders: list[Path]) -> str:
    def is_free(name: str, content: bytes) -> bool:
        # Whatever its case, since the files may go to a drive that ignores it.
        namesakes = (file for file in present if file.name.casefold() == name.casefold())
        return all(file.is_file() and file.read_bytes() == content for file in namesakes)

    present = [file for folder in folders if folder.is_dir() for file in folder.iterdir()]
    names = (stem + f"_{number}" * (number > 1) + f".{UDIM}" * ("" not in files) + suffix for number in count(1))
    return next(name for name in names if all(is_free(name.replace(UDIM, tile), files[tile]) for tile in files))


def _loaded_like(image: Image, path: Path, pending: PendingData) -> Image:
    copy = pending.add(bpy.data.images.new(path.name, 1, 1, tiled=image.source == "TILED"))
    for tile in image.tiles if image.source == "TILED" else ():
        if not copy.tiles.get(tile.number):
            copy.tiles.new(tile.number)
    copy.source = "TILED" if image.source == "TILED" else "FILE"
    copy.filepath, copy.alpha_mode = str(path), image.alpha_mode
    copy.colorspace_settings.name = image.colorspace_settings.name
    return copy


def _remove_if_there(file: Path) -> None:
    if file.exists():
        file.unlink()
