"""change a flock's settings so that its flight has the wanted measures"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis.findings import one_line
from ..analysis.reference import reference_of
from ..analysis.tracks.sources import files_of
from ..errors import FlockError
from ..files import replacing
from ..shot.file import load_data, parse_shot, write_data
from ..shot.kinds import Number, refuse
from ..tuning.batch import Subject
from ..tuning.like import wish_from
from ..tuning.search import tuning
from ..tuning.text import tuned_text
from ..tuning.variations import varied_data
from ..tuning.wishes import MEASURES, Measures, measure_name
from .terminal import chosen_flock, declare_search, finish_with_bar, listed, require_other_file


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("shot", type=Path, nargs="?", metavar="SHOT.json")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="TUNED.json")
    parser.add_argument(
        "--want", action="append", default=[], metavar="MEASURE=VALUE",
        help=f"one of {', '.join(MEASURES)}; with no value, it is taken from --like",
    )  # fmt: skip
    parser.add_argument(
        "--like",
        type=Path,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="take speed, spacing and polarisation from a flight file, from tracking files or from their folder",
    )
    parser.add_argument("--fps", type=float, help="the frame rate of tracks that count frames")
    parser.add_argument("--scale", type=float, metavar="METRES", help="the length of one unit of the tracks")
    declare_search(parser)


def run(arguments: Namespace) -> None:
    if not arguments.shot:
        # In `--like bats.csv shot.json`, the option takes the shot too.
        shots = [path for path in arguments.like or [] if path.suffix.lower() == ".json"] or (arguments.like or [])[1:]
        if not shots:
            raise FlockError("give the shot file, as in flock tune SHOT.json --like TRACKS.csv -o TUNED.json")
        arguments.shot = shots[-1]
        arguments.like.remove(arguments.shot)
    data = load_data(arguments.shot)
    shot = parse_shot(data)
    index = chosen_flock(shot, arguments.flock)
    require_other_file(arguments.output, [arguments.shot])
    job = tuning(
        Subject(shot, index), _wish(arguments, shot.flocks[index].count), listed(arguments.pin), arguments.workers
    )
    with replacing(arguments.output) as draft:
        tuned = finish_with_bar(job)
        write_data(varied_data(data, index, tuned.changes), draft)
    print(f"{tuned_text(tuned, shot.flocks[index])}\n\nWrote {arguments.output}")


def _wish(arguments: Namespace, count: int) -> Measures:
    texts: dict[str, str] = {}
    for name, _, text in (item.partition("=") for item in arguments.want):
        if (name := measure_name(name)) in texts:
            raise FlockError(f"--want: {name} is given twice")
        texts[name] = text.strip()
    given = {name: _value(name, text, count) for name, text in texts.items() if text or not arguments.like}
    if not arguments.like:
        if not given:
            raise FlockError("say what is wanted, as in --want spacing=1.4, or --like FLIGHT.npz")
        return given
    reference = reference_of(arguments.like, arguments.fps, arguments.scale)
    require_other_file(arguments.output, files_of(arguments.like), "the --like file")
    wish = wish_from(reference, also=tuple(texts.keys() - given), but=tuple(given)) | given
    print(*map(one_line, reference.notes), "", sep="\n", flush=True)
    return wish


def _value(name: str, text: str, count: int) -> float:
    is_share = text.endswith("%") and MEASURES[name].scale == "count"
    try:
        value = float(text[:-1] if is_share else text)
    except ValueError:
        raise refuse(name, MEASURES[name].kind.describe(), text) from None
    return round(Number(0, 100, "%").read(value, name) * count / 100) if is_share else value
