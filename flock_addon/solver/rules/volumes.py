"""Staying inside volumes, or within range of home."""

import math

import numpy as np

from ...spatial.vectors import length
from ..view import View


def containment(view: View) -> np.ndarray | None:
    """Turns back when the point ahead is outside."""
    flock, boids, bounds = view.flock, view.boids, view.bounds
    if bounds is None:
        return None
    hardest = min(view.most_pull, flock.speed * math.radians(flock.turn_rate))
    # Where there is room, begin early and wheel round, rather than splash against the side. A stoop needs it all.
    early = 0 if flock.hunts else min(0.7 * bounds.room / flock.speed, view.instincts.edge_time)
    seconds = max(2.6 * flock.speed / hardest + 0.25, early)
    inward, overshoot = bounds.way_in(boids.position, boids.velocity * seconds, boids.emitter)
    if not overshoot.any():
        return None
    turn = view.turn_towards(inward)
    # One that is told to fly on out takes more turning.
    depth = overshoot * ((1.8 - 0.6 * view.freedom) / (flock.speed * seconds))
    pull = np.minimum(depth / np.maximum(1 - depth, 0.05) * (4 * flock.speed / seconds), hardest)
    return turn * (pull * bounds.hold(view.target) / np.maximum(length(turn), 0.7))
