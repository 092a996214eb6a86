"""Staying inside volumes, or within range of home."""

import math

import numpy as np

from ..clock import Pose
from ..vectors import TINY, length, unit
from .view import Space, View

LONGEST_LOOK = 4.0  # seconds
HOME_SHAPE = np.array([[1], [1], [0.5]])


def containment(view: View) -> np.ndarray | None:
    """Turns back when the point ahead is outside. Volumes that overlap make one space."""
    flock, boids = view.flock, view.boids
    if not view.spaces and not flock.roam:
        return None
    hardest = min(view.most_pull, flock.speed * math.radians(flock.turn_rate))
    if view.spaces:
        spaces, position, weight = view.spaces, boids.position, np.ones_like(view.speed)
    else:
        spaces = [Space(False, Pose(np.eye(3), np.zeros((3, 1))), HOME_SHAPE * flock.roam)]
        position, weight = boids.position - view.homes.take(boids.emitter, axis=1), view.aimless
    # Where there is room, begin early and wheel round, rather than splash against the side.
    room = min(float(sorted(space.half_size.flat)[1]) for space in spaces)
    seconds = max(2.6 * flock.speed / hardest + 0.25, min(0.7 * room / flock.speed, LONGEST_LOOK))
    ahead = position + boids.velocity * seconds
    inward, overshoot = _way_in(spaces[0], position, ahead, flock.span)
    if not overshoot.any():
        return None
    for space in spaces[1:]:
        other, other_overshoot = _way_in(space, position, ahead, flock.span)
        inward, overshoot = np.where(other_overshoot < overshoot, other, inward), np.minimum(other_overshoot, overshoot)
    turn = view.turn_towards(inward)
    depth = overshoot * (1.2 / (flock.speed * seconds))
    pull = np.minimum(depth / np.maximum(1 - depth, 0.05) * (4 * flock.speed / seconds), hardest)
    return turn * (pull * weight / np.maximum(length(turn), 0.7))


def _way_in(space: Space, position: np.ndarray, ahead: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
    """The direction back in, and how far out the boid is about to be."""
    half = (space.half_size - np.minimum(space.half_size * 0.3, 3 * span)).astype(np.float32)
    here, there = space.pose.to_local(position).astype(np.float32), space.pose.to_local(ahead).astype(np.float32)
    excess = _excess(space, there, half) + 2 * _excess(space, here, half)
    overshoot = length(excess)
    if not overshoot.any():
        return excess, overshoot
    # Leaning towards the middle leads out of corners.
    return space.pose.turned(unit(excess / -(overshoot + TINY) - 0.3 * unit(here))), overshoot


def _excess(space: Space, point: np.ndarray, half: np.ndarray) -> np.ndarray:
    if space.is_box:
        return point - np.minimum(np.maximum(point, -half), half)
    scaled = point / half
    radius, slope = length(scaled), scaled / half
    return slope * (np.maximum(radius - 1, 0) * radius / np.maximum(length(slope) ** 2, TINY**2))
