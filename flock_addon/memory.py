"""Counting memory before it is spent."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import control_groups
from .errors import FlockError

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

    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    yield installed * _share_free_on_macos() if sys.platform == "darwin" else installed
    with suppress(KeyError):  # the rest is Linux's
        system = control_groups.figures(Path("/proc/meminfo"))
        yield 1024 * (system["MemAvailable"] + system["SwapFree"])
        for kind, used in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit - 1024 * control_groups.figures(Path("/proc/self/status"))[used]
    yield from control_groups.memory_left()


def _share_free_on_macos() -> float:
    """As its `memory_pressure` command gives it, which counts what the system can take back."""
    percent, size = ctypes.c_int(100), ctypes.c_size_t(ctypes.sizeof(ctypes.c_int))
    ask = ctypes.CDLL(None).sysctlbyname
    ask(b"kern.memorystatus_level", ctypes.byref(percent), ctypes.byref(size), None, ctypes.c_size_t(0))
    return percent.value / 100
