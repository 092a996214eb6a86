"""What all traits share."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ..clock import STEP
from ..collision.colliders import Proximity
from ..perception.cell_averages import cell_means, cells_of
from ..perception.neighbours import LOOK_STEPS
from ..rng import Rng
from ..state import Attributes, Boids, Slot
from ..steering.contract import SteeringTarget
from ..steering.view import WeightedRule
from ..volumes.bounds import Bounds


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
    """A subclass declares its parameters as fields. A species gives their values under the name of its `slot`."""

    slot: ClassVar[Slot]
    flock: Flock

    def update(self, boids: Boids, surroundings: Surroundings) -> Attributes | None:
        """Its new state, if that has changed."""
        raise NotImplementedError

    def rules(self) -> list[WeightedRule]:
        return []

    def slow_rules(self) -> list[WeightedRule]:
        """Those that need not be computed on every step."""
        return []


def cell_averages(surroundings: Surroundings, width: float, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offset to the middle of the boids in each boid's cell, in cell widths, and their mean values."""
    cell, inside = cells_of(surroundings.points, width, surroundings.rng, surroundings.step)
    means = cell_means(cell, (*inside, *values))
    return means[:3] - inside, means[3:]
