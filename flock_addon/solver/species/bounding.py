"""Flying in bounds: a push upwards, and then a fall."""

from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import GRAVITY, ramp
from ..clock import STEP
from ..collision.colliders import safe_distance
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import View, WeightedRule
from .trait import Surroundings, Trait

FALLING = 0.45  # the share of a bound
FORCE_LAG = 0.014  # seconds


@dataclass(slots=True)
class BoundingState(Attributes):
    phase: np.ndarray = attribute(np.float32, first=np.nan)  # from 0 at the start of a fall to 1
    tempo: np.ndarray = attribute(np.float32, first=1)  # of this bound, as a multiple of the usual rate
    veer: np.ndarray = attribute(np.float32)  # from -1 to 1, to the left
    pull: np.ndarray = attribute(np.float32, 2)  # left and up


BOUNDING = Slot("bounding", BoundingState)


@dataclass
class Bounding(Trait):
    slot = BOUNDING
    rate: float  # bounds a second
    fall: float  # in g
    unevenness: float  # the share by which one bound's rate differs from the usual
    veer: float  # in g: the most by which a bound pulls to one side

    def rules(self) -> list[WeightedRule]:
        return [(None, self._bounding)]

    def _bounding(self, view: View) -> np.ndarray:
        left, up = view.boids[BOUNDING].pull
        left = left * (0.4 + 0.6 * view.freedom)
        # The applied force lags a quick turn, which would add speed. This cancels that.
        drag = (left * left + up * up) * (FORCE_LAG / view.boids.cruise)
        return view.left * left + view.up * up - view.heading * drag

    def update(self, boids: Boids, surroundings: Surroundings) -> BoundingState:
        state = boids[BOUNDING]
        # A newborn flies level, so it starts at the top of a bound or at the bottom.
        phase = np.where(np.isnan(state.phase), (FALLING + (boids.randoms[0] < 0.5)) / 2, state.phase).astype(
            np.float32
        )
        stride = state.tempo * (self.rate * STEP)
        # Taken from the change of climb, so that the pulls of a whole bound add up to nothing.
        rise = (_climb((phase + stride) % 1) - _climb(phase)) * self.fall / stride
        pull = (
            np.array([state.veer * (self.veer * self.flock.restlessness * surroundings.weights["wander"]), rise])
            * GRAVITY
        )
        if surroundings.proximity is not None:
            pull *= ramp(surroundings.proximity.distance / safe_distance(self.flock) - 0.5)
        is_top = np.isnan(state.phase) | ((phase <= FALLING / 2) & (phase + stride > FALLING / 2))
        tempo, veer = surroundings.rng.signed(boids.ids, f"bound {surroundings.step}", 2)
        tempo, veer = np.where(is_top, [1 + self.unevenness * tempo, veer * np.abs(veer)], [state.tempo, state.veer])
        return BoundingState((phase + stride) % 1, tempo, veer, pull)


def _climb(phase: np.ndarray) -> np.ndarray:
    """In the speed that a fall as long as a whole bound would give."""
    return np.maximum(-phase, (phase - 1) * (FALLING / (1 - FALLING)))
