"""Writing a file so that a failure leaves the old one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FlockError

AnyPath = str | os.PathLike[str]


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Gives a draft path in a scratch folder, and moves the draft to `path` once the block has succeeded."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():
            raise FlockError(f"cannot write {path}: it is not a file")
        # Not mkdtemp: on Windows it retries a denied folder for ever, and its owner-only rights stay on the file.
        folder = target.parent / f".flock-{secrets.token_hex(6)}"
        folder.mkdir()
        try:
            draft = folder / target.name
            yield draft
            draft.replace(target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise FlockError(f"cannot write {path}: {error.strerror}") from error
