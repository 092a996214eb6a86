"""A take that is being adjusted, and some of its boids' trails, which can be bent and flown again."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..flight.arrays import Flight, has_landed
from ..shot import lens
from ..shot.model import Shot
from ..solver.guidance.bending import Bend, tracked
from ..solver.guidance.recorded_trail import RecordedTrail
from ..spatial.vectors import GRAVITY, UP, length
from .easing import blurred, widened
from .scenery import Scenery

LANDING_SECONDS = 1.0  # beside a perch, in which a boid keeps to its trail
UNSEEN = 1e-4  # metres. A boid that lags comes back ever more slowly, and from here is put on its trail
KINK = 0.2  # of its hardest acceleration, by which one frame may exceed that
MANY = 50  # boids, above which it is quicker to copy whole frames first
STEP_SECONDS = 0.2  # in which a walker takes up a step in the ground


class Draft:
    def __init__(self, shot: Shot, take: Flight, is_locked: np.ndarray | None = None) -> None:
        self.shot, self.take = shot, take
        self.flight = replace(take, positions=take.positions.copy(), rotations=take.rotations.copy())
        self.is_locked = np.zeros(shot.frame_count, bool) if is_locked is None else is_locked
        self.is_changed = np.zeros(len(take.flock), bool)
        self._sceneries: dict[tuple[int, bool], Scenery] = {}

    @cached_property
    def opens_a_stream(self) -> np.ndarray:
        """For each boid, whether its emitter's first birth is on the first frame, and others come later."""
        first, emitters = self.shot.frame_start, [(f, e) for f in self.shot.flocks for e in f.emitters]
        opens = [
            not (flock.preroll or self.shot.loop) and start == first < end
            for flock, emitter in emitters
            for start, end in [emitter.birth_frames(first)]
        ]
        return np.repeat(opens, [emitter.count for _, emitter in emitters])

    def afresh(self, is_locked: np.ndarray) -> "Draft":
        """Of the same take, with nothing adjusted."""
        draft = Draft(self.shot, self.take, is_locked)
        draft._sceneries = self._sceneries
        return draft

    def copy(self) -> "Draft":
        draft = self.afresh(self.is_locked)
        draft.flight.positions[:], draft.flight.rotations[:] = self.flight.positions, self.flight.rotations
        draft.is_changed[:] = self.is_changed
        return draft

    def scenery(self, index: int, keeps_off_the_lens: bool = True) -> Scenery:
        if (key := (index, keeps_off_the_lens)) not in self._sceneries:
            solid = (item for item in self.shot.obstacles if keeps_off_the_lens or not item.name.endswith(lens.SUFFIX))
            self._sceneries[key] = Scenery(self.shot, self.shot.flocks[index], tuple(solid))
        return self._sceneries[key]

    def rows_in(self, seconds: float) -> int:
        return max(round(seconds * self.shot.fps), 1)

    def stored_rows(self, rows: np.ndarray) -> np.ndarray:
        """A loop repeats beyond its ends."""
        return rows % self.shot.frame_count if self.shot.loop else rows.clip(0, self.shot.frame_count - 1)


class Flown(NamedTuple):
    offset: np.ndarray
    rotation: np.ndarray  # frames × 4 × boids
    fits: np.ndarray  # for each boid: it crosses nothing, and is on its bent trail wherever it must be


@dataclass(frozen=True)
class Trails:
    """Boids of one flock, on frames that follow one another. Vectors are 3 × frames × boids.

    Beyond the last frame of a shot that does not loop, they fly straight on, unseen.
    """

    draft: Draft
    scenery: Scenery
    rows: np.ndarray
    columns: np.ndarray

    def of(self, which: np.ndarray) -> "Trails":
        return replace(self, columns=self.columns[which])

    def picked(self, array: np.ndarray) -> np.ndarray:
        """Their part of one of a flight's arrays."""
        if len(self.columns) > MANY:
            return array.take(self.stored, axis=0).take(self.columns, axis=1)
        return array[self.stored[:, None], self.columns]

    @cached_property
    def stored(self) -> np.ndarray:
        return self.draft.stored_rows(self.rows)

    @cached_property
    def is_alive(self) -> np.ndarray:
        return self.picked(self.draft.take.alive)

    @cached_property
    def is_seen(self) -> np.ndarray:
        return self.is_alive & (self.draft.shot.loop | (self.rows == self.stored))[:, None]

    @cached_property
    def is_held(self) -> np.ndarray:
        """Where a boid must stay as it is: at its birth and its end, at a perch, and under the lock."""
        draft = self.draft
        is_down = widened(has_landed(self.picked(draft.take.state)), draft.rows_in(LANDING_SECONDS))
        is_born = (self.rows == 0)[:, None] & draft.opens_a_stream[self.columns]
        return widened(~self.is_alive, 1) | is_born | is_down | draft.is_locked[self.stored, None]

    @cached_property
    def position(self) -> np.ndarray:
        positions = self.draft.flight.positions
        position = np.ascontiguousarray(self.picked(positions).transpose(2, 0, 1))
        if not self.draft.shot.loop and self.rows[-1] >= len(positions) > 1:
            stride = (positions[-1, self.columns] - positions[-2, self.columns]).T
            position += stride[:, None] * (self.rows - self.stored)[:, None].astype(np.float32)
        return position

    @cached_property
    def velocity(self) -> np.ndarray:
        """Through the air."""
        wind = self.scenery.wind(self.stored, self.position)
        return (self.rate_of(self.position) - wind).astype(np.float32, copy=False)

    def rate_of(self, values: np.ndarray) -> np.ndarray:
        """In a second. A boid's birth and its end are no moves."""
        moves = np.pad(self.is_alive[1:] & self.is_alive[:-1], [(1, 1), (0, 0)])
        strides = np.zeros((3, *moves.shape), np.float32)
        strides[:, 1:-1] = np.diff(values, axis=1) * moves[1:-1]
        scale = np.where(moves[1:] & moves[:-1], np.float32(0.5), np.float32(1)) * np.float32(self.draft.shot.fps)
        return (strides[:, 1:] + strides[:, :-1]) * scale

    def allowed(self, offset: np.ndarray) -> np.ndarray:
        """Walkers cannot leave the ground."""
        return offset * (1 - UP[..., None]) if self.scenery.ground else offset

    def placed(self, offset: np.ndarray) -> np.ndarray:
        return self.position + self._grounded(offset)

    def _grounded(self, offset: np.ndarray) -> np.ndarray:
        if not self.scenery.ground:
            return offset
        rise = self.scenery.rise(self.stored, self.position, offset := self.allowed(offset))
        return offset + UP[..., None] * (blurred(rise, self.draft.rows_in(STEP_SECONDS)) * ~self.is_held)

    def crosses(self, offset: np.ndarray) -> np.ndarray:
        """Whether the move onto each frame goes through an obstacle. The offsets may be many tries of one boid."""
        is_moved = widened(length(offset) > 0, 1) & self.is_seen & np.roll(self.is_seen, 1, axis=0)
        return is_moved & self.scenery.crosses(self.stored, self.placed(offset))

    def flown(self, offset: np.ndarray) -> Flown:
        """As near to the bent trails as their bodies allow."""
        flock, is_free, offset = self.scenery.flock, ~self.is_held, offset.astype(np.float32, copy=False)
        rotation, drift = self.picked(self.draft.flight.rotations).transpose(0, 2, 1), self.rate_of(offset)
        position, velocity = np.zeros_like(offset).swapaxes(0, 1), self.velocity.swapaxes(0, 1)
        trail = RecordedTrail(0, position, velocity, rotation, is_free, self.is_alive, is_free)
        bend = Bend(offset.swapaxes(0, 1), drift.swapaxes(0, 1))
        is_open = not self.draft.shot.loop and self.rows[-1] >= self.draft.shot.frame_count - 1
        flight, fits = tracked(flock, trail, bend, 1 / self.draft.shot.fps, is_open)
        flown = np.where(is_free, flight.position.swapaxes(0, 1), offset)
        flown *= length(flown) > UNSEEN
        fits &= self._is_smooth(flown) & ~self.crosses(flown).any(axis=0)
        return Flown(self._grounded(flown), flight.rotation, fits)

    def _is_smooth(self, offset: np.ndarray) -> np.ndarray:
        """Tracking cannot see a kink within one frame, nor that a boid which lags ends a lap off where it began."""
        shot, first = self.draft.shot, -int(self.rows[0])
        hardest, is_smooth = self.scenery.flock.acceleration * GRAVITY / shot.fps**2, np.ones(len(self.columns), bool)
        change = np.diff(offset, 2, axis=1)
        at, boid = np.nonzero((length(change) > KINK * hardest) & self.is_seen[2:] & self.is_seen[:-2])
        own = self.position[:, at, boid] - 2 * self.position[:, at + 1, boid] + self.position[:, at + 2, boid]
        is_smooth[boid[length(own + change[:, at, boid]) > np.maximum(length(own), hardest) + KINK * hardest]] = False
        if shot.loop and first > 0 and self.rows[-1] >= shot.frame_count:
            seam = np.array([first - 1, first])
            is_smooth &= length(offset[:, seam] - offset[:, seam + shot.frame_count]).max(axis=0) < KINK * hardest / 4
        return is_smooth

    def write(self, flown: Flown, which: np.ndarray, part: slice = slice(None)) -> None:
        """Into the draft, for these boids and on this part of the frames."""
        flight, is_written = self.draft.flight, np.zeros_like(self.is_seen)
        is_written[part] = (self.is_seen & ~self.is_held & widened(length(flown.offset) > 0, 1) & which)[part]
        at, boid = np.nonzero(is_written)
        cells = self.stored[at].astype(np.int64) * len(flight.flock) + self.columns[boid]
        flight.positions.reshape(-1, 3)[cells] += flown.offset.transpose(1, 2, 0)[is_written]
        flight.rotations.reshape(-1, 4)[cells] = flown.rotation.transpose(0, 2, 1)[is_written]
        self.draft.is_changed[self.columns] |= is_written.any(axis=0)
