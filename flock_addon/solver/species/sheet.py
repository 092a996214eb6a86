"""Keeping a large flock one thin sheet, which tilts as its birds bank and may fold."""

import math
from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import GRAVITY, TINY, UP, clipped, dot, length, ramp, unit
from ..perception.neighbours import PERCEPTION
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import WeightedRule
from .trait import Surroundings, Trait, throng
from .waves import BREATH_SECONDS

SHEET_STEPS = 6  # between two judgements of its shape
MEMORY, LEAN_MEMORY, DEPTH_MEMORY = 0.7, 0.12, 0.19  # the shares of running means that one judgement replaces
LEAN = 1.5  # the sheet's slope, for each g of a long turn
NEAR_THINNING, FAR_THINNING = 1.9, 0.55  # mostly near, so that the sheet can bend
GATHERING, RESISTING, HEALING = 0.3, 13.0, 2.5  # pulls to the near middle, from it when pressed, and to the far one
EASY_DEPTH, BREATHING = 0.165, 0.35  # the depth that it likes, and the share by which that comes and goes
DISORDER = 0.6  # past this, twice the share of cruise by which far flockmates differ, it heeds them more
EASY_FLATNESS = 2.85  # its width, in thicknesses, past which it stops thinning and draws in its sides
EASY_SLENDERNESS, LENGTH_BREATHING = 6.4, 0.55  # its length in thicknesses, and the share by which that comes and goes
LENGTHENING, NARROWING = 0.45, 1.1  # the pulls towards that length and that width
LENGTHWAYS = 2.5  # how much more they are along the heading, where cruising resists them
SURGE, SURGE_SECONDS = 2.2, 3.0  # the pull by which one end goes faster than the other, by turns
FEWEST_SHAPED = 300  # among fewer, those pulls do not cancel out, and would make a group early or late
THRONG = 1.1  # girths across, within which it falls in with those round it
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
    slot = SHEET
    pull: float  # in g

    def slow_rules(self) -> list[WeightedRule]:
        return [("cohesion", lambda view: view.boids[SHEET].pull * view.gathering)]

    def update(self, boids: Boids, survey: Surroundings) -> SheetState | None:
        if survey.step % SHEET_STEPS:
            return None
        own, known = boids[SHEET], boids[PERCEPTION]
        phase = float(survey.rng.shared("breath")[0, 0])
        period = BREATH_SECONDS * max(self.flock.count / 3000, 1) ** 0.17  # a large flock needs longer to change
        breath = math.sin(2 * math.pi * (survey.seconds / period + phase))  # 1 when it is long and thin
        girth, lean, pull = self.flock.girth(len(boids)), own.lean, own.pull
        middle, velocity = throng(survey, THRONG * girth, boids.velocity)
        far, stretch = known.body_offset / (known.body_distance + self.flock.span), known.body_distance / girth
        lean = lean + (boids.effort * ((1 - UP) * (LEAN / GRAVITY)) - lean) * LEAN_MEMORY
        normal = unit(lean + UP)
        other = boids[PERCEPTION].glimpsed
        apart = dot(normal, survey.points.take(other, axis=1) - survey.points)
        depth = own.depth + (np.abs(apart) / girth - own.depth) * DEPTH_MEMORY
        thinning = np.minimum(depth / (EASY_DEPTH * (1 - BREATHING * breath)), 1.5) ** 3
        flatness = _flatness(survey.points, girth)
        thinning *= self.restraint(boids) ** 2 * min(EASY_FLATNESS * (1 + BREATHING * breath) / flatness, 1) ** 4
        # Neighbours alone give way too slowly when a turn piles the flock up.
        pressed = np.maximum(1 - known.search_radius / (EASY_SEARCH * self.flock.gap), 0)
        thinning *= ramp(1.6 - 4 * pressed)
        wish = (
            normal * (dot(normal, middle * NEAR_THINNING + far * FAR_THINNING) * thinning)
            + self._shaping(boids, girth, flatness, breath, survey.seconds)
            + middle * (GATHERING - RESISTING * pressed)
            + far * (np.minimum(np.maximum(stretch - 1, 0), 1.5) * HEALING)
        ) * (self.pull * GRAVITY)
        disorder = ramp(length(known.body_velocity) / self.flock.speed * 2 - DISORDER)
        # Where two streams meet, they must fall in with each other before they are among each other.
        drift = velocity - boids.velocity
        drift *= clipped(length(drift) * (6 / self.flock.speed) - 1, 1, 3)
        wish += (drift + known.body_velocity * disorder) * min(survey.weights["alignment"], 1)
        return SheetState(pull + (wish - pull) * MEMORY, lean, depth)

    def _shaping(self, boids: Boids, girth: float, flatness: float, breath: float, seconds: float) -> np.ndarray:
        """Pulls on the level that keep its length and its width, and make it surge."""
        outward = boids[PERCEPTION].body_offset * np.float32(-1 / girth)
        x, y, heading = outward[0], outward[1], boids.heading
        xx, yy, xy = (float(np.add.reduce(product)) for product in (x * x, y * y, x * y))
        uneven, whole = math.hypot(xx - yy, 2 * xy), xx + yy + TINY
        aspect, angle = math.sqrt((whole + uneven) / max(whole - uneven, TINY)), math.atan2(2 * xy, xx - yy) / 2
        cos, sin = math.cos(angle), math.sin(angle)
        lengthways, sideways = (np.array(axis, np.float32) for axis in ([[cos], [sin], [0]], [[-sin], [cos], [0]]))
        along, aside = x * cos + y * sin, y * cos - x * sin

        slenderness = aspect * min(max(flatness, 0.6 * EASY_FLATNESS), 1.5 * EASY_FLATNESS)
        too_short = (EASY_SLENDERNESS * (1 + LENGTH_BREATHING * breath) - slenderness) / EASY_FLATNESS
        too_wide = flatness / EASY_FLATNESS - 1
        strain = lengthways * (along * (LENGTHENING * min(max(too_short, -1.2), 1.2)))
        strain -= sideways * (aside * (NARROWING * min(max(too_wide, -0.5), 1)))
        strain *= 1 / self.restraint(boids) ** 2
        # In the field, speeds agree across a whole flock as headings do. This is felt along the heading alone.
        turn = 2 * math.pi * seconds / SURGE_SECONDS
        surge = dot(lengthways * math.cos(turn) + sideways * math.sin(turn), heading) * clipped(along, -0.75, 0.75)
        pull = strain + heading * (dot(strain, heading) * LENGTHWAYS + surge * SURGE)
        return pull * min(len(boids) / FEWEST_SHAPED, 1)


def _flatness(points: np.ndarray, girth: float) -> float:
    """The whole sheet's width, in thicknesses. A boid's own depth cannot tell, since tilt adds to it."""
    offset = points - np.add.reduce(points, 1)[:, None] / points.shape[1]
    spread = np.add.reduce(offset[:, None] * offset, 2) / points.shape[1]
    thin, middle, _ = np.sqrt(np.abs(np.linalg.eigvalsh(spread))).tolist()
    return (min(middle, WIDEST * girth) + TINY) / (thin + TINY)
