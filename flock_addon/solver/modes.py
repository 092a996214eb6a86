"""Each boid's mode of locomotion, and what the modes can do. Index a table with `Boids.mode`."""

import numpy as np

from ..shot.bodies import BODIES, Body
from ..shot.flocks import Flock
from .state import Boids

MODES = BODIES | {"flutterer": Body("Lands, sits or takes off", can_strafe=True)}
FLUTTERING = list(MODES).index("flutterer")
ON_GROUND, CAN_STOP, CAN_STRAFE = np.array([(m.on_ground, m.can_stop, m.can_strafe) for m in MODES.values()]).T.copy()


def usual_mode(flock: Flock) -> int:
    return list(MODES).index(flock.body)


def offsets_to(points: np.ndarray, boids: Boids, who: np.ndarray) -> np.ndarray:
    """One on the ground makes for the spot under its point."""
    offset = points - boids.position.take(who, axis=1)
    offset[2] *= ~ON_GROUND.take(boids.mode.take(who))
    return offset
