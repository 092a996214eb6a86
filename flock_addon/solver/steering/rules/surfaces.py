"""Steering round obstacles."""

import numpy as np

from ....spatial.vectors import GRAVITY, capped, dot, ramp
from ...collision.avoidance import ESCAPE_RATE, clearance_of
from ..view import View


def avoidance(view: View) -> np.ndarray | None:
    """Turns onto the arc that was found clear, and leans off whatever is already inside the clearance."""
    if view.proximity is None or view.avoidance is None:
        return None
    near, flock = view.proximity, view.flock
    safe = clearance_of(flock, view.avoidance)
    depth = ramp((safe - near.distance) / (safe - flock.radius))
    cushion = depth * np.maximum(2 * GRAVITY * depth + 10 * near.closing, 0)
    turn = view.turn_towards(view.avoidance.escape) * (view.turning_speed * ESCAPE_RATE)
    return capped(turn, 0.9 * view.max_force) + near.normal * cushion


def without_pull_into_surfaces(view: View, force: np.ndarray) -> np.ndarray:
    """Weakens a lower priority's force during an urgent escape, and limits its part towards a near surface."""
    if view.proximity is None or view.avoidance is None:
        return force
    near, force = view.proximity, force * (1 - (0.8 - 0.65 * view.avoidance.caution) * view.avoidance.alarm)
    allowed = np.maximum(30 * (near.distance - 0.7 * clearance_of(view.flock, view.avoidance)) - 12 * near.closing, 0)
    return force + near.normal * np.maximum(-dot(force, near.normal) - allowed, 0)
