"""Figures that are flown from wherever a boid is, and whichever way it faces."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ....shot.direction import Pattern
from ....shot.flocks import Flock
from ....shot.keyed import Keyed
from ....shot.kinds import Moves
from ....spatial.vectors import unit
from ...clock import Track
from ...guidance.line_following import Line, chase, lead_of
from ...modes import offsets_to
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import Proposal
from ...steering.triggered import Engagement, Triggered


@dataclass(slots=True)
class PatternState(Engagement):
    figure: np.ndarray = attribute(np.int32)
    carrot: np.ndarray = attribute(np.float64)  # metres along it
    origin: np.ndarray = attribute(np.float64, 3)  # of this round
    yaw: np.ndarray = attribute(np.float64)


class PatternFlying(Triggered[PatternState]):
    """All of a flock's patterns are one behaviour, with the first one's triggers. Their weights are their odds."""

    section, state, has_progress = "patterns", PatternState, True

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        items = setup.items("patterns")
        return [cls(items, setup)] if items else []

    @classmethod
    def precedence(cls, item: Any, place: int, flock: Any) -> float | None:
        return -place

    def __init__(self, items: list[tuple[Pattern, str]], setup: Setup) -> None:
        super().__init__(*items[0], setup)
        patterns, self.keys = [pattern for pattern, _ in items], [key for _, key in items]
        figures = [_figure(pattern, self.flock) for pattern in patterns]
        self.lines = [Line(points, lead_of(self.flock) / 8) for points, _ in figures]
        self.turns = [turn for _, turn in figures]
        self.odds = [Track(pattern.weight, setup.clock) for pattern in patterns]
        frames = np.unique(np.concatenate([pattern.weight.frames for pattern in patterns]))
        strongest = np.max([np.interp(frames, p.weight.frames, p.weight.values) for p in patterns], axis=0)
        self.weight = Track(Keyed(frames, strongest), setup.clock)

    def winning_items(self, boids: Boids) -> list[str]:
        return [self.keys[at] for at in np.bincount(boids[self.slot].figure[self.has_won(boids)]).nonzero()[0]]

    def begin(self, boids: Boids, state: PatternState, who: np.ndarray, step: int) -> None:
        state.origin[:, who], state.carrot[who] = boids.position[:, who], lead_of(self.flock)
        state.yaw[who] = np.arctan2(boids.heading[1, who], boids.heading[0, who])
        self._pick(boids, state, who, step)

    def _pick(self, boids: Boids, state: PatternState, who: np.ndarray, step: int) -> None:
        odds = np.cumsum([float(track.at(step)) for track in self.odds])
        draw = self.rng.uniform(boids.ids[who], f"figure {step}")[0] * odds[-1]
        state.figure[who] = np.minimum(odds.searchsorted(draw, side="right"), len(odds) - 1)

    def propose(self, boids: Boids, state: PatternState, who: np.ndarray, world: World) -> Proposal:
        way, figures = np.zeros((3, len(who))), state.figure[who]
        for figure, line in enumerate(self.lines):
            members = who[figures == figure]
            point, tangent = (_yawed(local, state.yaw[members]) for local in line.at(state.carrot[members]))
            offset = offsets_to(state.origin[:, members] + point, boids, members)
            way[:, figures == figure], advance = chase(offset, tangent, self.flock, lead_of(self.flock))
            state.carrot[members] += advance
            # The next round starts from where this one ends on paper, so a square stays where it is.
            if len(ended := members[state.carrot[members] >= line.length]):
                state.origin[:, ended] += _yawed(line.samples[:, -1:], state.yaw[ended])
                state.yaw[ended] += self.turns[figure]
                state.carrot[ended] -= line.length
                self._pick(boids, state, ended, world.step)
        return Proposal(way, sociability=1.0 if len(self.lines) == 1 else 0.3)


def _yawed(local: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([local[0] * cos - local[1] * sin, local[0] * sin + local[1] * cos, local[2] + 0 * yaw])


def _figure(pattern: Pattern, flock: Flock) -> tuple[np.ndarray, float]:
    """Points ahead, left and up from the start, and the turn by which the next round starts."""
    size, around = pattern.length, np.linspace(0, 2 * np.pi, 65)
    if pattern.shape == "moves":
        return _from_moves(Moves().steps(pattern.moves), 1.6 * flock.turning_radius)
    if pattern.shape == "offsets":
        return np.concatenate([np.zeros((3, 1)), pattern.offsets.T], axis=1), 0
    if pattern.shape == "square":
        return size * np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 0.0]]), 0
    if pattern.shape == "zigzag":
        return size * 0.5**1.5 * np.array([[0, 1, 3, 4], [0, 1, -1, 0], [0, 0, 0, 0]]), 0
    return size / 2 * np.array([np.sin(around), 1 - np.cos(around), around * 0.15 * (pattern.shape == "spiral")]), 0


def _from_moves(moves: list[tuple[str, float]], radius: float) -> tuple[np.ndarray, float]:
    """Turns and climbs are arcs that the boid can fly."""
    strides, yaw, pitch = [np.zeros((3, 1))], 0.0, 0.0
    for move, amount in moves:
        angle, pieces = np.radians(amount), int(abs(amount) / 10) + 1
        swept = angle * (np.arange(pieces) + 0.5) / pieces
        yaws, pitches = yaw + swept * (move == "turn"), pitch + swept * (move == "climb")
        direction = np.array([np.cos(yaws) * np.cos(pitches), np.sin(yaws) * np.cos(pitches), np.sin(pitches)])
        strides.append(unit(direction) * ((amount if move == "ahead" else abs(angle) * radius) / pieces))
        yaw, pitch = yaw + angle * (move == "turn"), pitch + angle * (move == "climb")
    return np.cumsum(np.concatenate(strides, axis=1), axis=1), yaw
