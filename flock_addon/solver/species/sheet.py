"""Keeping a large flock one thin sheet, which tilts as its birds bank and may fold."""

import math
from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import GRAVITY, TINY, UP, clipped, dot, length, ramp, unit
from ..perception.neighbours import PERCEPTION
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import WeightedRule
from .trait import Surroundings, Trait, cell_averages
from .waves import BREATH_SECONDS

SHEET_STEPS = 6  # between two measurements of its shape
MEMORY, LEAN_MEMORY, DEPTH_MEMORY = 0.7, 0.12, 0.19  # the shares of running means that one measurement replaces
LEAN = 1.5  # the sheet's slope, for each g of a long turn
NEAR_THINNING, FAR_THINNING = 1.9, 0.55  # mostly near, so that the sheet can bend
GATHERING, RESISTING, HEALING = 0.3, 13.0, 2.5  # pulls to the near middle, from it when pressed, and to the far one
EASY_DEPTH, BREATHING = 0.165, 0.35  # the target depth in girths, and the share by which that oscillates
DISORDER = 0.6  # far alignment gets stronger when far velocities differ by over half of this share of cruise
EASY_FLATNESS = 2.85  # its width, in thicknesses, past which it stops thinning and draws in its sides
EASY_SLENDERNESS, LENGTH_BREATHING = 6.4, 0.55  # its length in thicknesses, and the share by which that oscillates
LENGTHENING, NARROWING = 0.45, 1.1  # the pulls towards that length and that width
LENGTHWAYS = 2.5  # how much more they are along the heading, where cruising resists them
SURGE, SURGE_SECONDS = 2.2, 3.0  # the pull by which one end goes faster than the other, by turns
FEWEST_SHAPED = 300  # among fewer, those pulls do not cancel out, and would make a group early or late
CELL_GIRTHS = 1.1  # the width of the cells over which velocities are aligned
WIDEST = 0.45  # in girths, as a standard deviation; more is a bend or a split, not width
EASY_SEARCH = 1.32  # the search radius, in gaps, of a boid that is not pressed


@dataclass(slots=True)
class SheetState(Attributes):
    pull: np.ndarray = attribute(np.float32, 3)
    lean: np.ndarray = attribute(np.float32, 3)  # the tilt of the sheet that this boid steers towards
    depth: np.ndarray = attribute(np.float32)  # how far flockmates lie above and below it, in girths


SHEET = Slot("sheet", SheetState)


@dataclass
class Sheet(Trait):
    slot = SHEET
    pull: float  # in g

    def slow_rules(self) -> list[WeightedRule]:
        return [("cohesion", lambda view: view.boids[SHEET].pull * view.gathering)]

    def update(self, boids: Boids, surroundings: Surroundings) -> SheetState | None:
        if surroundings.step % SHEET_STEPS:
            return None
        state, perception = boids[SHEET], boids[PERCEPTION]
        phase = float(surroundings.rng.shared("breath")[0, 0])
        period = BREATH_SECONDS * max(self.flock.count / 3000, 1) ** 0.17  # a large flock needs longer to change
        breath = math.sin(2 * math.pi * (surroundings.seconds / period + phase))  # 1 when it is long and thin
        girth, lean, pull = self.flock.girth(len(boids)), state.lean, state.pull
        middle, velocity = cell_averages(surroundings, CELL_GIRTHS * girth, boids.velocity)
        far = perception.far_offset / (perception.far_distance + self.flock.span)
        stretch = perception.far_distance / girth
        lean = lean + (boids.applied_force * ((1 - UP) * (LEAN / GRAVITY)) - lean) * LEAN_MEMORY
        normal = unit(lean + UP)
        other = boids[PERCEPTION].far_sample
        apart = dot(normal, surroundings.points.take(other, axis=1) - surroundings.points)
        depth = state.depth + (np.abs(apart) / girth - state.depth) * DEPTH_MEMORY
        thinning = np.minimum(depth / (EASY_DEPTH * (1 - BREATHING * breath)), 1.5) ** 3
        flatness = _flatness(surroundings.points, girth)
        thinning *= self.size_factor(boids) ** 2 * min(EASY_FLATNESS * (1 + BREATHING * breath) / flatness, 1) ** 4
        # Neighbours alone give way too slowly when a turn piles the flock up.
        pressed = np.maximum(1 - perception.search_radius / (EASY_SEARCH * self.flock.gap), 0)
        thinning *= ramp(1.6 - 4 * pressed)
        force = (
            normal * (dot(normal, middle * NEAR_THINNING + far * FAR_THINNING) * thinning)
            + self._shaping(boids, girth, flatness, breath, surroundings.seconds)
            + middle * (GATHERING - RESISTING * pressed)
            + far * (np.minimum(np.maximum(stretch - 1, 0), 1.5) * HEALING)
        ) * (self.pull * GRAVITY)
        disorder = ramp(length(perception.far_velocity) / self.flock.speed * 2 - DISORDER)
        # Where two streams meet, their velocities must match before they mix.
        drift = velocity - boids.velocity
        drift *= clipped(length(drift) * (6 / self.flock.speed) - 1, 1, 3)
        force += (drift + perception.far_velocity * disorder) * min(surroundings.weights["alignment"], 1)
        return SheetState(pull + (force - pull) * MEMORY, lean, depth)

    def _shaping(self, boids: Boids, girth: float, flatness: float, breath: float, seconds: float) -> np.ndarray:
        """Pulls on the level that keep its length and its width, and make it surge."""
        outward = boids[PERCEPTION].far_offset * np.float32(-1 / girth)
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
        strain *= 1 / self.size_factor(boids) ** 2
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
