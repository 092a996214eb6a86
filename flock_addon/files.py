"""Writing a file so that a failure leaves the old one."""

import os
import tempfile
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
        with tempfile.TemporaryDirectory(prefix=".flock-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise FlockError(f"cannot write {path}: {error.strerror}") from error
