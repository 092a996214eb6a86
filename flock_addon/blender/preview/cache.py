"""The frames that the preview holds. A new take overwrites the old one frame by frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...flight.arrays import Cast, Flight, Frame
from ...shot.model import Shot

MOST_FRAMES = 10_000
MOST_BOID_FRAMES = 5_000_000  # at 20 bytes each


class Take:
    """The boids of one run that are kept: all of them, or as many as memory allows."""

    def __init__(self, shot: Shot, cast: Cast) -> None:
        self.fps, self.flocks, self.flown = shot.fps, shot.flocks, shot.boid_count
        self.frames, self.loops = range(shot.frame_start, shot.frame_end + 1), shot.loop
        self.columns = evenly(cast.flock, MOST_BOID_FRAMES // shot.frame_count)
        self.flock = cast.flock[self.columns]
        self.span = (cast.size[self.columns] * np.array([flock.span for flock in shot.flocks])[self.flock]).astype("f4")
        self._slots = np.full(shot.boid_count, -1, np.int32)
        self._slots[self.columns] = np.arange(len(self.columns))
        self.pinned = np.zeros(0, int)  # among those that are kept

    def snapshots(self, flight: Flight) -> dict[int, "Snapshot"]:
        kept = flight.of(self.columns)
        positions = np.where(kept.alive[..., None], kept.positions, np.float32(np.nan))
        rows = zip(self.frames, positions, kept.rotations.astype(np.float16), strict=True)
        return {frame: Snapshot(self, *arrays) for frame, *arrays in rows}

    def snapshot(self, frame: Frame) -> "Snapshot":
        slots = self._slots[frame.columns]
        kept = slots >= 0
        positions = np.full((len(self.columns), 3), np.nan, np.float32)
        rotations = np.zeros((len(self.columns), 4), np.float16)
        positions[slots[kept]], rotations[slots[kept]] = frame.positions[kept], frame.rotations[kept]
        return Snapshot(self, positions, rotations)


@dataclass(frozen=True, eq=False)
class Snapshot:
    take: Take
    positions: np.ndarray  # boid × 3, in metres; NaN for the unborn and the gone
    rotations: np.ndarray

    @property
    def living(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.positions[:, 0]))


def evenly(flock: np.ndarray, most: int) -> np.ndarray:
    """The indices of about that many boids, with at least one of each flock."""
    rank = np.arange(len(flock)) - flock.searchsorted(flock)
    return np.flatnonzero(rank % math.ceil(len(flock) / most) == 0)


class FrameCache:
    def __init__(self) -> None:
        self.snapshots: dict[int, Snapshot] = {}
        self.take: Take | None = None  # the one that matches the scene; frames of any other are out of date
        self.head = 0  # its last frame so far

    def store(self, take: Take, snapshots: dict[int, Snapshot]) -> None:
        if not snapshots:
            return
        if self.take is not take:
            # Takes of other lengths keep other numbers of boids, and together could pass the limit.
            room, old = 2 * MOST_BOID_FRAMES // len(take.frames), self.snapshots.items()
            self.snapshots = {at: s for at, s in old if at in take.frames and len(s.positions) <= room}
        self.snapshots |= snapshots
        self.take, self.head = take, max(snapshots)

    def wrapped(self, frame: int) -> int:
        """A loop repeats before and after its range, once all of it has been flown."""
        take = self.take
        if not take or not take.loops or self.head < take.frames[-1]:
            return frame
        return take.frames[(frame - take.frames[0]) % len(take.frames)]

    def boids_of(self, flock: str, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices in their flock of those that the present take shows on this frame, and their places."""
        snapshot = self.snapshots.get(self.wrapped(frame))
        names = [each.name for each in self.take.flocks] if self.take else []
        if not snapshot or snapshot.take is not self.take or flock not in names:
            return np.zeros(0, int), np.zeros((0, 3))
        take, index = snapshot.take, names.index(flock)
        boids = snapshot.living[take.flock[snapshot.living] == index]
        return take.columns[boids] - sum(each.count for each in take.flocks[:index]), snapshot.positions[boids]

    def stretches(self, frames: Iterable[int]) -> list[list[Snapshot]]:
        """The frames that are held, grouped by take, since no line may join one take to another."""
        groups: list[list[Snapshot]] = []
        for snapshot in filter(None, map(self.snapshots.get, frames)):
            if not groups or groups[-1][0].take is not snapshot.take:
                groups.append([])
            groups[-1].append(snapshot)
        return groups
