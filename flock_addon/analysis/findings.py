"""All that a report says of each flock."""

from dataclasses import dataclass

from ..flight.arrays import Flight
from ..shot.flocks import Flock
from ..shot.model import Shot
from .measures import Arrivals, NearMisses, Series, arrivals, crossings, near_misses, peak_pull, series
from .overrides import overrides_in_words


@dataclass(frozen=True)
class Findings:
    label: str
    flock: Flock
    series: Series
    peak_pull: tuple[float, int] | None
    arrivals: Arrivals
    near_misses: NearMisses
    crossings: int | None
    overrides: list[str]


def findings_of(shot: Shot, flight: Flight) -> list[Findings]:
    arrived, missed, crossed = arrivals(shot, flight), near_misses(shot, flight), crossings(shot, flight)
    return [
        Findings(
            label=one_line(flock.name) or f"flocks[{at}]",
            flock=flock,
            series=series(shot, flight, at),
            peak_pull=peak_pull(flight, at),
            arrivals=arrived[at],
            near_misses=missed[at],
            crossings=crossed[at],
            overrides=overrides_in_words(flight, at),
        )
        for at, flock in enumerate(shot.flocks)
    ]


def one_line(text: str) -> str:
    """With line breaks and terminal controls spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
