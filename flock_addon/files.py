"""Writing a file so that a failure leaves the old one, and success keeps its rights."""

import ctypes
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import FlockError

AnyPath = str | os.PathLike[str]

WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
IN_USE = "another program has it open, or you may not change it. Close it there, or choose another name"


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Gives a draft path in a scratch folder, and moves the draft to `path` once the block has succeeded.

    A symbolic link stays, and the file that it points at is replaced.
    """
    target = Path(os.path.realpath(path))
    try:
        if os.path.lexists(target):
            _require_writable(target)
        # Not mkdtemp: on Windows it retries a denied folder for ever, and its owner-only rights stay on the file.
        folder = target.parent / f".flock-{secrets.token_hex(6)}"
        folder.mkdir()
        try:
            draft = folder / Path(path).name  # a link's own extension picks the format
            yield draft
            (_replace if target.exists() else os.replace)(draft, target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise FlockError(f"cannot write {path}: {cause_of(error)}") from error


def cause_of(error: OSError) -> str:
    """Only the errors that the system raises have a `strerror`."""
    return error.strerror or str(error)


def _require_writable(target: Path) -> None:
    if not target.is_file():
        raise OSError("it is not a file")
    if not target.stat().st_mode & WRITABLE or not os.access(target, os.W_OK):
        raise OSError("it is read-only")


if sys.platform == "win32":

    def _replace(draft: Path, target: Path) -> None:
        # Unlike a rename, this keeps the access list. Some drives cannot do it.
        old = draft.with_suffix(f"{draft.suffix}~")  # without a place for it, a failure can leave a stray file
        if not ctypes.windll.kernel32.ReplaceFileW(str(target), str(draft), str(old), 0, None, None):
            try:
                draft.replace(target)
            except PermissionError as error:
                raise OSError(IN_USE) from error

else:

    def _replace(draft: Path, target: Path) -> None:
        old = target.stat()
        for owner in (-1, old.st_uid):  # a member of the group may set that, and only root the owner
            with suppress(OSError):
                os.chown(draft, owner, old.st_gid)
        with suppress(OSError):  # some drives keep no rights
            shutil.copystat(target, draft)  # with access lists, and also the old time
        draft.touch()
        draft.replace(target)
