"""A boid's nose, bank and wings on a path that an artist has changed. Where the path is as it was, so are they."""

from dataclasses import dataclass, replace

import numpy as np

from .flight.arrays import Flight
from .flight.wings import Moment, moments, wingbeat_of
from .spatial.quaternions import about, multiply, nearest_sign, normalised, upright
from .spatial.vectors import GRAVITY, UP, dot, length, level_left, smoothstep, unit

NEW_COURSE = 0.12  # of its speed: a change of velocity from which nothing of the old pose is kept
STIRRING = 0.03  # of its speed, below which a boid has no heading
EASING_SECONDS = 0.12  # about as long as a flown boid takes to roll
TAIL = np.array([[0.0], [1.0], [0.0]])


@dataclass(frozen=True)
class Animal:
    species: str
    column: int  # seeds the rate of its wingbeat
    size: float
    radius: float  # metres
    speed: float
    banking: float
    walks: bool
    fps: float


def rerouted(flown: Moment, positions: np.ndarray, animal: Animal, loops: bool) -> Moment:
    """One boid's rows, with these positions in place of its own. In a loop the last row is the first again."""
    before, velocity = (_rate(track.T.astype(float), animal.fps, loops) for track in (flown.positions, positions))
    change = _eased(length(velocity - before), animal.fps, loops) / (NEW_COURSE * animal.speed)
    # A flare, a sitting pose and a leap do not follow from the path, so those only turn with it.
    is_free = (flown.settle == 0) | animal.walks
    share = smoothstep(change) * is_free * np.maximum(2 * _eased(is_free * 1.0, animal.fps, loops) - 1, 0)
    rotations = _turned_with(flown.rotations.T, before, velocity, animal)
    if (moves := length(velocity) > STIRRING * animal.speed).any():
        posed = _pose(velocity, moves, animal, loops)
        rotations = normalised(rotations + (nearest_sign(posed, rotations) - rotations) * share)
    flips = np.where((rotations[:, 1:] * rotations[:, :-1]).sum(axis=0) < 0, -1, 1)
    rotations = rotations * np.cumprod([1, *flips])
    fresh = _wings(positions, rotations.T, animal)
    speed = np.maximum(flown.speed + length(velocity) - length(before), 0)
    rows = replace(flown, positions=positions, rotations=rotations.T, speed=speed)
    if animal.walks:
        stride = flown.stride if loops else flown.stride + _gained(flown.stride, fresh.stride, share)
        return replace(rows, stride=stride, gait=flown.gait + (fresh.gait - flown.gait) * share)
    # It gains whole beats, so that a loop still closes and a later take-off keeps its stroke.
    beats = _gained(flown.phase, fresh.phase, share)
    beats *= np.round(beats[-1]) / (beats[-1] or 1)
    return replace(rows, phase=flown.phase + beats, stroke=flown.stroke + (fresh.stroke - flown.stroke) * share)


def _rate(values: np.ndarray, fps: float, loops: bool) -> np.ndarray:
    rate = np.gradient(values, axis=-1) * fps
    if loops:
        rate[..., 0] = rate[..., -1] = (rate[..., 0] + rate[..., -1]) / 2
    return rate


def _eased(values: np.ndarray, fps: float, loops: bool) -> np.ndarray:
    width = EASING_SECONDS * fps
    reach, count = int(3 * width), len(values)
    rows, weights = np.arange(-reach, count + reach), np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded = values[rows % (count - 1) if loops else rows.clip(0, count - 1)]
    return np.convolve(padded, weights / weights.sum(), "valid")


def _filled(angles: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    rows = np.arange(len(angles))
    return np.interp(rows, rows[is_known], np.unwrap(angles[is_known]))


def _turned_with(rotations: np.ndarray, before: np.ndarray, velocity: np.ndarray, animal: Animal) -> np.ndarray:
    """Turned about the vertical, as far as its course has been."""
    both_move = np.minimum(np.hypot(*before[:2]), np.hypot(*velocity[:2])) > STIRRING * animal.speed
    if not both_move.any():
        return rotations
    yaw = np.arctan2(velocity[1], velocity[0]) - np.arctan2(before[1], before[0])
    return multiply(about(UP, _filled(yaw, both_move)), rotations)


def _pose(velocity: np.ndarray, moves: np.ndarray, animal: Animal, loops: bool) -> np.ndarray:
    """Nose first, and banked as the solver banks a flyer."""
    yaw = _filled(np.arctan2(velocity[1], velocity[0]), moves)
    pitch = _filled(np.arcsin(unit(velocity)[2].clip(-1, 1)), moves)
    heading = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    leftward = dot(_rate(velocity, animal.fps, loops), level_left(heading))
    bank = _eased(np.arctan(leftward * (animal.banking / GRAVITY)), animal.fps, loops)
    return multiply(upright(heading), about(TAIL, bank))


def _wings(positions: np.ndarray, rotations: np.ndarray, animal: Animal) -> Moment:
    """As a bake would work them out for this flight."""
    shape, one = (len(positions), 1), np.zeros(1, np.int32)
    flight = Flight(
        positions[:, None].astype(np.float32), rotations[:, None].astype(np.float32), np.ones(shape, bool),
        np.zeros(shape, np.uint8), one, np.full(1, animal.size, np.float32), animal.fps, 0, (),
    )  # fmt: skip
    beat, strides = wingbeat_of(animal.species), np.ones((2, 1)) if animal.walks else None
    return Moment.stacked(moments(flight, one, beat, one + animal.column, radius=animal.radius, strides=strides))[:, 0]


def _gained(count: np.ndarray, fresh: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The beats or strides by which it gets ahead of its old count."""
    return np.cumsum([0, *((np.diff(fresh) - np.diff(count)) * share[1:])])
