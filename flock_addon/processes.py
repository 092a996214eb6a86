"""Calls run in other processes, which all share one large first argument.

`multiprocessing` would run the user's script again in each worker, and keeps threads that Blender forbids. So calls and
results are files in a scratch folder, which the parent can look for without blocking.
"""

import json
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from .errors import FlockError
from .files import cause_of
from .memory import running_out_explained
from .parallel import using_threads
from .resumable_task import Job, Result
from .shot.keyed import LazyShapes

WORKER_BYTES, BYTES_PER_TRIANGLE = 150_000_000, 1500  # Python and numpy; a prepared set
POLL_SECONDS = 0.005
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
PACKAGE = __name__.removesuffix(".processes")


class NoPython(FlockError):
    """No worker can start, as in a program that embeds Python."""


class Workers(ExitStack):
    """Leaving the `with` block ends them at once, and so does the end of this process."""

    def __init__(self, shared: object, count: int) -> None:
        super().__init__()
        self._shared, self._count, self._sent = shared, count, 0
        self._has_python = True
        self.processes: list[subprocess.Popen[bytes]] = []
        with _disk_explained():
            self._folder = Path(
                self.enter_context(tempfile.TemporaryDirectory("", "flock-", ignore_cleanup_errors=True))
            )

    def running(self, function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> Job[list[Result]]:
        """`function(shared, *call)` for each call. The function must be one of this package.

        If no worker can start, the calls run in this process.
        """
        if self._has_python:
            try:
                return (yield from self.running_apart(function, calls))
            except NoPython:
                self._has_python = False
        results = []
        for done, call in enumerate(calls):
            yield done / len(calls)
            with running_out_explained():
                results.append(function(self._shared, *call))
        yield 1.0
        return results

    def running_apart(self, function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> Job[list[Result]]:
        """Only in workers."""
        # An embedded Python may name its host, which must not be opened a second time.
        if not Path(sys.executable or "").name.lower().startswith("python"):
            raise NoPython
        numbers = range(self._sent, self._sent + len(calls))
        self._sent = numbers.stop
        with _disk_explained():
            if not self.processes:
                (self._folder / "path.json").write_text(json.dumps(list(map(str, sys.path))))
                _write(self._shared, self._folder / "shared")
            for number, call in zip(numbers, calls, strict=True):
                _write((function, call), self._folder / f"{number}.call")
        while len(self.processes) < min(self._count, len(calls)):
            self._start()
        for process in self.processes:
            with suppress(OSError):  # one that has died is found below
                process.stdin.write(f"{numbers.start} {numbers.stop}\n".encode())  # type: ignore[union-attr]
        results: dict[int, Result] = {}
        while len(results) < len(calls):
            time.sleep(POLL_SECONDS)
            self._require_all_alive()
            done = (self._folder / f"{number}.done" for number in numbers if number not in results)
            results |= {int(path.stem): _taken(path.with_suffix(".result")) for path in done if path.exists()}
            yield len(results) / len(calls)
        return [results[number] for number in numbers]

    def _start(self) -> None:
        flags = ["-P", *["-E"] * sys.flags.ignore_environment]
        try:
            process = subprocess.Popen(
                [sys.executable, *flags, Path(__file__).with_name("worker.py"), self._folder, PACKAGE],
                bufsize=0,
                stdin=subprocess.PIPE,
                # Not to a file: on Windows, a worker that is killed as it starts can leave that open for good.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | ONE_THREAD,
                # Ctrl-C is for the parent alone, and Windows must open no console.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise NoPython from error
        self.processes.append(self.enter_context(process))
        self.callback(process.kill)

    def _require_all_alive(self) -> None:
        for process in self.processes:
            if process.poll() is not None:
                if process.returncode >= 0 and not (self._folder / "started").exists():  # and not by a signal
                    raise NoPython
                said = "".join(path.read_text("utf-8") for path in self._folder.glob("*.error")).strip()
                cause = said or f"exit code {process.returncode}, as when memory runs out"
                raise FlockError(f"A process that was flying takes stopped: {cause}")


@contextmanager
def _disk_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FlockError(f"cannot write in {tempfile.gettempdir()}: {cause_of(error)}") from error


def _write(value: object, path: Path) -> None:
    """Shapes that are too many to hold go to files of their own."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if not isinstance(item, LazyShapes):
                return NotImplemented
            with (rows := path.with_name(f"{id(item)}.shapes")).open("wb") as file:
                file.writelines(item[at].tobytes() for at in range(len(item)))
            return _stored_shapes, (rows, item[0].dtype, item.shape, item.reach, item.digest)

    with path.open("wb") as file:
        Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)


def _stored_shapes(path: Path, dtype: np.dtype, shape: tuple[int, int, int], reach: float, digest: str) -> LazyShapes:
    rows = np.memmap(path, dtype, "r", shape=shape)
    return LazyShapes(shape, lambda at: np.array(rows[at]), reach, digest)


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def _taken(path: Path) -> Any:
    result = _read(path)
    with suppress(OSError):  # a virus scanner may hold it
        path.unlink()
    if isinstance(result, FlockError):
        raise result
    return result


def serve(folder: Path) -> None:
    """A worker's life. Each is told of every call, and runs those that it is the first to claim."""
    (folder / "started").mkdir(exist_ok=True)
    batches: queue.SimpleQueue[range] = queue.SimpleQueue()
    orders = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Windows can hang loading a library while standard input is read

    def listen() -> None:
        for line in orders:
            batches.put(range(*map(int, line.split())))
        shutil.rmtree(folder, ignore_errors=True)  # the parent is gone
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        _run_calls(folder, batches)
    except Exception:
        (folder / f"{os.getpid()}.error").write_text(traceback.format_exc(), "utf-8")
        os._exit(1)


def _run_calls(folder: Path, batches: queue.SimpleQueue[range]) -> None:
    shared = _read(folder / "shared")
    while True:
        for number in batches.get():
            try:
                (folder / f"{number}.claimed").mkdir()
            except FileExistsError:
                continue
            function, call = _read(folder / f"{number}.call")
            try:
                with using_threads(1), running_out_explained(), _disk_explained():
                    _write(function(shared, *call), folder / f"{number}.result")
            except FlockError as error:
                _write(error, folder / f"{number}.result")
            (folder / f"{number}.done").mkdir()  # not a rename, during which Windows refuses to open the file
