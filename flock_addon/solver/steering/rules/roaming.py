"""Wandering and levelling, which need no neighbours and no direction."""

import numpy as np

from ....spatial.vectors import GRAVITY
from ..view import View

LEVELLING_SECONDS = 2.5
WANDER_AXES = np.array([[0.4], [1], [0.6]], np.float32)  # ahead, left, up


def wander(view: View) -> np.ndarray:
    """A sine on each axis, with a rate of its own that another sine warps so that it never repeats."""
    randoms, instincts = view.boids.randoms, view.instincts
    phase = (0.6 + 0.8 * randoms) * (np.pi * view.seconds / instincts.wander_time) + randoms * 997
    pull = np.sin(phase + 1.7 * np.sin(phase * 0.382)) * (WANDER_AXES * (instincts.wander_pull * GRAVITY))
    force = np.add.reduce(view.axes * pull[:, None])
    return force * np.minimum(view.pace + 0.1, 1) if view.target else force


def levelling(view: View) -> np.ndarray:
    """With nowhere to go, an animal does not climb or dive for long."""
    return view.up * (view.boids.velocity[2] * (view.freedom / -LEVELLING_SECONDS))
