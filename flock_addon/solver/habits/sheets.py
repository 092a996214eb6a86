"""Keeping a large flock one thin sheet, which tilts as its birds bank and may fold."""

from typing import ClassVar

import numpy as np

from ..boids import Boids
from ..vectors import GRAVITY, UP, dot, unit
from .habit import Habit, Survey, throng
from .waves import breath

MEMORY, LEAN_MEMORY = 0.3, 0.06  # the shares of running means that one look replaces
LEAN = 1.5  # the sheet's slope, for each g of a long turn
NEAR_THINNING, FAR_THINNING = 2.2, 0.6  # mostly near, so that the sheet can bend
GATHERING, RESISTING, HEALING = 0.4, 11.0, 1.8
BREATHING = 0.9  # how far the thinning comes and goes
EASY_SEARCH = 1.32  # the search radius, in gaps, of a boid that is not pressed


class Sheet(Habit):
    blank: ClassVar = {"sheet": np.zeros(3, np.float32), "lean": np.zeros(3, np.float32)}

    def update(self, boids: Boids, survey: Survey) -> dict[str, np.ndarray]:
        if not survey.is_look:
            return {}
        girth, lean, pull = self.girth(boids), boids.notes["lean"], boids.notes["sheet"]
        middle, velocity = throng(survey, 0.8 * girth, boids.velocity)
        far, stretch = boids.body_offset / (boids.body_distance + self.flock.span), boids.body_distance / girth
        lean = lean + (boids.effort * ((1 - UP) * (LEAN / GRAVITY)) - lean) * LEAN_MEMORY
        normal = unit(lean + UP)
        thinning = (1 + BREATHING * breath(boids.notes["swerve"])) / np.maximum(stretch, 0.7)
        # Neighbours alone give way too slowly when a turn piles the flock up.
        pressed = np.maximum(1 - boids.search_radius / (EASY_SEARCH * self.gap), 0)
        wish = (
            normal * (dot(normal, middle * NEAR_THINNING + far * FAR_THINNING) * thinning)
            + middle * (GATHERING - RESISTING * pressed)
            + far * (np.minimum(np.maximum(stretch - 1, 0), 1.5) * HEALING)
        ) * (self.instincts.sheet_pull * GRAVITY)
        wish += (velocity - boids.velocity) * min(survey.weights["alignment"], 1)
        return {"sheet": pull + (wish - pull) * MEMORY, "lean": lean}
