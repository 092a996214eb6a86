"""What the commands share."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from ..errors import FlockError
from ..shot.model import Shot
from ..take import Job, Result, finish
from ..tuning.variations import flock_index

BAR_WIDTH = 40


def finish_with_bar(job: Job[Result]) -> Result:
    if not sys.stderr.isatty():
        return finish(job)
    try:
        return finish(job, _draw_bar)
    finally:
        print("\r" + " " * (BAR_WIDTH + 8), end="\r", file=sys.stderr)


def _draw_bar(share: float) -> None:
    print(f"\r[{'#' * round(share * BAR_WIDTH):<{BAR_WIDTH}}] {share:4.0%}", end="", file=sys.stderr, flush=True)


def require_other_file(output: Path, inputs: Sequence[Path], what: str = "the shot file") -> None:
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise FlockError(f"{output} is {what} itself; choose another output")


def declare_search(parser: ArgumentParser) -> None:
    parser.add_argument("--pin", action="append", default=[], metavar="SETTING", help="leave this setting as it is")
    parser.add_argument("--flock", default="0", help="the flock to change, by name or number; by default 0, the first")
    parser.add_argument("--workers", type=int, metavar="N", help="processes; any number gives the same result")


def listed(arguments: list[str]) -> list[str]:
    """An option may be repeated, or hold several items with commas between."""
    return [item.strip() for argument in arguments for item in argument.split(",") if item.strip()]


def chosen_flock(shot: Shot, text: str) -> int:
    is_number = text.isdecimal() and text not in [flock.name for flock in shot.flocks]
    return flock_index(shot, int(text) if is_number else text)
