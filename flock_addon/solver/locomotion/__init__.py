"""Moving: the only place where a wish becomes movement. The same wishes drive every body."""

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
EFFORT_BLEND = 1 - math.exp(-STEP / 0.05)


def move(view: View, wish: np.ndarray) -> Moved:
    effort = view.boids.effort + (wish - view.boids.effort) * EFFORT_BLEND
    return Moved(*view.per_mode(lambda mode: MOVES[mode](view, effort, wish)))
