"""Steering round obstacles."""

import numpy as np

from ....spatial.vectors import GRAVITY, across, capped, dot, ramp, unit
from ...collision.avoidance import HASTE, clearance_of
from ..view import View


def avoidance(view: View) -> np.ndarray | None:
    """Turns onto the arc that was found clear, and leans off whatever is already inside the clearance."""
    if view.proximity is None or view.avoidance is None:
        return None
    near, flock = view.proximity, view.flock
    safe = clearance_of(flock, view.avoidance)
    depth = ramp((safe - near.distance) / (safe - flock.radius))
    cushion = depth * np.maximum(2 * GRAVITY * depth + 10 * near.closing, 0)
    wish = (
        capped(view.turn_towards(view.avoidance.escape) * (view.turning_speed * HASTE), 0.9 * view.most_pull)
        + near.normal * cushion
    )
    if not near.flinch.any():
        return wish
    # A flinch is met in full, and the turn has what is left.
    flinch, direction = capped(near.flinch, view.most_pull), unit(near.flinch)
    return flinch + capped(across(wish, direction), np.sqrt(np.maximum(view.most_pull**2 - dot(flinch, flinch), 0)))


def without_pull_into_surfaces(view: View, wish: np.ndarray) -> np.ndarray:
    """A lesser wish gives way to an urgent escape, and may lead less towards a surface the sooner it would meet it."""
    if view.proximity is None or view.avoidance is None:
        return wish
    near, wish = view.proximity, wish * (1 - (0.8 - 0.65 * view.avoidance.caution) * view.avoidance.alarm)
    allowed = np.maximum(30 * (near.distance - 0.7 * clearance_of(view.flock, view.avoidance)) - 12 * near.closing, 0)
    return wish + near.normal * np.maximum(-dot(wish, near.normal) - allowed, 0)
