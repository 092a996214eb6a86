"""Streaming in a column that snakes and twists.

Each boid weaves to two slow rhythms, and keeps time with those round it, a little behind those ahead.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import GRAVITY, across, cross, dot, level_left
from ..clock import STEP
from ..collision.colliders import safe_distance
from ..perception.neighbours import LOOK_STEPS
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import WeightedRule
from .trait import Surroundings, Trait, cell_averages

RATES = 2 * np.pi / np.array([[10.7], [-5.9]], np.float32)  # two corkscrews, which wind opposite ways
SIZES = np.array([[1], [0.65]], np.float32)
CREEP = 0.3  # how far the rhythm that each sets out with lags the last one's, so that bends creep along the column
CELL_GAPS = 7
GATHERING, TWIST = 2.5, 2.0  # in g, at one cell width from the middle of the cell's boids
OPENING = 0.06  # by which a boid in open air takes up the weaving at each look


@dataclass(slots=True)
class ColumnState(Attributes):
    rhythm: np.ndarray = attribute(np.complex64, 2)
    openness: np.ndarray = attribute(np.float32)  # how far it has taken up the weaving
    pull: np.ndarray = attribute(np.float32, 3)


COLUMN = Slot("column", ColumnState)


@dataclass
class Column(Trait):
    slot = COLUMN
    sway: float  # radians by which it snakes off the straight way

    def __post_init__(self) -> None:
        self.sway *= math.sqrt(self.flock.restlessness)

    def rules(self) -> list[WeightedRule]:
        return [(None, lambda view: view.boids[COLUMN].pull if view.target else None)]

    def update(self, boids: Boids, surroundings: Surroundings) -> ColumnState | None:
        if not surroundings.is_look or surroundings.target is None:
            return None
        flock, state, heading, width = self.flock, boids[COLUMN], boids.heading, CELL_GAPS * self.flock.gap
        rhythm, openness, room = state.rhythm, state.openness, surroundings.target.room.copy()
        # Between walls there is no room for it.
        if surroundings.proximity is not None:
            room *= surroundings.proximity.distance >= 2 * safe_distance(flock)
        if surroundings.bounds and surroundings.bounds.homes is None:
            room *= surroundings.bounds.way_in(boids.position, 2 * boids.velocity, boids.emitter)[1] == 0
        if not room.any() and not openness.any():
            return None
        if not rhythm.all():
            start = 1000 * surroundings.rng.uniform(np.zeros(1, np.int32), "rhythm")[0] - CREEP * STEP * boids.born
            rhythm = np.where(rhythm == 0, np.exp(1j * RATES * start), rhythm).astype(np.complex64)
        middle, means = cell_averages(surroundings, width, np.array([*rhythm.real, *rhythm.imag, openness]))
        lag = RATES * (dot(middle, heading) * ((1 + CREEP) * width / flock.speed))
        rhythm = rhythm + (means[:2] + 1j * means[2:4]) * (np.cos(lag) - 1j * np.sin(lag))  # far quicker than np.exp
        rhythm *= np.exp(1j * RATES * (LOOK_STEPS * STEP)) / np.maximum(np.abs(rhythm), 1e-6)
        openness = np.minimum((openness + means[4]) / 2 + OPENING, room)

        left, weave, inward = level_left(heading), (rhythm * SIZES).sum(axis=0), across(middle, heading)
        sway = self.sway * flock.speed / flock.instincts.goal_time * min(surroundings.weights["wander"], 1.5)
        force = (left * weave.real + cross(heading, left) * (0.7 * weave.imag)) * sway
        force += (inward * GATHERING + cross(heading, inward) * TWIST) * (GRAVITY * surroundings.weights["cohesion"])
        pull = (state.pull + force) * (openness / 2)
        return ColumnState(rhythm.astype(np.complex64), openness, pull.astype(np.float32))
