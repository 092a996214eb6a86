"""What a lock keeps of a flock, and its boids' motion worked out from those frames alone."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...flight.arrays import has_landed
from ...flight.wings import ABSENT
from ...shot.flocks import Flock
from ...spatial.quaternions import matrix_of, normalised
from ...spatial.vectors import GRAVITY, capped, cross, dot, length, level_left, unit
from ..clock import STEP, STEPS_PER_SECOND, Clock
from ..state import Boids
from ..wind import DRIFT
from .checkpoint import Checkpoint


@dataclass(frozen=True)
class Past:
    """One flock's K frames, from the first to the lock, of N boids."""

    positions: np.ndarray  # K × N × 3, metres
    rotations: np.ndarray  # K × N × 4
    state: np.ndarray  # K × N, an Activity or ABSENT
    size: np.ndarray  # N
    seen_later: np.ndarray  # N, whether it was on a frame after the lock
    passed: np.ndarray | None  # as from Simulation.passed_by; None if the take did not record it
    checkpoints: tuple[Checkpoint, ...] = ()
    tail: "Past | None" = None  # a loop's last frames, if they are locked too

    @property
    def tail_count(self) -> int:
        return len(self.tail.state) if self.tail else 0

    def passed_until(self, frame: int) -> np.ndarray | None:
        return None if self.passed is None else self.passed[self.passed[:, 1] <= frame]

    def of(self, ids: np.ndarray) -> "Past":
        """Of these boids only, numbered anew; the ids must rise."""
        passed = self.passed
        if passed is not None:
            passed = passed[np.isin(passed[:, 0], ids)]
            passed[:, 0] = ids.searchsorted(passed[:, 0])
        positions, rotations, state = (a.take(ids, axis=1) for a in (self.positions, self.rotations, self.state))
        tail = self.tail and self.tail.of(ids)
        return Past(positions, rotations, state, self.size[ids], self.seen_later[ids], passed, tail=tail)


class Trail:
    """Joins each three frames by a parabola. It never looks past the lock, so baking again changes nothing."""

    def __init__(self, past: Past, flock: Flock, clock: Clock, frame_start: int) -> None:
        self.past, self.flock, self.clock, self.frame_start = past, flock, clock, frame_start
        present = past.state != ABSENT
        self.seen, self.first_rows, self.last_row = present.any(axis=0), present.argmax(axis=0), len(present) - 1
        self.survivors = np.flatnonzero(present[-1]).astype(np.int32)

    def has_begun(self, ids: np.ndarray, time: float) -> np.ndarray:
        return self.first_rows[ids] <= self._row_at(time) + 1e-4

    def _row_at(self, time: float) -> float:
        return self.clock.frame(time) - self.frame_start

    def posed(self, boids: Boids, time: float, at_lock: bool = False) -> Boids:
        """The boids as they were at that time; or, `at_lock`, as their motion on the last frame has them then."""
        past, flock, fps, ids = self.past, self.flock, self.clock.fps, boids.ids
        first, now = self.first_rows[ids], self._row_at(time)
        row = np.maximum(self.last_row if at_lock else min(math.ceil(now - 1e-4), self.last_row), first)
        # Over frames that are very close together, float32's rounding would outweigh the acceleration.
        gap = np.clip((row - first) // 2, 1, max(int(fps / STEPS_PER_SECOND / 2), 1))
        rows, seconds, state = np.maximum([row, row - gap, row - 2 * gap], first), gap / fps, past.state[row, ids]
        place, before, earlier = past.positions[rows, ids].transpose(0, 2, 1).astype(float, order="C")
        turn, last_turn = past.rotations[rows[:2], ids].transpose(0, 2, 1)
        nose, flies = -matrix_of(turn)[:, 1], ~has_landed(state)

        pull = (place - 2 * before + earlier) * ((row - first >= 2) * flies / seconds**2)
        pull, chord = capped(pull, flock.acceleration * GRAVITY), (place - before) / seconds
        velocity = capped(chord + pull * (seconds / 2), np.maximum(flock.speed * flock.top_speed, 1.1 * length(chord)))
        velocity = np.where(row > first, velocity, nose * (boids.cruise * flies))
        ahead = np.maximum((now - row) / fps, (first - row) / fps - STEP)
        position = place + (velocity + pull * (ahead / 2)) * ahead
        velocity = (
            velocity + pull * ahead - (boids[DRIFT].velocity if DRIFT in boids else 0)
        )  # its own is through the air
        heading = np.where(length(velocity) > 0.02 * flock.speed, unit(velocity), nose)
        spin = (turn - last_turn) / seconds
        return replace(
            boids,
            position=position,
            velocity=velocity.astype(np.float32),
            heading=heading.astype(np.float32),
            applied_force=pull.astype(np.float32),
            rotation=normalised(turn + spin * ahead).astype(np.float32, order="C"),
            roll=(_roll_rate(turn, spin) * STEP).astype(np.float32),
            activity=state.astype(np.uint8),
        )


def in_their_lanes(boids: Boids, span: float) -> Boids:
    """Each takes the lane where it now is among those born with it, so that a stream does not reshuffle."""
    if not len(boids):
        return boids
    born = np.maximum.accumulate(boids.born)
    first, last = (born.searchsorted(born + side * STEPS_PER_SECOND / 2) for side in (-1, 1))
    sums = np.cumsum(np.pad(boids.position, ((0, 0), (1, 0))), axis=1)
    offset, left = boids.position - (sums[:, last] - sums[:, first]) / (last - first), level_left(boids.heading)
    lane = np.array([dot(offset, left), dot(offset, cross(boids.heading, left)), 0 * born])
    lane = (lane - lane.mean(axis=1, keepdims=True)) / (2 * lane.std(axis=1, keepdims=True) + span / 2)
    return boids.but(lane=capped(lane, 1)[:2].astype(np.float32))


def _roll_rate(turn: np.ndarray, spin: np.ndarray) -> np.ndarray:
    """About the body's own Y axis, from a quaternion and its rate of change."""
    return 2 * (turn[0] * spin[2] - turn[2] * spin[0] + turn[1] * spin[3] - turn[3] * spin[1])
