"""Bending recorded trails, and flying the bent ones. Nobody else is flown again."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ...spatial.neighbours import Sight, nearest_in_view
from ...spatial.vectors import GRAVITY, capped, clipped, dot, length, level_left
from ..clock import STEP
from ..collision.colliders import Colliders
from ..locomotion.body import FASTEST_ROLL
from ..locomotion.tracking import RESERVE, tracking_rotation, tracking_velocity
from ..steering.behaviour import Setup
from .recorded_trail import RecordedTrail

RATE = 7.0  # per second, at which a boid makes up what its limits have cost it
BANK_BLEND = 0.25  # a step
LOOK_STEPS = 2
BLOCK = 12_000  # boid-rows
HARDEST_TWIRL = 1.3  # of a body's fastest turn and roll together
GENTLE_PULL, GENTLE_DRIFT = 0.25, 0.25  # of the hardest acceleration, and of cruise speed
PEAK_PULL, PEAK_DRIFT = 5.8, 1.9  # of an ease over one metre in one second
ROUNDING = 1e-4  # of cruise speed
UNSEEN = 0.05  # of the hardest acceleration: the most that it may take to end exactly on the trail


class Bend(NamedTuple):
    """What is added to a trail on each of its rows."""

    offset: np.ndarray
    drift: np.ndarray  # to the velocity

    @classmethod
    def eased_in(cls, steps: int, offset: np.ndarray, drift: np.ndarray) -> "Bend":
        """From nothing to this offset and drift after so many steps, with no pull at either end."""
        share, seconds = np.linspace(0, 1, steps + 1, dtype=np.float32)[:, None, None], steps * STEP
        offsets = offset * (share**3 * (10 - 15 * share + 6 * share**2))
        offsets += drift * (seconds * share**3 * (1 - share) * (3 * share - 4))
        drifts = offset * (30 / seconds * (share * (1 - share)) ** 2)
        drifts += drift * (share**2 * (28 * share - 12 - 15 * share**2))
        return cls(offsets, drifts)

    def padded(self, before: int, after: int) -> "Bend":
        return Bend(*(np.pad(array, [(before, after), (0, 0), (0, 0)]) for array in self))


def is_gentle(flock: Flock, steps: int, offset: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """Whether easing these in over so many steps would pass for the boid's own flight."""
    seconds = steps * STEP
    pull = PEAK_PULL * length(offset) / seconds**2 + 4 * length(drift) / seconds
    speed = PEAK_DRIFT * length(offset) / seconds
    return (pull < GENTLE_PULL * flock.acceleration * GRAVITY) & (speed < GENTLE_DRIFT * flock.speed)


def tracked(
    flock: Flock, flown: RecordedTrail, bend: Bend, step: float = STEP, is_open: bool = False
) -> tuple[RecordedTrail, np.ndarray]:
    """The flight of boids who keep to the bent trail as well as their bodies allow, and who can fly it truly.

    The wind and the ground carry them as they did when the trail was flown. Its rows are `step` seconds apart.
    They must be on the bent trail wherever they are not free, and at its end unless that `is_open`.
    """
    planned, position = flown.velocity + bend.drift, flown.position + bend.offset
    flown_change = np.diff(flown.velocity, axis=0, prepend=flown.velocity[:1])
    # Where two trails are spliced, the bend makes up for a jump. That was never flown, so it allows nothing.
    row, boid = np.nonzero(length(flown_change[1:].swapaxes(0, 1)) > RESERVE * flock.acceleration * GRAVITY * step)
    flown_change[row + 1, :, boid] = capped(
        flown_change[row + 1, :, boid].T, length((planned[row + 1, :, boid] - planned[row, :, boid]).T)
    ).T
    velocity, is_on_trail = planned.copy(), np.ones(planned.shape[2], bool)
    before, wanted, had, change = (a.swapaxes(0, 1) for a in (planned[:-1], planned[1:], flown.velocity, flown_change))
    able = _in_blocks(partial(tracking_velocity, flock, step=step), before, wanted, had[:, 1:], change[:, 1:])
    is_beyond = (length(able - wanted) > ROUNDING * flock.speed) & flown.is_free[1:]
    if len(who := np.flatnonzero(is_beyond.any(axis=0))):
        rows = slice(int(is_beyond.any(axis=1).argmax()), None)
        arrays = (array[rows].take(who, axis=-1) for array in (planned, flown.velocity, flown_change, flown.is_free))
        lag, error = _lagging(flock, step, *arrays)
        velocity[rows, :, who] += lag
        position[rows, :, who] += error
        is_due = ~flown.is_free[rows, who] & flown.is_there[rows, who]
        is_due[-1] |= not is_open
        jolt = length(error.swapaxes(0, 1)) / step**2 + length(lag.swapaxes(0, 1)) / step
        is_on_trail[who] = (jolt * is_due).max(axis=0) < UNSEEN * flock.acceleration * GRAVITY
    rotation = _turned(flock, flown, velocity, step)
    fastest = HARDEST_TWIRL * (math.radians(flock.turn_rate) + FASTEST_ROLL / STEP) * step
    is_steady = np.abs((rotation[1:] * rotation[:-1]).sum(axis=1)) > math.cos(min(fastest, math.pi) / 2)
    is_on_trail &= (is_steady | ~flown.is_free[1:]).all(axis=0)
    return replace(flown, position=position, velocity=velocity, rotation=rotation), is_on_trail


def _lagging(
    flock: Flock, step: float, planned: np.ndarray, flown: np.ndarray, flown_change: np.ndarray, is_free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By how much their velocities and their positions fall short of the plan."""
    lag, error, rate = np.zeros_like(planned), np.zeros_like(planned), min(RATE, RATE * STEP / step)
    for row in range(1, len(planned)):
        wanted = planned[row] + lag[row - 1] - (error[row - 1] * rate**2 + lag[row - 1] * (2 * rate)) * step
        able = tracking_velocity(flock, planned[row - 1] + lag[row - 1], wanted, flown[row], flown_change[row], step)
        lag[row] = np.where(is_free[row], able, wanted) - planned[row]
        error[row] = error[row - 1] + (lag[row - 1] + lag[row]) * (step / 2)
    return lag, error


def _turned(flock: Flock, flown: RecordedTrail, velocity: np.ndarray, step: float) -> np.ndarray:
    """Their rotations, with noses along the new velocities, and banked into the new turns."""
    old, new = (array.swapaxes(0, 1) for array in (flown.velocity, velocity))
    leans = np.array([dot(np.diff(v, axis=1, prepend=v[:, :1]), level_left(v)) for v in (old, new)]).swapaxes(0, 1)
    leans, blend = leans * (flown.is_free[:, None] / np.float32(step)), 1 - (1 - BANK_BLEND) ** (step / STEP)
    for row in range(1, len(leans)):
        leans[row] += (leans[row - 1] - leans[row]) * (1 - blend)
    _limit_roll(leans, flock.banking / GRAVITY, FASTEST_ROLL * step / STEP)
    rotation = flown.rotation.swapaxes(0, 1)
    turned = _in_blocks(partial(tracking_rotation, flock), rotation, old, new, leans.swapaxes(0, 1))
    return np.where(flown.is_free, turned, rotation).swapaxes(0, 1)


def _in_blocks(function: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """A function of flat arrays, over arrays of rows × boids. A few rows at a time stay in the processor's cache."""
    result, rows = np.empty(arrays[0].shape, np.float32), BLOCK // max(arrays[0].shape[2], 1) + 1
    for first in range(0, arrays[0].shape[1], rows):
        block = result[:, first : first + rows]
        block[:] = function(*(a[:, first : first + rows].reshape(len(a), -1) for a in arrays)).reshape(block.shape)
    return result


def _limit_roll(leans: np.ndarray, tangent_per_pull: float, fastest: float) -> None:
    """In an S-turn the new lean follows no faster than the body can roll, or than the old one did."""
    old, new = np.arctan(leans * tangent_per_pull).swapaxes(0, 1)
    limit = np.maximum(np.abs(np.diff(old, axis=0)), fastest)
    is_too_fast = np.abs(np.diff(new, axis=0)) > limit
    if len(who := np.flatnonzero(is_too_fast.any(axis=0))):
        new, limit = new[:, who], limit[:, who]
        for row in range(int(is_too_fast.any(axis=1).argmax()), len(limit)):
            new[row + 1] = clipped(new[row + 1], new[row] - limit[row], new[row] + limit[row])
        leans[:, 1, who] = np.tan(new) / tangent_per_pull


def meets_the_set(setup: Setup, trail: RecordedTrail) -> np.ndarray:
    """For each boid, whether it goes through an obstacle."""
    meets = np.zeros(trail.is_there.shape[1], bool)
    if colliders := setup.colliders:
        for rows in _spells(colliders, trail):
            starts, ends = (np.concatenate(trail.position[at], axis=1).astype(float) for at in (rows - 1, rows))
            is_clear = colliders.is_clear(starts, ends, trail.first + int(rows[0])).reshape(len(rows), -1)
            meets |= (~is_clear & trail.is_free[rows] & trail.is_there[rows - 1]).any(axis=0)
    return meets


def _spells(colliders: Colliders, trail: RecordedTrail) -> Iterator[np.ndarray]:
    """The rows after the first, in runs over which nothing moves."""
    colliders.go_to(trail.first + len(trail))
    rows = np.arange(1, len(trail))
    yield from rows[:, None] if any(body.moves for body in colliders.bodies) else [rows]


def is_cramped(
    setup: Setup, flown: RecordedTrail, trail: RecordedTrail, others: RecordedTrail, emitter: np.ndarray
) -> np.ndarray:
    """For each boid, whether its new trail brushes an obstacle, leaves a volume or touches one of the others."""
    flock, cramped = setup.flock, np.zeros(len(emitter), bool)
    is_moved = trail.is_free & (length((trail.position - flown.position).swapaxes(0, 1)) > 0.25 * flock.span)
    for row in range(0, len(trail), LOOK_STEPS):
        if not len(who := np.flatnonzero(is_moved[row] & ~cramped)):
            continue
        step, place, before = trail.first + row, trail.position[row][:, who], flown.position[row][:, who]
        everybody = np.concatenate([trail.position[row], others.position[row][:, others.is_there[row]]], axis=1)
        askers, sight = np.isin(np.arange(everybody.shape[1]), who), Sight(1, flock.span)
        everybody -= place[:, :1]
        nearest = nearest_in_view(everybody, everybody, sight, np.full(len(askers), flock.span), askers)[0]
        cramped[who] |= nearest[who] != who
        if setup.colliders and (still := setup.colliders.still):
            room, had = (np.abs(still.signed(points.astype(float), step)[1]) for points in (place, before))
            cramped[who] |= room < np.minimum(flock.span, had - 0.25 * flock.radius)
        if (bounds := setup.bounds(step)) and bounds.homes is None:
            beyond, was = (bounds.way_in(points, 0 * points, emitter[who])[1] for points in (place, before))
            cramped[who] |= beyond > was + 2 * flock.span
    return cramped
