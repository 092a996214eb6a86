"""Species that never sit for long. They fly to another perch if there is one, or else come back."""

import numpy as np

from ....shot.direction import Perch
from ...clock import STEPS_PER_SECOND
from ...rng import Rng
from ...state import Boids
from ...steering.behaviour import Setup

LEAST_STEPS = 36  # for which one sits
FLUSH_STEPS = 10  # by which the last of a flock goes up after the first
AWAY_SECONDS = 2.5, 5


def flitting_rate(perch: Perch, setup: Setup) -> float:
    """Take-offs a second, for each. Where the artist says when they are down or leave, they stay."""
    is_directed = perch.leave_frame is not None or perch.arrive_frame is not None or perch.stay or setup.shot.loop
    return 0 if is_directed else setup.flock.instincts.flitting * setup.flock.restlessness


def flitting(
    boids: Boids, who: np.ndarray, since: np.ndarray, rate: float, is_together: bool, rng: Rng, key: str, step: int
) -> tuple[np.ndarray, np.ndarray]:
    """Those who go up now, and the step on which each would come back. It happens once in each spell, at any moment."""
    length = max(round(min(STEPS_PER_SECOND / rate, 1e6)), 1)
    lag = boids.randoms[1, who] * (FLUSH_STEPS if is_together else length)
    spell, tick = np.divmod(step - lag.astype(np.int64), length)
    stream = 0 if is_together else boids.ids[who].astype(np.int64) * 65537
    moment, away = rng.uniform(stream + spell, f"{key} flitting", 2)
    leaves = (tick == ((0.25 + 0.5 * moment) * length).astype(np.int64)) & (step - since[who] > LEAST_STEPS)
    return who[leaves], step + np.interp(away[leaves], (0, 1), AWAY_SECONDS) * STEPS_PER_SECOND
