"""Bending recorded trails, and flying the bent ones. Nobody else is flown again."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ...spatial.neighbours import Sight, nearest_in_view
from ...spatial.vectors import GRAVITY, dot, length, level_left, ramp
from ..clock import STEP
from ..collision.colliders import Colliders
from ..locomotion.body import FASTEST_ROLL
from ..locomotion.tracking import tracking_rotation, tracking_velocity
from ..steering.behaviour import Setup
from .recorded_trail import RecordedTrail

RATE = 7.0  # per second, at which a boid makes up what its limits have cost it
BANK_BLEND = 0.25  # a step
LOOK_STEPS = 2
HARDEST_TWIRL = 1.3  # of a body's fastest turn and roll together
GENTLE_PULL, GENTLE_DRIFT = 0.25, 0.25  # of the hardest acceleration, and of cruise speed
UNSEEN = 0.05  # of the hardest acceleration: the most that it may take to end exactly on the trail


class Bend(NamedTuple):
    """What is added to a trail on each of its rows."""

    offset: np.ndarray
    drift: np.ndarray  # to the velocity
    change: np.ndarray  # of the drift, since the row before

    @classmethod
    def eased_in(cls, steps: int, offset: np.ndarray, drift: np.ndarray) -> "Bend":
        """From nothing to this offset and drift after so many steps, with no pull at either end."""
        share, seconds = np.linspace(0, 1, steps + 1, dtype=np.float32)[:, None, None], steps * STEP
        offsets = offset * (share**3 * (10 - 15 * share + 6 * share**2))
        offsets += drift * (seconds * share**3 * (1 - share) * (3 * share - 4))
        drifts = offset * (30 / seconds * (share * (1 - share)) ** 2)
        drifts += drift * (share**2 * (28 * share - 12 - 15 * share**2))
        return cls(offsets, drifts, np.diff(drifts, axis=0, prepend=drifts[:1]))

    def padded(self, before: int, after: int) -> "Bend":
        return Bend(*(np.pad(array, [(before, after), (0, 0), (0, 0)]) for array in self))


def is_gentle(flock: Flock, steps: int, offset: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """Whether easing these in over so many steps would pass for the boid's own flight."""
    seconds = steps * STEP
    pull = 5.8 * length(offset) / seconds**2 + 4 * length(drift) / seconds  # the peaks of the ease
    speed = 1.9 * length(offset) / seconds
    return (pull < GENTLE_PULL * flock.acceleration * GRAVITY) & (speed < GENTLE_DRIFT * flock.speed)


def tracked(flock: Flock, flown: RecordedTrail, bend: Bend) -> tuple[RecordedTrail, np.ndarray]:
    """The flight of boids who keep to the bent trail as well as their bodies allow, and who can fly it truly.

    The wind and the ground carry them as they did when the trail was flown.
    """
    planned = flown.velocity + bend.drift
    position, velocity, rotation = flown.position + bend.offset, planned.copy(), flown.rotation.copy()
    error, lag, pull = np.zeros_like(position[0]), np.zeros_like(velocity[0]), np.zeros_like(velocity[0, 0])
    for row in range(1, len(flown)):
        wanted = planned[row] + lag - (error * RATE**2 + lag * (2 * RATE)) * STEP
        flown_change = planned[row] - planned[row - 1] - bend.change[row]
        able = tracking_velocity(flock, velocity[row - 1], wanted, flown.velocity[row], flown_change)
        velocity[row] = np.where(flown.is_free[row], able, wanted)
        error += (lag + (lag := velocity[row] - planned[row])) * (STEP / 2)
        position[row] += error
        turn = dot(velocity[row] - velocity[row - 1], level_left(velocity[row]))
        pull += ((turn - dot(flown_change, level_left(flown.velocity[row]))) / STEP - pull) * BANK_BLEND
        turned = tracking_rotation(flock, rotation[row], flown.velocity[row], velocity[row], pull)
        rotation[row] = np.where(flown.is_free[row], turned, rotation[row])
    is_on_trail = length(error) / STEP**2 + length(lag) / STEP < UNSEEN * flock.acceleration * GRAVITY
    turns = 2 * np.arccos(ramp(np.abs((rotation[1:] * rotation[:-1]).sum(axis=1))))
    is_steady = (turns * flown.is_free[1:]).max(axis=0) < HARDEST_TWIRL * (
        math.radians(flock.turn_rate) * STEP + FASTEST_ROLL
    )
    return replace(flown, position=position, velocity=velocity, rotation=rotation), is_on_trail & is_steady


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
