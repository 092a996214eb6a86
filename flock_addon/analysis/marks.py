"""Marks that a finished flight plainly missed.

The solver warns when a flock tries and is late. This finds the marks that nobody tried for, whatever the cause.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..flight.arrays import Activity, Flight, has_landed
from ..shot.direction import Path, Perch, Strike
from ..shot.model import Shot
from ..shot.placed import Goal, Influence
from ..solver.clock import STEP, Clock, PoseTrack
from ..solver.guidance.arrival_timing import TOLERANCE
from ..solver.guidance.line_following import lead_of
from ..spatial.vectors import length

MARKED = {"goal": "goals", "path": "paths", "perch": "perches", "strike": "strikes"}
STRIKE_SECONDS = 1  # of flight: prey that scatters from a strike is still this near


def missed_marks(shot: Shot, flight: Flight, lock: int | None = None) -> Iterator[str]:
    """A warning for each, unless the flight has one already."""
    for kind, group in MARKED.items():
        for at, item in enumerate(getattr(shot, group)):
            label, frame = f"{kind} {item.label(f'{group}[{at}]')}", item.arrive_frame
            if frame is None or any(label.lower() in warning.lower() for warning in flight.warnings):
                continue
            if not _Moment(shot, flight, item, frame).is_met():
                why = "That frame is locked" if lock is not None and frame <= lock else _advice(item)
                yield f"No {'prey' if kind == 'strike' else 'boid'} is at {label} on frame {frame}. {why}"


def _advice(item: Influence) -> str:
    if isinstance(item, Goal):
        return "Check its Trigger Distance, the Goal weight, and the frames of the goals that lead to it"
    if isinstance(item, Strike):
        return "It must act on a flock that does not hunt, as well as on the hunter"
    if isinstance(item, Perch) and not item.share:
        return "Its Share is 0"
    return "Check its other frames, its Weight and its Triggers"


class _Moment:
    """The boids that a mark acts on, within a few frames of it."""

    def __init__(self, shot: Shot, flight: Flight, item: Influence, frame: int) -> None:
        self.flight, self.item, self.frame = flight, item, frame
        is_strike = isinstance(item, Strike)
        chosen = [
            at for at, flock in enumerate(shot.flocks) if item.acts_on(flock.name) and not (is_strike and flock.hunts)
        ]
        self.flocks = [shot.flocks[at].at_its_fastest() for at in chosen]
        row, spread = frame - shot.frame_start, math.ceil(TOLERANCE * max(1, shot.fps * STEP))
        self.rows = slice(max(row - spread, 0), row + spread + 1)
        self.present = flight.alive[self.rows] & np.isin(flight.flock, chosen)
        clock = Clock(shot.first_birth_frame, shot.fps)
        self.pose = PoseTrack(item, clock).at(clock.time(frame))
        self.speed = max((flock.speed * flock.top_speed for flock in self.flocks), default=0)
        # A boid's last frame may fall short of the step on which it vanishes.
        self.slack = self.speed * (1 / shot.fps + STEP)

    def is_met(self) -> bool:
        item, place = self.item, self.pose.origin
        if isinstance(item, Perch):
            return bool(has_landed(self.flight.state[self.rows][self.present]).any())
        if isinstance(item, Path):
            if item.on_arrival == "loop":  # a lap ends wherever it began
                return self._is_anyone(Activity.PATROLLING)
            width = item.radius.at(self.frame) * max(item.radii, default=1) + max(map(lead_of, self.flocks), default=0)
            ends = item.points[[0, -1] if item.on_arrival == "patrol" else [-1]]
            return any(self._is_anyone_within(width, self.pose.to_world(end[:, None])) for end in ends)
        reach = item.radius.at(self.frame) if isinstance(item, Goal) else STRIKE_SECONDS * self.speed
        return self._is_anyone_within(reach, place)

    def _is_anyone(self, activity: Activity) -> bool:
        return bool((self.flight.state[self.rows][self.present] == activity).any())

    def _is_anyone_within(self, metres: float, place: np.ndarray) -> bool:
        return bool((length(self.flight.positions[self.rows][self.present].T - place) <= metres + self.slack).any())
