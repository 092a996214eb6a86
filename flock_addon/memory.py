"""Counting memory before it is spent."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import FlockError

# A container's limit, its use, and the file cache within that use, for control groups of version 2 and of version 1.
CONTROL_GROUPS = (
    ("memory.max", "memory.current", "memory.stat", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat", "total_inactive_file"),
)
SMALL = 20_000_000  # bytes that are not worth asking the system about


def require_memory(needed: float, subject: str, advice: str) -> None:
    if needed > SMALL:
        require_room(needed, free_memory(), "memory", subject, advice)


def require_room(needed: float, free: float, medium: str, subject: str, advice: str) -> None:
    """The subject is a plural, such as "9,000 boids"."""
    if needed > free:
        raise FlockError(
            f"{subject} need {needed / 1e9:,.1f} GB of {medium}, and {max(free, 0) / 1e9:,.1f} GB are free. {advice}"
        )


@contextmanager
def running_out_explained() -> Iterator[None]:
    """For what no count foresaw."""
    try:
        yield
    except MemoryError as error:
        error.__traceback__ = None  # its frames hold the arrays
        raise FlockError(
            "Memory ran out, and nothing was changed. Lower the count or the frames, or use lighter obstacles"
        ) from None


def free_memory() -> float:
    """The bytes that this process may still take."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which begins with its own size
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return status[4]  # ullAvailPageFile
    return min(_limits())


def _limits() -> Iterator[float]:
    import resource

    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, KeyError):  # the rest is Linux's
        system = _figures("/proc/meminfo")
        yield 1024 * (system["MemAvailable"] + system["SwapFree"])
        for kind, used in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit - 1024 * _figures("/proc/self/status")[used]
    for *names, cache in CONTROL_GROUPS:
        most, use, figures = (Path("/sys/fs/cgroup", name) for name in names)
        with suppress(OSError, KeyError, ValueError):  # with no limit, the file says "max"
            yield int(most.read_text()) - int(use.read_text()) + _figures(figures)[cache]


def _figures(path: str | Path) -> dict[str, int]:
    text = Path(path).read_text(errors="replace")
    return {name: int(value) for name, value in re.findall(r"^(\w+):?\s+(\d+)", text, re.MULTILINE)}
