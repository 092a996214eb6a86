"""Wishing for the measures of another flight, or of real animals."""

from ..analysis.reference import Paths, Reference, reference_of
from ..errors import FlockError
from .wishes import MEASURES, Measures

USUAL = ("speed", "spacing", "polarisation")  # the others depend on the count and the layout


def measures_like(path: Paths, *, fps: float | None = None, scale: float | None = None) -> Measures:
    """The speed, spacing and polarisation of a flight file's first flock, or of tracks.

    `path` is a file, a list of files or a folder. `fps` is the rate of tracks that count frames, and `scale` the metres
    in one unit of their coordinates.
    """
    return wish_from(reference_of(path, fps, scale))


def wish_from(reference: Reference, also: tuple[str, ...] = (), but: tuple[str, ...] = ()) -> Measures:
    names = [name for name in (*USUAL, *also) if name in also or (name in reference.measures and name not in but)]
    for name in names:
        if name not in reference.measures:
            raise FlockError(f"{name}: cannot be taken from that file; give it a value")
    wish = {name: float(f"{reference.measures[name]:.4g}") for name in names}
    for name, value in wish.items():
        if not (kind := MEASURES[name].kind).low <= value <= kind.high:
            cause = f"its {name} is {value:g} {kind.unit}".rstrip()
            raise FlockError(f"{reference.notes[0]}: {cause}, which no flock has. Check the frame rate and the scale")
    return wish
