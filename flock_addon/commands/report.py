"""print a flight's measures"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis.findings import findings_of
from ..analysis.text import report_text
from ..errors import FlockError
from ..flight.file import load_flight
from ..shot.file import load_shot


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("shot", type=Path, metavar="SHOT.json")
    parser.add_argument("flight", type=Path, metavar="FLIGHT.npz")
    parser.add_argument(
        "--plot", nargs="?", type=Path, const=True, metavar="PICTURE",
        help="also draw trails and measures to a .png, .svg or .pdf; by default FLIGHT.png",
    )  # fmt: skip


def run(arguments: Namespace) -> None:
    shot = load_shot(arguments.shot)
    flight = load_flight(arguments.flight, shot)
    picture = arguments.flight.with_suffix(".png") if arguments.plot is True else arguments.plot
    if picture:
        try:
            from ..analysis.plot import check_picture_path, save_plot
        except ImportError as error:
            raise FlockError(f"--plot needs matplotlib ({error}); run: pip install matplotlib") from error
        check_picture_path(picture, (arguments.shot, arguments.flight))
    findings = findings_of(shot, flight)
    if picture:
        save_plot(shot, flight, findings, arguments.flight.name, picture)
    print(report_text(shot, flight, findings) + (f"\n\nWrote {picture}" if picture else ""))
