"""Work in blocks that fit the processor's cache, on threads that end before the call returns."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

from . import control_groups

Job = TypeVar("Job")
Result = TypeVar("Result")


def core_count() -> int:
    """Those that this process may use."""
    counts = [os.cpu_count() or 1, *control_groups.cores_allowed()]
    if sys.platform == "win32":
        allowed, present, this_process = ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_void_p(-1)
        ctypes.windll.kernel32.GetProcessAffinityMask(this_process, ctypes.byref(allowed), ctypes.byref(present))
        counts.append(allowed.value.bit_count())  # 0 if it spans several groups of processors
    elif hasattr(os, "sched_getaffinity"):
        counts.append(len(os.sched_getaffinity(0)))
    return min(filter(None, counts))


USUAL_THREADS = min(core_count(), 16)
FEW_THREADS, JOBS_PER_THREAD = 4, 2  # more than a few mostly wait for the interpreter lock, unless each has much to do
BUFFER_ITEMS = 512
_threads = ContextVar("threads", default=USUAL_THREADS)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    token = _threads.set(count or _threads.get())
    try:
        yield
    finally:
        _threads.reset(token)


@contextmanager
def small_buffers() -> Iterator[None]:
    """numpy copies a broadcast operand whose rows are shorter than its buffer, which costs more than it saves."""
    usual = np.setbufsize(BUFFER_ITEMS)
    try:
        yield
    finally:
        np.setbufsize(usual)


def thread_count() -> int:
    return _threads.get()


def blocks(count: int, most: int) -> list[slice]:
    """Even blocks that depend on the count alone, so the number of threads cannot change a result."""
    pieces = -(-count // most)
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def run_all(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    threads = min(thread_count(), len(jobs), max(FEW_THREADS, len(jobs) // JOBS_PER_THREAD))
    if threads < 2:
        return [work(job) for job in jobs]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, jobs))
