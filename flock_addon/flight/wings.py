"""What the wings do, worked out from a finished flight."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from . import footing
from .arrays import Activity, Flight
from .downstroke import Downstrokes
from .footing import Footing, Supports
from .pacing import GRAVITY, RUNNING, Pacing

HARD_CLIMB = 0.3  # the slope, or the same gain in speed, that takes all of a boid's strength
EXTRA_STROKE = 0.2  # added to the stroke, and to the rate, by such a climb
RATE_SPREAD = 0.08
RESPONSE_SECONDS = 0.1
BOUNDING_RESPONSE_SECONDS = 0.03
FREE_FALL = (-0.75, -0.2)  # in g: wings are closed below the first, and beat above the second
STOOP = (-0.8, -0.35)  # the same for the slope of a dive, between closed and gliding
RUN_UP_SECONDS = 2.0  # of a loop's end, after which the wings have forgotten how they began
ABSENT = -1


@dataclass(frozen=True)
class Wingbeat:
    rate: float  # beats a second in level flight
    glide_slope: float  # the descent that it glides down
    rests: float = 0.0  # at 1, it also glides between bursts of beats in level flight
    rest_period: float = 1.5  # seconds from one such glide to the next
    least_stroke: float = 0.0  # what is left of the beat in a glide
    rising_air: float = 0.0  # the slope that it climbs without a beat
    least_airspeed: float = 0.1  # metres a second; one that seems slower hangs in the wind
    bounds: bool = False  # it closes its wings whenever it falls freely
    stoop: float = 0.0  # how far it closes them in a steep dive

    @property
    def closes(self) -> bool:
        return self.bounds or self.stoop > 0


WINGBEATS = {
    "bat": Wingbeat(10.0, 0.35, least_stroke=0.25),
    "starling": Wingbeat(10.0, 0.1, rests=1.0, rest_period=1.4),
    "pigeon": Wingbeat(6.0, 0.12, rests=0.4, rest_period=3.0),
    "goose": Wingbeat(3.7, 0.12),
    "falcon": Wingbeat(4.5, 0.08, rests=1.0, rest_period=3.0, stoop=0.85),
    "fish": Wingbeat(3.0, 0.2, rests=1.0, rest_period=2.0, least_stroke=0.3),
    "insect": Wingbeat(31.0, 1.0, least_stroke=1.0),
    "gull": Wingbeat(3.0, 0.3, rests=1.0, rest_period=6.0, rising_air=0.53, least_airspeed=8.0),
    "crow": Wingbeat(4.0, 0.25),
    "sparrow": Wingbeat(17.0, 1.0, least_stroke=1.0, bounds=True),
    "butterfly": Wingbeat(10.0, 3.0, rests=0.85, rest_period=1.7, least_airspeed=1.0),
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
    stroke: np.ndarray  # −1 with closed wings, 0 gliding, 1 in level flight, more when working hard
    settle: np.ndarray  # 0 flying, then FLARED, then FOLDED
    launch: np.ndarray  # 1 while it goes back through those to take off
    hang: np.ndarray  # 1 if it last landed head down
    bow: np.ndarray  # radians by which it tips forwards on its feet, as in a peck
    stride: np.ndarray  # radii walked so far, or hops made
    gait: np.ndarray  # 0 standing still, 1 stepping, 2 running
    lift: np.ndarray  # radii by which a walker is drawn higher, so that one of any size is on the ground
    grip: np.ndarray  # 1 if it last landed on a wire or a branch
    afloat: np.ndarray  # 1 if it last landed on water

    @classmethod
    def stacked(cls, rows: Iterable["Moment"]) -> "Moment":
        rows = list(rows)
        return cls(*(np.array([getattr(row, name) for row in rows]) for name in FIELDS))

    def rows(self) -> Iterator["Moment"]:
        return (self[at] for at in range(len(self.state)))

    def __getitem__(self, which: Any) -> "Moment":
        return Moment(*(getattr(self, name)[which] for name in FIELDS))


FIELDS = [item.name for item in fields(Moment)]


def level_stroke(beat: Wingbeat, turns: np.ndarray) -> np.ndarray:
    """In level flight, after so many rest periods."""
    return _beating(beat, 0.0, turns)


def _beating(beat: Wingbeat, demand: Any, turns: np.ndarray) -> np.ndarray:
    need = (demand - beat.rising_air) / beat.glide_slope + 1 + np.sin(turns * (2 * np.pi)) * (1.3 * beat.rests)
    return np.clip(2.5 * need, beat.least_stroke, 1)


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
    radius: float = 1.0,
    strides: np.ndarray | None = None,
    ending: Moment | None = None,
    supports: Supports | None = None,
) -> Iterator[Moment]:
    """Every frame in order. A boid about to be born already has its first pose, so that nothing streaks.

    After a lock, boids have the `ids` that they had, and their wings carry on from the frames that were `kept`.
    A flight that `loops` gets one more frame, which is its first again after a whole number of beats. A lock
    keeps that frame and perhaps some before it: the wings lead into this `ending`.
    Boids that only walk are given `strides`: in radii, a row for each boid's walk and a row for its run.
    """
    rows = partial(
        _moments,
        flight,
        columns,
        beat,
        columns if ids is None else ids,
        kept,
        loops,
        radius,
        strides is not None,
        supports,
    )
    return _closed(rows, len(flight.alive), len(kept.state) - 1 if kept else 0, strides, ending) if loops else rows()


def _closed(
    rows: Callable[[], Iterator[Moment]], count: int, last_fixed: int, strides: np.ndarray | None, ending: Moment | None
) -> Iterator[Moment]:
    """The part of a beat or a stride that is left over is spread over the frames that are free to change."""
    trial, walks = rows(), strides is not None
    first = previous = next(trial)
    joins = count + 1 - len(ending.state) if ending else count
    reached = deque(islice(trial, joins), maxlen=1)[0]
    step = 1 if strides is None else np.where(first.gait == RUNNING, strides[1], strides[0])
    phase = first.phase + np.maximum(np.round(reached.phase - first.phase), 1)
    stride = first.stride + np.round((reached.stride - first.stride) / step) * step * walks
    if ending:
        phase, stride = np.where(ending.phase[0] > 0, ending.phase[0], phase), ending.stride[0]
    for frame, row in enumerate(islice(rows(), count)):
        share = min(max(frame - last_fixed, 0) / max(joins - last_fixed, 1), 1)
        beats, way = (phase - reached.phase) * share, (stride - reached.stride) * (share * walks)
        yield (previous := replace(row, phase=row.phase + beats, stride=row.stride + way))
    is_opposed = (first.rotations * previous.rotations).sum(axis=1, keepdims=True) < 0
    yield replace(first, phase=phase, stride=stride, rotations=np.where(is_opposed, -first.rotations, first.rotations))


def _moments(
    flight: Flight,
    columns: np.ndarray,
    beat: Wingbeat,
    ids: np.ndarray,
    kept: Moment | None,
    loops: bool,
    radius: float,
    walks: bool,
    supports: Supports | None,
) -> Iterator[Moment]:
    step, count = 1 / float(flight.fps), len(flight.alive)
    rate = beat.rate * (1 + RATE_SPREAD * (2 * luck(ids, 1) - 1)) / np.sqrt(flight.size[columns], dtype=np.float32)
    rest_offset, rest_rate = luck(ids, 2), (0.75 + 0.5 * luck(ids, 3)) / beat.rest_period
    of_boids, frames = (flight, columns, radius, luck(ids, 7), loops), range(count)
    feet = Pacing(*of_boids) if walks else Footing(*of_boids, supports)
    lands, hardest = isinstance(feet, Footing) and bool(feet.lands), beat.rate * (1 + EXTRA_STROKE)
    downstrokes = Downstrokes(flight, columns, radius, hardest, loops, supports) if lands else None
    if loops:
        # A take-off sets the phase for all that follows it.
        frames = range(-max(math.ceil(RUN_UP_SECONDS / step), count * lands), count + 1)
        rest_rate = np.maximum(np.round(rest_rate * (count * step)), 1) / (count * step)
    phase = luck(ids, 4).astype(np.float64)
    speed, rise, demand, stroke = (np.zeros(len(columns), np.float32) for _ in range(4))
    response = 1 - float(np.exp(-step / (BOUNDING_RESPONSE_SECONDS if beat.bounds else RESPONSE_SECONDS)))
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
        old_rise, rise = rise, np.where(moving, z / step, rise)
        slope = rise / np.maximum(speed, beat.least_airspeed) + (speed - old_speed) * was_alive / (step * GRAVITY)
        blend = np.maximum(new, response, dtype=np.float32)
        demand = demand + (slope - demand) * blend

        feet.advance(row, positions, rotations, state, new)
        must_beat = feet.settle > 0
        work = np.maximum(np.clip(demand / HARD_CLIMB, 0, 1), (state == Activity.LANDING.value) | (feet.launch > 0))
        beating = _beating(beat, demand, rest_offset + rest_rate * (frame * step))
        beating = np.maximum(beating, must_beat) * (1 + EXTRA_STROKE * work)
        if beat.closes:
            closing = _closing(beat, (rise - old_rise) * was_alive / (step * GRAVITY), rise / np.maximum(speed, 0.1))
            beating = beating - (1 + beating) * closing * ~must_beat
        stroke = stroke + (beating - stroke) * blend

        if kept and 0 <= frame < len(kept.state):
            phase, stroke = np.where(alive, kept.phase[frame], phase), np.where(alive, kept.stroke[frame], stroke)
            for name in footing.FIELDS:
                setattr(feet, name, np.where(alive, getattr(kept, name)[frame], getattr(feet, name)))

        shown_state = np.where(alive, state.view(np.int8), np.int8(ABSENT))
        if frame >= 0:
            on_foot = (getattr(feet, name) for name in footing.FIELDS)
            yield Moment(positions, rotations, shown_state, speed, phase.astype(np.float32), stroke, *on_foot)
        beats = rate * (1 + EXTRA_STROKE * work) * step
        if downstrokes:
            to_top = np.maximum(np.ceil(phase - 1e-4) - phase, 0)
            beats = np.where(downstrokes.have_room(row, state, to_top / beats), beats, np.minimum(beats, to_top))
        if frame >= 0 or downstrokes:
            phase = phase + beats
        was_alive = alive


def _closing(beat: Wingbeat, lift: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """From 0 to 1. Lift is the acceleration upwards, in g."""
    shares = np.interp(lift, FREE_FALL, (1, 0)) if beat.bounds else np.interp(slope, STOOP, (beat.stoop, 0))
    return shares.astype(np.float32)
