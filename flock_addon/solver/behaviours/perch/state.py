"""What a boid remembers of a perch."""

from dataclasses import dataclass

import numpy as np

from ...state import attribute
from ...steering.triggered import Engagement

AIRBORNE, FLARING, SITTING, LAUNCHING = range(4)
NO_SPOT, OWN_SPOT = -1, -2  # the second is a seat that it has walked to, or kept from a locked frame


@dataclass(slots=True)
class PerchState(Engagement):
    spot: np.ndarray = attribute(np.int32, first=NO_SPOT)
    phase: np.ndarray = attribute(np.uint8)
    since: np.ndarray = attribute(np.int32, is_time=True)  # the step on which that began, or it chose its spot
    away_until: np.ndarray = attribute(np.float64, first=-np.inf, is_time=True)
    has_found: np.ndarray = attribute(bool)  # the perch, so that it needs no route there
    pacing: np.ndarray = attribute(np.float32, 2)
    element: np.ndarray = attribute(np.int32)
    # On the perch's own axes.
    seat: np.ndarray = attribute(np.float64, 3)
    gate: np.ndarray = attribute(np.float64, 3)
    facing: np.ndarray = attribute(np.float64, 3)
    crosswise: np.ndarray = attribute(np.float64, 3)
    # Of one that is restless.
    bow: np.ndarray = attribute(np.float32)  # radians by which it tips forward
    bounce: np.ndarray = attribute(np.float32)  # metres off the surface
