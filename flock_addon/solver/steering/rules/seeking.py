"""Following the steering target, whose weights are already in it."""

import numpy as np

from ....spatial.vectors import capped, unit
from ...clock import STEP
from ...modes import CAN_STRAFE, FLUTTERING
from ..view import View

HOVER_SECONDS = 0.3


def seeking(view: View) -> np.ndarray | None:
    if view.target is None and not any(CAN_STRAFE[mode] for mode in view.modes):
        return None
    return view.per_mode(lambda mode: (_sliding(view) if CAN_STRAFE[mode] else _turning(view),))[0]


def _sliding(view: View) -> np.ndarray:
    """For a body that can move sideways. It has no thrust of its own, so this force also holds its speed."""
    way = unit(view.heading * view.freedom + (0 if view.target is None else view.target.direction))
    if view.avoidance:
        way = np.where(view.avoidance.escape.any(axis=0), view.avoidance.escape, way)
    return (way * (view.boids.cruise * view.pace) - view.boids.velocity) / HOVER_SECONDS


def _turning(view: View) -> np.ndarray:
    if view.target is None:
        return np.zeros_like(view.heading)
    turn = view.turn_towards(view.target.direction) * view.turning_speed
    # The way round an obstacle already allows for the target, so it replaces seeking.
    return turn * ~view.avoidance.escape.any(axis=0) if view.avoidance else turn


def settling(view: View, steering_force: np.ndarray) -> np.ndarray:
    """On its way to or from a seat, a boid keeps to a trajectory that is known to be clear."""
    if view.target is None or FLUTTERING not in view.modes:
        return steering_force
    keeping_on = capped((view.target.velocity - view.boids.velocity) / STEP, view.max_force)
    return np.where(view.boids.mode == FLUTTERING, keeping_on, steering_force)
