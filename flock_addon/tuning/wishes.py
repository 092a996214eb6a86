"""The measures that can be wished for: how near counts as met, and which settings mainly move each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..errors import FlockError
from ..shot.flocks import MAX_BOIDS
from ..shot.kinds import Number, refuse, unknown

Measures = dict[str, float]
SPELLINGS = {"polarization": "polarisation"}


@dataclass(frozen=True)
class Measure:
    label: str
    about: str
    kind: Number
    tolerance: float  # a share of the wanted value if the scale is "ratio", of the flock if "count", and else plain
    scale: Literal["ratio", "share", "count"]
    sensitivity: dict[str, float]  # the change of genes that raises it by about 1 on the scale of `shortfall`
    better: int = 0  # 1 if more than was wanted is as good, and -1 if less is

    def miss(self, wanted: float, reached: float, count: int) -> float:
        """In tolerances, and above 0 for too much."""
        if self.scale == "ratio":
            return math.log(max(reached, 1e-6) / wanted) / math.log1p(self.tolerance)
        excess = (reached - wanted) / (self.tolerance * (count if self.scale == "count" else 1))
        return 0 if excess * self.better > 0 else excess

    def shortfall(self, wanted: float, reached: float, count: int) -> float:
        """On a scale on which its sensitivity is about constant."""
        if self.scale == "share":
            return _log_odds(wanted) - _log_odds(reached)
        return -self.miss(wanted, reached, count) * self.tolerance


def _log_odds(share: float) -> float:
    return math.log((share + 0.01) / (1.01 - share))


FLATTER = {"traits.levelling": 1.5, "traits.sheet_pull": 1.0, "weights.cohesion": 0.3}
MEASURES = {
    "speed": Measure("Speed", "The mean speed", Number(0.01, 1000, "m/s"), 0.1, "ratio", {"speed": 1}),
    "spacing": Measure(
        "Spacing", "The mean distance to the nearest flockmate", Number(0.001, 10_000, "m"), 0.1, "ratio",
        {"spacing": 1.1, "view_distance": 0.6, "roam": 1.0},
    ),
    "polarisation": Measure(
        "Polarisation", "1 when all fly one way, and near 0 in a swarm", Number(0, 1), 0.05, "share",
        {
            "weights.alignment": 0.15, "weights.wander": -0.45, "restlessness": -0.2, "traits.waves_pull": -0.1,
            "roam": 0.2,
        },
    ),
    "shape": Measure("Length Ratio", "The flock's length over its thickness", Number(1, 100), 0.2, "ratio", FLATTER),
    "shape_width": Measure(
        "Width Ratio", "The flock's width over its thickness", Number(1, 100), 0.2, "ratio", FLATTER
    ),
    "levelness": Measure(
        "Levelness", "1 when the flock lies flat, and 0 when it stands on edge", Number(0, 1), 0.1, "share",
        {"traits.levelling": 0.6, "traits.waves_dive": -0.3, "traits.waves_pull": -0.15},
    ),
    "extent": Measure(
        "Extent", "The distance between the two boids furthest apart", Number(0.001, 100_000, "m"), 0.15, "ratio",
        {"spacing": 0.6, "weights.cohesion": -1.0, "roam": 0.8},
    ),
    "arrivals": Measure(
        "Arrivals", "At least so many boids arrive", Number(0, MAX_BOIDS, whole=True), 0.02, "count",
        {"weights.goal": 3.0, "weights.wander": -1.0, "speed": 1.0}, better=1,
    ),
    "near_misses": Measure(
        "Near Misses", "At most so many boids nearly touch a flockmate or an obstacle",
        Number(0, MAX_BOIDS, whole=True), 0.02, "count",
        {"weights.separation": -2.0, "spacing": -1.0, "weights.wander": 1.0, "weights.obstacle": -1.0, "roam": -2.0},
        better=-1,
    ),
}  # fmt: skip


def measure_name(given: str) -> str:
    name = str(given).strip().lower().replace("-", "_").replace(" ", "_")
    if (name := SPELLINGS.get(name, name)) not in MEASURES:
        raise unknown(given, "measure", MEASURES)
    return name


def checked_wish(want: Mapping[str, float]) -> Measures:
    if not isinstance(want, Mapping):
        raise refuse("want", "a dict of measures", want)
    if not want:
        raise FlockError(f"Nothing is wanted; give at least one of {', '.join(MEASURES)}")
    given = {measure_name(name): value for name, value in want.items()}
    return {name: measure.kind.read(given[name], name) for name, measure in MEASURES.items() if name in given}
