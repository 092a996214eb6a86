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

    def update(self, boids: Boids, survey: Surroundings) -> Attributes | None:
        """Its new state, if that has changed."""
        raise NotImplementedError

    def rules(self) -> list[WeightedRule]:
        return []

    def slow_rules(self) -> list[WeightedRule]:
        """Those that need not be heard on every step."""
        return []

    def restraint(self, boids: Boids) -> float:
        """1, or a little less in a very large flock, which sharp turns and a hard squeeze would crush."""
        return min(800 / len(boids), 1) ** 0.07


def throng(survey: Surroundings, width: float, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offset to the middle of each boid's throng, in widths, and that throng's mean values."""
    cell, inside = cells_of(survey.points, width, survey.rng, survey.step)
    means = cell_means(cell, (*inside, *values))
    return means[:3] - inside, means[3:]
