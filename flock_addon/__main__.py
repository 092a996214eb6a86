"""The command line."""

import argparse
import sys
from pathlib import Path

from .errors import FlockError
from .shot.file import load_shot
from .solver.workers import using_threads
from .take import finish, flying_to_file

BAR_WIDTH = 40


def main() -> int:
    parser = argparse.ArgumentParser(prog="flock", description="Flies flocks outside Blender.")
    commands = parser.add_subparsers(dest="command", required=True)
    simulate = commands.add_parser("simulate", help="fly a shot file and write a flight file")
    simulate.add_argument("shot", type=Path, metavar="SHOT.json")
    simulate.add_argument("-o", "--output", type=Path, required=True, metavar="FLIGHT.npz")
    simulate.add_argument("--threads", type=int, metavar="N", help="worker threads; any number gives the same take")
    arguments = parser.parse_args()
    try:
        _simulate(arguments.shot, arguments.output, arguments.threads)
    except FlockError as error:
        print(f"flock: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("flock: cancelled; nothing was written", file=sys.stderr)
        return 130
    return 0


def _simulate(shot_path: Path, output: Path, threads: int | None) -> None:
    shot = load_shot(shot_path)
    if output.exists() and output.samefile(shot_path):
        raise FlockError(f"{output} is the shot file itself; choose another output")
    on_terminal = sys.stderr.isatty()
    try:
        with using_threads(threads):
            warnings = finish(flying_to_file(shot, output), _draw_bar if on_terminal else None)
    finally:
        if on_terminal:
            print("\r" + " " * (BAR_WIDTH + 8), end="\r", file=sys.stderr)
    for warning in warnings:
        print(f"flock: warning: {warning}", file=sys.stderr)
    print(f"Wrote {output}: {shot.boid_count:,} boids, {shot.frame_count:,} frames")


def _draw_bar(share: float) -> None:
    print(f"\r[{'#' * round(share * BAR_WIDTH):<{BAR_WIDTH}}] {share:4.0%}", end="", file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
