"""The command line."""

import argparse
import sys
from pathlib import Path
from typing import Literal

from .analysis.findings import findings_of
from .analysis.text import report_text
from .errors import FlockError
from .flight.file import load_flight
from .memory import running_out_explained
from .parallel import using_threads
from .shot.file import load_shot
from .take import finish, flying_to_file

BAR_WIDTH = 40


def main() -> int:
    # A path or a flock's name may hold letters that this terminal or pipe cannot.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    parser = argparse.ArgumentParser(prog="flock", description="Flies and measures flocks outside Blender.")
    commands = parser.add_subparsers(dest="command", required=True)
    simulate = commands.add_parser("simulate", help="fly a shot file and write a flight file")
    simulate.add_argument("shot", type=Path, metavar="SHOT.json")
    simulate.add_argument("-o", "--output", type=Path, required=True, metavar="FLIGHT.npz")
    simulate.add_argument("--threads", type=int, metavar="N", help="worker threads; any number gives the same take")
    report = commands.add_parser("report", help="print a flight's measures")
    report.add_argument("shot", type=Path, metavar="SHOT.json")
    report.add_argument("flight", type=Path, metavar="FLIGHT.npz")
    report.add_argument(
        "--plot", nargs="?", type=Path, const=True, metavar="PICTURE",
        help="also draw trails and measures to a .png, .svg or .pdf; by default FLIGHT.png",
    )  # fmt: skip
    arguments = parser.parse_args()
    try:
        with running_out_explained():
            if arguments.command == "simulate":
                _simulate(arguments.shot, arguments.output, arguments.threads)
            else:
                _report(arguments.shot, arguments.flight, arguments.plot)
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


def _report(shot_path: Path, flight_path: Path, plot: Path | Literal[True] | None) -> None:
    shot = load_shot(shot_path)
    flight = load_flight(flight_path, shot)
    picture = flight_path.with_suffix(".png") if plot is True else plot
    if picture:
        try:
            from .analysis.plot import check_picture_path, save_plot
        except ImportError as error:
            raise FlockError(f"--plot needs matplotlib ({error}); run: pip install matplotlib") from error
        check_picture_path(picture, (shot_path, flight_path))
    findings = findings_of(shot, flight)
    if picture:
        save_plot(shot, flight, findings, flight_path.name, picture)
    print(report_text(shot, flight, findings) + (f"\n\nWrote {picture}" if picture else ""))


def _draw_bar(share: float) -> None:
    print(f"\r[{'#' * round(share * BAR_WIDTH):<{BAR_WIDTH}}] {share:4.0%}", end="", file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
