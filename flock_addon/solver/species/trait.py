"""What all traits share."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ..bounds import Bounds
from ..clock import STEP
from ..collision.colliders import Proximity
from ..discovery import classes_with
from ..perception import LOOK_STEPS
from ..rng import Rng
from ..state import Attributes, Boids, Slot
from ..steering import SteeringTarget
from ..view import WeightedRule

CELL_PLACES = np.array([[1], [16], [256]])  # 16 a side, repeating: far cells that share a place only blur each other


class Surroundings(NamedTuple):
    """The world on one step."""

    step: int
    points: np.ndarray  # positions from the flock's origin
    origin: np.ndarray
    rng: Rng
    weights: dict[str, float]
    bounds: Bounds | None
    proximity: Proximity | None
    target: SteeringTarget | None

    @property
    def seconds(self) -> float:
        return self.step * STEP

    @property
    def is_look(self) -> bool:
        return self.step % LOOK_STEPS == 0


@dataclass
class Trait:
    """A subclass declares its parameters as fields. A species gives their values under the trait's `name`."""

    name: ClassVar[str]
    slot: ClassVar[Slot]
    flock: Flock

    def update(self, boids: Boids, survey: Surroundings) -> Attributes | None:
        """Its new state, if that has changed."""
        raise NotImplementedError

    def rules(self) -> list[WeightedRule]:
        raise NotImplementedError

    def restraint(self, boids: Boids) -> float:
        """1, or a little less in a very large flock, which sharp turns and a hard squeeze would crush."""
        return min(2000 / len(boids), 1) ** 0.09


def traits_of(flock: Flock) -> list[Trait]:
    kinds = {kind.name: kind for kind in classes_with("name", __package__)}
    return [kinds[name](flock, **values) for name, values in flock.trait_parameters.items()]


def throng(survey: Surroundings, width: float, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those round a boid who are too many to tell apart: the offset to their middle, in widths, and their mean values.

    They are those who share its cell. The cells shift at each look, so that none leaves a mark on the flock.
    """
    shift = survey.rng.uniform(np.zeros(1, np.int32), f"throng {survey.step}", 3)
    scaled = survey.points * np.float32(1 / width) + shift
    corner = np.floor(scaled)
    cell, inside = ((corner.astype(np.intp) & 15) * CELL_PLACES).sum(axis=0), scaled - corner
    totals = np.array([np.bincount(cell, row) for row in (*inside, *values)])
    means = (totals / np.maximum(np.bincount(cell), 1)).astype(np.float32).take(cell, axis=1)
    return means[:3] - inside, means[3:]
