"""Swarming on the spot: short darts any way, which lean back towards where its swarm has been seen."""

from typing import ClassVar

import numpy as np

from ...spatial.vectors import dot, length, unit
from ..clock import STEP
from ..perception import LOOK_STEPS, glimpsed
from ..state import Boids
from .trait import Survey, Trait

MEMORY = 0.04  # long, so that the swarm does not chase its own tail
TALL = np.array([[1], [1], [0.55]], np.float32)


class Swarming(Trait):
    blank: ClassVar = {"middle": np.zeros(3, np.float32), "dart": np.zeros(3, np.float32)}

    def update(self, boids: Boids, survey: Survey) -> dict[str, np.ndarray]:
        if not survey.is_look:
            return {}
        middle, dart, points, rng = boids.notes["middle"], boids.notes["dart"], survey.points, survey.rng
        # One that is new, or has been going somewhere, starts from where it is.
        is_new = ~dart.any(axis=0) | (survey.target is not None and survey.target.way.any(axis=0))
        other = glimpsed(boids, rng, survey.step)
        is_near = length(points[:, other] - points) <= self.flock.rejoin_distance * self.flock.span
        change = (points[:, other] - middle) * MEMORY * (is_near & (boids.emitter[other] == boids.emitter))
        middle = np.where(is_new, points, middle + change)
        homeward = (middle - points) * (TALL * (3.2 * survey.weights["cohesion"] / self.girth(boids)))
        has_strayed = dot(homeward, dart) < -1
        odds = LOOK_STEPS * STEP * survey.weights["wander"] / self.instincts.dart_time
        changes = is_new | has_strayed | (rng.uniform(boids.ids, f"dart {survey.step}")[0] < odds)
        fresh = unit(rng.direction(boids.ids, f"darting {survey.step}") + homeward)
        return {"middle": middle, "dart": np.where(changes, fresh, dart)}
