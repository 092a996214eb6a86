"""Placing those who sit: they go exactly with their perch, and stay upright unless they float."""

import numpy as np

from ....spatial.quaternions import multiply, nearest_sign, normalised, upright
from ....spatial.vectors import UP, cross, dot
from ...state import Boids
from .idling import SETTLING_STEPS
from .seats import Seating
from .state import PerchState

HEAD_DOWN = np.array([[0.5**0.5], [0.5**0.5], [0], [0]], np.float32)
SETTLING_BLEND = 0.3  # of the turn that is left, on each step


def seated(seating: Seating, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> Boids:
    if not len(who):
        return boids
    position, velocity, applied_force = boids.position.copy(), boids.velocity.copy(), boids.applied_force.copy()
    seats, rotation, perch = seating.of(boids, state, who, step), boids.rotation.copy(), seating.shape.perch
    # It tips about its feet.
    cos, sin, height = np.cos(state.bow[who]), np.sin(state.bow[who]), seating.spots.height * boids.size[who]
    position[:, who] = seats.place + (seats.facing * sin + UP * (cos - 1)) * height + UP * state.bounce[who]
    velocity[:, who], applied_force[:, who] = seats.drift, 0
    posed = upright(seats.facing * cos - UP * sin)
    if perch.hang:
        posed = multiply(posed, HEAD_DOWN + 0 * posed)
    elif perch.water:
        normal = seating.shape.smooth_normals(state.seat[:, who], state.element[who], step)
        posed = multiply(normalised(np.vstack([1 + dot(UP, normal), cross(UP + 0 * normal, normal)])), posed)
    before = rotation.take(who, axis=1)
    posed = nearest_sign(posed, before)
    is_settling = step - state.since[who] < SETTLING_STEPS
    rotation[:, who] = np.where(is_settling, normalised(before + (posed - before) * SETTLING_BLEND), posed)
    return boids.but(position=position, velocity=velocity, applied_force=applied_force, rotation=rotation)
