"""Which boid has which seat, and where those seats are in the world."""

from typing import NamedTuple

import numpy as np

from ....spatial.vectors import UP, cross, dot, length, level_left, unit
from ...clock import STEP
from ...state import Boids, Slot
from .shape import PerchShape
from .spots import Spots
from .state import AIRBORNE, NO_SPOT, OWN_SPOT, SITTING, PerchState
from .trajectories import Trajectories

FEW_SPARE = 16
STEEP = 0.2  # the sine of a slope


class Seats(NamedTuple):
    """Of some boids, in the world."""

    place: np.ndarray  # where the body sits
    drift: np.ndarray
    facing: np.ndarray


class Seating:
    def __init__(self, shape: PerchShape, spots: Spots, slot: Slot[PerchState]) -> None:
        self.shape, self.spots, self.slot = shape, spots, slot

    def places(
        self, seats: np.ndarray, elements: np.ndarray, size: np.ndarray, step: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where a body sits on each seat, and how fast that moves."""
        feet, later = (self.shape.feet(seats, elements, time) for time in (step, step + 1))
        return feet + self.shape.up * (self.spots.height * size), (later - feet) / STEP

    def of(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> Seats:
        facing = cross(level_left(self.shape.pose.at(step).turned(state.facing.take(who, axis=1))), UP)
        return Seats(*self.places(state.seat.take(who, axis=1), state.element[who], boids.size[who], step), facing)

    def outward(self, state: PerchState, who: np.ndarray, step: int) -> np.ndarray:
        """The way out from the wall that each one's spot is by, or zero."""
        outward, has_spot = np.zeros((3, len(who))), state.spot[who] >= 0
        outward[:, has_spot] = self.spots.outward[:, state.spot[who[has_spot]]]
        return self.shape.pose.at(step).turned(outward)

    def sitters(self, flocks: list[Boids]) -> np.ndarray:
        """Where all who sit here are, of any flock."""
        sharers = self._sharers(flocks)
        return np.hstack([boids.position.compress(boids[self.slot].phase == SITTING, axis=1) for boids in sharers])

    def traffic(self, flocks: list[Boids]) -> Trajectories:
        """Of all who are landing here or taking off."""
        states = (boids[self.slot] for boids in self._sharers(flocks))
        return Trajectories.joined(*(state.trajectories(state.under_way()) for state in states))

    def taken(self, flocks: list[Boids]) -> np.ndarray:
        """The seats in use, on the perch's own axes."""
        states = (boids[self.slot] for boids in self._sharers(flocks))
        return np.hstack([state.seat.compress(state.spot != NO_SPOT, axis=1) for state in states])

    def _sharers(self, flocks: list[Boids]) -> list[Boids]:
        return [boids for boids in flocks if self.slot in boids]

    def free(self, state: PerchState, flocks: list[Boids], but_claimed: bool = True) -> np.ndarray:
        """The spots that nobody has. A boid that is still in the air has only claimed one."""
        states = (boids[self.slot] for boids in self._sharers(flocks))
        is_free = self.spots.clear_of(np.hstack([each.seat.compress(each.spot == OWN_SPOT, axis=1) for each in states]))
        is_free[state.spot[(state.spot >= 0) & (but_claimed | (state.phase != AIRBORNE))]] = False
        return np.flatnonzero(is_free)

    def claim(self, boids: Boids, state: PerchState, who: np.ndarray, free: np.ndarray, step: int) -> None:
        """Newcomers get the first that are free. One that is at the perch already gets the nearest."""
        is_there, spots = state.delayed[who] > 0, np.zeros(len(who), np.intp)
        spots[~is_there], free = np.split(free, [np.count_nonzero(~is_there)])
        # The spare seats are left alone, as far as can be.
        free = free[: np.count_nonzero(is_there) + FEW_SPARE]
        points = self.shape.pose.at(step).to_world(self.spots.points[:, free])
        for at in np.flatnonzero(is_there):
            nearest = length(points - boids.position[:, who[at], None]).argmin()
            spots[at], points[:, nearest] = free[nearest], np.inf
        self.take(state, who, spots)
        state.since[who] = step

    def take(self, state: PerchState, who: np.ndarray, spots: np.ndarray) -> None:
        state.spot[who], state.element[who] = spots, self.spots.elements[spots]
        state.seat[:, who], state.crosswise[:, who] = self.spots.points[:, spots], self.spots.crosswise[:, spots]

    def face(self, state: PerchState, who: np.ndarray, heading: np.ndarray, step: int, may_turn: bool = True) -> None:
        """On a wire or a branch, across it. On a slope, not down it: its tail would be in the slope."""
        ahead, downhill = cross(level_left(heading), UP), self.shape.normals(state.element[who], step) * (1 - UP)
        is_steep = (length(downhill) > STEEP) & (may_turn and not self.shape.perch.water)
        ahead = ahead - unit(downhill) * (np.maximum(dot(ahead, unit(downhill)), 0) * is_steep)
        crosswise, facing = state.crosswise[:, who], self.shape.pose.at(step).unturned(cross(level_left(ahead), UP))
        turns = crosswise.any(axis=0) & may_turn
        state.facing[:, who] = np.where(turns, crosswise * np.copysign(1, dot(crosswise, facing)), facing)
