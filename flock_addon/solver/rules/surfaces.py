"""Steering round obstacles."""

import numpy as np

from ..vectors import GRAVITY, ramp
from ..world.scenery import berth
from .view import View


def avoidance(view: View) -> np.ndarray | None:
    """Turns onto the arc that foresight found clear, and leans off whatever is already inside the clearance."""
    if view.nearness is None:
        return None
    near, flock = view.nearness, view.flock
    depth = ramp((berth(flock) - near.distance) / (berth(flock) - flock.radius))
    cushion = depth * np.maximum(2 * GRAVITY * depth + 10 * near.closing, 0)
    return view.turn_towards(view.boids.escape) * view.speed + near.normal * cushion
