"""Moving: the only place where a wish becomes movement. The same wishes drive every body."""

import math

import numpy as np

from ..clock import STEP
from ..view import View
from .body import Moved
from .forward import fly, swim, walk
from .hovering import flutter, hover

__all__ = ["Moved", "move"]

BODIES = {"flyer": fly, "hoverer": hover, "swimmer": swim, "walker": walk}
EFFORT_BLEND = 1 - math.exp(-STEP / 0.05)


def move(view: View, wish: np.ndarray) -> Moved:
    effort = view.boids.effort + (wish - view.boids.effort) * EFFORT_BLEND
    moved = BODIES[view.flock.body](view, effort)
    if view.target is None or not view.target.flutters.any():
        return moved
    return Moved(*(np.where(view.target.flutters, *pair) for pair in zip(flutter(view, effort), moved, strict=True)))
