"""Keeping a large flock one thin sheet, which tilts as its birds bank and may fold."""

import math
from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import GRAVITY, TINY, UP, dot, length, ramp, unit
from ..perception import PERCEPTION
from ..state import Attributes, Boids, Slot, attribute
from ..view import WeightedRule
from .trait import Surroundings, Trait, throng
from .waves import BREATH_SECONDS

MEMORY, LEAN_MEMORY, DEPTH_MEMORY = 0.3, 0.06, 0.1  # the shares of running means that one look replaces
LEAN = 1.5  # the sheet's slope, for each g of a long turn
NEAR_THINNING, FAR_THINNING = 1.9, 0.55  # mostly near, so that the sheet can bend
GATHERING, RESISTING, HEALING = 0.3, 13.0, 1.8  # pulls to the near middle, from it when pressed, and to the far one
EASY_DEPTH, BREATHING = 0.165, 0.35  # the depth that it likes, and the share by which that comes and goes
DISORDER = 0.9  # past this, twice the share of cruise by which far flockmates differ, it heeds them more
EASY_ASPECT, ASPECT_BREATHING = 2.0, 0.8  # the length that it likes, in widths, and by how much that comes and goes
LENGTHENING, LENGTHWAYS = 0.36, 1.5  # and how much more that pull is along the heading, where cruising resists it
SHORTENING = 0.8  # the share of that pull with which a sheet that is too long is drawn back
EASY_FLATNESS = 2.4  # its width, in thicknesses, past which it stops thinning; this breathes too
WIDEST = 0.45  # in girths, as a standard deviation; more is a bend or a split, not width
EASY_SEARCH = 1.32  # the search radius, in gaps, of a boid that is not pressed


@dataclass(slots=True)
class SheetState(Attributes):
    pull: np.ndarray = attribute(np.float32, 3)
    lean: np.ndarray = attribute(np.float32, 3)  # of the sheet, as it would have it
    depth: np.ndarray = attribute(np.float32)  # how far flockmates lie above and below it, in girths


SHEET = Slot("sheet", SheetState)


@dataclass
class Sheet(Trait):
    name, slot = "sheet", SHEET
    pull: float  # in g

    def rules(self) -> list[WeightedRule]:
        return [("cohesion", lambda view: view.boids[SHEET].pull * view.gathering)]

    def update(self, boids: Boids, survey: Surroundings) -> SheetState | None:
        if not survey.is_look:
            return None
        own, known = boids[SHEET], boids[PERCEPTION]
        phase = float(survey.rng.uniform(np.zeros(1, np.int32), "breath")[0, 0])
        breath = math.sin(2 * math.pi * (survey.seconds / BREATH_SECONDS + phase))  # 1 when it is long and thin
        girth, lean, pull = self.flock.girth(len(boids)), own.lean, own.pull
        middle, velocity = throng(survey, 0.8 * girth, boids.velocity)
        far, stretch = known.body_offset / (known.body_distance + self.flock.span), known.body_distance / girth
        lean = lean + (boids.effort * ((1 - UP) * (LEAN / GRAVITY)) - lean) * LEAN_MEMORY
        normal = unit(lean + UP)
        other = boids[PERCEPTION].glimpsed
        apart = dot(normal, survey.points.take(other, axis=1) - survey.points)
        depth = own.depth + (np.abs(apart) / girth - own.depth) * DEPTH_MEMORY
        thinning = np.minimum(depth / (EASY_DEPTH * (1 - BREATHING * breath)), 1.5) ** 3
        thinning *= self.restraint(boids) ** 2 * _thickness_left(survey.points, girth, breath)
        # Neighbours alone give way too slowly when a turn piles the flock up.
        pressed = np.maximum(1 - known.search_radius / (EASY_SEARCH * self.flock.gap), 0)
        thinning *= ramp(1.6 - 4 * pressed)
        wish = (
            normal * (dot(normal, middle * NEAR_THINNING + far * FAR_THINNING) * thinning)
            + self._lengthening(boids, girth, breath)
            + middle * (GATHERING - RESISTING * pressed)
            + far * (np.minimum(np.maximum(stretch - 1, 0), 1.5) * HEALING)
        ) * (self.pull * GRAVITY)
        disorder = ramp(length(known.body_velocity) / self.flock.speed * 2 - DISORDER)
        # Where two streams meet, they must fall in with each other before they are among each other.
        drift = (velocity - boids.velocity) * (
            1 + 2 * ramp(3 * length(velocity - boids.velocity) / self.flock.speed - 1)
        )
        wish += (drift + known.body_velocity * disorder) * min(survey.weights["alignment"], 1)
        return SheetState(pull + (wish - pull) * MEMORY, lean, depth)

    def _lengthening(self, boids: Boids, girth: float, breathing: float) -> np.ndarray:
        """A round sheet is drawn out along its length and in at its sides."""
        x, y, _ = boids[PERCEPTION].body_offset * np.float32(-1 / girth)
        xx, yy, xy = (float(product.sum()) for product in (x * x, y * y, x * y))
        uneven, whole = math.hypot(xx - yy, 2 * xy) + TINY, xx + yy + 2 * TINY
        aspect = math.sqrt((whole + uneven) / max(whole - uneven, TINY))
        cos, sin = (xx - yy) / uneven, 2 * xy / uneven  # of twice the angle of the long axis
        strain = np.array([cos * x + sin * y, sin * x - cos * y, 0 * x])
        strain += boids.heading * (dot(strain, boids.heading) * LENGTHWAYS)
        wanted = min(max(EASY_ASPECT + ASPECT_BREATHING * breathing - aspect, -SHORTENING), 1)
        return strain * (wanted * (LENGTHENING / self.restraint(boids) ** 2))


def _thickness_left(points: np.ndarray, girth: float, breath: float) -> float:
    """1, falling as the whole sheet grows too flat. A boid's own depth cannot tell, since tilt adds to it."""
    offset = points - points.mean(axis=1, keepdims=True)
    thin, middle, _ = np.sqrt(np.abs(np.linalg.eigvalsh(np.einsum("in,jn->ij", offset, offset) / points.shape[1])))
    return min(float(EASY_FLATNESS * (1 + BREATHING * breath) * thin / (min(middle, WIDEST * girth) + TINY)), 1) ** 4
