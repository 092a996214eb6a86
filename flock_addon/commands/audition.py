"""fly several takes and draw them side by side"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ..errors import FlockError
from ..files import replacing
from ..shot.file import load_data, load_shot, parse_shot, write_data
from ..shot.kinds import Number
from ..tuning.auditions import USUAL_TAKES, USUAL_VARIETY, auditioning, next_round
from ..tuning.batch import Subject
from ..tuning.variations import variation_between, varied_data
from .terminal import chosen_flock, declare_search, finish_with_bar, listed, require_other_file


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("shots", type=Path, nargs="+", metavar="SHOT.json", help="a shot, or favourites to breed from")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="ROUND.png",
        help="a .png, .svg or .pdf; each take is written beside it, as ROUND_1.json and so on",
    )  # fmt: skip
    parser.add_argument("--takes", type=int, default=USUAL_TAKES, metavar="N", help="2 to 9; by default %(default)s")
    parser.add_argument(
        "--variety",
        type=float,
        default=USUAL_VARIETY,
        help="0 changes only the seed, and 1 is bold; by default %(default)s",
    )
    parser.add_argument("--frame", type=int, help="the frame to draw; by default a late one with most boids in it")
    declare_search(parser)


def run(arguments: Namespace) -> None:
    try:
        from ..analysis.plot import check_picture_path
        from ..tuning.sheet import save_sheet
    except ImportError as error:
        raise FlockError(f"audition needs matplotlib ({error}); run: pip install matplotlib") from error
    data, picture = load_data(arguments.shots[0]), arguments.output
    shot = parse_shot(data)
    subject = Subject(shot, chosen_flock(shot, arguments.flock))
    favourites = [variation_between(shot, load_shot(path), subject.index, str(path)) for path in arguments.shots]
    variations = next_round(subject, favourites, arguments.takes, arguments.variety, listed(arguments.pin))
    if arguments.frame is not None:
        Number(shot.frame_start, shot.frame_end, whole=True).read(arguments.frame, "--frame")
    check_picture_path(picture, arguments.shots, "-o")
    paths = [picture.with_name(f"{picture.stem}_{at + 1}.json") for at in range(len(variations))]
    for path in paths:
        require_other_file(path, arguments.shots)
    with ExitStack() as stack:
        sheet, *drafts = (stack.enter_context(replacing(path)) for path in (picture, *paths))
        takes = finish_with_bar(auditioning(subject, variations, arguments.workers))
        save_sheet(shot, takes, arguments.frame, sheet)
        for draft, take in zip(drafts, takes, strict=True):
            write_data(varied_data(data, subject.index, take.variation), draft)
    for path, take in zip(paths, takes, strict=True):
        print(f"{path}: {take.caption}")
    print(f"Wrote {picture}")
