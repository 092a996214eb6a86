"""What the wings do, worked out from a finished flight."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import islice

import numpy as np

from .arrays import Activity, Flight, has_landed

GRAVITY = 9.81
HARD_CLIMB = 0.3  # the slope, or the same gain in speed, that takes all of a boid's strength
EXTRA_STROKE = 0.2  # added to the stroke, and to the rate, by such a climb
RATE_SPREAD = 0.08
RESPONSE_SECONDS = 0.1
SETTLING_PER_SECOND = 5.0
RUN_UP_SECONDS = 2.0  # of a loop's end, after which the wings have forgotten how they began
FLARED, FOLDED = 1.0, 2.0
ABSENT = -1


@dataclass(frozen=True)
class Wingbeat:
    rate: float  # beats a second in level flight
    glide_slope: float  # the descent that it glides down
    rests: float = 0.0  # at 1, it also glides between bursts of beats in level flight
    rest_period: float = 1.5  # seconds from one such glide to the next
    least_stroke: float = 0.0  # what is left of the beat in a glide


WINGBEATS = {
    "bat": Wingbeat(10.0, 0.35, least_stroke=0.25),
    "starling": Wingbeat(10.0, 0.1, rests=1.0, rest_period=1.4),
    "pigeon": Wingbeat(6.0, 0.12, rests=0.4, rest_period=3.0),
    "goose": Wingbeat(3.7, 0.12),
    "falcon": Wingbeat(4.5, 0.08, rests=1.0, rest_period=3.0),
    "fish": Wingbeat(3.0, 0.2, rests=1.0, rest_period=2.0, least_stroke=0.3),
    "insect": Wingbeat(31.0, 1.0, least_stroke=1.0),
}


def wingbeat_of(species: str) -> Wingbeat:
    return WINGBEATS.get(species, WINGBEATS["starling"])


@dataclass(frozen=True)
class Moment:
    """One frame of some boids, ready to draw; or many, with the frame as each array's first axis."""

    positions: np.ndarray
    rotations: np.ndarray
    state: np.ndarray  # an Activity, or ABSENT before birth and after death
    speed: np.ndarray  # metres a second
    phase: np.ndarray  # beats so far; it never wraps, so frames can be interpolated
    stroke: np.ndarray  # 0 gliding, 1 in level flight, more when working hard
    settle: np.ndarray  # 0 flying, then FLARED, then FOLDED


FIELDS = [item.name for item in fields(Moment)]


def luck(columns: np.ndarray, draw: int) -> np.ndarray:
    """A number in [0, 1) for each boid, which depends on nothing but its column and the draw."""
    count = int(columns.max(initial=0)) + 1
    return np.random.default_rng(draw).random(count, np.float32)[columns]


def moments(
    flight: Flight,
    columns: np.ndarray,
    beat: Wingbeat,
    ids: np.ndarray | None = None,
    kept: Moment | None = None,
    loops: bool = False,
) -> Iterator[Moment]:
    """Every frame in order. A boid about to be born already has its first pose, so that nothing streaks.

    After a lock, boids have the `ids` that they had, and their wings carry on from the frames that were `kept`.
    A flight that `loops` gets one more frame, which is its first again after a whole number of beats.
    """
    rows = partial(_moments, flight, columns, beat, columns if ids is None else ids, kept, loops)
    return _closed(rows, len(flight.alive), len(kept.state) - 1 if kept else 0) if loops else rows()


def _closed(rows: Callable[[], Iterator[Moment]], count: int, last_fixed: int) -> Iterator[Moment]:
    """The part of a beat that is left over is spread over the frames that are free to change."""
    trial = rows()
    first = previous = next(trial)
    beats = deque(trial, maxlen=1)[0].phase - first.phase
    whole = np.maximum(np.round(beats), 1)
    for frame, row in enumerate(islice(rows(), count)):
        previous = replace(row, phase=row.phase + (whole - beats) * (max(frame - last_fixed, 0) / (count - last_fixed)))
        yield previous
    is_opposed = (first.rotations * previous.rotations).sum(axis=1, keepdims=True) < 0
    yield replace(first, phase=first.phase + whole, rotations=np.where(is_opposed, -first.rotations, first.rotations))


def _moments(
    flight: Flight, columns: np.ndarray, beat: Wingbeat, ids: np.ndarray, kept: Moment | None, loops: bool
) -> Iterator[Moment]:
    step, count = 1 / float(flight.fps), len(flight.alive)
    rate = beat.rate * (1 + RATE_SPREAD * (2 * luck(ids, 1) - 1)) / np.sqrt(flight.size[columns], dtype=np.float32)
    rest_offset, rest_rate = luck(ids, 2), (0.75 + 0.5 * luck(ids, 3)) / beat.rest_period
    frames = range(count)
    if loops:
        frames = range(-math.ceil(RUN_UP_SECONDS / step), count + 1)
        rest_rate = np.maximum(np.round(rest_rate * (count * step)), 1) / (count * step)
    phase = luck(ids, 4).astype(np.float64)
    speed, rise, demand, stroke, settle = (np.zeros(len(columns), np.float32) for _ in range(5))
    response = 1 - float(np.exp(-step / RESPONSE_SECONDS))
    was_alive = np.zeros(len(columns), bool)
    row = frames[0] % count
    next_positions, next_alive = flight.positions[row].take(columns, axis=0), flight.alive[row, columns]
    for frame in frames:
        row, ahead = frame % count, (frame + 1) % count if loops else min(frame + 1, count - 1)
        positions, alive = next_positions, next_alive
        next_positions, next_alive = flight.positions[ahead].take(columns, axis=0), flight.alive[ahead].take(columns)
        rotations, state = flight.rotations[row].take(columns, axis=0), flight.state[row].take(columns)
        due = np.flatnonzero(next_alive & ~alive)
        positions[due], rotations[due] = next_positions[due], flight.rotations[ahead, columns[due]]
        state[due] = flight.state[ahead, columns[due]]

        moving, new = alive & next_alive & (ahead != row), ~was_alive
        x, y, z = (next_positions - positions).T
        old_speed, speed = speed, np.where(moving, np.sqrt(x * x + y * y + z * z) / step, speed)
        rise = np.where(moving, z / step, rise)
        slope = rise / np.maximum(speed, 0.1) + (speed - old_speed) * was_alive / (step * GRAVITY)
        blend = np.maximum(new, response, dtype=np.float32)
        demand = demand + (slope - demand) * blend

        landing, perched = state == Activity.LANDING.value, has_landed(state)
        work = np.maximum(np.clip(demand / HARD_CLIMB, 0, 1), landing)
        resting = np.sin((rest_offset + rest_rate * (frame * step)) * (2 * np.pi)) * (1.3 * beat.rests)
        beating = np.maximum(np.clip(2.5 * (demand / beat.glide_slope + 1 + resting), beat.least_stroke, 1), landing)
        stroke = stroke + (beating * (1 + EXTRA_STROKE * work) - stroke) * blend
        change = landing * np.float32(FLARED) + perched * np.float32(FOLDED) - settle
        reach = new * np.float32(FOLDED) + SETTLING_PER_SECOND * step
        settle = settle + np.minimum(np.maximum(change, -reach), reach)

        if kept and 0 <= frame < len(kept.state):
            pairs = ((kept.phase, phase), (kept.stroke, stroke), (kept.settle, settle))
            phase, stroke, settle = (np.where(alive, old[frame], new) for old, new in pairs)

        shown_state = np.where(alive, state.view(np.int8), np.int8(ABSENT))
        if frame >= 0:
            yield Moment(positions, rotations, shown_state, speed, phase.astype(np.float32), stroke, settle)
            phase += rate * (1 + EXTRA_STROKE * work) * step
        was_alive = alive
