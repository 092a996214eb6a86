"""Streaming to a goal in a column that snakes and twists.

Each boid weaves to two slow rhythms, and keeps time with those round it, a little behind those ahead.
"""

from typing import ClassVar

import numpy as np

from ...flight.arrays import Activity
from ...spatial.vectors import GRAVITY, across, cross, dot, level_left, ramp
from ..clock import STEP
from ..collision.colliders import safe_distance
from ..perception import LOOK_STEPS
from ..state import Boids
from .trait import Survey, Trait, throng

RATES = 2 * np.pi / np.array([[10.7], [-5.9]], np.float32)  # two corkscrews, which wind opposite ways
SIZES = np.array([[1], [0.65]], np.float32)
CREEP = 0.3  # how far the rhythm that each sets out with lags the last one's, so that bends creep along the column
THRONG_GAPS = 7
GATHERING, TWIST = 2.5, 2.0  # in g, a throng's width from its middle
OPENING = 0.06  # by which a boid in open air takes up the weaving at each look


class Column(Trait):
    blank: ClassVar = {
        "rhythm": np.zeros(2, np.complex64),
        "open": np.zeros((), np.float32),
        "column": np.zeros(3, np.float32),
    }

    def update(self, boids: Boids, survey: Survey) -> dict[str, np.ndarray]:
        if not survey.is_look or survey.target is None:
            return {}
        flock, notes, heading, width = self.flock, boids.notes, boids.heading, THRONG_GAPS * self.gap
        rhythm, openness = notes["rhythm"], notes["open"]
        # Between walls, and on the last stretch, there is no room for it.
        room = ramp((survey.target.leeway / flock.speed - 1.5) / 3) * (boids.activity == Activity.CRUISING.value)
        if survey.proximity is not None:
            room *= survey.proximity.distance >= 2 * safe_distance(flock)
        if survey.bounds and survey.bounds.homes is None:
            room *= survey.bounds.way_in(boids.position, 2 * boids.velocity, boids.emitter)[1] == 0
        if not room.any() and not openness.any():
            return {}
        first = RATES * (1000 * survey.rng.uniform(np.zeros(1, np.int32), "rhythm")[0] - CREEP * STEP * boids.born)
        rhythm = np.where(rhythm == 0, np.exp(1j * first), rhythm)
        middle, means = throng(survey, width, np.array([*rhythm.real, *rhythm.imag, openness]))
        lag = dot(middle, heading) * ((1 + CREEP) * width / flock.speed)
        rhythm = rhythm + (means[:2] + 1j * means[2:4]) * np.exp(-1j * RATES * lag)
        rhythm *= np.exp(1j * RATES * (LOOK_STEPS * STEP)) / np.maximum(np.abs(rhythm), 1e-6)
        openness = np.minimum((openness + means[4]) / 2 + OPENING, room)

        left, weave, inward = level_left(heading), (rhythm * SIZES).sum(axis=0), across(middle, heading)
        sway = self.instincts.sway * flock.speed / self.instincts.goal_time * min(survey.weights["wander"], 1.5)
        wish = (left * weave.real + cross(heading, left) * (0.7 * weave.imag)) * sway
        wish += (inward * GATHERING + cross(heading, inward) * TWIST) * (GRAVITY * survey.weights["cohesion"])
        pull = (notes["column"] + wish) * (openness / 2)
        return {"rhythm": rhythm.astype(np.complex64), "open": openness, "column": pull.astype(np.float32)}
