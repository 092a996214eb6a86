"""What a boid remembers of a perch."""

from dataclasses import dataclass

import numpy as np

from ...state import attribute
from ...steering.triggered import Engagement
from .trajectories import TERMS, Trajectories

AIRBORNE, LANDING, SITTING, LAUNCHING = range(4)
NO_SPOT, OWN_SPOT = -1, -2  # the second is a seat that it has walked to, or kept from a locked frame


@dataclass(slots=True)
class PerchState(Engagement):
    spot: np.ndarray = attribute(np.int32, first=NO_SPOT)
    phase: np.ndarray = attribute(np.uint8)
    since: np.ndarray = attribute(np.int32, is_time=True)  # the step on which that began, or it chose its spot
    away_until: np.ndarray = attribute(np.float64, first=-np.inf, is_time=True)
    has_found: np.ndarray = attribute(bool)  # the perch, so that it needs no route there
    sees_seat: np.ndarray = attribute(bool)
    delayed: np.ndarray = attribute(np.float32)  # seconds for which it has looked for a way down, or a way up
    pacing: np.ndarray = attribute(np.float32, 2)
    element: np.ndarray = attribute(np.int32)
    # The trajectory of one that is landing or launching.
    terms: np.ndarray = attribute(np.float64, TERMS, 3)
    duration: np.ndarray = attribute(np.int32, first=1)  # steps
    # On the perch's own axes.
    seat: np.ndarray = attribute(np.float64, 3)
    facing: np.ndarray = attribute(np.float64, 3)
    crosswise: np.ndarray = attribute(np.float64, 3)
    turn: np.ndarray = attribute(np.float32)  # radians to the left that it must still turn before it can leap
    # Of one that is restless.
    bow: np.ndarray = attribute(np.float32)  # radians by which it tips forward
    bounce: np.ndarray = attribute(np.float32)  # metres off the surface

    def under_way(self) -> np.ndarray:
        return np.flatnonzero((self.phase == LANDING) | (self.phase == LAUNCHING))

    def trajectories(self, who: np.ndarray) -> Trajectories:
        return Trajectories(self.terms[..., who], self.since[who], self.duration[who])

    def set_out(self, who: np.ndarray, phase: int, trajectories: Trajectories) -> None:
        self.phase[who], self.delayed[who] = phase, 0
        self.terms[..., who], self.since[who], self.duration[who] = trajectories
