"""What boids do from landing to take-off, worked out from a finished flight."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Activity, Flight, has_landed

FLARED, FOLDED = 1.0, 2.0
LEAPING = 1.25  # how far it has unfolded when its feet leave
PERCH_DEPTH = 0.35  # from a perched boid's origin down to its feet, in radii
FLOAT_DEPTH = 0.14  # and from a floating one's down to the water
# For each boid, somewhere between these.
FOLDING_SECONDS, OPENING_SECONDS = (0.4, 0.6), (0.2, 0.3)
FLARING_RATE, UNFLARING_RATE, EASING_RATE = 5.0, 2.5, 8.0  # a second
HOP_SECONDS = 0.25
HEAD_DOWN = 0.6  # radians; one that touches down steeper than this hangs
TURNING_STRIDE = 0.12  # radii that the feet step for each radian of a turn on the spot
FIELDS = ("settle", "launch", "hang", "bow", "stride", "gait", "lift", "grip", "afloat")


class Support(NamedTuple):
    """What each of some boids sits on."""

    grips: np.ndarray  # a wire or a branch
    floats: np.ndarray
    gradient: np.ndarray  # 2 × boids: how the surface rises along x and y


Supports = Callable[[int, np.ndarray], Support]  # for a frame, and the 3 × boids places where they sit


class Footing:
    """It has each of FIELDS for the latest frame, as a Moment has them. They are replaced, and never written to."""

    def __init__(
        self,
        flight: Flight,
        columns: np.ndarray,
        radius: float,
        luck: np.ndarray,
        loops: bool,
        supports: Supports | None = None,
    ) -> None:
        self.supports = supports
        self.flight, self.columns, self.loops, self.step = flight, columns, loops, 1 / float(flight.fps)
        self.radii, self.lands = radius * flight.size[columns], flight.state.max() >= Activity.LANDING
        self.folding, self.opening = (
            np.interp(luck, (0, 1), seconds).astype(np.float32) for seconds in (FOLDING_SECONDS, OPENING_SECONDS)
        )
        none = np.zeros(len(columns), np.float32)
        self.settle = self.launch = self.hang = self.bow = self.stride = self.gait = self.lift = self._rise = none
        self.grip = self.afloat = none
        self._state, self._right = np.zeros(len(columns), np.uint8), none.astype(np.complex64)
        self._feet = self._drift = np.zeros((3, len(columns)), np.float32)

    def advance(
        self, row: int, positions: np.ndarray, rotations: np.ndarray, state: np.ndarray, new: np.ndarray
    ) -> None:
        if not (self.lands or self.settle.any()):
            return
        landed, (w, x, y, z) = has_landed(state), rotations.T
        self._settle(row, state, landed, new)
        dip = np.arcsin(np.clip(2 * (y * z + w * x), -1, 1))
        touches = landed & (new | ~has_landed(self._state))
        self.hang = np.where(touches, (dip > HEAD_DOWN) & (state == Activity.PERCHED), self.hang)
        if self.supports and len(at := np.flatnonzero(touches)):
            self.grip, self.afloat = self.grip.copy(), self.afloat.copy()
            self.grip[at], self.afloat[at], _ = self.supports(
                self.flight.frame_start + row, positions[at].T.astype(float)
            )
        self.bow = np.where(landed & (dip > 1e-3), dip * (1 - self.hang) * (1 - self.afloat), 0)
        back = np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
        feet, right = positions.T - back * (PERCH_DEPTH * self.radii), 1 - 2 * (y * y + z * z) + 2j * (x * y + w * z)
        self._step(state, (feet - self._feet) * ~touches, np.where(touches, right, self._right), right)
        self._state, self._feet, self._right = state, feet, right

    def _settle(self, row: int, state: np.ndarray, landed: np.ndarray, new: np.ndarray) -> None:
        wanted = (state == Activity.LANDING) * np.float32(FLARED) + landed * np.float32(FOLDED)
        wanted[landed] = np.minimum(LEAPING + self._seconds_left(row, landed) / self.opening[landed], FOLDED)
        is_down = self.settle > FLARED
        most = np.where(self.settle >= FLARED, 1 / self.folding, FLARING_RATE) * self.step
        least = np.where(is_down, 1 / self.opening, UNFLARING_RATE) * self.step
        leaves = (wanted < self.settle) & (is_down | (self.launch > 0))
        self.launch = towards(self.launch, leaves, 2 * EASING_RATE * self.step)
        self.settle = np.where(new, wanted, self.settle + np.clip(wanted - self.settle, -least, most)).astype(
            np.float32
        )

    def _seconds_left(self, row: int, landed: np.ndarray) -> np.ndarray:
        """Until each leaves its perch, so that its wings can be open by then."""
        flight, columns, count = self.flight, self.columns[landed], len(self.flight.alive)
        left = np.full(len(columns), np.inf, np.float32)
        for frames in reversed(range(math.ceil(OPENING_SECONDS[1] / self.step))):
            if self.loops or row + frames + 1 < count:
                then = (row + frames + 1) % count
                left[flight.alive[then, columns] & ~has_landed(flight.state[then, columns])] = frames * self.step
        return left

    def _step(self, state: np.ndarray, moved: np.ndarray, was_right: np.ndarray, right: np.ndarray) -> None:
        walks, hops = ((state == gait) | (self._state == gait) for gait in (Activity.WALKING, Activity.HOPPING))
        self._drift = np.where(walks | hops, self._drift, moved * has_landed(self._state))  # of a perch that moves
        x, y, rise = (moved - self._drift) / self.radii
        way = (x + 1j * y) * right.conj()
        walked = -way.imag + np.abs(way.real) + TURNING_STRIDE * np.abs(np.angle(right * was_right.conj()))
        share, springs = self.step / HOP_SECONDS, hops & (rise > 0.01) & (self._rise <= 0.01)
        hopped = np.where(springs, np.round(self.stride) + share, np.minimum(self.stride + share, np.ceil(self.stride)))
        self.stride = np.where(hops, hopped, self.stride + walked * walks).astype(np.float32)
        is_stepping = (state == Activity.WALKING) | (state == Activity.HOPPING)
        self.gait, self._rise = towards(self.gait, is_stepping, EASING_RATE * self.step), rise


def towards(value: np.ndarray, wanted: np.ndarray, most: float) -> np.ndarray:
    return (value + np.clip(wanted - value, -most, most)).astype(np.float32)
