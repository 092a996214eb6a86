"""Long work that can be put down and taken up again, so that a window stays alive without a thread."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

Result = TypeVar("Result")
Job = Generator[float, None, Result]  # yields the share done, so that its caller can show it or stop
Work = Generator[None, None, Result]  # yields every few milliseconds

_deadline = ContextVar("deadline", default=math.inf)


class Unfinished(Exception):
    """The work so far is kept; ask again."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Inside, a task that takes longer raises Unfinished."""
    token = _deadline.set(time.perf_counter() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


class ResumableTask(Generic[Result]):
    def __init__(self, begin: Callable[[], Work[Result]]) -> None:
        self._begin: Callable[[], Work[Result]] | None = begin
        self._work: Work[Result] | None = None

    def result(self) -> Result:
        while self._begin:
            work, self._work = self._work or self._begin(), None  # work that fails is begun again
            try:
                next(work)
            except StopIteration as stop:
                self._result: Result = stop.value
                self._begin = None
            else:
                self._work = work
                if time.perf_counter() > _deadline.get():
                    raise Unfinished
        return self._result


def done(work: Work[Result]) -> Result:
    """Without a pause."""
    with time_limit(math.inf):
        return ResumableTask(lambda: work).result()
