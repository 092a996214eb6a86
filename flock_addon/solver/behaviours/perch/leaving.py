"""When each boid that sits wants to go."""

import numpy as np

from ....spatial.vectors import length
from ...clock import STEPS_PER_SECOND
from ...rng import Rng
from ...state import Boids
from .spots import Spots
from .state import PerchState

WAVE_SPEED = 15  # m/s at which taking off spreads over a perch
LONGEST_WAVE = 1.5  # seconds: over a larger perch it spreads faster
REACTION_SECONDS = 0.6  # the most by which a boid is later than that wave


def on_cue(boids: Boids, state: PerchState, who: np.ndarray, spots: Spots, steps_since: float, rng: Rng) -> np.ndarray:
    """Which of these have gone, so long after the Take Off frame. The first goes on that frame."""
    first = spots.points[:, :1] if len(spots) else spots.centre
    wave = length(state.seat[:, who] - first) / max(WAVE_SPEED, 2 * spots.extent / LONGEST_WAVE)
    lag = (wave + REACTION_SECONDS * rng.uniform(boids.ids[who], "reaction")[0]) * STEPS_PER_SECOND
    return (lag <= steps_since) | ((lag == lag.min(initial=np.inf)) & (steps_since < 1))


def have_stayed(boids: Boids, state: PerchState, who: np.ndarray, seconds: float, step: int) -> np.ndarray:
    """Those of them whose Time to Stay is up."""
    return who[step - state.since[who] > seconds * STEPS_PER_SECOND * (0.6 + 0.8 * boids.randoms[0, who])]
