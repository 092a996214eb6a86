"""The settings that a search may change, as one vector. A gene is the logarithm of a factor on the shot's own value."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..shot.model import Shot
from ..shot.species import SPECIES
from ..shot.traits import own_traits
from .variations import SETTINGS, Variation, full_name, value_of

DIGITS = 3  # so few pass through a Blender property unchanged, and so give the very same take


class Gene(NamedTuple):
    spread: float  # of a random change, against the other genes'
    low: float = 0
    high: float = math.inf  # a search stays within these, and within the setting's own range
    offset: float = 0  # added before the factor and taken off after it, so that a value can reach and leave 0


# The animal's size and its limits are the artist's. Each new speed would prepare the set anew, so none is random.
GENES = {
    "speed": Gene(0),
    "spacing": Gene(0.55, 1.3),
    "roam": Gene(0.5, 0.01),
    "restlessness": Gene(0.7, offset=0.2),
    "agility": Gene(0.5),
    "neighbours": Gene(0.5, 3, 16),
    "view_distance": Gene(0.3, 8),
    "weights.separation": Gene(0.7, 0.3, 5, 0.1),
    "weights.alignment": Gene(1, 0, 5, 0.03),
    "weights.cohesion": Gene(1, 0, 8, 0.1),
    "weights.wander": Gene(1, 0, 10, 0.1),
    "weights.goal": Gene(0.5, 0.3, 4),
    "weights.obstacle": Gene(0.3, 0.7, 3),
}
TRAIT = Gene(0.7, offset=0.1)
TUNABLE = (*GENES, *(name for name in SETTINGS if name.startswith("traits.")))


class Genes:
    def __init__(self, shot: Shot, index: int, pinned: Iterable[str] = ()) -> None:
        flock = shot.flocks[index]
        genes = GENES | {f"traits.{name}": TRAIT for name in own_traits(SPECIES[flock.species])}
        idle = {"weights.goal": not shot.goals, "weights.obstacle": not shot.obstacles, "roam": not flock.roam}
        idle["roam"] |= any(volume.acts_on(flock.name) for volume in shot.volumes)
        left_alone = {*map(full_name, pinned), *(name for name, is_idle in idle.items() if is_idle)}
        self._genes = {name: gene for name, gene in genes.items() if name not in left_alone}
        self.names = list(self._genes)
        self.start_values = {name: value_of(flock, name) for name in self.names}
        self.spread = np.array([gene.spread for gene in self._genes.values()])
        ends = [[self._gene_for(name, end) for end in self._range(name)] for name in self.names]
        low, high = np.reshape(ends, (-1, 2)).T
        self._low, self._high = np.minimum(low, 0), np.maximum(high, 0)

    def clipped(self, vector: np.ndarray) -> np.ndarray:
        return np.clip(vector, self._low, self._high)

    def direction(self, shares: Mapping[str, float]) -> np.ndarray:
        return np.array([shares.get(name, 0.0) for name in self.names])

    def variation(self, vector: np.ndarray) -> Variation:
        """Only the settings that change."""
        genes = zip(self.names, self.clipped(vector).tolist(), strict=True)
        values = {name: self._value(name, gene) for name, gene in genes if abs(gene) > 1e-3}
        return {name: value for name, value in values.items() if value != self.start_values[name]}

    def vector(self, variation: Variation) -> np.ndarray:
        return np.array(
            [self._gene_for(name, _size(variation.get(name, self.start_values[name]))) for name in self.names]
        )

    def _range(self, name: str) -> tuple[float, float]:
        kind, gene = _number(name), self._genes[name]
        return max(kind.low, gene.low), min(kind.high, gene.high)

    def _offset(self, name: str) -> float:
        """A key of 0 is a cue, and must stay 0."""
        return 0 if isinstance(self.start_values[name], dict) else self._genes[name].offset

    def _gene_for(self, name: str, value: float) -> float:
        offset = self._offset(name)
        return math.log(max(value + offset, 1e-3) / max(_size(self.start_values[name]) + offset, 1e-3))

    def _value(self, name: str, gene: float) -> Any:
        kind, offset, start = _number(name), self._offset(name), self.start_values[name]

        def scaled(value: float) -> float:
            value = min(max(kind.low, round((value + offset) * math.exp(gene) - offset, 6)), kind.high)
            return round(value) if kind.whole else float(f"{value:.{DIGITS}g}")

        return {frame: scaled(value) for frame, value in start.items()} if isinstance(start, dict) else scaled(start)


def _number(name: str) -> Any:
    kind = SETTINGS[name].kind
    return getattr(kind, "inner", kind)


def _size(value: Any) -> float:
    return max(value.values()) if isinstance(value, dict) else value
