"""What a boid does of its own accord, and for its goal."""

import numpy as np

from ...spatial.vectors import GRAVITY, capped, unit
from ..view import View
from .flocking import dodging
from .surfaces import without_pull_into_surfaces

LEVELLING_SECONDS = 2.5
HOVER_SECONDS, FLUTTER_SECONDS = 0.3, 0.12
WANDER_AXES = np.array([[1], [0.6], [0.4]], np.float32)  # left, up, ahead


def wander(view: View) -> np.ndarray:
    """A sine on each axis, with a rate of its own that another sine warps so that it never repeats."""
    mood, instincts = view.boids.mood, view.instincts
    phase = (0.6 + 0.8 * mood) * (np.pi * view.seconds / instincts.wander_time) + mood * 997
    left, up, ahead = np.sin(phase + 1.7 * np.sin(phase * 0.382)) * (WANDER_AXES * (instincts.wander_pull * GRAVITY))
    return (view.left * left + view.up * up + view.heading * ahead) * np.minimum(view.pace + 0.1, 1)


def levelling(view: View) -> np.ndarray:
    """With nowhere to go, an animal does not climb or dive for long."""
    return view.up * (view.boids.velocity[2] * view.aimless / -LEVELLING_SECONDS)


def steering(view: View) -> np.ndarray | None:
    """Follows the target, whose weights are already in them."""
    boids, target = view.boids, view.target
    if view.flock.body == "hoverer":
        # With no wings to keep it going, it must want even its cruise.
        way = view.heading * view.aimless + (0 if target is None else target.way)
        way = np.where(boids.escape.any(axis=0), boids.escape, unit(way))
        return (way * (boids.cruise * view.pace) - boids.velocity) / HOVER_SECONDS
    if target is None:
        return None
    turn = view.turn_towards(target.way) * view.speed
    # An escape is chosen with the target in mind, and stands in for them.
    return turn if view.proximity is None else turn * ~boids.escape.any(axis=0)


def settling(view: View, wish: np.ndarray) -> np.ndarray:
    """On the last stretch to or from a perch, all that counts is the spot and not hitting anybody."""
    if view.target is None or not view.target.flutters.any():
        return wish
    target = view.target
    dodge = without_pull_into_surfaces(view, capped(dodging(view), view.most_pull))
    own = (target.flutter_velocity - view.boids.velocity) / FLUTTER_SECONDS + dodge * target.sociable
    return np.where(target.flutters, capped(own, view.most_pull), wish)
