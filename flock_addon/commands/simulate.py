"""fly a shot file and write a flight file"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..parallel import using_threads
from ..shot.file import load_shot
from ..take import flying_to_file
from .terminal import finish_with_bar, require_other_file


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("shot", type=Path, metavar="SHOT.json")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FLIGHT.npz")
    parser.add_argument("--threads", type=int, metavar="N", help="worker threads; any number gives the same take")


def run(arguments: Namespace) -> None:
    shot = load_shot(arguments.shot)
    require_other_file(arguments.output, [arguments.shot])
    with using_threads(arguments.threads):
        warnings = finish_with_bar(flying_to_file(shot, arguments.output))
    for warning in warnings:
        print(f"flock: warning: {warning}", file=sys.stderr)
    print(f"Wrote {arguments.output}: {shot.boid_count:,} boids, {shot.frame_count:,} frames")
