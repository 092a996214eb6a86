"""Moving: steering forces become velocity here, within the body's limits. The same forces drive every body."""

import math

import numpy as np

from ..clock import STEP
from ..modes import MODES
from ..steering.view import View
from .body import Moved
from .forward import fly, swim
from .hovering import flutter, hover
from .walking import walk

__all__ = ["Moved", "move"]

_MOVES = {"flyer": fly, "hoverer": hover, "swimmer": swim, "walker": walk, "flutterer": flutter}
MOVES = [_MOVES[name] for name in MODES]
FORCE_BLEND = 1 - math.exp(-STEP / 0.05)


def move(view: View, steering_force: np.ndarray) -> Moved:
    steering_force = steering_force.astype(np.float32, copy=False)
    applied_force = view.boids.applied_force + (steering_force - view.boids.applied_force) * FORCE_BLEND
    return Moved(*view.per_mode(lambda mode: MOVES[mode](view, applied_force, steering_force)))
